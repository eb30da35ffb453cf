"""Every axis becomes one relation: which rows hold which keys. Never pairs of rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from evalspec.core.arrays import Floats, Ints, Mask, renumber

if TYPE_CHECKING:
    from evalspec.homology.unlisted import Unlisted


@dataclass(frozen=True)
class Relation:
    """Row `rows[i]` holds key `keys[i]`. Rows with the same or linked keys are related."""

    n_rows: int
    rows: Ints
    keys: Ints
    # Sorted, so that the keys' numbers do not depend on the order of the rows.
    names: Sequence[str]
    # Two rows of keys: each column is a link.
    links: Ints = field(default_factory=lambda: np.empty((2, 0), np.intp))
    # Of an axis over several columns, as for pairs: each row's key in each column, or -1.
    partners: Ints | None = field(default=None, kw_only=True)
    # The links that a large family of sequences has besides. They join no further keys.
    unlisted: "Unlisted | None" = field(default=None, kw_only=True)

    @cached_property
    def has_key(self) -> Mask:
        return np.bincount(self.rows, minlength=self.n_rows) > 0

    @cached_property
    def is_partition(self) -> bool:
        return not self.links.size and len(self.rows) == np.count_nonzero(self.has_key)

    def key_of_rows(self) -> Ints:
        """The first key that each row holds, or -1."""
        keys = np.full(self.n_rows, len(self.names))
        np.minimum.at(keys, self.rows, self.keys)
        return np.where(self.has_key, keys, -1)

    def group_of_rows(self) -> Ints:
        """Each row's connected group, or -1 if it holds no key."""
        if self.is_partition:
            return self.key_of_rows()
        return np.where(self.has_key, connected_groups([self], self.n_rows), -1)

    @cached_property
    def sides(self) -> Ints:
        """For each column of names: each row's cluster. A missing name is related to nothing."""
        if self.partners is None:
            return connected_groups([self], self.n_rows)[None]
        cluster = components(len(self.names), *self.links)[self.partners]
        alone = len(self.names) + np.arange(cluster.size).reshape(cluster.shape)
        return renumber(np.where(self.partners < 0, alone, cluster).ravel()).reshape(cluster.shape)

    @property
    def has_all_keys(self) -> Mask:
        return self.has_key if self.partners is None else np.asarray(self.partners.min(axis=0) >= 0)

    def touching(self, others: Mask) -> Mask:
        """The rows that are directly related to one of `others`."""
        found = np.zeros(self.n_rows, np.bool_)
        found[self.rows[self._reached_keys(others)[self.keys]]] = True
        return found

    def sides_touching(self, others: Mask) -> Mask:
        """The same for each column of names."""
        if self.partners is None:
            return self.touching(others)[None]
        return np.append(self._reached_keys(others), False)[self.partners]

    def _reached_keys(self, others: Mask) -> Mask:
        held = np.zeros(len(self.names), np.bool_)
        held[self.keys[others[self.rows]]] = True
        reached = held.copy()
        for one, other in (self.links, self.links[::-1]):
            reached[other[held[one]]] = True
        if self.unlisted:
            reached |= self.unlisted.related(~reached, held)
        return reached

    @classmethod
    def of_codes(cls, codes: Ints, names: Sequence[str]) -> "Relation":
        rows = np.flatnonzero(codes >= 0)
        return cls(len(codes), rows, codes[rows], names)

    @classmethod
    def unnamed(cls, codes: Ints) -> "Relation":
        return cls.of_codes(codes, [""] * (codes.max() + 1))

    @classmethod
    def of_values(
        cls, codes: Ints, held: Sequence[Sequence[int]], names: Sequence[str]
    ) -> "Relation":
        """From each row's value, and the keys that each value holds."""
        lengths = np.array([len(keys) for keys in held], np.intp)
        flat = np.array([key for keys in held for key in keys], np.intp)
        rows = np.repeat(np.arange(len(codes)), lengths[codes])
        row_starts = np.cumsum(lengths[codes]) - lengths[codes]
        value_starts = np.cumsum(lengths) - lengths
        keys = flat[(value_starts[codes] - row_starts)[rows] + np.arange(len(rows))]
        return cls(len(codes), rows, keys, names)


def distinct(relations: Iterable[Relation]) -> list[Relation]:
    """Two axes whose columns hold the same names share one relation."""
    return list({id(relation): relation for relation in relations}.values())


def partners_touching(relations: Iterable[Relation], others: Mask) -> Mask:
    """For each partner of a pair: the rows in which it is related to one of `others`."""
    return np.vstack([relation.sides_touching(others) for relation in distinct(relations)])


def components(n_nodes: int, first: Ints, second: Ints) -> Ints:
    """Numbered in the order of their first nodes."""
    from scipy.sparse import coo_array  # slow to import
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(first)), (first, second)), shape=(n_nodes, n_nodes))
    labels: Ints = connected_components(graph, directed=False)[1]
    return labels


def connected_groups(relations: Sequence[Relation], n_rows: int) -> Ints:
    """Each row's group under all relations, transitively. An unrelated row is its own group."""
    if not relations:
        return np.arange(n_rows)
    # Keys are the first nodes, so that groups are numbered in the order of their keys.
    offsets = np.cumsum([0, *(len(relation.names) for relation in relations)])
    n_keys = int(offsets[-1])
    if len(relations) == 1 and relations[0].is_partition:
        keys = relations[0].key_of_rows()
        return renumber(np.where(keys >= 0, keys, n_keys + np.arange(n_rows)))
    edges = [
        edge
        for relation, offset in zip(relations, offsets, strict=False)
        for edge in (
            np.array([relation.rows + n_keys, relation.keys + offset]),
            relation.links + offset,
        )
    ]
    return renumber(components(n_keys + n_rows, *np.hstack(edges))[n_keys:])


def same_in_all(keys: Ints) -> Ints:
    """One number for the columns of `keys` that are equal, and -1 if any key is missing."""
    complete, same = (keys >= 0).all(axis=0), np.full(keys.shape[1], -1)
    same[complete] = np.unique(keys[:, complete], axis=1, return_inverse=True)[1]
    return same


def group_sizes(relations: Sequence[Relation]) -> Floats:
    """The rows that are in a row's group on every relation, or NaN for a row in no group.

    For one relation over pairs, it is the product of the partners' numbers of rows.
    """
    keys = None if relations[1:] else relations[0].partners
    if keys is None:
        each = np.array([relation.group_of_rows() for relation in relations])
        keys = same_in_all(each)[None] if relations[1:] else each
    sizes = np.append(np.bincount(keys[keys >= 0]), np.nan)
    product: Floats = sizes[keys].prod(axis=0)
    return product
