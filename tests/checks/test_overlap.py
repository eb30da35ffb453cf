import numpy as np
import pandas as pd
import pytest

from tests.helpers import command, one, run, variants, write_study

GENE = {"gene": {"column": "gene"}}
PRIOR = {"prior": {"kind": "group_mean", "by": "gene"}}
GIVEN = {"s": {"given": "side"}}


def four(**columns):
    sides = {"side": ["train", "train", "test", "test"], "label": [0, 1, 0, 1], "good": range(4)}
    return pd.DataFrame(sides | columns)


@pytest.mark.parametrize(
    ("table", "blocks"),
    [
        (four(id=list("abac")), {"data": {"id": "id"}}),
        (
            four(m=["F10F:W38V", "A1C", "p.Trp38Val", "A1D"]),
            {"axes": {"at": {"kind": "position", "column": "m"}}},
        ),
        (
            four(dna=["AACCGGTTACGA", "A" * 12, "tcgtaaccggtt", "C" * 12]),
            {"leakage": [{"kind": "duplicates", "column": "dna"}]},
        ),
    ],
)
def test_a_duplicate_across_a_split_is_a_violation(table, blocks):
    found = one(run(table, splits=GIVEN, **blocks).findings, check="duplicates")
    assert (found.status, found.severity, found.value) == ("flagged", "violation", 0.5)


def test_a_repeat_with_another_outcome_is_a_warning():
    found = one(run(four(id=list("aabc")), {"id": "id"}).findings, check="duplicates")
    assert (found.status, found.severity) == ("flagged", "warning")


def test_copies_of_rows_do_not_shrink_an_interval():
    once, tenfold = (run(pd.concat([variants()] * n), {"id": "id"}).estimates for n in (1, 10))
    assert list(tenfold.low) == pytest.approx(list(once.low))


def test_a_prediction_goes_to_the_copy_that_is_tested(tmp_path):
    (tmp_path / "p.csv").write_text("id,prediction\na,0.1\nc,0.9\n")
    models = {"m": {"kind": "predictions", "path": tmp_path / "p.csv"}}
    found = run(four(id=list("abac")), {"id": "id"}, splits=GIVEN, models=models).estimates
    assert one(found, metric="auroc").value == 1


def test_severity_depends_on_the_split_the_axis_and_the_models():
    table = variants().assign(site=np.arange(400) % 2)
    axes = GENE | {"site": {"column": "site", "role": "stratum"}}
    random, genes = {"random": {"folds": 5}}, {"genes": {"by": "gene"}}

    def severities(splits, **blocks):
        found = run(table, axes=axes, splits=splits, **blocks).findings.query("status == 'flagged'")
        found = found.query("check == 'related_rows'")
        return {(f.split, f.axis) for f in found.itertuples() if f.severity != "info"}, len(found)

    assert severities(random | genes, baselines=PRIOR) == ({("random", "gene")}, 3)
    assert severities(genes | random, baselines=PRIOR) == (set(), 3)
    assert severities(random) == (set(), 2)


def test_strict_fails_on_a_violation_unless_it_is_accepted(tmp_path):
    blocks = {"splits": {"random": {"folds": 5}}, "baselines": PRIOR}
    arguments = "-o", tmp_path / "out", "--no-pdf"
    path = write_study(tmp_path, None, {"id": "id"}, **blocks)
    assert [command("run", path, *arguments, *more).exit_code for more in ([], ["--strict"])] == [
        0,
        1,
    ]
    flagged = pd.read_csv(tmp_path / "out/rows/leakage/flagged.csv")
    assert (len(flagged), set(flagged.finding)) == (400, {"related_rows: gene"})
    assert "v00001" not in (tmp_path / "out/results.json").read_text()
    accepted = [{"kind": "related_rows", "axis": "gene", "accepted": "Known genes <only>."}]
    path = write_study(tmp_path, None, {"id": "id"}, leakage=accepted, **blocks)
    assert command("run", path, *arguments, "--strict").exit_code == 0
    assert "Known genes &lt;only&gt;." in (tmp_path / "out/report.html").read_text()


def test_the_drop_from_the_loosest_split_is_paired():
    splits = {"genes": {"by": "gene"}, "random": {"folds": 5}}
    results = run(variants(3000, 60), splits=splits, baselines=PRIOR)
    drops = {drop.model: drop for drop in results.records.drops}
    found = results.estimates.query("metric == 'auroc' and aggregation == 'within_folds'")
    value = found.set_index(["model", "split"]).value
    assert (drops["prior"].split, drops["prior"].reference) == ("genes", "random")
    assert drops["prior"].difference == pytest.approx(
        value["prior", "genes"] - value["prior", "random"]
    )
    assert drops["prior"].high < -0.1
    # A fixed score is pooled, so the split cannot change it.
    assert drops["good"].difference == 0


def test_copies_are_sought_on_each_axis_of_mutants():
    table = variants().assign(
        first=[f"A{k % 200 + 1}C" for k in range(400)], second=[f"A{k + 1}D" for k in range(400)]
    )
    axes = {name: {"kind": "position", "column": name} for name in ("first", "second")}
    found = run(table, axes=axes, splits={"s": {"folds": 2}}).findings
    assert one(found, check="duplicates").n > 100
