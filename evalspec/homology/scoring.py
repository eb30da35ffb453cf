"""The codes of letters, and the score of aligning one with another."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from evalspec.homology.definition import DNA_MATCH, DNA_MISMATCH, Alphabet
from evalspec.homology.letters import DEFINITE

Codes = NDArray[np.uint8]

# Definite letters come first. The last stands for every letter that is not listed.
CODED = {"protein": DEFINITE["protein"] + "BZX", "dna": DEFINITE["dna"] + "N"}
# The code that separates sequences. No alignment gains by reaching it.
EDGE = len(CODED["protein"])
EDGE_SCORE = -100

# Henikoff and Henikoff (1992), in the order of CODED.
_BLOSUM62 = """
  4 -1 -2 -2  0 -1 -1  0 -2 -1 -1 -1 -1 -2 -1  1  0 -3 -2  0 -2 -1  0
 -1  5  0 -2 -3  1  0 -2  0 -3 -2  2 -1 -3 -2 -1 -1 -3 -2 -3 -1  0 -1
 -2  0  6  1 -3  0  0  0  1 -3 -3  0 -2 -3 -2  1  0 -4 -2 -3  3  0 -1
 -2 -2  1  6 -3  0  2 -1 -1 -3 -4 -1 -3 -3 -1  0 -1 -4 -3 -3  4  1 -1
  0 -3 -3 -3  9 -3 -4 -3 -3 -1 -1 -3 -1 -2 -3 -1 -1 -2 -2 -1 -3 -3 -2
 -1  1  0  0 -3  5  2 -2  0 -3 -2  1  0 -3 -1  0 -1 -2 -1 -2  0  3 -1
 -1  0  0  2 -4  2  5 -2  0 -3 -3  1 -2 -3 -1  0 -1 -3 -2 -2  1  4 -1
  0 -2  0 -1 -3 -2 -2  6 -2 -4 -4 -2 -3 -3 -2  0 -2 -2 -3 -3 -1 -2 -1
 -2  0  1 -1 -3  0  0 -2  8 -3 -3 -1 -2 -1 -2 -1 -2 -2  2 -3  0  0 -1
 -1 -3 -3 -3 -1 -3 -3 -4 -3  4  2 -3  1  0 -3 -2 -1 -3 -1  3 -3 -3 -1
 -1 -2 -3 -4 -1 -2 -3 -4 -3  2  4 -2  2  0 -3 -2 -1 -2 -1  1 -4 -3 -1
 -1  2  0 -1 -3  1  1 -2 -1 -3 -2  5 -1 -3 -1  0 -1 -3 -2 -2  0  1 -1
 -1 -1 -2 -3 -1  0 -2 -3 -2  1  2 -1  5  0 -2 -1 -1 -1 -1  1 -3 -1 -1
 -2 -3 -3 -3 -2 -3 -3 -3 -1  0  0 -3  0  6 -4 -2 -2  1  3 -1 -3 -3 -1
 -1 -2 -2 -1 -3 -1 -1 -2 -2 -3 -3 -1 -2 -4  7 -1 -1 -4 -3 -2 -2 -1 -2
  1 -1  1  0 -1  0  0  0 -1 -2 -2  0 -1 -2 -1  4  1 -3 -2 -2  0  0  0
  0 -1  0 -1 -1 -1 -1 -2 -2 -1 -1 -1 -1 -2 -1  1  5 -2 -2  0 -1 -1  0
 -3 -3 -4 -4 -2 -2 -3 -2 -2 -3 -2 -3 -1  1 -4 -3 -2 11  2 -3 -4 -3 -2
 -2 -2 -2 -3 -2 -1 -2 -3  2 -1 -1 -2 -1  3 -3 -2 -2  2  7 -1 -3 -2 -1
  0 -3 -3 -3 -1 -2 -2 -3 -3  3  1 -2  1 -1 -2 -2  0 -3 -1  4 -3 -2 -1
 -2 -1  3  4 -3  0  1 -1  0 -3 -4  0 -3 -3 -2  0 -1 -4 -3 -3  4  1 -1
 -1  0  0  1 -3  3  4 -2  0 -3 -3  1 -1 -3 -1  0 -1 -3 -2 -2  1  4 -1
  0 -1 -1 -1 -2 -1 -1 -1 -1 -1 -1 -1 -1 -1 -2  0  0 -2 -1 -1 -1 -1 -1
"""


def encode(text: str, alphabet: Alphabet) -> Codes:
    """A space becomes EDGE."""
    coded = CODED[alphabet]
    table = np.full(256, len(coded) - 1, np.uint8)
    table[[ord(letter) for letter in coded]] = np.arange(len(coded))
    table[ord(" ")] = EDGE
    return np.frombuffer(bytearray(text, "ascii").translate(table.tobytes()), np.uint8)


@cache
def identical(alphabet: Alphabet) -> NDArray[np.int64]:
    """1 for the pairs of codes that count as an identity."""
    return np.diag(np.arange(EDGE + 1) < len(DEFINITE[alphabet])).astype(np.int64)


@cache
def substitutions(alphabet: Alphabet) -> NDArray[np.int64]:
    if alphabet == "protein":
        scores = np.array(_BLOSUM62.split(), np.int64).reshape(EDGE, EDGE)
    else:
        scores = np.where(identical(alphabet)[:EDGE, :EDGE], DNA_MATCH, DNA_MISMATCH)
    return np.pad(scores, (0, 1), constant_values=EDGE_SCORE)
