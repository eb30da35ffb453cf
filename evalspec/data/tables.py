"""Opens a table of any format: its header is known, its rows are not yet read."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Protocol

import pyarrow as pa

from evalspec.data.delimited import Delimited
from evalspec.data.fasta import ENDINGS, Fasta
from evalspec.data.npz import Npz
from evalspec.data.streams import inner_ending
from evalspec.data.typed import Parquet
from evalspec.errors import Key, Place, error
from evalspec.prose import closest, quote
from evalspec.spec.files import FileKeys

_OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".rds", ".rda", ".pkl")


class Table(Protocol):
    name: str
    header: list[str]
    keys: FileKeys
    decimal_commas: bool

    def read(self, columns: Sequence[int]) -> list[pa.Array]: ...

    def place(self, record: int, column: int) -> Place: ...


class FileTable(Table, Protocol):
    def describe(self) -> str: ...

    def checksum(self) -> str: ...


def verify_checksum(name: str, digest: str | None, keys: FileKeys, key: Key) -> None:
    if digest != keys.sha256:
        raise error(
            f"{name} has the checksum {digest}, so it is not the file that the spec pins. "
            "Get the right file, or correct `sha256`.",
            (*key, "sha256"),
        )


def existing_file(folder: Path, name: str, key: Key) -> Path:
    path = folder / name
    if not is_file(path):
        raise error(f"there is no file {quote(name)}. {_remedy(path, name)}", (*key, "path"))
    return path


def is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False


def open_table(
    folder: Path, name: str, keys: FileKeys, names: Collection[str], key: Key
) -> FileTable:
    """`names` are columns that the spec expects there. `key` is the block that names the file."""
    path = existing_file(folder, name, key)
    if keys.member and path.suffix.lower() != ".zip":
        raise error("only a .zip file has members. Remove this.", (*key, "member"))
    if path.suffix.lower() in _OTHER_FORMATS:
        message = f"{path.suffix} files cannot be read. Save the table as CSV, TSV or Parquet."
        raise error(message, (*key, "path"))
    if inner_ending(keys.member or name) in ENDINGS:
        return Fasta(path, name, keys)
    if path.suffix.lower() == ".npz":
        return Npz(path, name, keys)
    if path.suffix.lower() in (".parquet", ".pq"):
        return Parquet(path, name, keys)
    return Delimited(path, name, keys, names)


def _remedy(path: Path, name: str) -> str:
    if "://" in name:
        return "Give a local `path`, with this as `url` and its `sha256`, for `evalspec fetch`."
    try:
        neighbours = [entry.name for entry in path.parent.iterdir() if entry.is_file()]
    except (OSError, ValueError):
        neighbours = []
    if match := closest(path.name, neighbours):
        return f"Did you mean {quote(Path(name).with_name(match))}?"
    return "Give a path relative to the spec's folder, or an absolute one."
