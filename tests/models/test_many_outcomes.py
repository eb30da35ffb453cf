"""Each of many outcomes gets every analysis that a single outcome gets. The data are simulated."""

import cProfile
import pstats

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import evalspec
from tests.helpers import one, refusal, run, spec
from tests.report.text import report_text

MANY = {"outcome": {"columns": "y_*"}}
SCORE = {"a": {"column": "a_*"}}
GLM = {"kind": "estimator", "estimator": "glm", "features": ["age"]}


def table(n_outcomes=3, n=400, seed=0):
    random = np.random.default_rng(seed)
    age = random.normal(size=n)
    liability = age[:, None] + random.normal(size=(n, n_outcomes))
    score = liability + random.normal(size=liability.shape)
    parts = (
        pd.DataFrame(1.0 * (liability > 0)).add_prefix("y_"),
        pd.DataFrame(score).add_prefix("a_"),
    )
    others = {"age": age, "gene": random.integers(40, size=n), "site": random.choice([*"AB"], n)}
    return pd.concat(parts, axis=1).assign(**others)


def auroc(rows, k):
    return roc_auc_score(*rows[[f"y_{k}", f"a_{k}"]].dropna().T.to_numpy())


@pytest.mark.parametrize("column", ["site", "outcome"])
def test_subgroups_have_each_outcome_and_a_mean_whose_difference_is_over_the_same_outcomes(column):
    data = table().rename(columns={"site": column})
    data.loc[data[column] == "B", "y_2"] = np.nan
    results = run(data, MANY, models=SCORE, metrics=["auroc"], subgroups=[column])
    in_b = results.estimates.query("subgroup_by == @column and subgroup_level == 'B'")
    each = [auroc(data[data[column] == "B"], k) for k in (0, 1)]
    assert list(in_b.value) == pytest.approx([np.mean(each), *each])
    label = "site=B" if column == "site" else "subgroup outcome=B"
    assert list(in_b.subgroup) == [label, f"{label}, outcome=0", f"{label}, outcome=1"]
    assert list(in_b.outcome[1:]) == ["0", "1"]
    gap = one(results.gaps, subgroup=label)
    assert gap.difference == pytest.approx(np.mean(each) - (auroc(data, 0) + auroc(data, 1)) / 2)
    assert gap.low < gap.difference < gap.high
    assert "means over the outcomes" in report_text(results.records)["subgroups"]


@pytest.mark.parametrize("by", ["site", "half"])
def test_copies_of_one_outcome_give_a_subgroup_mean_no_surer_than_it(by):
    data = table(1).assign(y_1=lambda t: t.y_0, a_1=lambda t: t.a_0, half=lambda t: t.gene % 2)
    blocks = {"metrics": ["auroc"], "subgroups": [by], "axes": {"gene": {"column": "gene"}}}
    many = run(data, MANY, models=SCORE, **blocks)
    alone, listed = (
        run(data, {"outcome": outcome}, models={"a": {"column": "a_0"}}, **blocks)
        for outcome in ("y_0", {"columns": ["y_0"]})
    )

    def limits(frame):
        return frame[frame.outcome.isna()][["low", "high"]].to_numpy()

    assert limits(many.estimates) == pytest.approx(limits(alone.estimates), abs=0.005)
    assert limits(many.gaps) == pytest.approx(limits(listed.gaps))


def test_added_value_and_learning_curves_are_those_of_each_outcome_alone():
    data = table(2).assign(part=np.where(np.arange(400) < 200, "train", "test"))
    blocks = {
        "metrics": ["auroc"],
        "splits": {"given": {"given": "part"}},
        "baselines": {"glm": GLM | {"learning_curve": [0.2]}},
    }
    many = run(data, MANY, models={"a": {"column": "a_*", "adjust": ["age"]}}, **blocks)
    alone = [
        run(
            data,
            {"outcome": f"y_{k}"},
            models={"a": {"column": f"a_{k}", "adjust": "age"}},
            **blocks,
        )
        for k in (0, 1)
    ]

    def measures(results):
        gains = results.comparisons.query("model == 'a with covariates'").difference
        effects = results.estimates.query("metric != 'auroc'").value
        return (
            list(gains),
            [p.value for p in results.records.points if p.step == "0.2"],
            list(effects),
        )

    gains, points, effects = np.array([measures(results) for results in alone])[..., 0].T
    wanted = [gains.mean(), *gains], [points.mean(), *points], list(effects)
    assert measures(many) == tuple(map(pytest.approx, wanted))
    assert "by outcome" in report_text(many.records)["performance"]


def test_a_claim_is_about_the_mean_or_a_named_outcome():
    data = table().assign(a_2=lambda rows: -rows.a_2)
    good = {"kind": "at_least", "model": "a", "value": 0.75}
    claims = {
        "mean": good,
        "first": good | {"outcome": 0},
        "better": {"kind": "better", "model": "a", "than": "b", "outcome": 2},
        "fair": {"kind": "equitable", "model": "a", "across": "site", "margin": 0.1},
    }
    results = run(
        data,
        MANY,
        models=SCORE,
        baselines={"b": {"column": "age"}},
        claims=claims,
        metrics=["auroc"],
    )
    assert list(results.claims.verdict) == ["contradicted", "supported"] * 2
    mean, first, better, _ = results.records.claims
    each = [auroc(data, k) for k in range(3)]
    assert (mean.value, first.value) == pytest.approx((np.mean(each), each[0]))
    assert better.p_adjusted == one(results.comparisons, subgroup="outcome=2").p_adjusted
    assert "mean over outcomes" in mean.statement
    assert "outcome 0" in first.statement
    # The claims share the error rate, so their intervals are wider than those of the tables.
    assert mean.low < results.estimates.low[0]


@pytest.mark.parametrize(
    ("data", "claim", "message"),
    [
        (MANY, {"kind": "at_least", "value": 0.7, "outcome": "7"}, '"7"'),
        (MANY, {"kind": "calibrated"}, "Name its `outcome`"),
        (
            {"outcome": "y_0"},
            {"kind": "at_least", "value": 0.7, "outcome": "0"},
            "only one outcome",
        ),
    ],
)
def test_a_claim_that_names_no_usable_outcome_is_refused(data, claim, message):
    claims = {"c": claim | {"model": "a"}}
    assert message in refusal(table(), data, models={"a": {"column": "age"}}, claims=claims)


def test_splits_are_compared_and_one_leaking_outcome_is_named():
    data = table(6).assign(y_4=lambda rows: rows.gene % 2)
    results = run(
        data,
        MANY,
        models={"prior": {"kind": "group_mean", "by": "gene"}},
        metrics=["auroc"],
        axes={"gene": {"column": "gene"}},
        splits={"random": {"folds": 2}, "genes": {"by": "gene", "folds": 2}},
        claims={"c": {"kind": "generalises", "model": "prior", "across": "genes"}},
    )
    for check in ("split_gap", "group_prior"):
        found = one(results.findings, check=check, status="flagged")
        assert (found.outcome, found.flagged_outcomes, found.n_outcomes) == ("4", ["4"], 6)
    mean, *each = results.records.drops
    assert mean.difference == pytest.approx(np.mean([drop.difference for drop in each]))
    assert results.records.claims[0].value == pytest.approx(mean.difference)
    assert (
        '1 was flagged after Bonferroni correction: "4"' in report_text(results.records)["leakage"]
    )


def test_many_outcomes_are_not_many_chances_of_a_false_alarm():
    blocks = {
        "models": {"a": {"column": "age"}},
        "metrics": ["auroc"],
        "axes": {"gene": {"column": "gene"}},
        "leakage": [{"kind": "group_prior", "margin": 0}],
    }
    data = table(150, seed=1)
    found = one(run(data, MANY, **blocks).findings, check="group_prior")
    assert (found.status, found.n_outcomes) == ("not_flagged", 150)
    alone = one(
        run(data, {"outcome": f"y_{found.outcome}"}, **blocks).findings, check="group_prior"
    )
    assert (alone.status, alone.value) == ("flagged", found.value)


def test_a_missing_outcome_is_not_taken_for_a_negative_one():
    data = table(2).assign(copy=lambda rows: rows.y_1 + rows.age / 100)
    data.loc[:199, "y_1"] = np.nan
    models = {"glm": GLM | {"features": ["copy"]}}
    results = run(data, MANY, models=models, metrics=["auroc"], splits={"cv": {"folds": 2}})
    found = one(results.findings, check="single_feature")
    assert (found.flagged_outcomes, found.value, found.n) == (["1"], 1, 200)


def test_absent_and_very_rare_outcomes_stop_no_analysis():
    data = table(4, 200).assign(
        y_3=np.nan, y_2=1.0 * (np.arange(200) == 3), half=np.arange(200) % 2
    )
    data.loc[8:, "y_1"] = np.nan
    results = run(
        data,
        MANY,
        models={"a": {"column": "a_*", "adjust": "age"}, "glm": GLM | {"learning_curve": [0.5]}},
        metrics=["auroc"],
        splits={"cv": {"folds": 2}},
        subgroups=["site", "half"],
        leakage=[{"kind": "feature_baseline", "features": "age"}],
        claims={"c": {"kind": "better", "model": "a", "than": "glm", "outcome": 3}},
    )
    assert list(results.claims.verdict) == ["not_assessable"]
    assert set(results.findings.n_outcomes.dropna()) == {1}
    assert (
        "Another 3 could not be examined" in one(results.findings, check="single_feature").message
    )
    assert report_text(results.records)["subgroups"]


def test_each_further_outcome_takes_the_same_work():
    def calls(n_outcomes):
        profile = cProfile.Profile()
        study = spec(MANY, models=SCORE, metrics=["auroc"])
        profile.runcall(evalspec.run, study, data=table(n_outcomes, 100), jobs=1)
        return pstats.Stats(profile).total_calls

    first, second = np.diff([calls(n) for n in (2, 20, 50, 80)][1:])
    assert second == pytest.approx(first, rel=0.01)
