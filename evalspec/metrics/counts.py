"""Resamples as counts, which is the form that every kernel takes, and sums weighted by them.

Each observation belongs to a resampling block, its `slot`: a cluster, or a set of clusters.
`counts[slot, lane]` is the number of times that the block occurs in the replicate `lane`. Counts of
one give the estimate. The jackknife, the bootstrap and the permutation test are other counts.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from evalspec.arrays import Floats, Ints, Mask, renumber
from evalspec.compiled import inlined, kernel
from evalspec.metrics.metric import Metric

# One slot's counts fill one cache line, and loops over lanes compile to vector instructions.
LANES = 64

Counts = NDArray[np.uint8]
# Counts to each metric's value in each lane: NaN where it is undefined. "informative_rows" is the
# row total where the outcome varies, and otherwise 0.
Statistic = Callable[[Counts], dict[str, Floats]]


Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Scored:
    y: Floats
    # With a column for each class, if the outcome has several.
    score: Floats
    slot: Ints
    # Given where the scores of different folds come from different fits.
    fold: Ints | None = None
    # The counts will be a jackknife's.
    deleting: bool = False

    def take(self, rows: Ints | Mask) -> "Scored":
        fold = None if self.fold is None else self.fold[rows]
        return Scored(self.y[rows], self.score[rows], self.slot[rows], fold, self.deleting)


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


def grouped(metrics: Sequence[Metric], key: Callable[[Metric], Key]) -> dict[Key, list[Metric]]:
    groups = defaultdict(list)
    for metric in metrics:
        groups[key(metric)].append(metric)
    return groups


def together(parts: Sequence[Statistic]) -> Statistic:
    if len(parts) == 1:
        return parts[0]
    return lambda counts: {name: lanes for part in parts for name, lanes in part(counts).items()}


# Counts to an array with a row for each sum and a column for each lane.
Sums = Callable[[Counts], Floats]


def summed(slot: Ints, terms: Sequence[Floats | None]) -> Sums:
    """The sum of each term. None counts the rows."""
    slots, local = np.flatnonzero(np.bincount(slot)), renumber(slot)
    totals = np.column_stack([np.bincount(local, term) for term in terms]).astype(np.float64)
    return lambda counts: weighted_sums(slots, totals, counts)


def binned(slot: Ints, bins: Ints, n_bins: int, values: Floats | None = None) -> Sums:
    """The sum of the values in each bin, or with none the rows in it."""
    totals = np.ones(len(slot)) if values is None else values
    if (int(slot.max(initial=0)) + 1) * n_bins <= 8 * len(slot):
        by_cell = np.bincount(slot.astype(np.intp) * n_bins + bins, totals).astype(np.float64)
        cells = np.flatnonzero(by_cell)
        slot, bins, totals = cells // n_bins, cells % n_bins, by_cell[cells]
    slots, places = slot.astype(np.uint32), bins.astype(np.uint32)
    return lambda counts: _binned_sums(slots, places, totals, n_bins, counts)


@kernel
def weighted_sums(slots: Ints, totals: Floats, counts: Counts) -> Floats:
    # Not a BLAS product, whose order of summation depends on the thread count.
    sums = np.zeros((totals.shape[1], LANES))
    weights = np.empty(LANES)
    for index in range(len(slots)):
        slot = slots[index]
        for lane in range(LANES):
            weights[lane] = counts[slot, lane]
        for term in range(totals.shape[1]):
            total = totals[index, term]
            for lane in range(LANES):
                sums[term, lane] += total * weights[lane]
    return sums


@kernel
def _binned_sums(slots: Ints, bins: Ints, totals: Floats, n_bins: int, counts: Counts) -> Floats:
    sums = np.zeros((n_bins, LANES))
    for index in range(len(slots)):
        slot, place, total = slots[index], bins[index], totals[index]
        for lane in range(LANES):
            sums[place, lane] += total * counts[slot, lane]
    return sums


@inlined
def add_rows(total: NDArray[Any], slots: Ints, start: int, end: int, counts: Counts) -> None:
    """Add to each lane's total how often the rows from `start` to `end` occur in it."""
    for row in range(start, end):
        slot = slots[row]
        for lane in range(LANES):
            total[lane] += counts[slot, lane]
