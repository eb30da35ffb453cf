"""A split's folds."""

from dataclasses import dataclass

import numpy as np

from evalspec.arrays import Floats, Ints, Mask
from evalspec.results.summaries import FoldSummary

ROLES = ("train", "validation", "test", "dropped")
TRAIN, VALIDATION, TEST, DROPPED = range(len(ROLES))


@dataclass(frozen=True)
class Folds:
    n_folds: int
    # The one fold in which each row is tested, or -1.
    test_fold: Ints
    # Each row's role in the folds that do not test it.
    otherwise: Ints
    # The group that each fold leaves out, if it is one.
    names: list[str] | None = None

    @classmethod
    def testing(cls, test_fold: Ints, names: list[str] | None = None) -> "Folds":
        """Cross-validation: a row trains in every other fold, unless no fold tests it."""
        otherwise = np.where(test_fold >= 0, TRAIN, DROPPED).astype(np.int8)
        return cls(int(test_fold.max()) + 1, test_fold, otherwise, names)

    @classmethod
    def holding_out(cls, roles: Ints) -> "Folds":
        return cls(1, np.where(roles == TEST, 0, -1), roles.astype(np.int8))

    @property
    def tested(self) -> Mask:
        return self.test_fold >= 0

    def roles(self, fold: int) -> Ints:
        return np.where(self.test_fold == fold, np.int8(TEST), self.otherwise)

    def rows(self, fold: int, role: int) -> Ints:
        return np.flatnonzero(self.roles(fold) == role)

    def summarise(self, y: Floats, binary: bool) -> list[FoldSummary]:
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
                    n_test_positive=int(y[roles == TEST].sum()) if binary else None,
                )
            )
        return summaries
