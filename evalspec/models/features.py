"""Columns as a matrix for an estimator. All that is learned comes from the training rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from evalspec.core import weights
from evalspec.core.arrays import Floats, Ints, one_hot
from evalspec.core.messages import Message, advise
from evalspec.core.prose import quote
from evalspec.data.cells import Cells, Levels, read_levels
from evalspec.data.codes import refuse_codes
from evalspec.data.numbers import not_numbers, parse_numbers
from evalspec.models.splines import MIN_KNOTS, nonlinear_terms, place_knots

# Text beside more distinct numbers than this is a flaw in a column of numbers. Beside fewer, as
# with chromosomes, the column is categorical.
MAX_NUMERIC_CATEGORIES = 30
MAX_DENSE_COLUMNS = 200
# With this share of its cells filled, a matrix is fitted several times faster as a dense one.
DENSE_SHARE = 0.25


class Preparation(NamedTuple):
    """What is learned about the numeric predictors from a training set, by their positions."""

    # Of those that have missing values.
    medians: dict[int, float]
    # Those that are missing in the training set, and so get an indicator.
    indicated: list[int]
    knots: dict[int, Floats]


@dataclass(frozen=True)
class Features:
    numbers: Floats
    # Codes in the sorted order of the values, with one for a missing value.
    categories: Ints
    numeric_names: list[str]
    categorical_names: list[str]
    warnings: list[str]
    scaled: bool = True
    # Sparse matrices that need no encoding, each with its description.
    blocks: Sequence[tuple[Any, str]] = ()
    # Sampling weights, for the medians, means and standard deviations.
    weight: Floats | None = None
    # For each categorical predictor, the level that each code stands for.
    level_labels: Sequence[Sequence[str]] = ()
    # By numeric predictor: the number of its spline's knots, or their positions.
    splines: Mapping[str, int | Sequence[float]] = field(default_factory=dict)
    # A level with fewer training rows gets no column, unless it is the most frequent.
    min_level_rows: int = 1

    @property
    def inputs(self) -> list[str]:
        categories = (f"{name} (one-hot)" for name in self.categorical_names)
        numbers = (
            f"{name} (restricted cubic spline)" if name in self.splines else name
            for name in self.numeric_names
        )
        return [*numbers, *categories, *(what for _, what in self.blocks)]

    @property
    def width(self) -> int:
        """At most this many columns, once encoded."""
        ready = sum(int(matrix.shape[1]) for matrix, _ in self.blocks)
        ready += sum(k if isinstance(k, int) else len(k) for k in self.splines.values())
        return 2 * len(self.numeric_names) + int((self.categories.max(axis=0) + 1).sum()) + ready

    def with_numbers(self, more: Mapping[str, Floats]) -> "Features":
        numbers = np.column_stack([self.numbers, *more.values()])
        return replace(self, numbers=numbers, numeric_names=[*self.numeric_names, *more])

    def encode(self, train: Ints, test: Ints, allow_sparse: bool) -> tuple[Any, Any]:
        """Median imputation with indicators, scaling of numbers, one-hot encoding of the rest."""
        from scipy import sparse

        as_sparse = (
            allow_sparse
            and bool(self.categorical_names or self.blocks)
            and self.width > MAX_DENSE_COLUMNS
            and sum(matrix.nnz for matrix, _ in self.blocks)
            < DENSE_SHARE * self.width * len(self.numbers)
        )
        blocks: list[Any] = [self._encoded_numbers(train, test)] if self.numeric_names else []
        for codes in self.categories.T:
            sizes = np.bincount(codes[train], minlength=codes.max() + 1)
            seen = sizes >= min(self.min_level_rows, sizes.max() or 1)
            column = np.where(seen, np.cumsum(seen) - 1, -1)
            blocks.append(
                tuple(
                    _indicators(column[codes[rows]], seen.sum(), as_sparse)
                    for rows in (train, test)
                )
            )
        for matrix, _ in self.blocks:
            sides = matrix[train], matrix[test]
            blocks.append(sides if as_sparse else (sides[0].toarray(), sides[1].toarray()))
        stack = partial(sparse.hstack, format="csr") if as_sparse else np.hstack
        alone = len(blocks) == 1 and not as_sparse
        training, testing = blocks[0] if alone else map(stack, zip(*blocks, strict=True))
        return training, testing

    @property
    def learns_from_rows(self) -> bool:
        """Whether `prepare` depends on the training set."""
        placed = any(isinstance(knots, int) for knots in self.splines.values())
        return placed or bool(np.isnan(self.numbers.sum()))

    def prepare(self, train: Ints) -> Preparation:
        found, weight = Preparation({}, [], {}), weights.at(self.weight, train)
        for column in np.flatnonzero(np.isnan(self.numbers.sum(axis=0))).tolist():
            values = self.numbers[train, column]
            known = ~np.isnan(values)
            median = weights.median(values[known], weights.at(weight, known)) if known.any() else 0
            found.medians[column] = float(median)
            found.indicated.extend([column] * (not known.all()))
        for name, wanted in self.splines.items():
            column = self.numeric_names.index(name)
            knots = (
                place_knots(weights.repeated(self.numbers[train, column], weight), wanted)
                if isinstance(wanted, int)
                else np.array(wanted)
            )
            if len(knots) >= MIN_KNOTS:
                found.knots[column] = knots
        return found

    def expanded(self, learned: Preparation, rows: Ints) -> Floats:
        """By row: the imputed numbers, the indicators of missing ones, and the nonlinear terms."""
        columns = self.numbers.T.take(rows, axis=1)
        more = [1.0 * np.isnan(columns[column]) for column in learned.indicated]
        for column, median in learned.medians.items():
            columns[column, np.isnan(columns[column])] = median
        for column, knots in learned.knots.items():
            more += nonlinear_terms(columns[column], knots)
        return np.vstack([columns, *more]) if more else columns

    def _encoded_numbers(self, train: Ints, test: Ints) -> tuple[Floats, Floats]:
        """In NumPy, because scikit-learn's transformers take longer than a regression does."""
        learned, weight = self.prepare(train), weights.at(self.weight, train)
        training, testing = (self.expanded(learned, rows) for rows in (train, test))
        if self.scaled:
            from evalspec.models.standardise import standardise  # slow to import

            standardise(training, testing, weights.or_ones(weight, len(train)))
        return training.T, testing.T


def _indicators(column: Ints, width: int, as_sparse: bool) -> Any:
    from scipy import sparse

    if not as_sparse:
        return one_hot(column, width)
    rows = np.flatnonzero(column >= 0)
    return sparse.csr_matrix((np.ones(len(rows)), (rows, column[rows])), (len(column), width))


@dataclass(frozen=True)
class RawColumns:
    """For an estimator that does its own encoding."""

    frame: Any

    @classmethod
    def of(cls, columns: Sequence[Cells], categorical: Collection[str]) -> "RawColumns":
        import pandas as pd

        found: dict[str, Any] = {}
        for cells in columns:
            numbers, is_text = parse_numbers(cells)
            if is_text.any() or cells.name in categorical:
                found[cells.name] = cells.text().to_pylist()
            else:
                refuse_codes(cells, numbers)
                found[cells.name] = numbers
        return cls(pd.DataFrame(found))

    @property
    def inputs(self) -> list[str]:
        return list(self.frame.columns)

    @property
    def width(self) -> int:
        return len(self.inputs)

    def encode(self, train: Ints, test: Ints, allow_sparse: bool) -> tuple[Any, Any]:
        return self.frame.iloc[train], self.frame.iloc[test]


def read_features(
    columns: Sequence[Cells], n: int, strict: bool = True, categorical: Collection[str] = ()
) -> Features:
    """Unless `strict`, text among many numbers is taken for missing values."""
    numbers: dict[str, Floats] = {}
    categories: dict[str, Levels] = {}
    warnings = []
    for cells in columns:
        if cells.name in categorical:
            categories[cells.name] = read_levels(cells)
            continue
        values, is_text = parse_numbers(cells)
        many = is_text.any() and len(np.unique(values[~np.isnan(values)])) > MAX_NUMERIC_CATEGORIES
        if not is_text.any() or (many and not strict):
            if strict:
                refuse_codes(cells, values)
            numbers[cells.name] = values
            if (missing := int(np.isnan(values).sum())) > len(values) / 2:
                warnings.append(
                    f"The predictor {quote(cells.name)} is missing in {missing:,} of "
                    f"{len(values):,} observations."
                )
        elif many:
            raise not_numbers(cells, is_text, "Keep one number in each cell of a numeric feature")
        else:
            if not np.isnan(values).all():
                warnings.append(
                    Message(
                        f"The predictor {quote(cells.name)} mixes numbers with text, so it was "
                        "treated as categorical.",
                        advise("If the text marks missing values, list it under `missing`."),
                    )
                )
            categories[cells.name] = read_levels(cells)
    return Features(
        np.array(list(numbers.values()), np.float64).reshape(len(numbers), n).T,
        np.array([own.codes for own in categories.values()], np.intp).reshape(len(categories), n).T,
        list(numbers),
        list(categories),
        warnings,
        level_labels=[own.labels for own in categories.values()],
    )
