"""The gain of a score over covariates, within subgroups."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit, logit
from sklearn.metrics import log_loss, roc_auc_score

from tests.helpers import one, run

CONTINUOUS = {"outcome": {"column": "y", "kind": "continuous"}}
BLOCKS = {"models": {"pgs": {"column": "pgs", "adjust": ["age"]}}, "metrics": ["r2"]}


def cohort(sizes):
    """In the second ancestry the score is shifted, and weaker."""
    random, group = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    signal, age, noise = random.normal(size=(3, len(group)))
    y = np.where(group == 1, 0.25, 0.6) * signal + 0.3 * age + noise
    return pd.DataFrame({"y": y, "pgs": signal + 2 * (group == 1), "age": age, "group": group})


def test_both_regressions_are_fitted_within_each_subgroup():
    table = cohort([2000, 600])
    table["side"] = np.where(np.arange(len(table)) % 2, "train", "test")
    splits = {"s": {"by": "side", "test": "test"}}
    found = run(table, CONTINUOUS, subgroups=["group"], splits=splits, **BLOCKS).comparisons
    for group, own in table.groupby("group"):
        train, test = own[own.side == "train"], own[own.side == "test"]
        both, alone = (
            np.mean((smf.ols(formula, train).fit().predict(test) - test.y) ** 2)
            for formula in ("y ~ age + pgs", "y ~ age")
        )
        gain = one(found, subgroup=f"group={group}", model="pgs with covariates").difference
        assert gain == pytest.approx((alone - both) / test.y.var(ddof=0))
        assert gain > 0


def test_a_coefficient_near_zero_does_not_rule_out_a_gain():
    table = cohort([300])
    table["y"] = smf.ols("y ~ pgs", table).fit().resid
    full, base = (smf.ols(f, table).fit(cov_type="HC3") for f in ("y ~ age + pgs", "y ~ age"))
    limit = full.conf_int().loc["pgs"].abs().max() ** 2 * table.pgs.var() / table.y.var()
    found = one(run(table, CONTINUOUS, **BLOCKS).comparisons, model="pgs with covariates")
    assert full.rsquared - base.rsquared < limit / 4
    assert found.high == pytest.approx(limit, rel=0.1)


def test_a_subgroup_too_small_for_the_regressions_says_so():
    found = run(cohort([200, 200, 6]), CONTINUOUS, subgroups=["group"], **BLOCKS).comparisons
    small = one(found, subgroup="group=2", model="pgs with covariates")
    assert pd.isna(small.difference)
    assert "too small" in small.note


def cases_and_controls(n, log_odds_ratio, seed):
    random = np.random.default_rng(seed)
    pgs, age = random.normal(size=(2, n))
    risk = expit(-1.5 + 0.8 * age + log_odds_ratio * pgs)
    return pd.DataFrame({"label": 1 * (random.random(n) < risk), "pgs": pgs, "age": age})


def test_the_gain_in_a_binary_outcome_reaches_that_at_the_limit_of_the_odds_ratio():
    table = cases_and_controls(1000, 0, seed=0)
    # Each observation occurs with both signs of the score, so its coefficient is 0.
    table = pd.concat([table, table.assign(pgs=-table.pgs)], ignore_index=True)
    results = run(table, **BLOCKS | {"metrics": ["auroc", "log_loss"]})
    limit = np.log(one(results.estimates, metric="adjusted_odds_ratio_per_sd").high)
    alone = smf.logit("label ~ age", table).fit(disp=0).predict(table)
    both = expit(logit(alone) + limit * table.pgs / table.pgs.std())

    def expected(metric, risk):
        y, weights = np.repeat([1, 0], len(table)), np.append(both, 1 - both)
        return metric(y, np.tile(risk, 2), sample_weight=weights)

    for name, metric, side in (("auroc", roc_auc_score, "high"), ("log_loss", log_loss, "low")):
        gain = expected(metric, both) - expected(metric, alone)
        assert one(results.comparisons, metric=name)[side] == pytest.approx(gain, rel=0.1)


def test_a_score_with_no_significant_effect_has_no_significant_gain_or_loss():
    for seed in range(12):
        results = run(cases_and_controls(400, 0, seed), **BLOCKS | {"metrics": ["brier", "nri"]})
        effect = one(results.estimates, metric="adjusted_odds_ratio_per_sd")
        if effect.low <= 1 <= effect.high:
            assert results.comparisons.eval("low <= 0 <= high").all()
