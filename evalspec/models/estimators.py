"""Builds and checks the estimator that a spec names, and the candidates for its tuning."""

import re
from importlib import import_module
from itertools import product
from typing import Any

from evalspec.errors import Key, Problem, Problems, error
from evalspec.models.fitting import params_of, prediction_method, takes_sparse
from evalspec.prose import quote, suggest
from evalspec.spec.fitted import EstimatorModel, OnFeatures

_Form = tuple[str, dict[str, Any], dict[str, list[Any]]]
_LOGISTIC = "evalspec.models.built_in.LogisticRegression"
_PENALTIES = [1e4, 1e3, 100.0, 10.0, 1.0, 0.1, 0.01]
_FOREST = {"n_estimators": 200}, {"min_samples_leaf": [10, 2]}
# Early stopping would hold out random rows, whatever the split keeps together.
_BOOSTING = {"early_stopping": False}, {"max_leaf_nodes": [4, 12, 31]}
# For classes and for a continuous outcome: the class, where we depart from its defaults, and what
# is tuned, from the simplest value on.
_BUILT_IN: dict[str, tuple[_Form, _Form]] = {
    "linear": (
        (
            _LOGISTIC,
            {"max_iter": 1000},
            {"C": [1 / p for p in _PENALTIES]},
        ),
        ("sklearn.linear_model.Ridge", {}, {"alpha": _PENALTIES}),
    ),
    "glm": (
        (
            "evalspec.models.built_in.Glm",
            {"C": float("inf"), "max_iter": 1000, "tol": 1e-8},
            {},
        ),
        ("sklearn.linear_model.LinearRegression", {}, {}),
    ),
    "random_forest": (
        ("evalspec.models.built_in.RandomForest", *_FOREST),
        ("sklearn.ensemble.RandomForestRegressor", *_FOREST),
    ),
    "gradient_boosting": (
        ("sklearn.ensemble.HistGradientBoostingClassifier", *_BOOSTING),
        ("sklearn.ensemble.HistGradientBoostingRegressor", *_BOOSTING),
    ),
}
_IN_WORDS = {
    "linear": ("Penalised logistic regression", "Ridge regression"),
    "glm": ("Logistic regression", "Linear regression"),
    "random_forest": ("A random forest",) * 2,
    "gradient_boosting": ("Histogram-based gradient boosting",) * 2,
}


def describe(model: OnFeatures, estimator: Any, classes: bool) -> str:
    if isinstance(model, EstimatorModel) and model.estimator in _BUILT_IN:
        trees = {"n_estimators": estimator.n_estimators} if "forest" in model.estimator else {}
        settings = ", ".join(f"{name} = {value}" for name, value in (trees | model.params).items())
        return _IN_WORDS[model.estimator][not classes] + f" ({settings})" * bool(settings)
    # The repr of other objects holds an address, which differs from run to run.
    shown = " ".join(repr(estimator).split())
    return type(estimator).__name__ if " at 0x" in shown else shown


def built_in(name: str, **keys: Any) -> EstimatorModel:
    return EstimatorModel(**{"kind": "estimator", "estimator": name, "features": ["*"]} | keys)


def plain_glm(classes: bool) -> Any:
    return build_estimator(built_in("glm"), classes, ())


def build_estimator(model: EstimatorModel, classes: bool, key: Key) -> Any:
    """A class from outside scikit-learn gets here only if running code was allowed."""
    from sklearn.base import BaseEstimator, is_classifier, is_regressor

    path, defaults, _ = (
        _BUILT_IN[model.estimator][not classes]
        if model.estimator in _BUILT_IN
        else (model.estimator, {}, {})
    )
    path = _LOGISTIC if path == "sklearn.linear_model.LogisticRegression" else path
    module, _, name = path.rpartition(".")
    try:
        found = getattr(import_module(module), name)
    except (ImportError, AttributeError) as cause:
        raise error(
            f"this class cannot be imported ({cause}). Install its package or correct its name.",
            (*key, "estimator"),
        ) from None
    try:
        estimator = found(**defaults) if issubclass(found, BaseEstimator) else None
    except TypeError:
        estimator = None
    if estimator is None or not (is_classifier if classes else is_regressor)(estimator):
        need = "classifier" if classes else "regressor"
        message = f"the outcome needs a {need} that can be fitted by itself. {name} is not one."
        raise error(message, (*key, "estimator"))
    return configured(estimator, model, key)


def configured(estimator: Any, model: OnFeatures, key: Key) -> Any:
    """A copy with the spec's `params`."""
    from sklearn.base import clone

    name = type(estimator).__name__
    if isinstance(estimator, type) or not all(
        hasattr(estimator, part) for part in ("fit", prediction_method(estimator))
    ):
        raise error(
            f"this is a {name}, not an estimator. Give an object with `fit`, and `predict` or "
            "`predict_proba`.",
            key,
        )
    estimator, problems = clone(estimator, safe=False), Problems()
    known = params_of(estimator)
    for block, given in (("params", model.params), ("tune", model.tune)):
        for parameter in given.keys() - known.keys() if isinstance(given, dict) else ():
            message = f"{name} has no parameter {quote(parameter)}. {suggest(parameter, known)}"
            problems.append(Problem(message, (*key, block, parameter), on_name=True))
    problems.raise_any()
    try:
        takes_sparse(with_params(estimator, model.params))
    # As where text stands for an inner estimator.
    except (AttributeError, TypeError, ValueError):
        message = (
            f"{name} does not accept these parameters. To nest estimators, use `kind: python`."
        )
        raise error(message, (*key, "params")) from None
    return estimator


def with_params(estimator: Any, params: dict[str, Any]) -> Any:
    known = params_of(estimator)
    # Folds already run side by side, and a forest's threads would add its trees in any order.
    serial = {
        name: 1 for name, value in (known | params).items() if name.endswith("n_jobs") and value
    }
    if settings := {name: _beyond_json(value) for name, value in params.items()} | serial:
        estimator.set_params(**settings)
    return estimator


def candidates(model: OnFeatures, classes: bool) -> list[dict[str, Any]]:
    grid: dict[str, list[Any]] = model.tune if isinstance(model.tune, dict) else {}
    if model.tune is True and isinstance(model, EstimatorModel) and model.estimator in _BUILT_IN:
        own = _BUILT_IN[model.estimator][not classes][2]
        grid = {name: values for name, values in own.items() if name not in model.params}
    grid = {name: [1] if name.endswith("n_jobs") else values for name, values in grid.items()}
    return [
        dict(zip(grid, map(_beyond_json, values), strict=True))
        for values in product(*grid.values())
    ]


def _beyond_json(value: Any) -> Any:
    """Infinity, NaN and integer keys, which the resolved spec has to keep as text."""
    if isinstance(value, dict):
        return {int(k) if k.isdecimal() else k: _beyond_json(v) for k, v in value.items()}
    special = isinstance(value, str) and re.fullmatch(r"[-+]?\.(inf|nan)", value, re.IGNORECASE)
    return float(value.replace(".", "")) if special else value
