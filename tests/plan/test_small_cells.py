"""No shared file describes a few people, directly or by subtraction."""

import numpy as np
import pytest

from evalspec.plan.small_cells import SmallCells
from tests.helpers import one, refusal, run, variants


def shown(results):
    return set(results.estimates.dropna(subset="value").subgroup.dropna())


def test_a_second_subgroup_is_withheld_with_a_small_one():
    table = variants().assign(site=["A"] * 2 + ["B"] * 98 + ["C"] * 150 + ["D"] * 150)
    assert shown(run(table, subgroups=["site"])) == {"site=C", "site=D"}
    results = run(table, splits={"s": {"by": "site", "folds": "each"}})
    folds = results.records.tasks[0].splits[0].folds
    assert [fold.n_test_positive is None for fold in folds] == [True, True, False, False]


def test_small_groups_that_hide_each_other_need_no_further_one():
    table = variants().assign(site=["A"] * 3 + ["B"] * 3 + ["C"] * 394)
    assert shown(run(table, subgroups=["site"])) == {"site=C"}


@pytest.mark.parametrize(
    ("axis", "size", "people", "withheld"),
    [
        ("patient", 40, None, True),
        ("household", 8, None, True),
        ("hospital", 40, None, False),
        ("patient", 8, "rows", False),
        ("volunteer_code", 40, None, True),
        ("animal", 40, "animal", True),
    ],
)
def test_people_are_counted(axis, size, people, withheld):
    cluster = np.arange(400) // size
    table = variants().assign(cluster=cluster, kind=np.where(cluster == 0, "one", "rest"))
    results = run(
        table, axes={axis: {"column": "cluster"}}, subgroups=["kind"], report={"people": people}
    )
    assert ("kind=one" not in results.records.model_dump_json()) == withheld


def test_a_gene_is_no_person_where_results_are_asked_for_by_gene():
    table = variants().assign(gene=np.arange(400) // 20)
    assert len(shown(run(table, axes={"gene": {"column": "gene"}}, subgroups=["gene"]))) == 20
    assert "no group axis" in refusal(report={"people": "patient"})


def test_two_columns_that_differ_by_one_person_do_not_reveal_that_person():
    site = np.arange(400) // 100
    region = np.where(np.arange(400) == 0, 1, site // 2)
    groupings = [{f"{k}": np.flatnonzero(own == k) for k in set(own)} for own in (site, region)]
    kept = SmallCells(5).shown_together(groupings, np.ones(400, bool))
    totals = [np.arange(400), *(rows for groups in kept for rows in groups.values())]
    known = np.array([np.isin(np.arange(400), rows) for rows in totals], float)
    # A person's value follows from the totals exactly if their leverage is 1.
    assert np.diag(np.linalg.pinv(known) @ known).max() < 0.5
    nested = [groupings[0], {f"{k}": np.flatnonzero(site // 2 == k) for k in (0, 1)}]
    assert list(map(len, SmallCells(5).shown_together(nested, np.ones(400, bool)))) == [4, 2]


def test_a_model_that_scores_one_person_of_a_subgroup_has_no_result_there():
    table = variants().assign(site=np.repeat([*"ABC"], [100, 140, 160]))
    table.loc[1:99, "weak"] = np.nan
    results = run(table, subgroups=["site"], baselines={"weak": {"column": "weak"}})
    found = results.estimates.query("metric == 'auroc'")
    counted = found[found.n_positive.notna()].dropna(subset="subgroup")
    assert counted.groupby("model").subgroup.agg(list).to_dict() == {
        "good": ["site=A", "site=B", "site=C"],
        "weak": ["site=C"],
    }


def test_a_subgroup_column_named_class_leaves_the_classes_alone():
    table = variants().assign(kind=np.arange(400) % 3)
    for k in range(3):
        table[f"p_{k}"] = (table.kind == k) + np.random.default_rng(k).normal(size=400)
    table["class"] = np.arange(400) // 200
    blocks = {
        "data": {"outcome": {"column": "kind", "kind": "multiclass"}},
        "models": {"m": {"column": "p_*", "output": "logit"}},
        "metrics": ["auroc"],
    }
    plain, both = (
        run(table, **blocks).estimates,
        run(table, subgroups=["class"], **blocks).estimates,
    )
    assert one(both, subgroup="class=0").value == one(plain, subgroup="class=0").value
    assert one(both, subgroup="subgroup class=0").n == 200
