"""Maps from scores to calibrated logits. Each is fitted to one calibration set."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import log_softmax, logit

from evalspec.core.arrays import Floats, one_hot
from evalspec.metrics.logistic import fit_line

# From the outcomes and scores of the calibration set, and the scores to be mapped. The scores of a
# model that gives probabilities are its log odds, which are infinite for risks of 0 and 1.
Recalibration = Callable[[Floats, Floats, Floats], Floats]


def _targets(y: Floats) -> Floats:
    """Platt's, a little inside 0 and 1, so that no fit is ever certain."""
    positives, negatives = float(y.sum()), float((1 - y).sum())
    return np.where(y == 1, (positives + 1) / (positives + 2), 1 / (negatives + 2))


def _with_infinite(fit: Recalibration, y: Floats, x: Floats, new: Floats) -> Floats:
    """A line is fitted to the finite scores. Each infinite score gets the risk observed at it."""
    if x.ndim == 2:
        return fit(y, x, new)
    finite, targets = np.isfinite(x), _targets(y)
    if finite.any() and np.ptp(y[finite]) > 0:
        # An infinite score that the calibration set lacks counts as its most extreme one.
        ends = np.nan_to_num(new, neginf=x[finite].min(), posinf=x[finite].max())
        logits = fit(y[finite], x[finite], ends)
    else:
        logits = np.full(len(new), logit(targets[finite].mean() if finite.any() else y.mean()))
    for end in np.unique(x[~finite]):
        logits[new == end] = logit(targets[x == end].mean())
    return logits


def platt(y: Floats, x: Floats, new: Floats) -> Floats:
    if np.ptp(x) == 0:
        return np.full(len(new), logit(y.mean()))
    intercept, slope = fit_line((x - x.mean()) / x.std(), _targets(y))
    logits: Floats = intercept + slope * (new - x.mean()) / x.std()
    return logits


def isotonic(y: Floats, x: Floats, new: Floats) -> Floats:
    from scipy.optimize import isotonic_regression  # slow to import

    values, place, sizes = np.unique(x, return_inverse=True, return_counts=True)
    fitted = isotonic_regression(np.bincount(place, _targets(y)) / sizes, weights=sizes).x
    finite = np.isfinite(values)
    between = np.interp(new, values[finite], fitted[finite]) if finite.any() else fitted.mean()
    logits: Floats = logit(np.select([new == -np.inf, new == np.inf], fitted[[0, -1]], between))
    return logits


def temperature(y: Floats, x: Floats, new: Floats) -> Floats:
    from scipy.optimize import minimize_scalar  # slow to import

    logits = x if x.ndim == 2 else np.column_stack([np.zeros(len(x)), x])
    # No temperature changes a probability of 0, so rows that give it to their class are left out.
    targets = one_hot(y, logits.shape[1]) * np.isfinite(logits)
    logits, targets = logits[targets.any(axis=1)], targets[targets.any(axis=1)]
    if not len(logits):
        return new
    if (logits[targets > 0] == logits.max(axis=1)).all():
        # With no error the best temperature is 0. Laplace's rule gives the other classes a little.
        targets = len(logits) * targets + np.isfinite(logits)
        targets /= targets.sum(axis=1, keepdims=True)
    used = targets > 0
    weights = targets[used] / len(logits)

    def loss(log_scale: float) -> float:
        return float(-(log_softmax(logits * np.exp(log_scale), axis=1)[used] * weights).sum())

    scaled: Floats = new * np.exp(
        minimize_scalar(loss, bounds=(-10, 10), options={"xatol": 1e-8}).x
    )
    return scaled


def prevalence(y: Floats, x: Floats, new: Floats) -> Floats:
    return new + fit_line(x, y, fit_slope=False)[0]


RECALIBRATIONS: dict[str, Recalibration] = {
    "platt": partial(_with_infinite, platt),
    "isotonic": isotonic,
    "temperature": partial(_with_infinite, temperature),
    "prevalence": partial(_with_infinite, prevalence),
}
