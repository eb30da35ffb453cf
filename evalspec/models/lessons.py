"""The rows from which a threshold, a recalibration or an adjustment may be learned."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalspec.arrays import Floats, Ints, has_value, renumber
from evalspec.metrics.thresholds import Lesson
from evalspec.models.held_out import ON_VALIDATION, HeldOutScores, Tuning
from evalspec.splits.folds import TEST, TRAIN, VALIDATION, Folds
from evalspec.splits.packing import deal_evenly

CROSS_FITS = 5


@dataclass(frozen=True)
class Teacher:
    y: Floats
    categorical: bool
    unit: Ints
    folds: Folds
    scores: HeldOutScores
    # The scores of training rows are as honest as those of test rows.
    fixed: bool
    seed: int

    @cached_property
    def _taught(self) -> list[tuple[Lesson, str]]:
        return [pair for fold in range(self.folds.n_folds) for pair in self._for_fold(fold)]

    @property
    def lessons(self) -> list[Lesson]:
        """Empty if some test rows have nothing to learn from."""
        found = [lesson for lesson, _ in self._taught]
        return found if all(self._instructive(lesson.rows) for lesson in found) else []

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(source for _, source in self._taught))

    def _for_fold(self, fold: int) -> Iterator[tuple[Lesson, str]]:
        score, roles = self.scores.score, self.folds.roles(fold)
        scored = has_value(score)
        test = np.flatnonzero(scored & (roles == TEST))
        if not len(test):
            return
        offers = [self.scores.tuning[fold]] if fold in self.scores.tuning else []
        honest = scored if self.fixed else scored & self.folds.tested
        training = "training rows" if self.fixed else "other folds' held-out predictions"
        for rows, source in (
            (scored & (roles == VALIDATION), ON_VALIDATION),
            (honest & (roles == TRAIN), training),
        ):
            offers.append(Tuning(np.flatnonzero(rows), score[rows], source))
        for offer in offers:
            if self._instructive(offer.rows):
                yield Lesson(test, offer.rows, offer.score), offer.source
                return
        part = deal_evenly(
            renumber(self.unit[test]), self.y[test], self.categorical, CROSS_FITS, self.seed
        )
        for number in np.unique(part):
            others = test[part != number]
            source = f"the other test units, in {CROSS_FITS} parts"
            yield Lesson(test[part == number], others, score[others]), source

    def _instructive(self, rows: Ints) -> bool:
        return len(rows) > 0 and bool(np.ptp(self.y[rows]) > 0)
