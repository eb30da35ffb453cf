"""Cells that list several numbers, such as one for each transcript: `.;0.8` or `0.1&0.2`."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalspec.core.arrays import Floats, Ints
from evalspec.core.errors import Place
from evalspec.data.cells import Cells
from evalspec.data.codes import refuse_codes
from evalspec.data.identifiers import having
from evalspec.data.numbers import numbers_as_written, parse_numbers, read_numbers

# As Python prints a list or an array: [0.1, 0.2] or tensor([0.1]). Bare parentheses are left, since
# they may mean a negative number.
_PRINTED = r"^\[+([^\]]*)\]+$|^(?:tensor|array|np\.\w+)\(\[*([^\])]*)\]*\)$"


@dataclass(frozen=True, kw_only=True)
class _Items(Cells):
    """The items of cells, each at the place of its cell."""

    whole: Cells
    owners: Ints

    def place(self, row: int) -> Place:
        return self.whole.place(int(self.owners[row]))


def reduced(columns: Sequence[Cells], how: str) -> Floats:
    """Each cell's numbers become one, and then each row's cells. Missing values are ignored."""
    each = np.array([_reduce_cells(cells, how) for cells in columns])
    with warnings.catch_warnings(action="ignore"):
        found: Floats = getattr(np, f"nan{how}")(each, axis=0)
    return found


def holds_numbers(cells: Cells) -> bool:
    """Whether each cell is missing, a number or a list of numbers."""
    items = pc.split_pattern_regex(cells.text(), "[;&|,]").flatten()
    return not parse_numbers(Cells(cells.table, cells.column, items))[1].any()


def _has_decimal_commas(cells: Cells, text: pa.Array) -> bool:
    """Otherwise a comma separates the items of a list."""
    if cells.table.keys.decimal:
        return cells.table.keys.decimal == ","
    if (
        not (with_comma := having(text, r"\d,\d")).any()
        or having(text, r"\d\.\d|,[^;&|]*,|,\D|\D,").any()
    ):
        return False
    # Another sign separates the items, or what follows a comma is no number of its own.
    if having(text, r"[;&|]|,0\d").any():
        return True
    raise cells.refuse(
        with_comma,
        "may be a list of two whole numbers or a number with a decimal comma",
        'Set `decimal: "."` for lists, or `decimal: ","` for decimals.',
    )


def _reduce_cells(cells: Cells, how: str) -> Floats:
    if not pa.types.is_large_string(cells.stored.type):
        return read_numbers(cells)
    text = pc.replace_substring_regex(cells.text(), _PRINTED, r"\1\2")
    lists = pc.split_pattern_regex(text, "[;&|]" if _has_decimal_commas(cells, text) else "[;&|,]")
    all_owners = pc.list_parent_indices(lists).to_numpy()
    items = _Items(cells.table, cells.column, lists.flatten(), whole=cells, owners=all_owners)
    listed = numbers_as_written(items)
    owners, numbers = all_owners[~np.isnan(listed)], listed[~np.isnan(listed)]
    sizes, found = np.bincount(owners, minlength=len(cells)), np.full(len(cells), np.nan)
    ordered, held = numbers[np.lexsort((numbers, owners))], sizes > 0
    first, last = (np.cumsum(sizes) - sizes)[held], np.cumsum(sizes)[held] - 1
    found[held] = {
        "min": ordered[first],
        "max": ordered[last],
        "median": (ordered[(first + last) // 2] + ordered[(first + last + 1) // 2]) / 2,
        "mean": np.bincount(owners, numbers, len(cells))[held] / sizes[held],
    }[how]
    # A code that is never a cell's extreme changes no result.
    refuse_codes(items, listed, listed == found[all_owners] if how in ("min", "max") else None)
    return found
