"""Curves on fixed grids, which keeps them small and lets folds be averaged."""

from dataclasses import replace

import numpy as np

from evalspec.core.arrays import Floats, ends_of_ties, percentiles, percentiles_in_order
from evalspec.core.sorting import ranks
from evalspec.core.weights import ROUNDING, times
from evalspec.metrics.counts import Scored
from evalspec.metrics.folds import (
    fold_rows,
    fold_rule,
    fold_weights,
    on_one_scale,
    percentiles_within,
)
from evalspec.metrics.ranking import corners
from evalspec.metrics.registry import METRICS
from evalspec.results.records import CurveKind

# Denser near 0, where both curves change fastest.
GRID: Floats = np.concatenate([np.linspace(0, 0.049, 50), np.linspace(0.05, 1, 191)])
# For each kind of outcome: its curves, and the metric that each illustrates.
CURVES: dict[str, dict[CurveKind, str]] = {
    "binary": {"roc": "auroc", "precision_recall": "auprc"},
    "continuous": {"trend": "spearman"},
}


def roc(data: Scored) -> Floats:
    """Sensitivity at each false positive rate of the grid."""
    reached = corners(data)
    true = np.append(0, reached[:, 2])
    # Each step runs from the negatives above it to those down to it.
    false, heights = reached[:, :2].ravel(), np.repeat(true, 2)[1:-1]
    sensitivity: Floats = np.interp(GRID * (_size(data) - true[-1]), false, heights) / true[-1]
    return sensitivity


def precision_recall(data: Scored) -> Floats:
    """Precision at the first threshold that reaches each recall: the steps that auPRC sums."""
    false, true = corners(data)[:, 1:].T.astype(np.float64)
    at = np.searchsorted(true, GRID * true[-1] * (1 - ROUNDING))
    precision: Floats = true[at] / (true[at] + false[at])
    return precision


def _size(data: Scored) -> float:
    return len(data.y) if data.weight is None else float(data.weight.sum())


def trend(data: Scored) -> tuple[Floats, Floats]:
    """The mean percentile of the score and the mean outcome, in up to 20 bins of the score."""
    y, score, fold, weight = data.y, data.score, data.fold, data.weight
    if fold is None:
        order, run = ranks(score)
        percentile = percentiles_in_order(order, ends_of_ties(run), weight)
    else:
        percentile = percentiles_within(score, fold, weight)
    # Bins hold equal numbers of observations, since one heavy weight could fill a bin by itself.
    place = percentile if weight is None else percentiles(percentile)
    bins = (place * np.clip(len(y) // 10, 1, 20)).astype(np.intp)
    sizes = np.bincount(bins, weight)
    used = sizes > 0
    centres, means = (
        np.bincount(bins, times(v, weight))[used] / sizes[used] for v in (percentile, y)
    )
    return centres, means


def trace(kind: CurveKind, data: Scored) -> tuple[Floats, Floats] | None:
    """Folds are combined as they are for the curve's metric, so that its area is that metric."""
    if kind == "trend":
        return trend(data)
    metric = METRICS[CURVES["binary"][kind]]
    rule = fold_rule(metric, data.y, data.fold)
    folds = [replace(data, score=on_one_scale(rule, data.y, data.score, data.fold, data.weight))]
    if data.fold is not None and rule == "mean":
        folds = [data.take(rows) for rows in fold_rows(data.fold)]
    if any(np.ptp(own.y) == 0 for own in folds):
        return None
    curve = roc if kind == "roc" else precision_recall
    heights = [curve(own) for own in folds]
    weights = fold_weights(metric, np.array([_size(own) for own in folds], np.float64))
    return GRID, np.average(heights, axis=0, weights=weights)
