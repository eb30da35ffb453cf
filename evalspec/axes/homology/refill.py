"""Puts sequences back into a graph for as long as its components stay light enough."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from evalspec.arrays import Floats, Ints, Mask
from evalspec.compiled import inlined, kernel

# Each pass lets components grow by this factor. A queue would be cubic in a family's size.
GROWTH = 1.3


class _Forest(NamedTuple):
    """The components of the sequences that are in. A root holds its component's weight."""

    parent: Ints
    weight: Ints
    seen: Mask


def refill(
    graph: csr_array, weights: Ints, favour: Floats, largest: int, out: Mask, turns: list[Ints]
) -> Mask:
    """What is still out after each list of sequences in `turns` has had its chance.

    Within a turn, those that join least weight for their `favour` go first, and ties go in order.
    """
    bounds, neighbours = graph.indptr.astype(np.int64), graph.indices.astype(np.int32, copy=False)
    forest = _Forest(np.arange(len(weights)), weights.copy(), np.zeros_like(out))
    out = out.copy()
    _admit(bounds, neighbours, forest, out, np.flatnonzero(~out), np.full(len(weights), largest))
    for waiting in turns:
        limit = 1.0
        while len(waiting := waiting[out[waiting]]):
            joined = _joined_by_each(bounds, neighbours, forest, out, waiting)
            fits = joined + weights[waiting] <= largest
            waiting, cost = waiting[fits], joined[fits] / favour[waiting[fits]]
            limit = max(limit, cost.min(initial=largest)) * GROWTH
            limits = np.minimum(limit * favour + weights, largest).astype(np.int64)
            _admit(bounds, neighbours, forest, out, waiting[np.argsort(cost, stable=True)], limits)
    return out


@kernel
def _admit(
    bounds: Ints, neighbours: Ints, forest: _Forest, out: Mask, nodes: Ints, limits: Ints
) -> None:
    for node in nodes:
        near = neighbours[bounds[node] : bounds[node + 1]]
        if not out[node] or forest.weight[node] + _joined(near, forest, out) <= limits[node]:
            out[node] = False
            for other in near:
                if out[other]:
                    continue
                light, heavy = _root(forest, node), _root(forest, other)
                if light != heavy:
                    if forest.weight[light] > forest.weight[heavy]:
                        light, heavy = heavy, light
                    forest.parent[light] = heavy
                    forest.weight[heavy] += forest.weight[light]


@kernel
def _joined_by_each(
    bounds: Ints, neighbours: Ints, forest: _Forest, out: Mask, nodes: Ints
) -> Ints:
    joined = np.empty(len(nodes), np.int64)
    for at, node in enumerate(nodes):
        joined[at] = _joined(neighbours[bounds[node] : bounds[node + 1]], forest, out)
    return joined


@kernel
def _joined(near: Ints, forest: _Forest, out: Mask) -> int:
    """The weight of the components that hold any of `near`."""
    total = 0
    for other in near:
        if not out[other]:
            root = _root(forest, other)
            total += 0 if forest.seen[root] else forest.weight[root]
            forest.seen[root] = True
    for other in near:
        if not out[other]:
            forest.seen[_root(forest, other)] = False
    return total


@inlined
def _root(forest: _Forest, node: int) -> int:
    parent = forest.parent
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node
