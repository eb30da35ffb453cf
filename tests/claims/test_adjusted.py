"""Claims about a score's effect with covariates held fixed."""

import numpy as np
import pytest
import statsmodels.api as sm

from tests.helpers import refusal, run, variants

MODELS = {"good": {"column": "good", "adjust": ["weak"]}}


def claim(value, kind="at_least"):
    return {"kind": kind, "model": "good", "adjusted": True, "value": value}


def test_the_interval_is_a_robust_fits_at_the_claims_level():
    table = variants(2000)
    design = sm.add_constant(np.column_stack([table.good / table.good.std(), table.weak]))
    fit = sm.Logit(table.label.to_numpy(), design).fit(disp=0, cov_type="HC0")
    claims = {"a": claim(1), "b": claim(9), "c": claim(f"{np.exp(fit.params[1]):.2f}", "value")}
    found = run(table, models=MODELS, claims=claims).records.claims
    assert [c.verdict for c in found] == ["supported", "contradicted", "supported"]
    expected = np.exp(fit.conf_int(0.025)[1])
    assert [found[0].low, found[0].high] == pytest.approx(list(expected), rel=0.005)


def test_a_score_that_only_follows_a_confounder_is_seldom_supported():
    supported = 0
    for seed in range(60):
        table = variants(200, seed=seed)
        noise = np.random.default_rng(seed + 1000).normal(size=200)
        table = table.assign(weak=table.good, good=table.good + noise)
        [found] = run(
            table, models=MODELS, metrics=["auroc"], claims={"a": claim(1)}
        ).records.claims
        supported += found.verdict == "supported"
    assert supported <= 4


def test_what_is_refused():
    assert "has no covariates" in refusal(claims={"a": claim(1)})
    assert "must be positive" in refusal(models=MODELS, claims={"a": claim(0)})
    assert "no `metric`" in refusal(models=MODELS, claims={"a": claim(1) | {"metric": "auroc"}})
