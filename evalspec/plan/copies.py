"""The columns on which a task's rows are compared, to find copies that no id reveals."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from evalspec.axes.copies import Column, Copies, find_copies
from evalspec.axes.relation import connected_groups
from evalspec.axes.rounding import Rounding, has_fractions, own_rounding, roundings
from evalspec.checks.duplicates import Duplicates
from evalspec.checks.predictors import listed_predictors
from evalspec.core.arrays import Floats, Ints
from evalspec.core.errors import EvalspecError
from evalspec.data.cells import Cells
from evalspec.data.numbers import parse_numbers
from evalspec.models.bound import BoundModel
from evalspec.models.context import Context
from evalspec.plan.plan import TaskPlan
from evalspec.spec.fitted import Built, KmerModel, OnFeatures, PwmModel

# Signs of rounding are sought in this much of a table.
MAX_ROWS_PROBED, MAX_COLUMNS_PROBED = 50_000, 8


def with_copies(plan: TaskPlan) -> TaskPlan:
    """Copies of one record are resampled together, as rows with one id are."""
    copies = copied_rows(plan.context, plan.models)
    plan = replace(plan, copies=copies)
    return (
        replace(plan, clustering=plan.clustering_without()) if copies and copies.n_surplus else plan
    )


def copied_rows(context: Context, models: Mapping[str, BoundModel]) -> Copies | None:
    """By the predictors of the fitted models, or with none by the fixed scores."""
    dataset, declared = context.dataset, context.task.all_axes()
    groupings = [
        connected_groups([axis.relation], len(dataset))
        for name, axis in context.axes.items()
        if (declared[name].kind, declared[name].role) == ("group", "dependence")
    ]
    groupings += [] if dataset.same_id is None else [dataset.same_id]
    find = partial(find_copies, y=dataset.outcome.identity, groupings=groupings)
    listed = listed_predictors(context, Duplicates)
    if names := sorted(set(_predictors(context) if listed is None else listed)):
        columns = [partial(_values, dataset.cells(name), len(names) > 2) for name in names]
        return max([find(columns), *_rounded(find, columns, len(dataset))], key=_surplus)
    scores: list[Column] = [
        column.take
        for _, model in sorted(models.items())
        if model.fixed and model.scores and not dataset.outcome_columns
        for column in next(iter(model.scores.values()))[0].score.reshape(len(dataset), -1).T
    ]
    return replace(find(scores), by_scores=True) if scores else None


def _surplus(copies: Copies) -> tuple[int, int]:
    """Rows that are equal after rounding, if only by chance, rule out an all-clear."""
    return copies.n_surplus, copies.n_coincident


def _rounded(
    find: Callable[[Sequence[Column]], Copies], columns: Sequence[Column], n_rows: int
) -> Iterator[Copies]:
    """The copies under each rounding that some rows show signs of."""
    rows = np.arange(n_rows)
    some = rows[:: -(-n_rows // MAX_ROWS_PROBED)]
    probed = (column(some) for column in columns[: 10 * MAX_COLUMNS_PROBED])
    fractional = list(islice((v for v in probed if has_fractions(v)), MAX_COLUMNS_PROBED))
    if len(columns) < 3 or not fractional:
        return
    each = any(own_rounding(values) is not values for values in fractional)
    for rounding in [*roundings(fractional), *[own_rounding] * each]:
        found = find([partial(_after, rounding, column, rows) for column in columns])
        # One column alone may show round values because people prefer to write them.
        if found.n_surplus or rounding is not own_rounding:
            yield replace(found, rounded=True)


def _after(rounding: Rounding, column: Column, every: Ints, rows: Ints) -> Floats:
    """Codes and counts stay as they are."""
    values = column(every)
    return (rounding(values) if has_fractions(values) else values)[rows]


def _predictors(context: Context) -> Iterator[str]:
    for name, model in context.task.entries.items():
        yield from context.features.get(name, ())
        if isinstance(model, OnFeatures):
            yield from (feature.column for feature in model.features if isinstance(feature, Built))
        if isinstance(model, KmerModel | PwmModel):
            yield model.column


def _values(cells: Cells, single: bool, rows: Ints) -> Floats:
    """Numbers as numbers, so that 1.0 equals 1, and text by its sorted order.

    With `single`, fractions are in single precision, in which one copy may have been stored.
    """
    cells = cells.take(rows)
    try:
        numbers, is_text = parse_numbers(cells)
        if not is_text.any():
            fractional = single & (numbers > np.floor(numbers))
            return np.where(fractional, (numbers * fractional).astype(np.float32), numbers)
    except EvalspecError:
        # Whether such a cell is an error is for the model that reads it to say.
        pass
    found = cells.categories()
    ranks = np.unique(np.array(found.values, object), return_inverse=True)[1]
    return np.where(found.among(cells.missing_values), np.nan, ranks)[found.codes]
