"""Sums over rows in each resample. Rows are added up by slot first, once."""

from collections.abc import Callable, Sequence

import numpy as np

from evalspec.arrays import Floats, Ints, renumber
from evalspec.compiled import kernel
from evalspec.metrics.counts import LANES, Counts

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
