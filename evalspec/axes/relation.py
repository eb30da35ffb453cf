"""Every axis becomes one relation: which rows hold which keys. Never pairs of rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalspec.arrays import Ints


@dataclass(frozen=True)
class Relation:
    """Row `rows[i]` holds key `keys[i]`. Rows that hold the same key are related."""

    n_rows: int
    rows: Ints
    keys: Ints
    # Sorted, so that the keys' numbers do not depend on the order of the rows.
    names: list[str]

    def key_of_rows(self) -> Ints:
        """A key that each row holds, or -1."""
        keys = np.full(self.n_rows, -1)
        keys[self.rows] = self.keys
        return keys


def connected_groups(relations: Sequence[Relation], n_rows: int) -> Ints:
    """Each row's group under all relations, transitively. An unrelated row is its own group."""
    if not relations:
        return np.arange(n_rows)
    from scipy.sparse import coo_array  # slow to import
    from scipy.sparse.csgraph import connected_components

    # Keys are the first nodes, so that groups are numbered in the order of their keys.
    offsets = np.cumsum([0, *(len(relation.names) for relation in relations)])
    n_keys = int(offsets[-1])
    rows = np.concatenate([relation.rows for relation in relations]) + n_keys
    keys = np.concatenate([r.keys + offset for r, offset in zip(relations, offsets, strict=False)])
    graph = coo_array((np.ones(len(rows)), (rows, keys)), shape=(n_keys + n_rows,) * 2)
    groups: Ints = connected_components(graph, directed=False)[1][n_keys:]
    return groups
