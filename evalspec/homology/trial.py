"""A quick score, with gaps, of the letters around a weak hit."""

from typing import Any

import numpy as np

from evalspec.core.arrays import Ints
from evalspec.core.compiled import inlined, kernel
from evalspec.homology.definition import GAP_COSTS, Alphabet
from evalspec.homology.scan import Hits
from evalspec.homology.scoring import EDGE, EDGE_SCORE, substitutions
from evalspec.homology.seeds import Side
from evalspec.homology.vectors import BYTES, filled, largest, load, maximum, saturated_sum, shifted

# The letters on each side of the hit.
HALF_WIDTH = 80


def trial_scores(alphabet: Alphabet, queries: Side, targets: Side, hits: Hits) -> Ints:
    """About the best local score on the 64 nearest diagonals, up to 127."""
    scores = np.empty(len(hits.query), np.int64)
    profile = np.empty(EDGE * (queries.lengths.max(initial=0) + 2 * BYTES), np.int8)
    steps = substitutions(alphabet).astype(np.int8)
    _trials(queries, targets, hits, steps, *GAP_COSTS[alphabet], profile, scores)
    return scores


@kernel
def _trials(
    queries: Side,
    targets: Side,
    hits: Hits,
    steps: Ints,
    opening: int,
    extension: int,
    profile: Ints,
    scores: Ints,
) -> None:
    zero, opened = filled(profile, 0), filled(profile, opening)
    extended = filled(profile, extension)
    for hit in range(len(scores)):
        query, target = hits.query[hit], hits.target[hit]
        length = queries.lengths[query]
        size = length + 2 * BYTES
        if hit == 0 or query != hits.query[hit - 1]:
            profile[: EDGE * size] = EDGE_SCORE
            for at in range(length):
                facing = queries.codes[queries.starts[query] + at]
                for code in range(EDGE):
                    profile[np.uint64(code * size + BYTES + at)] = steps[facing, code]
        here, there = hits.in_query[hit], hits.in_target[hit]
        before = min(HALF_WIDTH, there, here + BYTES // 2)
        after = min(HALF_WIDTH, targets.lengths[target] - there, length - here + BYTES // 2)
        cells = best = rising = falling = zero
        for step in range(-before, after):
            code = targets.codes[np.uint64(targets.starts[target] + there + step)]
            faced = load(profile, code * size + here + step + BYTES // 2)
            cells, rising, falling = gapped(cells, rising, falling, faced, opened, extended)
            best = maximum(best, cells)
        scores[hit] = largest(best)


@inlined
def gapped(cells: Any, rising: Any, falling: Any, steps: Any, opened: Any, extended: Any) -> Any:
    """The next row. Each lane is a diagonal, and a gap moves by one diagonal in each row.

    That is exact for a gap in the query. A gap in the target also passes over as many pairs of
    letters as it is long, which spares each row a wait for its own cells.
    """
    zero = filled(cells, 0)
    matched = maximum(saturated_sum(cells, steps), zero)
    return (
        maximum(matched, maximum(rising, falling)),
        shifted(maximum(rising, matched - opened) - extended, 1, zero),
        shifted(maximum(falling, matched - opened) - extended, -1, zero),
    )
