"""A DataFrame as a table."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol

import pyarrow as pa

from evalspec.core.errors import Place
from evalspec.data.typed import plain_column
from evalspec.spec.files import FileKeys

if TYPE_CHECKING:
    import pandas as pd


class ArrowTable(Protocol):
    """A table of polars, Arrow or any other library that exports Arrow's columns."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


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

        columns = sorted(self.columns_read)
        try:
            hashes = hash_pandas_object(self.frame.iloc[:, columns], index=False)
        # pandas cannot hash lists, and some of Arrow's other types.
        except (TypeError, NotImplementedError, pa.ArrowException):
            plain = pa.table({str(column): self._column(column) for column in columns})
            hashes = hash_pandas_object(plain.to_pandas(), index=False)
        return hashlib.sha256(hashes.to_numpy().tobytes()).hexdigest()

    def read(self, columns: Sequence[int]) -> list[pa.Array]:
        self.columns_read = list(columns)
        return [self._column(column) for column in columns]

    def _column(self, column: int) -> pa.Array:
        return plain_column(as_arrow(self.frame.iloc[:, column]), self.header[column], self.name)

    def place(self, record: int, column: int) -> Place:
        return Place(f"{self.name}, row {record + 1}")


def as_arrow(series: "pd.Series[Any]") -> pa.Array:
    # Arrow would store the periods and intervals of pandas as bare numbers.
    with suppress(pa.ArrowException, OverflowError):
        values = pa.array(series, from_pandas=True)
        kind = values.type.value_type if pa.types.is_dictionary(values.type) else values.type
        if not isinstance(kind, pa.BaseExtensionType):
            return values
    # Also for mixed objects, such as chromosomes 1, 2 and "X".
    return pa.array(
        series.astype(object).map(str, na_action="ignore"), pa.string(), from_pandas=True
    )


def as_pandas(data: Any) -> "pd.DataFrame | None":
    """A DataFrame of pandas as it is, a table of polars or Arrow converted, and otherwise None."""
    import pandas as pd

    if isinstance(data, pd.DataFrame):
        return data
    if not hasattr(data, "__arrow_c_stream__") or not hasattr(data, "columns"):
        return None
    table = pa.table(data)
    # pandas cannot work with the string views of polars.
    fields = [
        f.with_type(pa.large_string()) if f.type == pa.string_view() else f for f in table.schema
    ]
    frame: pd.DataFrame = table.cast(pa.schema(fields)).to_pandas(types_mapper=pd.ArrowDtype)
    return frame
