"""Metrics of probabilities that are means over rows: Brier score, log loss and O/E."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_expit

from evalspec.arrays import Floats, Ints, one_hot
from evalspec.metrics.counts import Counts, Statistic, ratio
from evalspec.metrics.metric import Metric
from evalspec.metrics.sums import summed


def outcome_log_odds(y: Floats, log_odds: Floats) -> Floats:
    """The log odds that each row's prediction gives to its observed class."""
    if log_odds.ndim == 2:
        return log_odds[np.arange(len(y)), y.astype(np.intp)]
    return np.where(y == 1, log_odds, -log_odds)


def prepare(metrics: Sequence[Metric], y: Floats, p: Floats, slot: Ints) -> Statistic:
    if metrics[0].on_log_odds:
        return _log_loss(metrics, outcome_log_odds(y, p), slot)
    squared = np.square(one_hot(y, p.shape[1]) - p).sum(axis=1) if p.ndim == 2 else np.square(y - p)
    totals = summed(slot, (None, squared, y, p if p.ndim == 1 else None))

    def statistic(counts: Counts) -> dict[str, Floats]:
        n, squares, observed, expected = totals(counts)
        found = {"brier": ratio(squares, n), "oe_ratio": ratio(observed, expected)}
        return {metric.name: found[metric.kind] for metric in metrics}

    return statistic


def _log_loss(metrics: Sequence[Metric], log_odds: Floats, slot: Ints) -> Statistic:
    """NaN where the loss is infinite."""
    infinite = log_odds == -np.inf
    totals = summed(slot, (None, np.where(infinite, 0, -log_expit(log_odds)), 1.0 * infinite))

    def statistic(counts: Counts) -> dict[str, Floats]:
        n, losses, n_infinite = totals(counts)
        return {m.name: np.where(n_infinite > 0, np.nan, ratio(losses, n)) for m in metrics}

    return statistic
