"""The gain of a score over covariates, within subgroups."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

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
