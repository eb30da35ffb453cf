"""A spec's split as a cross-validator for scikit-learn."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import joblib
import numpy as np
import pandas as pd

from evalspec.core.arrays import Floats, Ints
from evalspec.core.errors import error
from evalspec.core.prose import listing, quote, suggest
from evalspec.core.threads import Executor
from evalspec.data.row_order import in_table_order, same_order
from evalspec.data.tables import Table
from evalspec.plan.bind import split_task
from evalspec.plan.validate import validate
from evalspec.spec.document import SpecInput
from evalspec.splits.folds import TEST, TRAIN, Folds

_NOT_CENSORED = (
    "A cross-validator gives only row numbers, so its training rows keep their follow-up from "
    "after the start of the test period. Before fitting, censor them at the times that the "
    "splitter's `censor_at()` yields for each fold."
)


@dataclass(frozen=True)
class Splitter:
    """A scikit-learn cross-validator, made by `evalspec.splitter`, which has an example."""

    name: str
    # The folds of each repeat.
    repeats: Sequence[Folds] = field(repr=False)
    # Where each evaluated row is in the table, and the table's length.
    rows: Ints = field(repr=False)
    n_read: int
    table: Table = field(repr=False)
    y: Floats = field(repr=False)
    # In a stacked table of imputations: `rows` for each of the others.
    further_rows: Sequence[Ints] = field(default=(), repr=False)
    # Digests of each X accepted. A permutation test passes it again with shuffled outcomes.
    accepted: set[str] = field(default_factory=set, repr=False, compare=False)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds in all repeats. The parameters are scikit-learn's, and ignored."""
        return sum(folds.n_folds for folds in self.repeats)

    def split(
        self, X: Any = None, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[Ints, Ints]]:
        """Yield the training and test indices of each fold, repeat after repeat.

        Parameters
        ----------
        X, y, groups : array-like, optional
            The table's rows in their stored order: all, or only those that the spec includes.
            They are used to check that order, and do not change the folds.

        Yields
        ------
        train, test : ndarray
            Positions in `X`. Validation rows and excluded rows are in neither. In a stacked table
            of imputations, all of a person's imputations are on the same side.
        """
        n = self.n_read if X is None else X.shape[0] if hasattr(X, "shape") else len(X)
        if n not in (self.n_read, len(self.rows)):
            sizes = listing(dict.fromkeys((f"{self.n_read:,}", f"{len(self.rows):,}")), "or")
            raise error(
                f"X has {n:,} rows, and the split is of {sizes}. Pass the spec's rows, in order."
            )
        rows = self.rows if n == self.n_read else np.argsort(np.argsort(self.rows))
        self._check_order(X, y, groups, rows)
        stacked = np.array([rows, *(self.further_rows if n == self.n_read else ())])
        for folds in self.repeats:
            for fold in range(folds.n_folds):
                yield (
                    np.sort(stacked[:, folds.rows(fold, TRAIN)], axis=None),
                    np.sort(stacked[:, folds.rows(fold, TEST)], axis=None),
                )

    def censor_at(self) -> Iterator[Floats]:
        """Yield, for each fold, the time at which to censor each row of the table.

        In a split by time, a model must not learn from follow-up after the start of the test
        period. The time is infinite for rows that need no censoring.
        """
        for folds in self.repeats:
            for fold in range(folds.n_folds):
                limits = np.full(self.n_read, np.inf)
                if (known := folds.known_follow_up(fold)) is not None:
                    limits[np.array([self.rows, *self.further_rows])] = known
                yield limits

    def _check_order(self, X: Any, y: Any, groups: Any, rows: Ints) -> None:
        if X is not None and (digest := joblib.hash(X)) in self.accepted:
            return
        given = (X, groups.to_frame() if isinstance(groups, pd.Series) else None)
        orders = [in_table_order(part, rows, self.table, self.rows) for part in given]
        if False in orders or (not orders[0] and self._shuffled_outcomes(y, rows)):
            raise error(
                "X is not in the table's order, so the folds would hold the wrong rows. Restore "
                "the order, or pass the reordered table to `splitter` as `data`."
            )
        if X is not None and (orders[0] or y is not None):
            self.accepted.add(digest)

    def _shuffled_outcomes(self, y: Any, rows: Ints) -> bool:
        """Values as frequent as the outcome's are taken to be it, however they are spelled."""
        if y is None or np.ndim(y) != 1:
            return False
        # scikit-survival's outcome holds the statuses, and then the times.
        if fields := np.asarray(y).dtype.names:
            y = y[fields[-1]]
        # Where most values are distinct, their frequencies say nothing.
        if 2 * len(np.unique(self.y)) > len(self.y):
            return same_order(np.asarray(y)[rows], self.y) is False
        given, own = pd.factorize(np.asarray(y)[rows])[0] + 1, pd.factorize(self.y)[0] + 1
        alike = sorted(np.bincount(given)) == sorted(np.bincount(own))
        return alike and not np.array_equal(given, own)


def make_splitter(
    spec: SpecInput,
    split: str | None,
    task: str | None,
    data: pd.DataFrame | None,
    executor: Executor,
) -> Splitter:
    validated = validate(spec, data, splits_only=True)
    tasks = validated.document.tasks
    task = next(iter(tasks)) if task is None and len(tasks) == 1 else task
    if task not in tasks:
        raise error(f"name one `task`. {suggest(task or '', tasks)}")
    splits = tasks[task].splits
    split = next(iter(splits), "") if split is None else split
    if split not in splits:
        raise error(f"the spec has no split {quote(split)}. {suggest(split, splits)}")
    if splits[split].bootstrap:
        raise error(f"{quote(split)} is a bootstrap split, which has no test sets. Name another.")
    with validated.document.locating(task):
        bound = split_task(validated, task, executor)
    dataset = bound.dataset
    table, n_read = dataset.sources.tables[0], dataset.provenance.n_read
    repeats, (rows, *further) = (
        bound.repeats.get(split) or [bound.splits[split]],
        dataset.stacked_rows,
    )
    if repeats[0].follow_up:
        warnings.warn(_NOT_CENSORED, stacklevel=3)
    return Splitter(split, repeats, rows, n_read, table, dataset.outcome.as_recorded(), further)
