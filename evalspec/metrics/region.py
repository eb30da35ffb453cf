"""Ranking metrics that need the classes' totals first: partial auROC, and auPRC elsewhere."""

from collections.abc import Sequence

import numpy as np

from evalspec.arrays import Floats, Ints
from evalspec.compiled import kernel
from evalspec.metrics.counts import LANES, Counts, Statistic, negative_weight, ratio
from evalspec.metrics.metric import Metric
from evalspec.metrics.steps import roc_steps
from evalspec.metrics.sums import summed
from evalspec.metrics.tally import add_rows


def prepare(metrics: Sequence[Metric], y: Floats, score: Floats, slot: Ints) -> Statistic:
    steps, totals = roc_steps(y, score, slot), summed(slot, (y, 1 - y))

    def statistic(counts: Counts) -> dict[str, Floats]:
        positives, negatives = totals(counts)
        pairs = positives * negatives
        found = {"informative_rows": (positives + negatives) * (pairs > 0)}
        for metric in metrics:
            weight = negative_weight(positives, negatives, metric.prevalence)
            lost, precisions = _sweep(
                *steps, counts, metric.at * negatives, weight, metric.extra_false
            )
            if metric.prevalence:
                found[metric.name] = ratio(precisions, positives * (negatives > 0))
            else:
                missed = ratio(lost, pairs) / (metric.at * (2 - metric.at))
                found[metric.name] = np.maximum(1 - missed, lowest_partial(metric.at))
        return found

    return statistic


def lowest_partial(rate: float) -> float:
    """The standardised area of a curve that stays at 0."""
    return 1 - 1 / (2 - rate)


@kernel
def _sweep(
    positive_slots: Ints,
    negative_slots: Ints,
    steps: Ints,
    counts: Counts,
    limit: Floats,
    weight: Floats,
    extra_false: float,
) -> tuple[Floats, Floats]:
    """The area above the curve, up to `limit` false calls, and the sum of weighted precisions."""
    true, false = np.zeros(LANES), np.zeros(LANES)
    true_before, false_before = np.zeros(LANES), np.zeros(LANES)
    lost, precisions = np.zeros(LANES), np.zeros(LANES)
    next_positive = next_negative = 0
    for step in range(len(steps)):
        above, through, positives = steps[step, 0], steps[step, 1], steps[step, 2]
        add_rows(false, negative_slots, next_negative, above, counts)
        for lane in range(LANES):
            false_before[lane], true_before[lane] = false[lane], true[lane]
        add_rows(false, negative_slots, above, through, counts)
        add_rows(true, positive_slots, next_positive, positives, counts)
        next_positive, next_negative = positives, through
        for lane in range(LANES):
            gained = true[lane] - true_before[lane]
            # Tied positives lie evenly between the false calls before them and after them.
            low, high = min(false_before[lane], limit[lane]), min(false[lane], limit[lane])
            inside = (high - low) / max(false[lane] - false_before[lane], 1.0)
            lost[lane] += gained * (high - inside * (high - low) / 2)
            called = max(true[lane] + weight[lane] * (false[lane] + extra_false), 1.0)
            precisions[lane] += gained * true[lane] / called
    return lost, precisions
