"""Stratified group k-fold assignment, balanced in size, in outcome and in any other strata."""

from collections.abc import Sequence

import numpy as np

from evalspec.core.arrays import Floats, Ints
from evalspec.core.compiled import kernel
from evalspec.outcomes import Outcome

# Few groups are hard to balance and quick to assign, so several random starts are tried.
MAX_STARTS = 32
GROUP_BUDGET = 20_000
# The largest groups are also swapped in pairs, which takes time in the square of their number.
GROUPS_SWAPPED = 100
MAX_PASSES = 10


def assign_folds(groups: Ints, outcome: Outcome, n_parts: int, seed: int) -> Ints:
    return assign_groups(groups, outcome, np.full(n_parts, 1 / n_parts), seed)


def assign_groups(
    groups: Ints, outcome: Outcome, proportions: Floats, seed: int, strata: Sequence[Ints] = ()
) -> Ints:
    """Each row's part. Groups are numbered consecutively from 0."""
    from scipy.sparse import coo_array  # slow to import

    # A column for the size, one for each class or quartile, and one for each further stratum.
    kinds = [np.zeros(len(groups), np.intp), outcome.strata(), *strata]
    offsets = np.cumsum([0, *(codes.max() + 1 for codes in kinds)])
    columns = np.concatenate(
        [codes + offset for codes, offset in zip(kinds, offsets, strict=False)]
    )
    held = coo_array((np.ones(len(columns)), (np.tile(groups, len(kinds)), columns))).tocsr()
    totals, sizes = held.sum(axis=0), np.bincount(groups)
    # An error counts relative to its column's total, so that a rare class is balanced too.
    weights = 1 / np.outer(proportions, np.square(np.maximum(totals, 1)))
    # Every part needs a row, and a row of each class.
    n_needed = int(offsets[2]) if outcome.classes else 1
    contents = held.indptr.astype(np.intp), held.indices.astype(np.intp), held.data

    random, attempts = np.random.default_rng(seed), []
    for _ in range(int(np.clip(GROUP_BUDGET // len(sizes), 1, MAX_STARTS))):
        # Large groups first, loosely: the seed must matter even where all sizes differ.
        order = np.argsort(-sizes * random.uniform(0.5, 1, len(sizes)))
        parts, loads = _greedy(order, *contents, weights, n_needed)
        attempts.append((_imbalance(loads, weights, n_needed), order, parts, loads))
    _, order, parts, loads = min(attempts, key=lambda attempt: attempt[0])
    if sizes.max() > 1:
        _improve(order, *contents, weights, n_needed, parts, loads)
    assigned: Ints = parts[groups]
    return assigned


def _imbalance(loads: Floats, weights: Floats, n_needed: int) -> tuple[int, float]:
    """The weighted sum of squared loads is least where every column is divided in proportion."""
    return int(np.count_nonzero(loads[:, :n_needed] == 0)), float(np.sum(weights * loads**2))


@kernel
def _greedy(
    order: Ints, starts: Ints, columns: Ints, amounts: Floats, weights: Floats, n_needed: int
) -> tuple[Ints, Floats]:
    """Put each group where it adds least to the imbalance."""
    n_parts = len(weights)
    parts, loads = np.empty(len(order), np.intp), np.zeros(weights.shape)
    holders_left = np.bincount(columns, minlength=weights.shape[1])
    lacking = np.full(weights.shape[1], n_parts)
    for group in order:
        best, best_fills, best_cost = 0, -1, np.inf
        for part in range(n_parts):
            fills, cost = 0, 0.0
            for entry in range(starts[group], starts[group + 1]):
                column, added = columns[entry], amounts[entry]
                cost += added * (2 * loads[part, column] + added) * weights[part, column]
                # The last groups that hold a class go to the parts that still lack it.
                if column < n_needed and loads[part, column] == 0:
                    fills += holders_left[column] <= lacking[column]
            if fills > best_fills or (fills == best_fills and cost < best_cost):
                best, best_fills, best_cost = part, fills, cost
        parts[group] = best
        for entry in range(starts[group], starts[group + 1]):
            holders_left[columns[entry]] -= 1
            lacking[columns[entry]] -= loads[best, columns[entry]] == 0
            loads[best, columns[entry]] += amounts[entry]
    return parts, loads


@kernel
def _shift(
    group: int, source: int, target: int, starts: Ints, columns: Ints, amounts: Floats,
    weights: Floats, n_needed: int, loads: Floats,
) -> float:  # fmt: skip
    """Move a group. Returns the rise in imbalance, which a missing class dominates."""
    rise = 0.0
    for entry in range(starts[group], starts[group + 1]):
        column, moved = columns[entry], amounts[entry]
        rise += moved * (2 * loads[target, column] + moved) * weights[target, column]
        rise -= moved * (2 * loads[source, column] - moved) * weights[source, column]
        if column < n_needed:
            rise += 1e3 * (int(loads[source, column] == moved) - int(loads[target, column] == 0))
        loads[source, column] -= moved
        loads[target, column] += moved
    return rise


@kernel
def _improve(
    order: Ints, starts: Ints, columns: Ints, amounts: Floats, weights: Floats, n_needed: int,
    parts: Ints, loads: Floats,
) -> None:  # fmt: skip
    """Move single groups, and swap pairs, for as long as that evens the parts."""
    rest = (starts, columns, amounts, weights, n_needed, loads)
    for _ in range(MAX_PASSES):
        changed = False
        for rank, group in enumerate(order[:GROUP_BUDGET]):
            for other in order[rank + 1 : GROUPS_SWAPPED]:
                here, there = parts[group], parts[other]
                if here == there:
                    continue
                rise = _shift(group, here, there, *rest)
                rise += _shift(other, there, here, *rest)
                if rise < -1e-12:
                    parts[group], parts[other], changed = there, here, True
                else:
                    _shift(other, here, there, *rest)
                    _shift(group, there, here, *rest)
            for there in range(len(weights)):
                here = parts[group]
                if here == there:
                    continue
                if _shift(group, here, there, *rest) < -1e-12:
                    parts[group], changed = there, True
                else:
                    _shift(group, there, here, *rest)
        if not changed:
            break
