"""Fits an estimator on one fold's training rows and scores its test rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evalspec.arrays import Floats, Ints, one_hot, renumber
from evalspec.models.features import Features
from evalspec.splits.packing import deal_evenly

INNER_FOLDS = 3
# From strong to weak, so that a tie goes to the simpler model.
PENALTIES = (1e4, 1e3, 100.0, 10.0, 1.0, 0.1, 0.01)
MOST_DENSE_CELLS = 500_000_000


@dataclass(frozen=True)
class Learner:
    estimator: Any
    features: Features
    y: Floats
    # 0 for a continuous outcome.
    n_classes: int
    # Each class has a column of scores, even if there are two.
    by_class: bool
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
        categorical = self.n_classes > 0
        part = deal_evenly(renumber(groups[train]), self.y[train], categorical, INNER_FOLDS, seed)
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
        if not self.n_classes:
            return float(np.square(y - score).sum())
        by_class = score if self.by_class else np.column_stack([1 - score, score])
        return float(
            -np.log(np.maximum(by_class[np.arange(len(y)), y.astype(np.intp)], 1e-15)).sum()
        )

    def _fit_and_score(
        self, training: Any, y: Floats, testing: Any, strength: float | None, seed: int
    ) -> Floats:
        from sklearn.base import clone

        estimator = clone(self.estimator)
        if estimator.get_params(deep=False).get("random_state", 0) is None:
            estimator.set_params(random_state=seed)
        if self.penalty and strength:
            estimator.set_params(**{self.penalty: 1 / strength if self.n_classes else strength})
        estimator.fit(training, y.astype(np.intp) if self.n_classes else y)
        if self.by_class:
            return self._class_scores(estimator, testing)
        if not self.n_classes:
            scores = estimator.predict(testing)
        elif hasattr(estimator, "predict_proba"):
            scores = estimator.predict_proba(testing)[:, 1]
        else:
            scores = getattr(estimator, "decision_function", estimator.predict)(testing)
        return np.ravel(scores).astype(np.float64)

    def _class_scores(self, estimator: Any, testing: Any) -> Floats:
        """A class that no training row has gets the least that a score can be."""
        if hasattr(estimator, "predict_proba"):
            found, least = estimator.predict_proba(testing), 0.0
        elif hasattr(estimator, "decision_function"):
            found, least = estimator.decision_function(testing), -np.inf
        else:
            return one_hot(estimator.predict(testing), self.n_classes)
        scores = np.full((len(found), self.n_classes), least)
        scores[:, estimator.classes_] = (
            found if found.ndim == 2 else np.column_stack([-found, found])
        )
        return scores
