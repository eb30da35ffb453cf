"""The interval and the test of a paired difference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import hypot, isfinite

import numpy as np

from evalspec.core.messages import Message, join_notes
from evalspec.inference.discordance import allow_for_discordance
from evalspec.inference.intervals import Side, allow_for_bias, half_width_at_limit, total_interval
from evalspec.inference.links import link_of
from evalspec.inference.method import (
    NO_VARIATION,
    Interval,
    Method,
    Replicates,
    t_quantile,
    two_sided_p,
)
from evalspec.inference.notes import why_undefined
from evalspec.inference.permutation import (
    exact_test_can_reject,
    few_differing_clusters,
    permutation_test,
)
from evalspec.inference.sample import Sample, Settings
from evalspec.metrics.metric import Metric

POWER = 0.8
# A correction for ties that is less than this proportion of the standard error needs no note.
NOTABLE_BIAS = 0.1


@dataclass(frozen=True)
class PValue:
    p: float | None = None
    test: str | None = None
    note: str | None = None


def difference_interval(method: Method, metric: Metric, a: Side, b: Side, level: float) -> Interval:
    difference = a.replicates - b.replicates
    if not isfinite(difference.value):
        return Interval(note=why_undefined(a.support.sample, metric))
    if reason := a.support.why_no_interval or b.support.why_no_interval:
        return Interval(note=reason)
    if _identical(a, b):
        same = (
            "predicted classes"
            if metric.prediction_type == "class" or metric.paired
            else "predictions"
        )
        identical = Interval(0.0, 0.0, note=f"The {same} are identical.")
        return allow_for_discordance(identical, metric, a, b, level)
    if difference.never_varies(_scale(a, b)):
        return Interval(note=NO_VARIATION)
    # Discordant pairs gather in a few clusters, which makes their estimated variance unsteady.
    discordant = (
        metric.prediction_type == "class" or metric.paired
    ) and not a.support.sample.clusters_are_rows
    max_df = (min(a.support.n_effective, b.support.n_effective) + 1) / 2 if discordant else np.inf
    interval = paired_interval(method, metric, a.replicates, b.replicates, level, max_df)
    if interval.low is None:
        return interval
    if metric.is_proportion and difference.swappable:
        interval = _allow_for_limits(interval, a, b, level)
    interval = allow_for_discordance(interval, metric, a, b, level)
    return replace(interval, note=join_notes(interval.note, a.support.warning or b.support.warning))


def paired_interval(
    method: Method,
    metric: Metric,
    a: Replicates,
    b: Replicates,
    level: float,
    max_df: float = np.inf,
) -> Interval:
    link, bias = link_of(metric).of_difference(), a.bias - b.bias
    interval = total_interval(method, metric, link, [a, b], level, max_df)
    interval = allow_for_bias(interval, bias, link)
    if metric.small_sample_bias and interval.se and abs(bias) > NOTABLE_BIAS * interval.se:
        note = Message(
            "Tied scores lower the average precision of a small sample.",
            "The confidence interval and the test therefore also cover the difference in "
            f"tie-averaged average precision, which is {a.value - b.value - bias:.3f}.",
        )
        return replace(interval, note=join_notes(interval.note, note))
    return interval


def t_test(difference: Replicates, interval: Interval, level: float) -> float | None:
    """The p-value that agrees with the interval's limit on the side of 0."""
    if not interval.se or interval.low is None or interval.high is None:
        return None
    ends = sorted([difference.value, difference.value - difference.bias])
    if ends[0] <= 0 <= ends[1]:
        return 1.0
    nearest, limit = (ends[0], interval.low) if ends[0] > 0 else (ends[1], interval.high)
    implied = abs(nearest - limit) / t_quantile((1 + level) / 2, interval.df)
    return two_sided_p(nearest, max(implied, interval.se), interval.df)


def _allow_for_limits(interval: Interval, a: Side, b: Side, level: float) -> Interval:
    """A proportion of exactly 0 or 1 does not vary in resamples, although it is uncertain."""
    assert interval.low is not None
    assert interval.high is not None
    value = a.replicates.value - b.replicates.value
    below, above = value - interval.low, interval.high - value
    for side, lowers_at in ((a, 1), (b, 0)):
        half_width = half_width_at_limit(side.support, level)
        below = hypot(below, half_width * (side.replicates.value == lowers_at))
        above = hypot(above, half_width * (side.replicates.value == 1 - lowers_at))
    return replace(interval, low=max(value - below, -1), high=min(value + above, 1))


def difference_test(
    sample: Sample,
    metric: Metric,
    sides: Sequence[Side],
    interval: Interval,
    settings: Settings,
    one_way: bool,
) -> PValue:
    a, b = sides
    difference = a.replicates - b.replicates
    if not isfinite(difference.value):
        return PValue()
    # A p-value that no data could have made small would read as evidence of no difference.
    no_interval = a.support.why_no_interval or b.support.why_no_interval
    if no_interval and not exact_test_can_reject(sample, metric, a.score, b.score, settings.level):
        return PValue()
    if _identical(a, b) or _tied_throughout(a, b):
        return PValue(1.0, "exact")
    by_t = PValue()
    if (p := t_test(difference, interval, settings.level)) is not None:
        name = "t" if np.isfinite(interval.df) else "z"
        by_t = PValue(p, name if difference.swappable else "bootstrap")
    seeded = a.replicates.by_seed is not None or b.replicates.by_seed is not None
    # With crossed axes, swapping the models within one axis cannot stand in for a missing t test.
    if seeded or not difference.swappable or (not one_way and by_t.p is None):
        return by_t
    few = few_differing_clusters(sample, metric, a.score, b.score)
    if few is None and by_t.p is not None and settings.test != "permutation":
        return by_t
    p, exact = permutation_test(
        sample, metric, few or (a.score, b.score), few is not None, settings
    )
    # Swapping the models within the clusters of one axis allows for nothing else.
    changes = difference.refit_changes
    trained = difference.inflation or (changes is not None and changes.any())
    if (trained or difference.bias or not one_way) and by_t.p is not None and by_t.p > p:
        return by_t
    note = "The models differ in fewer than ten clusters, so the p-value is from an exact test."
    return PValue(p, "exact" if exact else "permutation", note if few else None)


def detectable_difference(interval: Interval, alpha: float) -> float | None:
    """The smallest true difference that one unadjusted test would detect with 80% power."""
    if interval.se is None:
        return None
    return (t_quantile(1 - alpha / 2, interval.df) + t_quantile(POWER, interval.df)) * interval.se


def _scale(a: Side, b: Side) -> float:
    return max(abs(a.replicates.value), abs(b.replicates.value))


def _identical(a: Side, b: Side) -> bool:
    # The first scores settle most pairs, without a pass over all rows.
    if not all(np.array_equal(a.score[:end], b.score[:end]) for end in (100, None)):
        return False
    same_draws = np.array_equal(a.replicates.draws, b.replicates.draws, equal_nan=True)
    return same_draws or _tied_throughout(a, b)


def _tied_throughout(a: Side, b: Side) -> bool:
    one, other, scale = a.replicates, b.replicates, _scale(a, b)
    return abs(one.value - other.value) <= 1e-13 * scale and (one - other).never_varies(scale)
