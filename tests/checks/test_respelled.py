"""One variant or pair under two identifiers. All tables are simulated."""

import numpy as np
import pytest

from evalspec.data.identifiers import as_text, canonical
from evalspec.data.variants import Indels
from tests.helpers import one, run, variants

GIVEN = {"s": {"given": "side"}}


def halves(**columns):
    return variants(80).assign(side=np.repeat(["train", "test"], 40), **columns)


def names(form, n=40):
    return [form.format(*range(at, at + 6)) for at in range(1000, 1000 + 200 * n, 200)]


def overlap(tmp_path, ids, listed):
    (tmp_path / "seen.txt").write_text("\n".join(listed))
    models = {"m": {"column": "good", "trained_on": tmp_path / "seen.txt"}}
    results = run(variants(len(ids)).assign(id=ids), {"id": "id"}, models=models)
    return one(results.findings, check="training_overlap")


@pytest.mark.parametrize(
    ("first", "second", "severity"),
    [
        ("1:{0}:A:G", "1:{0}:G:A", "violation"),
        ("1:{0}:CA:C", "1:{1}:A:-", "violation"),
        ("1:{0}:C:CAG", "chr1:{0}:-:AG", "violation"),
        ("1:{0}:CAG:C", "1:{1}:AGA:A", "violation"),
        ("1:{0}:CA:C", "1:{4}:AA:A", "warning"),
        # Both are left-aligned, so they are two variants.
        ("1:{0}:CA:C", "1:{4}:GA:G", None),
        ("1:{0}:CA:C", "1:{4}:TT:T", None),
        ("1:{0}:A:G", "1:{0}:A:T", None),
    ],
)
def test_a_variant_in_another_notation(tmp_path, first, second, severity):
    for one_side, other in ((first, second), (second, first)):
        table = halves(id=names(one_side) + names(other))
        found = one(run(table, {"id": "id"}, splits=GIVEN).findings, check="duplicates")
        assert found.n == (40 if severity else 0)
        listed = overlap(tmp_path, names(one_side), [*names(other), *names("2:{0}:A:G", 50)])
        assert (listed.severity if listed.status == "flagged" else None) == severity


def test_an_insertion_is_not_the_opposite_deletion(tmp_path):
    inserted, deleted = names("1:{0}:C:CA"), names("1:{0}:CA:C")
    results = run(halves(id=inserted + deleted), {"id": "id"}, splits=GIVEN)
    assert one(results.findings, check="duplicates").status == "not_flagged"
    assert overlap(tmp_path, inserted, deleted).n == 0
    assert overlap(tmp_path, [*inserted, "2:5:A:G"], deleted).status == "not_flagged"
    assert overlap(tmp_path, [*inserted, "2:5:A:G"], [*deleted, "2:5:G:A"]).n == 41


def test_every_record_of_an_indel_is_found_in_a_simulated_genome():
    genome, ids, results = "".join(np.random.default_rng(0).choice(list("AAC"), 60)), [], []
    for at in range(1, 55):
        before, anchor = genome[:at], genome[at - 1]
        for size in (1, 2, 3):
            ids.append(f"1:{at}:{anchor}{genome[at : at + size]}:{anchor}")
            results.append(before + genome[at + size :])
        for bases in ("A", "AC", "CA"):
            ids.append(f"1:{at}:{anchor}:{anchor}{bases}")
            results.append(before + bases + genome[at:])
    indels, equal = Indels.of(canonical(as_text(ids))), np.equal.outer(results, results)
    sure, possible = indels.equivalents(indels)
    assert equal[*sure].all()
    equal[*sure] = equal[*possible] = False
    assert not equal.any()


def test_a_list_counted_from_zero_does_not_pass(tmp_path):
    found = overlap(tmp_path, names("1:{1}:A:G"), names("1:{0}:A:G", 20))
    assert (found.severity, found.n) == ("violation", 20)


def test_neighbouring_variants_are_not_taken_for_a_list_counted_from_zero(tmp_path):
    ids = [f"1:{at}:A:G" for at in np.random.default_rng(0).permutation(400) + 1000]
    assert overlap(tmp_path, ids[:200], ids[200:]).status == "not_flagged"


@pytest.mark.parametrize("declared", ["id", "axis"])
def test_a_pair_in_reverse_order_is_a_duplicate(declared):
    first, second = [f"P{k}" for k in range(40)], [f"P{k}" for k in range(40, 80)]
    table = halves(a=first + second, b=second + first)
    data = {"id": ["a", "b"]} if declared == "id" else None
    axes = {} if data else {"axes": {"pair": {"column": ["a", "b"]}}}
    found = one(run(table, data, splits=GIVEN, **axes).findings, check="duplicates")
    assert (found.severity, found.n) == ("violation", 40)


def test_an_id_of_site_and_number_has_no_reverse_order():
    table = halves(site=np.arange(80) // 10, number=np.arange(80) % 10)
    found = run(table, {"id": ["site", "number"]}, splits=GIVEN).findings
    assert one(found, check="duplicates").status == "not_flagged"


def test_numbered_partners_are_one_set_of_names_and_numbered_batches_are_not():
    axes = {name: {"column": name} for name in ("donor", "recipient")}
    table = halves(donor=np.arange(80), recipient=(np.arange(80) + 40) % 80)
    found = run(table, splits=GIVEN, axes=axes).findings
    assert one(found, check="related_rows", axis="donor").n == 40
    table = halves(donor=np.arange(80) // 10, recipient=np.arange(80) % 8)
    found = run(table, splits=GIVEN, axes=axes).findings
    assert one(found, check="related_rows", axis="donor").n == 0


def test_distinct_ids_do_not_hide_that_copies_were_not_assessable():
    table = variants().assign(good=lambda t: t.good.round())
    message = one(run(table, {"id": "id"}).findings, check="duplicates").message
    assert "Copies under different identifiers remain possible." in message
