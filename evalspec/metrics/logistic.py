"""Metrics that are logistic fits of the outcome on one predictor.

A fit needs sums of smooth functions of the predictor. Each row is spread over the six nearest
knots of a fine grid, with the weights of polynomial interpolation. A resample then costs a fit to
about a hundred knots, whatever the number of rows, and agrees with the exact fit to about 1e-7,
or to about 1e-5 in a resample whose slope is several times that of the whole sample.
"""

from collections.abc import Callable, Sequence
from itertools import permutations

import numpy as np

from evalspec.core.arrays import Floats, Ints, distinct
from evalspec.core.compiled import kernel
from evalspec.core.weights import or_ones, times
from evalspec.metrics.counts import LANES, Counts, Scored, Statistic, Sums, binned, ratio
from evalspec.metrics.metric import Metric
from evalspec.metrics.moments import spread

KNOTS_A_LOGIT = 8
# A log odds ratio per SD beyond which the classes are as good as separated.
STEEPEST = 15
_NEAR = np.arange(-2, 4)
_PROBED = 1_000


def prepare(metrics: Sequence[Metric], data: Scored) -> Statistic:
    score = data.score
    predictor = score if metrics[0].on_log_odds else score / (score.std() or 1.0)
    # Risks of exactly 0 or 1 have no place on the line.
    if not (finite := np.isfinite(predictor)).all():
        if not finite.any():
            names = [metric.name for metric in metrics]
            return lambda counts: dict.fromkeys(names, np.full(LANES, np.nan))
        data, predictor = data.take(finite), predictor[finite]
    y, centre = data.y, float(predictor.mean())
    x = predictor - centre
    overlap = _classes_overlap(y, x)
    start = fit_line(x, y, weight=data.weight, roughly=True) if overlap else (np.nan, np.nan)
    steepest = max(abs(start[1]), 1 / x.std(), 1.0) if np.isfinite(start[1]) else 1.0
    spacing = 1 / (KNOTS_A_LOGIT * steepest)
    knots, weights = _on_knots(x, data, spacing)
    totals = data.summed((None, x, x * x, y, x * y))

    def statistic(counts: Counts) -> dict[str, Floats]:
        n, sum_x, squares, sum_y, sum_xy = totals(counts)
        mixed, by_replicate = (sum_y > 0) & (sum_y < n), np.ascontiguousarray(weights(counts).T)

        def slope() -> Floats:
            if np.isnan(start[1]):
                return np.full(LANES, np.nan)
            fitted = fit_lines(knots, by_replicate, sum_y, sum_xy, *start, True)[1]
            # Only classes that a resample separates give a line too steep for the grid.
            usable = mixed & (np.abs(fitted) * spacing < 1) & (spread(n, sum_x, squares) > 0)
            return np.where(usable, fitted, np.nan)

        def intercept() -> Floats:
            fitted = fit_lines(knots, by_replicate, sum_y, sum_xy, centre, 1.0, False)[0]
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
    # The first rows nearly always show it.
    for some in (slice(_PROBED), slice(None)):
        positive, negative = (x[some][y[some] == k] for k in (1, 0))
        if all(
            a.min(initial=np.inf) < b.max(initial=-np.inf)
            for a, b in permutations((positive, negative))
        ):
            return True
    return False


def _on_knots(x: Floats, data: Scored, spacing: float) -> tuple[Floats, Sums]:
    """The observations of one block between the same two knots are spread together."""
    place = x / spacing
    below = np.floor(place)
    cells, cell = distinct(below)
    knots = np.unique(cells[:, None] + _NEAR)
    pairs, pair = distinct(data.block.astype(np.intp) * len(cells) + cell)
    weights = np.zeros((len(pairs), len(_NEAR)))
    _add_interpolation(place - below, data.weight, pair, weights)
    block, cell = np.divmod(pairs, len(cells))
    first = np.searchsorted(knots, cells + _NEAR[0])[cell]
    parts = [binned(block, first + k, len(knots), own.copy()) for k, own in enumerate(weights.T)]
    return knots * spacing, lambda counts: np.sum([part(counts) for part in parts], axis=0)


@kernel
def _add_interpolation(past: Floats, weight: Floats | None, pair: Ints, totals: Floats) -> None:
    """Lagrange's weights for the knots of `_NEAR`, from each distance past the knot below."""
    for row in range(len(past)):
        t, own = past[row], totals[pair[row]]
        low, middle, high = (t + 2) * (t + 1), t * (t - 1), (t - 2) * (t - 3)
        each = 1.0 if weight is None else weight[row]
        own[0] -= each * (t + 1) * middle * high * (1 / 120)
        own[1] += each * (t + 2) * middle * high * (1 / 24)
        own[2] -= each * low * (t - 1) * high * (1 / 12)
        own[3] += each * low * t * high * (1 / 12)
        own[4] -= each * low * middle * (t - 3) * (1 / 24)
        own[5] += each * low * middle * (t - 2) * (1 / 120)


MAX_STEPS = 200
_CELLS = 2_000


def fit_line(
    x: Floats,
    y: Floats,
    fit_slope: bool = True,
    weight: Floats | None = None,
    roughly: bool = False,
) -> tuple[float, float]:
    """The intercept and the slope, which is 1 unless it is fitted. NaN if there is no best.

    With `roughly`, a fit to many observations is only near enough to serve as a start.
    """
    events = times(y, weight)
    sums = np.array([events.sum()]), np.array([(x * events).sum()])
    level = float(np.log(events.sum() / times(1 - y, weight).sum()))
    start = (level, 0.0) if fit_slope else (level - float(x.mean()), 1.0)
    if len(x) > 10 * _CELLS and (width := np.ptp(x) / _CELLS) > 0:
        # A fit to narrow cells leaves only one or two passes over the rows.
        cell = distinct(np.floor((x - x.min()) / width))[1]
        sizes = np.bincount(cell, weight).astype(np.float64)
        means = np.bincount(cell, times(x, weight)) / sizes
        rough = fit_lines(means, sizes[None], *sums, *start, fit_slope)[:, 0]
        if np.isfinite(rough).all():
            start = float(rough[0]), float(rough[1])
            # A few far observations can make the cells too wide to stand for the others.
            if roughly and width * max(abs(start[1]), 1 / x.std()) < 0.05:
                return start
    intercept, slope = fit_lines(x, or_ones(weight, len(x))[None], *sums, *start, fit_slope)
    return float(intercept[0]), float(slope[0])


@kernel
def fit_lines(
    x: Floats,
    weights: Floats,
    sum_y: Floats,
    sum_xy: Floats,
    intercept: float,
    slope: float,
    fit_slope: bool,
) -> Floats:
    """Newton's method from a common start, for each row of `weights`."""
    fitted = np.full((2, len(weights)), np.nan)
    for fit in range(len(weights)):
        a, b, step_a, step_b, best = intercept, slope, 0.0, 0.0, -np.inf
        for _ in range(MAX_STEPS):
            loss, sum_p, sum_xp, v, vx, vxx = _totals(x, weights[fit], a, b)
            likelihood = a * sum_y[fit] + b * sum_xy[fit] - loss
            if not likelihood >= best - 1e-11 * (abs(loss) + 1):
                step_a, step_b = step_a / 2, step_b / 2
                a, b = a - step_a, b - step_b
                continue
            best, pull_a, pull_b = likelihood, sum_y[fit] - sum_p, sum_xy[fit] - sum_xp
            step_b = (v * pull_b - vx * pull_a) / (v * vxx - vx * vx) if fit_slope else 0.0
            step_a = (pull_a - vx * step_b) / v
            # The typical change in a row's log odds. Far from the answer, a full step overshoots.
            change = abs(step_a) + abs(step_b) * np.sqrt(abs(vxx / v))
            if not np.isfinite(change):
                break
            step_a, step_b = step_a / max(change / 5, 1.0), step_b / max(change / 5, 1.0)
            a, b = a + step_a, b + step_b
            if change < 1e-5:
                fitted[0, fit], fitted[1, fit] = a, b
                break
    return fitted


@kernel
def _totals(
    x: Floats, weights: Floats, a: float, b: float
) -> tuple[float, float, float, float, float, float]:
    loss = sum_p = sum_xp = v = vx = vxx = 0.0
    for index in range(len(x)):
        weight, odds = weights[index], a + b * x[index]
        if weight != 0:
            small = np.exp(-abs(odds))
            p = (1.0 if odds > 0 else small) / (1 + small)
            variance = weight * small / (1 + small) ** 2
            loss += weight * (max(odds, 0.0) + np.log1p(small))
            sum_p += weight * p
            sum_xp += weight * p * x[index]
            v += variance
            vx += variance * x[index]
            vxx += variance * x[index] ** 2
    return loss, sum_p, sum_xp, v, vx, vxx
