import zipfile

import pytest

import evalspec
from tests.helpers import run, spec, variants


def from_files(data, **blocks):
    return evalspec.run(spec({"id": "id", **data}, **blocks))


def test_stacked_files_of_any_layout_are_one_table(tmp_path):
    table = variants()
    table[:200].drop(columns="good").to_csv(tmp_path / "a.csv", index=False)
    table[200:300].iloc[:, ::-1].rename(columns=str.upper).to_csv(
        tmp_path / "b.tsv", sep="\t", index=False
    )
    table[300:].to_parquet(tmp_path / "c.parquet")
    files = {"train": tmp_path / "a.csv", "test": [tmp_path / "b.tsv", tmp_path / "c.parquet"]}
    results = from_files({"path": files}, splits={"s": {"given": "source"}})
    assert list(results.estimates.value) == list(run(table[200:]).estimates.value)
    assert [read.n_rows for read in results.records.provenance.inputs] == [200, 100, 100]
    assert 'has no column "GOOD"' in results.warnings[0]
    assert evalspec.run(results.records.spec).estimates.equals(results.estimates)


def test_an_error_names_its_own_file_and_line(tmp_path):
    variants()[:200].to_csv(tmp_path / "a.csv", index=False)
    variants()[200:].assign(good=["0", "x"] * 100).to_csv(tmp_path / "b.csv", index=False)
    with pytest.raises(evalspec.EvalspecError, match=r"b\.csv:3:5"):
        from_files({"path": [tmp_path / "a.csv", tmp_path / "b.csv"]})


def test_a_member_of_a_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name, rows in (("in/a.csv", variants()), ("in/b.csv", variants(100))):
            archive.writestr(name, rows.to_csv(index=False))
    assert from_files({"path": tmp_path / "all.zip", "member": "b.csv"}).estimates.n[0] == 100
    with pytest.raises(evalspec.EvalspecError, match=r'`member`.*"in/a.csv"'):
        from_files({"path": tmp_path / "all.zip"})


def test_extract_makes_columns_and_counts_misses():
    table = variants().assign(cell=lambda rows: "deleterious(" + rows.good.astype(str) + ")")
    table.loc[0, "cell"] = "-"
    data = {"extract": {"cut": {"column": "cell", "pattern": r"\((.*)\)"}}}
    results = run(table, data, models={"m": {"column": "cut"}})
    assert list(results.estimates.value) == list(run(table[1:]).estimates.value)
    assert "nothing in 1 of 400" in results.warnings[0]
    for pattern in ("no group", "(", "(z)"):
        with pytest.raises(evalspec.EvalspecError, match="pattern"):
            run(
                table,
                {"extract": {"cut": {"column": "cell", "pattern": pattern}}},
                models={"m": {"column": "cut"}},
            )
