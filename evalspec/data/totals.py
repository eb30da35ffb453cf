"""A row of totals or means under a table, which would count as one far-off observation."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from evalspec.core.arrays import Floats, Ints
from evalspec.core.errors import EvalspecError, error
from evalspec.core.prose import quote
from evalspec.data.cells import Cells
from evalspec.data.numbers import parse_numbers

_TOTAL = re.compile(r"((grand|overall) )?(total|sum|mean|average|avg)s?( ?\(.*\))?[:.]?", re.I)
# These may follow a total. Alone they prove nothing: MAX is a gene.
_SPREAD = re.compile(r"median|s\.?d|st\.?d(ev)?|sem?|min(imum)?|max(imum)?|n|count", re.I)
ROWS_SEARCHED = 8
MIN_SUMMED = 5


def refuse_totals(columns: Sequence[Cells], outcome: Cells | None, kept: Ints, rows: range) -> None:
    """`rows` are one file's, and `kept` those in use. Only an `outcome` of numbers is given."""
    own = kept[(kept >= rows.start) & (kept < rows.stop)]
    last = np.sort(own[own > own.max(initial=0) - ROWS_SEARCHED])[::-1]
    labels = zip(*(cells.take(last).text().to_pylist() for cells in columns), strict=True)
    for row, texts in zip(last.tolist(), labels, strict=False):
        for cells, text in zip(columns, texts, strict=True):
            # A word that other rows have too is a category.
            if _TOTAL.fullmatch(text) and _copies(cells, rows, text) == 1:
                raise _refusal(cells, row, f"is labelled {quote(text)}")
        if not any(map(_SPREAD.fullmatch, texts)):
            break
    if outcome is None:
        return
    y = _numbers(outcome)
    for row in last.tolist():
        span, others = slice(rows.start, row + 1), (c for c in columns if c is not outcome)
        if _ends_in_total(y[span]) and any(_ends_in_total(_numbers(c)[span]) for c in others):
            raise _refusal(outcome, row, "holds the sums or means of those above it")


def _copies(cells: Cells, rows: range, text: str) -> int:
    return int(pc.sum(pc.equal(cells.text()[rows.start : rows.stop], text)).as_py())


def _numbers(cells: Cells) -> Floats:
    try:
        return parse_numbers(cells)[0]
    # A cell that cannot be read is reported where it is used, if it is.
    except EvalspecError:
        return np.full(len(cells), np.nan)


def _ends_in_total(numbers: Floats) -> bool:
    last, above = numbers[-1], numbers[:-1][~np.isnan(numbers[:-1])]
    # Among a few distinct values, such as -1, 0 and 1, one is often the sum by chance.
    if len(above) < MIN_SUMMED or last in above:
        return False
    is_sum = abs(last - above.sum()) <= 1e-3 * abs(last)
    return bool(is_sum or abs(last - above.mean()) <= 1e-4 * above.std())


def _refusal(cells: Cells, row: int, sign: str) -> EvalspecError:
    return error(
        f"this row at the end of the table {sign}, so it looks like a summary row. "
        "Delete it, or exclude it with `where`. If it is an observation, move it further up.",
        place=cells.place(row),
    )
