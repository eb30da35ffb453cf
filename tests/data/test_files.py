"""Files as people save them give the clean file's result, or a message that names the cause."""

import bz2
import gzip
import hashlib
import lzma

import pytest

import evalspec
from evalspec.data import delimited
from tests.helpers import spec, variants

TABLE = variants(60, 12).assign(gene=lambda table: table.gene.replace("G1", "Gé1"))
CLEAN = TABLE.to_csv(index=False, lineterminator="\n")
HEADER, *LINES = CLEAN.splitlines()


def run(tmp_path, content, name="table.csv", **keys):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    data = {"path": tmp_path / name, "id": "id", **keys}
    return evalspec.run(spec(data, splits={"cv": {"by": "gene", "folds": 3}}))


def refusal(tmp_path, content, name="table.csv", **keys):
    with pytest.raises(evalspec.EvalspecError) as caught:
        run(tmp_path, content, name, **keys)
    return str(caught.value)


def with_score(*cells):
    table = TABLE.astype({"good": object})
    table.loc[3 : 2 + len(cells), "good"] = cells
    return table.to_csv(index=False)


FORMS = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": "\n".join("  " + line.replace(",", "   ") for line in CLEAN.splitlines()),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted": TABLE.to_csv(index=False, quoting=1),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": CLEAN.encode("cp1252"),
    "upper case": CLEAN.upper(),
    "spaces": CLEAN.replace(",", " , "),
    "title": "Table S1, label and good scores\n\n" + CLEAN,
    "preamble": "## a, b\n" * 500 + "#" + CLEAN,
    "blank rows": "\n".join([HEADER, "", *LINES[:5], ",,,,,", "  ", *LINES[5:], ",,", ""]),
    "reversed": "\n".join([HEADER, *LINES[::-1]]),
    "minus sign": CLEAN.replace("-", "−"),
    "minus sign beside accents": CLEAN.replace("-", "−").replace("é", "e\u0301", 1),
    "row names from R": "\n".join(
        ['"' + HEADER.replace(",", '" "') + '"']
        + [f'"{number}" ' + line.replace(",", " ") for number, line in enumerate(LINES)]
    ),
    "comma after each row": "\n".join([HEADER, *(line + "," for line in LINES)]),
    "tab after each row": "\n".join([HEADER, *(line + "," for line in LINES)]).replace(",", "\t"),
    "tab after some rows": CLEAN.replace("1\n", "1,\n").replace(",", "\t"),
    "tab after the header": CLEAN.replace("\n", ",\n", 1).replace(",", "\t"),
    "footnotes": CLEAN + "\nSource: ClinVar\n* p < 0.05\n",
    "note with commas": TABLE.assign(note="one\na, b, c, d, e, f, g").to_csv(index=False),
    "long cell": TABLE.assign(note=["a\n" + "a" * 200_000] + [""] * 59).to_csv(index=False),
    "wrapped header": CLEAN.replace("effect", '"effect\r\n(log)"').replace("weak", '"a\nb"'),
    "title with a quote": 'Variants in the 5" end\n' + CLEAN,
    "truth values": TABLE.astype({"label": bool}).to_csv(index=False),
    "float labels": TABLE.astype({"label": float}).to_csv(index=False),
    "note of two lines": TABLE.assign(note='a\n"b", c').to_csv(index=False),
}


@pytest.mark.parametrize("form", FORMS)
def test_same_result(tmp_path, form):
    assert run(tmp_path, FORMS[form]).records.estimates == run(tmp_path, CLEAN).records.estimates


@pytest.mark.parametrize("form", ["crlf", "cr", "utf-16", "quoted", "preamble", "note with commas"])
def test_blocks_may_end_anywhere(tmp_path, monkeypatch, form):
    expected = run(tmp_path, CLEAN).records.estimates
    monkeypatch.setattr(delimited, "BLOCK", 101)
    assert run(tmp_path, FORMS[form]).records.estimates == expected


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize(("opens", "closes", "at"), [('"hot spot', '5"', 30), ('"', '"', 11)])
def test_stray_quotes_swallow_no_rows(tmp_path, separator, opens, closes, at):
    notes = {10: opens, at: closes}
    lines = [f"{line},{notes.get(k, 'x')}" for k, line in enumerate(LINES)]
    message = refusal(tmp_path, "\n".join([HEADER + ",note", *lines]).replace(",", separator))
    assert "table.csv:12" in message
    assert f"closes on line {at + 2}" in message


def test_tabs_after_the_rows_shift_no_column(tmp_path):
    table = TABLE.assign(id=TABLE.id.mask(TABLE.index > 20, TABLE.id + " b"))
    table = table.assign(effect=table.effect.mask(table.index > 20))
    header, *lines = table.to_csv(index=False, sep="\t").splitlines()
    found = run(tmp_path, "\n".join([header, *(line + "\t" for line in lines)]))
    assert found.records.estimates == run(tmp_path, CLEAN).records.estimates


def test_a_footnote_is_counted_and_only_at_the_end(tmp_path):
    records = run(tmp_path, FORMS["footnotes"]).records
    assert "2 footnotes skipped" in records.provenance.inputs[0].read_as
    assert [left.n for left in records.tasks[0].excluded] == [2]
    assert "table.csv:62" in refusal(tmp_path, CLEAN + "Validation\n" + LINES[0])
    assert "table.csv:62" in refusal(tmp_path, CLEAN + LINES[0].replace(",", ";"))


@pytest.mark.parametrize("separator", ",\t ")
def test_bare_row_names_get_their_remedy(tmp_path, separator):
    content = "\n".join([HEADER, *(f"{k},{line}" for k, line in enumerate(LINES))])
    assert "row.names" in refusal(tmp_path, content.replace(",", separator))
    assert run(tmp_path, f"name,{content}".replace(",", separator)).estimates.n[0] == 60


def test_a_row_name_is_not_mistaken_for_a_tab_after_the_row(tmp_path):
    header = '"' + HEADER.replace(",", '","') + '","note"'
    content = "\n".join([header, *(f'"{k}",{line},' for k, line in enumerate(LINES))])
    assert "row.names" in refusal(tmp_path, content.replace(",", "\t"))


def test_the_remedy_for_percentages_works(tmp_path):
    content = TABLE.assign(good=TABLE.good.astype(str) + "%").to_csv(index=False)
    assert 'pattern: "(.*)%"' in refusal(tmp_path, content)
    extract = {"good": {"column": "share", "pattern": "(.*)%"}}
    found = run(tmp_path, content.replace("good", "share"), extract=extract)
    assert found.records.estimates == run(tmp_path, CLEAN).records.estimates


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv.gz", gzip.compress(CLEAN.encode())),
        ("t.csv.bz2", bz2.compress(CLEAN.encode())),
        ("t.csv.xz", lzma.compress(CLEAN.encode())),
        ("t.parquet", TABLE.astype({"gene": "category"}).to_parquet()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_containers(tmp_path, name, content):
    assert run(tmp_path, content, name).records.estimates == run(tmp_path, CLEAN).records.estimates
    assert name in refusal(tmp_path, content[: len(content) // 2], name)


@pytest.mark.parametrize(
    "cell", [".;0.8", "0.1&0.2", "deleterious(0.01)", "1e200", "1,234", "<0.1"]
)
def test_text_in_a_score_is_never_a_gap(tmp_path, cell):
    message = refusal(tmp_path, with_score(cell))
    assert "table.csv:5:5" in message
    assert cell in message


def test_points_between_thousands_are_not_read_as_decimals(tmp_path):
    content = TABLE.assign(good=["1.381", "950"] * 30).to_csv(index=False, sep=";", decimal=",")
    assert "may be a thousands separator" in refusal(tmp_path, content)
    assert run(tmp_path, content, decimal=".").estimates.n[0] == 60


def test_commas_between_thousands_need_the_key(tmp_path):
    content = TABLE.assign(good=[f"{round(1e6 * x):,}" for x in TABLE.good]).to_csv(index=False)
    assert "`decimal`" in refusal(tmp_path, content)
    found = run(tmp_path, content, decimal=".").records.estimates
    assert found == run(tmp_path, CLEAN).records.estimates


def test_another_encoding_far_down_matters_only_in_a_column_that_is_used(tmp_path):
    start = TABLE.assign(note="a" * 20_000).to_csv(index=False).encode()
    assert run(tmp_path, start + b"x,G1,1,0,0,0,caf\xe9\n").estimates.n[0] == 61
    message = refusal(tmp_path, start + b"x,caf\xe9,1,0,0,0,\n")
    assert "table.csv:62:2" in message
    assert "`encoding`" in message


@pytest.mark.parametrize("first", ["#Uploaded_variation", "#chr", "#AlleleID"])
def test_the_headers_of_annotation_dumps(tmp_path, first):
    body = with_score("-", ".").replace(",", "\t").replace("id", first, 1)
    results = run(tmp_path, "## VEP\n## id : good label gene\n" + body, id=first[1:])
    assert results.estimates.n[0] == 58
    assert "header on line 3" in results.records.provenance.inputs[0].read_as


def test_gaps_in_a_score_are_counted(tmp_path):
    content = with_score(".", "", "NA", "nan", "?", "-", "n.d.", "-999")
    assert run(tmp_path, content, missing=["n.d.", -999]).estimates.n[0] == 52


@pytest.mark.parametrize(
    ("line", "complaint"),
    [("v9,G1,1", "has 3 cells"), ("v9,G1,1,0,0,0,0", "has 7 cells"), ('v9,G1,1,0,0,"0', "closed")],
)
def test_a_broken_line_is_named(tmp_path, line, complaint):
    message = refusal(tmp_path, "\n".join([HEADER, "", *LINES[:8], line, *LINES[8:]]))
    assert "table.csv:11" in message
    assert complaint in message


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "no header"),
        (HEADER, "no rows"),
        (HEADER + "\n", "no rows"),
        (bytes(range(256)), "text"),
    ],
)
def test_no_table(tmp_path, content, complaint):
    assert complaint in refusal(tmp_path, content)


def test_a_repeated_id_names_both_lines(tmp_path):
    message = run(tmp_path, CLEAN + LINES[1]).warnings[0]
    assert "table.csv:62" in message
    assert "table.csv:3" in message


def test_the_checksum_is_recorded_and_verified(tmp_path):
    digest = hashlib.sha256(CLEAN.encode()).hexdigest()
    assert run(tmp_path, CLEAN, sha256=digest).records.provenance.inputs[0].sha256 == digest
    assert "not the file that the spec pins" in refusal(tmp_path, CLEAN + "\n", sha256=digest)


def test_digits_that_meet_a_letter_late_stay_text(tmp_path):
    rows = [f"{index},{index % 22 + 1},{index % 2},{index % 7}" for index in range(600_000)]
    content = "\n".join(["id,gene,label,good", *rows, "x,X,1,1", "007,01,0,1"])
    results = run(tmp_path, content)
    # 01 is not read as the number 1, but may be the same gene.
    assert results.records.tasks[0].axes[0].n_groups == 23
    assert any("1 name differed from another" in warning for warning in results.warnings)
