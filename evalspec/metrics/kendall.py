"""Kendall's τ-b in O(n log n): Knight's (1966) method, with a Fenwick tree for the inversions."""

from collections.abc import Sequence

import numpy as np

from evalspec.core.arrays import Floats, Ints
from evalspec.core.compiled import kernel
from evalspec.metrics.counts import LANES, Counts, Scored, Statistic, add_rows
from evalspec.metrics.metric import Metric
from evalspec.metrics.moments import correlation


def prepare(metrics: Sequence[Metric], data: Scored) -> Statistic:
    y, score = (np.unique(values, return_inverse=True)[1] for values in (data.y, data.score))
    # Observations that are tied in the score are in order of y, so they are never discordant.
    ties = [_runs(key, data.block) for key in (y, score, score * len(y) + y)]
    order = np.argsort(score * len(y) + y)
    descending = (y.max(initial=0) - y)[order]

    def statistic(counts: Counts) -> dict[str, Floats]:
        (n, in_y), (_, in_score), (_, in_both) = (_tied_pairs(*runs, counts) for runs in ties)
        # All but the discordant pairs are counted in both orders.
        untied = n * n - in_y - in_score + in_both
        net = untied - 4 * _discordant(ties[2][0], descending, len(ties[0][1]), counts)
        tau = correlation(net, n * n - in_y, n * n - in_score)
        return {"informative_rows": n * (n * n > in_y)} | {metric.name: tau for metric in metrics}

    return statistic


def _runs(key: Ints, block: Ints) -> tuple[Ints, Ints]:
    """The blocks of the observations in order of `key`, and the end of each run of ties."""
    ends = np.cumsum(np.unique(key, return_counts=True)[1])
    return block[np.argsort(key)].astype(np.uint32), ends


@kernel
def _tied_pairs(blocks: Ints, ends: Ints, counts: Counts) -> tuple[Floats, Floats]:
    """The number of observations, and the sum of the squared lengths of the runs."""
    n, squares, length, start = np.zeros(LANES), np.zeros(LANES), np.zeros(LANES), 0
    for end in ends:
        add_rows(length, blocks, start, end, counts)
        start = end
        for replicate in range(LANES):
            n[replicate] += length[replicate]
            squares[replicate] += length[replicate] ** 2
            length[replicate] = 0.0
    return n, squares


@kernel
def _discordant(blocks: Ints, ranks: Ints, n_ranks: int, counts: Counts) -> Floats:
    """The number of pairs in which the earlier observation has the lower rank."""
    tree = np.zeros((n_ranks + 1, LANES), np.int32)
    pairs, lower, times = np.zeros(LANES), np.zeros(LANES, np.int32), np.zeros(LANES, np.int32)
    for row in range(len(blocks)):
        block, node = blocks[row], ranks[row]
        for replicate in range(LANES):
            times[replicate], lower[replicate] = counts[block, replicate], 0
        while node > 0:
            for replicate in range(LANES):
                lower[replicate] += tree[node, replicate]
            node &= node - 1
        for replicate in range(LANES):
            pairs[replicate] += np.float64(times[replicate]) * lower[replicate]
        node = ranks[row] + 1
        while node <= n_ranks:
            for replicate in range(LANES):
                tree[node, replicate] += times[replicate]
            node += node & -node
    return pairs
