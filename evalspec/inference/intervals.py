"""One estimate's interval, with the rules for degenerate data that every method obeys."""

from dataclasses import replace
from math import isfinite

import numpy as np

from evalspec.arrays import effective_number
from evalspec.inference.links import LINKS, Link
from evalspec.inference.method import Interval, Method, Replicates
from evalspec.inference.sample import Sample
from evalspec.metrics.table import Metric


def join_notes(*notes: str | None) -> str | None:
    return " ".join(dict.fromkeys(filter(None, notes))) or None


def why_undefined(sample: Sample) -> str:
    if sample.fold is not None and np.ptp(sample.y) > 0:
        if sample.binary:
            return "Undefined: no fold holds both classes, and different fits cannot be pooled."
        return "Undefined: the prediction or the outcome is constant within each fold."
    if sample.binary:
        return f"Undefined: these rows hold no {'negative' if sample.n_positive else 'positive'}."
    return f"Undefined: the {'outcome' if np.ptp(sample.y) == 0 else 'prediction'} is constant."


def estimate_interval(
    sample: Sample, method: Method, metric: Metric, replicates: Replicates, level: float
) -> Interval:
    link = LINKS[metric.link]
    if np.isnan(replicates.value):
        return Interval(note=why_undefined(sample))
    if sample.obstacle:
        return Interval(note=sample.obstacle)
    if replicates.value in (link.lowest, link.highest):
        return _at_limit(sample, link, replicates.value, level)
    if replicates.never_varies(replicates.value):
        return Interval(note="No interval: no unit moves the value, as with a constant prediction.")
    interval = method.interval(replicates, link)
    if interval.low is None:
        return interval
    return replace(interval, note=join_notes(interval.note, sample.caution))


def _at_limit(sample: Sample, link: Link, value: float, level: float) -> Interval:
    """Resampling perfect data shows no spread. Use the exact bound for m successes of m."""
    span = link.highest - link.lowest
    if not isfinite(span):
        return Interval(note="No interval: the predictions equal the outcomes. Check for a leak.")
    units = min(map(effective_number, sample.class_sizes.values()), default=sample.n_effective)
    reach = span * (1 - ((1 - level) / 2) ** (1 / units))
    low, high = (value - reach, value) if value == link.highest else (value, value + reach)
    note = f"The value is at the end of its range: the interval is the bound for {units:.0f} units."
    return Interval(low, high, note=note)
