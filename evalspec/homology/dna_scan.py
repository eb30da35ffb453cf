"""The pairs of DNA strands that share a seed, are alike around it, and pass a trial with gaps.

One vector compares the windows of 16 pairs of seeds, and the sequences themselves are read only for
the few that are alike.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from evalspec.core.arrays import Ints
from evalspec.core.compiled import kernel
from evalspec.homology.definition import DNA_MATCH, DNA_MISMATCH, GAP_COSTS
from evalspec.homology.dna_index import HIGH, LANES, LOW, PLACE, SPACING, WINDOW, Index, Strands
from evalspec.homology.scan import Scope
from evalspec.homology.scoring import Codes
from evalspec.homology.trial import HALF_WIDTH, gapped
from evalspec.homology.vectors import BYTES, at_most, filled, load, lowest, maximum, ones

# A query with more hits than this gets a bit for each target, so that no pair is tried again.
FEW_HITS = 8
_OPENING, _EXTENSION = GAP_COSTS["dna"]


def scan(
    queries: Strands,
    targets: Strands,
    indexes: Iterable[tuple[Index, Index]],
    scope: Scope,
    side: int,
    mismatches: int,
    needed: tuple[Ints, Ints],
) -> tuple[Ints, Ints]:
    """A pair's trial must reach the lower of the scores that its query and its target need."""
    hits = np.zeros(len(queries.starts) + 1, np.int64)
    # Rows are handed out in turn, so most of this is never touched.
    passed = np.zeros((len(queries.starts), len(targets.starts) // 64 + 1), np.int64)
    keys = [
        _scan(queries, targets, *both, scope, side, mismatches, *needed, hits, passed)
        for both in indexes
    ]
    found = np.sort(np.concatenate(keys))
    return np.divmod(found[np.diff(found, prepend=-1) > 0], 2**32)


@kernel
def _scan(
    queries: Strands,
    targets: Strands,
    ours: Index,
    theirs: Index,
    scope: Scope,
    side: int,
    mismatches: int,
    query_needs: Ints,
    target_needs: Ints,
    hits: Ints,
    passed: Ints,
) -> Ints:
    """`hits` counts each query's up to FEW_HITS, and beyond that gives its row of `passed`.

    Its last element counts the rows in use.
    """
    found: list[Any] = [0 for _ in range(0)]
    their_high, their_low = theirs.seeds[:, HIGH], theirs.seeds[:, LOW]
    their_places, our_seeds = theirs.seeds[:, PLACE], ours.seeds
    query_owners, target_owners = queries.owners, targets.owners
    query_codes, target_codes = queries.codes, targets.codes
    first_target, query_families, target_families, _ = scope
    first_places = np.append(targets.starts, len(target_codes))[first_target]
    most = filled(their_high, mismatches)
    left = filled(their_high, (1 << side) - 1)
    right = filled(their_high, -1 << WINDOW - side)
    for word in range(len(ours.bounds) - 1):
        start, end = np.int64(theirs.bounds[word]), np.int64(theirs.bounds[word + 1])
        for seed in range(ours.bounds[word], ours.bounds[word + 1]):
            here = our_seeds[np.uint64(seed), PLACE]
            query = np.uint64(query_owners[np.uint64(here // SPACING)])
            while start < end and their_places[np.uint64(start)] < first_places[query]:
                start += 1
            high = filled(their_high, our_seeds[np.uint64(seed), HIGH])
            low = filled(their_low, our_seeds[np.uint64(seed), LOW])
            for at in range(start, end, LANES):
                differ = (load(their_high, at) ^ high) | (load(their_low, at) ^ low)
                # A gap beside the seed spoils only one side of its window.
                alike = at_most(ones(differ & left), most)
                alike |= at_most(ones(differ & right), most)
                while alike:
                    other, alike = at + lowest(alike), alike & alike - 1
                    if other >= end:
                        break
                    there = their_places[np.uint64(other)]
                    target = np.int64(target_owners[np.uint64(there // SPACING)])
                    row, bit = hits[query] - FEW_HITS, 1 << target % 64
                    if row >= 0 and passed[np.uint64(row), np.uint64(target // 64)] & bit:
                        continue
                    if query_families[query] == target_families[np.uint64(target)]:
                        continue
                    # The trial stays where both strands, or the blanks beside them, lie.
                    behind = here - queries.starts[query], there - targets.starts[target]
                    before = min(HALF_WIDTH, behind[0] + BYTES // 2, behind[1])
                    after = queries.lengths[query] - behind[0] + BYTES // 2
                    after = min(HALF_WIDTH, after, targets.lengths[target] - behind[1])
                    needed = min(query_needs[query], target_needs[target])
                    begin = here - before, there - before
                    if _reaches(query_codes, target_codes, *begin, before + after, needed):
                        found.append(np.int64(query) << 32 | target)
                        if row >= 0:
                            passed[row, target // 64] |= bit
                        elif row == -1:
                            hits[query], hits[-1] = FEW_HITS + hits[-1], hits[-1] + 1
                        else:
                            hits[query] += 1
    return np.array(found)


@kernel
def _reaches(query: Codes, target: Codes, here: int, there: int, rows: int, needed: int) -> bool:
    """Whether a local alignment on the 64 nearest diagonals does."""
    match, mismatch = filled(query, DNA_MATCH), filled(query, DNA_MISMATCH)
    opened, extended = filled(query, _OPENING), filled(query, _EXTENSION)
    cells = rising = falling = filled(query, 0)
    for row in range(rows):
        differ = load(query, here + row - BYTES // 2) ^ filled(
            query, target[np.uint64(there + row)]
        )
        steps = maximum(match - differ, mismatch)
        cells, rising, falling = gapped(cells, rising, falling, steps, opened, extended)
        if at_most(filled(query, needed), cells):
            return True
    return False
