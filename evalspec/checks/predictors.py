"""The columns that a check compares between rows, for which no model need be declared."""

import numpy as np
from pydantic import Field

from evalspec.axes.interpolated import MIN_COLUMNS, informative_columns
from evalspec.checks.audit import Audit
from evalspec.core.arrays import Floats, Ints
from evalspec.core.errors import EvalspecError
from evalspec.data.numbers import parse_numbers
from evalspec.models.context import Context
from evalspec.spec.block import Texts
from evalspec.spec.leakage import CheckOptions

MIN_EXAMINED, MAX_DISTANCES = 200, 30_000_000
IMPRECISE = "There are too few rows, independent numeric predictors or digits for this check."


class OnPredictors(CheckOptions):
    features: Texts | None = Field(
        None,
        description="Columns or patterns to compare, in place of the predictors of the models.",
    )

    @property
    def predictors(self) -> list[str]:
        return self.features or []


def listed_predictors(context: Context, block: type[OnPredictors]) -> list[str] | None:
    """None where no entry has `features`."""
    keys = [key for key, entry in context.task.check_entries(block) if entry.features is not None]
    return [name for key in keys for name in context.suspects.get(key, ())] if keys else None


def predictors_of(audit: Audit, block: type[OnPredictors]) -> list[str]:
    listed = listed_predictors(audit.context, block)
    of_models = (name for own in audit.context.features.values() for name in own)
    return list(dict.fromkeys(of_models if listed is None else listed))


def measurements(audit: Audit, names: list[str]) -> tuple[Floats, Ints]:
    """The informative numeric columns, and the rows that have them all, in order of their values.

    With too few such columns there are no rows.
    """
    each = (numbers_of(audit, name) for name in sorted(names))
    columns = [own for own in each if own is not None and np.isfinite(own).mean() >= 0.9]
    if len(columns) >= MIN_COLUMNS:
        values = np.column_stack(columns)
        rows = np.flatnonzero(np.isfinite(values).all(axis=1))
        if len(kept := informative_columns(values[rows])) >= MIN_COLUMNS:
            rows = rows[np.lexsort(values[rows][:, kept[:8]].T)]
            return values[rows][:, kept], rows
    return np.empty((0, 0)), np.empty(0, np.intp)


def some_of(rows: Ints, n_others: int) -> Ints:
    """Evenly spaced rows, few enough to compare with so many others in about a second."""
    most = max(MIN_EXAMINED, MAX_DISTANCES // max(n_others, 1))
    return rows[:: max(1, -(-len(rows) // most))]


def numbers_of(audit: Audit, column: str) -> Floats | None:
    """None for a column of text."""
    try:
        numbers, is_text = parse_numbers(audit.dataset.cells(column))
    except EvalspecError:
        return None
    return None if is_text.any() else numbers
