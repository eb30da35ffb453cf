"""The calibration sets on which thresholds, recalibrations and adjustments are estimated."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalspec.core.arrays import Ints, has_value, renumber
from evalspec.metrics.thresholds import CalibrationSet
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
    cluster: Ints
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
    def _sets_and_sources(self) -> list[tuple[CalibrationSet, str]]:
        return [pair for fold in range(self.folds.n_folds) for pair in self._for_fold(fold)]

    @property
    def calibration_sets(self) -> list[CalibrationSet]:
        """Empty if some test rows have nothing to learn from."""
        found = [calibration for calibration, _ in self._sets_and_sources]
        return found if all(self.known_to(own).varies(own.rows) for own in found) else []

    def known_to(self, calibration: CalibrationSet) -> Outcome:
        """The outcome, with earlier follow-up censored where this set's test period begins."""
        fold = int(self.folds.test_fold[calibration.applies_to[0]])
        return self.outcome.censored_at(self.folds.known_follow_up(fold))

    @property
    def has_adjacent_refits(self) -> bool:
        """Whether there are enough parts, each taught by the others, to leave out two at once."""
        return len(self.calibration_sets) > 2 and not self.forward

    @property
    def for_recalibration(self) -> list[CalibrationSet]:
        """In a refit, each part is also recalibrated without the part adjacent to it."""
        calibration_sets = self.calibration_sets
        if not self.refit or not self.has_adjacent_refits:
            return calibration_sets
        reduced = []
        for number, own in enumerate(calibration_sets):
            kept = ~np.isin(
                own.rows, calibration_sets[(number ^ 1) % len(calibration_sets)].applies_to
            )
            usable = self.known_to(own).varies(own.rows[kept])
            reduced.append(
                CalibrationSet(own.applies_to, own.rows[kept], own.score[kept]) if usable else own
            )
        return reduced

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(source for _, source in self._sets_and_sources))

    def _for_fold(self, fold: int) -> Iterator[tuple[CalibrationSet, str]]:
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
        known = self.outcome.censored_at(self.folds.known_follow_up(fold))
        for candidate in candidates:
            if known.varies(candidate.rows):
                yield CalibrationSet(test, candidate.rows, candidate.score), candidate.source
                return
        if self.forward:
            yield CalibrationSet(test, test[:0], score[:0]), ""
            return
        clusters = renumber(self.cluster[test])
        part = assign_folds(clusters, self.outcome.take(test), CROSS_FITS, self.seed)
        parts = [(test[part == number], test[part != number]) for number in np.unique(part)]
        if all(self.outcome.varies(others) for _, others in parts):
            for own, others in parts:
                yield (
                    CalibrationSet(own, others, score[others]),
                    f"the other test data, by {CROSS_FITS}-fold cross-fitting",
                )
        else:
            others = np.flatnonzero(scored & self.folds.tested & (roles == TRAIN))
            yield CalibrationSet(test, others, score[others]), ON_OTHER_FOLDS
