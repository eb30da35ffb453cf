import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from evalspec.metrics.counts import empty_counts
from evalspec.metrics.thresholds import Chooser, Rule
from tests.helpers import one, refusal, run, variants

GIVEN = {"given": {"given": "side"}}
LINEAR = {"kind": "estimator", "estimator": "glm", "features": ["good", "weak"]}


def table(n=1200):
    found = variants(n, 60)
    side = np.array(["train", "validation", "test"])[found.gene.str[1:].astype(int) % 3]
    return found.assign(side=side, risk=expit(3 * found.good + 1))


def by_trial(rule, y, score):
    best, chosen = 0, np.inf
    for cut in np.unique(score)[::-1]:
        tp, fp = (np.sum((score >= cut) & (y == value)) for value in (1, 0))
        sensitivity, specificity = tp / y.sum(), 1 - fp / (1 - y).sum()
        merit = {
            "youden": sensitivity + specificity - 1,
            "sensitivity": tp / (tp + fp) * (sensitivity >= rule.target - 1e-9),
            "specificity": tp * (specificity >= rule.target - 1e-9),
            "ppv": tp * (tp / (tp + fp) >= rule.target - 1e-9),
            "cost_ratio": rule.target * tp - fp,
        }[rule.aim]
        best, chosen = (merit, cut) if merit > best + 1e-9 else (best, chosen)
    return chosen


@pytest.mark.parametrize("aim", ["youden", "sensitivity", "specificity", "ppv", "cost_ratio"])
@settings(max_examples=30, deadline=None, derandomize=True)
@given(seed=st.integers(0, 2**32), target=st.sampled_from([0.5, 0.75, 0.9, 1]))
def test_the_chosen_threshold_is_the_best_of_all(aim, seed, target):
    random, rule = np.random.default_rng(seed), Rule(aim, target)
    y = np.arange(40.0) % 2
    score, counts = (y + random.normal(size=40)).round(1), empty_counts(40)
    counts[:] = random.poisson(1, counts.shape)
    found = Chooser(rule, y, score, np.arange(40))(counts)[5]
    assert found == by_trial(rule, np.repeat(y, counts[:, 5]), np.repeat(score, counts[:, 5]))


def test_a_threshold_comes_from_the_validation_rows_at_full_precision():
    rows = table()
    results = run(rows, splits=GIVEN, threshold={"sensitivity": 0.9}, metrics=["recall"])
    spare, test = (rows[rows.side == side] for side in ("validation", "test"))
    cut = by_trial(Rule("sensitivity", 0.9), spare.label.to_numpy(), spare.good.to_numpy())
    assert results.records.confusions[0].thresholds == [cut]
    found = one(results.estimates)
    assert found.value == pytest.approx((test.good[test.label == 1] >= cut).mean())
    assert "allows for the choice of the threshold" in found.note


@pytest.mark.parametrize("model", [{"column": "good"}, LINEAR])
@pytest.mark.parametrize("spare", ["validation", "train"])
def test_test_outcomes_change_nothing_that_is_learned(model, spare):
    def learned(rows):
        models = {"m": model | {"recalibrate": "isotonic"}}
        found = run(
            rows, splits=GIVEN, models=models, threshold="youden", metrics=["brier"]
        ).records
        [diagram] = [curve for curve in found.curves if curve.kind == "reliability"]
        return found.confusions[0].thresholds, diagram.x

    rows = table().replace({"validation": spare})
    flipped = rows.assign(label=np.where(rows.side == "test", 1 - rows.label, rows.label))
    assert learned(rows) == learned(flipped)


def test_without_a_split_noise_gains_nothing_from_its_threshold():
    found = []
    for seed in range(20):
        rows = variants(80, 40, seed).assign(good=np.random.default_rng([seed, 1]).random(80))
        found.append(one(run(rows, threshold="youden", metrics=["mcc"]).estimates).value)
    assert np.mean(found) < 0.05


def test_a_number_is_in_the_columns_own_units_and_equality_is_a_call():
    rows = variants(8).assign(label=[1, 1, 1, 0, 0, 0, 0, 1], good=[0.01, 0.05] + [0.5] * 6)
    models = {"sift": {"column": "good", "direction": "lower", "threshold": 0.05}}
    [found] = run(rows, models=models, threshold=0.7).records.confusions
    assert (found.counts, found.false_alarms_per_true_call) == ([[4, 0], [2, 2]], 0)


def test_a_logit_is_called_by_its_probability():
    rows = table().assign(odds=lambda rows: logit(rows.risk))
    models = {
        "p": {"column": "risk", "output": "probability"},
        "x": {"column": "odds", "output": "logit"},
    }
    first, second = run(rows, models=models, threshold=0.3).records.confusions
    assert first.counts == second.counts
    assert "between 0 and 1" in refusal(rows, models=models, threshold=0)


def test_no_positive_call_leaves_precision_undefined():
    results = run(threshold=100, metrics=["ppv", "recall", "mcc"])
    assert results.estimates.value.fillna(-1).tolist() == [-1, 0, 0]
    assert any("all observations as negative" in warning for warning in results.warnings)


def test_deployment_follows_bayes_rule():
    found = run(threshold=0.5, deployment={"prevalence": 0.01}, metrics=["recall", "tnr", "ppv"])
    value = found.estimates.set_index("metric").value
    true, false = 0.01 * value["sensitivity"], 0.99 * (1 - value["specificity"])
    assert value["ppv at deployment"] == pytest.approx(true / (true + false))
    assert found.records.confusions[0].false_alarms_at_deployment == pytest.approx(false / true)


@pytest.mark.parametrize("metric", ["brier", "net_benefit@0.1"])
def test_scores_are_not_taken_for_probabilities(metric):
    rows = variants(4).assign(label=[1, 0, 0, 1], good=[25, 3, 10, 30])
    assert "recalibrate" in refusal(rows, metrics=[metric])
    baselines = {"risk": {"column": "risk", "output": "probability"}}
    found = one(run(table(), baselines=baselines, metrics=[metric]).estimates, model="good")
    assert np.isnan(found.value)
    assert "not probabilities" in found.note


def test_certain_predictions_say_how_they_were_treated():
    rows = table().assign(risk=lambda rows: rows.risk.round(1))
    models = {"m": {"column": "risk", "output": "probability"}}
    found = run(rows, models=models, metrics=["log_loss", "calibration_slope"]).estimates
    assert found.value.notna().tolist() == [False, True]
    assert "infinite" in found.note[0]
    assert "exactly 0 or 1" in found.note[1]


def _recalibrated(method, x, y, new):
    if method == "isotonic":
        return IsotonicRegression(out_of_bounds="clip").fit(x, y).predict(new)
    if method == "prevalence":
        shifts = np.linspace(-4, 4, 8001)
        return expit(new + shifts[np.argmin([abs(expit(x + a).sum() - y.sum()) for a in shifts])])
    fitted = LogisticRegression(C=np.inf, fit_intercept=method == "platt", tol=1e-10)
    return fitted.fit(x[:, None], y).predict_proba(new[:, None])[:, 1]


@pytest.mark.parametrize("method", ["platt", "isotonic", "temperature", "prevalence"])
def test_recalibration_is_shown_before_and_after(method):
    rows = table(3000)
    models = {"m": {"column": "risk", "output": "probability", "recalibrate": method}}
    found = run(rows, splits=GIVEN, models=models, metrics=["brier"]).estimates
    spare, test = (rows[rows.side == side] for side in ("validation", "test"))
    x, new = logit(spare.risk.to_numpy()), logit(test.risk.to_numpy())
    after = np.mean((_recalibrated(method, x, spare.label, new) - test.label) ** 2)
    assert list(found.metric) == ["brier", "brier before recalibration"]
    assert list(found.value) == pytest.approx(
        [after, np.mean((test.risk - test.label) ** 2)], abs=2e-4
    )


def test_hard_labels_have_calls_and_no_ranking():
    rows = variants().assign(label=lambda rows: rows.label.map({1: "sick", 0: "well"}))
    rows["call"] = np.where(rows.good > 0, "Sick", "well")
    labels = {"baselines": {"calls": {"column": "call", "output": "label"}}}
    outcome = {"outcome": {"column": "label", "positive": "sick"}}
    found = run(rows, outcome, **labels, threshold=1e-9, metrics=["mcc", "auroc"]).estimates
    assert (
        one(found, model="calls", metric="mcc").value
        == one(found, model="good", metric="mcc").value
    )
    assert "gives only labels" in one(found, model="calls", metric="auroc").note
    assert '"ill" in column "call"' in refusal(rows.replace({"Sick": "ill"}), outcome, **labels)


@pytest.mark.parametrize("kind", ["binary", "continuous"])
def test_a_score_is_judged_by_what_it_adds_to_covariates(kind):
    import statsmodels.api as sm

    rows, binary = table().assign(copy=lambda rows: rows.weak * 2), kind == "binary"
    outcome = {"column": "label" if binary else "effect", "kind": kind}
    models = {name: {"column": name, "adjust": ["weak", "side"]} for name in ("good", "copy")}
    results = run(rows, {"outcome": outcome}, models=models)
    effects = results.estimates[results.estimates.metric.str.startswith("adjusted")]
    design = np.column_stack([rows.good / rows.good.std(), rows.weak, rows.side.str.get_dummies()])
    family = sm.families.Binomial() if binary else sm.families.Gaussian()
    fit = sm.GLM(rows[outcome["column"]], design, family).fit(cov_type="HC0")
    scale, found = np.exp if binary else np.asarray, one(effects, model="good")
    assert found.value == pytest.approx(scale(fit.params.iloc[0]), rel=1e-6)
    assert [found.low, found.high] == pytest.approx(list(scale(fit.conf_int().iloc[0])), rel=0.03)
    assert np.isnan(one(effects, model="copy").value)
    gains = results.comparisons[results.comparisons.metric == ("auroc" if binary else "pearson")]
    assert one(gains, model="good with covariates").low > 0.05
    assert one(gains, model="copy with covariates").difference == pytest.approx(0, abs=1e-4)


def test_a_reversed_probability_crosses_no_cut_that_the_plain_one_does_not():
    rows = table().assign(p=lambda rows: rows.risk.round(1), q=lambda rows: (1 - rows.p).round(1))
    models = {
        "p": {"column": "p", "output": "probability"},
        "q": {"column": "q", "output": "probability", "direction": "lower"},
    }
    found = run(rows, models=models, metrics=[{"name": "nri", "cuts": [0.1, 0.2]}]).comparisons
    assert (found.difference == 0).all()


def test_isotonic_recalibration_is_never_certain():
    models = {"m": {"column": "good", "recalibrate": "isotonic"}}
    found = one(run(table(600), models=models, metrics=["log_loss"]).estimates, metric="log_loss")
    assert found.value < found.chance - 0.03
    assert "exactly 0" not in str(found.note)


def test_treating_none_is_the_floor_of_chance_at_deployment():
    models = {"m": {"column": "risk", "output": "probability"}}
    found = run(
        table(), models=models, metrics=["net_benefit@0.02"], deployment={"prevalence": 0.01}
    )
    assert one(found.estimates, metric="net_benefit@0.02 at deployment").chance == 0


def test_a_raw_score_has_an_nri_over_its_covariates_and_a_gain_in_each_subgroup(tmp_path):
    models = {"prs": {"column": "good", "adjust": ["weak"]}}
    results = run(table(), models=models, metrics=["auroc", "nri"], subgroups=["side"])
    assert one(results.comparisons.query("subgroup.isna()"), metric="nri").low > 0
    assert one(results.comparisons, subgroup="side=test", metric="auroc").low > 0
    assert one(results.estimates, subgroup="side=test", metric="adjusted_odds_ratio_per_sd").low > 1
    results.write(tmp_path, pdf=False)
    assert " by subgroup" in (tmp_path / "report.html").read_text()
