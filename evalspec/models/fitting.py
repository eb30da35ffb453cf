"""Fits an estimator on one fold's training rows and scores its test rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evalspec.arrays import Floats, Ints, renumber
from evalspec.models.features import Features
from evalspec.splits.packing import pack

INNER_FOLDS = 3
# From strong to weak, so that a tie goes to the simpler model.
PENALTIES = (1e4, 1e3, 100.0, 10.0, 1.0, 0.1, 0.01)
MOST_DENSE_CELLS = 500_000_000


@dataclass(frozen=True)
class Learner:
    estimator: Any
    features: Features
    y: Floats
    binary: bool
    # The parameter that inner folds choose, if any: C or alpha.
    penalty: str | None

    @property
    def fits_per_fold(self) -> int:
        return 1 + (INNER_FOLDS * len(PENALTIES) if self.penalty else 0)

    @property
    def takes_sparse(self) -> bool:
        from sklearn.utils import get_tags

        return bool(get_tags(self.estimator).input_tags.sparse)

    @property
    def thread_safe(self) -> bool:
        """libsvm and liblinear draw from one random generator for the whole process."""
        is_svm = type(self.estimator).__module__.startswith("sklearn.svm")
        return not is_svm and getattr(self.estimator, "solver", None) != "liblinear"

    def predict_fold(self, train: Ints, test: Ints, groups: Ints, seed: int) -> Floats:
        """`groups` are kept whole in the inner folds."""
        strength = self._tune(train, groups, seed) if self.penalty else None
        training, testing = self.features.encode(train, test, self.takes_sparse)
        return self._fit_and_score(training, self.y[train], testing, strength, seed)

    def _tune(self, train: Ints, groups: Ints, seed: int) -> float:
        """The penalty with the least inner log loss or squared error; 1 if none can be tried."""
        shares = np.full(INNER_FOLDS, 1 / INNER_FOLDS)
        part = pack(renumber(groups[train]), self.y[train], self.binary, shares, seed)
        losses = []
        for fold in range(INNER_FOLDS):
            inner, held = train[part != fold], train[part == fold]
            if len(held) and len(inner) and np.ptp(self.y[inner]) > 0:
                training, testing = self.features.encode(inner, held, self.takes_sparse)
                scores = (
                    self._fit_and_score(training, self.y[inner], testing, strength, seed)
                    for strength in PENALTIES
                )
                losses.append([self._loss(self.y[held], score) for score in scores])
        return PENALTIES[int(np.argmin(np.sum(losses, axis=0)))] if losses else 1.0

    def _loss(self, y: Floats, score: Floats) -> float:
        if self.binary:
            return float(-np.log(np.maximum(np.where(y == 1, score, 1 - score), 1e-15)).sum())
        return float(np.square(y - score).sum())

    def _fit_and_score(
        self, training: Any, y: Floats, testing: Any, strength: float | None, seed: int
    ) -> Floats:
        from sklearn.base import clone

        estimator = clone(self.estimator)
        if estimator.get_params(deep=False).get("random_state", 0) is None:
            estimator.set_params(random_state=seed)
        if self.penalty and strength:
            estimator.set_params(**{self.penalty: 1 / strength if self.binary else strength})
        estimator.fit(training, y.astype(np.intp) if self.binary else y)
        if not self.binary:
            scores = estimator.predict(testing)
        elif hasattr(estimator, "predict_proba"):
            scores = estimator.predict_proba(testing)[:, 1]
        else:
            scores = getattr(estimator, "decision_function", estimator.predict)(testing)
        return np.ravel(scores).astype(np.float64)
