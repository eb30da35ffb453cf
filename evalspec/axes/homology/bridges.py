"""Which sequences to drop so that no connected component is too heavy.

Finding the lightest such set is NP-hard. Here the heavy components are emptied and refilled, the
sequences that join least weight first, so those that join families come last and stay out. The
cut is then moved onto its neighbours, wherever that is no worse.
"""

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from evalspec.arrays import Ints, Mask
from evalspec.axes.homology.refill import refill

# Moving a cut cannot mend one in the wrong place, so small graphs get several fresh starts.
MIN_STARTS, MAX_STARTS, LINKS_IN_ALL_STARTS = 2, 16, 4_000_000
# A move suspects the sequences that have more than this share of their neighbours dropped.
SUSPECT_SHARES = (0.4, 0.2, 0.0, 0.3, 0.1, 0.0, 0.2, 0.05)


def bridges(first: Ints, second: Ints, weights: Ints, largest: int) -> Mask:
    """The sequences to drop, given the related pairs. None of them could be put back.

    A sequence that alone weighs more than `largest` is dropped.
    """
    size, weights = len(weights), weights.astype(np.int64)
    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(size, size))
    graph = (links + links.T).tocsr()
    _, component = connected_components(graph, directed=False)
    heavy = np.flatnonzero(np.bincount(component, weights)[component] > largest)
    dropped = np.zeros(size, bool)
    if len(heavy):
        graph, weights, component = graph[heavy][:, heavy], weights[heavy], component[heavy]
        dropped[heavy] = _lightest_cut(graph, weights, component, largest)
    return dropped


def _lightest_cut(graph: csr_array, weights: Ints, component: Ints, largest: int) -> Mask:
    random = np.random.default_rng(0)
    degree = np.diff(graph.indptr)
    everything = np.ones(len(weights), bool)

    def lighter(new: Mask, old: Mask) -> Mask:
        gain = np.bincount(component, weights * old) - np.bincount(component, weights * new)
        return np.where(gain[component] >= 0, new, old)

    best = everything
    starts = np.clip(LINKS_IN_ALL_STARTS // (graph.nnz + len(weights)), MIN_STARTS, MAX_STARTS)
    for start in range(starts):
        # Favouring heavy sequences saves rows, unless it lets a heavy bridge in early.
        favour = np.maximum(weights, 1.0) ** (start % 2)
        order = np.argsort(degree * random.uniform(1, 1 + start / 2, len(weights)), stable=True)
        cut = refill(graph, weights, favour, largest, everything, [order])
        for share in SUSPECT_SHARES:
            suspect = ~cut & (graph @ cut.astype(np.int32) > share * degree)
            turns: list[Ints] = [order[cut[order]], order] if share else [order]
            cut = lighter(refill(graph, weights, favour, largest, cut | suspect, turns), cut)
        best = lighter(cut, best)
    return best
