"""Recognises repeated rows: several for each participant, or copies of whole rows."""

from collections.abc import Sequence

import numpy as np

from evalspec.core.arrays import Ints
from evalspec.draft import vocabulary
from evalspec.draft.columns import FEW_VALUES, Column
from evalspec.draft.outcome import is_prediction, name_evidence
from evalspec.inference.support import MIN_CLUSTERS

# As in id, case_no, RANDID and USUBJID, and not in lipid or opioid.
_NAMED = r"(.* )?(id|ids)|\w*(?<!o)(?<!ac)(?<!lip)(?<!val)(?<!flu)id|(case|record) ?(no|num|number)"
# With fewer repeats, they are more likely to be errors, which the `duplicates` check reports.
_MAX_DISTINCT = 0.95
_MAX_COMPARED = 50
# If the columns were independent. It is small, because they are not.
_MAX_CHANCE_COPIES = 0.01


def repeated_identifier(columns: Sequence[Column]) -> Column | None:
    """By its name, or else because its rows are adjacent and share other columns' values."""
    possible = [
        column
        for column in columns
        if MIN_CLUSTERS <= column.n_values < _MAX_DISTINCT * column.n_given
        if column.n_given >= _MAX_DISTINCT * len(column.cells)
        if not (column.has_fractions or is_prediction(column))
    ]
    # An identifier with few values is of a category, such as a treatment or a ward.
    named = (c for c in possible if c.is_called("id") or c.n_values > FEW_VALUES)
    return next((column for column in named if column.is_called(_NAMED)), None) or next(
        (column for column in possible if _heads_records(column, columns)), None
    )


def _heads_records(column: Column, others: Sequence[Column]) -> bool:
    measured = column.mentions(f"{vocabulary.DESCRIPTIVE}|{vocabulary.BOOKKEEPING}")
    if measured or name_evidence(column) or column.n_values <= FEW_VALUES:
        return False
    if np.count_nonzero(np.diff(_codes(column))) > column.n_values:
        return False
    # Bands of a sorted measurement are constant too, but they come in order.
    shuffled = (
        other
        for other in others[:_MAX_COMPARED]
        if np.count_nonzero(np.diff(_codes(other))) > 2 * other.n_values
    )
    return any(is_constant_within(other, column) for other in shuffled)


def n_copies(columns: Sequence[Column]) -> int:
    """Rows that repeat an earlier one, if the columns are too detailed for that to be chance."""
    if not 0 < len(columns) <= _MAX_COMPARED:
        return 0
    n = min(len(column.cells) for column in columns)
    codes = np.column_stack([_codes(column)[:n] for column in columns])
    agreement = np.prod([np.square(np.bincount(own) / n).sum() for own in codes.T])
    return n - len(np.unique(codes, axis=0)) if agreement * n**2 < _MAX_CHANCE_COPIES else 0


def is_constant_within(column: Column, groups: Column) -> bool:
    n = min(len(column.cells), len(groups.cells))
    group, value = _codes(groups)[:n], _codes(column)[:n]
    return len(np.unique(group * (value.max() + 1) + value)) == len(np.unique(group))


def _codes(column: Column) -> Ints:
    return column.cells.categories().codes.astype(np.int64)
