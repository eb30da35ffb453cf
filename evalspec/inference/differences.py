"""The interval and the test of a paired difference."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr

from evalspec.arrays import Floats
from evalspec.inference.intervals import join_notes, why_undefined
from evalspec.inference.links import LINKS
from evalspec.inference.method import Interval, Method, Replicates, t_quantile
from evalspec.inference.permutation import FEW_DIFFERING_UNITS, differing_units, permutation_test
from evalspec.inference.sample import Sample, Settings
from evalspec.metrics.table import Metric
from evalspec.prose import count

POWER = 0.8


@dataclass(frozen=True)
class Side:
    score: Floats
    replicates: Replicates


@dataclass(frozen=True)
class PValue:
    p: float | None = None
    test: str | None = None
    note: str | None = None


def difference_interval(
    sample: Sample, method: Method, metric: Metric, a: Side, b: Side
) -> Interval:
    difference = a.replicates - b.replicates
    if np.isnan(difference.value):
        return Interval(note=why_undefined(sample))
    if sample.obstacle:
        return Interval(note=sample.obstacle)
    if _tied_throughout(a, b) and np.array_equal(a.score, b.score):
        return Interval(0.0, 0.0, note="The predictions are identical.")
    if difference.never_varies(_scale(a, b)):
        return Interval(note="No interval: no unit moves the difference.")
    interval = method.interval(difference, LINKS[metric.link].of_difference())
    if interval.low is None:
        return interval
    return replace(interval, note=join_notes(interval.note, sample.caution))


def difference_test(
    sample: Sample, metric: Metric, a: Side, b: Side, interval: Interval, settings: Settings
) -> PValue:
    difference = a.replicates.value - b.replicates.value
    if np.isnan(difference):
        return PValue()
    if _tied_throughout(a, b):
        return PValue(1.0, "exact")
    differing = len(differing_units(sample, a.score, b.score))
    few = differing < FEW_DIFFERING_UNITS
    if sample.obstacle and not few:
        return PValue()
    if few or interval.se is None or settings.test == "permutation":
        p, exact = permutation_test(sample, metric, a.score, b.score, settings)
        note = f"The models differ on only {count(differing, 'unit')}: p is from exact sign flips."
        return PValue(p, "exact" if exact else "permutation", note if few else None)
    p = 2 * float(stdtr(min(interval.df, 1e12), -abs(difference) / interval.se))
    return PValue(p, "t" if np.isfinite(interval.df) else "z")


def detectable_difference(interval: Interval, alpha: float) -> float | None:
    """The smallest true difference that one unadjusted test would detect with 80% power."""
    if interval.se is None:
        return None
    return (t_quantile(1 - alpha / 2, interval.df) + t_quantile(POWER, interval.df)) * interval.se


def _scale(a: Side, b: Side) -> float:
    return max(abs(a.replicates.value), abs(b.replicates.value))


def _tied_throughout(a: Side, b: Side) -> bool:
    difference, scale = a.replicates - b.replicates, _scale(a, b)
    return abs(difference.value) <= 1e-13 * scale and difference.never_varies(scale)
