"""Each pair's best hit without gaps: a shared seed, in a similar window, extended both ways.

Indices in the inner loops are unsigned, which spares them a check for negative values.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import int64
from numba.extending import intrinsic
from numpy.typing import NDArray

from evalspec.core.arrays import Ints
from evalspec.core.compiled import kernel
from evalspec.homology.library import MARGIN, Segments
from evalspec.homology.scoring import EDGE, Codes
from evalspec.homology.seeds import GROUP, Planes, SeedIndex
from evalspec.homology.sensitivity import CLASS_COST, RARE_BONUS

# Beyond every score that a trial asks for, and within a byte.
ENOUGH = 100
# The letters that an extension reads each way. To stop a poor one early costs more than it saves.
MAX_EXTENSION = MARGIN
# The width of the table of scores. A power of two is quicker to index.
ROW = 32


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
    floor: int,
    scores: Ints,
    hits: Hits,
) -> None:
    """Improve `hits` with those that reach `floor`.

    Each query meets the targets from its `first_target`, which must ascend.
    """
    # No extension can make up for crossing an edge into the next strand.
    table = np.full(ROW * ROW, -MAX_EXTENSION * scores.max(), np.int16)
    table.reshape(ROW, ROW)[:EDGE, :EDGE] = scores[:EDGE, :EDGE]
    flags = np.zeros((np.diff(target_seeds.bounds).max() // GROUP + 1) * GROUP, np.uint8)
    _scan(
        queries,
        query_seeds,
        targets,
        target_seeds,
        first_target,
        allowed,
        floor,
        table,
        hits,
        flags,
    )


@kernel
def _scan(
    queries: Segments,
    query_seeds: SeedIndex,
    targets: Segments,
    target_seeds: SeedIndex,
    first_target: Ints,
    allowed: Ints,
    floor: int,
    table: Ints,
    hits: Hits,
    flags: Codes,
) -> None:
    eights = flags.view(np.uint64)
    busy, places = np.empty(len(eights), np.uint32), np.empty(len(flags), np.uint32)
    for word in range(len(query_seeds.bounds) - 1):
        start, end = target_seeds.bounds[word], target_seeds.bounds[word + 1]
        for seed in range(query_seeds.bounds[word], query_seeds.bounds[word + 1]):
            query, in_query = query_seeds.owners[seed], query_seeds.positions[seed]
            while start < end and target_seeds.owners[start] < first_target[query]:
                start += 1
            _flag_similar(
                query_seeds.windows, seed, target_seeds.windows, start, end, allowed, flags
            )
            here = queries.starts[query] + in_query
            n_busy = _list_busy(eights, end - start, busy)
            for number in range(_list_flagged(flags, end - start, busy, n_busy, places)):
                entry = start + places[number]
                target, in_target = target_seeds.owners[entry], target_seeds.positions[entry]
                there = targets.starts[target] + in_target
                score = min(_extend(queries.codes, here, targets.codes, there, table), ENOUGH)
                if score >= floor and score > hits.score[target, query]:
                    hits.score[target, query] = score
                    hits.in_target[target, query] = in_target
                    hits.in_query[target, query] = in_query


@kernel
def _flag_similar(
    windows: Planes, seed: int, others: Planes, start: int, end: int, allowed: Ints, flags: Codes
) -> None:
    first, second, third = windows[0, seed], windows[1, seed], windows[2, seed]
    rare, hydrophobic = windows[3, seed], windows[4, seed]
    blank = first & second & third & rare
    most = allowed[_ones(blank)]
    for step in range((end - start + GROUP - 1) // GROUP * GROUP):
        at = np.uint64(start + step)
        differ = (others[0, at] ^ first) | (others[1, at] ^ second)
        differ |= (others[2, at] ^ third) | (others[3, at] ^ rare)
        cost = CLASS_COST * _ones(differ) + _ones((others[4, at] ^ hydrophobic) & ~blank)
        flags[step] = cost - RARE_BONUS * _ones(rare & ~differ) <= most


@intrinsic  # type: ignore[untyped-decorator]
def _ones(_: Any, bits: Any) -> Any:
    """The processor's own count of set bits, which numba does not offer."""
    return int64(bits), lambda context, builder, signature, values: builder.ctpop(*values)


@kernel
def _list_busy(eights: Planes, size: int, busy: Ints) -> int:
    """List the `eights` that hold any of the first `size` flags, and count them.

    A branch on a flag cannot be predicted. So each is written, and only those that count stay.
    """
    count = 0
    for eight in range((size + 7) // 8):
        busy[np.uint64(count)] = eight
        count += eights[eight] != 0
    return count


@kernel
def _list_flagged(flags: Codes, size: int, busy: Ints, n_busy: int, places: Ints) -> int:
    """In the same way, list the `places` of the flags in the busy eights."""
    count = 0
    for number in range(n_busy):
        for step in range(8):
            place = 8 * busy[number] + step
            places[np.uint64(count)] = place
            count += flags[np.uint64(place)] & (place < size)
    return count


@kernel
def _extend(query: Codes, here: int, target: Codes, there: int, table: Ints) -> int:
    right = left = best_right = best_left = 0
    for step in range(MAX_EXTENSION):
        right += _score(query, here + step, target, there + step, table)
        left += _score(query, here - 1 - step, target, there - 1 - step, table)
        best_right, best_left = max(best_right, right), max(best_left, left)
    return best_right + best_left


@kernel
def _score(query: Codes, here: int, target: Codes, there: int, table: Ints) -> Any:
    return table[np.uint64(ROW * query[np.uint64(here)] + target[np.uint64(there)])]
