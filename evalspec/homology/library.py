"""The distinct sequences of a search, coded, in an order that the input's order cannot change."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from evalspec.core.arrays import Ints
from evalspec.homology.definition import Alphabet
from evalspec.homology.letters import normalise, reverse_complements
from evalspec.homology.scoring import Codes, encode


class Segments(NamedTuple):
    """Stretches of one array of codes."""

    codes: Codes
    starts: Ints
    lengths: Ints

    def take(self, which: Ints) -> "Segments":
        return Segments(self.codes, self.starts[which], self.lengths[which])


@dataclass(frozen=True)
class Library:
    """Sequences are numbered from the shortest up, so a pair's lower number is its shorter one.

    Strand i is sequence i, and for DNA strand i + len(library) is its reverse complement.
    An EDGE follows each.
    """

    alphabet: Alphabet
    texts: list[str]
    strands: Segments

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def lengths(self) -> Ints:
        return self.strands.lengths[: len(self)]

    @property
    def n_strands(self) -> int:
        return 2 if self.alphabet == "dna" else 1

    def strands_of(self, sequences: Ints) -> Ints:
        """Each sequence's strands, side by side."""
        if self.alphabet == "protein":
            return sequences
        return np.column_stack([sequences, sequences + len(self)]).ravel()


def build_library(sequences: Sequence[str], alphabet: Alphabet) -> tuple[Library, Ints]:
    """The library, and the number in it of each of `sequences`."""
    given, _ = normalise(sequences, alphabet)
    if alphabet == "dna":
        given = list(map(min, given, reverse_complements(given)))
    texts = sorted(sorted(dict.fromkeys(given)), key=len)
    strands = texts + reverse_complements(texts) if alphabet == "dna" else texts
    lengths = np.fromiter(map(len, strands), np.int64, len(strands))
    starts = np.cumsum(lengths + 1) - (lengths + 1)
    codes = encode(" ".join(strands) + " ", alphabet)
    number = {text: index for index, text in enumerate(texts)}
    numbers = np.array([number[text] for text in given], np.int64)
    return Library(alphabet, texts, Segments(codes, starts, lengths)), numbers


def cut(sequences: Ints, lengths: Ints, letters: int, most: int) -> list[Ints]:
    """Runs of about so many letters, and of no more than `most` sequences."""
    sizes = np.maximum(lengths[sequences], letters // most)
    starts = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // letters, prepend=-1))
    return [sequences[start:end] for start, end in pairwise([*starts, len(sequences)])]
