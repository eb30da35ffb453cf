"""Reference values from R (pROC, rms, Hmisc), dcurves, scikit-learn and SciPy."""

import json

import numpy as np
import pandas as pd
import pytest

import evalspec
from evalspec.inference.multiplicity import adjust
from evalspec.inference.proportions import wilson
from tests.helpers import SHARED, needs_shared, one

ORACLE = SHARED / "oracle"
pytestmark = needs_shared


def entries(*kinds):
    if not ORACLE.is_dir():
        return []
    found = json.loads((ORACLE / "expected.json").read_text())["entries"]
    return [pytest.param(e, id=e["id"]) for e in found if set(e["id"].split(".")[:2]) & set(kinds)]


def run(entry, metrics, kind="binary", output="score", **blocks):
    scores = [column for column in entry["columns"] if column not in ("y", "gene")]
    return evalspec.run(
        {
            "evalspec": 1,
            "data": {"path": ORACLE / entry["input"], "outcome": {"column": "y", "kind": kind}},
            "axes": {"gene": {"column": "gene"}} if entry["input"] == "clustered.csv" else {},
            "models": {
                column: {"column": column, "output": output} for column in scores or ["p_a"]
            },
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
    expected = {name.removesuffix("_b"): value for name, value in entry["value"].items()}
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


# The entry's kind, our metric, and which of the entry's values that is.
OF_RISKS = {
    "brier": ("brier", None),
    "log_loss": ("log_loss", None),
    "oe_ratio": ("oe_ratio", None),
    "calibration_slope": ("calibration_slope", "slope"),
    "calibration_intercept_offset": ("calibration_intercept", "estimate"),
    "ici_lowess": ("ici", "ici"),
    "ici_loess": ("ici", None),
}


@pytest.mark.parametrize("entry", entries(*OF_RISKS))
def test_probabilities(entry):
    metric, part = OF_RISKS[entry["id"].split(".")[1]]
    found = one(run(entry, [metric], output="probability").estimates)
    assert found.value == close(entry, entry["value"][part] if part else entry["value"])


@pytest.mark.parametrize("entry", entries("partial_auroc"))
def test_partial_auroc(entry):
    rate = entry["params"]["max_fpr"]
    value = one(run(entry, [f"partial_auroc@{rate}"]).estimates).value
    raw = rate**2 / 2 + (2 * value - 1) * (rate - rate**2 / 2)
    assert {"raw": raw, "mcclish": value} == close(entry, entry["value"])


@pytest.mark.parametrize("entry", entries("threshold_metrics"))
def test_calls(entry):
    results = run(entry, ["precision", "recall", "f1", "mcc"], **entry["params"])
    found = [*np.ravel(results.records.confusions[0].counts), *results.estimates.value]
    assert found == close(entry, list(entry["value"].values()))
    tn, fp, fn, tp = list(entry["value"].values())[:4]
    kappa = 2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))
    derived = [fp / (fp + tn), (tp + tn) / (tn + fp + fn + tp), kappa]
    found = run(entry, ["fpr", "micro_f1", "kappa"], **entry["params"]).estimates.value
    assert list(found) == close(entry, derived)


@pytest.mark.parametrize("entry", entries("net_benefit"))
def test_net_benefit(entry):
    metrics = [f"net_benefit@{risk}" for risk in entry["params"]["thresholds"]]
    found = run(entry, metrics, output="probability").estimates
    if entry["id"].endswith(".all"):
        assert list(found.chance) == close(entry, [max(value, 0) for value in entry["value"]])
    else:
        assert list(found.value) == close(entry, entry["value"])


@pytest.mark.parametrize("entry", entries("nri_categorical", "nri_continuous_idi"))
def test_nri(entry):
    chosen = entry["params"]
    pairs = {"pairs": [[chosen["new"], chosen["old"]]]}
    metrics = [{"name": "nri", "cuts": chosen.get("cuts")}]
    found = run(entry, metrics, output="probability", comparisons=pairs).comparisons
    values = [one(found, metric=name).difference for name in ("nri", "nri_events", "nri_nonevents")]
    assert values == close(entry, [entry["value"][name] for name in ("nri", "nri.ev", "nri.ne")])


@pytest.mark.parametrize("entry", entries("within_gene_auroc"))
def test_within(entry):
    found = run(entry, [{"name": "auroc", "within": "gene", "weights": "pairs"}]).estimates
    assert one(found, metric="auroc within gene").value == close(entry, entry["value"])


@pytest.mark.parametrize("entry", entries("wilson"))
def test_wilson(entry):
    k, n, level = entry["params"].values()
    assert list(wilson(np.float64(k / n), np.float64(n), level)) == close(entry, entry["value"])
