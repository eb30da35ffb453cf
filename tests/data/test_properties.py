"""What is written is read back, and no input ends in a traceback."""

import contextlib
import csv
import io
import json
import random

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalspec.axes.position import Change, parse_mutant
from evalspec.core.errors import EvalspecError
from evalspec.data.cells import Cells
from evalspec.data.numbers import read_numbers
from evalspec.data.tables import open_table
from evalspec.spec.axes import RegionAxis
from evalspec.spec.files import FileKeys
from tests.fuzz.parsers import SAMPLES, mutated, people, samples_of

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
CELLS = st.text("ab 07,;|\t\"'\n#é−", max_size=6)
ROWS = st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


def read_back(folder, name, content):
    (folder / name).write_bytes(content)
    table = open_table(folder, name, FileKeys(), ["id", "score"], ())
    return list(zip(*(column.to_pylist() for column in table.read([0, 1])), strict=True))


@seeded
@given(ROWS, st.sampled_from(",;\t|"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.data())
def test_delimited_text_is_read_back(folder, rows, separator, encoding, data):
    ending = data.draw(st.sampled_from(["\n", "\r\n"]))
    text = io.StringIO()
    text.write(data.draw(st.sampled_from(["", "A title", "## id"])) + ending)
    csv.writer(text, delimiter=separator, lineterminator=ending).writerows([("ID", "score"), *rows])
    assert read_back(folder, "t.csv", text.getvalue().encode(encoding)) == rows


@seeded
@given(ROWS, st.booleans())
def test_json_lines_are_read_back(folder, rows, escaped):
    lines = (json.dumps({"id": a, "score": b}, ensure_ascii=escaped) for a, b in rows)
    assert read_back(folder, "t.jsonl", "\n".join(lines).encode()) == rows


@seeded
@given(
    st.lists(st.floats(-1e90, 1e90), min_size=1), st.sampled_from(["{}", " {:+.17e} ", "{:.17G}"])
)
def test_numbers_are_read_exactly(numbers, form):
    text = pa.array(map(form.format, numbers), pa.large_string())
    assert read_numbers(Cells(people().sources.tables[0], 0, text)).tolist() == numbers


@seeded
@given(st.lists(st.tuples(st.sampled_from("ACD"), st.integers(1, 9999), st.sampled_from("AC*"))))
def test_mutants_are_their_changes(changes):
    expected = {Change(at, at, new.lower()) for old, at, new in changes if old != new}
    for joint in ":", ", ", ";":
        assert parse_mutant(joint.join("{}{}{}".format(*change) for change in changes)) == expected


@seeded
@given(st.integers(1, 10**7))
def test_sizes_agree_in_any_unit(bases):
    for size in bases, f"{bases} bp", f"{bases / 1e3:.3f}kb", f"{bases / 1e6:.6f}Mb":
        assert RegionAxis(kind="region", chromosome="c", start="s", size=size).size == bases


@pytest.mark.parametrize("target", SAMPLES, ids=lambda target: target.__name__)
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_damaged_input_is_read_or_refused(tmp_path, target):
    chance, n_read = random.Random(0), 0
    for _ in range(150):
        with contextlib.suppress(EvalspecError):
            target(mutated(chance.choice(samples_of(target)), chance), tmp_path)
            n_read += 1
    assert 0 < n_read < 150
