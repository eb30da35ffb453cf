"""Whether a caller's arrays hold a table's rows in their stored order."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from evalspec.core.arrays import Ints
from evalspec.core.errors import EvalspecError
from evalspec.data.cells import Cells
from evalspec.data.numbers import parse_numbers
from evalspec.data.tables import Table

# Of each side. A few columns settle the order, and a table may have thousands.
MAX_COLUMNS = 50


def same_order(given: Any, stored: Any) -> bool | None:
    """None if the two do not hold the same values. Numbers are compared in single precision."""
    a, b = _comparable(given), _comparable(stored)
    if a.dtype.kind != b.dtype.kind or not np.array_equal(np.sort(a), np.sort(b)):
        return None
    return bool(np.array_equal(a, b))


def in_table_order(X: Any, at: Ints, table: Table, rows: Ints) -> bool | None:
    """Whether rows `at` of X are `rows` of the table. None if no column can tell."""
    shuffled = False
    for given, candidates in _counterparts(X, at, table, rows):
        orders = [same_order(given, stored) for stored in candidates]
        # Sorting by a column of few values may leave that column as it was.
        if True in orders and 2 * len(pd.unique(given)) > len(given):
            return True
        shuffled |= False in orders and True not in orders
    return False if shuffled else None


def _counterparts(X: Any, at: Ints, table: Table, rows: Ints) -> Iterator[tuple[Any, list[Any]]]:
    """Each column of X, with the table's column of that name, or with all if it has no name."""
    header = [name.strip() for name in table.header]

    def read(places: list[int]) -> dict[int, Any]:
        found = {}
        for place, array in zip(places, table.read(places) if places else (), strict=True):
            with suppress(EvalspecError):
                cells = Cells(table, place, array, rows)
                numbers, is_text = parse_numbers(cells)
                found[place] = _comparable(cells.text().to_pylist() if is_text.any() else numbers)
        return found

    if isinstance(X, pd.DataFrame):
        named = [(i, header.index(n)) for i, n in enumerate(X.columns) if n in header][:MAX_COLUMNS]
        stored = read(sorted({place for _, place in named}))
        yield from ((X.iloc[at, i].to_numpy(), [stored[p]]) for i, p in named if p in stored)
    elif isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind == "f":
        # Columns of whole numbers can hold the same values by chance.
        columns = [c for c in X[at, :MAX_COLUMNS].T if not np.array_equal(c, c.round(), True)]
        stored = read(list(range(len(header)))[: MAX_COLUMNS * bool(columns)])
        yield from ((column, list(stored.values())) for column in columns)


def _comparable(values: Any) -> Any:
    try:
        with np.errstate(over="ignore"):
            return np.nan_to_num(np.asarray(values, np.float32), nan=np.inf)
    except (TypeError, ValueError):
        return np.array(["" if pd.isna(value) else str(value).strip() for value in values])
