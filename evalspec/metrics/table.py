"""Every metric, declared once. The manual and the report take their definitions from here."""

from evalspec.metrics.metric import Metric, OutcomeKind

# fmt: off
_RANKING = (
    Metric(
        "auroc", "auROC", "ranking", "ranking", "logit", "order", 0.5,
        "the probability that an event ranks above a non-event, counting ties as half",
        "Hanley and McNeil 1982", aliases=("auc", "roc_auc", "c_statistic"),
    ),
    Metric(
        "auprc", "auPRC", "ranking", "ranking", "logit", "order", "mean",
        "average precision: Σ precision × increase in recall, over all thresholds",
        "Boyd, Eng and Page 2013", deployable=True,
        aliases=("average_precision", "ap", "aupr", "pr_auc"),
    ),
    Metric(
        "partial_auroc@", "Partial auROC", "ranking", "region", "partial", "order", 0.5,
        "(1 + (A − f²/2) / (f − f²/2)) / 2, with A the area up to a false positive rate of f",
        "McClish 1989", takes="rate", aliases=("pauc@", "partial_auc@"),
    ),
    Metric(
        "recall@", "Recall", "ranking", "top", "logit", "order", "mean",
        "positives among the top k / all positives",
        "Manning, Raghavan and Schütze 2008", among="positives", takes="k",
        aliases=("sensitivity@",),
    ),
    Metric(
        "precision@", "Precision", "ranking", "top", "logit", "order", "mean",
        "the proportion of events among the k highest scores",
        "Manning, Raghavan and Schütze 2008", among="top", takes="k", skewed=True,
        aliases=("ppv@",),
    ),
    Metric(
        "enrichment@", "Enrichment", "ranking", "top", "log", "order", 1.0,
        "the proportion of events among the k highest scores / the prevalence",
        "Truchon and Bayly 2007", takes="k", aliases=("lift@", "enrichment_factor@"),
    ),
    Metric(
        "ndcg@", "NDCG", "ranking", "top", "logit", "order", "mean",
        "Σ y / log₂(1 + rank) over the top k, divided by its maximum possible value",
        "Järvelin and Kekäläinen 2002; Manning, Raghavan and Schütze 2008",
        among="top", takes="k", skewed=True,
    ),
)

_THRESHOLD = (
    Metric(
        "sensitivity", "Sensitivity", "threshold", "confusion", "logit", "call", "random",
        "TP / (TP + FN)", "Altman and Bland 1994a", among="positives",
        aliases=("recall", "tpr", "true_positive_rate"),
    ),
    Metric(
        "specificity", "Specificity", "threshold", "confusion", "logit", "call", "random",
        "TN / (TN + FP)", "Altman and Bland 1994a", among="negatives",
        aliases=("tnr", "true_negative_rate"),
    ),
    Metric(
        "ppv", "PPV", "threshold", "confusion", "logit", "call", "mean",
        "TP / (TP + FP), undefined if nothing is classified as positive", "Altman and Bland 1994b",
        among="called", deployable=True, aliases=("precision", "positive_predictive_value"),
    ),
    Metric(
        "npv", "NPV", "threshold", "confusion", "logit", "call", "mean",
        "TN / (TN + FN)", "Altman and Bland 1994b", among="uncalled", deployable=True,
        aliases=("negative_predictive_value",),
    ),
    Metric(
        "f1", "F1", "threshold", "confusion", "logit", "call", "random",
        "2 TP / (2 TP + FP + FN)", "van Rijsbergen 1979", aliases=("f1_score", "f_measure"),
    ),
    Metric(
        "mcc", "MCC", "threshold", "confusion", "atanh", "call", 0.0,
        "the correlation of predicted and observed classes; 0 if either is constant",
        "Matthews 1975; Gorodkin 2004", joint=True, aliases=("matthews", "matthews_corrcoef"),
    ),
    Metric(
        "accuracy", "Accuracy", "threshold", "confusion", "logit", "call", "commonest",
        "the proportion correctly classified",
        "Sokolova and Lapalme 2009", among="rows", joint=True,
    ),
    Metric(
        "balanced_accuracy", "Balanced accuracy", "threshold", "confusion", "logit", "call",
        "random", "the mean over classes of the proportion classified correctly",
        "Brodersen et al. 2010", joint=True,
    ),
    Metric(
        "odds_ratio", "Odds ratio", "threshold", "confusion", "log", "call", 1.0,
        "(TP × TN) / (FP × FN)", "Glas et al. 2003", aliases=("dor", "diagnostic_odds_ratio"),
    ),
    Metric(
        "lr_positive", "LR+", "threshold", "confusion", "log", "call", 1.0,
        "sensitivity / (1 − specificity)", "Deeks and Altman 2004",
        aliases=("lr+", "positive_likelihood_ratio"),
    ),
    Metric(
        "lr_negative", "LR−", "threshold", "confusion", "log", "call", 1.0,
        "(1 − sensitivity) / specificity", "Deeks and Altman 2004", best="lower",
        aliases=("lr-", "negative_likelihood_ratio"),
    ),
)

_PROBABILITY = (
    Metric(
        "brier", "Brier score", "calibration", "probability", "log", "probability", "mean",
        "the mean of (y − p)², summed over the classes of a multiclass outcome", "Brier 1950",
        best="lower", joint=True, skewed=True, aliases=("brier_score",),
    ),
    Metric(
        "log_loss", "Log loss", "calibration", "probability", "log", "probability", "mean",
        "the mean of −ln(the probability given to the outcome)", "Good 1952",
        best="lower", joint=True, skewed=True, aliases=("logloss", "cross_entropy", "nll"),
    ),
    Metric(
        "ece", "ECE", "calibration", "miscalibration", "logit", "probability", 0.0,
        "the size-weighted mean absolute difference of observed and predicted risk",
        "Naeini, Cooper and Hauskrecht 2015", best="lower",
        aliases=("expected_calibration_error",),
    ),
    Metric(
        "ici", "ICI", "calibration", "miscalibration", "logit", "probability", 0.0,
        "the mean absolute difference between p and a lowess of y on p (span 2/3)",
        "Austin and Steyerberg 2019", best="lower",
        aliases=("integrated_calibration_index", "eavg"),
    ),
    Metric(
        "calibration_intercept", "Calibration intercept", "calibration", "logistic", "none",
        "probability", 0.0, "a in the unpenalised fit of logit P(y) = a + logit p",
        "Van Calster et al. 2016", best=0.0, aliases=("calibration_in_the_large", "citl"),
    ),
    Metric(
        "calibration_slope", "Calibration slope", "calibration", "logistic", "none",
        "probability", 0.0, "b in the unpenalised fit of logit P(y) = a + b logit p",
        "Cox 1958", best=1.0,
    ),
    Metric(
        "oe_ratio", "O/E ratio", "calibration", "probability", "log", "probability", 1.0,
        "Σ y / Σ p", "Debray et al. 2017", best=1.0, aliases=("o/e", "oe", "observed_expected"),
    ),
    Metric(
        "net_benefit@", "Net benefit", "utility", "benefit", "benefit", "probability", "mean",
        "(TP − FP × t / (1 − t)) / n, treating where p ≥ t", "Vickers and Elkin 2006",
        takes="risk", deployable=True, skewed=True,
    ),
    Metric(
        "nri", "NRI", "utility", "separation", "none", "probability", 0.0,
        "the sum of the NRIs of events and of non-events",
        "Pencina et al. 2008", paired=True, aliases=("net_reclassification_improvement",),
    ),
    Metric(
        "nri_events", "NRI of events", "utility", "separation", "none", "probability", 0.0,
        "the proportion of events reclassified upwards minus that downwards",
        "Pencina et al. 2008", among="positives", paired=True,
    ),
    Metric(
        "nri_nonevents", "NRI of non-events", "utility", "separation", "none", "probability", 0.0,
        "the proportion of non-events reclassified downwards minus that upwards",
        "Pencina et al. 2008", among="negatives", paired=True,
    ),
)

_EFFECTS = (
    Metric(
        "cohens_d", "Cohen's d", "effect", "separation", "none", "shape", 0.0,
        "the difference between the classes' mean scores / their pooled SD",
        "Cohen 1988", aliases=("cohen_d", "cohen's_d"),
    ),
    Metric(
        "odds_ratio_per_sd", "Odds ratio per SD", "effect", "logistic", "log", "shape", 1.0,
        "exp(b × SD of the score), with b the slope of a logistic fit of y on the score",
        "Wand et al. 2021", aliases=("or_per_sd",),
    ),
)

_CONTINUOUS = (
    Metric(
        "spearman", "Spearman ρ", "continuous", "spearman", "atanh", "order", 0.0,
        "Pearson's r of the mid-ranks", "Spearman 1904",
    ),
    Metric(
        "pearson", "Pearson r", "continuous", "moments", "atanh", "shape", 0.0,
        "the linear correlation", "Pearson 1895",
    ),
    Metric(
        "r2", "R²", "continuous", "moments", "unexplained", "value", 0.0,
        "1 − Σ(y − prediction)² / Σ(y − mean y)², which can be negative", "Kvålseth 1985",
        aliases=("r_squared",),
    ),
    Metric(
        "rmse", "RMSE", "continuous", "moments", "log", "value", "mean",
        "the root of the mean squared error", "Willmott and Matsuura 2005",
        best="lower", skewed=True, aliases=("root_mean_squared_error",),
    ),
    Metric(
        "mae", "MAE", "continuous", "moments", "log", "value", "median",
        "the mean absolute error", "Willmott and Matsuura 2005",
        best="lower", skewed=True, aliases=("mean_absolute_error",),
    ),
)
# For a model with `adjust`.
ADJUSTED_ODDS = Metric(
    "adjusted_odds_ratio_per_sd", "Adjusted odds ratio per SD", "effect", "logistic", "log",
    "shape", 1.0, "exp(b × SD of the score), from a logistic fit on the score and the covariates",
    "Wand et al. 2021",
)
ADJUSTED_SLOPE = Metric(
    "adjusted_beta_per_sd", "Adjusted β per SD", "effect", "logistic", "none", "shape", 0.0,
    "b × SD of the score, from a linear fit on the score and the covariates", "Wand et al. 2021",
)
# fmt: on

METRICS = {
    metric.kind: metric
    for metric in (*_RANKING, *_THRESHOLD, *_PROBABILITY, *_EFFECTS, *_CONTINUOUS)
}
ADJUSTED_EFFECTS = {"binary": ADJUSTED_ODDS, "continuous": ADJUSTED_SLOPE}
DEFAULT_METRICS: dict[OutcomeKind, list[str]] = {
    "binary": ["auroc", "auprc"],
    "continuous": ["spearman", "pearson"],
    "multiclass": ["mcc", "auroc"],
}
# Where every model gives labels, and so has no ranking.
DEFAULT_FOR_LABELS = ["mcc", "balanced_accuracy"]
