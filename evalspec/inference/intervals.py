"""One estimate's interval, with the rules for degenerate data that every method obeys."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import hypot, isfinite

import numpy as np
from scipy.special import betaincinv, expit, logit

from evalspec.core.arrays import Floats
from evalspec.core.messages import Message, join_notes
from evalspec.core.weights import typical
from evalspec.inference.delong import DeLong
from evalspec.inference.links import Link, link_of
from evalspec.inference.method import NO_VARIATION, Interval, Method, Replicates, t_quantile
from evalspec.inference.notes import why_undefined
from evalspec.inference.support import Support
from evalspec.inference.training import with_training_variance
from evalspec.metrics.metric import Metric

FEW_DF = 5
FEW_FALSE_POSITIVES = 3
# The most that a limit may lie from the estimate, in half-widths of the untransformed interval.
MAX_SKEW = 2.0


@dataclass(frozen=True)
class Side:
    """One model's part in a result."""

    score: Floats
    replicates: Replicates
    support: Support

    def times(self, factor: float) -> "Side":
        return Side(
            factor * self.score, replace(self.replicates * factor, by_seed=None), self.support
        )


def estimate_interval(method: Method, metric: Metric, side: Side, level: float) -> Interval:
    link, replicates, support = link_of(metric), side.replicates, side.support
    if not isfinite(replicates.value):
        return Interval(note=why_undefined(support.sample, metric))
    if support.why_no_interval:
        return Interval(note=support.why_no_interval)
    if replicates.floor is None and not link.lowest < replicates.value < link.highest:
        return _at_limit(metric, support, link, replicates.value, level)
    if replicates.never_varies(replicates.value):
        return Interval(note=NO_VARIATION)
    # A few clusters fill the top of a ranking, and the data seldom show how large they can be.
    crowded = metric.among == "top" and not support.sample.clusters_are_rows
    max_df = (support.n_effective + 1) / 3 if crowded else np.inf
    interval = bounded_interval(method, metric, replicates, level, max_df)
    if interval.low is None:
        return interval
    binomial = metric.is_proportion and support.sample.n_positive is not None and not crowded
    if binomial and interval.df < FEW_DF and interval.se:
        spread = interval.se / link.slope(replicates.value)
        interval = _exact_proportion(replicates.value, spread, support, level)
    if metric.concordance and not isinstance(method, DeLong):
        interval = _allow_for_unseen_failures(interval, support, level)
    if replicates.floor is not None:
        interval = allow_for_bias(interval, replicates.bias, link)
    return replace(interval, note=join_notes(interval.note, support.warning))


def total_interval(
    method: Method,
    metric: Metric,
    link: Link,
    sides: Sequence[Replicates],
    level: float,
    max_df: float = np.inf,
) -> Interval:
    """The interval of one value, or of the difference of two, from sampling and from training."""
    replicates = sides[0] if len(sides) == 1 else sides[0] - sides[1]
    interval = method.interval(replicates, link, metric)
    if interval.se and interval.df > max_df:
        interval = interval.rescaled(replicates.value, link, interval.se, max(max_df, 1), level)
    return with_training_variance(interval, method, metric, replicates, link, sides, level)


def bounded_interval(
    method: Method, metric: Metric, replicates: Replicates, level: float, max_df: float = np.inf
) -> Interval:
    """An estimate's interval, with its skew bounded.

    Near the end of the range a link magnifies one cluster's influence without bound, and an auROC
    of 0.998 could get a lower limit of 0.001.
    """
    link, value = link_of(metric), replicates.value
    interval = total_interval(method, metric, link, [replicates], level, max_df)
    if interval.low is None or interval.high is None or not isfinite(metric.bounds[1]):
        return interval
    if metric.squared:
        return interval
    shorter, longer = sorted([value - interval.low, interval.high - value])
    if longer <= MAX_SKEW * shorter:
        return interval
    plain = total_interval(method, metric, link.untransformed(), [replicates], level, max_df)
    if not plain.se:
        return interval
    most = MAX_SKEW * t_quantile((1 + level) / 2, plain.df) * plain.se
    low, high = max(interval.low, value - most), min(interval.high, value + most)
    return replace(interval, low=low, high=high)


def allow_for_bias(interval: Interval, bias: float, link: Link) -> Interval:
    """Extend an interval to cover that of the value without its bias."""
    if interval.low is None or interval.high is None:
        return interval
    low, high = interval.low - max(bias, 0), interval.high - min(bias, 0)
    return replace(interval, low=max(low, link.lowest), high=min(high, link.highest))


def _allow_for_unseen_failures(interval: Interval, support: Support, level: float) -> Interval:
    """A few cases that a score ranks only at chance can be absent from a small sample.

    An auROC just below 1 would otherwise have a far narrower interval than one of exactly 1.
    """
    assert interval.low is not None
    unseen = 1 - ((1 - level) / 2) ** (1 / support.n_rows)
    return replace(interval, low=min(interval.low, 1 - unseen / 2))


def _exact_proportion(proportion: float, se: float, support: Support, level: float) -> Interval:
    """Korn and Graubard's: Clopper-Pearson limits for the effective sample size.

    With a few misses the jackknife has almost no degrees of freedom, and its limits say nothing.
    """
    tail, df = (1 - level) / 2, max(support.n_effective - 1, 1)
    n = (
        min(proportion * (1 - proportion) / se**2, support.n_rows)
        * (t_quantile(tail, np.inf) / t_quantile(tail, df)) ** 2
    )
    hits, misses = n * proportion, n * (1 - proportion)
    low, high = betaincinv([hits, hits + 1], [misses + 1, misses], [tail, 1 - tail])
    return Interval(float(low), float(high))


def allow_for_unseen_negatives(interval: Interval, value: float, least: float) -> Interval:
    """At a low prevalence, the top of the curve rests on negatives too rare to be in the data.

    `least` is the auPRC with one more negative, above all rows. No deletion can show that.
    """
    assert interval.low is not None
    centre = logit(value)
    low = float(expit(centre - np.hypot(centre - logit(interval.low), centre - logit(least))))
    note = "There are too few negatives for this prevalence, so the value may be far too high."
    return replace(
        interval, low=low, note=join_notes(interval.note, note if least < 0.75 * value else None)
    )


def allow_for_unseen_false_positives(
    interval: Interval, metric: Metric, side: Side, level: float
) -> Interval:
    """A net benefit is too high if the sample lacks the heavy non-events above its threshold.

    A score interval allows z² of them where none was observed.
    """
    y, weight, value = side.support.sample.y, side.support.sample.weight, side.replicates.value
    if weight is None or interval.low is None or y.all():
        return interval
    if np.count_nonzero((y == 0) & (side.score >= metric.at)) >= FEW_FALSE_POSITIVES:
        return interval
    excess = max(typical(weight[y == 0]) - typical(weight[y == 1]), 0) / weight[y == 0].sum()
    non_events = 1 - (metric.prevalence or np.average(y, weights=weight))
    harm = (
        t_quantile((1 + level) / 2, np.inf) ** 2 * excess * non_events * metric.at / (1 - metric.at)
    )
    return replace(interval, low=max(value - hypot(value - interval.low, harm), metric.bounds[0]))


def half_width_at_limit(support: Support, level: float) -> float:
    """The exact bound for m successes of m, as a proportion of the range."""
    return float(1 - ((1 - level) / 2) ** (1 / support.n_effective))


def _at_limit(metric: Metric, support: Support, link: Link, value: float, level: float) -> Interval:
    """Resampling perfect data shows no spread. Use the exact bound for m successes of m."""
    span = metric.bounds[1] - metric.bounds[0]
    if not isfinite(span) and metric.measures_error and value in metric.bounds:
        return Interval(
            note=Message(
                "There is no confidence interval, because the predictions equal the outcomes.",
                "This suggests leakage.",
            )
        )
    if not isfinite(span) or (metric.prevalence and metric.among != "predicted_negatives"):
        return Interval(
            note="There is no confidence interval, because the value is at the end of its range."
        )
    clusters = support.n_effective
    half_width = span * half_width_at_limit(support, level)
    low, high = (
        (value - half_width, value) if value >= link.highest else (value, value + half_width)
    )
    note = (
        "The value is at the end of its range, so the confidence interval is the exact binomial "
        f"bound for {clusters:.0f} independent observations."
    )
    return Interval(low, high, note=note)
