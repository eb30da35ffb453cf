"""The form in which every metric meets its resamples.

Each row belongs to a slot (a unit, or a block of units). `counts[slot, lane]` says how many times
the slot's rows occur in resample `lane`. All ones is the estimate; the jackknife, the bootstrap
and the permutation test are other counts.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from evalspec.arrays import Floats

# One slot's counts fill one cache line, and loops over lanes compile to vector instructions.
LANES = 64

Counts = NDArray[np.uint8]
# Counts to each metric's value in each lane: NaN where it is undefined. "informative_rows" is the
# row total where the outcome varies, and otherwise 0.
Statistic = Callable[[Counts], dict[str, Floats]]


def empty_counts(slots: int) -> Counts:
    """Aligned, since a slot that straddles two cache lines doubles the cost of each miss."""
    buffer = np.empty((slots + 1) * LANES, np.uint8)
    start = -buffer.ctypes.data % LANES
    return buffer[start : start + slots * LANES].reshape(slots, LANES)


def all_ones(slots: int) -> Counts:
    counts = empty_counts(slots)
    counts.fill(1)
    return counts


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """NaN unless the denominator is positive."""
    quotient: Floats = numerator / np.where(denominator > 0, denominator, np.nan)
    return quotient


def negative_weight(positives: Floats, negatives: Floats, prevalence: float | None) -> Floats:
    """How much each negative must count for the positives to have this share."""
    if prevalence is None:
        return np.ones_like(positives)
    weight = ratio(positives * (1 - prevalence), negatives * prevalence)
    return np.where(positives > 0, weight, np.nan)
