"""The quick solvers against scikit-learn's own."""

import os
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn import linear_model

import evalspec
from evalspec.core import processes
from evalspec.models import built_in, paths
from evalspec.models.cox import fit_cox
from evalspec.models.out_of_fold import Learning
from evalspec.outcomes import Binary, Continuous, Multiclass, TimeToEvent
from tests.helpers import spec, variants

PENALTIES = [100.0, 1.0, 0.01]


def simulated(n=600):
    """With a constant, an indicator and a count, and a hundred further rows to predict."""
    random = np.random.default_rng(0)
    x = random.normal(size=(n + 100, 6))
    x[:, 0], x[:, 1], x[:, 2] = 3, x[:, 1] > 1, (x[:, 2] + 5).round()
    latent = x[:, 1] - x[:, 3] + x[:, 4] * x[:, 5] + random.logistic(size=len(x))
    return x[:n], latent[:n], x[n:]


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


def test_processes_share_only_long_work_and_their_failures_are_made_good(monkeypatch, tmp_path):
    # The working folder must not be imported from.
    (tmp_path / "joblib.py").write_text("open('imported', 'w').close()")
    monkeypatch.chdir(tmp_path)
    processes._process.cache_clear()
    here, found = os.getpid(), {}
    processes.Processes(2).each(lambda _: os.getpid(), range(6), found.__setitem__)
    assert found == dict.fromkeys(range(6), here)

    def work(item):
        if os.getpid() != here and item > 2:
            os._exit(1)
        return os.getpid()

    found.clear()
    monkeypatch.setattr(processes, "MIN_SECONDS", 0)
    monkeypatch.setattr(processes, "thread_map", lambda take_turns, *_: take_turns(1))
    processes.Processes(2).each(work, range(6), found.__setitem__)
    assert [found[item] == here for item in range(6)] == [True, False, False, True, True, True]
    assert not (tmp_path / "imported").exists()


def test_another_process_gives_the_same_fits(monkeypatch):
    boosted = {"kind": "estimator", "estimator": "gradient_boosting", "features": ["good", "weak"]}
    content = spec(models={"m": boosted | {"params": {"max_iter": 3}}}, splits={"cv": {"folds": 3}})
    alone, shared = evalspec.run(content, data=variants(), cache=False, jobs=1).records, []

    def all_elsewhere(take_turns, *_):
        shared.append(take_turns(1))
        monkeypatch.setattr(Learning, "fit", lambda *_: pytest.fail("a fit was left to do"))

    monkeypatch.setattr(processes, "MIN_SECONDS", 0)
    monkeypatch.setattr(processes, "thread_map", all_elsewhere)
    found = evalspec.run(content, data=variants(), cache=False, jobs=2).records
    assert shared
    assert found.model_dump(exclude={"provenance"}) == alone.model_dump(exclude={"provenance"})
