"""Maps from scores to calibrated probabilities. Each is fitted to one lesson."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, log_softmax, softmax

from evalspec.arrays import Floats
from evalspec.metrics.newton import fit_line

# From the outcomes and scores of the lesson, and the scores to be mapped. Those of a model that
# gives probabilities are its log odds.
Recalibration = Callable[[Floats, Floats, Floats], Floats]


def _targets(y: Floats) -> Floats:
    """Platt's, a little inside 0 and 1, so that no fit is ever certain."""
    positives, negatives = float(y.sum()), float((1 - y).sum())
    return np.where(y == 1, (positives + 1) / (positives + 2), 1 / (negatives + 2))


def platt(y: Floats, x: Floats, new: Floats) -> Floats:
    if np.ptp(x) == 0:
        return np.full(len(new), y.mean())
    intercept, slope = fit_line((x - x.mean()) / x.std(), _targets(y))
    p: Floats = expit(intercept + slope * (new - x.mean()) / x.std())
    return p


def isotonic(y: Floats, x: Floats, new: Floats) -> Floats:
    from scipy.optimize import isotonic_regression  # slow to import

    values, place, sizes = np.unique(x, return_inverse=True, return_counts=True)
    fitted = isotonic_regression(np.bincount(place, _targets(y)) / sizes, weights=sizes).x
    p: Floats = np.clip(np.interp(new, values, fitted), 0, 1)
    return p


def temperature(y: Floats, x: Floats, new: Floats) -> Floats:
    from scipy.optimize import minimize_scalar  # slow to import

    logits = x if x.ndim == 2 else np.column_stack([np.zeros(len(x)), x])
    outcomes = np.arange(len(y)), y.astype(np.intp)

    def loss(log_scale: float) -> float:
        return float(-log_softmax(logits * np.exp(log_scale), axis=1)[outcomes].mean())

    scaled = new * np.exp(minimize_scalar(loss, bounds=(-10, 10), options={"xatol": 1e-8}).x)
    p: Floats = softmax(scaled, axis=1) if x.ndim == 2 else expit(scaled)
    return p


def prevalence(y: Floats, x: Floats, new: Floats) -> Floats:
    p: Floats = expit(new + fit_line(x, y, fit_slope=False)[0])
    return p


RECALIBRATIONS: dict[str, Recalibration] = {
    "platt": platt,
    "isotonic": isotonic,
    "temperature": temperature,
    "prevalence": prevalence,
}
