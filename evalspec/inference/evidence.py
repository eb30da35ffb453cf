"""The likelihood ratio of a band of scores, with its confidence interval."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from evalspec.core.arrays import Floats, Ints, Mask, effective_number
from evalspec.core.weights import or_ones
from evalspec.inference.analysis import analyse
from evalspec.inference.estimands import Estimand, Scope
from evalspec.inference.outputs import Outputs
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Sample, Settings
from evalspec.inference.support import MIN_CLUSTERS, Support
from evalspec.metrics.registry import METRICS

NEAREST_CLUSTERS = 4 * MIN_CLUSTERS


class BandRatio(NamedTuple):
    lr: float | None = None
    low: float | None = None
    high: float | None = None
    note: str | None = None


def band_ratio(held_out: HeldOut, in_band: Mask, score: Floats, settings: Settings) -> BandRatio:
    """The proportion of tested positives that are in the band, over that of tested negatives."""
    sample, inside = held_out.sample(held_out.tested), in_band[held_out.tested]
    if not sample.outcome.varies():
        return BandRatio(note=f"The ratio is undefined, because {sample.outcome.why_constant()}.")
    if not inside.any():
        return BandRatio(note="No observation is in this band.")
    fewest = min(np.count_nonzero(sample.held(inside & (sample.y == k))) for k in (0, 1))
    if fewest < MIN_CLUSTERS:
        return _exact(sample, inside, score[held_out.tested], settings.level)
    # It is the positive likelihood ratio of a test that is positive in the band.
    predicted = Outputs({"class": in_band.astype(np.float64)}, fixed=True)
    rows = replace(held_out, outputs={"": predicted}, fold=None, unscaled=None)
    [found], _ = analyse(rows, [Estimand(METRICS["lr_positive"], "")], settings, Scope())
    return BandRatio(found.value, found.low, found.high, found.note)


def _exact(sample: Sample, inside: Mask, score: Floats, level: float) -> BandRatio:
    """Where a class is too scarce to resample: the ratio of two gamma intervals.

    Each class's count in the band is a weighted sum of Poisson counts, with a weight for each
    cluster (Fay and Feuer 1997). For independent observations, the limits are those of Clopper and
    Pearson for the band's composition.
    """
    weight = or_ones(sample.weight, len(inside))
    distance = np.maximum(score[inside].min() - score, score - score[inside].max()).clip(0)
    counts = []
    for own in (sample.y == 1, sample.y == 0):
        cluster, part = sample.cluster[own], weight[own] / weight[own].sum()
        held = np.bincount(cluster, part * inside[own]).astype(np.float64)
        unseen = _size_of_next(cluster, part, np.where(inside, -1, distance)[own])
        counts.append((held, np.append(held, unseen)))
    (positive, more_positive), (negative, more_negative) = counts
    ratio = float(positive.sum() / negative.sum()) if negative.any() else None
    if reason := Support(sample, sample.class_sizes).why_no_interval:
        return BandRatio(ratio, note=reason)
    reciprocal = _least_ratio(negative, more_positive, level)
    return BandRatio(
        ratio,
        _least_ratio(positive, more_negative, level),
        1 / reciprocal if reciprocal else None,
        "One class is scarce in this band, so the confidence interval is conservative.",
    )


def _size_of_next(cluster: Ints, weight: Floats, distance: Floats) -> float:
    """What one more cluster might add to a band: the size-biased mean of the nearest clusters."""
    nearest = np.full(cluster.max() + 1, np.inf)
    np.minimum.at(nearest, cluster, distance)
    radius = np.sort(nearest)[:NEAREST_CLUSTERS][-1]
    sizes = np.bincount(cluster, weight * (distance <= radius))
    return float(np.square(sizes).sum() / sizes.sum())


def _least_ratio(above: Floats, below: Floats, level: float) -> float:
    """The lower limit of the ratio of two sums, each taken to follow a gamma distribution."""
    if not above.any():
        return 0.0
    a, b = effective_number(above), effective_number(below)
    p = betaincinv(a, b, (1 - level) / 2)
    return float(p / (1 - p) * (above.sum() / a) / (below.sum() / b))
