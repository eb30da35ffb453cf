"""Builds and checks the scikit-learn estimator that a spec names."""

from importlib import import_module
from typing import Any

from evalspec.errors import Key, Problem, Problems, error
from evalspec.prose import quote, suggest
from evalspec.spec.models import EstimatorModel

# For classes and for a continuous outcome: the class, and where we depart from its defaults.
_BUILT_IN: dict[str, tuple[tuple[str, dict[str, Any]], ...]] = {
    "linear": (
        ("sklearn.linear_model.LogisticRegression", {"max_iter": 1000}),
        ("sklearn.linear_model.Ridge", {}),
    ),
    "glm": (
        (
            "sklearn.linear_model.LogisticRegression",
            {"C": float("inf"), "max_iter": 1000, "tol": 1e-8},
        ),
        ("sklearn.linear_model.LinearRegression", {}),
    ),
    "random_forest": (
        ("sklearn.ensemble.RandomForestClassifier", {"n_estimators": 200, "min_samples_leaf": 3}),
        ("sklearn.ensemble.RandomForestRegressor", {"n_estimators": 200, "min_samples_leaf": 3}),
    ),
    # Early stopping would hold out random rows, whatever the split keeps together.
    "gradient_boosting": (
        ("sklearn.ensemble.HistGradientBoostingClassifier", {"early_stopping": False}),
        ("sklearn.ensemble.HistGradientBoostingRegressor", {"early_stopping": False}),
    ),
}


def _beyond_json(value: Any) -> Any:
    """Infinity and integer keys, which the resolved spec has to keep as text."""
    if isinstance(value, dict):
        return {int(k) if k.isdecimal() else k: _beyond_json(v) for k, v in value.items()}
    return float("inf") if value in (".inf", ".Inf", ".INF") else value


def plain_glm(classes: bool) -> Any:
    return build_estimator(
        EstimatorModel(kind="estimator", estimator="glm", features=["*"]), classes, ()
    )


def build_estimator(model: EstimatorModel, classes: bool, key: Key) -> Any:
    """The spec's check on the name has made sure that only scikit-learn is imported."""
    from sklearn.base import BaseEstimator, is_classifier, is_regressor

    path, defaults = model.estimator, dict[str, Any]()
    if path in _BUILT_IN:
        path, defaults = _BUILT_IN[path][0 if classes else 1]
    module, _, name = path.rpartition(".")
    found = getattr(import_module(module), name)
    try:
        estimator = found(**defaults) if issubclass(found, BaseEstimator) else None
    except TypeError:
        estimator = None
    if estimator is None or not (is_classifier if classes else is_regressor)(estimator):
        need = "classifier" if classes else "regressor"
        message = f"the outcome needs a {need} that stands alone, and {name} is none. Choose one."
        raise error(message, (*key, "estimator"))

    known, problems = estimator.get_params(deep=False), Problems()
    for parameter in model.params.keys() - known.keys():
        message = f"{name} has no parameter {quote(parameter)}. {suggest(parameter, known)}"
        problems.append(Problem(message, (*key, "params", parameter), on_name=True))
    problems.raise_any()
    estimator.set_params(**{name: _beyond_json(value) for name, value in model.params.items()})
    # Folds already run side by side, and a forest's threads would add its trees in any order.
    return estimator.set_params(n_jobs=None) if "n_jobs" in known else estimator
