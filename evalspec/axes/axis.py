"""An axis with its data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from evalspec.axes.relation import Relation, connected_groups
from evalspec.core.arrays import Floats, Ints, Mask
from evalspec.core.errors import Key
from evalspec.data.dates import Times
from evalspec.spec.files import File

if TYPE_CHECKING:
    from evalspec.homology.library import Library


@dataclass(frozen=True)
class Similarity:
    """What evalspec's own search found among the sequences."""

    relation: Relation
    # Significant alignments, also those below the threshold. `relation.unlisted` has the others.
    links: Ints
    identity: Floats
    threshold: float
    definition: str
    # Each key's sequence.
    texts: Sequence[str] = ()
    both_strands: bool = False

    @cached_property
    def library(self) -> "Library":
        from evalspec.homology.library import build_library  # slow to import

        return build_library(self.texts, "dna" if self.both_strands else "protein")[0]

    def nearest(self, queries: Mask, targets: Mask, ties: bool = False) -> tuple[Ints, Floats]:
        """Links from keys to their targets of highest identity, and each key's identity or 0.

        Only with `ties` is every such target sure to be listed. No query may be a target.
        """
        best, found = np.zeros(len(queries)), []

        def consider(first: Ints, second: Ints, identity: Floats) -> None:
            for one, other in ((first, second), (second, first)):
                usable = np.flatnonzero(queries[one] & targets[other])
                np.maximum.at(best, one[usable], identity[usable])
                found.append((one[usable], other[usable], identity[usable]))

        consider(self.links[0], self.links[1], self.identity)
        if unlisted := self.relation.unlisted:
            consider(*unlisted.nearest(queries, targets, best, ties))
        query, target, identity = map(np.concatenate, zip(*found, strict=True))
        keys = np.unique((query * len(best) + target)[identity == best[query]])
        return np.array(np.divmod(keys, len(best))), best


@dataclass(frozen=True)
class BoundAxis:
    # It completes "rows are related when".
    meaning: str
    relation: Relation
    # How a value in the spec is spelled to match the relation's names, if it can name one.
    spell: Callable[[str], str] | None = None
    # Stretches in their order, for a split to assign to folds where related rows chain without end.
    tiles: Relation | None = None
    # For each tile, the protein or chromosome that it is on.
    tile_lines: Ints | None = None
    # Splits assign tiles even where whole groups would do.
    always_tiled: bool = False
    times: Times | None = None
    # Rows that no split uses, by the reason.
    dropped: dict[str, Mask] = field(default_factory=dict)
    # The same number for rows that are the same variant or sequence, or -1.
    identity: Ints | None = None
    note: str | None = None
    homology: bool = False
    similarity: Similarity | None = None
    # The rows that have a homolog in a FASTA file, or overlap a BED file.
    related_in: Callable[[File, Key], Mask] | None = None

    @property
    def measured(self) -> Relation:
        """Splits follow ready-made clusters, but the audit does not trust them."""
        return self.similarity.relation if self.similarity else self.relation

    @property
    def dependence(self) -> Relation:
        """Whatever either the clusters or the search relate."""
        if self.measured is self.relation:
            return self.relation
        groups = connected_groups([self.relation, self.measured], self.relation.n_rows)
        return Relation.unnamed(groups)
