"""Copied rows that no id reveals."""

import numpy as np
import pandas as pd
import pytest

from tests.checks import tables
from tests.helpers import SHARED, needs_shared, one, run, variants

FITTED = {
    "models": {"m": {"kind": "estimator", "estimator": "glm", "features": ["x*"]}},
    "metrics": ["auroc"],
}
FOLDS = {"s": {"folds": 3}}


def patients(kind="8 binary and 5 rounded"):
    x, y = tables.independent_rows(kind, 1)
    return pd.DataFrame(x).add_prefix("x").assign(label=y.astype(int))


def duplicates(results):
    return one(results.findings, check="duplicates")


@pytest.mark.parametrize("kind", tables.KINDS)
def test_chance_matches_are_not_copies_but_a_stacked_table_is(kind):
    for seed in range(15):
        x, y = tables.independent_rows(kind, seed)
        assert not tables.copies_among(x, y).n_surplus
    assert tables.copies_among(x, y, np.tile(np.arange(len(y)), 2)).n_surplus == len(y)


def test_resampled_patients_fail_strict_even_with_new_ids():
    table = patients()
    drawn = table.iloc[tables.with_copies(len(table), 2, 0)].assign(id=range(3 * len(table)))
    results = run(drawn, {"id": "id"}, splits=FOLDS, **FITTED)
    assert (duplicates(results).status, duplicates(results).severity) == ("flagged", "violation")
    assert f"only {len(table):,} are distinct" in duplicates(results).message
    assert results.estimates.n_units[0] == len(table)
    assert duplicates(run(table, splits=FOLDS, **FITTED)).status == "not_flagged"


def test_a_few_discrete_predictors_are_neither_accused_nor_cleared():
    results = run(patients("5 binary"), splits=FOLDS, **FITTED)
    assert (duplicates(results).status, duplicates(results).applicable) == ("not_assessable", True)
    assert results.records.tasks[0].unit.axes == []


@pytest.mark.parametrize("decimals", [1, 4])
def test_a_table_stacked_twice_keeps_its_confidence_interval(decimals):
    table = variants().round(decimals)
    once, twice = (run(pd.concat([table] * n), metrics=["auroc"]) for n in (1, 2))
    assert duplicates(twice).severity == "violation"
    assert twice.estimates.low[0] == pytest.approx(once.estimates.low[0])


def test_the_visits_of_a_declared_patient_are_no_copies():
    table = patients().rename_axis("patient").reset_index()
    visits = table.loc[table.index.repeat(2)]
    results = run(visits, splits={"s": {"by": "patient", "folds": 3}}, **FITTED)
    assert duplicates(results).status != "flagged"


def test_the_order_of_rows_changes_nothing():
    x, y = tables.independent_rows("30 correlated binary", 2)
    rows = tables.with_copies(len(y), 0.3, 0)
    order = np.random.default_rng(0).permutation(len(rows))
    first, second = (tables.copies_among(x, y, own).of_rows for own in (rows, rows[order]))
    assert first.max() > 0
    assert list(first[order]) == list(second)


@needs_shared
def test_gusto_has_many_equal_rows_and_no_copies():
    table = pd.read_csv(SHARED / "data/gusto/gusto.csv.gz").round().rank(method="dense")
    names = ["sho", "hig", "dia", "hyp", "hrt", "ttr", "sex", "Killip", "age", "miloc", "pmi"]
    found = tables.copies_among(table[names].to_numpy(), table.day30.to_numpy())
    assert found.n_surplus == 0
    assert found.n_coincident > 30_000


def test_a_copy_in_single_precision_is_a_copy():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 4))).add_prefix("x")
    both = pd.concat([table, table[:30].astype(np.float32)]).assign(label=lambda t: t.index % 2)
    assert "only 100 are distinct" in duplicates(run(both, splits=FOLDS, **FITTED)).message
