"""Models that were trained several times: the mean over seeds, and the variance between them."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from evalspec.inference.links import Link
from evalspec.inference.method import Interval, Replicates, t_quantile, two_sided_p


def mean_of(parts: Sequence[Replicates]) -> Replicates:
    """Of seeds, or of outcomes, on the same resamples."""
    numeric = [
        f.name
        for f in fields(parts[0])
        if isinstance(getattr(parts[0], f.name), float | np.ndarray)
    ]
    means: dict[str, Any] = {}
    for name in numeric:
        mean = np.mean([getattr(part, name) for part in parts], axis=0)
        means[name] = mean if mean.ndim else float(mean)
    return replace(parts[0], **means)


def over_seeds(parts: Sequence[Replicates]) -> Replicates:
    if len(parts) == 1:
        return parts[0]
    return replace(mean_of(parts), by_seed=np.array([part.value for part in parts]))


def with_seed_variance(
    interval: Interval, value: float, link: Link, sides: Sequence[Replicates], level: float
) -> Interval:
    """Test rows and seeds vary independently, so their variances add, with Satterthwaite's df."""
    seeds = [side.by_seed for side in sides if side.by_seed is not None]
    if (
        not seeds
        or interval.low is None
        or interval.high is None
        or not link.lowest < value < link.highest
    ):
        return interval
    slope, upper = link.slope(value), (1 + level) / 2
    quantile = t_quantile(upper, interval.df)
    se = (
        interval.se
        if interval.se is not None
        else slope * (interval.high - interval.low) / (2 * quantile)
    )
    parts = [
        (se**2, interval.df),
        *((slope**2 * s.var(ddof=1) / len(s), len(s) - 1) for s in seeds),
    ]
    variance = float(sum(part for part, _ in parts))
    if variance == 0:
        return interval
    df = float(1 / max(sum((part / variance) ** 2 / own for part, own in parts), 1e-12))
    reach = t_quantile(upper, df) * np.sqrt(variance)
    with np.errstate(over="ignore"):
        low, high = np.clip(
            link.back(link.forward(value) + np.array([-reach, reach])), link.lowest, link.highest
        )
    if not np.isfinite(high - low):
        return Interval(note="No interval: the seeds differ too much.")
    se = float(np.sqrt(variance))
    return Interval(float(low), float(high), se, df, interval.note, two_sided_p(value, se, df))
