"""Metrics that are logistic fits of the outcome on one predictor.

A fit needs sums of smooth functions of the predictor. Each row is spread over the six nearest
knots of a fine grid, with the weights of polynomial interpolation. A resample then costs a fit to
about a hundred knots, whatever the number of rows, and agrees with the exact fit to about 1e-7.
"""

from collections.abc import Callable, Sequence

import numpy as np

from evalspec.arrays import Floats, Ints
from evalspec.metrics.counts import LANES, Counts, Statistic, ratio
from evalspec.metrics.metric import Metric
from evalspec.metrics.moments import spread
from evalspec.metrics.newton import fit_line, fit_lines
from evalspec.metrics.sums import Sums, binned, summed

KNOTS_A_LOGIT = 8
# A log odds ratio per SD beyond which the classes are as good as separated.
STEEPEST = 15
_NEAR = np.arange(-2, 4)


def prepare(metrics: Sequence[Metric], y: Floats, score: Floats, slot: Ints) -> Statistic:
    predictor = score if metrics[0].on_log_odds else score / (score.std() or 1.0)
    # Risks of exactly 0 or 1 have no place on the line.
    if not (finite := np.isfinite(predictor)).all():
        if not finite.any():
            names = [metric.name for metric in metrics]
            return lambda counts: dict.fromkeys(names, np.full(LANES, np.nan))
        y, predictor, slot = y[finite], predictor[finite], slot[finite]
    centre = float(predictor.mean())
    x = predictor - centre
    overlap = _classes_overlap(y, x)
    start = fit_line(x, y) if overlap else (np.nan, np.nan)
    steepest = max(abs(start[1]), 1 / x.std(), 1.0) if np.isfinite(start[1]) else 1.0
    spacing = 1 / (KNOTS_A_LOGIT * steepest)
    knots, weights = _on_knots(x, slot, spacing)
    totals = summed(slot, (None, x, x * x, y, x * y))

    def statistic(counts: Counts) -> dict[str, Floats]:
        n, sum_x, squares, sum_y, sum_xy = totals(counts)
        mixed, by_lane = (sum_y > 0) & (sum_y < n), np.ascontiguousarray(weights(counts).T)

        def slope() -> Floats:
            if np.isnan(start[1]):
                return np.full(LANES, np.nan)
            fitted = fit_lines(knots, by_lane, sum_y, sum_xy, *start, True)[1]
            # Only classes that a resample separates give a line too steep for the grid.
            usable = mixed & (np.abs(fitted) * spacing < 1) & (spread(n, sum_x, squares) > 0)
            return np.where(usable, fitted, np.nan)

        def intercept() -> Floats:
            fitted = fit_lines(knots, by_lane, sum_y, sum_xy, centre, 1.0, False)[0]
            return np.where(mixed, fitted - centre, np.nan)

        def per_sd() -> Floats:
            log_ratio = slope() * np.sqrt(ratio(spread(n, sum_x, squares), n - 1))
            return np.exp(np.where(np.abs(log_ratio) < STEEPEST, log_ratio, np.nan))

        ways: dict[str, Callable[[], Floats]] = {
            "calibration_slope": slope,
            "calibration_intercept": intercept,
            "odds_ratio_per_sd": per_sd,
        }
        return {"informative_rows": n * mixed} | {m.name: ways[m.kind]() for m in metrics}

    return statistic


def _classes_overlap(y: Floats, x: Floats) -> bool:
    """Otherwise no finite slope fits best."""
    positive, negative = x[y == 1], x[y == 0]
    if not len(positive) or not len(negative):
        return False
    return bool(positive.min() < negative.max() and negative.min() < positive.max())


def _on_knots(x: Floats, slot: Ints, spacing: float) -> tuple[Floats, Sums]:
    below = np.floor(x / spacing)
    past = x / spacing - below
    cells, cell = np.unique(below, return_inverse=True)
    knots = np.unique(cells[:, None] + _NEAR)
    first = np.searchsorted(knots, cells + _NEAR[0])[cell]
    parts = []
    for index, near in enumerate(_NEAR):
        weight = np.ones(len(x))
        for other in np.delete(_NEAR, index):
            weight *= (past - other) / (near - other)
        parts.append(binned(slot, first + index, len(knots), weight))
    return knots * spacing, lambda counts: np.sum([part(counts) for part in parts], axis=0)
