"""The homology axis, through a spec."""

import gzip
import shutil

import numpy as np
import pandas as pd
import pytest

from tests.helpers import one, refusal, roles, run

RESIDUES = np.array(list("ACDEFGHIKLMNPQRSTVWY"))
FAMILY = {"kind": "homology", "column": "sequence"}
BY_FAMILY = {"s": {"by": "family", "folds": 3}}


def protein(random, length=80):
    return "".join(random.choice(RESIDUES, length))


def mutated(random, text, share=0.2):
    return "".join(
        np.where(random.random(len(text)) < share, random.choice(RESIDUES, len(text)), list(text))
    )


def table_of(sequences):
    rows = np.arange(len(sequences))
    names = [f"protein_number_{row:03}" for row in rows]
    return pd.DataFrame({"id": names, "sequence": sequences, "label": rows % 2, "good": rows})


def families():
    """Twenty of three members each."""
    random = np.random.default_rng(0)
    return table_of([mutated(random, first) for _ in range(20) for first in [protein(random)] * 3])


@pytest.mark.parametrize("engine", ["builtin", "mmseqs"])
def test_a_chain_of_homologs_stays_in_one_fold(engine):
    if engine == "mmseqs" and not shutil.which("mmseqs"):
        pytest.skip("MMseqs2 is not installed")
    random = np.random.default_rng(1)
    a, c = protein(random), protein(random)
    table = table_of([a, a + c, c, *families().sequence])
    found = roles(table, BY_FAMILY["s"], axes={"family": FAMILY | {"engine": engine}})
    assert (found.groupby(found.index // 3).nunique() == 1).all(axis=None)


def test_names_are_looked_up_in_a_fasta_file(tmp_path):
    table, path = families(), tmp_path / "all.fa.gz"
    records = (
        f">sp|{r.id}|X_HUMAN note\n{r.sequence[:50].lower()}\r\n{r.sequence[50:]}*\n"
        for r in table.itertuples()
    )
    path.write_bytes(gzip.compress("".join(records).encode()))
    axes = {"family": FAMILY | {"column": "id", "fasta": path}}
    assert roles(table, BY_FAMILY["s"], axes=axes).equals(
        roles(table, BY_FAMILY["s"], axes={"family": FAMILY})
    )
    assert "is not in" in refusal(table.assign(id=table.id + "x"), axes=axes)
    assert "give their `fasta`" in refusal(table, axes={"family": FAMILY | {"column": "id"}})


def test_a_bridge_between_families_is_dropped_and_counted():
    random = np.random.default_rng(2)
    firsts = [protein(random) for _ in range(3)]
    table = table_of([*(mutated(random, first, 0.1) for first in firsts * 10), "".join(firsts)])
    results = run(table, axes={"family": FAMILY}, splits=BY_FAMILY)
    assert "excludes 1 row" in " ".join(results.warnings)
    assert [fold.n_test for fold in results.records.tasks[0].splits[0].folds] == [10, 10, 10]
    assert one(results.findings, check="related_rows", axis="family").value == 0


@pytest.mark.parametrize("form", ["mmseqs", "cd-hit", "pairs", "labels"])
@pytest.mark.parametrize("whole", [True, False])
def test_ready_made_links_are_followed_and_audited(tmp_path, form, whole):
    table = families()
    clusters = table.id.groupby(table.index // 3 if whole else (table.index + 1) // 3).agg(list)
    lines = {
        "mmseqs": [f"{names[0]}\t{name}" for names in clusters for name in names],
        "labels": [f"{name},{n}" for n, names in enumerate(clusters) for name in names],
        "pairs": [
            "query,target,score",
            *(f"{names[0]},{name},9" for names in clusters for name in names[1:]),
        ],
        "cd-hit": [
            line
            for number, names in enumerate(clusters)
            for line in (
                f">Cluster {number}",
                *(f"0\t80aa, >{name}... at 90.00%" for name in names),
            )
        ],
    }
    (tmp_path / "links").write_text("\n".join(lines[form]))
    axes = {"family": FAMILY | {"pairs" if form == "pairs" else "clusters": tmp_path / "links"}}
    found = one(
        run(table, {"id": "id"}, axes=axes, splits=BY_FAMILY).findings,
        check="related_rows",
        axis="family",
    )
    assert (found.status, found.severity) == (
        ("not_flagged", "info") if whole else ("flagged", "violation")
    )
    assert "Use the same names" in refusal(table.assign(id="x" + table.id), {"id": "id"}, axes=axes)
    axes["family"]["column"] = "id"
    assert (
        one(
            run(table, axes=axes, splits=BY_FAMILY).findings, check="related_rows", axis="family"
        ).status
        == "not_assessable"
    )


def test_names_that_cd_hit_cut_off_are_found(tmp_path):
    table = families()
    lines = (f">Cluster {n}\n0\t80aa, >{name[:17]}... *" for n, name in enumerate(table.id[::10]))
    (tmp_path / "c.clstr").write_text("\n".join(lines))
    axes = {"family": {"kind": "homology", "column": "id", "clusters": tmp_path / "c.clstr"}}
    assert run(table, axes=axes).records.tasks[0].unit.n_units == 6


def test_the_report_shows_the_nearest_training_identity(tmp_path):
    results = run(families(), axes={"family": FAMILY}, splits=BY_FAMILY | {"random": {"folds": 3}})
    strict, loose = (split.nearest["family"] for split in results.records.tasks[0].splits)
    assert (strict.none_found, sum(loose.histogram) + loose.none_found) == (60, 60)
    assert (
        sum(loose.histogram[6:])
        == one(results.findings, split="random", check="related_rows", axis="family").n
        > 30
    )
    assert "family identity=50% to under 70%" in set(results.estimates.subgroup)
    results.write(tmp_path, pdf=False)
    page = (tmp_path / "report.html").read_text()
    assert all(
        text in page for text in ("BLOSUM62", "Weaker homologs can remain", "sequence clusters")
    )
