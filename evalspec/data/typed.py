"""Tables whose cells have types: Parquet files and DataFrames."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from evalspec.data.streams import checksum
from evalspec.errors import EvalspecError, Place, error
from evalspec.prose import quote
from evalspec.spec.files import FileKeys

if TYPE_CHECKING:
    import pandas as pd


class Parquet:
    decimal_commas = False

    def __init__(self, path: Path, name: str, keys: FileKeys) -> None:
        from pyarrow.parquet import ParquetFile

        self.path, self.name, self.keys = path, name, keys
        try:
            self.file = ParquetFile(path)
        except (pa.ArrowException, OSError) as cause:
            raise self._damaged(cause) from None
        self.header: list[str] = self.file.schema_arrow.names

    def describe(self) -> str:
        return "Parquet"

    def checksum(self) -> str:
        return checksum(self.path)

    def read(self, columns: Sequence[int]) -> list[pa.Array]:
        names = [self.header[column] for column in columns]
        try:
            table = self.file.read(names)
            return [plain_column(table[name], name, self.name) for name in names]
        except (pa.ArrowException, OSError, KeyError) as cause:
            raise self._damaged(cause) from None

    def place(self, record: int, column: int) -> Place:
        return Place(f"{self.name}, row {record + 1}")

    def _damaged(self, cause: Exception) -> EvalspecError:
        message = f"cannot read this as Parquet ({quote(cause)}). Check that the file is whole."
        return error(message, place=Place(self.name))


class Frame:
    name = "the DataFrame"
    decimal_commas = False

    def __init__(self, frame: "pd.DataFrame", keys: FileKeys) -> None:
        named_levels = [name for name in frame.index.names if name and name not in frame.columns]
        self.frame = frame.reset_index(named_levels) if named_levels else frame
        self.keys = keys
        self.header = [str(name) for name in self.frame.columns]
        self.columns_read: list[int] = []

    def describe(self) -> str:
        return "DataFrame; the checksum covers the columns used"

    def checksum(self) -> str:
        from pandas.util import hash_pandas_object

        hashes = hash_pandas_object(self.frame.iloc[:, sorted(self.columns_read)], index=False)
        return hashlib.sha256(hashes.to_numpy().tobytes()).hexdigest()

    def read(self, columns: Sequence[int]) -> list[pa.Array]:
        self.columns_read = list(columns)
        return [
            plain_column(self._array(column), self.header[column], self.name) for column in columns
        ]

    def place(self, record: int, column: int) -> Place:
        return Place(f"{self.name}, row {record + 1}")

    def _array(self, column: int) -> pa.Array:
        series = self.frame.iloc[:, column]
        try:
            return pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            # Mixed objects, such as chromosomes 1, 2 and "X".
            return pa.array(series.astype("string"), from_pandas=True)


def plain_column(values: pa.Array, column: str, table: str) -> pa.Array:
    """Numbers and truth values as they are, and anything else as text."""
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if pa.types.is_float16(values.type):
        return values.cast(pa.float32())
    kind = values.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return values
    try:
        return values.cast(pa.large_string())
    except pa.ArrowException:
        message = f"column {quote(column)} holds {kind}. Give one number or text in each cell."
        raise error(message, place=Place(table)) from None
