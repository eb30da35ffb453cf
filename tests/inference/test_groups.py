"""Means over groups, and subgroups."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from tests.helpers import one, refusal, run, variants

GENE = {"gene": {"column": "gene"}}


def auroc(rows):
    return roc_auc_score(rows.label, rows.good) if rows.label.nunique() == 2 else np.nan


@pytest.mark.parametrize("method", ["jackknife", "bootstrap"])
def test_within_is_the_plain_mean_over_groups_where_it_is_defined(method):
    rows = variants(1500, 150)
    metric = {"name": "auroc", "within": "gene", "min_rows": 8}
    found = one(run(rows, metrics=[metric], inference={"method": method}).estimates)
    each = rows.groupby("gene").apply(auroc)[rows.groupby("gene").size() >= 8].dropna()
    assert (found.metric, found.value) == ("auroc within gene", pytest.approx(each.mean()))
    assert (found.n_groups, found.n) == (len(each), rows.gene.isin(each.index).sum())
    assert found.high - found.low == pytest.approx(4 * each.sem(), rel=0.1)


def test_within_strata_the_units_are_resampled():
    rows = variants().assign(site=np.arange(400) % 2)
    axes = GENE | {"site": {"column": "site", "role": "stratum"}}
    found = one(run(rows, axes=axes, metrics=["auroc within site"]).estimates)
    assert found.value == pytest.approx(rows.groupby("site").apply(auroc).mean())
    assert (found.n_units, found.low < found.value < found.high) == (40, True)


def test_chance_shows_that_small_groups_make_recall_easy():
    rows = variants()
    sizes = rows.groupby("gene").size()[rows.groupby("gene").label.any()]
    found = one(run(rows, metrics=["recall@10 within gene"]).estimates)
    assert found.chance == pytest.approx(np.minimum(10 / sizes, 1).mean())


def test_within_genes_a_prior_from_other_folds_has_no_skill():
    baselines = {"prior": {"kind": "group_mean", "by": "gene"}}
    blocks = {"splits": {"cv": {}}, "baselines": baselines, "inference": {"test": "permutation"}}
    results = run(variants(1500, 30), metrics=["auroc within gene"], **blocks)
    assert one(results.estimates, model="prior").value == 0.5
    assert one(results.comparisons).p < 0.01


def test_rows_with_no_score_rank_last():
    rows = variants(6).assign(label=[1, 1, 1, 0, 0, 0], good=[np.nan, np.nan, 3, 2, 1, np.nan])
    found = run(rows, metrics=["recall@3", "recall@4"]).estimates
    assert list(found.value) == pytest.approx([1 / 3, (1 + 2 / 3) / 3])


def test_every_row_is_in_one_subgroup_of_each_kind():
    rows = variants().assign(site=np.array(["Oslo", "oslo", "Rome", ""])[np.arange(400) % 4])
    kinds = [
        "site",
        {"column": "weak", "cuts": [0, rows.weak.max()]},
        {"column": "effect", "quantiles": 4},
    ]
    results = run(
        rows,
        axes=GENE,
        metrics=["auroc"],
        subgroups=[*kinds, {"purity": "gene"}],
        report={"min_cell": 1},
    )
    found = results.estimates.dropna(subset="subgroup").set_index("subgroup")
    assert set(found.groupby(found.index.str.split("=").str[0]).n.sum()) == {400}
    assert found.n[
        ["site=Oslo", "site=(no value)", f"weak={rows.weak.max()} or more"]
    ].tolist() == [200, 100, 1]
    assert set(found.filter(like="effect", axis=0).n) == {100}
    mixed = rows[rows.groupby("gene").label.transform("nunique") == 2]
    assert found.value["gene purity=mixed"] == pytest.approx(auroc(mixed))
    gap = one(results.gaps, subgroup="weak=under 0")
    assert gap.difference == pytest.approx(auroc(rows[rows.weak < 0]) - auroc(rows))


def test_a_subgroup_with_no_positive_has_no_ranking_but_a_specificity():
    found = run(subgroups=["label"], threshold=0.5, metrics=["auroc", "auprc", "tnr"]).estimates
    negatives = found[found.subgroup == "label=0"]
    assert negatives.value.isna().tolist() == negatives.low.isna().tolist() == [True, True, False]


def test_the_report_names_the_worst_group_and_marks_small_ones(tmp_path):
    rows = variants(2000).assign(ancestry=np.repeat(["EUR", "AFR", "EAS"], [1500, 470, 30]))
    rows["risk"] = expit(np.where(rows.ancestry == "AFR", rows.weak / 3, rows.good))
    models = {"m": {"column": "risk", "output": "probability"}}
    results = run(
        rows, models=models, subgroups=["ancestry"], metrics=["auroc", "ece", "net_benefit@0.3"]
    )
    assert one(results.gaps, subgroup="ancestry=AFR", metric="auroc").high < 0
    results.write(tmp_path, pdf=False)
    page = (tmp_path / "report.html").read_text()
    assert all(text in page for text in ("worst in the group “AFR”", "EAS †", "Decision curves"))
    assert "EUR †" not in page
    assert (tmp_path / "figures" / "subgroups-1-reliability.svg").exists()


def test_one_ancestry_is_said_to_be_one():
    warnings = run(variants().assign(ancestry="EUR"), subgroups=["ancestry"]).warnings
    assert any('Only one ancestry is present, "EUR"' in warning for warning in warnings)


def test_too_many_subgroups_are_refused():
    assert "`quantiles`" in refusal(subgroups=["effect"])


@pytest.mark.parametrize(
    ("blocks", "words"),
    [
        ({"metrics": ["auroc"]}, "prevalence is only"),
        ({"metrics": ["accuracy", "auprc"], "threshold": 0}, "prevalence is only"),
        ({"models": {"m": {"column": "good", "output": "logit"}}}, "calibration"),
        ({"baselines": {}}, "no baseline"),
    ],
)
def test_weak_designs_are_warned_of(blocks, words):
    rows = variants().assign(label=lambda rows: (rows.effect > 3).astype(int))
    sound = {"baselines": {"weak": {"column": "weak"}}}
    assert not run(rows, **sound).warnings
    [warning] = run(rows, **sound | blocks).warnings
    assert words in warning


def test_folds_do_not_flatter_a_small_subgroup():
    gaps, blocks = [], {"splits": {"cv": {"folds": 10}}, "baselines": {"c": {"kind": "constant"}}}
    for seed in range(15):
        random = np.random.default_rng(seed)
        y = random.random(1000) < 0.1
        rows = variants(1000).assign(label=y, good=random.normal(size=1000) + 1.2 * y)
        found = run(
            rows.assign(few=rows.index < 150), metrics=["auprc"], subgroups=["few"], **blocks
        )
        both = found.estimates.query("model == 'good' and subgroup == 'few=true'")
        gaps.append(
            one(both, aggregation="within_folds").value - one(both, aggregation="pooled").value
        )
    assert np.mean(gaps) == pytest.approx(0, abs=0.025)


def test_one_miss_in_twenty_has_an_exact_interval():
    rows = variants(200).assign(
        label=(np.arange(200) < 60) & (np.arange(200) != 7), good=-np.arange(200)
    )
    found = one(run(rows, metrics=["precision@20"]).estimates)
    assert (found.value, found.low, found.high) == pytest.approx((0.95, 0.74, 0.999), abs=0.03)


def test_a_metric_within_a_subgroup_leaves_the_other_intervals_alone():
    table = variants().assign(site=np.arange(400) % 8)
    alone, beside = (
        one(run(table, subgroups=["site"], metrics=metrics).estimates.head(1))
        for metrics in (["auroc"], ["auroc", "auroc within site"])
    )
    assert (beside.low, beside.high, beside.n_units) == (alone.low, alone.high, 400)


@pytest.mark.parametrize("cut", ["2021-01-01", 2021])
def test_subgroups_by_period(cut):
    table = variants().assign(day=np.resize(["2020-12-31", "2021-01-01", "2022-05-05", ""], 400))
    axes, subgroups = {"date": {"kind": "time", "column": "day"}}, {"column": "date", "cuts": cut}
    found = run(table, axes=axes, subgroups=subgroups, metrics="auroc").estimates
    assert dict(zip(found.subgroup[1:], found.n[1:], strict=True)) == {
        "date=before 2021-01-01": 100,
        "date=2021-01-01 or later": 200,
        "date=(no value)": 100,
    }
