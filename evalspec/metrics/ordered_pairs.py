"""Sums over pairs that are ordered in time and compared by score, with a Fenwick tree.

A sweep through time stores one member of each pair in the tree, and looks the other up. The sums
for the whole sample are found once. A resample's tree then holds only how its counts differ from
one, so a jackknife stores just the observations that it deletes.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalspec.core.arrays import Floats, Ints, Mask
from evalspec.core.compiled import inlined, kernel
from evalspec.metrics import lanes
from evalspec.metrics.counts import LANES, Counts, Scored

# The columns of a step. A stored observation has one part, or two if it is tied. A lookup has none.
BLOCK, FIRST_FACTOR, SECOND_FACTOR, LEAF, PARTS = range(5)


class Members(NamedTuple):
    """One side of the pairs. The arrays cover all observations."""

    rows: Mask
    # A pair is one stored observation and one that is looked up at a later turn.
    turn: Ints
    # Up to two rows of the table of 1 / G, by which each is weighted.
    factors: tuple[Ints, ...] = ()


class OrderedPairs:
    """A pair is concordant if its stored member has the lower rank, and a tie counts as half."""

    def __init__(self, data: Scored, rank: Ints, stored: Members, sought: Members) -> None:
        held = np.bincount(rank[sought.rows], minlength=rank.max() + 1)
        through = np.cumsum(held > 0)
        self._n_leaves = int(through[-1])
        sides = [np.flatnonzero(side.rows) for side in (stored, sought)]
        parts = [
            self._steps(data, side, rows)
            for side, rows in zip((stored, sought), sides, strict=True)
        ]
        # No observation is tied with itself, which saves most second parts.
        tied = held[rank[sides[0]]] > sought.rows[sides[0]]
        parts[0][:, LEAF], parts[0][:, PARTS] = through[rank[sides[0]]] + 1 - tied, 1 + tied
        parts[1][:, LEAF] = through[rank[sides[1]]]
        steps, turn = np.vstack(parts), np.append(stored.turn[sides[0]], sought.turn[sides[1]])
        # The steps of one turn follow the leaves, so that they find their nodes in the cache.
        order = np.argsort(turn * (self._n_leaves + 2) + steps[:, LEAF])
        self.steps, rows = np.take(steps, order, axis=0), np.concatenate(sides)[order]
        self._weight = np.ones(len(rows)) if data.weight is None else data.weight[rows]
        self._whole = _whole_sample(self.steps, self._weight, self._n_leaves)
        self._always_changed = len(stored.factors) > 0
        # The tree outgrows the cache, so the narrowest type that is exact is the fastest.
        self._type = np.int32 if data.weight is None and not stored.factors else np.float64
        self._sizes = np.bincount(data.block) if data.deleting and self._type is np.int32 else None

    @staticmethod
    def _steps(data: Scored, side: Members, rows: Ints) -> Ints:
        steps = np.zeros((len(rows), PARTS + 1), np.uint32)
        steps[:, BLOCK] = data.block[rows]
        for column, factor in enumerate(side.factors, FIRST_FACTOR):
            # The first row of the table holds ones.
            steps[:, column] = factor[rows]
        return steps

    def __call__(self, counts: Counts, table: Floats) -> Floats:
        """The weight of the concordant pairs, and that of all pairs."""
        changed = (counts != 1).any(axis=1) | self._always_changed
        like: NDArray[Any] = np.empty(0, self._type)
        if self._sizes is not None:
            blocks = np.flatnonzero(changed[: len(self._sizes)])
            if 2 * (self._sizes[blocks] @ np.abs(counts[blocks] - 1.0)).max() < 2**15:
                like = np.empty(0, np.int16)
        return _resamples(
            self.steps, self._weight, self._whole, self._n_leaves, like, changed, counts, table
        )


@kernel
def _whole_sample(steps: Ints, weight: Floats, n_leaves: int) -> Floats:
    """For each lookup: the weight of its concordant partners, and that of all its partners."""
    tree, total = np.zeros(n_leaves + 1), 0.0
    found, lookup = np.empty((np.count_nonzero(steps[:, PARTS] == 0), 2)), 0
    for step in range(len(steps)):
        leaf, parts = np.int64(steps[step, LEAF]), np.int64(steps[step, PARTS])
        for node in range(leaf, leaf + parts):
            while node <= n_leaves:
                tree[node] += weight[step] / parts
                node += node & -node
        if parts:
            total += weight[step]
            continue
        lower = 0.0
        while leaf > 0:
            lower += tree[leaf]
            leaf &= leaf - 1
        found[lookup, 0], found[lookup, 1] = lower, total
        lookup += 1
    return found


@inlined
def _spaced(node: Any) -> Any:
    """The busiest nodes lie at multiples of powers of two, and would evict one another."""
    return node + (node >> 4) + (node >> 8) + (node >> 12)


@kernel
def _resamples(
    steps: Ints,
    weight: Floats,
    whole: Floats,
    n_leaves: int,
    like: NDArray[Any],
    changed: Mask,
    counts: Counts,
    table: Floats,
) -> Floats:
    """The tree has the type of `like`, and counts in halves."""
    tree = np.zeros((_spaced(n_leaves) + 1, LANES), like.dtype)
    change = np.empty((1, LANES), like.dtype)
    concordant = pairs = total = lanes.floats(0)
    lookup, empty = 0, True
    for step in range(len(steps)):
        block, own = steps[step, BLOCK], weight[step]
        first, second = steps[step, FIRST_FACTOR], steps[step, SECOND_FACTOR]
        leaf, parts = np.int64(steps[step, LEAF]), np.int64(steps[step, PARTS])
        if not parts:
            # A sum with 0 has the type in which the tree's nodes add up.
            lower = lanes.zeros(tree) + 0
            while leaf > 0 and not empty:
                lower += lanes.load(tree, _spaced(leaf))
                leaf &= leaf - 1
            amount = own * lanes.load(counts, block) * lanes.load(table, first)
            amount *= lanes.load(table, second)
            concordant += amount * (whole[lookup, 0] + lower * 0.5)
            pairs += amount * (whole[lookup, 1] + total)
            lookup += 1
        elif changed[block]:
            amount = own * (lanes.load(counts, block) * lanes.load(table, first) - 1)
            empty, total = False, total + amount
            lanes.store(change, 0, amount * (2 / parts))
            for node in range(leaf, leaf + parts):
                while node <= n_leaves:
                    place = _spaced(node)
                    lanes.store(tree, place, lanes.load(tree, place) + lanes.load(change, 0))
                    node += node & -node
    return lanes.as_rows(concordant, pairs)
