"""The calibration sets on which thresholds, recalibrations and adjustments are estimated."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalspec.arrays import Ints, has_value, renumber
from evalspec.metrics.thresholds import Lesson
from evalspec.models.bound import ON_VALIDATION, HeldOutScores, Tuning
from evalspec.outcomes import Outcome
from evalspec.splits.folds import TEST, TRAIN, VALIDATION, Folds
from evalspec.splits.stratified import assign_folds

CROSS_FITS = 5
# The last resort, for a fold that is one cluster.
ON_OTHER_FOLDS = "the other folds' predictions, from models trained on this fold"


@dataclass(frozen=True)
class CrossFitter:
    outcome: Outcome
    unit: Ints
    folds: Folds
    scores: HeldOutScores
    # The scores of training rows are out of sample, like those of test rows.
    fixed: bool
    seed: int
    # The test rows are a later period, so nothing may be learned from any of them.
    forward: bool = False
    # It serves a refit, which shows how much training matters: see `Folds.refit_rows`.
    refit: bool = False

    @cached_property
    def _sets_and_sources(self) -> list[tuple[Lesson, str]]:
        return [pair for fold in range(self.folds.n_folds) for pair in self._for_fold(fold)]

    @property
    def lessons(self) -> list[Lesson]:
        """Empty if some test rows have nothing to learn from."""
        found = [lesson for lesson, _ in self._sets_and_sources]
        return found if all(self.outcome.varies(lesson.rows) for lesson in found) else []

    @property
    def has_adjacent_refits(self) -> bool:
        """Whether there are enough parts, each taught by the others, to leave out two at once."""
        return len(self.lessons) > 2 and not self.forward

    @property
    def for_recalibration(self) -> list[Lesson]:
        """In a refit, each part is also recalibrated without the part adjacent to it."""
        lessons = self.lessons
        if not self.refit or not self.has_adjacent_refits:
            return lessons
        reduced = []
        for number, own in enumerate(lessons):
            kept = ~np.isin(own.rows, lessons[(number ^ 1) % len(lessons)].applies_to)
            usable = self.outcome.varies(own.rows[kept])
            reduced.append(
                Lesson(own.applies_to, own.rows[kept], own.score[kept]) if usable else own
            )
        return reduced

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(source for _, source in self._sets_and_sources))

    def _for_fold(self, fold: int) -> Iterator[tuple[Lesson, str]]:
        score, roles = self.scores.score, self.folds.roles(fold)
        scored = has_value(score)
        test = np.flatnonzero(scored & (roles == TEST))
        if not len(test):
            return
        candidates = [self.scores.tuning[fold]] if fold in self.scores.tuning else []
        for role, source in ((VALIDATION, ON_VALIDATION), (TRAIN, "the training set"))[
            : 1 + self.fixed
        ]:
            rows = np.flatnonzero(scored & (roles == role))
            candidates.append(Tuning(rows, score[rows], source))
        for candidate in candidates:
            if self.outcome.varies(candidate.rows):
                yield Lesson(test, candidate.rows, candidate.score), candidate.source
                return
        if self.forward:
            yield Lesson(test, test[:0], score[:0]), ""
            return
        units = renumber(self.unit[test])
        part = assign_folds(units, self.outcome.take(test), CROSS_FITS, self.seed)
        parts = [(test[part == number], test[part != number]) for number in np.unique(part)]
        if all(self.outcome.varies(others) for _, others in parts):
            for own, others in parts:
                yield (
                    Lesson(own, others, score[others]),
                    f"the other test data, by {CROSS_FITS}-fold cross-fitting",
                )
        else:
            others = np.flatnonzero(scored & self.folds.tested & (roles == TRAIN))
            yield Lesson(test, others, score[others]), ON_OTHER_FOLDS
