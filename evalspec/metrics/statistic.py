"""One model's metrics as a single function of counts."""

from collections.abc import Sequence

import numpy as np

from evalspec.arrays import Floats, Ints
from evalspec.metrics import moments, ranking, spearman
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
    folds = [_pooled(metrics, y[rows], score[rows], slot[rows]) for rows in fold_rows(fold)]

    def statistic(counts: Counts) -> dict[str, Floats]:
        parts = [part(counts) for part in folds]
        rows = np.array([part["rows"] for part in parts])
        means = {"rows": rows.sum(axis=0)}
        for metric in metrics:
            values = np.array([part[metric.name] for part in parts])
            weights = np.where(np.isnan(values), 0.0, rows)
            means[metric.name] = ratio(np.nansum(weights * values, axis=0), weights.sum(axis=0))
        return means

    return statistic


def _pooled(metrics: Sequence[Metric], y: Floats, score: Floats, slot: Ints) -> Statistic:
    kernels = [KERNELS[name](y, score, slot) for name in sorted({m.kernel for m in metrics})]
    return lambda counts: {name: lanes for part in kernels for name, lanes in part(counts).items()}
