"""One model's metrics as a single function of counts: over classes, then folds, then kernels."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pkgutil import resolve_name

import numpy as np

from evalspec.core.arrays import Floats
from evalspec.core.sorting import column
from evalspec.core.weights import ROUNDING
from evalspec.metrics.counts import Counts, Scored, Statistic, grouped, ratio, together
from evalspec.metrics.folds import Pooling, fold_rows, fold_rule, fold_weights, on_one_scale
from evalspec.metrics.metric import Metric
from evalspec.metrics.moments import spread

_kernel: Callable[[str], Callable[[Sequence[Metric], Scored], Statistic]] = cache(resolve_name)


def prepare(metrics: Sequence[Metric], data: Scored) -> Statistic:
    """The metrics all read the same prediction type."""
    if data.score.ndim == 1:
        by_rule = grouped(metrics, lambda metric: fold_rule(metric, data.y, data.fold))
        return together([_by_rule(rule, some, data) for rule, some in by_rule.items()])
    by_form = grouped(metrics, lambda metric: metric.joint)
    return together([(_pooled if j else _over_classes)(some, data) for j, some in by_form.items()])


def _by_rule(rule: Pooling, metrics: Sequence[Metric], data: Scored) -> Statistic:
    if rule == "mean":
        return _over_folds(metrics, data)
    score = on_one_scale(rule, data.y, data.score, data.fold, data.weight)
    return _pooled(metrics, replace(data, score=score))


def _over_classes(metrics: Sequence[Metric], data: Scored) -> Statistic:
    """The mean of each class against the rest, over the classes that are present."""
    classes = [
        prepare(metrics, replace(data, y=1.0 * (data.y == k), score=column(data.score, int(k))))
        for k in np.unique(data.y)
    ]

    def statistic(counts: Counts) -> dict[str, Floats]:
        parts = [part(counts) for part in classes]
        return {m.name: np.mean([part[m.name] for part in parts], axis=0) for m in metrics}

    return statistic


def _over_folds(metrics: Sequence[Metric], data: Scored) -> Statistic:
    assert data.fold is not None
    folds = [_of_fold(metrics, data.take(rows)) for rows in fold_rows(data.fold)]

    def statistic(counts: Counts) -> dict[str, Floats]:
        parts = [part(counts) for part in folds]
        return {
            m.name: _fold_mean(
                m, np.array([p[m.name] for p in parts]), np.array([_size(m, p) for p in parts])
            )
            for m in metrics
        }

    return statistic


def _of_fold(metrics: Sequence[Metric], data: Scored) -> Statistic:
    """With the fold's "informative_rows", which a kernel need give only if it has them at hand."""
    values, y = _pooled(metrics, data), data.y
    moments = cache(lambda: data.summed([None, y - y[0], (y - y[0]) ** 2]))

    def statistic(counts: Counts) -> dict[str, Floats]:
        found = values(counts)
        if "informative_rows" not in found and data.follow_up is None:
            n, total, squares = moments()(counts)
            found["informative_rows"] = n * (spread(n, total, squares) > 0)
        return found

    return statistic


def _size(metric: Metric, fold: dict[str, Floats]) -> Floats:
    """Under censoring, a fold can be informative for one metric and not for another."""
    own = f"informative_rows {metric.name}"
    return fold[own if own in fold else "informative_rows"]


def _fold_mean(metric: Metric, values: Floats, sizes: Floats) -> Floats:
    weights = fold_weights(metric, sizes)
    if metric.topic == "effect":
        # A fold without a finite effect may have no effect, or an infinite one.
        values = np.where(weights > 0, np.log(values) if metric.link == "log" else values, 0)
        mean = ratio(np.sum(weights * values, axis=0), weights.sum(axis=0))
        return np.exp(mean) if metric.link == "log" else mean
    # A fold whose predictions are constant has no correlation. It counts as the chance level, since
    # leaving it out would reward the failure.
    chance = metric.chance if isinstance(metric.chance, float) else 0.0
    filled = np.where(np.isnan(values), np.nan if metric.chance is None else chance, values)
    mean = ratio(np.sum(np.where(weights > 0, weights * filled, 0), axis=0), weights.sum(axis=0))
    return np.where(np.isnan(values).all(axis=0), np.nan, mean)


def _pooled(metrics: Sequence[Metric], data: Scored) -> Statistic:
    if data.follow_up is not None:
        # A kernel that reads `y` alone would count the censored as event-free.
        assert all(data.follow_up.kind in metric.outcomes for metric in metrics)
        metrics = [metric.for_outcome(data.follow_up.kind) for metric in metrics]
    by_kernel = grouped(metrics, lambda metric: metric.prepare)
    found = together([_kernel(name)(some, data) for name, some in by_kernel.items()])
    return found if data.weight is None else _exact_at_bounds(metrics, found)


def _exact_at_bounds(metrics: Sequence[Metric], rounded: Statistic) -> Statistic:
    """Sums of weights are not exact, and a perfect value has its own confidence interval."""

    def statistic(counts: Counts) -> dict[str, Floats]:
        found = rounded(counts)
        for metric in metrics:
            if np.isfinite(metric.bounds).all():
                for bound in metric.bounds:
                    values = found[metric.name]
                    found[metric.name] = np.where(abs(values - bound) < ROUNDING, bound, values)
        return found

    return statistic
