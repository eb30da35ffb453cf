"""Confidence intervals for a paired difference in a metric of predicted classes.

Such a difference rests on the discordant pairs: the rows that one model classifies correctly and
the other does not. Resampling cannot show how many there might be when the data hold few or none.
"""

from dataclasses import replace
from math import hypot, sqrt

import numpy as np
from scipy.special import ndtri

from evalspec.core import weights
from evalspec.core.arrays import Floats, Mask
from evalspec.inference.intervals import Side
from evalspec.inference.links import link_of
from evalspec.inference.method import Interval
from evalspec.metrics.confusion import of_cells
from evalspec.metrics.metric import Metric

# With fewer discordant pairs in one class and direction, their resampled variance is unreliable.
FEW_DISCORDANT = 3


def tango(gains: float, losses: float, n: float, z: float) -> tuple[float, float]:
    """Tango's (1998) score interval for the difference between two paired proportions."""

    def upper(gains: float, losses: float) -> float:
        inside, outside = (gains - losses) / n, 1.0
        for _ in range(50):
            delta = (inside + outside) / 2
            # The maximum likelihood estimate of the probability of a loss, given the difference.
            linear = (2 * n - gains + losses) * delta - gains - losses
            loss = (sqrt(max(linear**2 + 8 * n * losses * delta * (1 - delta), 0)) - linear) / 4 / n
            variance = n * (2 * loss + delta * (1 - delta))
            if (gains - losses - n * delta) ** 2 > z * z * variance:
                outside = delta
            else:
                inside = delta
        return inside

    return -upper(losses, gains), upper(gains, losses)


def allow_for_discordance(
    interval: Interval, metric: Metric, a: Side, b: Side, level: float
) -> Interval:
    """Widen the interval of a's metric minus b's to allow for discordant pairs not observed."""
    if (
        metric.prediction_type != "class"
        or metric.within
        or interval.low is None
        or interval.high is None
    ):
        return interval
    z, value = float(ndtri((1 + level) / 2)), a.replicates.value - b.replicates.value
    one_column = a.score.ndim == 1
    if metric.among == "rows" or (one_column and metric.among in ("positives", "negatives")):
        widths = _score_half_widths(interval, metric, a, b, z)
        # These are for the proportion classified correctly, and an error rate is its complement.
        below, above = widths[::-1] if metric.best == "lower" else widths
        below, above = max(below, value - interval.low), max(above, interval.high - value)
    elif one_column:
        below, above = _unobserved_shifts(metric, a, b, z)
        below, above = hypot(below, value - interval.low), hypot(above, interval.high - value)
    else:
        return interval
    span = link_of(metric).of_difference().highest
    return replace(interval, low=max(value - below, -span), high=min(value + above, span))


def _correct(y: Floats, call: Floats) -> Mask:
    correct: Mask = (call if call.ndim == 1 else call.argmax(axis=1)) == y
    return correct


def _score_half_widths(
    interval: Interval, metric: Metric, a: Side, b: Side, z: float
) -> tuple[float, float]:
    """Under clustering or weighting, the counts are divided by the design effect."""
    y = a.support.sample.y
    rows = {"positives": y == 1, "negatives": y == 0}.get(metric.among, slice(None))
    first, second = _correct(y, a.score)[rows], _correct(y, b.score)[rows]
    each = weights.or_ones(
        weights.as_effective(weights.at(a.support.sample.weight, rows)), len(first)
    )
    n, gains, losses = (float(each[own].sum()) for own in (..., first & ~second, second & ~first))
    value = (gains - losses) / n
    independent = ((gains + losses) / n - value**2) / n
    # With no spread to estimate it from, each cluster counts as one observation.
    effect = n / a.support.n_effective
    if interval.se and independent > 0:
        effect = min(max(interval.se**2 / independent, 1), effect)
    low, high = tango(gains / effect, losses / effect, n / effect, z)
    return value - low, high - value


def _unobserved_shifts(metric: Metric, a: Side, b: Side, z: float) -> tuple[float, float]:
    """How far the difference would fall and rise with z² more of each scarce discordant pair.

    That is the number of events which a score interval allows where none was observed.
    """
    y, weight, shifts = a.support.sample.y, a.support.sample.weight, []
    for sign, own, other in ((1, a, b), (-1, b, a)):
        right, lost = own.score == y, (own.score != y) & (other.score == y)
        # In the order that `of_cells` takes: TP, FP, FN, TN.
        cells = np.bincount((2 * (1 - own.score) + 1 - y).astype(np.intp), weight, 4) * 1.0
        for outcome, correct, wrong in ((1, 0, 2), (0, 3, 1)):
            if np.count_nonzero(lost & (y == outcome)) < FEW_DISCORDANT:
                rows = right & (y == outcome)
                n = weights.effective_size(weights.at(weight, rows), int(rows.sum()))
                changed = cells.copy()
                changed[[correct, wrong]] += (
                    np.array([-1, 1]) * z * z * cells[correct] / (n + z * z)
                )
                before, after = of_cells(metric, *np.column_stack([cells, changed]))
                shifts.append(sign * float(after - before) if np.isfinite(after) else 0.0)
    return hypot(*(s for s in shifts if s < 0)), hypot(*(s for s in shifts if s > 0))
