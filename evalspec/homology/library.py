"""The distinct sequences of a search, coded, in an order that the input's order cannot change."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evalspec.core.arrays import Ints
from evalspec.homology.definition import Alphabet
from evalspec.homology.letters import normalise, reverse_complement
from evalspec.homology.scoring import Codes, encode

# The EDGEs at each end of a library's codes, so that a kernel can read this far past any letter.
MARGIN = 32


class Segments(NamedTuple):
    """Stretches of one array of codes."""

    codes: Codes
    starts: Ints
    lengths: Ints

    def take(self, which: Ints) -> "Segments":
        return Segments(self.codes, self.starts[which], self.lengths[which])

    def around(self, offsets: Ints, half_width: int) -> "Segments":
        begin, end = (
            np.maximum(offsets - half_width, 0),
            np.minimum(offsets + half_width, self.lengths),
        )
        return Segments(self.codes, self.starts + begin, end - begin)


@dataclass(frozen=True)
class Library:
    """Sequences are numbered from the shortest up, so a pair's lower number is its shorter one.

    Strand i is sequence i, and for DNA strand i + len(library) is its reverse complement.
    Each lies between two EDGEs.
    """

    alphabet: Alphabet
    texts: list[str]
    strands: Segments

    def __len__(self) -> int:
        return len(self.texts)

    def strands_of(self, sequences: Ints) -> Ints:
        """Each sequence's strands, side by side."""
        if self.alphabet == "protein":
            return sequences
        return np.column_stack([sequences, sequences + len(self)]).ravel()


def build_library(sequences: Sequence[str], alphabet: Alphabet) -> tuple[Library, Ints]:
    """The library, and the number in it of each of `sequences`."""
    given, _ = normalise(sequences, alphabet)
    if alphabet == "dna":
        given = [min(text, reverse_complement(text)) for text in given]
    texts = sorted(set(given), key=lambda text: (len(text), text))
    strands = [*texts, *map(reverse_complement, texts)] if alphabet == "dna" else texts
    lengths = np.array([len(strand) for strand in strands], np.int64)
    starts = MARGIN + np.cumsum(lengths + 1) - (lengths + 1)
    codes = encode(" " * MARGIN + " ".join(strands) + " " * MARGIN, alphabet)
    number = {text: index for index, text in enumerate(texts)}
    numbers = np.array([number[text] for text in given], np.int64)
    return Library(alphabet, texts, Segments(codes, starts, lengths)), numbers
