"""Reference values from R (pROC, p.adjust), scikit-learn and SciPy, reached through a spec."""

import json

import pandas as pd
import pytest

import evalspec
from evalspec.inference.multiplicity import adjust
from tests.helpers import SHARED, needs_shared, one

ORACLE = SHARED / "oracle"
pytestmark = needs_shared


def entries(*kinds):
    if not ORACLE.is_dir():
        return []
    found = json.loads((ORACLE / "expected.json").read_text())["entries"]
    return [pytest.param(e, id=e["id"]) for e in found if e["id"].split(".")[1] in kinds]


def run(entry, metrics, kind="binary", **blocks):
    scores = [column for column in entry["columns"] if column not in ("y", "gene")]
    return evalspec.run(
        {
            "evalspec": 1,
            "data": {"path": ORACLE / entry["input"], "outcome": {"column": "y", "kind": kind}},
            "axes": {"gene": {"column": "gene"}} if entry["input"] == "clustered.csv" else {},
            "models": {column: {"column": column} for column in scores},
            "metrics": metrics,
            **blocks,
        }
    )


def close(entry, value):
    return pytest.approx(value, **entry["tolerance"])


@pytest.mark.parametrize("entry", entries("auroc", "average_precision"))
def test_ranking(entry):
    found = one(run(entry, [entry["id"].split(".")[1]]).estimates)
    assert found.value == close(entry, entry["value"])


@pytest.mark.parametrize("entry", entries("correlation", "error"))
def test_regression(entry):
    expected = {name: value for name, value in entry["value"].items() if name != "kendall_b"}
    found = run(entry, list(expected), "continuous").estimates
    assert dict(zip(found.metric, found.value, strict=True)) == close(entry, expected)


@pytest.mark.parametrize("entry", entries("delong_ci", "delong_test", "jackknife_t"))
def test_intervals_and_tests(entry):
    method = "delong" if "delong" in entry["id"] else "jackknife"
    results = run(entry, ["auroc"], inference={"method": method})
    found = one(results.comparisons if "p" in entry["value"] else results.estimates)
    expected = {key: entry["value"][key] for key in ("low", "high", "p") if key in entry["value"]}
    assert {key: found[key] for key in expected} == close(entry, expected)


@pytest.mark.parametrize("entry", entries("adjust"))
def test_multiplicity(entry):
    p = pd.read_csv(ORACLE / entry["input"]).p.tolist()
    assert adjust(p, entry["id"].split(".")[2]) == close(entry, entry["value"])
