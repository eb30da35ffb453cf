"""The quick solvers against scikit-learn's own."""

from dataclasses import replace

import numpy as np
import pytest
import sklearn
from scipy import sparse
from sklearn import ensemble, linear_model

import evalspec
from evalspec.models import boosting, built_in, paths
from evalspec.models.cox import fit_cox
from evalspec.outcomes import Binary, Continuous, Multiclass, TimeToEvent
from tests.helpers import spec, variants

PENALTIES = [100.0, 1.0, 0.01]
VERSION = tuple(map(int, sklearn.__version__.split(".")[:2]))
# Earlier versions put the limits of bins elsewhere.
same_bins = pytest.mark.skipif(VERSION < (1, 9), reason="another definition of quantiles")


def simulated(n=600, decimals=8):
    """With a constant, an indicator and a count, and a hundred further rows to predict."""
    random = np.random.default_rng(0)
    x = random.normal(size=(n + 100, 6)).round(decimals)
    x[:, 0], x[:, 1], x[:, 2] = 3, x[:, 1] > 1, (x[:, 2] + 5).round()
    latent = x[:, 1] - x[:, 3] + x[:, 4] * x[:, 5] + random.logistic(size=len(x))
    return x[:n], latent[:n], x[n:]


@pytest.mark.parametrize(
    ("n", "decimals", "params"),
    [
        (30, 1, {}),
        (600, 1, {"max_leaf_nodes": 4}),
        (600, 1, {"max_depth": 3, "learning_rate": 1, "l2_regularization": 2}),
        (200, 1, {"max_leaf_nodes": None, "min_samples_leaf": 7}),
        (600, 1, {"max_features": 0.5}),
        pytest.param(2000, 8, {}, marks=same_bins),
        pytest.param(boosting.MAX_BINNED_ROWS + 1, 8, {"max_iter": 1}, marks=same_bins),
    ],
)
@pytest.mark.parametrize("kind", ["Classifier", "Regressor"])
def test_boosting_grows_scikit_learns_trees(kind, n, decimals, params):
    x, y, new = simulated(n, decimals)
    y, method = (1 * (y > 0), "predict_proba") if kind == "Classifier" else (y, "predict")
    given = {"early_stopping": False, "max_iter": 15, "random_state": 5} | params
    ours, theirs = (
        getattr(module, f"HistGradientBoosting{kind}")(**given).fit(x, y)
        for module in (built_in, ensemble)
    )
    assert (ours.trees_ is None) == ("max_features" in params)
    assert getattr(ours, method)(new) == pytest.approx(getattr(theirs, method)(new), abs=1e-12)


def test_boosting_refuses_what_scikit_learn_does():
    x, y, _ = simulated()
    with pytest.raises(ValueError, match="max_leaf_nodes"):
        built_in.HistGradientBoostingRegressor(early_stopping=False, max_leaf_nodes=1).fit(x, y)


@pytest.mark.parametrize("n", [600, 50_000])
def test_a_glm_predicts_an_unseen_level_as_scikit_learn_does(n):
    x, latent, new = simulated(n)
    x, new = np.column_stack([x, 1 - x[:, 1]]), np.column_stack([new, np.zeros(len(new))])
    y, weight = 1 * (latent > 0), 1.0 + np.arange(n) % 3
    given = {"C": np.inf, "tol": 1e-8, "max_iter": 1000}
    ours, theirs = (
        kind(**given).fit(x, y, weight) for kind in (built_in.Glm, built_in.LogisticRegression)
    )
    assert not hasattr(ours.fit_, "n_iter_")
    assert ours.predict_proba(new) == pytest.approx(theirs.predict_proba(new), abs=1e-5)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("cuts", [[0], [-1, 1], [-99, 0]], ids=["two", "three", "one absent"])
def test_the_logistic_path_is_that_of_separate_fits(cuts, form):
    x, latent, new = simulated()
    y, weight = np.digitize(latent, cuts), 1.0 + np.arange(len(x)) % 3
    known = (
        Multiclass(1.0 * y, ["a", "b", "c"], weight=weight)
        if cuts[1:]
        else Binary(1.0 * y, weight=weight)
    )
    path = paths.logistic(PENALTIES, form(x), known, form(new))
    for penalty, found in zip(PENALTIES, path, strict=True):
        fit = linear_model.LogisticRegression(C=1 / penalty, tol=1e-9, max_iter=1000)
        expected = fit.fit(x, y, weight / 2).predict_proba(new)
        assert found.reshape(len(new), -1)[:, -1] == pytest.approx(expected[:, -1], abs=2e-3)


def test_the_ridge_and_cox_paths_are_those_of_separate_fits():
    x, y, new = simulated()
    weight, time, event = (
        1.0 + np.arange(len(x)) % 3,
        np.exp(y).round(1) + 1,
        np.arange(600) % 4 > 0,
    )
    ridge = paths.ridge(PENALTIES, x, Continuous(y, weight=weight), new)
    follow_up = replace(TimeToEvent.of(time, 1 * event, 2), weight=weight)
    cox = paths.cox(PENALTIES, x, follow_up, new)
    for penalty, predicted, linear in zip(PENALTIES, ridge, cox, strict=True):
        assert predicted == pytest.approx(
            linear_model.Ridge(penalty).fit(x, y, weight / 2).predict(new)
        )
        expected = fit_cox(x, time, event, weight / 2, penalty).linear(new)
        assert linear == pytest.approx(expected, abs=1e-4)


def test_a_second_thread_changes_nothing_in_a_large_study():
    """It is large enough for the columns, the folds and the final model to use threads."""
    models = {"m": {"kind": "estimator", "estimator": "linear", "features": ["good", "weak"]}}
    content, table = spec(models=models, splits={"cv": {"folds": 2}}), variants(40_000)
    one, two = (evalspec.run(content, data=table, cache=False, jobs=jobs) for jobs in (1, 2))
    assert one.records.final_models
    assert one.records.model_dump(exclude={"provenance"}) == two.records.model_dump(
        exclude={"provenance"}
    )
