"""Curves on fixed grids, which keeps them small and lets folds be averaged."""

import numpy as np

from evalspec.core.arrays import Floats, Ints, percentiles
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
# The metric whose observations and fold rule each curve follows.
# For each kind of outcome: its curves, and the metric that each illustrates.
CURVES: dict[str, dict[CurveKind, str]] = {
    "binary": {"roc": "auroc", "precision_recall": "auprc"},
    "continuous": {"trend": "spearman"},
}


def roc(y: Floats, score: Floats) -> Floats:
    """Sensitivity at each false positive rate of the grid."""
    reached = corners(y, score)
    true = np.append(0, reached[:, 2])
    # Each step runs from the negatives above it to those down to it.
    false, heights = reached[:, :2].ravel(), np.repeat(true, 2)[1:-1]
    sensitivity: Floats = np.interp(GRID * (len(y) - true[-1]), false, heights) / true[-1]
    return sensitivity


def precision_recall(y: Floats, score: Floats) -> Floats:
    """Precision at the first threshold that reaches each recall: the steps that auPRC sums."""
    false, true = corners(y, score)[:, 1:].T.astype(np.float64)
    at = np.searchsorted(true, GRID * true[-1] - 1e-9)
    precision: Floats = true[at] / (true[at] + false[at])
    return precision


def trend(y: Floats, score: Floats, fold: Ints | None) -> tuple[Floats, Floats]:
    """The mean percentile of the score and the mean outcome, in up to 20 bins of the score."""
    percentile = percentiles(score) if fold is None else percentiles_within(score, fold)
    bins = (percentile * np.clip(len(y) // 10, 1, 20)).astype(np.intp)
    sizes = np.bincount(bins)
    used = sizes > 0
    centres, means = (np.bincount(bins, values)[used] / sizes[used] for values in (percentile, y))
    return centres, means


def trace(
    kind: CurveKind, y: Floats, score: Floats, fold: Ints | None
) -> tuple[Floats, Floats] | None:
    """Folds are combined as they are for the curve's metric, so that its area is that metric."""
    if kind == "trend":
        return trend(y, score, fold)
    metric = METRICS[CURVES["binary"][kind]]
    rule = fold_rule(metric, y, fold)
    score = on_one_scale(rule, y, score, fold)
    folds = [(y, score)]
    if fold is not None and rule == "mean":
        folds = [(y[rows], score[rows]) for rows in fold_rows(fold)]
    if any(np.ptp(own) == 0 for own, _ in folds):
        return None
    curve = roc if kind == "roc" else precision_recall
    heights = [curve(*rows) for rows in folds]
    weights = fold_weights(metric, np.array([len(own) for own, _ in folds], np.float64))
    return GRID, np.average(heights, axis=0, weights=weights)
