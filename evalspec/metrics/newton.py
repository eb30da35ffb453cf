"""The unpenalised logistic fit of a line, for many sets of weights at a time."""

import numpy as np

from evalspec.arrays import Floats
from evalspec.compiled import kernel

MAX_STEPS = 200


def fit_line(x: Floats, y: Floats, fit_slope: bool = True) -> tuple[float, float]:
    """The intercept and the slope, which is 1 unless it is fitted. NaN if there is no best."""
    sums = np.array([y.sum()]), np.array([(x * y).sum()])
    level = float(np.log(y.sum() / (1 - y).sum()))
    start = (level, 0.0) if fit_slope else (level - float(x.mean()), 1.0)
    intercept, slope = fit_lines(x, np.ones((1, len(x))), *sums, *start, fit_slope)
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
