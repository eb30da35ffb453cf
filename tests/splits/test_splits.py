import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import StratifiedGroupKFold

from evalspec.outcomes import Binary
from evalspec.splits.stratified import assign_groups
from tests.helpers import command, one, refusal, run, variants, write_study


def folds_of(folder, split, table=None, **blocks):
    path = write_study(folder, table, {"id": "id"}, splits={"s": split}, **blocks)
    assert command("split", path, "-o", folder / "out").exit_code == 0
    found = pd.read_csv(folder / "out/rows/splits/s.csv")
    return found.merge(variants() if table is None else table, on="id", suffixes=("", "_given"))


@settings(max_examples=150, deadline=None, derandomize=True)
@given(seed=st.integers(0, 2**31), n_groups=st.integers(5, 40), k=st.integers(2, 5))
def test_groups_stay_whole_and_no_fold_lacks_a_class_that_it_could_have(seed, n_groups, k):
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(n_groups), 2 + random.lognormal(1, 1.5, n_groups).astype(int))
    first_rows = np.searchsorted(groups, random.choice(n_groups, k, replace=False))
    y = np.isin(np.arange(len(groups)), first_rows).astype(float)
    part = assign_groups(groups, Binary(y), np.full(k, 1 / k), seed)
    assert (pd.Series(part).groupby(groups).nunique() == 1).all()
    assert sorted(part[y == 1]) == list(range(k))


def test_folds_are_as_even_as_scikit_learns():
    random = np.random.default_rng(0)
    ours, theirs = [], []
    for seed in range(10):
        groups = np.repeat(np.arange(100), 1 + random.lognormal(2, 1, 100).astype(int))
        y = (random.random(len(groups)) < random.beta(0.5, 1, 100)[groups]).astype(float)
        part = assign_groups(groups, Binary(y), np.full(5, 0.2), seed)
        for found, tests in (
            (ours, [np.flatnonzero(part == k) for k in range(5)]),
            (theirs, [test for _, test in StratifiedGroupKFold(5).split(y, y, groups)]),
        ):
            found.append([np.std([len(t) for t in tests]), np.std([y[t].mean() for t in tests])])
    assert (np.mean(ours, axis=0) <= np.mean(theirs, axis=0)).all()


def test_random_folds_are_stratified(tmp_path):
    found = folds_of(tmp_path, {"folds": 5})
    assert len(found) == 5 * 400
    tested = found[found.role == "test"]
    assert tested.id.is_unique
    assert len(tested) == 400
    assert np.ptp(tested.groupby("fold").label.sum()) <= 1


@pytest.mark.parametrize("form", [{"folds": 4}, {"test": 0.25}, {"folds": "each"}])
def test_no_gene_is_on_both_sides(tmp_path, form):
    found = folds_of(tmp_path, {"by": "gene", **form})
    assert (found.groupby(["fold", "gene"]).role.nunique() == 1).all()
    share = 1 / 40 if form.get("folds") == "each" else 0.25
    assert (found.role == "test").mean() == pytest.approx(share, abs=0.01)


def test_the_seed_changes_the_folds(tmp_path):
    first, second = (folds_of(tmp_path, {"by": "gene", "test": 0.3}, seed=s) for s in (0, 1))
    assert not first.role.equals(second.role)


def test_split_needs_no_model(tmp_path):
    models = {"net": {"kind": "predictions", "path": "later.csv"}, "m": {"column": "later"}}
    assert len(folds_of(tmp_path, {"folds": 2}, models=models)) == 800
    assert len(folds_of(tmp_path, {"folds": 2}, models=None)) == 800


def test_one_huge_group_is_named():
    table = variants(100).assign(gene=["TP53"] * 96 + list("abcd"))
    message = refusal(table, splits={"s": {"by": "gene", "test": 0.2}})
    assert '"TP53"' in message
    assert "1 to 4 rows" in message


def test_a_fold_with_no_positive_is_an_error():
    table = variants(6).assign(label=[1, 1, 0, 0, 0, 0], gene=list("aabbcc"))
    assert "a fold would have no positive" in refusal(
        table, splits={"s": {"by": "gene", "folds": 2}}
    )


def test_more_folds_than_groups():
    assert "at most 40 folds" in refusal(splits={"s": {"by": "gene", "folds": 50}})


def test_given_roles(tmp_path):
    table = variants().assign(set=np.resize(["Train", "val", "TEST", ""], 400))
    roles = folds_of(tmp_path, {"given": "set"}, table).role
    assert list(roles[:4]) == ["train", "validation", "test", "dropped"]
    results = run(table, splits={"s": {"given": "set"}})
    expected = run(table[table.set == "TEST"]).estimates.value
    assert list(results.estimates.value) == list(expected)
    assert "excludes 100 rows" in results.warnings[0]


def test_given_fold_numbers(tmp_path):
    table = variants().assign(part=np.resize([1, 2, 10], 400))
    tested = folds_of(tmp_path, {"given": "part"}, table).query("role == 'test'")
    assert set(zip(tested.part, tested.fold, strict=True)) == {(1, 0), (2, 1), (10, 2)}


@pytest.mark.parametrize("values", [["train", "tset"], ["train", "1"], ["-2", "0"], ["-1"], [""]])
def test_a_given_split_that_cannot_be_read(values):
    table = variants().assign(set=np.resize(values, 400))
    assert "not a fold number" in refusal(table, splits={"s": {"given": "set"}})


def test_each_gives_a_result_for_each_group():
    table = variants().assign(ancestry=np.resize(["AFR", "EUR", "EAS"], 400))
    found = run(table, splits={"s": {"by": "ancestry", "folds": "each"}}).estimates
    alone = one(run(table[table.ancestry == "AFR"]).estimates, metric="auroc")
    group = one(found, metric="auroc", subgroup="ancestry=AFR")
    assert (group.value, group.low) == (alone.value, alone.low)
