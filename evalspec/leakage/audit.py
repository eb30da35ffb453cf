"""What a check is given, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from evalspec.arrays import Ints, Mask
from evalspec.axes.axis import BoundAxis
from evalspec.data.dataset import Dataset
from evalspec.results.records import Finding
from evalspec.spec.study import Task
from evalspec.splits.folds import TEST, TRAIN, VALIDATION, Folds


@dataclass(frozen=True)
class Audit:
    """One split of one task."""

    task: str
    split: str
    spec: Task
    dataset: Dataset
    axes: Mapping[str, BoundAxis]
    folds: Folds
    # Some model was trained on this split, by evalspec or elsewhere.
    trained: bool

    @property
    def primary(self) -> bool:
        return self.split == self.spec.split_names[0]

    @property
    def by(self) -> list[str]:
        """The axes that the split promises to keep apart."""
        return self.spec.splits[self.split].by if self.spec.splits else []

    @property
    def has_training_rows(self) -> bool:
        folds = range(self.folds.n_folds)
        return any(np.isin(self.folds.roles(fold), (TRAIN, VALIDATION)).any() for fold in folds)

    @property
    def random(self) -> bool:
        split = self.spec.splits.get(self.split)
        return split is not None and split.dealt and not split.by

    def exposed(self, reach: Callable[[Mask], Mask]) -> Mask:
        """The test rows that `reach` finds from the training and validation rows of their fold."""
        found = np.zeros(len(self.dataset), np.bool_)
        for fold in range(self.folds.n_folds):
            roles = self.folds.roles(fold)
            found |= (roles == TEST) & reach((roles == TRAIN) | (roles == VALIDATION))
        return found

    def tally(self, rows: Mask) -> str:
        """How many of the test rows these are, and for a binary outcome of each class."""
        tested, y = self.folds.tested, self.dataset.y
        text = f"{rows.sum():,} of {tested.sum():,} test rows"
        if self.dataset.binary and rows.any():
            positives, negatives = (
                f"{rows[y == k].sum():,} of {tested[y == k].sum():,}" for k in (1, 0)
            )
            text += f" ({positives} positives, {negatives} negatives)"
        return text


@dataclass(frozen=True)
class Found:
    finding: Finding
    # The rows behind it.
    rows: Ints | None = None
