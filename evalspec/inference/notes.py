"""What a record's note says about its number."""

from collections.abc import Sequence

import numpy as np

from evalspec.core.arrays import Floats, Mask, members
from evalspec.core.messages import COUNT, Message, advise, counted, some
from evalspec.core.prose import count
from evalspec.core.weights import or_ones
from evalspec.inference.sample import Sample
from evalspec.metrics.metric import Metric
from evalspec.metrics.percentiles import rank_of_top, top_rows
from evalspec.metrics.probability import outcome_log_odds
from evalspec.outcomes import Outcome, TimeToEvent

MAX_EXCESS_AT_THE_TOP = 1.2
BELOW_CHANCE = Message("Performance is below chance.", advise("Check the score's `direction`."))


def why_undefined(sample: Sample, metric: Metric) -> str:
    return f"The metric is undefined, because {_cause(sample, metric)}."


def _cause(sample: Sample, metric: Metric) -> str:
    outcome = sample.outcome
    if outcome.follow_up is not None:
        return _censored_cause(outcome.follow_up, metric, sample.fold is not None)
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


def _censored_cause(outcome: TimeToEvent, metric: Metric, has_folds: bool) -> str:
    if metric.among != "events" and np.isnan(outcome.observed_risk()):
        return "the follow-up of these observations ends before the horizon"
    if metric.among != "events" and not outcome.y.any():
        return outcome.why_constant()
    if has_folds and metric.by_fold:
        return "no fold has both an event and enough follow-up"
    return metric.for_outcome(outcome.kind).undefined_if


def is_below_chance(
    metric: Metric, value: float, high: float | None, chance: float, has_folds: bool
) -> bool:
    best_case = value if high is None else high
    # In small samples, tied scores fall short of the average precision of a random ranking.
    averaged = metric.small_sample_bias and (metric.within or has_folds)
    reversed_ = best_case < chance - 1e-9 and not averaged
    shows_direction = metric.by_fold and metric.best == "higher" and not metric.takes
    return shows_direction and (reversed_ or (value == 0 and metric.concordance))


def ties_at_the_top(metric: Metric, score: Floats, sample: Sample) -> str | None:
    """Where every score that ties with the cut-off counts, the top can be far larger than named."""
    if not metric.includes_ties:
        return None
    weight, held, named = or_ones(sample.weight, len(score)), 0.0, 0.0
    for rows in [np.arange(len(score))] if sample.group is None else members(sample.group):
        own, rank = score[rows], rank_of_top(metric, weight[rows].sum())
        held += weight[rows][top_rows(own, rank, weight[rows]) & (own > -np.inf)].sum()
        named += float(rank)
    if held <= MAX_EXCESS_AT_THE_TOP * named or held >= weight.sum():
        return None
    return f"Because of tied scores, the top group holds {held / weight.sum():.0%} of observations."


def what_is_held_fixed(metric: Metric, chosen_threshold: bool) -> str | None:
    if metric.prediction_type == "class" and chosen_threshold:
        if metric.within:
            return "The confidence interval is conditional on the chosen threshold."
        return "The confidence interval allows for the choice of the threshold."
    return None


def without_certain_risks(
    outcome: Outcome, models: Sequence[Floats], rows: Mask
) -> tuple[Mask, list[str]]:
    """The rows to which a calibration line is fitted, and a note that counts the others."""
    y = outcome.y
    certain = rows & np.any([np.isinf(m).reshape(len(y), -1).any(axis=1) for m in models], axis=0)
    if not certain.any():
        return rows, []
    wrong = rows & np.any([outcome_log_odds(y, m) == -np.inf for m in models], axis=0)
    wrong &= ~np.isnan(outcome.as_observed())
    several = models[0].ndim == 2
    n = int(certain.sum())
    note = counted(
        f"The fit{' for each class' * several} excludes predicted risks of exactly 0 or 1 "
        f"({some(n, 'prediction')}, of which {COUNT} gave the "
        "observed outcome a probability of 0).",
        n,
        int(wrong.sum()),
    )
    # With several classes, the kernel excludes them class by class. With none left, the rows stay
    # to show why the value is undefined.
    return rows if several or (certain == rows).all() else rows & ~certain, [note]


def why_infinite_loss(model: str, y: Floats, log_odds: Floats) -> str | None:
    if wrong := int(np.count_nonzero(outcome_log_odds(y, log_odds) == -np.inf)):
        return (
            f"The log loss of {model} is infinite, because {count(wrong, 'prediction')} gave the "
            "observed outcome a probability of 0."
        )
    return None
