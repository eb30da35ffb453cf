"""One model's metrics as a single function of counts."""

from collections.abc import Sequence

import numpy as np

from evalspec.arrays import Floats, Ints
from evalspec.metrics import luck, moments, ranking, spearman
from evalspec.metrics.counts import Counts, Statistic, ratio
from evalspec.metrics.folds import fold_rows
from evalspec.metrics.table import Metric

KERNELS = {"ranking": ranking.prepare, "spearman": spearman.prepare, "moments": moments.prepare}


def prepare(
    metrics: Sequence[Metric], y: Floats, score: Floats, slot: Ints, fold: Ints | None
) -> Statistic:
    """With `fold`, each metric is the mean of the folds' values, weighted by rows."""
    if fold is None:
        return _pooled(metrics, y, score, slot)
    folds = [_in_fold(metrics, y[rows], score[rows], slot[rows]) for rows in fold_rows(fold)]

    def statistic(counts: Counts) -> dict[str, Floats]:
        parts = [part(counts) for part in folds]
        weights = np.array([part["informative_rows"] for part in parts])
        means = {}
        for metric in metrics:
            values = np.array([part[metric.name] for part in parts])
            # A fold whose predictions are constant has no correlation. It counts as 0, since to
            # leave it out would reward the failure.
            mean = ratio(np.nansum(weights * values, axis=0), weights.sum(axis=0))
            # Discounting luck can take a very bad model's auPRC below 0.
            mean = np.maximum(mean, 0) if metric.inflated_in_small_folds else mean
            means[metric.name] = np.where(np.isnan(values).all(axis=0), np.nan, mean)
        return means

    return statistic


def _in_fold(metrics: Sequence[Metric], y: Floats, score: Floats, slot: Ints) -> Statistic:
    statistic = _pooled(metrics, y, score, slot)
    if any(metric.inflated_in_small_folds for metric in metrics):
        return luck.discounted(statistic, score, slot)
    return statistic


def _pooled(metrics: Sequence[Metric], y: Floats, score: Floats, slot: Ints) -> Statistic:
    kernels = [KERNELS[name](y, score, slot) for name in sorted({m.kernel for m in metrics})]
    return lambda counts: {name: lanes for part in kernels for name, lanes in part(counts).items()}
