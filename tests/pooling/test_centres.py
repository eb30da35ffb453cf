import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtr
from sklearn.linear_model import LogisticRegression

import evalspec
from evalspec.inference.meta_analysis import (
    poisson_working_values,
    random_effects,
    wide_prediction_interval,
)
from tests.helpers import one
from tests.pooling.cohorts import GLM, ORACLE, cohort, needs_oracle, reference, refusal, run
from tests.report.text import report_text

POOLED = [{"column": "centre", "pool": True}]
METRICS = {"auroc": "logit_auroc", "oe_ratio": "log_oe", "calibration_slope": "slope"}


@needs_oracle
@pytest.mark.parametrize("name", ["centres", "centres_small"])
def test_the_meta_analyses_equal_metafors(name):
    table = pd.read_csv(ORACLE / f"{name}.csv").rename_axis("id").reset_index()
    found = run(table, subgroups=POOLED, metrics=list(METRICS)).meta_analyses
    back = {"auroc": lambda x: 1 / (1 + np.exp(-x)), "oe_ratio": np.exp}
    for metric, key in METRICS.items():
        own, wanted = one(found, metric=metric, by="centre"), reference(f"{name}/{key}")
        assert (own.k, own.n_left_out, own.n) == (wanted["k"], 0, len(table))
        assert [own.value, own.low, own.high, own.tau2] == pytest.approx(
            [wanted["estimate"], *wanted["ci_hk_floored"], wanted["tau2"]], abs=1e-6
        )
        assert own.i2 == pytest.approx(wanted["i2"], abs=1e-4)
        larger = "hk" if wanted["se_hk"] > wanted["se_wald"] else "wald"
        assert [own.prediction_low, own.prediction_high] == pytest.approx(
            wanted[f"pi_{larger}_df_k_minus_2"], abs=1e-6
        )
        assert back.get(metric, float)(wanted["mu"]) == pytest.approx(own.value, abs=1e-6)


def test_with_equal_variances_reml_has_a_closed_form():
    values = np.array([0.1, 0.9, 0.4, 1.6, -0.3])
    fit = random_effects(values, np.full(5, 0.2))
    assert fit.tau2 == pytest.approx(values.var(ddof=1) - 0.2)
    assert fit.se == pytest.approx(values.std(ddof=1) / 5**0.5)
    assert fit.i2 == pytest.approx(100 * fit.tau2 / values.var(ddof=1))
    assert random_effects(np.ones(3), np.ones(3)).tau2 == 0


def test_both_intervals_cover_in_simulation():
    random, covered = np.random.default_rng(0), []
    for _ in range(300):
        variances = random.uniform(0.01, 0.1, 10)
        truths = random.normal(0, 0.4, 11)
        fit = random_effects(random.normal(truths[1:], variances**0.5), variances)
        limits = fit.confidence_interval(0.95), fit.prediction_interval(0.95)
        covered.append([a < x < b for (a, b), x in zip(limits, (0, truths[0]), strict=True)])
    assert (np.mean(covered, axis=0) >= 0.93).all()


def test_the_wide_prediction_interval_covers_where_the_usual_one_does_not():
    """With little heterogeneity, τ² is often estimated as 0."""
    random, held = np.random.default_rng(0), []
    for _ in range(150):
        variances = random.uniform(0.01, 0.07, 16)
        values = random.normal(0, (variances + 0.1**2) ** 0.5)
        usual = random_effects(values, variances).prediction_interval(0.95)
        wide = wide_prediction_interval(values, variances, 0.95)
        held.append(np.diff(ndtr(np.array([usual, wide]) / 0.1)).ravel())
    usual, wide = np.mean(held, axis=0)
    assert usual < 0.9
    assert wide >= 0.93


def test_centres_without_an_estimate_are_counted():
    table = cohort()
    table.loc[table.centre == "c0", "y"] = 0
    table.loc[table.centre == "c1", "centre"] = None
    found = one(run(table, subgroups=POOLED).meta_analyses)
    assert (found.k, found.n_left_out, found.n) == (4, 2, 160)
    assert "Of 6 groups, 2 were left out" in found.note


def test_a_centre_with_a_sensitivity_of_1_is_pooled_with_a_continuity_correction():
    table = pd.DataFrame({"id": range(60), "centre": np.arange(60) % 3, "y": np.arange(60) // 30})
    table["risk"] = 0.2 + 0.6 * table.y
    found = one(run(table, subgroups=POOLED, metrics=["sensitivity"], threshold=0.5).meta_analyses)
    assert (found.k, found.value) == (3, pytest.approx(10.5 / 11))


def test_a_centre_that_is_too_small_to_show_is_still_pooled():
    table = cohort()
    shown = run(table, subgroups=POOLED)
    hidden = run(table, subgroups=POOLED, report={"min_cell": 50})
    assert hidden.estimates.subgroup.isna().all()
    assert hidden.records.meta_analyses == shown.records.meta_analyses


def test_two_centres_have_no_prediction_interval_and_one_has_no_summary():
    table = cohort()
    two = one(run(table[table.centre < "c2"], subgroups=POOLED).meta_analyses)
    assert two.low < two.value < two.high
    assert np.isnan(two.prediction_low)
    alone = one(run(table[table.centre < "c1"], subgroups=POOLED).meta_analyses)
    assert alone.k == 1
    assert np.isnan(alone.value)


def test_leaving_each_centre_out_pools_the_held_out_predictions():
    table, splits = cohort(), {"external": {"by": "centre", "folds": "each"}}
    metrics = ["auroc", "oe_ratio"]
    found = run(table, splits=splits, models={"m": GLM}, metrics=metrics).meta_analyses
    for _, held in table.groupby("centre"):
        train = table.drop(held.index)
        fit = LogisticRegression(C=1e10, tol=1e-10).fit(train[GLM["features"]], train.y)
        table.loc[held.index, "risk"] = fit.predict_proba(held[GLM["features"]])[:, 1]
    fixed = run(table, subgroups=POOLED, metrics=metrics).meta_analyses
    columns = ["k", "value", "low", "prediction_high", "tau2"]
    assert found[columns].to_numpy() == pytest.approx(fixed[columns].to_numpy(), abs=1e-3)


def test_copies_of_a_patient_add_no_precision_within_a_centre():
    table = cohort(600)
    once = one(run(table, subgroups=POOLED).meta_analyses)
    thrice = one(run(pd.concat([table] * 3), subgroups=POOLED).meta_analyses)
    assert (once.resampled, thrice.resampled) == (False, True)
    assert thrice.high - thrice.low == pytest.approx(once.high - once.low, rel=0.1)


def test_a_continuous_outcome_is_pooled_on_the_scale_of_each_metric():
    outcome = {"outcome": {"column": "level", "kind": "continuous"}}
    blocks = {"models": {"m": {"column": "age"}}, "metrics": ["pearson", "rmse"]}
    found = run(cohort(600), outcome, subgroups=POOLED, **blocks).meta_analyses
    assert list(found.scale) == ["atanh", "log"]
    assert found.value.to_numpy() == pytest.approx([3**-0.5, 2**0.5], abs=0.08)


def test_only_the_groups_of_a_column_can_be_pooled():
    assert "sample of centres" in refusal(cohort(), subgroups=[{"purity": "centre", "pool": True}])


def test_a_centre_without_events_lowers_the_pooled_oe_ratio():
    table = cohort()
    table.loc[table.centre == "c0", "y"] = 0
    found = one(run(table, subgroups=POOLED, metrics=["oe_ratio"]).meta_analyses)
    others = one(
        run(table[table.centre > "c0"], subgroups=POOLED, metrics="oe_ratio").meta_analyses
    )
    assert (found.k, found.n_left_out, found.poisson) == (6, 0, True)
    assert found.value < 0.9 * others.value


def test_small_centres_that_are_alike_have_the_overall_oe_ratio():
    events = np.tile([0, 1, 1, 2, 2, 2, 3, 4], 3)
    table = pd.DataFrame({"id": range(24 * 50), "centre": np.arange(24 * 50) // 50, "risk": 0.04})
    table["y"] = 1 * (table.id % 50 < events[table.centre])
    results = run(table, subgroups=POOLED, metrics=["oe_ratio"])
    found = one(results.meta_analyses)
    assert (found.value, found.tau2) == pytest.approx((events.mean() / 2, 0), abs=1e-6)
    assert "Poisson model" in " ".join(report_text(results.records).values())


def test_centres_with_few_events_do_not_bias_the_pooled_oe_ratio():
    random, errors, covered = np.random.default_rng(0), [], []
    for _ in range(80):
        expected = random.uniform(0.5, 6, 40)
        observed = random.poisson(expected * np.exp(random.normal(-0.1, 0.3, 40)))
        fit = random_effects(*poisson_working_values(observed, expected))
        low, high = fit.confidence_interval(0.95)
        errors.append(fit.mean + 0.1)
        covered.append(low < -0.1 < high)
    assert abs(np.mean(errors)) < 0.04
    assert np.mean(covered) > 0.9


def test_the_calibration_line_of_a_continuous_outcome_is_pooled():
    table, names = cohort(), ["calibration_slope", "calibration_intercept"]
    data = {"outcome": {"column": "level", "kind": "continuous"}}
    results = run(table, data, models={"m": {"column": "age"}}, subgroups=POOLED, metrics=names)
    overall = results.estimates[results.estimates.subgroup.isna()]
    assert [one(overall, metric=name).value for name in names] == pytest.approx(
        [np.polyfit(table.age, table.level, 1)[0], (table.level - table.age).mean()]
    )
    assert list(results.meta_analyses.k) == [6, 6]


def test_a_binary_outcome_never_gets_the_linear_calibration_slope():
    table = cohort()
    with pytest.raises(evalspec.EvalspecError, match="two kinds of outcome"):
        evalspec.estimate(table.y, table.risk, metrics=["calibration_slope", "r2"])


def test_the_report_prints_tau_and_the_prediction_interval():
    table = cohort().assign(risk=lambda t: t.risk.where(t.centre < "c3", t.risk / 3))
    results = run(table, subgroups=POOLED, metrics=["oe_ratio"])
    found, text = one(results.meta_analyses), " ".join(report_text(results.records).values())
    limits = f"{found.prediction_low:.3f} to {found.prediction_high:.3f}"
    assert f"prediction interval {limits}" in text
    assert f"| {limits} |" in text
    assert f"| {found.tau2**0.5:.3f}" in text


def test_many_centres_with_few_events_give_no_biased_summary():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"id": range(1500), "risk": expit(random.normal(-3.2, 1, 1500))})
    table = table.assign(centre=table.id // 50, y=1 * (random.random(1500) < table.risk))
    results = run(table, subgroups=POOLED, metrics=["calibration_intercept", "brier", "oe_ratio"])
    intercept, brier, ratio = results.records.meta_analyses
    assert (intercept.value, brier.value) == (None, None)
    assert ratio.value == pytest.approx(table.y.sum() / table.risk.sum(), abs=0.05)
    assert "No pooled estimate is given" in " ".join(report_text(results.records).values())
