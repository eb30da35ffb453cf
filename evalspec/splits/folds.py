"""A split's folds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from evalspec.core.arrays import Floats, Ints, Mask, renumber
from evalspec.outcomes import Outcome
from evalspec.results.summaries import FoldSummary

ROLES = ("train", "validation", "test", "dropped")
TRAIN, VALIDATION, TEST, DROPPED = range(len(ROLES))


@dataclass(frozen=True)
class Folds:
    n_folds: int
    # The one fold in which each row is tested, or -1.
    test_fold: Ints
    # Each row's role in the folds that do not test it: in all alike, or with a row for each fold.
    otherwise: Ints
    # The group that each fold leaves out, if it is one.
    names: Sequence[str] | None = None
    # How many rows are dropped from some fold, by the reason.
    excluded: dict[str, int] = field(default_factory=dict)
    # The groups that were assigned, if any were.
    groups: Ints | None = None
    description: str = "the whole table"
    # For a time to event that is split by time: see `known_follow_up`.
    follow_up: Sequence[Floats] = ()

    @classmethod
    def testing(cls, test_fold: Ints, n_folds: int, names: Sequence[str] | None = None) -> "Folds":
        """Cross-validation: a row trains in every other fold, unless no fold tests it."""
        return cls(
            n_folds, test_fold, np.where(test_fold >= 0, TRAIN, DROPPED).astype(np.int8), names
        )

    @classmethod
    def holding_out(cls, roles: Ints) -> "Folds":
        return cls.of_roles([roles])

    @classmethod
    def of_roles(cls, by_fold: Sequence[Ints]) -> "Folds":
        test_fold = np.full(len(by_fold[0]), -1)
        for fold, roles in enumerate(by_fold):
            test_fold[roles == TEST] = fold
        return cls(len(by_fold), test_fold, np.array(by_fold, np.int8))

    @property
    def tested(self) -> Mask:
        return self.test_fold >= 0

    def roles(self, fold: int) -> Ints:
        otherwise = self.otherwise if self.otherwise.ndim == 1 else self.otherwise[fold]
        # Arithmetic, since `np.where` is slow on a mask with no pattern.
        roles: Ints = otherwise + (self.test_fold == fold) * (np.int8(TEST) - otherwise)
        return roles

    def role_at(self, fold: Ints, row: Ints) -> Ints:
        otherwise = self.otherwise[row] if self.otherwise.ndim == 1 else self.otherwise[fold, row]
        return np.where(self.test_fold[row] == fold, TEST, otherwise)

    def rows(self, fold: int, role: int) -> Ints:
        return np.flatnonzero(self.roles(fold) == role)

    def known_follow_up(self, fold: int) -> Floats | None:
        """How much of each earlier observation's follow-up precedes the fold's test period."""
        return self.follow_up[fold] if self.follow_up else None

    @cached_property
    def cross_validates(self) -> bool:
        """Whether folds train one another's models. In a split forward in time they do not."""
        return any((self.test_fold[self.rows(k, TRAIN)] > k).any() for k in range(self.n_folds - 1))

    def refit_rows(self, number: int, clusters: Ints) -> tuple[Ints, Ints]:
        """The training and test observations of a refit that shows how much training matters.

        Under cross-validation, it leaves out a pair of adjacent folds, and scores both. Forward in
        time, or with only two folds, it leaves out every second training cluster.
        """
        if not self.refits_adjacent_folds:
            train = self.rows(number, TRAIN)
            return train[renumber(clusters[train]) % 2 == 0], self.refit_test_rows(number)
        return self._trained_with_next(2 * number), self.refit_test_rows(number)

    def refit_test_rows(self, number: int) -> Ints:
        """With an odd number of folds, the last pairs with the first, and scores only itself."""
        refit_of_rows = self.test_fold // 2 if self.refits_adjacent_folds else self.test_fold
        return np.flatnonzero(refit_of_rows == number)

    def _trained_with_next(self, fold: int) -> Ints:
        following = self.roles((fold + 1) % self.n_folds)
        return np.flatnonzero((self.roles(fold) == TRAIN) & (following == TRAIN))

    @cached_property
    def refits_adjacent_folds(self) -> bool:
        shared = (len(self._trained_with_next(fold)) for fold in range(0, self.n_folds, 2))
        return self.cross_validates and all(shared)

    @property
    def n_refits(self) -> int:
        """A single hold-out has none: its interval describes the one model that was fitted."""
        if self.n_folds == 1:
            return 0
        return (self.n_folds + 1) // 2 if self.refits_adjacent_folds else self.n_folds

    def counted(self, reason: str, rows: Mask) -> "Folds":
        n = self.excluded.get(reason, 0) + int(np.count_nonzero(rows))
        return replace(self, excluded=self.excluded | {reason: n}) if n else self

    def without(self, reason: str, rows: Mask) -> "Folds":
        """Drop rows from every fold."""
        rows = rows & (self.tested | np.atleast_2d(self.otherwise != DROPPED).any(axis=0))
        otherwise = np.where(rows, np.int8(DROPPED), self.otherwise)
        kept = replace(self, test_fold=np.where(rows, -1, self.test_fold), otherwise=otherwise)
        return kept.counted(reason, rows)

    def revised(self, revise: Callable[[Ints, int], Ints], reason: str) -> "Folds":
        """With new roles in each fold. `reason` is that of any row which they drop."""
        by_fold, lost = [], np.zeros(len(self.test_fold), np.bool_)
        for fold in range(self.n_folds):
            by_fold.append(revise(self.roles(fold), fold).astype(np.int8))
            lost |= (by_fold[-1] == DROPPED) & (self.roles(fold) != DROPPED)
        new = Folds.of_roles(by_fold)
        return replace(self, test_fold=new.test_fold, otherwise=new.otherwise).counted(reason, lost)

    def summarise(self, outcome: Outcome) -> list[FoldSummary]:
        summaries = []
        for fold in range(self.n_folds):
            roles = self.roles(fold)
            sizes = [int(np.count_nonzero(roles == role)) for role in range(len(ROLES))]
            summaries.append(
                FoldSummary(
                    fold=fold,
                    name=self.names[fold] if self.names else None,
                    n_train=sizes[TRAIN],
                    n_validation=sizes[VALIDATION],
                    n_test=sizes[TEST],
                    n_dropped=sizes[DROPPED],
                    n_test_positive=outcome.take(roles == TEST).n_positive,
                )
            )
        return summaries
