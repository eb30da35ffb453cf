"""Many outcomes, and many tasks."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

import evalspec
from tests.helpers import one, refusal, run, spec, variants

TRACKS = ["CTCF", "DNase", "H3K4me3", "flat"]
MANY = {"outcome": {"columns": "y_*"}, "id": "id"}
SCORES = {"models": {"a": {"column": "a_*"}}, "baselines": {"b": {"column": "b_*"}}}


def arrays(n=500):
    random = np.random.default_rng(0)
    y = 1.0 * (random.random((n, 4)) < [0.3, 0.2, 0.1, 0])
    a, b = (y * skill + random.normal(size=y.shape) for skill in ([2, 1, 0, 0], [0, 1, 2, 0]))
    y[:100, 1] = np.nan
    return {"id": np.arange(n), "y": y, "a": a, "b": b}


def wide():
    found = arrays()
    columns = {f"{key}_{name}": found[key][:, k] for key in "yab" for k, name in enumerate(TRACKS)}
    return pd.DataFrame({"id": found["id"], **columns})


def test_each_outcome_has_its_result_and_the_mean_is_over_those_that_are_defined(tmp_path):
    table = wide()
    results = run(table, MANY, **SCORES)
    found = results.estimates.query("model == 'a' and metric == 'auroc'")
    each = [roc_auc_score(*table[[f"y_{t}", f"a_{t}"]].dropna().T.to_numpy()) for t in TRACKS[:3]]
    assert list(found.value) == pytest.approx([np.mean(each), *each, np.nan], nan_ok=True)
    assert list(found.n) == [500, 500, 400, 500, 500]
    halves = (found.high - found.low).to_numpy()
    assert halves[0] == pytest.approx(np.sqrt(np.square(halves[1:4]).sum()) / 3, rel=0.2)
    [tally] = results.records.tallies
    assert (tally.wins, tally.ties, tally.losses, results.records.family.n_tests) == (1, 1, 1, 5)
    assert (tally.untestable, tally.total) == (1, 4)
    np.savez(tmp_path / "all.npz", columns=TRACKS, **arrays())
    assert evalspec.run(spec(MANY | {"path": tmp_path / "all.npz"}, **SCORES)).estimates.equals(
        results.estimates
    )
    results.write(tmp_path, pdf=False)
    assert "Wins, ties and losses" in (tmp_path / "report.html").read_text()


def test_copies_of_one_outcome_give_a_mean_no_surer_than_it():
    table = variants()
    table = table.assign(
        **{f"{k}_{n}": table[c] for n in range(5) for k, c in (("y", "label"), ("a", "good"))}
    )
    found = run(
        table, MANY, models=SCORES["models"], metrics=["auroc"], axes={"g": {"column": "gene"}}
    ).estimates
    assert found.low[0] == pytest.approx(found.low[1])


def test_fitted_models_of_many_outcomes_come_back_as_a_file(tmp_path):
    table = wide().drop(columns="y_flat")
    data = {"id": "id", "outcome": {"columns": ["y_CTCF", "y_DNase"], "kind": "continuous"}}
    blocks = {
        "splits": {"cv": {"folds": 2}},
        "metrics": ["spearman"],
        "baselines": {"b": {"column": "b_CTCF"}},
    }
    fitted = {"kind": "estimator", "estimator": "glm", "features": "a_*"}
    first = run(table, data, models={"m": fitted}, **blocks)
    first.write(tmp_path, pdf=False)
    file = {"kind": "predictions", "path": tmp_path / "rows/predictions/m.csv"}
    assert run(table, data, models={"m": file}, **blocks).estimates.value.equals(
        first.estimates.value
    )
    pooled = one(first.estimates, aggregation="pooled", subgroup="outcome=y_CTCF")
    assert pooled.value == pytest.approx(spearmanr(table.y_CTCF, table.b_CTCF)[0])
    assert "is the outcome" in refusal(
        table, data, models={"m": fitted | {"features": "y_DNase"}}, **blocks
    )


def test_an_outcome_without_scores_is_named():
    assert '"DNase"' in refusal(wide().drop(columns="a_DNase"), MANY, **SCORES)


def test_tasks_have_a_mean_and_a_tally():
    table = variants().assign(other=lambda rows: rows.weak > 0)
    results = run(
        table,
        baselines={"weak": {"column": "weak"}},
        tasks={"a": {}, "b": {"data": {"outcome": "other"}}},
    )
    [tally] = results.records.tallies
    assert (tally.task, tally.wins, tally.ties, tally.losses) == (None, 1, 0, 1)
    mean = next(m for m in results.records.averages if (m.model, m.metric) == ("good", "auroc"))
    assert mean.value == pytest.approx(
        results.estimates.query("model == 'good' and metric == 'auroc'").value.mean()
    )


def test_a_task_with_another_primary_metric_is_in_the_tally():
    tasks = {"a": {}, "b": {}, "c": {"metrics": ["auprc"]}}
    tallies = run(baselines={"weak": {"column": "weak"}}, tasks=tasks).records.tallies
    assert [(t.metric, t.wins, t.total) for t in tallies] == [("auroc", 2, 3), ("auprc", 1, 3)]


@pytest.mark.parametrize("axes", [["gene"], ["gene", "site"], ["site", "gene"]])
def test_the_mean_leaves_out_an_outcome_whose_positives_lie_in_one_unit(axes):
    table = wide().assign(gene=np.arange(500) // 10, site=np.arange(500) % 41)
    blocks = SCORES | {"metrics": ["auroc"], "axes": {axis: {"column": axis} for axis in axes}}
    without = run(table, MANY, **blocks)
    results = run(table.assign(y_flat=1.0 * (table.gene == 0)), MANY, **blocks)
    for name, centre in (("estimates", "value"), ("comparisons", "difference")):
        found, wanted = getattr(results, name).iloc[0], getattr(without, name).iloc[0]
        parts = [centre, "low", "high", "n_groups"]
        assert list(found[parts]) == pytest.approx(list(wanted[parts]))
        assert "leaves out 1 outcome" in found.note


def test_a_mean_of_outcomes_that_bear_no_interval_has_none():
    table = wide().assign(**{f"y_{t}": 1 * (np.arange(500) == k) for k, t in enumerate(TRACKS)})
    records = run(table, MANY, metrics=["auroc"], **SCORES).records
    assert records.estimates[0].value is not None
    assert (records.estimates[0].low, records.comparisons[0].low, records.comparisons[0].p) == (
        None,
    ) * 3


def test_means_over_different_outcomes_are_told_apart():
    results = run(wide().assign(a_CTCF=np.nan, b_DNase=np.nan), MANY, **SCORES)
    assert "over different outcomes" in " ".join(results.warnings)
    assert "averaged over 2 of 4 outcomes" in results._repr_html_()
    assert "; over 1 of 4 outcomes" in results._repr_html_()
    assert "different outcomes" not in " ".join(run(wide(), MANY, **SCORES).warnings)


@pytest.mark.parametrize("flat", [0, np.nan, 1 * (np.arange(500) == 7), [0, 1] + [np.nan] * 498])
def test_an_outcome_that_cannot_be_fitted_does_not_end_the_run(tmp_path, flat):
    model = {"kind": "estimator", "estimator": "glm", "features": "a_*", "seeds": 2}
    blocks = {"splits": {"cv": {"folds": 3}}, "metrics": ["auroc", "mcc"], "threshold": "youden"}
    results = run(wide().assign(y_flat=flat), MANY, models={"m": model}, **blocks)
    found = results.estimates.query("metric == 'auroc'")
    assert list(found.value.isna()) == [False] * 4 + [True]
    assert found.note.iloc[-1]
    assert np.isnan(flat).all() or '("flat"): m could not be fitted' in " ".join(results.warnings)
    results.write(tmp_path, pdf=False)
    broken = {"m": model | {"params": {"C": -1}}}
    assert "fit failed" in refusal(wide().assign(y_flat=flat), MANY, models=broken, **blocks)


def test_a_subset_of_outcomes_is_offered_a_mapping():
    mapping = {"y_CTCF": "a_CTCF", "y_DNase": "a_DNase"}
    data = {"outcome": {"columns": list(mapping)}}
    assert '`column: {"y_CTCF": "a_CTCF", ...}`' in refusal(wide(), data, **SCORES)
    assert run(wide(), data, models={"a": {"column": mapping}}).estimates.n_groups[0] == 2
    assert '`column: "a_CTCF"`' in refusal(wide(), {"outcome": {"columns": ["y_CTCF"]}}, **SCORES)
