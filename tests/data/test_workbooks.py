import datetime
import io
import zipfile

import pytest

import evalspec
from tests.data.formats import rows_of, xlsx, zipped
from tests.helpers import one, run, spec, variants

TABLE = variants(40, 8)
ROWS = rows_of(TABLE)
TITLED = [["Table S1. The label of each variant"], [], *ROWS[:9], [], *ROWS[9:], ["* A footnote"]]
NOTES = [["label", "1 if pathogenic"], ["good", "our score"]]


def from_book(tmp_path, sheets, data=None, edit=lambda book: None, **blocks):
    (tmp_path / "b.xlsx").write_bytes(xlsx(sheets, edit))
    return evalspec.run(spec({"path": tmp_path / "b.xlsx", **(data or {})}, **blocks))


def refusal(*arguments, **keys):
    with pytest.raises(evalspec.EvalspecError) as caught:
        from_book(*arguments, **keys)
    return str(caught.value)


def test_the_sheet_and_the_row_that_hold_the_columns_are_found(tmp_path):
    shifted = [[None, *row] for row in TITLED]
    results = from_book(tmp_path, {"Notes": NOTES, "Empty": [], "S1": shifted})
    assert results.records.estimates == run(TABLE).records.estimates
    assert results.records.provenance.inputs[0].read_as == 'workbook, sheet "S1", header on row 3'
    assert [left.n for left in results.records.tasks[0].excluded] == [1]


def test_sheets_that_fit_alike_need_the_key(tmp_path):
    sheets = {"Train": ROWS, "Test": ROWS[:21]}
    assert '"Train" and "Test"' in (message := refusal(tmp_path, sheets))
    assert "`sheet`" in message
    for sheet in "Test", "test ", 2:
        assert from_book(tmp_path, sheets, {"sheet": sheet}).estimates.n[0] == 20
    assert 'Did you mean "Test"' in refusal(tmp_path, sheets, {"sheet": "Tests"})


def test_header_picks_a_row(tmp_path):
    sheets = {"S": [*ROWS[:4], *ROWS]}
    assert from_book(tmp_path, sheets, {"header": 5}).estimates.n[0] == 40
    assert "no header" in refusal(tmp_path, sheets, {"header": 500})


def test_a_training_sheet_with_its_header_given(tmp_path):
    (tmp_path / "b.xlsx").write_bytes(xlsx({"Notes": NOTES, "S": TITLED[:14]}))
    models = {"good": {"column": "good", "trained_on": {"path": tmp_path / "b.xlsx", "header": 3}}}
    found = run(TABLE, {"id": "id"}, models=models).findings
    assert one(found, check="training_overlap").value == 0.25


def test_sheets_can_be_joined_and_stacked(tmp_path):
    path, expected = tmp_path / "b.xlsx", run(TABLE, {"id": "id"}).records.estimates
    sheets = {"A": rows_of(TABLE[["id", "label"]]), "B": rows_of(TABLE[["id", "good"]])}
    data = {"id": "id", "sheet": "A", "join": {"path": path, "key": "id"}}
    assert from_book(tmp_path, sheets, data).records.estimates == expected
    sheets = {"A": ROWS[:11], "B": rows_of(TABLE[10:])}
    data = {"id": "id", "path": [{"path": path, "sheet": title} for title in sheets]}
    assert from_book(tmp_path, sheets, data).records.estimates == expected


@pytest.mark.parametrize("cell", ["#DIV/0!", "#REF!", "<0.1", datetime.date(2020, 1, 2)])
def test_a_cell_that_is_no_number_is_named(tmp_path, cell):
    rows = [*TITLED[:12], ["x", "G1", 1, 0, cell, 0], *TITLED[12:]]
    assert f'b.xlsx, sheet S, cell E13: "{cell}"' in refusal(tmp_path, {"S": rows})


def test_cells_give_their_values(tmp_path):
    def edit(book):
        for (cell,) in book["S"]["C2:C41"]:
            cell.number_format = "0%"
        book["S"]["C41"] = "#N/A"

    days = [datetime.date(2020, 1, 1) + datetime.timedelta(days) for days in range(40)]
    table = TABLE[["id", "label", "good"]].assign(id=[*range(39), "007"], day=days)
    blocks = {
        "axes": {"day": {"kind": "time", "column": "day"}},
        "splits": {"s": {"by": "day", "test": {"from": "2020-01-11"}}},
    }
    data = {"where": {"id": {"not": 20}}, "id": "id"}
    sheets = {"S": rows_of(table.astype({"label": bool}))}
    found = from_book(tmp_path, sheets, data, edit, **blocks).estimates
    assert list(found.value) == list(run(TABLE[10:39].drop(20)).estimates.value)


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    def edit(book):
        for top in range(2, 42, 5):
            book["S"].merge_cells(f"B{top}:B{top + 4}")

    sheets = {"S": rows_of(TABLE.assign(gene=[f"G{row // 5}" for row in range(40)]))}
    results = from_book(tmp_path, sheets, edit=edit, axes={"gene": {"column": "gene"}})
    assert results.estimates.n_units[0] == 8


def test_a_header_merged_over_two_rows(tmp_path):
    def edit(book):
        for cells in "A1:A2", "B1:B2", "C1:C2", "D1:D2", "E1:F1":
            book["S"].merge_cells(cells)

    top = [[*ROWS[0][:4], "Scores"], [None] * 4 + ROWS[0][4:]]
    for rows, data in (top, {}), (top, {"header": 1}):
        found = from_book(tmp_path, {"S": rows + ROWS[1:]}, data, edit)
        assert found.records.estimates == run(TABLE).records.estimates

    def each(book):
        for letter in "ABCDEF":
            book["S"].merge_cells(f"{letter}1:{letter}2")

    found = from_book(tmp_path, {"S": [ROWS[0], [], *ROWS[1:]]}, edit=each)
    assert found.records.estimates == run(TABLE).records.estimates


@pytest.mark.parametrize(
    ("column", "stored", "n"),
    [(4, "><f>1</f><v/>", None), (4, "><f>1</f><v>0</v>", None), (5, "><f>1</f><v/>", 41),
     (4, "><f>1</f><v>1</v>", 41), (4, ' t="str"><f>""</f><v></v>', 40)],
)  # fmt: skip
def test_a_formula_needs_its_result_where_it_is_used(tmp_path, column, stored, n):
    row = ["x", "G1", 1, 0, 0, 0]
    row[column] = 987654
    with zipfile.ZipFile(io.BytesIO(xlsx({"Notes": NOTES, "S": [*ROWS, row]}))) as archive:
        old, new = b' t="n"><v>987654</v>', stored.encode()
        parts = {name: archive.read(name).replace(old, new) for name in archive.namelist()}
    (tmp_path / "f.xlsx").write_bytes(zipped(parts))
    arguments = tmp_path, {"S": ROWS}, {"path": tmp_path / "f.xlsx"}
    if n:
        assert from_book(*arguments).estimates.n[0] == n
    else:
        assert "cell E42: this formula has no stored result" in refusal(*arguments)


def test_a_gene_that_became_a_date(tmp_path):
    rows = [*ROWS, ["x", datetime.date(2021, 9, 2), 1, 0, 0, 0]]
    results = from_book(tmp_path, {"S": rows}, axes={"gene": {"column": "gene"}})
    assert "turned gene names into dates" in results.warnings[0]


def test_what_is_no_workbook(tmp_path):
    (tmp_path / "t.xls").write_text(TABLE.to_csv(sep="\t"))
    assert "`format: delimited`" in refusal(tmp_path, {"S": ROWS}, {"path": tmp_path / "t.xls"})
    (tmp_path / "t.csv").write_text(TABLE.to_csv())
    assert "no sheets" in refusal(tmp_path, {"S": ROWS}, {"path": tmp_path / "t.csv", "sheet": 1})
