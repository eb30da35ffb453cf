"""No number depends on a constant at which risks are clipped. The data are simulated."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, log_softmax, logit

from tests.helpers import one, run

ON_LOG_ODDS = ["calibration_slope", "calibration_intercept", "log_loss"]


def rounded_risks():
    random = np.random.default_rng(0)
    p = expit(random.normal(-3, 2, 1500))
    table = pd.DataFrame({"label": 1 * (random.random(len(p)) < p), "p": p.round(2)})
    table.loc[:1] = [[1, 0.0], [1, 1.0]]
    return table


def logistic(y, design, **options):
    return sm.GLM(y, design, sm.families.Binomial(), **options).fit().params[-1]


def test_the_calibration_line_leaves_out_and_counts_risks_of_0_and_1():
    table = rounded_risks()
    models = {"m": {"column": "p", "output": "probability"}}
    slope, intercept, loss = run(table, models=models, metrics=ON_LOG_ODDS).estimates.itertuples()
    inner = table.query("0 < p < 1")
    y, x = inner.label.to_numpy(), logit(inner.p.to_numpy())
    assert slope.value == pytest.approx(logistic(y, sm.add_constant(x)), abs=1e-6)
    assert intercept.value == pytest.approx(logistic(y, np.ones(len(y)), offset=x), abs=1e-6)
    assert slope.n == len(inner)
    assert f"{len(table) - len(inner)} predictions" in slope.note
    assert pd.isna(loss.value)
    assert "infinite" in loss.note


def test_a_mean_over_outcomes_does_not_hide_an_infinite_log_loss():
    table = rounded_risks().assign(y_a=lambda rows: rows.label, y_b=lambda rows: 1 * (rows.p > 0.5))
    models = {"m": {"column": "p", "output": "probability"}}
    found = run(table, {"outcome": {"columns": "y_*"}}, models=models, metrics=["log_loss"])
    assert found.estimates.value.notna().tolist() == [False, False, True]


def test_large_logits_stay_logits():
    random = np.random.default_rng(1)
    y = random.integers(2, size=300)
    x = 30 * (random.normal(size=300) + y - 0.5)
    models = {"m": {"column": "x", "output": "logit"}}
    found = run(pd.DataFrame({"label": y, "x": x}), models=models, metrics=ON_LOG_ODDS).estimates
    assert found.value[0] == pytest.approx(logistic(y, sm.add_constant(x)), abs=1e-6)
    assert found.value[2] == pytest.approx(np.logaddexp(0, np.where(y, -x, x)).mean())


def test_large_logits_of_several_classes_give_their_log_loss():
    random = np.random.default_rng(2)
    y, logits = random.integers(3, size=90), 500 * random.normal(size=(90, 3))
    table = pd.DataFrame(logits, columns=["x0", "x1", "x2"]).assign(label=y)
    outcome = {"outcome": {"column": "label", "kind": "multiclass"}}
    models = {"m": {"column": "x*", "output": "logit"}}
    found = run(table, outcome, models=models, metrics=["log_loss"]).estimates
    assert found.value[0] == pytest.approx(-log_softmax(logits, axis=1)[np.arange(90), y].mean())


@pytest.mark.parametrize("method", ["platt", "isotonic", "temperature", "prevalence"])
def test_risks_of_0_do_not_decide_a_recalibration(method):
    models = {"m": {"column": "p", "output": "probability", "recalibrate": method}}
    found = run(rounded_risks(), models=models, metrics=ON_LOG_ODDS).estimates
    slope = one(found, metric="calibration_slope")
    assert (slope.n, slope.value) == (1500, pytest.approx(1, abs=0.2))
    assert one(found, metric="log_loss").value < 0.3
