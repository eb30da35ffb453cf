"""What a record's note says about its number."""

from evalspec.inference.method import Interval
from evalspec.inference.sample import Sample
from evalspec.metrics.metric import Metric

BELOW_CHANCE = "Performance is below chance. Check the score's `direction`."


def why_undefined(sample: Sample, metric: Metric) -> str:
    return f"The metric is undefined, because {_cause(sample, metric)}."


def _cause(sample: Sample, metric: Metric) -> str:
    outcome = sample.outcome
    if not outcome.varies():
        return outcome.why_constant()
    if metric.function:
        return "its function gives no finite value for these observations"
    if metric.undefined_if:
        return "for at least one class " * bool(outcome.score_names) + metric.undefined_if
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
    averaged = metric.small_sample_bias and (metric.within or sample.fold is not None)
    reversed_ = best_case < chance - 1e-9 and not averaged
    shows_direction = metric.by_fold and metric.best == "higher" and not metric.takes
    if shows_direction and (reversed_ or (value == 0 and metric.concordance)):
        return BELOW_CHANCE
    return None


def what_is_held_fixed(metric: Metric, chosen_threshold: bool) -> str | None:
    if metric.view == "call" and chosen_threshold:
        if metric.within:
            return "The confidence interval is conditional on the chosen threshold."
        return "The confidence interval allows for the choice of the threshold."
    return None
