"""auROC and auPRC: one sort, then one sweep of the sorted rows for each 64 resamples."""

from collections.abc import Sequence

import numpy as np

from evalspec.arrays import Floats, Ints
from evalspec.compiled import kernel
from evalspec.metrics.counts import LANES, Counts, Statistic, ratio
from evalspec.metrics.metric import Metric
from evalspec.metrics.steps import roc_steps
from evalspec.metrics.tally import add_rows


def prepare(metrics: Sequence[Metric], y: Floats, score: Floats, slot: Ints) -> Statistic:
    steps = roc_steps(y, score, slot)

    def statistic(counts: Counts) -> dict[str, Floats]:
        positives, negatives, twice_lost, precisions = _sweep(*steps, counts)
        pairs = positives * negatives
        found = {
            "auroc": ratio(pairs - twice_lost / 2, pairs),
            "auprc": ratio(precisions, positives * (negatives > 0)),
        }
        informative = {"informative_rows": (positives + negatives) * (pairs > 0)}
        return informative | {metric.name: found[metric.kind] for metric in metrics}

    return statistic


@kernel
def _sweep(positive_slots: Ints, negative_slots: Ints, steps: Ints, counts: Counts) -> Floats:
    true_calls = np.zeros(LANES, np.int32)
    false_calls = np.zeros(LANES, np.int32)
    true_before = np.zeros(LANES, np.int32)
    false_before = np.zeros(LANES, np.int32)
    twice_lost = np.zeros(LANES)
    precisions = np.zeros(LANES)
    next_positive = next_negative = 0
    for step in range(len(steps)):
        above, through, positives = steps[step, 0], steps[step, 1], steps[step, 2]
        add_rows(false_calls, negative_slots, next_negative, above, counts)
        for lane in range(LANES):
            false_before[lane] = false_calls[lane]
            true_before[lane] = true_calls[lane]
        add_rows(false_calls, negative_slots, above, through, counts)
        add_rows(true_calls, positive_slots, next_positive, positives, counts)
        next_positive, next_negative = positives, through
        for lane in range(LANES):
            true, false = np.float64(true_calls[lane]), np.float64(false_calls[lane])
            gained = true - true_before[lane]
            twice_lost[lane] += gained * (false + false_before[lane])
            precisions[lane] += gained * true / max(true + false, 1.0)
    add_rows(false_calls, negative_slots, next_negative, len(negative_slots), counts)
    totals = np.empty((4, LANES))
    for lane in range(LANES):
        totals[0, lane] = true_calls[lane]
        totals[1, lane] = false_calls[lane]
        totals[2, lane] = twice_lost[lane]
        totals[3, lane] = precisions[lane]
    return totals
