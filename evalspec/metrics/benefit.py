"""Net benefit, at any number of risk thresholds from one pass over the rows."""

from collections.abc import Sequence

import numpy as np

from evalspec.arrays import Floats, Ints
from evalspec.metrics.counts import LANES, Counts, Statistic, negative_weight, ratio
from evalspec.metrics.metric import Metric
from evalspec.metrics.sums import binned


def prepare(metrics: Sequence[Metric], y: Floats, p: Floats, slot: Ints) -> Statistic:
    risks = sorted({metric.at for metric in metrics})
    # Band 0 is treated at every threshold, and the last band at none.
    band = len(risks) - np.searchsorted(risks, p, side="right")
    totals = binned(slot, 2 * band + y.astype(np.intp), 2 * len(risks) + 2)
    places = [len(risks) - 1 - risks.index(metric.at) for metric in metrics]

    def statistic(counts: Counts) -> dict[str, Floats]:
        treated = np.cumsum(totals(counts).reshape(-1, 2, LANES), axis=0)
        negatives, positives = treated[-1]
        found = {}
        for metric, place in zip(metrics, places, strict=True):
            false, true = treated[place]
            weight = negative_weight(positives, negatives, metric.prevalence)
            harm = weight * false * metric.at / (1 - metric.at)
            found[metric.name] = ratio(true - harm, positives + weight * negatives)
        return found

    return statistic
