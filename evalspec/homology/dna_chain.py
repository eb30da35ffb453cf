"""Passes over the pairs of DNA that share only a stretch too short for the coverage.

In a genome most candidates share one interspersed repeat, and a full alignment of each is slow.
Instead, similar windows are chained with scores more generous than an alignment's.
"""

import numpy as np

from evalspec.core.arrays import Ints, Mask
from evalspec.core.compiled import kernel
from evalspec.homology.definition import Definition
from evalspec.homology.library import Library, Segments
from evalspec.homology.scoring import Codes
from evalspec.homology.sensitivity import footprint
from evalspec.homology.vectors import BYTES, at_most, filled, load, lowest, ones

WINDOW, STRIDE, LANES = 32, 16, BYTES // 4
# One pair of random windows in 25,000 has so few.
MISMATCHES = 13
# A chain gains the first for each window, less the second for each mismatch in it. It loses the
# third for each letter between windows, and the fourth for each diagonal that it moves.
PER_WINDOW, PER_MISMATCH, PER_LETTER, PER_DIAGONAL = 160, 10, 1, 4
# An alignment may be longer than its chain by this many letters, and this proportion.
UNSEEN, UNSEEN_PROPORTION = 64, 0.1


def may_cover(library: Library, definition: Definition, strands: Ints, others: Ints) -> Mask:
    first, second = library.strands.take(strands), library.strands.take(others)
    covered = footprint(definition, np.minimum(first.lengths, second.lengths))
    needed = ((1 - UNSEEN_PROPORTION) * covered).astype(np.int64) - UNSEEN
    found: Mask = needed <= 2 * WINDOW
    if len(long := np.flatnonzero(~found)):
        found[long] = _spans(first.take(long), second.take(long), needed[long])
    return found


@kernel
def _spans(first: Segments, second: Segments, needed: Ints) -> Mask:
    found = np.zeros(len(needed), np.bool_)
    size = max(first.lengths.max(), second.lengths.max()) + LANES
    ours, theirs = np.zeros((2, size), np.int32), np.zeros((2, size), np.int32)
    hits = np.empty((size // 4 + 256, 6), np.int64)
    for pair in range(len(found)):
        length, other = first.lengths[pair], second.lengths[pair]
        if pair == 0 or first.starts[pair] != first.starts[pair - 1]:
            _planes(first.codes[first.starts[pair] :][:length], ours)
        _planes(second.codes[second.starts[pair] :][:other], theirs)
        found[pair] = _chain(ours, length, theirs, other, needed[pair], hits[: length // 4 + 256])
    return found


@kernel
def _planes(codes: Codes, planes: Ints) -> None:
    """The two bits of each base, for the window that ends at each place."""
    high = low = 0
    for at in range(len(codes)):
        high, low = 2 * high + (codes[at] >> 1 & 1), 2 * low + (codes[at] & 1)
        planes[0, at], planes[1, at] = high, low


@kernel
def _chain(ours: Ints, length: int, theirs: Ints, other: int, needed: int, hits: Ints) -> bool:
    """Whether a chain that ends at its highest score is so long in either sequence.

    A hit has its two places, and of the best chain to it the score, highest score and first places.
    Tandem repeats can fill `hits`, and are then left to the alignment.
    """
    count, most = 0, filled(ours, MISMATCHES)
    for here in range(WINDOW - 1, length, STRIDE):
        high, low, earlier = filled(ours, ours[0, here]), filled(ours, ours[1, here]), count
        for at in range(WINDOW - 1, other, LANES):
            differ = (load(theirs, at) ^ high) | (load(theirs, theirs.shape[1] + at) ^ low)
            alike = at_most(ones(differ), most)
            while alike:
                there, alike = at + lowest(alike), alike & alike - 1
                if there >= other:
                    break
                score, peak, start = 0, 0, (here, there)
                for hit in range(earlier):
                    down, along = here - hits[hit, 0], there - hits[hit, 1]
                    linked = hits[hit, 2] - PER_DIAGONAL * abs(down - along)
                    linked -= PER_LETTER * max(min(down, along) - WINDOW, 0)
                    if along > 0 and linked > score:
                        score, peak, start = linked, hits[hit, 3], (hits[hit, 4], hits[hit, 5])
                bits = (ours[0, here] ^ theirs[0, there]) | (ours[1, here] ^ theirs[1, there])
                score += PER_WINDOW - PER_MISMATCH * ones(bits & (1 << WINDOW) - 1)
                span = max(here - start[0], there - start[1]) + WINDOW
                if (score >= peak and span >= needed) or count == len(hits):
                    return True
                for place, value in enumerate((here, there, score, max(score, peak), *start)):
                    hits[count, place] = value
                count += 1
    return False
