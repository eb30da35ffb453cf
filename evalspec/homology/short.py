"""Compares short sequences by edit distance, since few alignments of them reach the E-value.

No pair is missed. The automaton of Wu and Manber (1992) runs on 512 texts at once, with a bit for
each, along a prefix tree of the patterns. A branch is left as soon as no text can match it.
"""

from typing import Any

import numpy as np

from evalspec.core.arrays import Ints
from evalspec.core.compiled import inlined, kernel
from evalspec.core.threads import thread_map
from evalspec.homology.align import aligned_zeros
from evalspec.homology.collect import Collector
from evalspec.homology.definition import MAX_SHORT, Definition
from evalspec.homology.letters import DEFINITE
from evalspec.homology.library import Library, Segments
from evalspec.homology.scoring import EDGE
from evalspec.homology.trie import Trie, tries
from evalspec.homology.vectors import BYTES, at_most, filled, load, lowest, ones, store
from evalspec.homology.verify import Verified

TEXTS, LANES = 8 * BYTES, BYTES // 8
# Long texts are cut into pieces, which overlap by the most that a match can span.
PIECE, OVERLAP = 256, 2 * MAX_SHORT


def find_short(
    library: Library,
    definition: Definition,
    shorter: Ints,
    longer: Ints,
    jobs: int,
    collector: Collector,
) -> None:
    """Each short sequence of `shorter` against every other of `longer` that is at least as long."""
    lengths, sizes = library.lengths, np.arange(MAX_SHORT + 1)
    shorter = shorter[lengths[shorter] <= MAX_SHORT]
    shorter = shorter[definition.allowed_edits(sizes, sizes)[lengths[shorter]] >= 0]
    if not len(shorter):
        return
    patterns, definite = tries(library, shorter), len(DEFINITE[library.alphabet])
    strands = library.strands_of(longer[lengths[longer] >= lengths[shorter[0]]])
    which, pieces = _pieces(library.strands.take(strands))
    owners = (strands[which] % len(library)).astype(np.int32)

    def compare(start: int) -> None:
        block = np.arange(start, min(start + TEXTS, len(owners)))
        texts, own = pieces.take(block), owners[block]
        longest = int(texts.lengths.max())
        letters = aligned_zeros(EDGE * (longest + 2 * MAX_SHORT) * LANES, np.int64)
        _mark(texts, definite, longest + 2 * MAX_SHORT, letters)
        for trie in patterns:
            allowed = definition.allowed_edits(np.full(len(own), trie.length), lengths[own])
            allowed[lengths[own] < trie.length] = -1
            if (most := int(allowed.max())) >= 0:
                size = (trie.length + 1) * (most + 1) * (longest - trie.length + most + 3)
                states = aligned_zeros(size * LANES, np.int64)
                found = _match(trie, letters, longest, most, states).reshape(-1, 3)
                pattern, text, edits = found.T
                kept = (edits <= allowed[text]) & (pattern != own[text])
                # Two of one length take turns as the pattern. Only gaps make the turns differ.
                again = np.flatnonzero(kept & (pattern > own[text]))
                both = library.strands.take(pattern[again]), texts.take(text[again])
                kept[again] = edits[again] < _mismatches(*both, trie.length, definite)
                ends = np.minimum(pattern, own[text]), np.maximum(pattern, own[text])
                collector.add(Verified(*ends, (trie.length - edits) / trie.length).take(kept))

    thread_map(compare, range(0, len(owners), TEXTS), jobs)


def _mismatches(first: Segments, second: Segments, length: int, definite: int) -> Ints:
    one, other = (side.codes[side.starts + np.arange(length)[:, None]] for side in (first, second))
    counts: Ints = ((one != other) | (one >= definite)).sum(axis=0)
    return counts


def _pieces(texts: Segments) -> tuple[Ints, Segments]:
    """The text that each piece is of, and the pieces."""
    counts = np.maximum(-((OVERLAP - texts.lengths) // (PIECE - OVERLAP)), 1)
    which = np.repeat(np.arange(len(counts)), counts)
    offsets = (np.arange(len(which)) - (np.cumsum(counts) - counts)[which]) * (PIECE - OVERLAP)
    lengths = np.minimum(texts.lengths[which] - offsets, PIECE)
    return which, Segments(texts.codes, texts.starts[which] + offsets, lengths)


@kernel
def _mark(texts: Segments, definite: int, places: int, letters: Ints) -> None:
    """By code and place, a bit for each text. The margins and ambiguous letters match nothing."""
    for text in range(len(texts.starts)):
        for at in range(texts.lengths[text]):
            code = texts.codes[texts.starts[text] + at]
            word = (code * places + MAX_SHORT + at) * LANES + text // 64
            letters[word] |= np.int64(code < definite) << text % 64


@kernel
def _match(trie: Trie, letters: Ints, longest: int, most: int, states: Ints) -> Ints:
    """The pattern, text and edits of each match.

    The state (i, d, c) holds the texts in which the pattern's first i letters match a stretch that
    ends at i + c - d, with d edits. Only a narrow band of c leaves room for the rest of the
    pattern. Two empty states come before each band.
    """
    found: list[Any] = [np.int32(0) for _ in range(0)]
    band = (longest - trie.length + most + 3) * LANES
    row, nothing = (most + 1) * band, filled(states, 0)
    for edits in range(most + 1):
        states[edits * band + 2 * LANES : (edits + 1) * band] = -1
    # By depth, the fewest edits of any text. States with fewer are not written.
    fewest, words = np.zeros(trie.length + 1, np.int64), np.zeros(LANES, np.int64)
    node = 0
    while node < len(trie.codes):
        depth: Any = np.int64(trie.depths[np.uint64(node)])
        place = trie.codes[np.uint64(node)] * (longest + 2 * MAX_SHORT) + MAX_SHORT + depth - 3
        least, live = fewest[np.uint64(depth - 1)], 1 << most + 1
        for edits in range(least, most + 1):
            here, facing, union = depth * row + edits * band, (place - edits) * LANES, nothing
            for step in range(2, band // LANES):
                at = here + step * LANES
                state = load(states, at - row) & load(letters, facing + step * LANES)
                if edits > least:
                    # A deletion, a substitution or an insertion.
                    state = state | load(states, at - row - band)
                    state = state | load(states, at - row - band - LANES)
                    state = state | load(states, at - band - 2 * LANES)
                store(states, at, state)
                union = union | state
            live |= _any(union) << edits
        fewest[np.uint64(depth)] = least = lowest(live)
        if depth == trie.length:
            seen = nothing
            for edits in range(least, most + 1):
                union = seen
                for at in range(2 * LANES, band, LANES):
                    union = union | load(states, depth * row + edits * band + at)
                store(words, 0, union ^ seen)
                busy, seen = at_most(filled(states, 1), ones(union ^ seen)), union
                while busy:
                    word = words[lowest(busy)]
                    while word:
                        found.append(trie.sequences[node])
                        found.append(np.int32(64 * lowest(busy) + lowest(word)))
                        found.append(np.int32(edits))
                        word &= word - 1
                    busy &= busy - 1
        node = node + 1 if least <= most else trie.after[np.uint64(node)]
    return np.array(found)


@inlined
def _any(bits: Any) -> Any:
    return np.int64(at_most(filled(bits, 1), ones(bits)) != 0)
