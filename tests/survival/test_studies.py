"""Time-to-event outcomes from the spec to the results and the report."""

import numpy as np
import pandas as pd
import pytest
import yaml
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import CumIncidenceRight, SurvfuncRight

import evalspec
from evalspec.draft.write import draft_spec
from evalspec.models.cox import fit_cox
from evalspec.models.recalibration_at_horizon import log_log, recalibrate, updated_line
from evalspec.outcomes import TimeToEvent
from tests.helpers import one

COX = {"kind": "estimator", "estimator": "cox", "features": ["x", "z"]}
RISK = {"column": "risk", "output": "probability"}


def cohort(n=400, competing=False, seed=0):
    """`risk` is the true risk by day 500 without competing events, and `early` that by day 200."""
    random = np.random.default_rng(seed)
    x, z = random.normal(size=(2, n))
    hazard = np.exp(0.8 * x + 0.4 * z) / 1000
    other = random.exponential(1500 * np.exp(z)) if competing else np.full(n, np.inf)
    ends = np.array([random.uniform(100, 1500, n), random.exponential(1 / hazard), other])
    entry = np.datetime64("2015-01-01") + random.integers(2000, size=n)
    columns = {"id": np.arange(n), "x": x, "z": z, "days": ends.min(axis=0), "entry": entry}
    risks = {"risk": -np.expm1(-500 * hazard), "early": -np.expm1(-200 * hazard)}
    others = {"status": ends.argmin(axis=0), "sex": random.choice(["F", "M"], n)}
    return pd.DataFrame(columns | risks | others | {"test": np.arange(n) % 2})


def study(table, outcome=None, **blocks):
    keys = {"kind": "time_to_event", "time": "days", "column": "status", "horizon": 500}
    keys |= {"competing": 2} if (table.status == 2).any() and outcome != {} else {}
    data = {"id": "id", "outcome": keys | (outcome or {})}
    return {"evalspec": 1, "data": data, "models": {"m": RISK}, "metrics": ["auroc"], **blocks}


def run(table, outcome=None, estimators=None, **blocks):
    return evalspec.run(study(table, outcome, **blocks), data=table, models=estimators)


HELD_OUT = {"s": {"test": {"test": 1}}}


def predictions(results, model="m"):
    [scores] = results._row_files[0].predictions[model].values()
    return scores


@pytest.mark.parametrize(
    ("change", "outcome", "blocks", "expected"),
    [
        ({"days": -3}, None, {}, "is a negative follow-up time"),
        ({"days": np.nan}, None, {}, "is a missing follow-up time"),
        ({"status": 3}, None, {}, "`negative` (censored), `competing`"),
        ({"status": 2}, {}, {}, "`negative` (censored), `competing`"),
        ({}, {"horizon": 1826}, {}, "beyond the end of follow-up"),
        ({}, {"horizon": [500, 0.001]}, {"models": {"m": {"column": "x"}}}, "no event by the"),
        ({}, {"horizon": None}, {}, '"horizon" is missing'),
        ({}, {"kind": "binary"}, {}, "only a time-to-event outcome"),
        ({}, {"horizon": [200, 500]}, {}, "a risk applies to one horizon"),
        ({}, None, {"models": {"m": {"column": {200: "early"}}}}, "no column for the horizon 500"),
        ({}, None, {"metrics": ["auprc"]}, "needs a binary outcome"),
        ({}, None, {"threshold": 0.2}, "needs a binary outcome"),
        ({}, None, {"models": {"m": {"column": "days"}}}, "this column is the outcome"),
        ({}, None, {"models": {"m": COX | {"estimator": "random_forest"}}}, "censored times"),
    ],
)
def test_bad_input_is_refused(change, outcome, blocks, expected):
    table = cohort(60)
    for column, value in change.items():
        table.loc[7, column] = value
    with pytest.raises(evalspec.EvalspecError) as caught:
        run(table, outcome, **blocks)
    assert expected in str(caught.value)


def test_survival_probabilities_are_not_evaluated_as_risks():
    table = cohort().assign(survival=lambda t: 1 - t.risk)
    survival, lower = RISK | {"column": "survival"}, {"direction": "lower"}
    for entry, remedy in ((survival, "add `direction: lower`"), (RISK | lower, "Remove `dir")):
        with pytest.raises(evalspec.EvalspecError, match=f"like survival prob.*{remedy}"):
            run(table, models={"m": entry})
    models = {"right": RISK, "turned": survival | lower, "poor": survival | {"direction": "higher"}}
    found = run(table, models=models, metrics=["brier"])
    right, turned, poor = found.estimates.value
    assert right == pytest.approx(turned)
    assert poor > right
    [warning] = [w.message for w in found.records.warnings if "survival prob" in w.message]
    assert "risks of poor look like" in warning
    arrays = {"y": table.status, "scores": table.survival, "time": table.days, "horizon": 500}
    with pytest.raises(evalspec.EvalspecError, match="Pass 1 minus them"):
        evalspec.estimate(**arrays, metrics="brier")
    assert "like survival probabilities" in evalspec.estimate(**arrays, metrics="uno_c").note[0]


def test_each_horizon_has_its_own_risks_tests_and_claims():
    table, metrics = cohort(competing=True), ["auroc", "oe_ratio"]
    claim = {"kind": "better", "model": "m", "than": "z", "horizon": 200}
    found = run(
        table,
        {"horizon": [500, 200]},
        models={"m": RISK | {"column": {200: "early", 500: "risk"}}},
        baselines={"z": {"column": "z"}},
        metrics=metrics,
        claims={"c": claim},
    )
    for horizon, column in ((500, "risk"), (200, "early")):
        alone = evalspec.estimate(
            table.status, table[column], time=table.days, horizon=horizon, metrics=metrics
        )
        own = found.estimates.query("model == 'm' and horizon == @horizon")
        np.testing.assert_allclose(own[["value", "horizon"]], alone[["value", "horizon"]])
        incidence = CumIncidenceRight(table.days, table.status)
        observed = incidence.cinc[0][incidence.times <= horizon][-1]
        assert own.value.iloc[1] == pytest.approx(observed / table[column].mean())
    test = one(found.comparisons, metric="auroc", horizon=200)
    [verdict] = found.records.claims
    assert found.records.family.n_tests == 2
    assert (verdict.value, verdict.p_adjusted) == pytest.approx((test.difference, test.p_adjusted))


def test_fitted_risks_match_statsmodels():
    table = cohort()
    found = run(table, splits=HELD_OUT, models={"m": COX, "null": {"kind": "constant"}})
    train, test = table[table.test == 0], table.test == 1
    beta = PHReg(train.days, train[["x", "z"]], train.status).fit().params
    relative = np.exp(table[["x", "z"]] @ beta)
    events = train.days[(train.status == 1) & (train.days <= 500)]
    hazard = sum(1 / relative[train.index][train.days >= time].sum() for time in events)
    order = np.argsort(np.argsort(table.id.astype(str)))[test]
    np.testing.assert_allclose(predictions(found)[order], -np.expm1(-hazard * relative[test]), 1e-6)
    curve = SurvfuncRight(train.days, train.status)
    survival = curve.surv_prob[curve.surv_times <= 500][-1]
    np.testing.assert_allclose(predictions(found, "null")[order], 1 - survival)


def test_cause_specific_models_recover_the_true_cumulative_incidence():
    table = cohort(12_000, competing=True).assign(test=lambda t: 1 * (t.id < 200))
    found = predictions(run(table, splits=HELD_OUT, models={"m": COX}))
    own, other = np.exp(0.8 * table.x + 0.4 * table.z) / 1000, np.exp(-table.z) / 1500
    true = own / (own + other) * -np.expm1(-500 * (own + other))
    errors = found - true.to_numpy()[np.argsort(table.id.astype(str))]
    assert np.nanmean(np.abs(errors)) < 0.01 < (table.risk - true).mean() / 3


class StepFunction:
    def __init__(self, x, y):
        self.x, self.y = x, y

    def __call__(self, times):
        assert self.x[0] <= np.min(times) <= np.max(times) <= self.x[-1]
        return self.y[np.searchsorted(self.x, times, "right") - 1]


class OnlyScores:
    def fit(self, x, y):
        self.fit_ = fit_cox(x, y["time"], y["event"])
        return self

    def predict(self, x):
        return self.fit_.linear(x)


class WithCurves(OnlyScores):
    def predict_survival_function(self, x):
        times = self.fit_.times
        return [StepFunction(times, np.exp(-h)) for h in self.fit_.cumulative_hazard(x, times)]


@pytest.mark.parametrize("competing", [False, True])
def test_estimators_with_scikit_survivals_interface(competing):
    own = {"kind": "python", "features": ["x", "z"]}
    found = run(
        cohort(competing=competing),
        estimators={"curves": WithCurves(), "scores": OnlyScores()},
        splits=HELD_OUT,
        models={"m": COX, "curves": own, "scores": own},
        metrics=["auroc", "brier"],
    )
    np.testing.assert_allclose(predictions(found, "curves"), predictions(found))
    assert "are not probabilities" in one(found.estimates, model="scores", metric="brier").note


def test_a_time_split_learns_nothing_from_follow_up_after_its_cutoff():
    table = cohort(600)
    known = (pd.Timestamp("2019-01-01") - table.entry).dt.days
    later = (known > 0) & (table.days > known)
    changed = table.assign(status=np.where(later, 1 - table.status, table.status))
    changed["days"] += 50 * later
    models = {
        "m": COX,
        "ridge": COX | {"estimator": "linear"},
        "null": {"kind": "constant"},
        "by_sex": {"kind": "group_mean", "by": "sex"},
        "updated": RISK | {"recalibrate": "platt"},
    }
    first, second = (
        run(
            own,
            axes={"date": {"kind": "time", "column": "entry"}},
            splits={"s": {"by": "date", "test": {"from": "2019-01-01"}}},
            models=models,
            metrics=["brier"],
            inference={"cluster": "rows"},
        )
        for own in (table, changed)
    )
    assert later.sum() > 50
    pd.testing.assert_series_equal(first.estimates.value, second.estimates.value)
    assert first.records.recalibrations == second.records.recalibrations
    assert first.estimates.query("model == 'm'").value.notna().all()


def test_a_given_split_by_time_tells_where_to_censor(tmp_path):
    table = cohort().assign(part=lambda t: np.where(t.entry < "2019-01-01", "train", "test"))
    axes = {"date": {"kind": "time", "column": "entry"}}
    run(table, axes=axes, splits={"s": {"given": "part", "by": "date"}}).write(tmp_path, pdf=False)
    found = pd.read_csv(tmp_path / "rows/splits/s.csv").merge(table, on="id")
    known = (table.entry[table.part == "test"].min() - found.entry).dt.days
    np.testing.assert_array_equal(found.censor_at, known.where(found.part == "train"))


def test_a_time_split_whose_training_follow_up_is_too_short_is_refused():
    axes = {"date": {"kind": "time", "column": "entry"}}
    splits = {"s": {"by": "date", "test": {"from": "2016-01-01"}}}
    with pytest.raises(evalspec.EvalspecError, match="censored at the start of the test period"):
        run(cohort(), axes=axes, splits=splits, models={"m": COX})


def test_recalibration_recovers_the_true_risks():
    table = cohort(20_000)
    outcome, true = TimeToEvent.of(table.days, table.status, 500), table.risk.to_numpy()
    x = log_log(np.log(true / (1 - true)).clip(max=30))
    assert updated_line("platt", outcome, 2 * x + 1) == pytest.approx((-0.5, 0.5), abs=0.03)
    for method, given in (("platt", 2 * x + 1), ("prevalence", x + 1), ("isotonic", x**3)):
        updated = 1 / (1 + np.exp(-recalibrate(method, outcome, given, given)))
        assert np.abs(updated - true).mean() < 0.015


@pytest.mark.parametrize("competing", [False, True])
def test_a_recalibrated_skewed_score_is_calibrated_where_it_was_fitted(competing):
    table = cohort(competing=competing)
    outcome, score = TimeToEvent.of(table.days, table.status, 500), np.exp(table.x.to_numpy() / 2)
    risk = 1 / (1 + np.exp(-recalibrate("platt", outcome, score, score)))
    metrics = ["oe_ratio", "calibration_slope"]
    found = evalspec.estimate(table.status, risk, time=table.days, horizon=500, metrics=metrics)
    np.testing.assert_allclose(found.value, 1, rtol=1e-4)
    assert np.isfinite(recalibrate("platt", outcome, -outcome.time, -outcome.time)).all()


def test_the_adjusted_hazard_ratio_matches_statsmodels():
    table = cohort()
    found = run(table, models={"m": {"column": "x", "adjust": ["z"]}})
    effect = one(found.estimates, metric="adjusted_hazard_ratio_per_sd")
    fit = PHReg(table.days, table[["x", "z"]], table.status).fit()
    assert effect.value == pytest.approx(np.exp(fit.params[0] * table.x.std()))
    assert np.log(effect.high / effect.low) == pytest.approx(3.92 * fit.bse[0], rel=0.25)
    assert one(found.comparisons, model="m with covariates").low > 0


def test_folds_balance_events_and_a_leaked_time_or_status_is_flagged():
    table = cohort(competing=True).assign(visits=lambda t: t.days // 10)
    table["cause"] = np.where(table.status == 1, table.sex, None)
    models = {name: COX | {"features": [name]} for name in ("visits", "cause", "x")}
    found = run(table, {"horizon": 200}, splits={"s": {"folds": 4}}, models=models)
    events = [fold.n_test_positive for fold in found.records.tasks[0].splits[0].folds]
    assert max(events) - min(events) <= 1
    flagged = found.findings.query("check == 'single_feature' and status == 'flagged'")
    assert list(flagged.model) == ["visits", "cause"]


def test_the_report_describes_follow_up(tmp_path):
    table = cohort()
    found = run(
        table,
        {"horizon": [500, 200]},
        models={"m": RISK | {"column": {200: "early", 500: "risk"}}},
        metrics=["auroc", "oe_ratio", "net_benefit@0.3"],
    )
    found.write(tmp_path, pdf=False)
    text = (tmp_path / "report.html").read_text()
    median = SurvfuncRight(table.days, 1 - table.status).quantile(0.5)
    assert f"Median follow-up was {median:,.0f} days" in text
    figures = {path.stem for path in (tmp_path / "figures").iterdir()}
    assert {"incidence", "auc-over-time", "decision-all-at-200", "reliability-all-at-500"} < figures
    risk = found.records.tasks[0].follow_up.horizons[0].risk
    curves = [c for c in found.records.curves if c.horizon == 500]
    assert next(c.chance for c in curves if c.kind == "decision") == pytest.approx(risk)
    highest = [c for c in curves if c.kind == "incidence"][-1]
    group = table.nlargest(100, "risk")
    curve = SurvfuncRight(group.days, group.status)
    assert highest.n[1] == (group.days >= highest.x[10]).sum()
    survival = curve.surv_prob[curve.surv_times <= highest.x[10]][-1]
    assert highest.y[10] == pytest.approx(1 - survival, abs=1e-5)


def test_init_drafts_a_time_to_event_outcome(tmp_path):
    table = cohort(competing=True)[["id", "days", "status", "risk"]]
    table.rename(columns={"risk": "risk_1y"}).to_csv(tmp_path / "t.csv", index=False)
    draft = yaml.safe_load(draft_spec(tmp_path / "t.csv", tmp_path))
    assert draft["data"]["outcome"] == {
        "column": "status", "kind": "time_to_event", "time": "days", "horizon": 365,
        "positive": ["1"], "negative": ["0"], "competing": ["2"],
    }  # fmt: skip
    assert draft["models"]["risk_1y"]["output"] == "probability"


def test_a_poor_model_is_not_taken_for_survival_probabilities():
    table = cohort().assign(risk=lambda t: 0.3 - t.risk / 4, survival=lambda t: 1 - t.risk)
    equation = {"kind": "equation", "link": "cox", "linear_predictor": "-0.3*x"}
    models = {
        "m": RISK,
        "turned": RISK | {"column": "survival", "direction": "lower"},
        "equation": equation | {"baseline_survival": 0.1},
    }
    found = run(table, {"horizon": 200}, models=models)
    assert list(found.estimates.value < 0.4) == [True] * 3
    [warning] = [w for w in found.warnings if "survival prob" in w]
    assert "risks of equation look like" in warning
