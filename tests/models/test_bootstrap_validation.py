"""Apparent and optimism-corrected performance."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import evalspec
from evalspec.analyses import internal_validation
from tests.helpers import SHARED, command, needs_shared, one, refusal, run, spec, write_study
from tests.report.text import report_text

BOOTSTRAP = {"internal": {"bootstrap": 40}}
CORRECTED = "optimism_corrected"


def noise(n=120, p=12):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(n, p))).add_prefix("x")
    return table.assign(label=random.integers(2, size=n), centre=np.arange(n) % 12, row=range(n))


def model(estimator="glm", features="x*", **keys):
    return {"kind": "estimator", "estimator": estimator, "features": features, **keys}


def with_resamples(monkeypatch, table, counts):
    """`counts` follows the table's rows, which `row` numbers."""
    bootstrapped = internal_validation.bootstrapped

    def given(analysis, split, held_out):
        ordered = np.asarray(counts, np.uint8)[:, analysis.task.dataset.rows]
        drawn = np.arange(len(table)), ordered
        monkeypatch.setattr(internal_validation, "draw_resamples", lambda *arguments: drawn)
        return bootstrapped(analysis, split, held_out)

    monkeypatch.setattr("evalspec.analyses.performance.bootstrapped", given)


@needs_shared
def test_the_resamples_of_rms_give_its_values(monkeypatch):
    folder = SHARED / "oracle" / "clinical"
    table, expected = pd.read_csv(folder / "optimism.csv"), (folder / "expected.json").read_text()
    given, fit = (json.loads(expected)[f"optimism/{key}"]["value"] for key in ("given_25", "fit"))
    with_resamples(monkeypatch, table, table.filter(like="boot").T)
    names = {"auroc": "auroc", "calibration_slope": "slope", "brier": "brier"}
    models = {"m": model(features=list(fit["se"])[1:])}
    results = run(table, {"outcome": "y"}, models=models, splits=BOOTSTRAP, metrics=list(names))
    for metric, name in names.items():
        for aggregation, key in (("apparent", "apparent"), (CORRECTED, "corrected")):
            found = one(results.estimates, metric=metric, aggregation=aggregation)
            assert found.value == pytest.approx(given[name][key], abs=1e-5)
    for term in results.records.final_models[0].coefficients:
        wanted = fit["coefficients"][term.term], fit["se"][term.term]
        assert (term.value, term.se) == pytest.approx(wanted, abs=1e-5)


def test_imputation_is_repeated_in_each_resample(monkeypatch):
    table, random = noise(p=3), np.random.default_rng(0)
    table.loc[:29, "x0"] = np.nan
    counts = random.multinomial(len(table), np.full(len(table), 1 / len(table)), 20)
    with_resamples(monkeypatch, table, counts)
    found = run(table, models={"m": model()}, splits=BOOTSTRAP, metrics=["auroc"]).estimates

    def optimism(rows):
        x = table.filter(like="x").assign(missing=table.x0.isna())
        x = x.fillna(x.x0[rows].median()).to_numpy(float)
        fit = LogisticRegression(C=1e12, tol=1e-10).fit(x[rows], table.label[rows])
        score = fit.decision_function(x)
        return roc_auc_score(table.label[rows], score[rows]) - roc_auc_score(table.label, score)

    corrected = one(found, aggregation=CORRECTED)
    expected = np.mean([optimism(np.repeat(table.row, own).to_numpy()) for own in counts])
    assert corrected.apparent - corrected.value == pytest.approx(expected, abs=1e-4)


class Spy(ClassifierMixin, BaseEstimator):
    seen = []  # noqa: RUF012

    def __init__(self, sign=1):
        self.sign = sign

    def fit(self, x, y):
        self.rows_, self.classes_ = x.row.to_numpy(int), np.array([0, 1])
        return self

    def predict_proba(self, x):
        Spy.seen.append((self.rows_, x.row.to_numpy(int)))
        risk = expit(self.sign * x.x0.to_numpy())
        return np.column_stack([1 - risk, risk])


def test_the_clusters_of_the_study_are_resampled_without_being_named():
    entry, axes = {"features": ["row", "x0"], "encode": False}, {"centre": {"column": "centre"}}
    content = spec(models={"m": entry}, axes=axes, splits={"b": {"bootstrap": 20}})
    Spy.seen.clear()
    evalspec.run(content, data=noise(), models={"m": lambda: Spy()})
    counts = np.array([np.bincount(fit, minlength=120).reshape(-1, 12) for fit, _ in Spy.seen])
    assert counts.max() > 1
    assert not np.ptp(counts, axis=1).any()


def test_whole_clusters_are_resampled_and_tuned_apart():
    table, entry = noise(), {"features": ["row", "x0"], "encode": False, "tune": {"sign": [1, -1]}}
    content = spec(models={"m": entry}, splits={"b": {"bootstrap": 20, "by": "centre"}})
    Spy.seen.clear()
    evalspec.run(content, data=table, models={"m": lambda: Spy()})
    repeated = [(fit, tested) for fit, tested in Spy.seen if len(set(fit)) < len(fit)]
    assert sum(len(set(tested)) == len(table) for _, tested in repeated) == 20
    inner = [(fit, tested) for fit, tested in repeated if len(set(tested)) < len(table)]
    assert len(inner) > 20 * 2 * 2
    assert not any(set(fit % 12) & set(tested % 12) for fit, tested in inner)
    for fit, _ in repeated:
        assert not np.ptp(np.bincount(fit, minlength=len(table)).reshape(-1, 12), axis=0).any()


def test_noise_supports_no_claim_and_raises_no_finding():
    results = run(
        noise().assign(half=lambda table: table.row % 2),
        models={"m": model(threshold="youden")},
        baselines={"fixed": {"column": "x0"}},
        splits=BOOTSTRAP | {"cv": {"folds": 3}},
        metrics=["auroc", "calibration_slope", "ece", "sensitivity"],
        subgroups=["half"],
        claims={
            "better": {"kind": "better", "model": "m", "than": "fixed"},
            "calibrated": {"kind": "calibrated", "model": "m"},
        },
    )
    found = results.estimates.query("split == 'internal' and model == 'm' and metric == 'auroc'")
    apparent, corrected = (found[found.aggregation == own] for own in ("apparent", CORRECTED))
    assert len(apparent) == len(corrected) == 3
    assert (apparent.value.to_numpy() > corrected.value.to_numpy() + 0.05).all()
    assert (corrected.low < 0.5).all()
    assert "supported" not in set(results.claims.verdict)
    assert "flagged" not in set(results.findings.status)
    whole = results.estimates.query("split == 'internal' and subgroup.isna() and metric == 'auroc'")
    difference = one(results.comparisons[results.comparisons.in_family], split="internal")
    values = one(whole, aggregation=CORRECTED).value, one(whole, model="fixed").value
    assert difference.difference == pytest.approx(values[0] - values[1])
    assert (difference.aggregation, difference.significant) == (CORRECTED, False)
    [drop] = [own for own in results.records.drops if own.model == "m"]
    cv = results.estimates.query("split == 'cv' and subgroup.isna() and metric == 'auroc'")
    assert abs(drop.difference) == pytest.approx(abs(values[0] - one(cv, model="m").value))


@pytest.mark.parametrize(
    "entry",
    [
        model("sklearn.neighbors.KNeighborsClassifier", params={"n_neighbors": 1}),
        model("sklearn.ensemble.RandomForestClassifier", params={"n_estimators": 5}),
    ],
)
def test_a_model_that_memorises_gets_its_cross_validated_values(entry):
    results = run(
        noise().assign(half=lambda table: table.row % 2),
        models={"m": entry},
        baselines={"fixed": {"column": "x0"}},
        splits={"internal": {"bootstrap": 20}},
        metrics=["auroc", "brier"],
        subgroups=["half"],
        claims={"better": {"kind": "better", "model": "m", "than": "fixed"}},
    )
    corrected = results.estimates.query("model == 'm' and aggregation == @CORRECTED")
    assert list(corrected.cross_validated) == [True] * 6
    found = one(corrected[corrected.subgroup.isna()], metric="auroc")
    assert found.low < 0.5 < found.high < 0.95 < found.apparent
    assert found.value == pytest.approx(0.5, abs=0.1)
    assert not results.comparisons.significant.any()
    assert list(results.claims.verdict) != ["supported"]
    text = " ".join(report_text(results.records).values())
    assert "For m, the corrected values are those of 5-fold cross-validation" in text
    assert "use cross-validation for both models" in text


def test_memorising_is_recognised_in_every_kind_of_outcome():
    table = noise(p=3).assign(kind=lambda table: table.row % 3, level=lambda table: table.row % 17)
    for outcome, tree in (
        ({"column": "kind", "kind": "multiclass"}, "Classifier"),
        ({"column": "level", "kind": "continuous"}, "Regressor"),
    ):
        models = {"m": model(f"sklearn.tree.DecisionTree{tree}")}
        found = run(table, {"outcome": outcome}, models=models, splits=BOOTSTRAP).estimates
        corrected = found.query("aggregation == @CORRECTED and value.notna()")
        assert set(corrected.cross_validated) == {True}


def test_a_subgroup_that_is_one_cluster_is_corrected_too():
    splits = {"internal": {"bootstrap": 100, "by": "centre"}}
    found = run(noise(360, 25), models={"m": model()}, splits=splits, subgroups=["centre"])
    own = found.estimates.query(f"metric == 'auroc' and aggregation == '{CORRECTED}'")
    optimism = own.apparent - own.value
    assert optimism[own.subgroup.notna()].mean() == pytest.approx(optimism.iloc[0], rel=0.3)


def test_no_number_depends_on_the_order_of_rows_or_the_threads():
    content = spec(
        {"id": "row"}, models={"m": model(features=["x1", {"spline": "x0"}])}, splits=BOOTSTRAP
    )
    first = evalspec.run(content, data=noise(), jobs=1).records
    second = evalspec.run(content, data=noise().sample(frac=1, random_state=0), jobs=3).records
    assert (first.estimates, first.final_models) == (second.estimates, second.final_models)
    assert first.instabilities == second.instabilities


def test_the_report_has_the_model_its_optimism_and_its_instability(tmp_path):
    models = {"m": model(features=["x1", {"spline": "x0", "knots": 3}])}
    study = write_study(tmp_path, noise(), models=models, splits=BOOTSTRAP)
    assert command("run", study, "-o", tmp_path / "out", "--no-pdf", "--strict").exit_code == 0
    text = " ".join((tmp_path / "out" / "report.html").read_text().split())
    for words in (
        "Apparent and optimism-corrected performance",
        "Instability of individual predictions",
        "events per parameter",
        "linear_predictor:",
        "Restricted cubic splines",
        "repeated in each of 40 bootstrap resamples",
    ):
        assert words in text


@pytest.mark.parametrize(
    ("blocks", "message"),
    [
        ({"splits": {"b": {"bootstrap": 50, "folds": 5}}}, "has no `folds`"),
        ({"splits": {"b": {"bootstrap": 2}}}, "at least 20"),
        ({"splits": {"b": {"bootstrap": 50, "by": "label"}}}, "at least 5 independent clusters"),
        ({"models": {"m": {"column": "x0"}}}, "a model that evalspec fits"),
        ({"baselines": {"b": {"column": "x0", "trained_in": "internal"}}}, "refits each model"),
        ({"inference": {"test": "permutation"}}, "apparent values"),
    ],
)
def test_what_the_bootstrap_cannot_do_is_refused(blocks, message):
    assert message in refusal(noise(), **{"models": {"m": model()}, "splits": BOOTSTRAP} | blocks)


class SometimesShrunk(LogisticRegression):
    """As when tuning chooses the strongest penalty in a few resamples."""

    def fit(self, x, y):
        super().fit(x, y)
        shrunk = len(np.unique(x, axis=0)) < len(x) and y.sum() % 4 == 0
        self.coef_ *= 0.002 if shrunk else 1
        return self


def test_a_few_shrunken_resamples_do_not_decide_the_corrected_slope():
    table = noise(200, 4)
    table["x0"] += table.label
    table["half"] = table.row % 2
    entry = {"kind": "python", "features": "x*"}
    study = spec(
        models={"usual": entry, "shrunk": entry},
        splits={"internal": {"bootstrap": 20}},
        metrics=["calibration_slope"],
        subgroups=[{"column": "half"}],
    )
    fits = {"usual": LogisticRegression(C=1e6), "shrunk": SometimesShrunk(C=1e6)}
    found = evalspec.run(study, data=table, models=fits).estimates.query(
        "aggregation == @CORRECTED"
    )
    usual, shrunk = (found[found.model == name].value.to_numpy() for name in fits)
    assert len(usual) == 3
    assert shrunk == pytest.approx(usual, abs=0.01)


def test_a_claimed_value_is_not_matched_to_folds_that_a_bootstrap_does_not_use():
    claims = {"c": {"kind": "value", "model": "m", "value": 0.99}}
    splits = {"internal": {"bootstrap": 20}}
    [claim] = run(noise(p=2), models={"m": model()}, splits=splits, claims=claims).records.claims
    assert claim.verdict == "contradicted"
    assert "folds" not in claim.message


def test_a_logistic_regression_keeps_the_bootstrap_in_any_form():
    table = noise(p=10)
    table["label"] = 1 * (np.random.default_rng(1).random(120) < expit(table.x0 - 1))
    found = run(
        table,
        models={"m": model(), "n": model("sklearn.linear_model.LogisticRegression")},
        splits=BOOTSTRAP,
        metrics=["auroc", "sensitivity", "specificity"],
        threshold="youden",
    ).estimates.query("aggregation == @CORRECTED")
    assert list(found.cross_validated) == [False] * 6


def test_an_overfitted_regression_keeps_the_bootstrap_for_every_metric():
    table = noise(100, 10)
    metrics = ["auroc", "calibration_slope", "brier"]
    found = run(table, models={"m": model()}, splits=BOOTSTRAP, metrics=metrics).estimates
    corrected = found.query("aggregation == @CORRECTED and model == 'm'")
    assert list(corrected.cross_validated) == [False] * 3
    assert corrected.note.str.contains("interval was extended").any()
