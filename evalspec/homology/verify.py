"""Applies the definition to candidate pairs from either engine, and counts those that pass."""

from collections.abc import Callable
from threading import Lock
from typing import NamedTuple

import numpy as np

from evalspec.core.arrays import Floats, Ints, Mask
from evalspec.core.errors import error
from evalspec.homology.align import Total, align
from evalspec.homology.definition import LARGEST_E_VALUE, Definition, dna_score_for, score_for
from evalspec.homology.library import Library, Segments

# Ties favour identity. DNA's is a proportion of columns, so an end that scores 0 would lower it.
PROTEIN_TIES: tuple[Total, ...] = ("identities",)
DNA_TIES: tuple[Total, ...] = ("differences", "identities")
# Called with the proportion of the search that is done.
Progress = Callable[[float], None]
MAX_PAIRS = 20_000_000


class Verified(NamedTuple):
    """Pairs of sequences that meet the definition, except perhaps for their identity."""

    shorter: Ints
    longer: Ints
    identity: Floats


def joined(parts: list[Verified]) -> Verified:
    nothing = Verified(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))
    return Verified(*map(np.concatenate, zip(nothing, *parts, strict=True)))


def verify(library: Library, definition: Definition, strands: Ints, longer: Ints) -> Verified:
    """Each of `strands` belongs to a sequence of lower number than its partner."""
    first, second = library.strands.take(strands), library.strands.take(longer)
    if definition.alphabet == "protein":
        score, identities = align("protein", first, second, PROTEIN_TIES)
        significant = score >= score_for(LARGEST_E_VALUE, first.lengths, second.lengths)
        identity = identities / first.lengths
    else:
        score, differences, identities = align("dna", first, second, DNA_TIES)
        columns = identities + differences
        significant = _covers(first, second, identities, columns, definition.coverage)
        significant &= score >= dna_score_for(first.lengths, second.lengths)
        identity = identities / np.maximum(columns, 1)
    return Verified(
        (strands[significant] % len(library)).astype(np.int32),
        longer[significant].astype(np.int32),
        identity[significant],
    )


def _covers(
    first: Segments, second: Segments, identities: Ints, columns: Ints, coverage: float
) -> Mask:
    """A span is slow to count, but it lies between the identities and the columns."""
    covers: Mask = identities / first.lengths >= coverage
    may_cover = columns / first.lengths >= coverage
    # Of two sequences of one length, either may be the one that is spanned.
    for spanned, other in ((first, second), (second, first)):
        unsure = np.flatnonzero(may_cover & ~covers & (spanned.lengths <= other.lengths))
        *_, span = align("dna", spanned.take(unsure), other.take(unsure), (*DNA_TIES, "span"))
        covers[unsure] = span / spanned.lengths[unsure] >= coverage
    return covers


class Totals:
    """The work done and the pairs found so far, from any thread."""

    def __init__(self, work: float, progress: Progress | None) -> None:
        self.work, self.progress = work, progress
        self.done, self.pairs = 0.0, 0
        self.lock = Lock()

    def so_far(self) -> "Totals":
        """To count the pieces of a part, which is added here only once it is whole."""
        copy = Totals(self.work, self.progress)
        copy.done, copy.pairs = self.done, self.pairs
        return copy

    def add(self, work: float, found: Verified) -> Verified:
        with self.lock:
            self.done += work
            self.pairs += len(found.identity)
            if self.pairs > MAX_PAIRS:
                raise error(
                    f"more than {MAX_PAIRS:,} pairs of sequences are similar, which is more than "
                    "can be stored. If they are variants of a few genes, use a group axis on the "
                    "gene, or give each row the sequence of its gene."
                )
            if self.progress:
                self.progress(self.done / self.work)
        return found
