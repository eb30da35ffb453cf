from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression

from tests.helpers import one, run, variants
from tests.statistical.fitted import Design, fitted_rates, neighbours, screening

DESIGNS = {
    "noise": Design(),
    "grouped": Design(split="grouped", signal=0.7),
    "two folds": Design(screening, folds=2, signal=0.4),
    "forward": Design(screening, "forward", 4, signal=0.45),
    "trained elsewhere": Design(training="inflated"),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_equally_good_learners_are_seldom_called_different(name):
    found = fitted_rates(DESIGNS[name], ["auroc", "accuracy"], 500)
    assert found.rejected.max() <= 0.065
    assert found.coverage.min() >= 0.93
    assert found.width.max() <= 1.5


def test_metrics_that_move_with_the_training_set_allow_for_it():
    unstable = fitted_rates(Design(neighbours, signal=0.7), ["oe_ratio"], 300)
    assert unstable.rejected["oe_ratio"] <= 0.065
    elsewhere = Design(training="inflated", signal=0.7)
    assert fitted_rates(elsewhere, ["sensitivity"], 300).coverage.min() >= 0.93
    forward = Design(split="forward", folds=4, signal=0.7)
    assert fitted_rates(forward, ["calibration_intercept"], 300).coverage.min() >= 0.93


def test_to_ignore_training_inflates_the_type_i_error():
    assert fitted_rates(Design(training="ignored"), ["auroc"], 300).rejected["auroc"] > 0.09


def test_a_stable_learner_keeps_its_power():
    design = Design(signal=0.4, advantage=0.5, predictors=5, n=500)
    kept, ignored = (
        fitted_rates(replace(design, training=training), ["auroc"], 200).rejected["auroc"]
        for training in ("refits", "ignored")
    )
    assert kept >= 0.9 * ignored > 0.6


def test_the_added_variance_agrees_with_a_plain_calculation():
    random, n = np.random.default_rng(0), 120
    x, fold = random.normal(size=(n, 8)), np.arange(n) % 4
    y = x[:, 0] + random.normal(size=n)
    errors = np.empty((2, n))
    for k in range(4):
        for row, train in enumerate([fold != k, fold // 2 != k // 2]):
            predicted = LinearRegression().fit(x[train], y[train]).predict(x[fold == k])
            errors[row, fold == k] = np.abs(y[fold == k] - predicted)
    sampling, change = errors[0].var(ddof=1), (errors[0] - errors[1]).var(ddof=1)

    table = pd.DataFrame(x).add_prefix("x").assign(y=y, fold=fold)
    blocks = {"splits": {"cv": {"given": "fold"}}, "metrics": ["mae"]}
    data = {"outcome": {"column": "y", "kind": "continuous"}}
    models = {
        "fitted": {"kind": "estimator", "estimator": "glm", "features": "x*"},
        "fixed": {"column": "fixed"},
    }
    table["fixed"] = y + errors[0] * (-1) ** np.arange(n)
    found = run(table, data, models=models, **blocks).estimates
    fitted, fixed = (one(found, model=m, aggregation="within_folds") for m in models)
    assert (fitted.training_variance, fitted.value) == ("refits", pytest.approx(fixed.value))
    widening = np.log(fitted.high / fitted.low) / np.log(fixed.high / fixed.low)
    assert widening == pytest.approx(np.sqrt(1 + 3 * change / sampling), rel=0.01)


def test_a_single_hold_out_describes_the_model_that_was_fitted():
    models = {"m": {"kind": "estimator", "estimator": "glm", "features": "good"}}
    found = run(models=models, splits={"s": {"test": 0.3}}).estimates
    assert set(found.training_variance) == {"conditional"}


def test_a_fitted_baseline_changes_nothing_about_fixed_scores():
    blocks = {
        "splits": {"cv": {"by": "gene", "folds": 4}},
        "subgroups": [{"column": "effect", "quantiles": 2}],
    }
    weak = {"weak": {"column": "weak"}}
    alone, beside = (
        run(variants(), baselines=weak | more, **blocks)
        for more in ({}, {"mean": {"kind": "constant"}})
    )
    for table, wanted, columns in (
        ("comparisons", "reference == 'weak'", ["difference", "low", "high", "p"]),
        ("estimates", "model != 'mean' and aggregation == 'pooled'", ["value", "low", "high"]),
        ("gaps", "model != 'mean'", ["difference", "low", "high"]),
    ):
        first, second = (getattr(r, table).query(wanted)[columns] for r in (alone, beside))
        assert len(first) > 0
        np.testing.assert_array_equal(first.to_numpy(float), second.to_numpy(float))


def test_the_sensitivity_of_a_recalibrated_score_allows_for_the_recalibration():
    random, found = np.random.default_rng(0), []
    models = {"m": {"column": "x", "recalibrate": "platt"}}
    for x in random.normal(size=(150, 400)):
        table = pd.DataFrame({"x": x, "label": random.random(400) < expit(0.7 * x - 0.4)})
        found.append(run(table, models=models, metrics=["sensitivity"], threshold=0.5).estimates)
    found = pd.concat(found)
    # With the recalibration held fixed, about 70% of the intervals cover.
    truth = found.value.mean()
    assert ((found.low <= truth) & (truth <= found.high)).mean() >= 0.88
