"""Edit distances by the bit-parallel method of Myers (1999), for many patterns side by side."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalspec.arrays import Ints
from evalspec.axes.homology.definition import Alphabet
from evalspec.axes.homology.letters import DEFINITE
from evalspec.axes.homology.library import Segments
from evalspec.axes.homology.scoring import EDGE, Codes
from evalspec.compiled import kernel

WORD = 32
# Enough patterns to fill the processor's vectors, and few enough to stay in its cache.
BATCH = 256
_VECTOR = 64
Bits = NDArray[np.uint32]


class Patterns(NamedTuple):
    """Sequences that take the same number of words."""

    # Their places among the sequences that were given.
    which: Ints
    # By code, word and pattern: the positions that hold the code. Ambiguous letters match nothing.
    matches: Bits
    lengths: Ints


def batches(alphabet: Alphabet, sequences: Segments) -> Iterator[Patterns]:
    words = (sequences.lengths + WORD - 1) // WORD
    for size in np.unique(words):
        alike = np.flatnonzero(words == size)
        for which in np.split(alike, range(BATCH, len(alike), BATCH)):
            # Whole vectors spare the loop a slow remainder.
            own = sequences.take(np.resize(which, -(-len(which) // _VECTOR) * _VECTOR))
            lane = np.repeat(np.arange(len(own.lengths)), own.lengths)
            position = np.arange(len(lane)) - (np.cumsum(own.lengths) - own.lengths)[lane]
            matches = np.zeros((EDGE, size, len(own.lengths)), np.uint32)
            places = own.codes[own.starts[lane] + position], position // WORD, lane
            np.bitwise_or.at(matches, places, (1 << position % WORD).astype(np.uint32))
            matches[len(DEFINITE[alphabet]) :] = 0
            yield Patterns(which, matches, own.lengths)


def distances(patterns: Patterns, texts: Segments, whole: bool) -> Ints:
    """By text and pattern: the fewest edits to the `whole` text, or else to any stretch of it."""
    lengths = patterns.lengths.astype(np.uint32)
    found = _distances(patterns.matches, lengths, texts.codes, texts.starts, texts.lengths, whole)
    return found[:, : len(patterns.which)]


@kernel
def _distances(
    matches: Bits, lengths: Bits, codes: Codes, starts: Ints, sizes: Ints, whole: bool
) -> Ints:
    _, words, lanes = matches.shape
    found = np.empty((len(starts), lanes), np.int32)
    rising, falling = np.empty((words, lanes), np.uint32), np.empty((words, lanes), np.uint32)
    carry, score, best = (
        np.empty(lanes, np.uint32),
        np.empty(lanes, np.uint32),
        np.empty(lanes, np.uint32),
    )
    last, top = ((lengths - 1) % WORD).astype(np.uint32), np.full(lanes, WORD - 1, np.uint32)
    for text in range(len(starts)):
        rising[:], falling[:] = 0xFFFFFFFF, 0
        for lane in range(lanes):
            score[lane] = best[lane] = lengths[lane]
        for at in range(starts[text], starts[text] + sizes[text]):
            carry[:] = 1 if whole else 0
            for word in range(words):
                bit = last if word == words - 1 else top
                _advance(matches[codes[at], word], rising[word], falling[word], carry, bit)
            _count(carry, score, best)
        for lane in range(lanes):
            found[text, lane] = score[lane] if whole else best[lane]
    return found


@kernel
def _advance(matches: Bits, rising: Bits, falling: Bits, carry: Bits, bit: Bits) -> None:
    """One word of one column. A carry is 1 where the distance rose, and 2 where it fell.

    The loop is vectorised at full width only while every result is narrowed.
    """
    narrow: Any = np.uint32
    one = narrow(1)
    for lane in range(len(matches)):
        up, down, match = rising[lane], falling[lane], matches[lane]
        rose, fell = narrow(carry[lane] & one), narrow(carry[lane] >> one)
        vertical, match = narrow(match | down), narrow(match | fell)
        horizontal = narrow(narrow(narrow(narrow(match & up) + up) ^ up) | match)
        plus, minus = narrow(down | narrow(~(horizontal | up))), narrow(up & horizontal)
        mask = narrow(one << narrow(bit[lane] & narrow(WORD - 1)))
        carry[lane] = narrow(narrow(plus & mask) != 0) | narrow(narrow(minus & mask) != 0) << one
        plus, minus = narrow(plus << one | rose), narrow(minus << one | fell)
        rising[lane], falling[lane] = minus | ~(vertical | plus), plus & vertical


@kernel
def _count(carry: Bits, score: Bits, best: Bits) -> None:
    narrow: Any = np.uint32
    for lane in range(len(carry)):
        now = narrow(score[lane] + (carry[lane] & narrow(1)) - (carry[lane] >> narrow(1)))
        score[lane], best[lane] = now, min(best[lane], now)
