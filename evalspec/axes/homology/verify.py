"""Applies the definition to candidate pairs, whichever engine proposed them."""

from typing import NamedTuple

import numpy as np

from evalspec.arrays import Floats, Ints
from evalspec.axes.homology.align import align
from evalspec.axes.homology.definition import LARGEST_E_VALUE, Definition, score_for
from evalspec.axes.homology.library import Library, Segments


class Verified(NamedTuple):
    """Pairs of sequences that meet the definition, except perhaps for their identity."""

    shorter: Ints
    longer: Ints
    identity: Floats


def verify(library: Library, definition: Definition, strands: Ints, longer: Ints) -> Verified:
    """Each of `strands` belongs to a sequence of lower number than its partner."""
    first, second = library.strands.take(strands), library.strands.take(longer)
    if definition.alphabet == "protein":
        found = align("protein", first, second)
        significant = found.score >= score_for(LARGEST_E_VALUE, first.lengths, second.lengths)
        identity = found.identities / first.lengths
    else:
        identity, covered = _align_dna(first, second, definition.coverage)
        significant = covered >= definition.coverage
    return Verified(
        (strands[significant] % len(library)).astype(np.int32),
        longer[significant].astype(np.int32),
        identity[significant],
    )


def _align_dna(first: Segments, second: Segments, coverage: float) -> tuple[Floats, Floats]:
    """The identity, and the share of the shorter sequence that is spanned."""
    found = align("dna", first, second)
    covered = found.span / first.lengths
    # Of two sequences of one length, either may be the one that is spanned.
    near = (covered < coverage) & (found.columns / first.lengths >= coverage)
    again = np.flatnonzero(near & (first.lengths == second.lengths))
    covered[again] = align("dna", second.take(again), first.take(again)).span / first.lengths[again]
    return found.identities / np.maximum(found.columns, 1), covered
