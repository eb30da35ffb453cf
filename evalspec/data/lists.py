"""Cells that list several numbers, such as one for each transcript: `.;0.8` or `0.1&0.2`."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalspec.arrays import Floats, Ints
from evalspec.data.cells import Cells
from evalspec.data.numbers import parse_numbers, read_numbers
from evalspec.errors import Place


@dataclass(frozen=True, kw_only=True)
class _Items(Cells):
    """The items of cells, each at the place of its cell."""

    whole: Cells
    owners: Ints

    def place(self, row: int) -> Place:
        return self.whole.place(int(self.owners[row]))


def reduced(columns: Sequence[Cells], how: str) -> Floats:
    """Each cell's numbers become one, and then each row's cells. Gaps are passed over."""
    each = np.array([_reduce_cells(cells, how) for cells in columns])
    with warnings.catch_warnings(action="ignore"):
        found: Floats = getattr(np, f"nan{how}")(each, axis=0)
    return found


def _reduce_cells(cells: Cells, how: str) -> Floats:
    if not pa.types.is_large_string(cells.stored.type):
        return parse_numbers(cells)[0]
    commas = cells.table.decimal_commas or cells.table.keys.decimal == ","
    lists = pc.split_pattern_regex(cells.text(), "[;&|]" if commas else "[;&|,]")
    owners = pc.list_parent_indices(lists).to_numpy()
    numbers = read_numbers(
        _Items(cells.table, cells.column, lists.flatten(), whole=cells, owners=owners)
    )
    owners, numbers = owners[~np.isnan(numbers)], numbers[~np.isnan(numbers)]
    sizes, found = np.bincount(owners, minlength=len(cells)), np.full(len(cells), np.nan)
    ordered, held = numbers[np.lexsort((numbers, owners))], sizes > 0
    first, last = (np.cumsum(sizes) - sizes)[held], np.cumsum(sizes)[held] - 1
    found[held] = {
        "min": ordered[first],
        "max": ordered[last],
        "median": (ordered[(first + last) // 2] + ordered[(first + last + 1) // 2]) / 2,
        "mean": np.bincount(owners, numbers, len(cells))[held] / sizes[held],
    }[how]
    return found
