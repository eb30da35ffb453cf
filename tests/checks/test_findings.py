"""What findings count, how they are graded, and what they quote."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from tests.helpers import SHARED, needs_shared, one, run, variants

GIVEN = {"s": {"given": "side"}}
SIDES = ["train"] * 4 + ["validation"] * 4 + ["test"] * 4
PRIOR = {"prior": {"kind": "constant"}}


def twelve(**columns):
    return pd.DataFrame({"side": SIDES, "label": [0, 1] * 6, "good": range(12)} | columns)


def dated(n=400):
    return variants(n).assign(date=pd.date_range("2020-01-01", periods=n).astype(str))


@pytest.mark.parametrize("check", ["related_rows", "duplicates"])
@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("abcdefghwxyz", ("not_flagged", "info", 0, 0)),
        ("abcdefghefyz", ("flagged", "warning", 0, 2)),
        ("abcdafghafgz", ("flagged", "violation", 1, 2)),
    ],
)
def test_overlap_with_validation_rows_is_counted_and_graded_apart(check, names, expected):
    table, axes = twelve(name=list(names)), {"name": {"column": "name"}}
    results = run(table, {"id": "name"}, axes=axes, splits=GIVEN, baselines=PRIOR)
    found = one(results.findings, check=check)
    assert (found.status, found.severity, found.n, found.n_validation) == expected


def test_a_test_row_dated_on_the_last_training_day_is_not_later():
    days = [1, 2, 3, 4, 5, 5, 6, 6, 4, 6, 7, 8]
    table = twelve(date=[f"2020-01-0{day}" for day in days])
    axes = {"date": {"kind": "time", "column": "date"}}
    found = one(run(table, axes=axes, splits=GIVEN).findings, check="related_rows")
    assert (found.status, found.n, found.n_validation) == ("flagged", 1, 1)


@needs_shared
def test_the_cold_split_of_drugban_overlaps_only_its_validation_set():
    parts = {"train": "train", "val": "validation", "test": "test"}
    table = pd.concat(
        pd.read_csv(SHARED / f"data/pairs/drugban_human_cold_{part}.csv.gz").assign(side=side)
        for part, side in parts.items()
    )
    axes = {name: {"column": name} for name in ("SMILES", "Protein")}
    results = run(table, {"outcome": "Y"}, axes=axes, splits=GIVEN, models=PRIOR)
    test, validation = (table[table.side == side] for side in ("test", "validation"))
    for name in axes:
        found = one(results.findings, check="related_rows", axis=name)
        assert (found.n, found.n_validation) == (0, test[name].isin(validation[name]).sum())
    assert not any(found.fails_strict for found in results.records.findings)


@pytest.mark.parametrize(
    ("at", "lab"), [("2020-01-02 08:00", "2020-01-02"), ("2020-01-02", "2020-01-02 08:00")]
)
def test_a_day_cannot_be_ordered_against_a_time_on_that_day(at, lab):
    entry = {"kind": "feature_dates", "dates": "lab", "prediction_time": "at"}
    results = run(variants(60).assign(at=at, lab=lab), leakage=[entry])
    found = one(results.findings, check="feature_dates")
    assert (found.status, found.applicable) == ("not_assessable", True)
    assert "60 of 60" in found.message


def test_uses_passes_on_the_latest_cutoff_and_the_selection():
    models = {
        "good": {"column": "good", "uses": "middle", "trained_until": "2020-01"},
        "middle": {"column": "effect", "uses": "Base v2"},
        "base": {"column": "weak", "label": "Base v2"}
        | {"trained_until": "2020-02", "selected_on": "test"},
    }
    axes = {"date": {"kind": "time", "column": "date"}}
    found = run(dated(), models=models, axes=axes).findings.query("status == 'flagged'")
    assert list(found.query("check == 'training_cutoff'").n) == [60, 60, 60]
    assert "uses Base v2" in one(found, check="benchmark_selection", model="good").message


def test_a_quoted_metric_has_its_sample_size_and_interval_or_is_withheld():
    table, axes = dated(), {"date": {"kind": "time", "column": "date"}}

    def after(cutoff):
        models = {"good": {"column": "good", "trained_until": cutoff}}
        findings = run(table, models=models, axes=axes, metrics=["auroc"]).records.findings
        return next(found for found in findings if found.check == "training_cutoff")

    found, later = after(table.date[199]), table[200:]
    usual = run(later, metrics=["auroc"]).estimates
    assert (found.after_n, found.after_events) == (200, later.label.sum())
    assert found.after == pytest.approx(roc_auc_score(later.label, later.good))
    assert (found.after_low, found.after_high) == pytest.approx(
        (usual.low[0], usual.high[0]), abs=0.005
    )
    assert f"to {found.after_high:.3f}; n = 200, {later.label.sum()} events" in found.message
    handful = after(table.date[389])
    assert handful.after is None
    assert "95% CI" not in handful.message


def test_subgroups_of_a_predictor_raise_no_warning():
    table = variants(2000).assign(old=lambda t: np.where(t.good > 0, "yes", "no"))
    models = {
        "score": {"column": "good"},
        "fitted": {"kind": "estimator", "estimator": "glm", "features": ["good", "old"]},
    }
    blocks = {"models": models, "splits": {"s": {"folds": 3}}, "metrics": ["auroc"]}
    subgroups = [{"column": "good", "quantiles": 4}, {"column": "old"}]
    found = run(table, subgroups=subgroups, **blocks).findings
    unknown = one(found, check="within_group")
    assert (unknown.model, unknown.axis, unknown.severity) == ("score", "old", "info")
    asked = run(table, leakage=[{"kind": "within_group", "by": "old"}], **blocks).findings
    assert set(asked.query("check == 'within_group'").severity) == {"warning"}


def test_a_check_with_nothing_to_examine_is_told_from_one_that_could_matter():
    def could_matter(**blocks):
        found = run(dated(), {"id": "id"}, **blocks).findings
        return set(found.check[(found.status == "not_assessable") & found.applicable])

    always = {"label_sources", "benchmark_selection"}
    fitted = {"m": {"kind": "estimator", "estimator": "glm", "features": ["good"]}}
    assert could_matter(models=fitted, splits={"s": {"folds": 3}}) == always | {"related_rows"}
    assert could_matter() == always | {"training_overlap"}
    assert "training_cutoff" in could_matter(axes={"date": {"kind": "time", "column": "date"}})


@pytest.mark.parametrize(("model", "aggregation"), [("good", "pooled"), ("fit", "within_folds")])
def test_a_finding_quotes_the_confidence_interval_of_the_main_estimate(model, aggregation):
    fit = {"kind": "estimator", "estimator": "glm", "features": "good"}
    results = run(
        models={"good": {"column": "good"}, "fit": fit}, splits={"cv": {"by": "gene", "folds": 4}}
    )
    main = one(results.estimates, model=model, metric="auroc", aggregation=aggregation)
    found = one(results.findings, check="within_group", model=model)
    assert (found.before_low, found.before_high) == (main.low, main.high)
    assert f"(95% CI {main.low:.3f} to {main.high:.3f};" in found.message
