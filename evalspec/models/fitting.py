"""Fits an estimator on one fold's training rows and scores its test rows."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from evalspec.core.arrays import Floats, Ints, one_hot, percentiles
from evalspec.core.weights import Weights, at, times
from evalspec.models.bound import Fit
from evalspec.models.features import Features
from evalspec.models.sample_weights import fit_weighted
from evalspec.outcomes import Outcome
from evalspec.splits.inner import InnerFolds

INNER_FOLDS = 3
THREADED_CELLS = 160_000
Params = Mapping[str, Any]
# Compared in order: the second decides only between equals, such as infinite log losses.
Loss = tuple[float, float]
# From the training matrix, its outcomes and the held-out matrix.
PenaltyPath = Callable[[Any, Any, Any], Iterable[Floats]]
_BUILT_IN = "evalspec.models.built_in"
_BOOSTING = "HistGradientBoosting"


class Encoder(Protocol):
    def encode(self, train: Ints, test: Ints, allow_sparse: bool) -> tuple[Any, Any]: ...


def params_of(estimator: Any) -> dict[str, Any]:
    return estimator.get_params() if hasattr(estimator, "get_params") else {}


def weights_in(params: Mapping[str, Any]) -> dict[str, dict[Any, float]]:
    return {k: v for k, v in params.items() if k.endswith("class_weight") and isinstance(v, dict)}


def prediction_method(estimator: Any) -> str:
    """The most informative one that it has."""
    methods = ("predict_proba", "decision_function")
    return next((name for name in methods if hasattr(estimator, name)), "predict")


def takes_sparse(estimator: Any) -> bool:
    from sklearn.utils import get_tags

    return hasattr(estimator, "__sklearn_tags__") and bool(get_tags(estimator).input_tags.sparse)


def smallest_leaf(estimator: Any, params: Params) -> int:
    """Boosting cannot split on a level with fewer rows, so its column would only cost time."""
    kind = type(estimator)
    if not (kind.__module__.startswith("sklearn.") and kind.__name__.startswith(_BOOSTING)):
        return 1
    given = params_of(estimator) | dict(params)
    # These settings depend on the number or the positions of the columns.
    usual = kind().get_params()
    by_column = ("max_features", "categorical_features", "monotonic_cst", "interaction_cst")
    fewest = given["min_samples_leaf"]
    is_usual = all(np.array_equal(given[name], usual[name]) for name in by_column)
    return max(fewest, 1) if is_usual and isinstance(fewest, int) else 1


@dataclass(frozen=True)
class Learner:
    """Fits a regressor."""

    estimator: Any
    features: Encoder
    outcome: Outcome
    # For inner folds to choose from. The simplest comes first, and wins a tie.
    candidates: Sequence[Params] = ({},)
    # Makes the estimator anew. Another process, and a cache's key, get this in its place.
    remake: Callable[[], Any] | None = None
    # Of the classes that `class_weight` names.
    class_numbers: Mapping[Any, int] = field(default_factory=dict)
    # Predictions for other horizons, which the model's learners for those take instead of fitting.
    for_later: dict[object, Fit] = field(default_factory=dict)
    # Gives the predictions of all the candidates sooner than fitting each would.
    along_path: PenaltyPath | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"for_later": {}} | ({"estimator": None} if self.remake else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, **({"estimator": state["remake"]()} if state["remake"] else {}))

    @property
    def fits_per_fold(self) -> int:
        return 1 + INNER_FOLDS * len(self.candidates) * (len(self.candidates) > 1)

    @property
    def gives_risks(self) -> bool:
        return hasattr(self.estimator, "predict_proba")

    @property
    def thread_safe(self) -> bool:
        """libsvm and liblinear draw from one random generator, and others' code may."""
        module = type(self.estimator).__module__
        vouched = module.startswith(("sklearn.", _BUILT_IN)) and not module.startswith(
            ("sklearn.svm", "sklearn.pipeline")
        )
        solvers = [
            getattr(self.estimator, "solver", None),
            *(c.get("solver") for c in self.candidates),
        ]
        return vouched and "liblinear" not in solvers

    def gains_from_threads(self, width: int) -> bool:
        """Small fits of these kinds are mostly Python, in which threads hinder each other."""
        kind = type(self.estimator)
        is_brief = kind.__module__.startswith("sklearn.linear_model") or kind.__name__.startswith(
            ("LogisticRegression", "Glm", "RandomForest")
        )
        # Boosting returns to Python at every split.
        fewest = THREADED_CELLS * (10 if kind.__name__.startswith(_BOOSTING) else is_brief)
        return len(self.outcome) * width >= fewest

    def predict_fold(self, train: Ints, test: Ints, inner: InnerFolds, seed: int) -> Fit:
        params, chosen = self._choose(train, inner, seed)
        return Fit(self.predict(params, train, test, seed), chosen)

    def _choose(self, train: Ints, inner: InnerFolds, seed: int) -> tuple[Params, dict[str, str]]:
        """The parameters, and as text those that were tuned."""
        params = self.tune(train, inner, seed)[0] if self.candidates[1:] else self.candidates[0]
        chosen = {name: str(value) for name, value in params.items()} if self.candidates[1:] else {}
        return params, chosen

    def predict(self, params: Params, train: Ints, test: Ints, seed: int) -> Floats:
        training, testing = self._encoded(train, test)
        return self._fit_and_score(self._fresh(params, seed), training, train, testing)

    def tune(self, train: Ints, inner: InnerFolds, seed: int) -> tuple[Params, Loss]:
        """The best candidate and its inner loss. The middle one, if none can be tried."""
        losses, y, weight = [], self.outcome.y, self.outcome.weight
        for rows, held in inner.of(train, self.outcome, INNER_FOLDS, seed):
            known, scores = y[held], self._candidates_scores(rows, held, seed)
            losses.append([self._loss(known, score, at(weight, held)) for score in scores])
        return self._best(losses)

    def _candidates_scores(self, train: Ints, held: Ints, seed: int) -> Iterable[Floats]:
        training, testing = self._encoded(train, held)
        if self.along_path:
            return self.along_path(training, self.outcome.take(train), testing)
        fits = (self._fresh(params, seed) for params in self.candidates)
        return (self._fit_and_score(fit, training, train, testing) for fit in fits)

    def _encoded(self, train: Ints, test: Ints) -> tuple[Any, Any]:
        features = self.features
        if isinstance(features, Features) and features.categorical_names:
            fewest = min(smallest_leaf(self.estimator, params) for params in self.candidates)
            features = replace(features, min_level_rows=fewest)
        return features.encode(train, test, takes_sparse(self.estimator))

    def _best(self, losses: list[list[Loss]]) -> tuple[Params, Loss]:
        if not losses:
            return self.candidates[len(self.candidates) // 2], (np.inf, np.inf)
        totals = [(float(a), float(b)) for a, b in np.sum(losses, axis=0)]
        return self.candidates[totals.index(min(totals))], min(totals)

    def _loss(self, y: Floats, score: Floats, weight: Weights) -> Loss:
        return float(times(np.square(y - score), weight).sum()), 0.0

    def _fresh(self, params: Params, seed: int) -> Any:
        from sklearn.base import clone

        estimator = clone(self.estimator, safe=False)
        known = params_of(estimator)
        unseeded = {
            n: seed for n, value in known.items() if n.endswith("random_state") and value is None
        }
        # One column for each pair of classes would be taken for one for each class.
        by_class = {name: "ovr" for name in known if name.endswith("decision_function_shape")}
        weights = {
            name: dict.fromkeys(range(len(self.outcome.classes)), 1.0)
            | {self.class_numbers[label]: weight for label, weight in given.items()}
            for name, given in weights_in(known | dict(params)).items()
            if self.class_numbers
        }
        if settings := unseeded | dict(params) | by_class | weights:
            estimator.set_params(**settings)
        return estimator

    def _fit_and_score(self, estimator: Any, training: Any, rows: Ints, testing: Any) -> Floats:
        fit_weighted(estimator, training, self.outcome.y[rows], at(self.outcome.weight, rows))
        return np.ravel(estimator.predict(testing)).astype(np.float64)


class ClassifierLearner(Learner):
    def _loss(self, y: Floats, score: Floats, weight: Weights) -> Loss:
        """Log loss and then the Brier score, or how low each row ranks in its own class."""
        by_class = score if score.ndim == 2 else np.column_stack([1 - score, score])
        own = np.arange(len(y)), y.astype(np.intp)
        if not hasattr(self.estimator, "predict_proba"):
            ranks = np.column_stack([percentiles(column, weight) for column in by_class.T])
            return -float(times(ranks[own], weight).sum()), 0.0
        with np.errstate(divide="ignore"):
            log_loss = float(-times(np.log(by_class[own]), weight).sum())
        squares = np.square(one_hot(y, by_class.shape[1]) - by_class)
        return log_loss, float(times(squares.T, weight).T.sum())

    def _fit_and_score(self, estimator: Any, training: Any, rows: Ints, testing: Any) -> Floats:
        y = self.outcome.y[rows]
        fit_weighted(estimator, training, y.astype(np.intp), at(self.outcome.weight, rows))
        method = prediction_method(estimator)
        found = np.asarray(getattr(estimator, method)(testing), np.float64)
        if method == "predict":
            return replace(self.outcome, y=found.ravel()).as_scores()
        classes = np.asarray(getattr(estimator, "classes_", np.unique(y))).astype(np.intp)
        scores = self._by_class(found.reshape(len(found), -1), classes, method)
        return scores if self.outcome.score_names else scores[:, 1].copy()

    def _by_class(self, found: Floats, classes: Ints, method: str) -> Floats:
        """A class that no training row has gets the least that a score can be."""
        risks = method == "predict_proba"
        if risks and ((found < 0) | (found > 1 + 1e-6)).any():
            raise ValueError("`predict_proba` returned values that are not between 0 and 1")
        if found.shape[1] == 1 and len(classes) == 2:
            found = np.column_stack([risks - found, found])
        if found.shape[1] != len(classes):
            raise ValueError(f"`{method}` did not return one column for each class")
        scores = np.full((len(found), len(self.outcome.classes)), 0.0 if risks else -np.inf)
        scores[:, classes] = np.minimum(found, 1) if risks else found
        return scores


def learner_for(outcome: Outcome) -> type[Learner]:
    from evalspec.models.survival import SurvivalLearner  # which imports this file

    learners = {"classifier": ClassifierLearner, "regressor": Learner, "survival": SurvivalLearner}
    return learners[outcome.estimator_type]
