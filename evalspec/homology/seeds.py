"""An index of spaced seeds, each stored with the letters around it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalspec.core.arrays import Ints
from evalspec.core.compiled import kernel
from evalspec.homology.definition import Alphabet
from evalspec.homology.library import Segments
from evalspec.homology.scoring import EDGE, Codes, encode

Planes = NDArray[np.uint64]

# Letters of one class match in a seed or a window. Classes from the ninth on have the fourth
# bit, which marks them as rare.
CLASSES = {
    "protein": ("LVIM", "AST", "G", "P", "EQ", "DN", "KR", "FY", "C", "W", "H"),
    "dna": ("A", "C", "G", "T"),
}
HYDROPHOBIC = {"protein": "LVIMFYCW", "dna": ""}
# Edges and ambiguous letters. They differ between the two sides so that they never match.
BLANK_IN_QUERY, BLANK_IN_TARGET = 15, 14
WINDOW = 48
# Windows are compared in whole groups, which spares the loop a slow remainder.
GROUP = 32
# A repeat aligns on many diagonals, so a few copies of its seeds find it as well as all would.
COPIES, LETTERS_PER_COPY = 4, 256


class SeedIndex(NamedTuple):
    """Word w has the entries from `bounds[w]` to `bounds[w + 1]`, in the order of the strands.

    `owners` are places in the list of strands, and `positions` are places in the owner.
    `windows[k]` holds bit k of the class of each letter around the seed, and `windows[4]` marks
    the hydrophobic letters.
    """

    bounds: Ints
    owners: Ints
    positions: Ints
    windows: Planes


def index_seeds(alphabet: Alphabet, strands: Segments, pattern: str, blank: int) -> SeedIndex:
    """In `pattern`, a 1 marks a letter of the seed and a 0 a letter that is skipped."""
    classes, kinds = _classes(alphabet, blank), len(CLASSES[alphabet])
    offsets = np.flatnonzero([mark == "1" for mark in pattern])
    codes, starts, lengths = strands.codes, strands.starts, strands.lengths
    bounds = np.zeros(kinds ** len(offsets) + 1, np.int64)
    words = np.full(lengths.sum(), -1, np.int32)
    _read_words(codes, classes, starts, lengths, offsets, kinds, words, np.zeros_like(bounds))
    bounds[1:] = np.cumsum(np.bincount(words + 1, minlength=len(bounds))[1:])
    owners, positions = np.empty(bounds[-1], np.int32), np.empty(bounds[-1], np.uint16)
    windows = np.zeros((5, bounds[-1] + GROUP), np.uint64)
    ahead = (WINDOW + len(pattern)) // 2
    traits = classes.copy()
    traits[encode(HYDROPHOBIC[alphabet], alphabet)] |= 1 << 4
    _fill(codes, traits, starts, lengths, ahead, words, bounds.copy(), owners, positions, windows)
    return SeedIndex(bounds, owners, positions, windows)


def _classes(alphabet: Alphabet, blank: int) -> Codes:
    classes = np.full(EDGE + 1, blank, np.uint8)
    for number, letters in enumerate(CLASSES[alphabet]):
        classes[encode(letters, alphabet)] = number
    return classes


@kernel
def _read_words(
    codes: Codes,
    classes: Codes,
    starts: Ints,
    lengths: Ints,
    offsets: Ints,
    kinds: int,
    words: Ints,
    copies: Ints,
) -> None:
    """Write the word that starts at each letter, where it is a seed."""
    done = 0
    for owner in range(len(starts)):
        start, length = starts[owner], lengths[owner]
        for at in range(length - offsets[-1]):
            word, definite = 0, True
            for offset in offsets:
                kind = classes[codes[start + at + offset]]
                word = word * kinds + kind
                definite &= kind < kinds
            if definite and copies[word] < COPIES + length // LETTERS_PER_COPY:
                copies[word] += 1
                words[done + at] = word
        for word in words[done : done + length]:
            copies[word] = 0
        done += length


@kernel
def _fill(
    codes: Codes,
    traits: Codes,
    starts: Ints,
    lengths: Ints,
    ahead: int,
    words: Ints,
    free: Ints,
    owners: Ints,
    positions: Ints,
    windows: Planes,
) -> None:
    done = 0
    whole = (1 << WINDOW) - 1
    for owner in range(len(starts)):
        start, length = starts[owner], lengths[owner]
        first = second = third = fourth = fifth = 0
        for at in range(-WINDOW, length):
            kind = traits[codes[start + at + ahead] if 0 <= at + ahead < length else EDGE]
            first = (first << 1 | kind & 1) & whole
            second = (second << 1 | kind >> 1 & 1) & whole
            third = (third << 1 | kind >> 2 & 1) & whole
            fourth = (fourth << 1 | kind >> 3 & 1) & whole
            fifth = (fifth << 1 | kind >> 4) & whole
            if at >= 0 and words[done + at] >= 0:
                entry = free[words[done + at]]
                free[words[done + at]] += 1
                owners[entry], positions[entry] = owner, at
                windows[0, entry], windows[1, entry] = first, second
                windows[2, entry], windows[3, entry] = third, fourth
                windows[4, entry] = fifth
        done += length
