"""Columns as categories: as strata, and where numbers are codes, such as study centres."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalspec.axes.group import group_relation
from evalspec.core.arrays import Floats, Ints, quartile_codes
from evalspec.core.errors import Key, error
from evalspec.core.messages import Message, advise
from evalspec.core.prose import listing, quote
from evalspec.data.cells import Cells
from evalspec.data.dataset import Dataset
from evalspec.data.numbers import parse_numbers
from evalspec.models.features import MAX_NUMERIC_CATEGORIES, Features, read_features
from evalspec.spec.axes import GroupAxis
from evalspec.spec.study import Task

_YEARS = 1800, 2100
SIGNIFICANCE = 0.005
# Of the variation in the outcome between a covariate's values, a line may leave this proportion.
MAX_LACK_OF_FIT = 0.25


def declared_categories(task: Task, dataset: Dataset) -> set[str]:
    """By their names in the table: those of `data.categorical`, and those of group axes."""
    axes = (axis for axis in task.all_axes().values() if isinstance(axis, GroupAxis))
    names = [*(task.data.categorical or ()), *(c for axis in axes for c in axis.columns.values())]
    return {dataset.cells(name).name for name in names}


def read_predictors(
    task: Task, dataset: Dataset, columns: Sequence[str], key: Key, adjusting: bool = False
) -> Features:
    """Unless `data.categorical` is given, numbers that may be codes are queried."""
    cells = [dataset.cells(column) for column in columns]
    features = read_features(cells, len(dataset), categorical=declared_categories(task, dataset))
    doubtful = []
    for name, values in zip(features.numeric_names, features.numbers.T, strict=True):
        levels = _few_whole_numbers(values) if task.data.categorical is None else []
        y = dataset.outcome.as_scores() if levels and adjusting else None
        if levels and (_look_like_codes(levels) or (y is not None and _defy_a_line(values, y))):
            raise error(
                f"the column {quote(name)} holds {len(levels)} whole numbers from {levels[0]} to "
                f"{levels[-1]}, which may be codes for categories. If they are, add "
                f"`categorical: [{quote(name)}]` under `data`. If they are quantities, add "
                "`categorical: []`.",
                key,
            )
        doubtful += [quote(name)] * bool(levels)
    # A category that is fitted as a line leaves confounding, whereas a predictor only does worse.
    if doubtful and adjusting:
        features.warnings.append(
            Message(
                f"The adjustment assumed a linear effect of {listing(doubtful)}, whose values are "
                "a few whole numbers.",
                advise("If these are codes, list the column under `data.categorical`."),
            )
        )
    dataset.provenance.warnings += features.warnings
    return replace(features, weight=dataset.outcome.weight)


def _few_whole_numbers(values: Floats) -> list[int]:
    """The distinct values, if they could be codes. With two, the fit is the same either way."""
    if (values[:100] % 1 > 0).any():
        return []
    levels = np.unique(values[~np.isnan(values)])
    few = 2 < len(levels) <= min(MAX_NUMERIC_CATEGORIES, len(values) / 5)
    return [int(level) for level in levels] if few and not (levels % 1).any() else []


def _defy_a_line(values: Floats, y: Floats) -> bool:
    """The lack-of-fit test: whether a linear adjustment would leave much of the confounding."""
    from scipy.special import chdtrc

    known = ~np.isnan(values + y)
    values, y = values[known], y[known] - y[known].mean()
    level = np.unique(values, return_inverse=True)[1]
    between = np.sum(np.bincount(level, y) ** 2 / np.bincount(level))
    centred = values - values.mean()
    lack, degrees = between - (centred @ y) ** 2 / (centred @ centred), level.max() - 1
    if not y.any() or lack - degrees * y.var() < MAX_LACK_OF_FIT * between:
        return False
    return bool(chdtrc(degrees, lack / y.var()) < SIGNIFICANCE)


def _look_like_codes(levels: list[int]) -> bool:
    """Large and close together, as counts and measurements seldom are, and not round like doses."""
    are_years = _YEARS[0] <= levels[0] and levels[-1] <= _YEARS[1]
    are_round = not any(level % 50 for level in levels)
    return levels[0] >= 1000 and levels[-1] < 2 * levels[0] and not (are_years or are_round)


def strata_of(cells: Cells) -> Ints:
    """A column's values, or the quartiles of one with many numbers. Missing is -1."""
    relation = group_relation(cells)
    if len(relation.names) > MAX_NUMERIC_CATEGORIES:
        numbers, is_text = parse_numbers(cells)
        if not is_text.any():
            codes = quartile_codes(np.nan_to_num(numbers, nan=np.inf))
            return np.where(np.isnan(numbers), -1, codes)
    return relation.key_of_rows()
