"""Variances by formula, as meta-analyses of validation studies use them (Debray et al. 2017).

Each takes independent, unweighted outcomes, the metric's type of prediction, and its value.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, logit

from evalspec.core.arrays import Floats
from evalspec.metrics.metric import Metric
from evalspec.outcomes import Outcome

Formula = Callable[[Floats, Floats, float], float]


def _oe_ratio(y: Floats, risk: Floats, ratio: float) -> float:
    """The number of events is binomial, and the expected number is fixed."""
    return float(ratio**2 * (1 - y.mean()) / y.sum())


def _information(log_odds: Floats) -> Floats:
    information: Floats = expit(log_odds) * expit(-log_odds)
    return information


def _intercept(y: Floats, log_odds: Floats, intercept: float) -> float:
    return float(1 / _information(intercept + log_odds).sum())


def _slope(y: Floats, log_odds: Floats, slope: float) -> float:
    """Wald's, with the intercept that was fitted together with the slope."""
    from scipy.optimize import brentq  # slow to import

    line, centre = slope * log_odds, logit(y.mean())
    bounds = centre - line.max() - 1, centre - line.min() + 1
    weights = _information(line + brentq(lambda a: (y - expit(a + line)).sum(), *bounds))
    deviations = log_odds - np.average(log_odds, weights=weights)
    return float(1 / (weights * deviations**2).sum())


_FORMULAS: dict[tuple[str, str], Formula] = {
    ("binary", "oe_ratio"): _oe_ratio,
    ("binary", "calibration_intercept"): _intercept,
    ("binary", "calibration_slope"): _slope,
}


def variance_formula(metric: Metric, outcome: Outcome) -> Formula | None:
    return _FORMULAS.get((outcome.kind, metric.kind))
