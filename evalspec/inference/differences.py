"""The interval and the test of a paired difference."""

from dataclasses import dataclass, replace
from math import hypot, isfinite

import numpy as np

from evalspec.inference.discordance import allow_for_discordance
from evalspec.inference.intervals import Side, join_notes, reach_at_limit
from evalspec.inference.links import link_of
from evalspec.inference.method import Interval, Method, t_quantile, two_sided_p
from evalspec.inference.permutation import FEW_DIFFERING_UNITS, differing_units, permutation_test
from evalspec.inference.remarks import why_undefined
from evalspec.inference.sample import Sample, Settings
from evalspec.inference.seeds import with_seed_variance
from evalspec.metrics.metric import Metric
from evalspec.prose import count

POWER = 0.8
FIRST_ROWS = 10_000


@dataclass(frozen=True)
class PValue:
    p: float | None = None
    test: str | None = None
    note: str | None = None


def difference_interval(method: Method, metric: Metric, a: Side, b: Side, level: float) -> Interval:
    difference = a.replicates - b.replicates
    if not isfinite(difference.value):
        return Interval(note=why_undefined(a.support.sample, metric))
    if obstacle := a.support.obstacle or b.support.obstacle:
        return Interval(note=obstacle)
    if _identical(a, b):
        same = "calls" if metric.view == "call" or metric.paired else "predictions"
        identical = Interval(0.0, 0.0, note=f"The {same} are identical.")
        return allow_for_discordance(identical, metric, a, b, level)
    if difference.never_varies(_scale(a, b)):
        return Interval(note="No interval: no unit moves the difference.")
    interval = method.interval(difference, link_of(metric).of_difference(), metric)
    if interval.low is None:
        return interval
    if metric.is_share and interval.p is None:
        interval = _allow_for_limits(interval, a, b, level)
    link, sides = link_of(metric).of_difference(), [a.replicates, b.replicates]
    interval = with_seed_variance(interval, difference.value, link, sides, level)
    interval = allow_for_discordance(interval, metric, a, b, level)
    return replace(interval, note=join_notes(interval.note, a.support.caution or b.support.caution))


def _allow_for_limits(interval: Interval, a: Side, b: Side, level: float) -> Interval:
    """A share of exactly 0 or 1 does not vary in resamples, and yet is not sure."""
    assert interval.low is not None
    assert interval.high is not None
    value = a.replicates.value - b.replicates.value
    below, above = value - interval.low, interval.high - value
    for side, lowers_at in ((a, 1), (b, 0)):
        reach = reach_at_limit(side.support, level)
        below = hypot(below, reach * (side.replicates.value == lowers_at))
        above = hypot(above, reach * (side.replicates.value == 1 - lowers_at))
    # The test keeps to the interval's side that faces 0.
    widening = (
        below / (value - interval.low or 1) if value > 0 else above / (interval.high - value or 1)
    )
    se = interval.se and interval.se * max(widening, 1)
    return replace(interval, low=max(value - below, -1), high=min(value + above, 1), se=se)


def difference_test(
    sample: Sample, metric: Metric, a: Side, b: Side, interval: Interval, settings: Settings
) -> PValue:
    difference = a.replicates.value - b.replicates.value
    if not isfinite(difference):
        return PValue()
    if _identical(a, b) or _tied_throughout(a, b):
        return PValue(1.0, "exact")
    if a.replicates.by_seed is not None or b.replicates.by_seed is not None:
        return PValue() if interval.p is None else PValue(interval.p, "t")
    if not a.replicates.swappable:
        return PValue() if interval.p is None else PValue(interval.p, "bootstrap")
    # The first rows nearly always settle that there are enough.
    differing = len(differing_units(sample, a.score, b.score, FIRST_ROWS))
    if differing < FEW_DIFFERING_UNITS:
        differing = len(differing_units(sample, a.score, b.score))
    few = differing < FEW_DIFFERING_UNITS
    if (a.support.obstacle or b.support.obstacle) and not few:
        return PValue()
    if few or interval.se is None or settings.test == "permutation":
        p, exact = permutation_test(sample, metric, a.score, b.score, settings)
        note = f"The models differ on only {count(differing, 'unit')}: p is from exact sign flips."
        return PValue(p, "exact" if exact else "permutation", note if few else None)
    p = two_sided_p(difference, interval.se, interval.df)
    return PValue(p, "t" if np.isfinite(interval.df) else "z")


def detectable_difference(interval: Interval, alpha: float) -> float | None:
    """The smallest true difference that one unadjusted test would detect with 80% power."""
    if interval.se is None:
        return None
    return (t_quantile(1 - alpha / 2, interval.df) + t_quantile(POWER, interval.df)) * interval.se


def _scale(a: Side, b: Side) -> float:
    return max(abs(a.replicates.value), abs(b.replicates.value))


def _identical(a: Side, b: Side) -> bool:
    same_draws = np.array_equal(a.replicates.draws, b.replicates.draws, equal_nan=True)
    return (same_draws or _tied_throughout(a, b)) and np.array_equal(a.score, b.score)


def _tied_throughout(a: Side, b: Side) -> bool:
    difference, scale = a.replicates - b.replicates, _scale(a, b)
    return abs(difference.value) <= 1e-13 * scale and difference.never_varies(scale)
