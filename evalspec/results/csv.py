"""CSV in which users' text stays text: a spreadsheet takes no cell for a formula."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from evalspec.results.summaries import Record

# An id such as -12A>G or - is left alone, so that it still joins to the user's table. It can
# call nothing without a bracket, a bar or an exclamation mark.
_ACTIVE_ID = r"[=@]|[+-].*[(|!]"


def write_records(path: Path, kind: type[Record], records: Sequence[Record]) -> None:
    write_rows(path, [kind.model_fields, *(vars(record).values() for record in records)])


def write_rows(path: Path, rows: Iterable[Iterable[object]], encoding: str = "utf-8") -> None:
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(map(_guard_cell, row) for row in rows)


def _guard_cell(value: object) -> object:
    if isinstance(value, list | dict):
        items = (f"{k}: {v}" for k, v in value.items()) if isinstance(value, dict) else value
        value = " | ".join(items)
    return f"'{value}" if isinstance(value, str) and re.match(r"\s*[=@+-]", value) else value


def guard(text: pa.Array) -> pa.Array:
    if not pa.types.is_large_string(text.type):
        return text
    # To look for the characters is far quicker than to match each cell.
    held = bytes(text.buffers()[2] or b"")
    if not any(character in held for character in b"=@(|!"):
        return text
    return pc.replace_substring_regex(text, f"(?s)^('*(?:{_ACTIVE_ID}))", r"'\1")


def unguard(text: pa.Array) -> pa.Array:
    """The inverse of `guard`, for ids that come back in a file of predictions."""
    if not pc.any(pc.starts_with(text, "'")).as_py():
        return text
    return pc.replace_substring_regex(text, f"(?s)^'('*(?:{_ACTIVE_ID}))", r"\1")


def write_batches(path: Path, batches: Iterable[dict[str, pa.Array]]) -> None:
    """One batch at a time, so that 200 folds take no more memory than one."""
    with path.open("wb") as file:
        for number, columns in enumerate(batches):
            names = guard(pa.array(list(columns), pa.large_string())).to_pylist()
            options = pyarrow.csv.WriteOptions(include_header=number == 0, batch_size=1 << 16)
            pyarrow.csv.write_csv(pa.table(list(columns.values()), names), file, options)
