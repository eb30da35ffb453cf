"""The order of many numbers: found faster than by `argsort`, and only once for a model's scores.

The metrics, the curves and the checks all rank the same scores, or subsets of them. `keep_ranks`
marks an array whose ranks are worth keeping, and `ranks` then finds them by the array's identity.
"""

import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalspec.core.arrays import Floats, Ints
from evalspec.core.compiled import kernel

# Below this, little would be saved, and a first run would have more to compile.
MIN_PACKED = 20_000
# Kept ranks take 8 bytes a value. Past this many in all, values are sorted each time.
MAX_KEPT = 20_000_000
# With larger arrays, memory is scarcer than time.
MAX_KEPT_OF_ONE = 5_000_000
# A smaller proportion of an array is quicker to sort than to pick out of the array's order.
MIN_PICKED = 0.25
# Up to here, to compare a value with every edge is quicker than a search's unpredictable steps.
MAX_COUNTED_EDGES = 64
_IN_CACHE = 1024


class Ranks(NamedTuple):
    # The positions of the values that are not NaN, from the lowest value up.
    order: Ints
    # For each of those: a number that is equal for ties, and otherwise rises.
    run: Ints

    def among(self, positions: Ints, n_values: int) -> "Ranks":
        """The ranks of the values at these distinct positions."""
        place = np.full(n_values, -1, np.int32)
        place[positions] = np.arange(len(positions), dtype=np.int32)
        return Ranks(*_picked(place.take(self.order), self.run))


@dataclass
class _Kept:
    find: Callable[[Floats], Ranks]
    ranks: Ranks | None = None
    columns: dict[int, Floats] = field(default_factory=dict)


_kept: dict[int, _Kept] = {}


def keep_ranks(values: Floats) -> None:
    """For as long as the array exists. It must not be changed afterwards."""
    _keep(values, _sorted)


def subset(values: Floats, positions: Ints) -> Floats:
    """The values at these positions, whose ranks follow from any that are kept for all."""
    some = values[positions]
    is_worth = id(values) in _kept and some.ndim == 1 and len(some) >= MIN_PICKED * len(values)
    if is_worth and (positions[1:] > positions[:-1]).all():
        _keep(some, lambda _: ranks(values).among(positions, len(values)))
    return some


def column(values: Floats, number: int) -> Floats:
    """One class's scores as a contiguous array, whose ranks are kept if those of `values` are."""
    if (kept := _kept.get(id(values))) is None:
        return values[:, number].copy()
    if number not in kept.columns:
        keep_ranks(kept.columns.setdefault(number, values[:, number].copy()))
    return kept.columns[number]


def _keep(values: Floats, find: Callable[[Floats], Ranks]) -> None:
    if len(values) >= MIN_PACKED and values.size <= MAX_KEPT_OF_ONE and id(values) not in _kept:
        _kept[id(values)] = _Kept(find)
        weakref.finalize(values, _kept.pop, id(values), None)


def ranks(values: Floats) -> Ranks:
    if (kept := _kept.get(id(values))) is None:
        return _sorted(values)
    if kept.ranks is not None:
        return kept.ranks
    found = kept.find(values)
    held = sum(len(own.ranks.order) for own in list(_kept.values()) if own.ranks)
    # To pick out a subset's ranks again costs less than the memory for all of them would.
    if kept.find is _sorted and held + len(values) <= MAX_KEPT:
        kept.ranks = found
    return found


def _sorted(values: Floats) -> Ranks:
    if (missing := np.isnan(values)).any():
        known = np.flatnonzero(~missing)
        order, run = _sorted(values[known])
        return Ranks(known.astype(np.int32)[order], run)
    order, ascending = ordered(values)
    run = np.zeros(len(order), np.int32)
    run[1:] = ascending[1:] != ascending[:-1]
    return Ranks(order.astype(np.int32), np.cumsum(run, out=run))


def bins_of(edges: Floats, values: Floats) -> Ints:
    """The number of ascending edges below each value, so that a bin holds its upper edge."""
    if len(values) < MIN_PACKED or len(edges) > MAX_COUNTED_EDGES:
        return np.searchsorted(edges, values)
    return _edges_below(np.ascontiguousarray(edges), np.ascontiguousarray(values))


@kernel
def _edges_below(edges: Floats, values: Floats) -> Ints:
    bins = np.zeros(len(values), np.intp)
    for start in range(0, len(values), _IN_CACHE):
        own, some = bins[start : start + _IN_CACHE], values[start : start + _IN_CACHE]
        for edge in edges:
            for row in range(len(some)):
                own[row] += edge < some[row]
    return bins


@kernel
def _picked(order: Ints, run: Ints) -> tuple[Ints, Ints]:
    """Without the places that hold -1. `order` is changed."""
    own_run, n = np.empty_like(run), 0
    for at in range(len(order)):
        # Always written, and kept by moving on, since a branch here would be unpredictable.
        own = order[at]
        order[n], own_run[n] = own, run[at]
        n += own >= 0
    return order[:n], own_run[:n]


def ordered(values: Floats) -> tuple[Ints, Floats]:
    """The ascending order, and the values in it. None of them is NaN.

    NumPy sorts values much faster than it finds their order. So each value's last bits make way
    for its position, and the few values that differed only in those bits are then put right.
    """
    if len(values) >= MIN_PACKED:
        values, mask = np.ascontiguousarray(values, np.float64), 2 ** len(values).bit_length() - 1
        keys = _packed(values.view(np.int64), mask)
        keys.sort()
        keys &= mask
        found = values.take(keys)
        if _finish(keys, found):
            return keys, found
    order = np.argsort(values)
    return order, values[order]


@kernel
def _packed(bits: NDArray[Any], mask: int) -> Ints:
    keys = np.empty(len(bits), np.int64)
    for row in range(len(bits)):
        # With these bits flipped, negative floats are in the order of their integers too.
        keys[row] = (bits[row] ^ (bits[row] >> 63 & (2**63 - 1))) & ~mask | row
    return keys


@kernel
def _finish(order: Ints, values: Floats) -> bool:
    """An insertion sort, which gives up if there is much to move."""
    budget = 4 * len(values)
    for row in range(1, len(values)):
        at = row
        while at and values[at - 1] > values[at]:
            values[at - 1], values[at] = values[at], values[at - 1]
            order[at - 1], order[at] = order[at], order[at - 1]
            at, budget = at - 1, budget - 1
        if budget < 0:
            return False
    return True
