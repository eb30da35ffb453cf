"""Table 1, and the numbers analysed."""

import numpy as np
import pandas as pd
import pytest

from evalspec.report.figures.flow import flow_figures
from evalspec.report.study import StudyView
from evalspec.report.tables.data import analysed_table, characteristics_tables
from tests.helpers import refusal, run, variants

LABELS = {"age": "Age, years", "shock": "Shock", "smoking": "Smoking"}


def patients():
    table = variants().assign(
        age=np.linspace(20, 90, 400).round(),
        shock=np.resize([0, 0, 0, 1], 400),
        smoking=np.resize(["never", "former", "current", "never", ""], 400),
        site=np.resize(["Oslo", "Lyon", "Cork"], 400),
    )
    table.loc[::10, "age"] = np.nan
    return table


def view_of(table, **blocks):
    return StudyView(run(table, **blocks).records).views[0]


def cells(table):
    texts = [[f"{c.text} {c.aside}".strip() for c in row.cells] for row in table.rows]
    return pd.DataFrame(texts, columns=[c.replace("\xa0", " ") for c in table.columns])


def test_by_outcome_with_labels_and_missing_counts():
    table = patients()
    report = {"variables": LABELS, "observations": "patients", "event": "died"}
    [printed] = characteristics_tables(view_of(table, splits={"cv": {"folds": 3}}, report=report))
    found, died = cells(printed), table[table.label == 1]
    assert printed.title == "Characteristics of the patients, by outcome"
    assert found.Characteristic.tolist() == [
        "Age, years", "Missing", "Shock", "Smoking", "current", "former", "never", "Missing",
    ]  # fmt: skip
    column = found[f"Died: yes (n = {len(died)})"]
    quartiles = [float(word) for word in column[0].split() if word != "to"]
    assert quartiles == pytest.approx(died.age.quantile([0.5, 0.25, 0.75]).tolist(), abs=0.5)
    for row, holds in {1: died.age.isna(), 2: died.shock == 1, 7: died.smoking == ""}.items():
        assert column[row] == f"{holds.sum()} {holds.mean():.1%}"


@pytest.mark.parametrize(
    "blocks",
    [{"report": {"table_by": "site"}}, {"splits": {"s": {"by": "site", "folds": "each"}}}],
)
def test_by_centre(blocks):
    table = patients()
    found = cells(*characteristics_tables(view_of(table, **blocks)))
    assert list(found)[1:] == [
        "All (n = 400)",
        "Cork (n = 133)",
        "Lyon (n = 133)",
        "Oslo (n = 134)",
    ]
    assert found.iloc[0, -1].split()[0] == str(table[table.site == "Oslo"].label.sum())


def test_a_variable_must_exist_and_changes_no_number():
    assert 'Did you mean "age"?' in refusal(patients(), report={"variables": {"agee": "Age"}})
    assert 'Did you mean "site"?' in refusal(patients(), report={"table_by": "sites"})
    plain, labelled = (run(patients(), report=own).records for own in ({}, {"variables": LABELS}))
    assert plain.estimates == labelled.estimates
    assert plain.provenance.plan_hash == labelled.provenance.plan_hash


def test_a_few_people_are_not_described():
    table = variants().assign(
        hiv=["yes"] + ["no"] * 399, site=["Tiny"] * 2 + ["B", "C", "D"] * 132 + ["D"] * 2
    )
    report = {"variables": {"hiv": "HIV", "id": "Number"}, "table_by": "site"}
    found = view_of(table, data={"id": "id"}, report=report).task.characteristics
    assert found.sides == {"All": 400, "site=C": 132, "site=D": 134, "site=other values": 134}
    assert [(v.levels, v.n_values) for v in found.variables[1:]] == [({}, None), ({}, 400)]


def test_the_flow_gives_the_numbers_analysed():
    table = variants()
    table.loc[:99, "weak"] = np.nan
    view = view_of(table, baselines={"weak": {"column": "weak"}})
    lost, kept = table.label[:100].sum(), table.label[100:].sum()
    assert cells(analysed_table(view)).iloc[1].tolist() == [
        "weak", "300", "100 25.0%", str(kept), f"{lost} {lost / (lost + kept):.1%}",
    ]  # fmt: skip
    [flow] = flow_figures(view, {})
    assert f"300 analysed, weak, {kept} events, 100 ({lost} events) not" in flow.picture.alt
    assert "was excluded" not in flow.caption


def test_a_small_cell_of_a_level_by_outcome_is_suppressed():
    table = variants().assign(label=[1] * 100 + [0] * 300)
    table["stage"] = ["a"] * 2 + ["b"] * 30 + ["c"] * 68 + ["a", "b", "c"] * 100
    (stage,) = view_of(table, report={"variables": {"stage": "S"}}).task.characteristics.variables
    # The column's total would give away the 2, so the next smallest level goes with it.
    assert stage.levels == {"a": [102], "b": [130], "c": [168, 68, 100]}
