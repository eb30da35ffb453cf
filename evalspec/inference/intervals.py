"""One estimate's interval, with the rules for degenerate data that every method obeys."""

from dataclasses import dataclass, replace
from math import isfinite

import numpy as np
from scipy.special import betaincinv, expit, logit

from evalspec.arrays import Floats
from evalspec.inference.links import Link, link_of
from evalspec.inference.method import Interval, Method, Replicates, t_quantile
from evalspec.inference.remarks import why_undefined
from evalspec.inference.support import Support
from evalspec.metrics.metric import Metric

FEW_DF = 5


@dataclass(frozen=True)
class Side:
    """One model's part in an answer."""

    score: Floats
    replicates: Replicates
    support: Support

    def times(self, factor: float) -> "Side":
        scaled = Replicates(factor * self.replicates.value, factor * self.replicates.draws)
        return Side(factor * self.score, scaled, self.support)


def join_notes(*notes: str | None) -> str | None:
    return " ".join(dict.fromkeys(filter(None, notes))) or None


def estimate_interval(method: Method, metric: Metric, side: Side, level: float) -> Interval:
    link, replicates, support = link_of(metric), side.replicates, side.support
    if not isfinite(replicates.value):
        return Interval(note=why_undefined(support.sample, metric))
    if support.obstacle:
        return Interval(note=support.obstacle)
    if replicates.floor is None and not link.lowest < replicates.value < link.highest:
        return _at_limit(metric, support, link, replicates.value, level)
    if replicates.never_varies(replicates.value):
        return Interval(note="No interval: no unit moves the value, as with a constant prediction.")
    interval = method.interval(replicates, link, metric)
    if interval.low is None:
        return interval
    if metric.is_share and support.sample.binary and interval.df < FEW_DF and interval.se:
        spread = interval.se / link.slope(replicates.value)
        interval = _exact_share(replicates.value, spread, support, level)
    return replace(interval, note=join_notes(interval.note, support.caution))


def _exact_share(share: float, se: float, support: Support, level: float) -> Interval:
    """Korn and Graubard's: Clopper-Pearson limits for as many rows as would be equally sure.

    With a few misses the jackknife has almost no degrees of freedom, and its limits say nothing.
    """
    rows = min((sizes.sum() for sizes in support.sizes.values()), default=len(support.sample.y))
    tail, df = (1 - level) / 2, max(support.n_effective - 1, 1)
    n = (
        min(share * (1 - share) / se**2, rows)
        * (t_quantile(tail, np.inf) / t_quantile(tail, df)) ** 2
    )
    hits, misses = n * share, n * (1 - share)
    low, high = betaincinv([hits, hits + 1], [misses + 1, misses], [tail, 1 - tail])
    return Interval(float(low), float(high))


def allow_for_unseen_negatives(interval: Interval, value: float, least: float) -> Interval:
    """At a low prevalence, the top of the curve rests on negatives too rare to be in the data.

    `least` is the auPRC with one more negative, above all rows. No deletion can show that.
    """
    assert interval.low is not None
    centre = logit(value)
    low = float(expit(centre - np.hypot(centre - logit(interval.low), centre - logit(least))))
    note = "There are too few negatives for this prevalence: the value may be far too high."
    return replace(
        interval, low=low, note=join_notes(interval.note, note if least < 0.75 * value else None)
    )


def reach_at_limit(support: Support, level: float) -> float:
    """The exact bound for m successes of m, as a share of the range."""
    return float(1 - ((1 - level) / 2) ** (1 / support.n_effective))


def _at_limit(metric: Metric, support: Support, link: Link, value: float, level: float) -> Interval:
    """Resampling perfect data shows no spread. Use the exact bound for m successes of m."""
    span = link.highest - link.lowest
    if not isfinite(span) and (metric.continuous or metric.kind in ("brier", "log_loss")):
        return Interval(note="No interval: the predictions equal the outcomes. Check for a leak.")
    if not isfinite(span) or (metric.prevalence and metric.kind != "npv"):
        return Interval(note="No interval: the value is at the end of its range.")
    units = support.n_effective
    reach = span * reach_at_limit(support, level)
    low, high = (value - reach, value) if value >= link.highest else (value, value + reach)
    note = f"The value is at the end of its range: the interval is the bound for {units:.0f} units."
    return Interval(low, high, note=note)
