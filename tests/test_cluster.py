"""A real Dask scheduler with two worker processes, on loopback."""

import os
import signal
import socket
import sys

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from sklearn.linear_model import LogisticRegression

import evalspec
from evalspec import pipeline
from evalspec.core import software, workers
from evalspec.homology import builtin
from evalspec.models import bootstrap_fits, out_of_fold
from tests.axes.homology.sequences import families
from tests.helpers import command, spec, variants, write_study

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
NO_DASHBOARD = {"scheduler_kwargs": {"dashboard": False}}
SPLITS = {"cv": {"by": "gene", "folds": 4}}
FOREST = {
    "kind": "estimator",
    "estimator": "random_forest",
    "features": ["good", "weak"],
    "params": {"n_estimators": 5},
}
SOURCE = """
import os, signal, warnings
from pathlib import Path
from sklearn.naive_bayes import GaussianNB

class Model(GaussianNB):
    def fit(self, X, y):
        warnings.warn("said on a worker")
        try:
            Path(__file__).with_name("kill").unlink()
        except FileNotFoundError:
            return super().fit(X, y)
        os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK, **NO_DASHBOARD) as started:
        yield started


def records(*arguments, **options):
    results = evalspec.run(*arguments, allow_code=True, **options)
    return results.records.model_dump(exclude={"provenance"})


def forbid_here(monkeypatch, owner, name):
    monkeypatch.setattr(owner, name, lambda *arguments: pytest.fail(f"{name} ran in the client"))


def test_bootstrap_resamples_are_fitted_on_the_workers(cluster, monkeypatch):
    glm = {"kind": "estimator", "estimator": "glm", "features": [{"spline": "good"}, "weak"]}
    content = spec(splits={"b": {"bootstrap": 20, "by": "gene"}}, models={"glm": glm})
    local = records(content, data=variants(), cache=False)
    forbid_here(monkeypatch, bootstrap_fits._Developer, "__call__")
    assert records(content, data=variants(), scheduler=cluster.scheduler_address) == local


def test_fits_give_the_same_numbers_and_are_cached(cluster, monkeypatch, cache_folder):
    content = spec(
        splits=SPLITS,
        models={"forest": FOREST | {"seeds": 2}, "passed": {"features": "good"}},
        threshold="youden",
        leakage=[{"kind": "feature_ablation", "features": "weak"}],
    )
    given = {"data": variants(), "models": {"passed": LogisticRegression()}}
    local = records(content, **given, cache=False)
    forbid_here(monkeypatch, out_of_fold._Fitter, "__call__")
    assert records(content, **given, scheduler=cluster.scheduler_address) == local
    assert len(list(cache_folder.iterdir())) == 14


def test_plug_in_metrics_give_the_same_numbers(cluster, monkeypatch, tmp_path):
    (tmp_path / "mine.py").write_text("def gap(y, s):\n    return s[y == 1].mean() - s.mean()\n")
    blocks = {"axes": {"gene": {"column": "gene"}}, "tasks": {"a": {}, "b": {}}}
    write_study(tmp_path)
    metrics = [{"function": "mine.py:gap"}, lambda y, s: np.mean(y * s)]
    content = spec({"path": "table.csv"}, metrics=metrics, **blocks)
    monkeypatch.chdir(tmp_path)
    local = records(content)
    forbid_here(monkeypatch, pipeline, "_analyse_outcome")
    assert records(content, scheduler=cluster.scheduler_address) == local


def test_tasks_and_searches_give_the_same_numbers(cluster, monkeypatch, tmp_path):
    monkeypatch.setattr(builtin, "TARGET_BLOCK", (2000, 10))
    texts = families(0, "protein", 12, (80, 90), (0, 0.3))
    table = pd.DataFrame({"text": texts, "label": np.arange(48) % 2, "good": np.arange(48) % 7})
    table.to_parquet(tmp_path / "table.parquet")
    tasks = {name: {"data": {"path": f"table.{name}"}} for name in ("csv", "parquet")}
    blocks = {"axes": {"family": {"kind": "homology", "column": "text"}}, "tasks": tasks}
    path = write_study(tmp_path, table, splits={"s": {"by": "family", "folds": 2}}, **blocks)
    local = records(path, cache=False)
    forbid_here(monkeypatch, builtin, "Prefilter")
    forbid_here(monkeypatch, pipeline, "_analyse_outcome")
    assert records(path, scheduler=cluster.scheduler_address) == local


def test_workers_need_none_of_the_files(cluster, monkeypatch, tmp_path):
    table = variants(60)
    table.to_excel(tmp_path / "table.xlsx", index=False)
    given = table[["id"]].assign(prediction_effect=table.good, prediction_weak=table.good)
    outcome = {"columns": ["effect", "weak"], "kind": "continuous"}
    path = write_study(
        tmp_path,
        data={"path": "table.xlsx", "id": "id", "outcome": outcome},
        models={"m": {"kind": "predictions", "path": "given.csv"}},
        tasks={"a": {}, "b": {}},
    )
    given.to_csv(tmp_path / "given.csv", index=False)
    local, run_tasks = records(path), pipeline._run_tasks

    def without_files(*arguments):
        for name in "table.xlsx", "given.csv":
            (tmp_path / name).unlink()
        return run_tasks(*arguments)

    monkeypatch.setattr(pipeline, "_run_tasks", without_files)
    forbid_here(monkeypatch, pipeline, "_analyse_outcome")
    assert records(path, scheduler=cluster.scheduler_address) == local


def test_a_users_check_runs_on_a_worker(cluster, monkeypatch, tmp_path):
    (tmp_path / "mine.py").write_text("def f(audit):\n    yield audit.found(True, 'It ran.')")
    leakage = [{"kind": "mine", "function": "mine.py:f"}]
    local = records(path := write_study(tmp_path, leakage=leakage, tasks={"a": {}, "b": {}}))
    assert local["findings"][-1]["message"] == "It ran."
    forbid_here(monkeypatch, pipeline, "_analyse_outcome")
    assert records(path, scheduler=cluster.scheduler_address) == local


def test_a_failing_fit_is_named(cluster, tmp_path):
    path = write_study(
        tmp_path, splits=SPLITS, models={"m": FOREST | {"params": {"max_depth": -1}}}
    )
    result = command("run", path, "-o", tmp_path / "out", "--scheduler", cluster.scheduler_address)
    assert result.exit_code == 2
    assert "models.m: the fit failed in fold 0" in result.stderr


def test_workers_must_have_the_same_software(cluster, monkeypatch):
    with workers.connect(cluster.scheduler_address) as connected:
        other = software.exact_versions() | {"evalspec": "0.0"}
        monkeypatch.setattr(software, "exact_versions", lambda: other)
        with pytest.raises(evalspec.EvalspecError, match=r"a worker has evalspec .*, and not 0\.0"):
            connected.each(abs, [1], print)
    with pytest.raises(evalspec.EvalspecError, match=r"a worker has evalspec .*, and not 0\.0"):
        records(spec(), data=variants(), scheduler=cluster.scheduler_address)


def test_a_killed_worker_changes_nothing(cluster, tmp_path):
    (tmp_path / "model.py").write_text(SOURCE)
    models = {"m": {"kind": "python", "factory": "model.py:Model", "features": "good"}}
    local = records(path := write_study(tmp_path, splits=SPLITS, models=models))
    assert "said on a worker" in str(local["warnings"])
    (tmp_path / "kill").touch()
    assert records(path, scheduler=cluster.scheduler_address) == local
    assert not (tmp_path / "kill").exists()


def test_a_worker_may_be_killed_in_a_search_a_refit_and_a_bootstrap(cluster, monkeypatch, tmp_path):
    monkeypatch.setattr(builtin, "TARGET_BLOCK", (2000, 10))
    table = variants(160).assign(text=families(0, "protein", 40, (80, 90), (0, 0.3)))
    content = spec(
        axes={"family": {"kind": "homology", "column": "text"}},
        splits={"cv": {"by": "family", "folds": 5}, "b": {"bootstrap": 30, "by": "family"}},
        models={"glm": {"kind": "estimator", "estimator": "glm", "features": ["good", "weak"]}},
    )
    local = records(content, data=table, cache=False)
    assert "refits" in {estimate["training_variance"] for estimate in local["estimates"]}
    each = workers.Cluster.each

    def each_with_a_death(self, function, items, done):
        """The first worker to take the last item of each kind of work dies, and leaves a note."""
        note = tmp_path / type(function).__name__

        def work(numbered):
            if numbered[0] == len(items) - 1 > 0 and not note.exists():
                note.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return function(numbered[1])

        each(self, work, list(enumerate(items)), done)

    monkeypatch.setattr(workers.Cluster, "each", each_with_a_death)
    assert records(content, data=table, scheduler=cluster.scheduler_address, cache=False) == local
    # The third is the search.
    assert {note.name for note in tmp_path.iterdir()} > {"_Fitter", "_Developer"}


def test_one_worker_does_the_work_and_none_is_an_error(cluster, monkeypatch):
    address, found = cluster.scheduler_address, {}
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2)
    cluster.scale(1)
    cluster.sync(cluster._correct_state)
    monkeypatch.setattr(workers, "WORKER_WAIT", 1.0)
    with workers.connect(address) as connected:
        connected.each(lambda item: "pytest" in sys.modules, [0], found.__setitem__)
        assert found == {0: False}
        cluster.scale(0)
        cluster.sync(cluster._correct_state)
        with pytest.raises(evalspec.EvalspecError, match="no worker"):
            connected.each(abs, [1], print)
    with pytest.raises(evalspec.EvalspecError, match="no worker"):
        records(spec(), data=variants(), scheduler=address)


def test_no_scheduler_and_no_dask(monkeypatch):
    monkeypatch.setattr(workers, "SCHEDULER_WAIT", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(evalspec.EvalspecError, match="no Dask scheduler answers"):
            records(spec(), data=variants(), scheduler=address)
        with pytest.raises(evalspec.EvalspecError, match='unknown key "scheduler"'):
            records(spec(scheduler=address), data=variants())
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(evalspec.EvalspecError, match=r"evalspec-tripod\[dask\]"):
            records(spec(), data=variants(), scheduler=address)
