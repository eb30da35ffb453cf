"""Tables in every ordinary form give the result of the same table as a DataFrame."""

import datetime
import gzip

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest
import yaml

import evalspec
from evalspec.data.tables import open_table
from evalspec.draft.write import draft_spec
from evalspec.spec.files import FileKeys
from tests.helpers import run, spec, variants

TABLE = variants(80)
NAMES = list(TABLE.columns)


def estimates(data, **blocks):
    return evalspec.run(spec(data, metrics=["auroc"], **blocks)).estimates


@pytest.fixture(scope="module")
def expected():
    return run(TABLE, metrics=["auroc"]).estimates


def write_delta(table, path):
    encodings = {"id": "DELTA_BYTE_ARRAY", "gene": "DELTA_LENGTH_BYTE_ARRAY"}
    pyarrow.parquet.write_table(
        pa.table(table), path, use_dictionary=False, column_encoding=encodings
    )


def write_gzipped_stata(table, path):
    pyreadstat.write_dta(table, path)
    path.write_bytes(gzip.compress(path.read_bytes()))


WRITERS = {
    "t.dta": pd.DataFrame.to_stata,
    "t.dta.gz": write_gzipped_stata,
    "t.sav": pyreadstat.write_sav,
    "t.XPT": pyreadstat.write_xport,
    "t.feather": pd.DataFrame.to_feather,
    "t.arrow": lambda table, path: pl.from_pandas(table).write_ipc_stream(path),
    "t.parquet": write_delta,
    "t.json": lambda table, path: table.to_json(path, orient="records", indent=1),
}


@pytest.mark.parametrize("name", WRITERS)
def test_formats(tmp_path, name, expected):
    WRITERS[name](TABLE, path := tmp_path / name)
    assert estimates({"path": path, "id": "id"}).equals(expected)
    path.write_bytes(path.read_bytes()[:150])
    with pytest.raises(evalspec.EvalspecError, match=name):
        estimates({"path": path})


def test_the_format_overrides_the_suffix(tmp_path, expected):
    TABLE.to_csv(tmp_path / "t.xls", sep="\t")
    assert estimates({"path": tmp_path / "t.xls", "format": "delimited"}).equals(expected)
    (tmp_path / "t.txt").write_text(">a one\nACD\nEF\n>b\nGH\n")
    for keys in FileKeys(), FileKeys(format="fasta"):
        assert open_table(tmp_path, "t.txt", keys, (), ()).read([2])[0].to_pylist() == [
            "ACDEF",
            "GH",
        ]


@pytest.mark.parametrize("separator", ["\t", ",", ";", " ", None])
def test_a_file_with_no_header(tmp_path, separator, expected):
    if separator:
        path = tmp_path / "t.data"
        path.write_text("# a comment\n" + TABLE.to_csv(sep=separator, header=False, index=False))
    else:
        TABLE.to_excel(path := tmp_path / "t.xlsx", header=False, index=False)
    assert estimates({"path": path, "columns": NAMES}).equals(expected)
    with pytest.raises(evalspec.EvalspecError, match="has 6 columns, and this lists 5"):
        estimates({"path": path, "columns": NAMES[:5]})


def test_columns_replace_a_header(tmp_path, expected):
    TABLE.set_axis(["", *"bcdef"], axis=1).to_csv(path := tmp_path / "t.csv", index=False)
    assert estimates({"path": path, "columns": NAMES, "header": 1}).equals(expected)


def test_a_draft_of_a_file_with_no_header_loses_no_row(tmp_path):
    TABLE.to_csv(path := tmp_path / "t.csv", header=False, index=False)
    drafted = yaml.safe_load(draft_spec(path, tmp_path, "column_3"))
    assert set(evalspec.run(drafted, cache=False).estimates.n) == {80}


def test_wildcards_in_a_path_and_in_a_join_with_no_header(tmp_path, expected):
    for k in 0, 40:
        TABLE[k : k + 40][["id", "label"]].to_csv(tmp_path / f"main{k}.csv")
        TABLE[k : k + 40][["id", "good"]].to_csv(tmp_path / f"s{k}.txt", header=False, index=False)
    join = {"path": tmp_path / "s*.txt", "key": "id", "columns": ["id", "good"]}
    assert estimates({"path": tmp_path / "main*.csv", "join": join}).equals(expected)
    with pytest.raises(evalspec.EvalspecError, match="no file matches"):
        estimates({"path": tmp_path / "other*.csv"})


def test_dates_and_user_missing_values(tmp_path):
    table = pd.DataFrame({"day": [datetime.date(2019, 6, 22), None], "x": [1.5, 99]})
    pyreadstat.write_sav(table, tmp_path / "t.sav", missing_ranges={"x": [99]})
    pyreadstat.write_dta(
        table.assign(x=[1.5, "a"]), tmp_path / "t.dta", missing_user_values={"x": ["a"]}
    )
    for name in "t.sav", "t.dta":
        columns = open_table(tmp_path, name, FileKeys(), (), ()).read([0, 1])
        assert [column.to_pylist() for column in columns] == [["2019-06-22", None], [1.5, None]]


def test_sparse_labels_in_an_npz(tmp_path):
    labels = np.zeros((20_000, 400))
    labels[7, 399] = 1
    np.savez_compressed(tmp_path / "t.npz", y=labels)
    assert open_table(tmp_path, "t.npz", FileKeys(), (), ()).read([399])[0][7].as_py() == 1


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table])
def test_polars_and_arrow_tables(convert, expected):
    assert run(convert(TABLE), {"id": "id"}, metrics=["auroc"]).estimates.equals(expected)


def test_intervals_and_periods_of_pandas():
    table = TABLE.assign(
        band=pd.cut(TABLE.weak, [-20, 0, 20]), year=pd.PeriodIndex(["2018", "2019"] * 40, freq="Y")
    )
    found = set(run(table, metrics=["auroc"], subgroups=["band", "year"]).estimates.subgroup)
    assert found > {"band=(-20, 0]", "band=(0, 20]", "year=2018", "year=2019"}


@pytest.mark.parametrize("outcome", [{}, {"positive": "died"}, {"positive": 1, "negative": 0}])
def test_a_spec_may_name_a_value_label_or_its_code(tmp_path, outcome):
    table = TABLE.assign(sex=[1, 2] * 40, good=TABLE.good.clip(-1, 1).round().astype(int))
    labels = {
        "label": {0: "alive", 1: "died"},
        "sex": {1: "male", 2: "female"},
        "good": {-1: "low", 0: "medium", 1: "high"},
    }
    pyreadstat.write_sav(table, tmp_path / "t.sav", variable_value_labels=labels)
    data = {"path": tmp_path / "t.sav", "outcome": {"column": "label", **outcome}}
    named = table.assign(sex=table.sex.map(labels["sex"]))
    expected = run(named, metrics=["auroc"], subgroups=["sex"]).estimates
    assert estimates(data, subgroups=["sex"]).equals(expected)


def test_wildcards_in_named_files_and_training_lists(tmp_path):
    for k in range(4):
        TABLE[20 * k : 20 * k + 20].to_csv(tmp_path / f"part{k}.csv")
    paths = {"a": tmp_path / "part[012].csv", "b": tmp_path / "part3.csv"}
    models = {"good": {"column": "good", "trained_on": tmp_path / "part[03].csv"}}
    data = {"path": paths, "id": "id", "where": {"source": "a"}}
    findings = evalspec.run(spec(data, models=models, metrics=["auroc"])).findings
    assert findings[findings.check == "training_overlap"].n.tolist() == [20]
