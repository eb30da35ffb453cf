"""Kinship, clusters, masks, given folds and training lists, as other tools write them."""

import numpy as np
import pytest

from tests.helpers import one, refusal, roles, run, variants

TABLE = variants(12).assign(
    id=list("abcdefghijkl"), label=[0, 1] * 6, chrom=1, pos=range(50_000, 650_000, 50_000)
)
MASK = {"kind": "region", "chromosome": "chrom", "start": "pos"}


def axes(tmp_path, text, key, **axis):
    (tmp_path / "side.txt").write_text(text)
    return {"a": {**axis, key: tmp_path / "side.txt"}}


def kinship(tmp_path, text):
    return axes(tmp_path, text, "pairs", kind="kinship", column="id")


@pytest.mark.parametrize(
    "text", ["ID1\tID2\tKinship\n", "ID1 ID2 Kinship", "#IID1,IID2,KINSHIP\n\n"]
)
def test_a_header_alone_means_no_relatives(tmp_path, text):
    assert run(TABLE, axes=kinship(tmp_path, text)).estimates.n_units[0] == 12


def test_pairs_that_lack_a_part(tmp_path):
    start = "ID1,ID2,Kinship\na,b,0.25\n,,\n"
    results = run(TABLE, axes=kinship(tmp_path, start + "c,d,nan\n"))
    assert "1 pair with a missing kinship" in results.warnings[0]
    assert "side.txt:4:3" in refusal(TABLE, axes=kinship(tmp_path, start + "c,,0.25\n"))


@pytest.mark.parametrize(
    "line", ["{0}\t{1}", "{1}\t{0}", '"{1}","family of {0}"', "{0}  {1}", '"of {0}, or so", "{1}"']
)
def test_clusters_in_either_order(tmp_path, line):
    text = "Clusters\n" + "\n".join(map(line.format, "aaadddgggjjj", TABLE.id))
    found = run(TABLE, axes=axes(tmp_path, text, "clusters", kind="homology", column="id"))
    assert found.estimates.n_units[0] == 4


@pytest.mark.parametrize(
    "text",
    [
        "track name=x\nchr1\t0\t100000\tfirst two\n",
        "Masked regions\n\nchrom,start,end\n1,0,100000\n,,\n",
        '"chr1" 0 1e+05\n',
        "1;0.0;100000.0\n",
    ],
)
def test_masks(tmp_path, text):
    assert run(TABLE, axes=axes(tmp_path, text, "mask", **MASK)).estimates.n[0] == 10


@pytest.mark.parametrize("first", ["chr1\tNA\t100000", "chr1\t1,000\t100,000", "chr1 5"])
def test_a_bad_first_interval_is_no_header(tmp_path, first):
    text = f"{first}\nchr1\t0\t5\n"
    assert "side.txt:1" in refusal(TABLE, axes=axes(tmp_path, text, "mask", **MASK))


def test_predictions_with_a_header_alone(tmp_path):
    (tmp_path / "p.csv").write_text("id,prediction\n")
    models = {"m": {"kind": "predictions", "path": tmp_path / "p.csv"}}
    assert "predicts none" in refusal(TABLE, {"id": "id"}, models=models)


def test_stray_quotes_hide_no_training_id(tmp_path):
    (tmp_path / "ids.csv").write_text('id,n,note\na,1,"\nb,2,x\nc,3,"\nd,4,x\n')
    models = {"good": {"column": "good", "trained_on": tmp_path / "ids.csv"}}
    assert "look like rows" in refusal(TABLE, {"id": "id"}, models=models)


def test_fold_minus_one_always_trains():
    table = variants(60).assign(fold=np.resize([-1, 0, 1, np.nan], 60))
    assert roles(table, {"given": "fold"})[:4].to_numpy().tolist() == [
        ["train", "train"],
        ["test", "train"],
        ["train", "test"],
        ["dropped", "dropped"],
    ]


@pytest.mark.parametrize("name", ["base", "polyphen2", "weak"])
def test_training_data_is_inherited_by_name_label_or_column(tmp_path, name):
    (tmp_path / "ids.txt").write_text("a\nb\nc\n")
    base = {"column": "weak", "label": "PolyPhen-2", "trained_on": tmp_path / "ids.txt"}
    models = {"meta": {"column": "good", "uses": [name]}, "base": base}
    found = run(TABLE, {"id": "id"}, models=models).findings
    assert one(found, check="training_overlap", model="meta").value == 0.25


@pytest.mark.parametrize(
    "text",
    [
        "  n   id\n  1    a\n 10    b\n100    c  \n",
        'Training set\n\n"n";"id"\n1;a\n2;b\n3;c\n',
        "a\nb\n" + "z\n" * 10 + "id\nc\n",
    ],
    ids=["aligned", "below a title", "an id that is called id"],
)
def test_the_header_of_a_list_of_ids_is_found_as_a_table_s_is(tmp_path, text):
    (tmp_path / "ids.txt").write_text(text)
    models = {"good": {"column": "good", "trained_on": tmp_path / "ids.txt"}}
    found = run(TABLE, {"id": "id"}, models=models).findings
    assert one(found, check="training_overlap").value == 0.25
