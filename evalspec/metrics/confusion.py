"""Metrics of predicted classes, which are 0 or 1, or one-hot rows for several classes."""

from collections.abc import Sequence

import numpy as np

from evalspec.core.arrays import Floats, Mask
from evalspec.metrics.counts import Counts, Scored, Statistic, negative_weight, ratio
from evalspec.metrics.metric import Metric
from evalspec.metrics.moments import correlation


def prepare(metrics: Sequence[Metric], data: Scored) -> Statistic:
    y, predicted = data.y, data.score
    if predicted.ndim == 2:
        return _several_classes(metrics, data)
    cells = data.summed(
        (y * predicted, (1 - y) * predicted, y * (1 - predicted), (1 - y) * (1 - predicted))
    )

    def statistic(counts: Counts) -> dict[str, Floats]:
        found = cells(counts)
        return {metric.name: of_cells(metric, *found) for metric in metrics}

    return statistic


def of_cells(metric: Metric, tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
    if metric.function:
        return np.array([*map(metric.function.of_cells, tp, fp, fn, tn)])
    if metric.joint:
        correct, observed, assigned = np.array([[tp, tn], [tp + fn, tn + fp], [tp + fp, tn + fn]])
        return _of_classes(metric, correct, observed, assigned, np.ones(2, np.bool_))
    weight = negative_weight(tp + fn, fp + tn, metric.prevalence)
    assert metric.fraction
    return ratio(*metric.fraction(tp, weight * fp, fn, weight * tn))


def _several_classes(metrics: Sequence[Metric], data: Scored) -> Statistic:
    y, predicted, n_classes = data.y.astype(np.intp), data.score, data.score.shape[1]
    of_own_class = np.take_along_axis(predicted, y[:, None], axis=1)[:, 0]
    totals = (
        data.binned(y, n_classes, of_own_class),
        data.binned(y, n_classes),
        data.summed(predicted.T),
    )
    present = np.bincount(y, minlength=n_classes) > 0

    def statistic(counts: Counts) -> dict[str, Floats]:
        correct, observed, assigned = (sums(counts) for sums in totals)
        return {m.name: _of_classes(m, correct, observed, assigned, present) for m in metrics}

    return statistic


def _of_classes(
    metric: Metric, correct: Floats, observed: Floats, assigned: Floats, present: Mask
) -> Floats:
    """Each array has a row for each class."""
    n = observed.sum(axis=0)
    if metric.among == "rows":
        return ratio(correct.sum(axis=0), n)
    if metric.balanced:
        recalls: Floats = ratio(correct, observed)[present]
        return np.where(len(recalls) > 1, np.mean(recalls, axis=0), np.nan)
    # Weights, and the fractional predicted classes of refits, leave rounding errors in place of 0.
    spreads = np.array([np.sum(side * (n - side), axis=0) for side in (observed, assigned)])
    spread_observed, spread_assigned = np.where(spreads > 1e-13 * n * n, spreads, 0.0)
    covariation = correct.sum(axis=0) * n - np.sum(observed * assigned, axis=0)
    if metric.kind == "kappa":
        kappa = ratio(covariation, n * n - np.sum(observed * assigned, axis=0))
        return np.where(spread_observed > 0, kappa, np.nan)
    r = correlation(covariation, spread_observed, spread_assigned)
    return np.where((spread_observed > 0) & (spread_assigned == 0), 0.0, r)
