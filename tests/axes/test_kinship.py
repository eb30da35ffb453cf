import pandas as pd
import pytest

from tests.helpers import one, refusal, run

PEOPLE = pd.DataFrame({"person": list("abcdefgh"), "label": [0, 1] * 4, "good": range(8)})
# x is not in the data, and links c with d.
PAIRS = [("a", "b", 0.25), ("c", "x", 0.1), ("x", "d", 0.1), ("e", "f", 0.05), ("a", "g", 0.01)]
FORMATS = {
    "king.kin": ("FID\tID1\tID2\tPhi\tKinship", "1\t{}\t{}\t0.5\t{}", 1),
    "king.kin0": ("FID1\tID1\tFID2\tID2\tKinship", "1\t{}\t2\t{}\t{}", 1),
    "plink2.kin0": ("#FID1\tIID1\tFID2\tIID2\tKINSHIP", "1\t{}\t2\t{}\t{}", 1),
    "no_family.kin0": ("#IID1\tIID2\tKINSHIP", "{}\t{}\t{}", 1),
    "older.kin0": ("#ID1\tID2\tKINSHIP", "{}\t{}\t{}", 1),
    "plink.genome": ("  FID1  IID1  FID2  IID2  PI_HAT", "     1  {}     2  {}   {}", 2),
    "ukb_rel.dat": ("ID1 ID2 HetHet Kinship", "{} {} 0.1 {}", 1),
}


def axes(folder, name="king.kin0", **options):
    header, line, factor = FORMATS[name]
    lines = [line.format(a, b, factor * kinship) for a, b, kinship in PAIRS]
    (folder / name).write_text("\n".join([header, *lines]))
    return {"kin": {"kind": "kinship", "column": "person", "pairs": folder / name, **options}}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_families(tmp_path, name):
    found = [run(PEOPLE, axes=axes(tmp_path, name, degree=d)).records.tasks[0] for d in range(4)]
    assert [task.unit.n_units for task in found] == [8, 7, 6, 5]
    assert found[0].axes[0].note.startswith("1 of 8 people are in no pair")


def test_one_of_each_family_is_kept(tmp_path):
    results = run(PEOPLE, axes=axes(tmp_path, keep="one"))
    assert one(results.estimates, metric="auroc").n == 5
    assert "3 rows whose relative is kept" in " ".join(results.warnings)


def test_pairs_that_match_nobody_are_refused(tmp_path):
    assert "Spell them alike" in refusal(
        PEOPLE.assign(person="1_" + PEOPLE.person), axes=axes(tmp_path)
    )


def families(tmp_path, table, lines, data=None, **options):
    (tmp_path / "k.kin0").write_text("\n".join(["FID1 ID1 FID2 ID2 Kinship", *lines]))
    axis = {"kind": "kinship", "column": "person", "pairs": tmp_path / "k.kin0", **options}
    return run(table, data, axes={"kin": axis}).records.tasks[0].axes[0].n_groups


def test_a_table_of_pairs_between_families_relates_those_within_them(tmp_path):
    lines = [f"F1 {a} F2 {b} 0.01" for a in "abcd" for b in "efgh"]
    assert families(tmp_path, PEOPLE, lines) == 2
    with pytest.raises(ValueError, match=r"Add the \.kin file"):
        families(tmp_path, PEOPLE, lines[:1])
    table = PEOPLE.assign(home=["F1", "F1", "F3", "F3", "F2", "F2", "0", "0"])
    assert families(tmp_path, table, ["F1 a F2 e 0.2"], family="home") == 4


def test_an_individual_id_may_be_unique_only_within_its_family(tmp_path):
    table = PEOPLE.assign(person=[1, 2] * 4, FID=[f"F{k // 2}" for k in range(8)])
    lines = [f"F{k} 1 F{k} 2 0.25" for k in range(3)]
    assert families(tmp_path, table, lines, {"id": ["FID", "person"]}) == 5
    with pytest.raises(ValueError, match="several family IDs"):
        families(tmp_path, table, lines)


def test_people_are_found_without_their_leading_zeros(tmp_path):
    table = PEOPLE.assign(person=[f"{k:02}" for k in range(6, 14)])
    assert families(tmp_path, table, [f"0 {k} 0 {k + 1} 0.25" for k in (6, 8, 10, 12)]) == 4
