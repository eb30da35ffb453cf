"""Subgroups by overlap with a BED file, against a comparison of every pair."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import evalspec
from tests.helpers import command, one, variants, write_study

REGION = {"kind": "region", "chromosome": "chrom", "start": "start", "end": "end", "buffer": 5}
REPEATS = [("chr1", k, k + 300) for k in range(0, 20_000, 1000)] + [("chr2", 5000, 9000)]


def study(folder, axes, subgroup=None, **blocks):
    table = variants().assign(chrom=[1, 2] * 200, start=np.arange(400) * 50.0)
    table["start"] = table.start[:390]
    table["end"] = table.start + 50 * (1 + table.index % 2)
    (folder / "repeats.bed").write_text("".join(f"{c}\t{a}\t{b}\n" for c, a, b in REPEATS))
    subgroups = [{"overlap": "repeats.bed", **(subgroup or {})}]
    return table, write_study(folder, table, axes=axes, subgroups=subgroups, **blocks)


def test_rows_are_parted_by_a_shared_base(tmp_path):
    claims = {"fair": {"kind": "equitable", "model": "good", "across": "repeats overlap"}}
    table, spec = study(tmp_path, {"locus": REGION}, claims=claims, inference={"cluster": "rows"})
    assert command("run", spec, "-o", tmp_path / "out", "--no-pdf").exit_code == 0
    results = evalspec.load_results(tmp_path / "out")
    inside = [
        any(c == f"chr{row.chrom}" and a < row.end and row.start < b for c, a, b in REPEATS)
        for row in table.itertuples()
    ]
    groups = np.where(table.start.isna(), "(no value)", np.where(inside, "yes", "no"))
    for group, rows in table.groupby(groups):
        found = one(results.estimates, metric="auroc", subgroup=f"repeats overlap={group}")
        assert (found.n, found.value) == pytest.approx(
            (len(rows), roc_auc_score(rows.label, rows.good))
        )
    assert "repeats overlap=" in results.records.claims[0].message
    assert "repeats.bed" in [read.path for read in results.records.provenance.inputs]


@pytest.mark.parametrize(
    ("axes", "subgroup", "said"),
    [
        ({}, {}, "needs an axis of `kind: region`"),
        ({"a": REGION, "b": REGION}, {}, "several region axes"),
        ({"a": REGION}, {"axis": "gene"}, "no region axis"),
        ({"a": REGION}, {"overlap": "repeat.bed"}, "there is no file"),
        ({"a": REGION}, {"quantiles": 2}, "overlap or do not"),
    ],
)
def test_validate_refuses(tmp_path, axes, subgroup, said):
    assert said in command("validate", study(tmp_path, axes, subgroup)[1]).stderr
