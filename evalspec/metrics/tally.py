"""The step that every sweep of sorted rows repeats."""

from typing import Any

from numpy.typing import NDArray

from evalspec.arrays import Ints
from evalspec.compiled import inlined
from evalspec.metrics.counts import LANES, Counts


@inlined
def add_rows(total: NDArray[Any], slots: Ints, start: int, end: int, counts: Counts) -> None:
    """Add to each lane's total how often the rows from `start` to `end` occur in it."""
    for row in range(start, end):
        slot = slots[row]
        for lane in range(LANES):
            total[lane] += counts[slot, lane]
