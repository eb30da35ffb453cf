"""Exact Smith-Waterman alignment, in linear memory and with no traceback.

An alignment's totals are the digits of one integer, with the score first. The largest integer is
then the best alignment, with its ties already broken.
"""

from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from evalspec.core.arrays import Ints
from evalspec.core.compiled import kernel
from evalspec.homology.definition import GAP_COSTS, Alphabet
from evalspec.homology.library import Segments
from evalspec.homology.scoring import EDGE, EDGE_SCORE, Codes, identical, substitutions

LANES = 16
CACHE_LINE = 64
Packed = NDArray[Any]
Total = Literal["identities", "differences", "span"]


def align(
    alphabet: Alphabet, first: Segments, second: Segments, totals: tuple[Total, ...] = ()
) -> list[Ints]:
    """The score of each pair's best local alignment, and then its `totals`.

    Ties are broken by `totals` in turn: the most identities, the fewest differences (the other
    columns), the longest span in `first`. Differences are for DNA only, where they cannot outnumber
    the identities. It is fastest with few totals, and with `second` the longer and sorted.
    """
    # No total can exceed the first segment's length.
    base = int(first.lengths.max(initial=1)) + 1
    per_score = base ** len(totals)
    places = {total: base**place for place, total in enumerate(reversed(totals))}
    per_identity, per_difference, per_letter = (places.get(total, 0) for total in get_args(Total))
    scores, same = substitutions(alphabet), identical(alphabet)
    steps = scores * per_score + same * per_identity - (1 - same) * per_difference + per_letter
    opening, extension = GAP_COSTS[alphabet]
    along = extension * per_score + per_difference
    gaps = np.array([opening * per_score, along, along - per_letter])

    longest = int(second.lengths.max(initial=1))
    extreme = int(scores.max()) * base + extension * (longest // LANES) - 2 * EDGE_SCORE
    # The narrower type is twice as fast.
    width = np.int32 if extreme * per_score < 2**31 else np.int64
    packed = _align_pairs(
        first.codes,
        np.column_stack([first.starts, first.starts + first.lengths]),
        second.codes,
        np.column_stack([second.starts, second.starts + second.lengths]),
        steps.astype(width),
        gaps.astype(width),
    )
    # Differences were subtracted, so their digit counts down from its largest value.
    packed = packed + (base - 1) * per_difference
    digits = {total: packed // places[total] % base for total in totals}
    if per_difference:
        digits["differences"] = base - 1 - digits["differences"]
    return [packed // per_score, *digits.values()]


@kernel
def _align_pairs(
    first: Codes,
    first_bounds: Ints,
    second: Codes,
    second_bounds: Ints,
    steps: Packed,
    gaps: Packed,
) -> Ints:
    packed = np.empty(len(first_bounds), np.int64)
    profile = steps
    for pair in range(len(packed)):
        start, end = second_bounds[pair, 0], second_bounds[pair, 1]
        if pair == 0 or start != second_bounds[pair - 1, 0] or end != second_bounds[pair - 1, 1]:
            profile = _profile(second[start:end], steps)
        packed[pair] = _best(first[first_bounds[pair, 0] : first_bounds[pair, 1]], profile, gaps)
    return packed


@kernel
def _zeros(rows: int, columns: int, like: Packed) -> Packed:
    """Starts on a cache line, since a vector that straddles two is slow to store and read back."""
    spare = np.zeros(rows * columns + CACHE_LINE, like.dtype)
    start = -np.int64(spare.ctypes.data) % CACHE_LINE // like.itemsize
    return spare[start : start + rows * columns].reshape((rows, columns))


@kernel
def _profile(segment: Codes, steps: Packed) -> Packed:
    """Each code's step in each column, in the striped order of Farrar (2007).

    Each lane holds one stretch of the segment, so neighbouring columns lie LANES apart and the
    compiler can vectorise a row.
    """
    stretch = (len(segment) + LANES - 1) // LANES
    profile = _zeros(EDGE, stretch * LANES, steps)
    for offset in range(stretch):
        for lane in range(LANES):
            column = lane * stretch + offset
            facing = segment[column] if column < len(segment) else EDGE
            for code in range(EDGE):
                profile[code, offset * LANES + lane] = steps[facing, code]
    return profile


@kernel
def _best(segment: Codes, profile: Packed, gaps: Packed) -> int:
    size, extension = profile.shape[1], gaps[1]
    stretch = size // LANES
    work = _zeros(5, size + LANES, profile)
    above, row, gap_down, gap_along, carried = work[0], work[1], work[2], work[3], work[4]
    best = 0
    for code in segment:
        best = max(best, _fill_row(profile[code], gaps, above, row, gap_down, gap_along, carried))
        # Gaps that run on from one stretch into the next are applied as the next row reads this.
        entering = 0
        for lane in range(LANES - 1):
            row[lane + 1] = max(row[size + lane], entering - (stretch - 1) * extension)
            entering = max(gap_along[size + lane], entering - stretch * extension)
            carried[lane + 1] = entering + extension
        above, row = row, above
    return best


@kernel
def _fill_row(
    steps: Packed,
    gaps: Packed,
    above: Packed,
    row: Packed,
    gap_down: Packed,
    gap_along: Packed,
    carried: Packed,
) -> Any:
    """A cell is stored one column on, where the next row reads it as its diagonal neighbour.

    The loop is vectorised only while it is a kernel of its own, and every sum is narrowed.
    """
    narrow = steps.dtype.type
    opening, extend_along, extend_down = gaps[0], gaps[1], gaps[2]
    best = narrow(0)
    for at in range(len(steps)):
        late, down, along = carried[at], gap_down[at], gap_along[at]
        diagonal = narrow(max(above[at], late) + steps[at])
        # Leaving `along` out of `opened` spares each step a wait for the one before. It loses
        # nothing: two gaps that touch score the same in either order.
        other = max(max(diagonal, down), narrow(0))
        cell, opened = max(other, along), narrow(other - opening)
        best = max(best, cell)
        carried[at + LANES] = late - extend_along
        row[at + LANES] = cell
        gap_down[at] = max(down, opened) - extend_down
        gap_along[at + LANES] = max(along, opened) - extend_along
    return best
