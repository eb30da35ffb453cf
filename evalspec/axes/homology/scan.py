"""Each pair's best hit without gaps: a shared seed, in a similar window, extended both ways."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalspec.arrays import Ints
from evalspec.axes.homology.library import Segments
from evalspec.axes.homology.scoring import Codes
from evalspec.axes.homology.seeds import GROUP, Planes, SeedIndex
from evalspec.compiled import inlined, kernel

# Beyond every score that a trial asks for, so a pair that has it needs no more hits.
ENOUGH = 100
# An extension ends once it has fallen this far below its best.
DROP = 20
# What a rare class adds to the worth of a match. Small toxins share little but cysteines.
RARE_BONUS = np.uint64(2)


class Hits(NamedTuple):
    """By target and query: the best score, and the seed's position in each of the two."""

    score: NDArray[np.uint8]
    in_target: NDArray[np.uint16]
    in_query: NDArray[np.uint16]


def no_hits(targets: int, queries: int) -> Hits:
    shape = (targets, queries)
    return Hits(np.zeros(shape, np.uint8), np.empty(shape, np.uint16), np.empty(shape, np.uint16))


def scan(
    queries: Segments,
    query_seeds: SeedIndex,
    targets: Segments,
    target_seeds: SeedIndex,
    first_target: Ints,
    allowed: Ints,
    scores: Ints,
    hits: Hits,
) -> None:
    """Improve `hits`. Each query meets the targets from its `first_target`, which must ascend."""
    flags = np.zeros((np.diff(target_seeds.bounds).max() // GROUP + 1) * GROUP, np.uint8)
    _scan(queries, query_seeds, targets, target_seeds, first_target, allowed, scores, hits, flags)


@kernel
def _scan(
    queries: Segments,
    query_seeds: SeedIndex,
    targets: Segments,
    target_seeds: SeedIndex,
    first_target: Ints,
    allowed: Ints,
    scores: Ints,
    hits: Hits,
    flags: Codes,
) -> None:
    eights = flags.view(np.uint64)
    for word in range(len(query_seeds.bounds) - 1):
        start, end = target_seeds.bounds[word], target_seeds.bounds[word + 1]
        for seed in range(query_seeds.bounds[word], query_seeds.bounds[word + 1]):
            query, in_query = query_seeds.owners[seed], query_seeds.positions[seed]
            while start < end and target_seeds.owners[start] < first_target[query]:
                start += 1
            _flag_similar(
                query_seeds.windows, seed, target_seeds.windows, start, end, allowed, flags
            )
            for eight in range((end - start + 7) // 8):
                if not eights[eight]:
                    continue
                for entry in range(start + 8 * eight, min(start + 8 * eight + 8, end)):
                    if not flags[entry - start]:
                        continue
                    target, in_target = target_seeds.owners[entry], target_seeds.positions[entry]
                    if hits.score[target, query] == ENOUGH:
                        continue
                    here = queries.starts[query] + in_query
                    there = targets.starts[target] + in_target
                    score = _extend(queries.codes, here, targets.codes, there, scores)
                    if score > hits.score[target, query]:
                        hits.score[target, query] = min(score, ENOUGH)
                        hits.in_target[target, query] = in_target
                        hits.in_query[target, query] = in_query


@kernel
def _flag_similar(
    windows: Planes, seed: int, others: Planes, start: int, end: int, allowed: Ints, flags: Codes
) -> None:
    first, second = windows[0, seed], windows[1, seed]
    third, rare = windows[2, seed], windows[3, seed]
    most = allowed[_ones(first & second & third & rare)]
    for step in range((end - start + GROUP - 1) // GROUP * GROUP):
        # Unsigned, since a check for negative indices would stop the loop being vectorised.
        at = np.uint64(start + step)
        differ = (others[0, at] ^ first) | (others[1, at] ^ second)
        differ |= (others[2, at] ^ third) | (others[3, at] ^ rare)
        flags[step] = _ones(differ) <= most + RARE_BONUS * _ones(rare & ~differ)


@inlined
def _ones(bits: np.uint64) -> np.uint64:
    """The compiler turns this idiom into the processor's own count of set bits."""
    pairs, nibbles = np.uint64(0x5555555555555555), np.uint64(0x3333333333333333)
    bits = bits - (bits >> np.uint64(1) & pairs)
    bits = (bits & nibbles) + (bits >> np.uint64(2) & nibbles)
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return bits * np.uint64(0x0101010101010101) >> np.uint64(56)


@kernel
def _extend(query: Codes, here: int, target: Codes, there: int, scores: Ints) -> int:
    """The edges around each strand score low enough to end it."""
    total = 0
    for begin, step in ((0, 1), (-1, -1)):
        score = best = 0
        offset = begin
        while score > best - DROP:
            score += scores[query[np.uint64(here + offset)], target[np.uint64(there + offset)]]
            best = max(best, score)
            offset += step
        total += best
    return total
