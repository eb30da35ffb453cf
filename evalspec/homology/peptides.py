"""Finds every significant alignment between two peptides, without seeds.

Seeds cannot tell apart peptides with common ends, such as the CDR3s of T-cell receptors. But a
significant alignment of peptides is nearly perfect, so a few letters exclude most pairs.
"""

from typing import Any

import numpy as np

from evalspec.core.arrays import Ints, Mask
from evalspec.core.compiled import kernel
from evalspec.core.threads import thread_map
from evalspec.homology.align import aligned_zeros
from evalspec.homology.collect import Collector
from evalspec.homology.definition import GAP_COSTS, LARGEST_E_VALUE, Definition, score_for
from evalspec.homology.library import Library, Segments
from evalspec.homology.scoring import EDGE, EDGE_SCORE, substitutions
from evalspec.homology.sensitivity import spare_score
from evalspec.homology.trie import Trie, tries
from evalspec.homology.vectors import (
    BYTES,
    at_most,
    filled,
    load,
    lowest,
    maximum,
    saturated_sum,
    store,
)
from evalspec.homology.verify import verify

# For longer ones, seeds are quicker.
LONGEST_PEPTIDE = 22
TEXTS_AT_ONCE = 16 * BYTES
_GAP = sum(GAP_COSTS["protein"])


def is_peptide(library: Library, sequences: Ints) -> Mask:
    return (library.lengths[sequences] <= LONGEST_PEPTIDE) & (library.alphabet == "protein")


def find_peptides(
    library: Library,
    definition: Definition,
    shorter: Ints,
    longer: Ints,
    jobs: int,
    collector: Collector,
) -> None:
    """Each peptide of `shorter` against every peptide of `longer` with a higher number."""
    shorter, longer = (side[is_peptide(library, side)] for side in (shorter, longer))
    shorter, longer = (side[spare_score(library, side) >= 0] for side in (shorter, longer))
    scores = substitutions("protein").astype(np.int8)
    perfect = scores.max(axis=1).clip(0)
    patterns = [(trie, _most_to_gain(trie, perfect)) for trie in tries(library, shorter)]

    def compare(start: int) -> None:
        own = longer[start : start + TEXTS_AT_ONCE]
        texts = library.strands.take(own)
        found: list[Ints] = [np.empty(0, np.int64)]
        profile = aligned_zeros(EDGE * LONGEST_PEPTIDE * BYTES, np.int8)
        rows = aligned_zeros((LONGEST_PEPTIDE + 1) ** 2 * BYTES + BYTES, np.int8)
        for trie, gains in patterns:
            if end := trie.before(own[-1]):
                lengths = np.full(len(own), trie.length), np.maximum(texts.lengths, trie.length)
                needed = np.ceil(score_for(LARGEST_E_VALUE, *lengths)).astype(np.int64)
                found.append(_reaching(trie, gains, end, texts, needed, scores, profile, rows))
        pattern, text = np.divmod(np.concatenate(found), 2**32)
        ordered = pattern < own[text]
        collector.add(verify(library, definition, pattern[ordered], own[text[ordered]]))

    thread_map(compare, range(0, len(longer), TEXTS_AT_ONCE), jobs)


@kernel
def _most_to_gain(trie: Trie, perfect: Ints) -> Ints:
    """By node, the highest score that the letters below it could add."""
    gains, below = np.zeros(len(trie.codes), np.int16), np.zeros(trie.length + 1, np.int16)
    for node in range(len(gains) - 1, -1, -1):
        depth = trie.depths[node]
        gains[node], below[depth] = below[depth], 0
        below[depth - 1] = max(below[depth - 1], gains[node] + perfect[trie.codes[node]])
    return gains


@kernel
def _reaching(
    trie: Trie,
    gains: Ints,
    end: int,
    texts: Segments,
    needed: Ints,
    scores: Ints,
    profile: Ints,
    rows: Ints,
) -> Ints:
    """The pairs whose upper bound reaches the score `needed`, which ascends with the texts.

    Each lane holds a text. In the bound, the cheapest gap leads from any cell to any later row.
    A depth's row holds the best score so far, and then its cells.
    """
    found: list[Any] = [0 for _ in range(0)]
    zero, gap, size = filled(rows, 0), filled(rows, _GAP), (LONGEST_PEPTIDE + 1) * BYTES
    for first in range(0, len(needed), BYTES):
        count = min(BYTES, len(needed) - first)
        longest = texts.lengths[first + count - 1]
        profile[:] = EDGE_SCORE
        for lane in range(count):
            for at in range(texts.lengths[first + lane]):
                facing = texts.codes[texts.starts[first + lane] + at]
                for code in range(EDGE):
                    profile[np.uint64((code * longest + at) * BYTES + lane)] = scores[facing, code]
        least, node = needed[first], 0
        while node < end:
            depth = np.int64(trie.depths[np.uint64(node)])
            here, steps = depth * size, trie.codes[np.uint64(node)] * longest * BYTES
            best = load(rows, here - size)
            above = jumped = highest = maximum(best - gap, zero)
            for step in range(longest):
                at = step * BYTES
                cell = saturated_sum(maximum(above, jumped), load(profile, steps + at))
                above, highest = load(rows, here - size + BYTES + at), maximum(highest, cell)
                store(rows, here + BYTES + at, cell)
            best = maximum(best, highest)
            store(rows, here, best)
            live = at_most(filled(rows, max(least - gains[np.uint64(node)], 0)), highest)
            live |= at_most(filled(rows, least), best)
            while live and depth == trie.length:
                found.append(np.int64(trie.sequences[node]) << 32 | first + lowest(live))
                live &= live - 1
            node = node + 1 if live else trie.after[np.uint64(node)]
    return np.array(found)
