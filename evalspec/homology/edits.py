"""Edit distances by the bit-parallel method of Myers (1999), for many patterns side by side."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalspec.core.arrays import Ints
from evalspec.core.compiled import kernel
from evalspec.core.simd import operation
from evalspec.homology.definition import Alphabet
from evalspec.homology.letters import DEFINITE
from evalspec.homology.library import Segments
from evalspec.homology.scoring import EDGE, Codes

WORD = 32
# Enough patterns to fill the processor's vectors, and few enough to stay in its cache.
BATCH = 128
_VECTOR = 64
Bits = NDArray[np.uint32]


class Patterns(NamedTuple):
    """Sequences of similar length."""

    # Their places among the sequences that were given.
    which: Ints
    # By code, word and pattern: the positions that hold the code. Ambiguous letters match nothing.
    matches: Bits
    lengths: Ints


def batches(alphabet: Alphabet, sequences: Segments) -> Iterator[Patterns]:
    order = np.argsort(sequences.lengths, stable=True)
    for start in range(0, len(order), BATCH):
        which = order[start : start + BATCH]
        # Whole vectors spare the loop a slow remainder.
        own = sequences.take(np.resize(which, -(-len(which) // _VECTOR) * _VECTOR))
        lane = np.repeat(np.arange(len(own.lengths)), own.lengths)
        position = np.arange(len(lane)) - (np.cumsum(own.lengths) - own.lengths)[lane]
        matches = np.zeros((EDGE, position.max() // WORD + 1, len(own.lengths)), np.uint32)
        places = own.codes[own.starts[lane] + position], position // WORD, lane
        np.bitwise_or.at(matches, places, (1 << position % WORD).astype(np.uint32))
        matches[len(DEFINITE[alphabet]) :] = 0
        yield Patterns(which, matches, own.lengths)


def to_whole(patterns: Patterns, texts: Segments) -> Ints:
    """By text and pattern: the edit distance."""
    words = np.arange(patterns.matches.shape[1])[:, None]
    used = (1 << np.clip(patterns.lengths - WORD * words, 0, WORD)) - 1
    found = _distances(patterns.matches, used.astype(np.uint32), *texts)
    return found[:, : len(patterns.which)]


@kernel
def _distances(matches: Bits, used: Bits, codes: Codes, starts: Ints, sizes: Ints) -> Ints:
    """From where the last column rises and falls, between the `used` letters of each pattern."""
    _, words, lanes = matches.shape
    found, steps = np.empty((len(starts), lanes), np.int32), np.empty((2, words, lanes), np.uint32)
    carry = np.empty(lanes, np.uint32)
    for text in range(len(starts)):
        steps[0], steps[1], found[text] = 0xFFFFFFFF, 0, sizes[text]
        for at in range(starts[text], starts[text] + sizes[text]):
            carry[:] = 1
            for word in range(words):
                _advance(matches[codes[at], word], steps[0, word], steps[1, word], carry)
        for word in range(words):
            for lane in range(lanes):
                rises, falls = steps[0, word, lane], steps[1, word, lane]
                mask = used[word, lane]
                found[text, lane] += _n_bits(rises & mask)
                found[text, lane] -= _n_bits(falls & mask)
    return found


@operation
def _n_bits(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, values: builder.ctpop(*values)


@kernel
def _advance(matches: Bits, rising: Bits, falling: Bits, carry: Bits) -> None:
    """One word of one column. A carry is 1 where the distance rose, and 2 where it fell.

    The loop is vectorised at full width only while every result is narrowed.
    """
    narrow: Any = np.uint32
    one, top = narrow(1), narrow(WORD - 1)
    for lane in range(len(matches)):
        up, down, match = rising[lane], falling[lane], matches[lane]
        rose, fell = narrow(carry[lane] & one), narrow(carry[lane] >> one)
        vertical, match = narrow(match | down), narrow(match | fell)
        horizontal = narrow(narrow(narrow(narrow(match & up) + up) ^ up) | match)
        plus, minus = narrow(down | narrow(~(horizontal | up))), narrow(up & horizontal)
        carry[lane] = narrow(plus >> top) | narrow(narrow(minus >> top) << one)
        plus, minus = narrow(plus << one | rose), narrow(minus << one | fell)
        rising[lane], falling[lane] = minus | ~(vertical | plus), plus & vertical
