"""Each pair's best hit without gaps: a shared seed, in a similar window, extended both ways.

Indices in the inner loops are unsigned, which spares them a check for negative values.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from evalspec.core.arrays import Ints
from evalspec.core.compiled import inlined, kernel
from evalspec.homology.align import aligned_zeros
from evalspec.homology.scoring import EDGE, Codes
from evalspec.homology.seeds import SPACING, WINDOW, SeedIndex, Side
from evalspec.homology.sensitivity import CLASS_COST, RARE_BONUS
from evalspec.homology.vectors import BYTES, at_most, filled, load, lowest, ones, prefetch

# Beyond every score that a trial asks for, and within a byte.
ENOUGH = 100
# The letters that an extension reads each way. To stop a poor one early costs more than it saves.
MAX_EXTENSION = SPACING
# The width of the table of scores. A power of two is quicker to index.
ROW = 32
# The seeds of each side that are compared at a time, which fit in the processor's first cache.
SLICE, LANES, BATCH = 512, 8, 32
# A slice holds seven planes of bits for its windows, then its strands' families and their numbers.
PLANES, FAMILY, NUMBER = 7, 7, 8
# The letters of a seed are requested from memory this many seeds before they are read.
AHEAD = 16
_BUSY = SLICE * SLICE // LANES + 1
_WHOLE = (1 << WINDOW) - 1


class Hits(NamedTuple):
    """Sorted by query. The positions are those of the seed in the two strands."""

    query: Ints
    target: Ints
    score: Ints
    in_query: Ints
    in_target: Ints


class Seeds(NamedTuple):
    """Of one pattern."""

    in_queries: SeedIndex
    in_targets: SeedIndex
    # The letters of a window that lie before its seed.
    behind: int
    # The most that a window may cost, by the number of blanks in the query's.
    allowed: Ints
    # What any two letters that are not identical add to its cost.
    inexact: int = 0


class Scope(NamedTuple):
    """Each query meets the targets from its `first_target` that are not of its own family."""

    # These must ascend.
    first_target: Ints
    query_families: Ints
    target_families: Ints
    # The score that each query can lose. A window costs no more than its letters lose.
    spare: Ints


def scan(
    queries: Side, targets: Side, patterns: Iterable[Seeds], scope: Scope, floor: int, scores: Ints
) -> Hits:
    """The best hit of each pair that reaches `floor`."""
    table = np.full(ROW * ROW, -MAX_EXTENSION * scores.max(), np.int64)
    table.reshape(ROW, ROW)[:EDGE, :EDGE] = scores[:EDGE, :EDGE]
    best = np.zeros((len(queries.starts), len(targets.starts)), np.uint8)
    work = aligned_zeros(2 * (NUMBER + 1) * SLICE, np.int64)
    flagged, parts = np.empty(SLICE * SLICE + _BUSY, np.uint32), []
    for seeds in patterns:
        parts.append(_scan(queries, targets, seeds, scope, floor, table, best, work, flagged))
    here, there, score = np.concatenate(parts).reshape(-1, 3).T
    query, target = queries.owners[here // SPACING], targets.owners[there // SPACING]
    kept = np.flatnonzero(score == best[query, target])
    # Of equal hits the first in the query is kept, however the search was cut into tiles.
    kept = kept[np.argsort(here[kept] << 32 | there[kept])]
    kept = kept[np.unique(query[kept] * best.shape[1] + target[kept], return_index=True)[1]]
    query, target = query[kept], target[kept]
    in_query, in_target = here[kept] - queries.starts[query], there[kept] - targets.starts[target]
    return Hits(query, target, score[kept], in_query, in_target)


@kernel
def _scan(
    queries: Side,
    targets: Side,
    seeds: Seeds,
    scope: Scope,
    floor: int,
    table: Ints,
    best: Codes,
    work: Ints,
    flagged: Ints,
) -> Ints:
    """The two places and the score of each hit that was the best of its pair so far."""
    found: list[Any] = [0 for _ in range(0)]
    ours, theirs = work[: (NUMBER + 1) * SLICE], work[(NUMBER + 1) * SLICE :]
    (our_bounds, our_places), (their_bounds, their_places) = seeds.in_queries, seeds.in_targets
    query_codes, target_codes = queries.codes, targets.codes
    cells = np.empty((BATCH, 2 * MAX_EXTENSION), np.uint16)
    for word in range(len(our_bounds) - 1):
        if their_bounds[word] == their_bounds[word + 1]:
            continue
        for first in range(our_bounds[word], our_bounds[word + 1], SLICE):
            n_ours = min(SLICE, our_bounds[word + 1] - first)
            _gather(queries, our_places, first, n_ours, seeds.behind, scope.query_families, ours)
            for second in range(their_bounds[word], their_bounds[word + 1], SLICE):
                n_theirs = min(SLICE, their_bounds[word + 1] - second)
                families = scope.target_families
                _gather(targets, their_places, second, n_theirs, seeds.behind, families, theirs)
                count = _compare(ours, n_ours, theirs, n_theirs, scope, seeds, flagged)
                for number in range(count):
                    # The letters of many hits are fetched together, so that the waits overlap.
                    for hit in range(min(BATCH, count - number) if number % BATCH == 0 else 0):
                        one, other = divmod(flagged[number + hit], SLICE)
                        here, there = our_places[first + one], their_places[second + other]
                        _face(query_codes, here, target_codes, there, cells, hit)
                    score = min(_extend(cells, number % BATCH, table), ENOUGH)
                    if score >= floor:
                        one, other = divmod(flagged[number], SLICE)
                        here, there = our_places[first + one], their_places[second + other]
                        pair = ours[NUMBER * SLICE + one], theirs[NUMBER * SLICE + other]
                        if score >= best[pair] != ENOUGH:
                            best[pair] = score
                            for value in (np.int64(here), np.int64(there), score):
                                found.append(value)
    return np.array(found)


@kernel
def _gather(
    side: Side, places: Ints, first: int, count: int, behind: int, families: Ints, into: Ints
) -> None:
    for seed in range(count):
        place, later = places[np.uint64(first + seed)], places[np.uint64(first + seed + AHEAD)]
        prefetch(side.traits, later - behind)
        prefetch(side.traits, later - behind + BYTES - 1)
        prefetch(side.owners, later // SPACING)
        traits = load(side.traits, place - behind)
        for plane in range(PLANES):
            bit = filled(traits, 1 << plane)
            into[plane * SLICE + seed] = at_most(bit, traits & bit) & _WHOLE
        owner = side.owners[np.uint64(place // SPACING)]
        into[FAMILY * SLICE + seed], into[NUMBER * SLICE + seed] = families[np.uint64(owner)], owner


@kernel
def _compare(
    ours: Ints,
    n_ours: int,
    theirs: Ints,
    n_theirs: int,
    scope: Scope,
    seeds: Seeds,
    flagged: Ints,
) -> int:
    """List the pairs of seeds whose windows are alike, and count them.

    A branch on a match cannot be predicted. So each vector's matches are written down, and only
    those that hold any stay. They are kept at the end of `flagged` until they are spelled out.
    """
    first_target, spare, allowed = scope.first_target, scope.spare, seeds.allowed
    start, busy = 0, len(flagged) - 1
    for seed in range(n_ours):
        query = np.uint64(ours[NUMBER * SLICE + seed])
        least = first_target[query]
        while start < n_theirs and theirs[NUMBER * SLICE + start] < least:
            start += 1
        blank = ours[seed] & ours[SLICE + seed] & ours[2 * SLICE + seed] & ours[3 * SLICE + seed]
        first, second = filled(ours, ours[seed]), filled(ours, ours[SLICE + seed])
        third, rare = filled(ours, ours[2 * SLICE + seed]), filled(ours, ours[3 * SLICE + seed])
        hydrophobic, definite = filled(ours, ours[4 * SLICE + seed]), filled(ours, ~blank)
        low, high = filled(ours, ours[5 * SLICE + seed]), filled(ours, ours[6 * SLICE + seed])
        perfect = CLASS_COST * ones(blank) - RARE_BONUS * ones(ours[3 * SLICE + seed] & ~blank)
        most = filled(ours, min(allowed[np.uint64(ones(blank))], perfect + spare[query]))
        for group in range(start // LANES, (n_theirs + LANES - 1) // LANES):
            at = group * LANES
            differ = (load(theirs, at) ^ first) | (load(theirs, SLICE + at) ^ second)
            differ = differ | (load(theirs, 2 * SLICE + at) ^ third)
            differ = differ | (load(theirs, 3 * SLICE + at) ^ rare)
            cost = ones((load(theirs, 4 * SLICE + at) ^ hydrophobic) & definite)
            cost = cost + filled(ours, CLASS_COST) * ones(differ)
            if seeds.inexact:
                apart = (load(theirs, 5 * SLICE + at) ^ low) | (load(theirs, 6 * SLICE + at) ^ high)
                cost = cost + filled(ours, np.uint8(seeds.inexact)) * ones(differ | apart)
            alike = at_most(cost - filled(ours, RARE_BONUS) * ones(rare ^ (rare & differ)), most)
            flagged[np.uint64(busy)] = (seed * SLICE + at) << LANES | alike
            busy -= alike != 0
    count = 0
    for entry in range(busy + 1, len(flagged)):
        base, alike = flagged[entry] >> LANES, flagged[entry] & (1 << LANES) - 1
        seed = base // SLICE
        least = first_target[np.uint64(ours[NUMBER * SLICE + seed])]
        while alike:
            other = base % SLICE + lowest(alike)
            flagged[np.uint64(count)] = seed * SLICE + other
            count += (
                (other < n_theirs)
                & (theirs[np.uint64(NUMBER * SLICE + other)] >= least)
                & (theirs[np.uint64(FAMILY * SLICE + other)] != ours[FAMILY * SLICE + seed])
            )
            alike &= alike - 1
    return count


@kernel
def _face(query: Codes, here: int, target: Codes, there: int, cells: Ints, hit: int) -> None:
    """Write the place in the table of each pair of letters around a hit."""
    ours, theirs = np.uint64(here - MAX_EXTENSION), np.uint64(there - MAX_EXTENSION)
    for step in range(np.uint64(2 * MAX_EXTENSION)):
        cells[np.uint64(hit), step] = np.uint16(ROW * query[ours + step] + target[theirs + step])


@inlined
def _extend(cells: Ints, hit: int, table: Ints) -> Any:
    right = left = best_right = best_left = 0
    for step in range(MAX_EXTENSION):
        right += table[cells[np.uint64(hit), np.uint64(MAX_EXTENSION + step)]]
        left += table[cells[np.uint64(hit), np.uint64(MAX_EXTENSION - 1 - step)]]
        best_right, best_left = max(best_right, right), max(best_left, left)
    return best_right + best_left
