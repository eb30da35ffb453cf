"""One estimate's interval, with the rules for degenerate data that every method obeys."""

from dataclasses import dataclass, replace
from math import isfinite

from evalspec.arrays import Floats
from evalspec.inference.links import Link, link_of
from evalspec.inference.method import Interval, Method, Replicates
from evalspec.inference.remarks import why_undefined
from evalspec.inference.support import Support
from evalspec.metrics.metric import Metric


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
    return replace(interval, note=join_notes(interval.note, support.caution))


def _at_limit(metric: Metric, support: Support, link: Link, value: float, level: float) -> Interval:
    """Resampling perfect data shows no spread. Use the exact bound for m successes of m."""
    span = link.highest - link.lowest
    if not isfinite(span) and (metric.continuous or metric.kind in ("brier", "log_loss")):
        return Interval(note="No interval: the predictions equal the outcomes. Check for a leak.")
    if not isfinite(span) or (metric.prevalence and metric.kind != "npv"):
        return Interval(note="No interval: the value is at the end of its range.")
    units = support.n_effective
    reach = span * (1 - ((1 - level) / 2) ** (1 / units))
    low, high = (value - reach, value) if value >= link.highest else (value, value + reach)
    note = f"The value is at the end of its range: the interval is the bound for {units:.0f} units."
    return Interval(low, high, note=note)
