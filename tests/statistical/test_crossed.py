import numpy as np
import pandas as pd
import pytest
from statsmodels.api import OLS

from tests.helpers import one, run
from tests.statistical.crossed import crossed_rates, pair_table

CROSSED = {"first": {"column": "first"}, "second": {"column": "second"}}
PAIRS = {"protein": {"column": ["first", "second"]}}


@pytest.mark.parametrize("dyadic", [False, True])
def test_intervals_for_crossed_clusters_hold_their_level(dyadic):
    coverage, rejected, width = crossed_rates(dyadic, 40, 600, n=400, hubs=1.0)
    assert coverage >= 0.93
    assert rejected <= 0.065
    assert width <= 1.2


def standard_error(table, axes, **inference):
    """Of a difference in the mean absolute error, which is the mean of `table.excess`."""
    table = table.assign(y=np.arange(len(table)) * 10.0)
    table = table.assign(A=table.y + 20 + table.excess, B=table.y + 20)
    found = run(
        table,
        {"outcome": {"column": "y", "kind": "continuous"}},
        axes=axes,
        models={name: {"column": name} for name in "AB"},
        metrics=["mae"],
        inference=inference,
    )
    compared = one(found.comparisons)
    return (compared.high - compared.low) / 4


def with_effects(dyadic):
    random = np.random.default_rng(0)
    table = pair_table(random, dyadic, 150, 3000, 0, 0).query("first != second")
    names = pd.unique(table[["first", "second"]].to_numpy().ravel())
    effect = dict(zip(names, random.normal(0, 0.3, len(names)), strict=True))
    noise = random.normal(size=len(table))
    return table.assign(excess=table["first"].map(effect) + table["second"].map(effect) + noise)


@pytest.mark.parametrize("method", ["jackknife", "bootstrap"])
def test_the_two_way_variance_agrees_with_statsmodels(method):
    table = with_effects(dyadic=False)
    groups = np.column_stack([pd.factorize(table[name])[0] for name in CROSSED])
    fit = OLS(table.excess, np.ones(len(table))).fit(
        cov_type="cluster", cov_kwds={"groups": groups}
    )
    assert standard_error(table, CROSSED, method=method) == pytest.approx(fit.bse.iloc[0], rel=0.06)


@pytest.mark.parametrize(("method", "tolerance"), [("jackknife", 0.05), ("bootstrap", 0.15)])
def test_the_dyadic_variance_sums_over_all_pairs_that_share_a_protein(method, tolerance):
    table = with_effects(dyadic=True)
    first, second = pd.factorize(table[["first", "second"]].to_numpy().T.ravel())[0].reshape(2, -1)
    related = sum(a[:, None] == b for a in (first, second) for b in (first, second)) > 0
    residuals = (table.excess - table.excess.mean()).to_numpy()
    expected = np.sqrt(residuals @ related @ residuals) / len(table)
    assert standard_error(table, PAIRS, method=method) == pytest.approx(expected, rel=tolerance)


def test_a_giant_component_beside_many_small_ones_has_an_informative_interval():
    random = np.random.default_rng(0)
    table = pair_table(random, False, 100, 1500, 0.3, 0.5)
    table.loc[:99, ["first", "second"]] = [[f"lone{k}", f"other{k}"] for k in range(100)]
    found = run(table, {"outcome": "y"}, axes=CROSSED, models={"A": {"column": "A"}}).estimates
    assert (found.high - found.low).max() < 0.15


def test_an_axis_with_too_few_clusters_leaves_no_p_value():
    table = pair_table(np.random.default_rng(0), True, 40, 600, 0.5, 0)
    table["batch"] = np.arange(len(table)) % 2
    axes, models = PAIRS | {"batch": {"column": "batch"}}, {m: {"column": m} for m in "AB"}
    found = one(run(table, {"outcome": "y"}, axes=axes, models=models).comparisons, metric="auroc")
    assert pd.isna(found.low)
    assert pd.isna(found.p)


def test_the_choice_of_a_threshold_allows_for_both_axes():
    table = pair_table(np.random.default_rng(0), False, 30, 3000, 0.7, 0)

    def width(*axes):
        found = run(
            table,
            {"outcome": "y"},
            axes={name: CROSSED[name] for name in axes},
            models={"A": {"column": "A"}},
            metrics=["specificity"],
            threshold={"sensitivity": 0.9},
        ).estimates
        return (found.high - found.low).item()

    assert width(*CROSSED) > 1.15 * max(map(width, CROSSED))
