"""One model's metrics as a single function of counts: over classes, then folds, then kernels."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from evalspec.arrays import Floats, Ints, Mask
from evalspec.metrics import (
    benefit,
    confusion,
    logistic,
    moments,
    probability,
    ranking,
    region,
    separation,
    spearman,
    top,
)
from evalspec.metrics.counts import Counts, Statistic, ratio
from evalspec.metrics.folds import FoldRule, fold_rows, fold_rule, fold_weights, on_one_scale
from evalspec.metrics.metric import Kernel, Metric

KERNELS: dict[Kernel, Callable[[Sequence[Metric], Floats, Floats, Ints], Statistic]] = {
    "ranking": ranking.prepare,
    "region": region.prepare,
    "top": top.prepare,
    "confusion": confusion.prepare,
    "probability": probability.prepare,
    "benefit": benefit.prepare,
    "logistic": logistic.prepare,
    "separation": separation.prepare,
    "spearman": spearman.prepare,
    "moments": moments.prepare,
}
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Scored:
    y: Floats
    # With a column for each class, if the outcome has several.
    score: Floats
    slot: Ints
    # Given where the scores of different folds come from different fits.
    fold: Ints | None = None
    # The counts will be a jackknife's.
    deleting: bool = False

    def take(self, rows: Ints | Mask) -> "Scored":
        fold = None if self.fold is None else self.fold[rows]
        return Scored(self.y[rows], self.score[rows], self.slot[rows], fold, self.deleting)


def prepare(metrics: Sequence[Metric], data: Scored) -> Statistic:
    """The metrics all read the same view of the model."""
    if data.score.ndim == 1:
        by_rule = _grouped(metrics, lambda metric: fold_rule(metric, data.y, data.fold))
        return together([_by_rule(rule, some, data) for rule, some in by_rule.items()])
    by_form = _grouped(metrics, lambda metric: metric.joint)
    return together([(_pooled if j else _over_classes)(some, data) for j, some in by_form.items()])


def _by_rule(rule: FoldRule, metrics: Sequence[Metric], data: Scored) -> Statistic:
    if rule == "mean":
        return _over_folds(metrics, data)
    return _pooled(metrics, replace(data, score=on_one_scale(rule, data.y, data.score, data.fold)))


def _over_classes(metrics: Sequence[Metric], data: Scored) -> Statistic:
    """The mean of each class against the rest, over the classes that the rows hold."""
    classes = [
        prepare(metrics, replace(data, y=1.0 * (data.y == k), score=data.score[:, int(k)].copy()))
        for k in np.unique(data.y)
    ]

    def statistic(counts: Counts) -> dict[str, Floats]:
        parts = [part(counts) for part in classes]
        return {m.name: np.mean([part[m.name] for part in parts], axis=0) for m in metrics}

    return statistic


def _over_folds(metrics: Sequence[Metric], data: Scored) -> Statistic:
    assert data.fold is not None
    folds = [_pooled(metrics, data.take(rows)) for rows in fold_rows(data.fold)]

    def statistic(counts: Counts) -> dict[str, Floats]:
        parts = [part(counts) for part in folds]
        weights = np.array([part["informative_rows"] for part in parts])
        return {
            m.name: _fold_mean(m, np.array([p[m.name] for p in parts]), weights) for m in metrics
        }

    return statistic


def _fold_mean(metric: Metric, values: Floats, sizes: Floats) -> Floats:
    weights = fold_weights(metric, sizes)
    if metric.topic == "effect":
        # A fold without a finite effect may have none, or a boundless one.
        values = np.where(weights > 0, np.log(values) if metric.link == "log" else values, 0)
        mean = ratio(np.sum(weights * values, axis=0), weights.sum(axis=0))
        return np.exp(mean) if metric.link == "log" else mean
    # A fold whose predictions are constant has no correlation. It counts as 0, since to leave it
    # out would reward the failure.
    mean = ratio(np.nansum(weights * values, axis=0), weights.sum(axis=0))
    return np.where(np.isnan(values).all(axis=0), np.nan, mean)


def _pooled(metrics: Sequence[Metric], data: Scored) -> Statistic:
    rows = data.y, data.score, data.slot
    by_kernel = _grouped(metrics, _kernel_of)
    return together(
        [
            top.prepare(some, *rows, data.deleting) if name == "top" else KERNELS[name](some, *rows)
            for name, some in by_kernel.items()
        ]
    )


def _kernel_of(metric: Metric) -> Kernel:
    return "region" if metric.kernel == "ranking" and metric.prevalence else metric.kernel


def _grouped(metrics: Sequence[Metric], key: Callable[[Metric], Key]) -> dict[Key, list[Metric]]:
    groups = defaultdict(list)
    for metric in metrics:
        groups[key(metric)].append(metric)
    return groups


def together(parts: Sequence[Statistic]) -> Statistic:
    if len(parts) == 1:
        return parts[0]
    return lambda counts: {name: lanes for part in parts for name, lanes in part(counts).items()}
