"""What a record's note says about its number."""

from evalspec.inference.method import Interval
from evalspec.inference.sample import Sample
from evalspec.metrics.metric import Metric

BELOW_CHANCE = "Performance is below chance. Check the score's `direction`."
_SHOWS_DIRECTION = ("auroc", "auprc", "spearman", "pearson", "cohens_d", "odds_ratio_per_sd")
_WITH_BOTH_CLASSES = {
    "ppv": "there is no predicted positive",
    "npv": "there is no predicted negative",
    "odds_ratio": "there is no false positive, or no false negative",
    "lr_positive": "there is no false positive",
    "lr_negative": "there is no true negative",
    "oe_ratio": "every prediction is 0",
    "calibration_slope": "the predictions are constant, or separate the classes",
    "calibration_intercept": "the predictions strictly between 0 and 1 are all for one class",
    "odds_ratio_per_sd": "the scores are constant, or separate the classes",
}


def why_undefined(sample: Sample, metric: Metric) -> str:
    return f"The metric is undefined, because {_cause(sample, metric)}."


def _cause(sample: Sample, metric: Metric) -> str:
    outcome = sample.outcome
    if not outcome.varies():
        return outcome.why_constant()
    if metric.kind in _WITH_BOTH_CLASSES:
        return (
            "for at least one class " * bool(outcome.score_names) + _WITH_BOTH_CLASSES[metric.kind]
        )
    if sample.fold is None or not metric.by_fold:
        return "the prediction is constant"
    if metric.reads == "order" and outcome.classes:
        return "no fold includes both classes, and the scores of different fits cannot be pooled"
    return "the prediction or the outcome is constant within folds"


def below_chance(
    metric: Metric, value: float, interval: Interval, chance: float, sample: Sample
) -> str | None:
    best_case = value if interval.high is None else interval.high
    # In small samples, tied scores fall short of the average precision of a random ranking.
    averaged = metric.kind == "auprc" and (metric.within or sample.fold is not None)
    reversed_ = best_case < chance - 1e-9 and not averaged
    if metric.kind in _SHOWS_DIRECTION and (reversed_ or (value == 0 and metric.kind == "auroc")):
        return BELOW_CHANCE
    return None


def what_is_held_fixed(metric: Metric, chosen_threshold: bool) -> str | None:
    if metric.view == "call" and chosen_threshold:
        if metric.within:
            return "The confidence interval is conditional on the chosen threshold."
        return "The confidence interval allows for the choice of the threshold."
    return None
