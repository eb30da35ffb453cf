"""Recalibrates a risk by the horizon, allowing for censoring.

The line is on the complementary log-log scale. It then updates the baseline risk and the slope of
a Cox or Fine-Gray model, and leaves a calibrated one as it is (van Houwelingen 2000).
"""

import numpy as np
from scipy.special import logit

from evalspec.core.arrays import Floats
from evalspec.core.weights import mean, times
from evalspec.inference.sample import Sample
from evalspec.metrics.counts import all_ones
from evalspec.metrics.registry import METRICS
from evalspec.models.cox import fit_cox
from evalspec.outcomes import TimeToEvent

# Risks of about 1e-13 and 1 − 4e-15, so that no recalibrated risk is certain.
_LOWEST, _HIGHEST = -30.0, 3.5


def log_log(log_odds: Floats) -> Floats:
    """log(−log(1 − risk))."""
    with np.errstate(divide="ignore"):
        return np.log(np.logaddexp(0, log_odds))


def _log_odds(log_hazard: Floats) -> Floats:
    hazard = np.exp(log_hazard)
    return hazard + np.log(-np.expm1(-hazard))


def recalibrate(method: str, known: TimeToEvent, x: Floats, new: Floats) -> Floats:
    """The updated log odds. `x` and `new` are scores, or `log_log` of the risks."""
    if method == "isotonic":
        return _isotonic(known, x, new)
    intercept, slope = updated_line(method, known, x)
    return _log_odds(np.clip(intercept + slope * _finite(new, x), _LOWEST, _HIGHEST))


def updated_line(method: str, known: TimeToEvent, x: Floats) -> tuple[float, float]:
    """The line that gives these observations an O/E ratio, and with `platt` a slope, of 1."""
    from scipy.optimize import brentq  # slow to import

    x = _finite(x, x)
    slope = _slope(known, x) if method == "platt" else 1.0
    linear, observed = slope * x, np.clip(known.observed_risk(), 1e-12, 1 - 1e-12)

    def excess(intercept: float) -> float:
        hazard = np.exp(np.clip(intercept + linear, _LOWEST, _HIGHEST))
        return float(mean(-np.expm1(-hazard), known.weight) - observed)

    return brentq(excess, _LOWEST - linear.max(), _HIGHEST - linear.min()), slope


def _slope(known: TimeToEvent, x: Floats) -> float:
    """The calibration slope. A perfect ranking has none, and gets a penalised Cox coefficient."""
    if not np.ptp(x):
        return 0.0
    metric, one_block = METRICS["calibration_slope"].for_outcome(known.kind), np.zeros(len(x), int)
    # The slope is read from log odds, which represent this range of log hazards exactly.
    log_odds = _log_odds((x - x.max()) / np.ptp(x))
    statistic = Sample(known, one_block).statistic([metric], log_odds, one_block)
    if np.isfinite(slope := statistic(all_ones(1))[metric.name][0]):
        return float(slope / np.ptp(x))
    return float(fit_cox(x[:, None], known.time, known.is_high(), known.weight).coefficients[0])


def _finite(values: Floats, x: Floats) -> Floats:
    """Risks of 0 and 1 count as the most extreme of the others."""
    finite = x[np.isfinite(x)] if np.isfinite(x).any() else np.zeros(1)
    return np.nan_to_num(values, neginf=finite.min(), posinf=finite.max())


def _isotonic(known: TimeToEvent, x: Floats, new: Floats) -> Floats:
    """Of the event by the horizon, with inverse probability of censoring weights."""
    from scipy.optimize import isotonic_regression  # slow to import

    weight = times(known.censoring_weights(), known.weight)
    # Platt's targets, a little inside 0 and 1, so that no risk is certain.
    events, controls = weight @ known.y, weight @ (1 - known.y)
    targets = np.where(known.y == 1, (events + 1) / (events + 2), 1 / (controls + 2))
    used = weight > 0
    values, place = np.unique(_finite(x, x)[used], return_inverse=True)
    totals, sums = (np.bincount(place, own[used]) for own in (weight, weight * targets))
    fitted = isotonic_regression(sums / totals, weights=totals).x
    log_odds: Floats = logit(np.interp(_finite(new, x), values, fitted))
    return log_odds
