"""Metrics of calls. A call is 0 or 1, or for several classes a row with one 1."""

from collections.abc import Callable, Sequence

import numpy as np

from evalspec.arrays import Floats, Ints, Mask, one_hot
from evalspec.metrics.counts import Counts, Scored, Statistic, negative_weight, ratio, summed
from evalspec.metrics.metric import Metric
from evalspec.metrics.moments import correlation

_OF_CELLS: dict[str, Callable[[Floats, Floats, Floats, Floats], Floats]] = {
    "sensitivity": lambda tp, fp, fn, tn: ratio(tp, tp + fn),
    "specificity": lambda tp, fp, fn, tn: ratio(tn, tn + fp),
    "fpr": lambda tp, fp, fn, tn: ratio(fp, fp + tn),
    "ppv": lambda tp, fp, fn, tn: ratio(tp, tp + fp),
    "npv": lambda tp, fp, fn, tn: ratio(tn, tn + fn),
    "f1": lambda tp, fp, fn, tn: ratio(2 * tp, 2 * tp + fp + fn),
    "odds_ratio": lambda tp, fp, fn, tn: ratio(tp * tn, fp * fn),
    "lr_positive": lambda tp, fp, fn, tn: ratio(tp * (fp + tn), fp * (tp + fn)),
    "lr_negative": lambda tp, fp, fn, tn: ratio(fn * (fp + tn), tn * (tp + fn)),
}


def prepare(metrics: Sequence[Metric], data: Scored) -> Statistic:
    y, call, slot = data.y, data.score, data.slot
    if call.ndim == 2:
        return _several_classes(metrics, y, call, slot)
    cells = summed(slot, (y * call, (1 - y) * call, y * (1 - call), (1 - y) * (1 - call)))

    def statistic(counts: Counts) -> dict[str, Floats]:
        found = cells(counts)
        return {metric.name: of_cells(metric, *found) for metric in metrics}

    return statistic


def of_cells(metric: Metric, tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
    if metric.function:
        return np.array([*map(metric.function.of_cells, tp, fp, fn, tn)])
    if metric.joint:
        right, held, called = np.array([[tp, tn], [tp + fn, tn + fp], [tp + fp, tn + fn]])
        return _of_classes(metric, right, held, called, np.ones(2, np.bool_))
    weight = negative_weight(tp + fn, fp + tn, metric.prevalence)
    return _OF_CELLS[metric.kind](tp, weight * fp, fn, weight * tn)


def _several_classes(metrics: Sequence[Metric], y: Floats, call: Floats, slot: Ints) -> Statistic:
    truth = one_hot(y, call.shape[1])
    totals = summed(slot, [*(truth * call).T, *truth.T, *call.T])
    present = truth.sum(axis=0) > 0

    def statistic(counts: Counts) -> dict[str, Floats]:
        right, held, called = np.split(totals(counts), 3)
        return {m.name: _of_classes(m, right, held, called, present) for m in metrics}

    return statistic


def _of_classes(
    metric: Metric, right: Floats, held: Floats, called: Floats, present: Mask
) -> Floats:
    """Each array has a row for each class."""
    n = held.sum(axis=0)
    if metric.among == "rows":
        return ratio(right.sum(axis=0), n)
    if metric.balanced:
        recalls: Floats = ratio(right, held)[present]
        return np.where(len(recalls) > 1, np.mean(recalls, axis=0), np.nan)
    spread_held, spread_called = (np.sum(side * (n - side), axis=0) for side in (held, called))
    covariation = right.sum(axis=0) * n - np.sum(held * called, axis=0)
    if metric.kind == "kappa":
        kappa = ratio(covariation, n * n - np.sum(held * called, axis=0))
        return np.where(spread_held > 0, kappa, np.nan)
    r = correlation(covariation, spread_held, spread_called)
    return np.where((spread_held > 0) & (spread_called == 0), 0.0, r)
