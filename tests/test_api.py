import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import evalspec
from tests.helpers import ROOT, run, variants, write_study


def test_public_names():
    assert dir(evalspec) == [
        "Audit",
        "Check",
        "EvalspecError",
        "Results",
        "__version__",
        "check",
        "estimate",
        "load_results",
        "run",
        "splitter",
    ]


@pytest.mark.parametrize("method", ["jackknife", "bootstrap"])
def test_estimate_equals_a_spec(method):
    table = variants()
    found = evalspec.estimate(table.label, table[["good"]], cluster=table.gene, method=method)
    expected = run(inference={"method": method, "cluster": "gene"}).estimates
    pd.testing.assert_frame_equal(found, expected)


def test_estimate_counts_gaps():
    found = evalspec.estimate([0, 1, None, 1, 0], {"a": [1, 2, 3, np.nan, 0]}, metrics="auroc")
    assert (found.value[0], found.n[0]) == (1, 3)
    assert "no outcome: 1 row" in found.note[0]
    assert evalspec.estimate([0, 1, 1], np.ma.masked_equal([1, 2, -9], -9)).n[0] == 2


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"y": [1, -1, 1]}, "Recode"),
        ({"y": [1, 2, 3], "metrics": ["auroc"]}, "0 and 1"),
        ({"scores": {"a": [1, 2]}}, "2 values for 3"),
        ({"scores": {"a": [1, np.inf, 2]}}, "infinite"),
        ({"scores": {"a": np.ones((3, 2))}}, "one dimension"),
        ({"cluster": ["a"]}, "1 values for 3"),
        ({"metrics": ["aucroc"]}, "Did you mean"),
        ({"method": "boot"}, "bootstrap"),
        ({"level": 95}, "below 1"),
        ({"y": pd.Series([0, 1, 1]), "scores": pd.Series([1, 2, 3])[::-1]}, "different indexes"),
        ({"scores": pd.DataFrame(np.eye(3), columns=list("aab"))}, "same name"),
        ({"jobs": "2"}, "number of cores"),
    ],
)
def test_estimate_refuses(arguments, complaint):
    with pytest.raises(evalspec.EvalspecError, match=complaint):
        evalspec.estimate(**({"y": [0, 1, 1], "scores": {"a": [1, 2, 3]}} | arguments))


@pytest.mark.parametrize(
    "inference", [{}, {"method": "bootstrap", "test": "permutation", "resamples": 200}]
)
@pytest.mark.parametrize("outcome", ["label", {"column": "effect", "kind": "continuous"}])
def test_results_depend_on_neither_row_order_nor_threads(tmp_path, outcome, inference):
    table = variants(6000, 3000)
    svm = "sklearn.svm.LinearSVC" if outcome == "label" else "sklearn.svm.LinearSVR"
    fitted = {"kind": "estimator", "features": ["good", "weak"]}
    blocks = {
        "splits": {"genes": {"by": "gene", "folds": 3}, "random": {"test": 0.3}},
        "baselines": {
            "svm": fitted | {"estimator": svm, "params": {"dual": True, "max_iter": 20}},
            "linear": fitted | {"estimator": "linear"},
            "trees": fitted | {"estimator": "gradient_boosting", "params": {"max_iter": 5}},
        },
        "inference": inference,
    }
    first, second = (
        evalspec.run(
            write_study(tmp_path, rows, {"id": "id", "outcome": outcome}, **blocks), jobs=jobs
        )
        for rows, jobs in ((table, 1), (table.sample(frac=1, random_state=0), 3))
    )
    for part in ("estimates", "comparisons", "curves"):
        assert getattr(first.records, part) == getattr(second.records, part)


def test_validate_imports_nothing_heavy():
    arguments = ["-X", "importtime", "-m", "evalspec", "validate", ROOT / "specs/missense.yaml"]
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "pydantic" in imported
    assert not imported & {"pandas", "numba", "scipy", "sklearn", "matplotlib"}


def test_estimate_speaks_of_clusters_only_if_it_is_given_them():
    table = variants()
    alone, clustered = (
        evalspec.estimate(table.label, table.good, method="delong", cluster=cluster).note[0]
        for cluster in (None, table.gene)
    )
    assert pd.isna(alone)
    assert "ignores the clusters" in clustered
