"""An index of spaced seeds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalspec.core.arrays import Ints
from evalspec.core.compiled import kernel
from evalspec.homology.definition import Alphabet
from evalspec.homology.library import Segments
from evalspec.homology.scoring import EDGE, Codes, encode

# Letters of one class match in a seed or a window. Classes from the ninth on have the fourth
# bit, which marks them as rare.
CLASSES = {
    "protein": ("LVIM", "AST", "G", "P", "EQ", "DN", "KR", "FY", "C", "W", "H"),
    "dna": ("A", "C", "G", "T"),
}
HYDROPHOBIC = {"protein": "LVIMFYCW", "dna": ""}
# What a match in each class of residue says for homology: the log odds, in quarters of a bit.
EVIDENCE = np.array([6, 5, 12, 13, 7, 8, 7, 11, 18, 20, 15, 0, 0, 0, 0, 0], np.uint8)
# Seeds of varying length are hashed to so many words.
HASHED_WORDS = 2**20
# Edges and ambiguous letters. They differ between the two sides so that they never match.
BLANK_IN_QUERY, BLANK_IN_TARGET = 15, 14
WINDOW = 48
# The EDGEs between strands, so that no window or extension reaches from one into the next.
SPACING = 32
# A repeat aligns on many diagonals, so a few copies of its seeds find it as well as all would.
COPIES, LETTERS_PER_COPY = 4, 256
Places = NDArray[np.uint32]


class Side(NamedTuple):
    """The strands on one side of a scan, spaced apart."""

    codes: Codes
    starts: Ints
    lengths: Ints
    # Each letter's class in four bits, whether it is hydrophobic, and its place in its class.
    traits: Codes
    # The strand that each run of SPACING places belongs to.
    owners: Ints


class SeedIndex(NamedTuple):
    """Word w starts at the places from `bounds[w]` to `bounds[w + 1]`, which ascend."""

    bounds: Places
    places: Places


def lay_out(alphabet: Alphabet, strands: Segments, blank: int) -> Side:
    sizes = strands.lengths + SPACING
    starts = 2 * SPACING + np.cumsum(sizes) - sizes
    codes = np.full(sizes.sum() + 4 * SPACING, EDGE, np.uint8)
    _copy(strands, starts, codes)
    traits = np.full(EDGE + 1, blank, np.uint8)
    for number, letters in enumerate(CLASSES[alphabet]):
        traits[encode(letters, alphabet)] = number | np.arange(len(letters)) << 5
    traits[encode(HYDROPHOBIC[alphabet], alphabet)] |= 1 << 4
    owners = np.searchsorted(starts, np.arange(SPACING, len(codes) + SPACING, SPACING)) - 1
    return Side(codes, starts, strands.lengths, _translated(codes, traits), owners.astype(np.int32))


def _translated(codes: Codes, table: Codes) -> Codes:
    return np.frombuffer(codes.tobytes().translate(table.tobytes().ljust(256)), np.uint8)


def index_seeds(alphabet: Alphabet, side: Side, pattern: str, evidence: int = 0) -> SeedIndex:
    """In `pattern`, a 1 marks a letter of the seed and a 0 a letter that is skipped.

    With `evidence`, a seed ends as soon as its letters give so much, so seeds of common letters
    are the longest. That finds more homologs for each chance match than a fixed length would.
    """
    kinds = len(CLASSES[alphabet])
    offsets = np.flatnonzero([mark == "1" for mark in pattern])
    size = HASHED_WORDS if evidence else 1 << (kinds ** len(offsets) - 1).bit_length()
    bounds, places = np.zeros(size + 2, np.uint32), np.empty(len(side.codes), np.uint32)
    words = np.zeros(len(side.codes), np.int32)
    given = _translated(side.traits, np.tile(EVIDENCE, 16))
    _spell(side, offsets, kinds, given, evidence or np.iinfo(np.int32).max, size - 1, words)
    _index(side, words, np.zeros(size, np.uint8), bounds, places)
    return SeedIndex(bounds[:-1], places)


@kernel
def _copy(strands: Segments, starts: Ints, codes: Codes) -> None:
    for strand in range(len(starts)):
        source, goal = strands.starts[strand], starts[strand]
        for at in range(strands.lengths[strand]):
            codes[np.uint64(goal + at)] = strands.codes[np.uint64(source + at)]


@kernel
def _spell(
    side: Side, offsets: Ints, kinds: int, given: Codes, evidence: int, mask: int, words: Ints
) -> None:
    """Each place's word, which is negative if it has no seed. `given` is each letter's evidence."""
    traits = side.traits
    for strand in range(len(side.starts)):
        start, length = side.starts[strand], side.lengths[strand]
        own, wanted = words[start : start + length], np.full(length, evidence, np.int32)
        for offset in offsets:
            for at in range(length):
                kind = traits[np.uint64(start + offset + at)] & 15
                longer = (own[at] * kinds + kind + 1) & mask
                longer = longer if (kind < kinds) & (own[at] >= 0) else -1
                own[at] = longer if wanted[at] > 0 else own[at]
                wanted[at] -= given[np.uint64(start + offset + at)]


@kernel
def _index(side: Side, words: Ints, copies: Codes, bounds: Places, places: Places) -> None:
    """A counting sort."""
    for strand in range(len(side.starts)):
        start, length = side.starts[strand], side.lengths[strand]
        own, most = words[start : start + length], COPIES + length // LETTERS_PER_COPY
        for at in range(length):
            if own[at] >= 0 and copies[np.uint64(own[at])] < most:
                copies[np.uint64(own[at])] += 1
                bounds[np.uint64(own[at] + 2)] += 1
            else:
                own[at] = -1
        for at in range(length):
            copies[np.uint64(max(own[at], 0))] = 0
    for word in range(1, len(bounds)):
        bounds[word] += bounds[word - 1]
    for strand in range(len(side.starts)):
        for place in range(side.starts[strand], side.starts[strand] + side.lengths[strand]):
            after = np.uint64(words[np.uint64(place)] + 1)
            if after:
                places[np.uint64(bounds[after])] = place
                bounds[after] += 1
