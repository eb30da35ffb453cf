"""Builds and checks the estimator that a spec names, and the candidates for its tuning."""

import re
from collections.abc import Callable
from functools import partial
from importlib import import_module
from itertools import product
from math import inf
from typing import Any, NamedTuple

from evalspec.core.errors import Key, Problem, Problems, error
from evalspec.core.prose import quote, suggest
from evalspec.models import paths
from evalspec.models.fitting import PenaltyPath, params_of, prediction_method, takes_sparse
from evalspec.outcomes import Outcome
from evalspec.spec.fitted import EstimatorModel, OnFeatures


class _BuiltIn(NamedTuple):
    title: str
    path: str
    # Where it departs from the defaults of its class.
    defaults: dict[str, Any]
    # What is tuned, from the simplest value on.
    grid: dict[str, list[Any]]
    # Predicts with each of the default penalties in turn.
    along_path: Callable[..., Any] | None = None


_OWN = "evalspec.models.built_in"
_LOGISTIC = f"{_OWN}.LogisticRegression"
_COX = _BuiltIn("Cox regression", "evalspec.models.cox.Cox", {}, {})
_PENALTIES = [1e4, 1e3, 100.0, 10.0, 1.0, 0.1, 0.01]
_FOREST = _BuiltIn(
    "A random forest", f"{_OWN}.RandomForest", {"n_estimators": 200}, {"min_samples_leaf": [10, 2]}
)
_BOOSTING = _BuiltIn(
    "Histogram-based gradient boosting",
    "sklearn.ensemble.HistGradientBoostingClassifier",
    # Early stopping would hold out random rows, whatever the split keeps together.
    {"early_stopping": False},
    {"max_leaf_nodes": [4, 12, 31]},
)
_BUILT_IN = {
    "classifier": {
        "linear": _BuiltIn(
            "Penalised logistic regression",
            _LOGISTIC,
            {"max_iter": 1000},
            {"C": [1 / p for p in _PENALTIES]},
            paths.logistic,
        ),
        "glm": _BuiltIn(
            "Logistic regression", f"{_OWN}.Glm", {"C": inf, "max_iter": 1000, "tol": 1e-8}, {}
        ),
        "random_forest": _FOREST,
        "gradient_boosting": _BOOSTING,
    },
    "regressor": {
        "linear": _BuiltIn(
            "Ridge regression", "sklearn.linear_model.Ridge", {}, {"alpha": _PENALTIES}, paths.ridge
        ),
        "glm": _BuiltIn("Linear regression", "sklearn.linear_model.LinearRegression", {}, {}),
        "random_forest": _FOREST._replace(path="sklearn.ensemble.RandomForestRegressor"),
        "gradient_boosting": _BOOSTING._replace(
            path="sklearn.ensemble.HistGradientBoostingRegressor"
        ),
    },
    "survival": {
        "linear": _COX._replace(
            title="Ridge Cox regression", grid={"alpha": _PENALTIES}, along_path=paths.cox
        ),
        "glm": _COX,
        "cox": _COX,
    },
}


def _built_in_form(model: OnFeatures, outcome: Outcome) -> _BuiltIn | None:
    forms = _BUILT_IN[outcome.estimator_type]
    return forms.get(model.estimator) if isinstance(model, EstimatorModel) else None


def describe(model: OnFeatures, estimator: Any, outcome: Outcome) -> str:
    if form := _built_in_form(model, outcome):
        trees = {"n_estimators": estimator.n_estimators} if "n_estimators" in form.defaults else {}
        settings = ", ".join(f"{name} = {value}" for name, value in (trees | model.params).items())
        title = form.title
        if outcome.has_competing_risks:
            title = title.replace("Cox", "cause-specific Cox")
        return title[0].upper() + title[1:] + f" ({settings})" * bool(settings)
    # The repr of other objects holds an address, which differs from run to run.
    shown = " ".join(repr(estimator).split())
    return type(estimator).__name__ if " at 0x" in shown else shown


def built_in(name: str, **keys: Any) -> EstimatorModel:
    return EstimatorModel(**{"kind": "estimator", "estimator": name, "features": ["*"]} | keys)


def plain_glm(outcome: Outcome) -> Any:
    return build_estimator(built_in("glm"), outcome, ())


def build_estimator(model: EstimatorModel, outcome: Outcome, key: Key) -> Any:
    """A class from outside scikit-learn gets here only if running code was allowed."""
    from sklearn.base import BaseEstimator
    from sklearn.utils import get_tags

    form = _built_in_form(model, outcome)
    path, defaults = (form.path, form.defaults) if form else (model.estimator, {})
    path = _LOGISTIC if path == "sklearn.linear_model.LogisticRegression" else path
    module, _, name = path.rpartition(".")
    try:
        found = getattr(import_module(module), name)
    except (ImportError, AttributeError) as cause:
        raise error(
            f"this class cannot be imported ({cause}). Install its package or correct its name.",
            (*key, "estimator"),
        ) from None
    need = outcome.estimator_type
    try:
        estimator = found(**defaults) if form or issubclass(found, BaseEstimator) else None
    except TypeError:
        estimator = None
    # scikit-learn has no type for survival models.
    if estimator is None or not (
        form or (get_tags(estimator).estimator_type or "survival") == need
    ):
        what = need + " model" * (need == "survival")
        message = f"the outcome needs a {what} that can be fitted by itself. {name} is not one."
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


def candidates(model: OnFeatures, outcome: Outcome) -> list[dict[str, Any]]:
    grid: dict[str, list[Any]] = model.tune if isinstance(model.tune, dict) else {}
    if model.tune is True and (form := _built_in_form(model, outcome)):
        grid = {name: values for name, values in form.grid.items() if name not in model.params}
    grid = {name: [1] if name.endswith("n_jobs") else values for name, values in grid.items()}
    return [
        dict(zip(grid, map(_beyond_json, values), strict=True))
        for values in product(*grid.values())
    ]


def path_of(model: OnFeatures, outcome: Outcome) -> PenaltyPath | None:
    """For a built-in penalised regression with its default settings."""
    form = _built_in_form(model, outcome)
    if not (form and form.along_path) or model.params or model.tune is not True:
        return None
    return partial(form.along_path, _PENALTIES)


def _beyond_json(value: Any) -> Any:
    """Infinity, NaN and integer keys, which the resolved spec has to keep as text."""
    if isinstance(value, dict):
        return {int(k) if k.isdecimal() else k: _beyond_json(v) for k, v in value.items()}
    special = isinstance(value, str) and re.fullmatch(r"[-+]?\.(inf|nan)", value, re.IGNORECASE)
    return float(value.replace(".", "")) if special else value
