"""Passes over the pairs of DNA that share only a stretch too short for the coverage.

In a genome most candidates share one interspersed repeat, and a full alignment of each is slow.
Instead, similar windows are chained with scores more generous than an alignment's.
"""

from typing import Any

import numpy as np

from evalspec.core.arrays import Ints, Mask
from evalspec.core.compiled import inlined, kernel
from evalspec.homology.definition import Definition
from evalspec.homology.library import Library, Segments
from evalspec.homology.scoring import Codes
from evalspec.homology.sensitivity import DNA_WEAKEST_IDENTITY, footprint
from evalspec.homology.vectors import BYTES, at_most, filled, load, lowest, ones

WINDOW, STRIDE, LANES = 32, 16, BYTES // 4
# One pair of random windows in 25,000 has so few.
MISMATCHES = 13
# A chain gains the first for each window, less the second for each mismatch in it. It loses the
# third for each letter between windows, and the fourth for each diagonal that it moves.
PER_WINDOW, PER_MISMATCH, PER_LETTER, PER_DIAGONAL = 160, 10, 1, 4
# An alignment may be longer than its chain by this many letters, and this proportion.
UNSEEN, UNSEEN_PROPORTION = 140, 0.02
# A close match can carry a longer unseen end, which has at least about this identity.
WEAKEST_END = 2 / 3
# A hit's two places, and the score, highest score and first places of the best chain to it.
HERE, THERE, SCORE, PEAK, FIRST_HERE, FIRST_THERE = range(6)


def may_cover(library: Library, definition: Definition, strands: Ints, others: Ints) -> Mask:
    first, second = library.strands.take(strands), library.strands.take(others)
    covered = footprint(definition, np.minimum(first.lengths, second.lengths))
    needed = ((1 - UNSEEN_PROPORTION) * covered).astype(np.int64) - UNSEEN
    # Similar windows are too rare in the weakest alignments.
    found: Mask = (needed <= 2 * WINDOW) | (definition.identity <= DNA_WEAKEST_IDENTITY)
    if len(long := np.flatnonzero(~found)):
        found[long] = _spans(first.take(long), second.take(long), needed[long], definition.identity)
    return found


@kernel
def _spans(first: Segments, second: Segments, needed: Ints, identity: float) -> Mask:
    found = np.zeros(len(needed), np.bool_)
    windows = np.zeros((2, first.lengths.max() + LANES), np.int32)
    codes = np.zeros(max(first.lengths.max(), second.lengths.max()) + BYTES, np.int8)
    hits = np.empty((6, len(codes) // 4 + 256), np.int32)
    for pair in range(len(found)):
        length, other = first.lengths[pair], second.lengths[pair]
        if pair == 0 or first.starts[pair] != first.starts[pair - 1]:
            _copy(first, pair, codes)
            for at in range(length - WINDOW + 1):
                windows[0, at], windows[1, at] = _window(codes, at)
        _copy(second, pair, codes)
        found[pair] = _chain(windows, length, codes, other, needed[pair], identity, hits)
    return found


@inlined
def _copy(strands: Segments, strand: int, codes: Codes) -> None:
    source = strands.codes[strands.starts[strand] :]
    for at in range(strands.lengths[strand]):
        codes[at] = source[at]


@inlined
def _window(codes: Codes, at: int) -> Any:
    """The two bits of each base. An ambiguous one is read as A."""
    bases, upper, lower = load(codes, at), filled(codes, 2), filled(codes, 1)
    return np.int32(at_most(upper, bases & upper)), np.int32(at_most(lower, bases & lower))


@kernel
def _chain(
    windows: Ints, length: int, codes: Codes, other: int, needed: int, identity: float, hits: Ints
) -> bool:
    """Whether a chain that ends at its highest score is so long in either sequence.

    Tandem repeats give too many hits, and are left to the alignment.
    """
    count, most, end = 0, filled(windows, MISMATCHES), length - WINDOW + 1
    for there in range(0, other - WINDOW + 1, STRIDE):
        (high, low), earlier = _window(codes, there), count
        highs, lows = filled(windows, high), filled(windows, low)
        for group in range((end + LANES - 1) // LANES):
            at = group * LANES
            differ = (load(windows, at) ^ highs) | (load(windows, windows.shape[1] + at) ^ lows)
            alike = at_most(ones(differ), most)
            while alike:
                here, alike = at + lowest(alike), alike & alike - 1
                if here >= end:
                    break
                score, link = _best_link(hits, earlier, here, there)
                peak, first_here, first_there = 0, here, there
                if score > 0:
                    peak = hits[PEAK, link]
                    first_here, first_there = hits[FIRST_HERE, link], hits[FIRST_THERE, link]
                bits = (windows[0, here] ^ high) | (windows[1, here] ^ low)
                score += PER_WINDOW - PER_MISMATCH * ones(bits & (1 << WINDOW) - 1)
                span = max(here - first_here, there - first_there) + WINDOW
                reach = span + max(_affordable(score, span, identity) - UNSEEN, 0)
                if (score >= peak and reach >= needed) or count == other // 4 + 256:
                    return True
                hits[HERE, count], hits[THERE, count] = here, there
                hits[SCORE, count], hits[PEAK, count] = score, max(score, peak)
                hits[FIRST_HERE, count], hits[FIRST_THERE, count] = first_here, first_there
                count += 1
    return False


@inlined
def _affordable(score: int, span: int, identity: float) -> float:
    """How many letters of a weak end could join a chain, and leave it related."""
    mismatches = (span * PER_WINDOW - score * STRIDE) / (PER_MISMATCH * WINDOW)
    return ((1 - identity) * span - mismatches) / (identity - WEAKEST_END)


@inlined
def _best_link(hits: Ints, count: int, here: int, there: int) -> Any:
    """The score with which the best chain arrives, or 0, and its last hit."""
    best = 0
    for hit in range(count):
        down, along = here - hits[HERE, hit], there - hits[THERE, hit]
        score = hits[SCORE, hit] - PER_DIAGONAL * abs(down - along)
        score -= PER_LETTER * max(min(down, along) - WINDOW, 0)
        best = max(best, (score << 16 | hit) * (down > 0))
    return best >> 16, best & 0xFFFF
