import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import evalspec
from tests.helpers import refusal, roles, run, spec, variants

RESIDUE = {"residue": {"kind": "position", "column": "mutant"}}
DATE = {"date": {"kind": "time", "column": "day"}}


def folds(found):
    return (found == "test").idxmax(axis=1).where((found == "test").any(axis=1), -1).tolist()


def test_chromosomes_are_held_out_by_value_and_are_strata():
    table = variants().assign(chrom=np.resize(["chr1", "17", "chr17", "chrM", "MT", "16", ""], 400))
    blocks = {"axes": {"chrom": {"kind": "chromosome", "column": "chrom"}}}
    split = {"by": "chrom", "test": ["chr17", "M"], "validation": 16}
    assert list(roles(table, split, **blocks)[0][:7]) == [
        "train",
        *["test"] * 4,
        "validation",
        "dropped",
    ]
    assert run(table, splits={"s": split}, **blocks).records.tasks[0].unit.axes == []
    assert 'no row has the chrom "18"' in refusal(
        table, splits={"s": {"by": "chrom", "test": [18]}}
    )


def test_a_column_held_out_by_value_is_a_stratum():
    results = run(splits={"s": {"by": "gene", "test": ["G1", "g2"]}})
    assert results.estimates.n_units[0] == variants().gene.isin(["G1", "G2"]).sum()


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [("modulo", [0, 1, 2, 0, 1, 2, 0]), ("contiguous", [0, 0, 0, 1, 1, 2, 2])],
)
def test_schemes_follow_the_ranks_of_positions(scheme, expected):
    mutants = [f"A{at}{new}" for new in "CD" for at in (2, 3, 10, 11, 50, 51, 100)]
    table = pd.DataFrame({"mutant": [*mutants, "A2C:A100C", "F3F:A2E"], "label": [0] * 7 + [1] * 9})
    found = folds(roles(table, {"by": "residue", "folds": 3, "scheme": scheme}, axes=RESIDUE))
    assert found == [*expected, *expected, 0 if scheme == "modulo" else -1, 0]


def test_windows_drop_rows_on_their_borders_and_under_the_mask(tmp_path):
    start = np.arange(400) * 100
    table = variants().assign(chrom=1, start=start, end=start + 150)
    (tmp_path / "repeats.bed").write_text("track name=x\nchr1\t1020\t1030\tAlu\nchr2\t0\t9999\n")
    place = {"kind": "region", "chromosome": "chrom", "start": "start", "end": "end"}
    axes = {"locus": place | {"size": "10kb", "mask": tmp_path / "repeats.bed"}}
    found = np.array(folds(roles(table, {"by": "locus", "folds": 4}, axes=axes)))
    assert np.flatnonzero(found < 0).tolist() == [9, 10, 99, 199, 299]
    assert [len(set(window) - {-1}) for window in found.reshape(4, 100)] == [1] * 4


def test_stratify_balances_further_columns():
    table = variants().assign(site=np.repeat(["a", "b", "c"], [350, 40, 10]))
    found = pd.crosstab(table.site, np.array(folds(roles(table, {"stratify": ["site"]}))))
    assert np.ptp(found, axis=1).max() <= 1


def test_conditions_pick_sides_and_count_the_rest():
    table = variants().assign(n=np.resize([1, 2, 3, 4], 400))
    split = {"train": {"n": {"at_most": 2}}, "test": {"n": 4}}
    assert list(roles(table, split)[0][:4]) == ["train", "train", "dropped", "test"]
    assert "100 rows on neither side" in run(table, splits={"s": split}).warnings[0]
    assert "also be in `test`" in refusal(table, splits={"s": split | {"test": {"n": [2, 4]}}})


def test_drop_chooses_the_side_that_loses_related_rows():
    table = variants(6).assign(
        label=[0, 1] * 3, gene=list("abccde"), side=["train"] * 3 + ["test"] * 3
    )
    for drop, middle in (("test", ["train", "dropped"]), ("train", ["dropped", "test"])):
        assert list(roles(table, {"given": "side", "by": "gene", "drop": drop})[0][2:4]) == middle


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%b %d, %Y",
        "%d-%b-%Y",
        "%b %d,%Y",
        "%Y%m%d",
        "%Y-%m-%dT10:00:00Z",
    ],
)
def test_any_spelling_of_dates_gives_one_split(form):
    days = pd.date_range("2021-06-01", periods=400)
    table = variants().assign(day=[*days[:-1].strftime(form), "-"])
    found = roles(
        table, {"by": "date", "test": {"from": "2022-01-01"}, "gap": "2 weeks"}, axes=DATE
    )
    assert list(found[0]) == ["train"] * 200 + ["dropped"] * 14 + ["test"] * 185 + ["dropped"]


def test_ambiguous_dates_ask_for_their_format():
    table = variants().assign(day=np.resize(["03/04/2020", "04/03/2020"], 400))
    split = {"by": "date", "test": {"from": "2020-04-01"}}
    assert "`date_format`" in refusal(table, axes=DATE, splits={"s": split})
    assert list(roles(table, split, {"date_format": "%d/%m/%Y"}, axes=DATE)[0][:2]) == [
        "test",
        "train",
    ]


def test_forward_folds_never_part_a_day():
    found = roles(variants().assign(day=np.arange(400) // 7), {"by": "date", "folds": 3}, axes=DATE)
    assert (found == "test").sum().tolist() == [105, 98, 99]
    assert (found == "train").sum().tolist() == [98, 203, 301]


def test_axes_that_link_up_are_named():
    table = variants().assign(site=np.where(np.arange(400) < 5, np.arange(400), -1))
    table.loc[:4, "gene"] = list("abcde")
    message = refusal(table, splits={"s": {"by": ["gene", "site"]}})
    assert all(part in message for part in ('"-1"', "395 rows", "join groups", "by gene"))


def test_a_test_set_of_one_class_is_not_silent():
    assert "outcome is constant" in run(splits={"s": {"test": {"label": 1}}}).warnings[0]


def test_the_splitter_is_a_scikit_learn_cv():
    table = variants().sample(frac=1, random_state=0)
    content = spec({"id": "id"}, splits={"genes": {"by": "gene"}})
    cv = evalspec.splitter(content, "genes", data=table)
    assert len(cross_val_predict(LogisticRegression(), table[["good"]], table.label, cv=cv)) == 400
    expected = roles(table, {"by": "gene"}, {"id": "id"}).shape[1]
    assert cv.get_n_splits() == expected
    for train, test in cv.split(table):
        assert not set(table.gene.iloc[train]) & set(table.gene.iloc[test])
    for wrong, words in ((table[::-1], "order"), (table[1:], "399 rows")):
        with pytest.raises(evalspec.EvalspecError, match=words):
            next(cv.split(wrong))


def test_the_splitter_takes_the_table_with_or_without_rows_that_are_left_out():
    table = variants().assign(label=lambda rows: rows.label.where(rows.index % 9 > 0))
    cv = evalspec.splitter(spec(splits={"genes": {"by": "gene"}}), data=table)
    [(_, of_all), *_], [(_, of_kept), *_] = cv.split(table), cv.split(table.dropna())
    assert list(table.id.iloc[of_all]) == list(table.dropna().id.iloc[of_kept])


def test_seven_point_zero_is_seven():
    table = variants().assign(g=[f"{n % 20}{'.0' * (n >= 200)}" for n in range(400)])
    assert run(table, axes={"g": {"column": "g"}}).records.tasks[0].unit.n_units == 20


@pytest.mark.parametrize("cell", ["A12PD62N", "1,005", "15-12"])
def test_a_mutant_that_cannot_be_read_is_refused(cell):
    assert "not a residue position or a mutant" in refusal(
        variants(4).assign(label=[0, 1] * 2, mutant=["A1C", "2", "3-9del", cell]), axes=RESIDUE
    )


def test_a_range_touches_every_residue_in_it():
    table = variants(4).assign(
        label=[0, 1] * 2, mutant=["1-4", "A3C", "p.Ala7_Gly9del", "R8Gfs*12"]
    )
    assert run(table, axes=RESIDUE).records.tasks[0].unit.n_units == 2


def test_an_axis_with_no_values_is_refused():
    assert "missing in every row" in refusal(variants().assign(mutant=""), axes=RESIDUE)


@pytest.mark.parametrize("start", [2016, 2017])
def test_a_gap_follows_the_calendar(start):
    table, split = (
        variants().assign(day=2000 + np.arange(400) % 20),
        {"by": "date", "test": {"from": start}},
    )
    found = roles(table, split | {"gap": "1 year"}, axes=DATE)[0]
    assert set(table.day[found == "dropped"]) == {start - 1}
    assert "give a unit" in refusal(table, axes=DATE, splits={"s": split | {"gap": 2}})


def test_validation_survives_among_multi_mutants():
    random = np.random.default_rng(0)
    mutants = [
        ":".join(f"A{at}C" for at in random.integers(1, 60, random.integers(1, 4)))
        for _ in range(3000)
    ]
    found = roles(
        variants(3000).assign(mutant=mutants),
        {"by": "residue", "test": 0.2, "validation": 0.2},
        axes=RESIDUE,
    )
    assert found[0].value_counts().min() > 100


def test_a_given_split_can_be_held_to_its_dates():
    table = variants().assign(day=np.arange(400), side=np.repeat(["test", "train"], 200))
    found = run(table, axes=DATE, splits={"s": {"given": "side", "by": "date"}}).findings
    assert "violation" in set(found.severity)
    assert "no training row" in refusal(
        table.assign(side="test"), splits={"s": {"given": "side", "validation": 0.2}}
    )


def test_the_splitter_notices_shuffled_outcomes():
    cv, shuffled = evalspec.splitter(spec(splits={"s": {}}), data=variants()), variants()[::-1]
    with pytest.raises(evalspec.EvalspecError, match="order"):
        next(cv.split(shuffled[["good"]], shuffled.label))


def test_a_period_without_its_start_is_refused():
    blocks = {"splits": {"s": {"by": "when", "test": {"before": "2022-01-01"}}}}
    assert '"from" is missing' in refusal(axes={"when": {"kind": "time", "column": "id"}}, **blocks)
