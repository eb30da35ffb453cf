"""Test rows that match a training row of their fold, or else only a validation row."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalspec.core.arrays import Mask
from evalspec.outcomes import Outcome
from evalspec.results.records import Severity
from evalspec.splits.folds import TEST, TRAIN, VALIDATION, Folds


@dataclass(frozen=True)
class Overlap:
    training: Mask
    validation: Mask

    @classmethod
    def of(cls, folds: Folds, matching: Callable[[Mask], Mask]) -> "Overlap":
        """`matching` gives the rows that match any of those it is given."""
        found = np.zeros((2, len(folds.test_fold)), np.bool_)
        for fold in range(folds.n_folds):
            roles = folds.roles(fold)
            for rows, role in zip(found, (TRAIN, VALIDATION), strict=True):
                if (roles == role).any():
                    rows |= (roles == TEST) & matching(roles == role)
        return cls(found[0], found[1] & ~found[0])

    def __or__(self, other: "Overlap") -> "Overlap":
        training = self.training | other.training
        return Overlap(training, (self.validation | other.validation) & ~training)

    @property
    def rows(self) -> Mask:
        return self.training | self.validation

    def graded(self, severity: Severity) -> Severity:
        """Validation rows guide choices but are not fitted, so they are never a violation."""
        if self.training.any():
            return severity
        return "warning" if self.validation.any() and severity != "info" else "info"

    def fields(self, tested: Mask, outcome: Outcome) -> dict[str, Any]:
        by_class = counts_by_class(outcome, self.training, tested) if self.training.any() else None
        return {
            "n_by_class": by_class,
            "value": float(self.training[tested].mean()),
            "n": int(self.training.sum()),
            "n_validation": int(self.validation.sum()),
        }


def counts_by_class(
    outcome: Outcome, found: Mask, among: Mask
) -> dict[str, tuple[int, int]] | None:
    classes = outcome.class_rows().items()
    return {k: (int((own & found).sum()), int((own & among).sum())) for k, own in classes} or None
