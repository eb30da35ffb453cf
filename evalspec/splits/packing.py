"""Deals whole groups into parts that are balanced in size and in outcome."""

import numpy as np

from evalspec.arrays import Floats, Ints, percentiles
from evalspec.compiled import kernel

OUTCOME_BINS = 4
# Few groups are hard to balance and cheap to deal, so they are dealt several times.
MOST_DEALS = 32
GROUPS_DEALT = 20_000


def deal_evenly(groups: Ints, y: Floats, categorical: bool, n_parts: int, seed: int) -> Ints:
    return pack(groups, y, categorical, np.full(n_parts, 1 / n_parts), seed)


def pack(groups: Ints, y: Floats, categorical: bool, shares: Floats, seed: int) -> Ints:
    """Each row's part. Groups are numbered from 0 without gaps."""
    strata = y if categorical else percentiles(y) * OUTCOME_BINS
    n_groups, n_strata = int(groups.max()) + 1, int(strata.max()) + 1
    cells = groups.astype(np.intp) * n_strata + strata.astype(np.intp)
    held = np.bincount(cells, minlength=n_groups * n_strata).reshape(n_groups, n_strata)
    sizes = held.sum(axis=1)
    contents = np.column_stack([sizes, held[:, held.any(axis=0)]]).astype(np.float64)
    targets = np.outer(shares, contents.sum(axis=0))
    # Every part needs a row, and a row of each class.
    n_needed = contents.shape[1] if categorical else 1

    random = np.random.default_rng(seed)
    deals = []
    for _ in range(int(np.clip(GROUPS_DEALT // n_groups, 1, MOST_DEALS))):
        # Large groups first, loosely: the seed must matter even where all sizes differ.
        order = np.argsort(-sizes * random.uniform(0.5, 1, n_groups))
        parts, loads = _deal(contents[order], targets, n_needed)
        gaps = np.count_nonzero(loads[:, :n_needed] == 0)
        deals.append(((gaps, np.sum((loads - targets) ** 2 / targets)), order, parts))
    _, order, parts = min(deals, key=lambda deal: deal[0])
    part_of_group = np.empty(n_groups, np.intp)
    part_of_group[order] = parts
    return part_of_group[groups]


@kernel
def _deal(contents: Floats, targets: Floats, n_needed: int) -> tuple[Ints, Floats]:
    """Put each group where it adds least to the chi-squared distance from the targets."""
    n_parts, n_columns = targets.shape
    parts = np.empty(len(contents), np.intp)
    loads = np.zeros((n_parts, n_columns))
    holders_left = np.zeros(n_needed)
    for group in range(len(contents)):
        for column in range(n_needed):
            holders_left[column] += contents[group, column] > 0
    lacking = np.full(n_needed, n_parts)
    for group in range(len(contents)):
        best, best_fills, best_cost = 0, -1, np.inf
        for part in range(n_parts):
            fills, cost = 0, 0.0
            for column in range(n_columns):
                added, load = contents[group, column], loads[part, column]
                cost += added * (2 * load + added) / targets[part, column]
                # The last groups that hold a class go to the parts that still lack it.
                if column < n_needed and added > 0 and load == 0:
                    fills += holders_left[column] <= lacking[column]
            if fills > best_fills or (fills == best_fills and cost < best_cost):
                best, best_fills, best_cost = part, fills, cost
        parts[group] = best
        for column in range(n_columns):
            if column < n_needed and contents[group, column] > 0:
                holders_left[column] -= 1
                lacking[column] -= loads[best, column] == 0
            loads[best, column] += contents[group, column]
    return parts, loads
