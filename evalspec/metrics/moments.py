"""Metrics that are functions of sums: Pearson's r, R², RMSE, MAE and the calibration line."""

from collections.abc import Iterator, Sequence
from math import asin, pi, sin, sqrt

import numpy as np

from evalspec.core.arrays import Floats
from evalspec.metrics.counts import Counts, Scored, Statistic, ratio
from evalspec.metrics.metric import CORRELATION, Metric


def prepare(metrics: Sequence[Metric], data: Scored) -> Statistic:
    y, score = data.y, data.score
    totals, offset = data.summed(_terms(y, score)), y.mean() - score.mean()

    def statistic(counts: Counts) -> dict[str, Floats]:
        n, sum_a, sum_b, aa, bb, ab, squared, absolute = totals(counts)
        spread_a, spread_b = spread(n, sum_a, aa), spread(n, sum_b, bb)
        covariation = ab - ratio(sum_a * sum_b, n)
        found = {
            "pearson": correlation(covariation, spread_a, spread_b),
            "r2": 1 - ratio(squared, spread_a),
            "rmse": np.sqrt(ratio(squared, n)),
            "mae": ratio(absolute, n),
            "calibration_slope": ratio(covariation, spread_b),
            "calibration_intercept": ratio(sum_a - sum_b, n) + offset,
        }
        return {"informative_rows": n * (spread_a > 0)} | {m.name: found[m.kind] for m in metrics}

    return statistic


def _terms(y: Floats, score: Floats) -> Iterator[Floats | None]:
    """One at a time, so that each can take the memory of the last."""
    # Centred, so that a large offset does not cancel the variances away.
    a, b, residual = y - y.mean(), score - score.mean(), y - score
    yield from (None, a, b)
    yield from (one * other for one, other in ((a, a), (b, b), (a, b), (residual, residual)))
    yield np.abs(residual)


def correlation(covariation: Floats, spread_a: Floats, spread_b: Floats) -> Floats:
    """A perfect correlation comes out as exactly ±1, whatever the rounding."""
    r = ratio(covariation, np.sqrt(spread_a) * np.sqrt(spread_b))
    return np.where(np.abs(r) > 1 - 1e-13, np.sign(r), r)


def spread(n: Floats, total: Floats, squares: Floats) -> Floats:
    """The sum of squared deviations, and 0 where only rounding is left of it."""
    deviations = squares - ratio(total * total, n)
    return np.where(deviations > 1e-10 * squares, deviations, 0.0)


def improvement(metric: Metric, base: float, gain: float, variance: float) -> float | None:
    """The change in a metric from `base` if R² rises by `gain`, for normally distributed errors.

    `variance` is that of the outcome. The result is None for a metric with no such relation.
    """
    if metric.function or metric.within:
        return None
    if metric.kind == "r2":
        return min(gain, 1 - base)
    if metric.range == CORRELATION:
        # Under normality, Kendall's τ is (2/π) arcsin r.
        base, tau = max(base, 0), metric.kind == "kendall"
        r = sqrt(min((sin(base * pi / 2) if tau else base) ** 2 + gain, 1))
        return (asin(r) * 2 / pi if tau else r) - base
    if not metric.measures_error:
        return None
    # The RMSE is √(π/2) times the MAE.
    squared = base**2 * (pi / 2 if metric.kind == "mae" else 1)
    return base * (sqrt(max(1 - gain * variance / squared, 0)) - 1) if base > 0 else None
