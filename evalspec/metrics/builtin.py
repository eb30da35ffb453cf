"""The built-in metrics. The manual and the report take their definitions from here."""

from dataclasses import replace
from functools import partial
from math import inf
from typing import Any

from evalspec.metrics.metric import (
    CORRELATION,
    POSITIVE,
    PROPORTION,
    UNBOUNDED,
    Metric,
    OutcomeKind,
    Range,
)


def _partial_area(rate: float) -> Range:
    """The lower bound is the standardised area of a curve that stays at 0."""
    return 1 - 1 / (2 - rate), 1.0


def _net_benefit(risk: float) -> Range:
    return -risk / (1 - risk), 1.0


_IN = "evalspec.metrics."
_NO_SLOPE = "are constant, or separate the classes"
_ON_AVERAGE = ("too high on average", "too low on average")
_CENSORED: tuple[OutcomeKind, ...] = ("binary", "multiclass", "time_to_event")
_CONCORDANCE, _RISKS = _IN + "concordance:prepare", _IN + "censored_risks:prepare"


def _if_censored(formula: str, source: str, **changes: Any) -> dict[str, dict[str, Any]]:
    return {"time_to_event": {"formula": formula, "source": source, **changes}}


def _if_graded(formula: str, **changes: Any) -> dict[str, Any]:
    """The keywords that give a metric of the top k its form for a continuous outcome."""
    form = {"formula": formula, "source": "Notin et al. 2023", "prepare": _IN + "graded:prepare"}
    form |= {"topic": "continuous", "among": "classes", **changes}
    return {"outcomes": ("binary", "multiclass", "continuous"), "forms": {"continuous": form}}


def _if_continuous(formula: str, **changes: Any) -> dict[str, dict[str, Any]]:
    """The form of a coefficient of the calibration line."""
    form = {"formula": formula, "source": "Archer et al. 2021", "prepare": _IN + "moments:prepare"}
    plain = {"topic": "continuous", "reads": "value", "on_log_odds": False, "deviations": None}
    return {"continuous": {**form, **plain, **changes}}


# fmt: off
_ranking = partial(Metric, topic="ranking", reads="order", prepare=_IN + "ranking:prepare")
_top = partial(
    _ranking, prepare=_IN + "top:prepare", takes="k", across_folds="percentiles",
    whole_groups=True, source="Manning, Raghavan and Schütze 2008",
)
_threshold = partial(Metric, topic="threshold", reads="class", prepare=_IN + "confusion:prepare")
_calibration = partial(
    Metric, topic="calibration", reads="probability", prepare=_IN + "probability:prepare"
)
_loss = partial(
    _calibration, best="lower", joint=True, skewed=True, measures_error=True,
    table_note="The reference for overall error predicts the prevalence in every case.",
)
_miscalibration = partial(
    _calibration, prepare=_IN + "miscalibration:measure", best="lower", noise_floor=True,
    groupable=False, table_note="The reference for ECE and ICI is the value expected of a "
    "perfectly calibrated model at this sample size.",
)
_calibration_line = partial(
    _calibration, prepare=_IN + "logistic:prepare", on_log_odds=True, groupable=False
)
_nri = partial(
    Metric, source="Pencina et al. 2008", topic="utility", reads="probability",
    prepare=_IN + "separation:prepare", outcomes=("binary",), options=("cuts",), paired=True,
    groupable=False, limits=CORRELATION,
)
_effect = partial(Metric, topic="effect", reads="shape")
_polygenic = partial(
    _effect, prepare=_IN + "polygenic:prepare", outcomes=("binary",), groupable=False,
    takes_covariates=True,
)
_explained = partial(
    _polygenic, squared=True,
    undefined_if="the score is constant, or collinear with the covariates",
)
_continuous = partial(
    Metric, topic="continuous", outcomes=("continuous",), prepare=_IN + "moments:prepare"
)
_error = partial(
    _continuous, source="Willmott and Matsuura 2005", reads="value", best="lower", skewed=True,
    measures_error=True, in_outcome_units=True,
)
_ODDS_PER_SD = _effect(
    "odds_ratio_per_sd", "Odds ratio per SD", POSITIVE, 1.0,
    "exp(b × SD of the score), where b is the slope of a logistic regression on the score",
    "Wand et al. 2021", prepare=_IN + "logistic:prepare", aliases=("or_per_sd",), groupable=False,
    undefined_if=f"the scores {_NO_SLOPE}",
)

BUILT_IN = (
    _ranking(
        "auroc", "auROC", PROPORTION, 0.5,
        "the probability that an event ranks above a non-event, counting ties as half",
        "Hanley and McNeil 1982", aliases=("auc", "roc_auc", "c_statistic"), concordance=True,
        expansion="area under the receiver operating characteristic curve",
        outcomes=_CENSORED, forms=_if_censored(
            "the probability that someone with the event by the horizon ranks above someone "
            "without it, with inverse probability of censoring weights",
            "Blanche, Dartigues and Jacqmin-Gadda 2013", prepare=_CONCORDANCE, concordance=False,
            title="Time-dependent AUC", undefined_if="no one is event-free",
            expansion="cumulative/dynamic area under the ROC curve at the horizon",
        ),
    ),
    _ranking(
        "harrell_c", "Harrell's C", PROPORTION, 0.5,
        "the proportion of comparable pairs in which the earlier event has the higher score, over "
        "all follow-up or, with competing risks, up to the horizon",
        "Harrell, Lee and Mark 1996; Wolbers et al. 2009", prepare=_CONCORDANCE,
        outcomes=("time_to_event",), aliases=("c_index", "harrells_c", "harrell's_c"),
        among="events", expansion="concordance index", undefined_if="no pair is comparable",
    ),
    _ranking(
        "uno_c", "Uno's C", PROPORTION, 0.5,
        "the concordance of pairs with an event by the horizon, with inverse probability of "
        "censoring weights", "Uno et al. 2011; Wolbers et al. 2014", prepare=_CONCORDANCE,
        outcomes=("time_to_event",), aliases=("unos_c", "uno's_c"),
        expansion="censoring-weighted concordance index", undefined_if="no pair is comparable",
    ),
    _ranking(
        "auprc", "auPRC", PROPORTION, "mean",
        "average precision: Σ precision × increase in recall, over all thresholds",
        "Boyd, Eng and Page 2013", aliases=("average_precision", "ap", "aupr", "pr_auc"),
        deployable=True, across_folds="unweighted", whole_groups=True, small_sample_bias=True,
        expansion="area under the precision-recall curve, computed as average precision",
    ),
    _ranking(
        "partial_auroc@", "Partial auROC", _partial_area, 0.5,
        "(1 + (A − f²/2) / (f − f²/2)) / 2, with A the area up to a false positive rate of f",
        "McClish 1989", aliases=("pauc@", "partial_auc@"), takes="rate", whole_groups=True,
    ),
    _top(
        "recall@", "Recall", PROPORTION, "mean", "positives among the top k / all positives",
        among="positives", aliases=("sensitivity@",), **_if_graded(
            "the proportion of the top k by outcome that are in the top k by score",
            chance="top", includes_ties=True,
        ),
    ),
    _top(
        "precision@", "Precision", PROPORTION, "mean",
        "the proportion of events among the k highest scores",
        among="top", skewed=True, aliases=("ppv@",),
    ),
    _top(
        "enrichment@", "Enrichment", POSITIVE, 1.0,
        "the proportion of events among the k highest scores / the prevalence",
        source="Truchon and Bayly 2007", aliases=("lift@", "enrichment_factor@"),
    ),
    _top(
        "ndcg@", "NDCG", PROPORTION, "mean",
        "Σ y / log₂(1 + rank) over the top k, divided by its maximum possible value",
        source="Järvelin and Kekäläinen 2002; Manning, Raghavan and Schütze 2008",
        among="top", skewed=True, **_if_graded(
            "Σ (y − the lowest y) / log₂(1 + rank) over the top k, divided by its maximum possible "
            "value", undefined_if="the top holds less than one observation",
        ),
    ),

    _threshold(
        "sensitivity", "Sensitivity", PROPORTION, "random", "TP / (TP + FN)",
        "Altman and Bland 1994a", among="positives", of_positive_class=True,
        aliases=("recall", "tpr", "true_positive_rate"),
        fraction=lambda tp, fp, fn, tn: (tp, tp + fn),
    ),
    _threshold(
        "specificity", "Specificity", PROPORTION, "random", "TN / (TN + FP)",
        "Altman and Bland 1994a", among="negatives",
        aliases=("tnr", "true_negative_rate"),
        fraction=lambda tp, fp, fn, tn: (tn, tn + fp),
    ),
    _threshold(
        "fpr", "False positive rate", PROPORTION, "random", "FP / (FP + TN)", "Fawcett 2006",
        among="negatives", best="lower", aliases=("false_positive_rate",),
        fraction=lambda tp, fp, fn, tn: (fp, fp + tn),
    ),
    _threshold(
        "ppv", "PPV", PROPORTION, "mean",
        "TP / (TP + FP), undefined if nothing is classified as positive", "Altman and Bland 1994b",
        among="predicted_positives", deployable=True, of_positive_class=True,
        expansion="positive predictive value",
        aliases=("precision", "positive_predictive_value"),
        undefined_if="there is no predicted positive",
        fraction=lambda tp, fp, fn, tn: (tp, tp + fp),
    ),
    _threshold(
        "npv", "NPV", PROPORTION, "mean", "TN / (TN + FN)", "Altman and Bland 1994b",
        among="predicted_negatives", deployable=True, expansion="negative predictive value",
        aliases=("negative_predictive_value",), undefined_if="there is no predicted negative",
        fraction=lambda tp, fp, fn, tn: (tn, tn + fn),
    ),
    _threshold(
        "f1", "F1", PROPORTION, "random", "2 TP / (2 TP + FP + FN)", "van Rijsbergen 1979",
        of_positive_class=True, aliases=("f1_score", "f_measure"),
        fraction=lambda tp, fp, fn, tn: (2 * tp, 2 * tp + fp + fn),
    ),
    _threshold(
        "micro_f1", "Micro-averaged F1", PROPORTION, "commonest",
        "2 TP / (2 TP + FP + FN) with the counts summed over all classes, which equals accuracy",
        "Sokolova and Lapalme 2009", among="rows", joint=True, micro_averaged=True,
        aliases=("f1_micro", "micro_averaged_f1"),
        table_note="For micro-averaged F1, it is that of always predicting the most frequent "
        "class.",
    ),
    _threshold(
        "mcc", "MCC", CORRELATION, 0.0,
        "the correlation of predicted and observed classes; 0 if either is constant",
        "Matthews 1975; Gorodkin 2004", joint=True,
        aliases=("matthews", "matthews_corrcoef"), expansion="Matthews correlation coefficient",
    ),
    _threshold(
        "kappa", "Cohen's κ", CORRELATION, 0.0,
        "(observed agreement − chance agreement) / (1 − chance agreement), unweighted",
        "Cohen 1960", joint=True, aliases=("cohens_kappa", "cohen_kappa", "cohen's_kappa"),
    ),
    _threshold(
        "accuracy", "Accuracy", PROPORTION, "commonest", "the proportion correctly classified",
        "Sokolova and Lapalme 2009", among="rows", joint=True,
        table_note="For accuracy, it is that of always predicting the most frequent class.",
    ),
    _threshold(
        "balanced_accuracy", "Balanced accuracy", PROPORTION, "random",
        "the mean over classes of the proportion classified correctly", "Brodersen et al. 2010",
        joint=True, balanced=True,
    ),
    _threshold(
        "odds_ratio", "Odds ratio", POSITIVE, 1.0, "(TP × TN) / (FP × FN)", "Glas et al. 2003",
        aliases=("dor", "diagnostic_odds_ratio"),
        undefined_if="there is no false positive, or no false negative",
        fraction=lambda tp, fp, fn, tn: (tp * tn, fp * fn),
    ),
    _threshold(
        "lr_positive", "LR+", POSITIVE, 1.0, "sensitivity / (1 − specificity)",
        "Deeks and Altman 2004", aliases=("lr+", "positive_likelihood_ratio"),
        expansion="positive likelihood ratio", undefined_if="there is no false positive",
        fraction=lambda tp, fp, fn, tn: (tp * (fp + tn), fp * (tp + fn)),
    ),
    _threshold(
        "lr_negative", "LR−", POSITIVE, 1.0, "(1 − sensitivity) / specificity",
        "Deeks and Altman 2004", best="lower", aliases=("lr-", "negative_likelihood_ratio"),
        expansion="negative likelihood ratio", undefined_if="there is no true negative",
        fraction=lambda tp, fp, fn, tn: (fn * (fp + tn), tn * (tp + fn)),
    ),

    _loss(
        "brier", "Brier score", POSITIVE, "mean",
        "the mean of (y − p)², summed over the classes of a multiclass outcome", "Brier 1950",
        aliases=("brier_score",), limits=PROPORTION, outcomes=_CENSORED,
        forms={"multiclass": {"limits": (0.0, 2.0)}} | _if_censored(
            "the mean of (y − p)² at the horizon, with inverse probability of censoring weights",
            "Graf et al. 1999", prepare=_RISKS,
            table_note="The reference for overall error predicts the observed risk in every case.",
        ),
    ),
    _calibration(
        "ipa", "IPA", (-inf, 1.0), 0.0,
        "1 − the Brier score / that of predicting the observed risk for everyone",
        "Kattan and Gerds 2018", prepare=_RISKS, outcomes=("time_to_event",), skewed=True,
        measures_error=True, groupable=False, aliases=("scaled_brier",),
        expansion="index of prediction accuracy, or scaled Brier score",
        undefined_if="no one is event-free",
    ),
    _loss(
        "log_loss", "Log loss", POSITIVE, "mean",
        "the mean of −ln(the predicted probability of the observed outcome)", "Good 1952",
        on_log_odds=True, aliases=("logloss", "cross_entropy", "nll"),
    ),
    _miscalibration(
        "ece", "ECE", PROPORTION, 0.0,
        "the size-weighted mean absolute difference of observed and predicted risk",
        "Naeini, Cooper and Hauskrecht 2015", options=("bins", "binning"),
        aliases=("expected_calibration_error",), expansion="expected calibration error",
    ),
    _miscalibration(
        "ici", "ICI", PROPORTION, 0.0,
        "the mean absolute difference between p and a lowess of y on p (span 2/3)",
        "Austin and Steyerberg 2019", aliases=("integrated_calibration_index", "eavg"),
        expansion="integrated calibration index", outcomes=_CENSORED, forms=_if_censored(
            "the mean absolute difference between p and a lowess (span 2/3) of the pseudo-values "
            "of the observed risk on p", "Austin and Steyerberg 2019; van Geloven et al. 2022",
        ),
    ),
    _calibration_line(
        "calibration_intercept", "Calibration intercept", UNBOUNDED, 0.0,
        "a in the logistic regression logit P(y) = a + logit p", "Van Calster et al. 2016",
        best=0.0, aliases=("calibration_in_the_large", "citl"), deviations=_ON_AVERAGE,
        expansion="with the slope fixed at 1",
        undefined_if="the predictions strictly between 0 and 1 are all for one class",
        outcomes=("binary", "multiclass", "continuous"), forms=_if_continuous(
            "the mean of y − prediction", undefined_if="", in_outcome_units=True,
        ),
    ),
    _calibration_line(
        "calibration_slope", "Calibration slope", UNBOUNDED, 0.0,
        "b in the logistic regression logit P(y) = a + b logit p", "Cox 1958", best=1.0,
        needs_variation=True, is_slope=True, deviations=("too extreme", "not extreme enough"),
        table_note="A calibration slope below 1 means that risks are too extreme.",
        undefined_if=f"the predictions {_NO_SLOPE}", outcomes=(*_CENSORED, "continuous"),
        forms=_if_continuous(
            "b in the linear regression y = a + b × prediction",
            undefined_if="the predictions are constant",
            table_note="A calibration slope below 1 means that predictions are too extreme.",
        ) | _if_censored(
            "the coefficient of log(−log(1 − p)) in a Cox model or, with competing risks, a "
            "Fine-Gray model, with follow-up censored at the horizon",
            "McLernon et al. 2023; Fine and Gray 1999", prepare=_IN + "hazard_slope:prepare",
            undefined_if="the predictions are constant, or order the events perfectly",
        ),
    ),
    _calibration(
        "oe_ratio", "O/E ratio", POSITIVE, 1.0, "Σ y / Σ p", "Debray et al. 2017", best=1.0,
        aliases=("o/e", "oe", "observed_expected"), deviations=_ON_AVERAGE, is_risk_ratio=True,
        expansion="ratio of observed to expected events", undefined_if="every prediction is 0",
        table_note="An observed to expected (O/E) ratio below 1 means that risks are "
        "overestimated.", outcomes=_CENSORED, forms=_if_censored(
            "the Kaplan-Meier or Aalen-Johansen risk at the horizon / the mean of p",
            "McLernon et al. 2023; van Geloven et al. 2022", prepare=_RISKS,
            expansion="ratio of observed to expected risk",
        ),
    ),
    Metric(
        "net_benefit@", "Net benefit", _net_benefit, "mean",
        "(TP − FP × t / (1 − t)) / n, treating where p ≥ t", "Vickers and Elkin 2006", "utility",
        "probability", _IN + "probability:prepare_net_benefit", ("binary", "time_to_event"),
        takes="risk", deployable=True, skewed=True, forms=_if_censored(
            "P × (F − t) / (1 − t), where P is the proportion with p ≥ t, and F is their "
            "Kaplan-Meier or Aalen-Johansen risk at the horizon", "Vickers et al. 2008",
            prepare=_RISKS + "_net_benefit", deployable=False,
        ),
    ),
    _nri(
        "nri", "NRI", UNBOUNDED, 0.0, "the sum of the NRIs of events and of non-events",
        parts=("nri_events", "nri_nonevents"), aliases=("net_reclassification_improvement",),
        expansion="net reclassification improvement", limits=(-2.0, 2.0),
    ),
    _nri(
        "nri_events", "NRI of events", UNBOUNDED, 0.0,
        "the proportion of events reclassified upwards minus that downwards", among="positives",
    ),
    _nri(
        "nri_nonevents", "NRI of non-events", UNBOUNDED, 0.0,
        "the proportion of non-events reclassified downwards minus that upwards", among="negatives",
    ),

    _effect(
        "cohens_d", "Cohen's d", UNBOUNDED, 0.0,
        "the difference between the classes' mean scores / their pooled SD", "Cohen 1988",
        prepare=_IN + "separation:prepare", aliases=("cohen_d", "cohen's_d"),
    ),
    _ODDS_PER_SD,
    _explained(
        "incremental_r2", "Incremental R²", PROPORTION, 0.0,
        "the R² of a linear regression on the score and any covariates, minus that without the "
        "score", "Choi, Mak and O'Reilly 2020", outcomes=("binary", "continuous"),
    ),
    _explained(
        "nagelkerke_r2", "Nagelkerke's R²", PROPORTION, 0.0,
        "Nagelkerke's R² of a logistic regression on the score and any covariates, minus that "
        "without the score", "Nagelkerke 1991", aliases=("nagelkerke",),
    ),
    _explained(
        "liability_r2", "Liability-scale R²", PROPORTION, 0.0,
        "the R² of a linear regression on the score and any covariates, minus that without the "
        "score, each transformed to the liability scale", "Lee et al. 2012",
        options=("population_prevalence",),
    ),
    _polygenic(
        "odds_ratio@", "Odds ratio", POSITIVE, 1.0,
        "the odds ratio of the highest scores against all others, from a logistic regression with "
        "any covariates", "Khera et al. 2018", reads="order", takes="percent", includes_ties=True,
        across_folds="percentiles", undefined_if="the top group, or the rest, lacks a class",
    ),

    _continuous(
        "spearman", "Spearman ρ", CORRELATION, 0.0, "Pearson's r of the mid-ranks",
        "Spearman 1904", reads="order", prepare=_IN + "spearman:prepare",
    ),
    _continuous(
        "kendall", "Kendall τ", CORRELATION, 0.0,
        "τ-b: (concordant − discordant pairs) / √(pairs untied in y × pairs untied in the score)",
        "Kendall 1945", reads="order", prepare=_IN + "kendall:prepare",
        aliases=("kendall_tau", "kendalls_tau", "kendall's_tau", "kendall_b", "tau_b"),
    ),
    _continuous(
        "pearson", "Pearson r", CORRELATION, 0.0, "the linear correlation", "Pearson 1895",
        reads="shape",
    ),
    _continuous(
        "r2", "R²", (-inf, 1.0), 0.0,
        "1 − Σ(y − prediction)² / Σ(y − mean y)², which can be negative", "Kvålseth 1985",
        reads="value", measures_error=True, aliases=("r_squared",),
    ),
    _error(
        "rmse", "RMSE", POSITIVE, "mean", "the square root of the mean squared error",
        aliases=("root_mean_squared_error",), expansion="root mean squared error",
    ),
    _error(
        "mae", "MAE", POSITIVE, "median", "the mean absolute error",
        aliases=("mean_absolute_error",), expansion="mean absolute error",
    ),
)

# The effect of a model with `adjust`, by the kind of outcome. A spec cannot list these.
ADJUSTED_EFFECTS = {
    "binary": replace(
        _ODDS_PER_SD, kind="adjusted_odds_ratio_per_sd", title="Adjusted odds ratio per SD",
        formula="exp(b × SD of the score), from a logistic regression on the score and the "
        "covariates",
    ),
    "continuous": replace(
        _ODDS_PER_SD, kind="adjusted_beta_per_sd", title="Adjusted β per SD", range=UNBOUNDED,
        formula="b × SD of the score, from a linear regression on the score and the covariates",
        chance=0.0, in_outcome_units=True,
    ),
    "time_to_event": replace(
        _ODDS_PER_SD, kind="adjusted_hazard_ratio_per_sd", title="Adjusted hazard ratio per SD",
        formula="exp(b × SD of the score), from a Cox regression on the score and the covariates",
        among="events",
    ),
}
# The report keeps the name that a spec used, if it is one of these aliases.
SYNONYMS = {
    "c_statistic": "C statistic", "auc": "AUC", "roc_auc": "ROC AUC", "ap": "Average precision",
    "average_precision": "Average precision", "aupr": "AUPR", "pr_auc": "PR AUC",
    "recall": "Recall", "precision": "Precision", "tpr": "True positive rate",
    "tnr": "True negative rate", "true_positive_rate": "True positive rate",
    "true_negative_rate": "True negative rate", "cross_entropy": "Cross-entropy",
    "calibration_in_the_large": "Calibration-in-the-large", "citl": "Calibration-in-the-large",
    "dor": "Diagnostic odds ratio", "diagnostic_odds_ratio": "Diagnostic odds ratio",
}
# fmt: on
# The defaults where every model gives predicted classes, and so has no ranking.
DEFAULT_FOR_LABELS = ("mcc", "balanced_accuracy")
# Those on which a claim that a model is calibrated is tested.
OF_CALIBRATED_CLAIM = ("calibration_slope", "oe_ratio")
