"""Metrics of probabilities that are means over rows: Brier score, log loss and O/E."""

from collections.abc import Sequence

import numpy as np

from evalspec.arrays import Floats, Ints, one_hot
from evalspec.metrics.counts import Counts, Statistic, ratio
from evalspec.metrics.metric import Metric
from evalspec.metrics.sums import summed

# A probability of exactly 0 or 1 is moved in by this much wherever its logarithm is taken.
EDGE = float(np.finfo(np.float64).eps)


def log_odds(p: Floats) -> Floats:
    inside = np.clip(p, EDGE, 1 - EDGE)
    odds: Floats = np.log(inside) - np.log1p(-inside)
    return odds


def prepare(metrics: Sequence[Metric], y: Floats, p: Floats, slot: Ints) -> Statistic:
    if p.ndim == 2:
        squared = np.square(one_hot(y, p.shape[1]) - p).sum(axis=1)
        given = p[np.arange(len(y)), y.astype(np.intp)]
    else:
        squared, given = np.square(y - p), np.where(y == 1, p, 1 - p)
    surprise = -np.log(np.maximum(given, EDGE))
    totals = summed(slot, (None, squared, surprise, y, p if p.ndim == 1 else None))

    def statistic(counts: Counts) -> dict[str, Floats]:
        n, squares, surprises, observed, expected = totals(counts)
        found = {
            "brier": ratio(squares, n),
            "log_loss": ratio(surprises, n),
            "oe_ratio": ratio(observed, expected),
        }
        return {metric.name: found[metric.kind] for metric in metrics}

    return statistic
