"""A verdict never says more than the test."""

import numpy as np
import pandas as pd
import pytest

from tests.helpers import one, run, variants

WEAK = {"weak": {"column": "weak"}}
BETTER = {"c": {"kind": "better", "model": "good", "than": "weak"}}


def test_four_discordant_pairs_support_nothing():
    row = np.arange(80)
    y = (row < 10) * 1
    table = pd.DataFrame({"label": y, "good": y * (row >= 1), "weak": y * (row >= 5)})
    models, baselines = ({n: {"column": n, "output": "label"}} for n in ("good", "weak"))
    results = run(table, metrics=["recall"], models=models, baselines=baselines, claims=BETTER)
    claim = one(results.claims)
    assert (claim.verdict, claim.p) == ("inconclusive", 0.125)


def test_a_claim_is_corrected_with_the_whole_family():
    table = variants()
    table["weak"] = table.good + np.random.default_rng(0).normal(0, 0.7, 400)
    alone = one(run(table, baselines=WEAK, claims=BETTER).claims)
    assert alone.verdict == "supported"
    copies = {f"copy{k}": {"column": "good"} for k in range(int(0.05 / alone.p) + 1)}
    results = run(table, baselines=WEAK | copies, claims=BETTER)
    claim, test = one(results.claims), one(results.comparisons, reference="weak", metric="auroc")
    assert (claim.verdict, claim.p_adjusted) == ("inconclusive", test.p_adjusted)
    undeclared = {"pairs": [["good", name] for name in copies]}
    claim = one(run(table, baselines=WEAK | copies, comparisons=undeclared, claims=BETTER).claims)
    assert (claim.verdict, claim.p_adjusted) == ("inconclusive", pytest.approx(test.p_adjusted))


def test_identical_scores_do_not_show_non_inferiority():
    claims = {"c": {"kind": "non_inferior", "model": "good", "than": "weak", "margin": 0.001}}
    results = run(baselines={"weak": {"column": "good"}}, claims=claims)
    assert one(results.claims).verdict == "inconclusive"


@pytest.mark.parametrize(("unscored", "verdict"), [(0.7, "inconclusive"), (0.01, "supported")])
def test_a_claim_must_survive_the_rows_that_the_model_skips(unscored, verdict):
    table = variants(2000)
    table["good"] = table.good.where(table.good.abs() > table.good.abs().quantile(unscored))
    claims = {"c": {"kind": "at_least", "model": "good", "value": "0.70"}}
    claim = one(run(table, claims=claims).claims)
    assert (claim.verdict, claim.low > 0.7) == (verdict, True)
    assert f"{table.good.count():,} of 2,000" in claim.caveats[0]
