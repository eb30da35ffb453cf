"""One rule for names, wherever they are matched. All tables are simulated."""

import numpy as np
import pandas as pd
import pytest

from evalspec.axes.position import parse_mutant
from evalspec.data.identifiers import as_text, canonical, loose, match, similar_codes
from tests.helpers import one, refusal, run, variants

SAME = [
    ("1001.0", "1001"),
    ("1e+05", "100000"),
    ("s100", "S100"),
    ("caf\u00e9", "CAFE\u0301"),
    ("chr1-100-A-G", "1:100:a>g"),
    ("NC_000023.11:100:A:G", "chrX_100_A_G"),
    ("1:100:AT:GT", "1:100:A:G"),
    ("1:100:CAT:CA", "1:101:AT:A"),
    ("NC_000001.11:g.100A>G", "1:100:A:G"),
    ("P\u20131\u200b", "P-1"),
]
SIMILAR = [
    ("007", "7"),
    ("P-001", "P1"),
    ("TCGA.AB.0001", "TCGA-AB-0001"),
    ("ENSG00000139618.7", "ENSG00000139618"),
    ("NM_000059.3", "NM_000059.4"),
    ("MN908947.3", "MN908947"),
    ("23:100:A:G", "X-100-A-G"),
    ("sp|P04637|P53_HUMAN", "P04637"),
    ("p.Arg110Ter", "R110X"),
    ("chr1_100_A_G_b38", "1:100:A:G"),
    ("NM_000546.5:c.524G>A", "NM_000546.6(TP53):c.524G>A"),
    ("HG00096_HG00096", "HG00096"),
    ("X1001", "1001"),
    ("b'P1'", "P1"),
    ("'007", "007"),
]
DIFFERENT = [
    ("1.1", "1.10"),
    ("250.01", "250.1"),
    ("E11", "E11.9"),
    ("-1", "1"),
    ("1-11", "11-1"),
    ("MT-TP", "MTTP"),
    ("AC012345.1", "AC012345.2"),
    ("A01B2", "A1B02"),
    ("1:100:A:G", "1:100:G:A"),
    ("1e5", "100000"),
]
GIVEN = {"s": {"given": "side"}}


def sides(first, second):
    return pd.DataFrame(
        {
            "name": [first, "left", second, "right"],
            "side": ["train", "train", "test", "test"],
            "label": [0, 1, 0, 1],
            "good": range(4),
        }
    )


@pytest.mark.parametrize("pair", SAME + SIMILAR + DIFFERENT)
def test_the_two_forms(pair):
    forms = canonical(as_text(pair))
    assert (forms[0] == forms[1]) == (pair in SAME)
    assert canonical(forms) == forms
    if pair not in SAME:
        assert (similar_codes(forms) is not None) == (pair in SIMILAR)


def test_forms_do_not_depend_on_the_other_names():
    names = [name for pair in SAME + SIMILAR + DIFFERENT for name in pair]
    alone = [loose(canonical(as_text([name])))[0].as_py() for name in names]
    assert loose(canonical(as_text([None, *names])[1:])).to_pylist() == alone


@pytest.mark.parametrize(
    "pair", [SAME[0], SAME[4], SIMILAR[0], SIMILAR[3], SIMILAR[6], DIFFERENT[0]]
)
def test_no_check_passes_a_respelled_name(tmp_path, pair):
    (tmp_path / "seen.txt").write_text(f"{pair[0]}\nleft\n")
    models = {"m": {"column": "good", "trained_on": tmp_path / "seen.txt"}}
    blocks = {"splits": GIVEN, "axes": {"g": {"column": "name"}}, "models": models}
    for similar, leaks in ((None, pair not in DIFFERENT), ("different", pair in SAME)):
        found = run(sides(*pair), {"id": "name", "similar_names": similar}, **blocks).findings
        for check in ("duplicates", "related_rows", "training_overlap"):
            assert (found.query("check == @check").status == "flagged").any() == leaks, check


def test_an_exact_spelling_wins_and_case_is_kept_where_it_matters():
    found = match(as_text(["1abca", "1abcA", "2xyzb", None]), as_text(["1abcA", "1abca", "2xyzB"]))
    assert (list(found.sure), list(found.possible)) == ([1, 0, -1, -1], [1, 0, 2, -1])


def test_missing_ids_are_not_copies_of_each_other():
    table = variants().assign(id=lambda t: t.id.mask(t.index < 40, "NA"))
    task = run(table, {"id": "id"}).records.tasks[0]
    assert (task.n, task.excluded[0].n) == (360, 40)


def test_ids_that_a_spreadsheet_rounded_are_refused():
    table = variants().assign(chip=np.resize(["2.04170E+11", "2.04171E+11"], 400))
    assert "spreadsheet" in refusal(table, axes={"chip": {"column": "chip"}})


def test_decimal_codes_are_distinct_classes_and_values():
    table = variants().assign(code=np.resize(["1.1", "1.10", "1.2", "1.20"], 400))
    assert run(table, {"where": {"code": "1.10"}}).records.tasks[0].n == 100
    table["call"] = table.code.replace({"1.10": "1.1"})
    results = run(
        table,
        {"outcome": {"column": "code", "kind": "multiclass"}},
        models={"m": {"column": "call", "output": "label"}},
        metrics=["accuracy"],
    )
    assert results.estimates.value[0] == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("cell", "related"), [("A,A-AS1", True), ("B|A", True), ("Lyon, France", False)]
)
def test_a_list_is_recognised_by_its_names(cell, related):
    table = sides("A" if related else "Paris, France", cell)
    found = run(table, splits=GIVEN, axes={"g": {"column": "name"}}).findings
    assert one(found, check="related_rows").n == related


def test_chromosome_23_is_kept_with_x():
    axis = {"kind": "region", "chromosome": "name", "start": "at"}
    table = sides("23", "chrX").assign(at=500)
    assert one(run(table, splits=GIVEN, axes={"r": axis}).findings, check="related_rows").n == 1


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("30/700", "30"),
        ("30-32/700", "30-32"),
        ("p.R110X", "R110*"),
        ("ENSP00000269305.4:p.Arg175His", "R175H"),
        ("NM_000546.6(TP53):c.524G>A (p.Arg175His)", "R175H"),
        ("TP53:NM_000546:exon5:c.G524A:p.R175H", "R175H"),
        ("ENSP00000269305.4:p.Arg175%3D", "R175R"),
        ("p.Arg97ProfsTer23", "R97Pfs*23"),
    ],
)
def test_spellings_of_a_mutant(text, plain):
    assert parse_mutant(text) == parse_mutant(plain) is not None


def test_mutants_that_name_their_proteins_are_kept_apart():
    names = [f"NP_00000{k}.1:p.Ala5Val" for k in (1, 2, 1, 3)]
    axes = {"at": {"kind": "position", "column": "name"}}
    found = run(sides("", "").assign(name=names), splits=GIVEN, axes=axes).findings
    assert one(found, check="related_rows").n == 1


def clusters(tmp_path, names, text, **data):
    (tmp_path / "clusters.txt").write_text(text)
    table = variants(len(names)).assign(name=names, label=np.arange(len(names)) % 2)
    axis = {"kind": "homology", "column": "name", "clusters": tmp_path / "clusters.txt"}
    return run(table, data, axes={"f": axis}).records.tasks[0].axes[0].n_groups


def test_names_that_mmseqs_shortened(tmp_path):
    names = ["gi|1|ref|NP_1.1|", "pdb|1A01|A", "lcl|seq3", "gnl|db|x4"]
    assert clusters(tmp_path, names, "NP_1.1\tNP_1.1\nNP_1.1\t1A01\nseq3\tseq3\nx4\tx4\n") == 3


def test_a_whole_name_of_cd_hit_is_not_a_prefix(tmp_path):
    names = ["protein_1", "protein_10", "protein_11", "protein_12"]
    text = "".join(f">Cluster {k}\n0\t9aa, >{name}... *\n" for k, name in enumerate(names))
    assert clusters(tmp_path, names, text, where={"name": {"not": "protein_1"}}) == 3
