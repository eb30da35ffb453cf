"""Delimited text. Every cell is read as text, and only the columns that are asked for."""

import csv
import io
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import pyarrow as pa
import pyarrow.csv

from evalspec.data.layout import SEPARATORS, find_layout, split_lines
from evalspec.data.streams import checksum, open_bytes
from evalspec.errors import EvalspecError, Place, error
from evalspec.prose import count, quote
from evalspec.spec.files import FileKeys

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_NON_ASCII = bytes(range(128, 256))


class Delimited:
    def __init__(self, path: Path, name: str, keys: FileKeys, names: Collection[str]) -> None:
        self.path, self.name, self.keys = path, name, keys
        self.encoding = keys.encoding or self._encoding()
        with self._text() as text:
            layout = find_layout(text, keys, names)
        if layout is None:
            message = "there is no header here. Give a table whose first line names its columns."
            raise error(message, place=Place(name, keys.header))
        self.layout, self.header = layout, layout.header
        self.decimal_commas = layout.decimal_commas

    def describe(self) -> str:
        separator = SEPARATORS.get(self.layout.separator) or quote(self.layout.separator)
        encoding = self.encoding.replace("_", "-").upper()
        text = f"{encoding} text separated by {separator}, header on line {self.layout.line}"
        return f"member {quote(self.keys.member)}, {text}" if self.keys.member else text

    def checksum(self) -> str:
        return checksum(self.path)

    def read(self, columns: Sequence[int]) -> list[pa.Array]:
        try:
            if self.layout.separator == " ":
                table = self._parse(self._with_commas(), columns, ",", "utf8", 0)
            else:
                table = self._read_in_place(columns)
        except (pa.ArrowInvalid, UnicodeError) as cause:
            # The slow reader knows line numbers, and raises at the first ragged or misquoted one.
            n_records = sum(1 for _ in self._records())
            raise self._unreadable(cause, n_records) from None
        return [column.combine_chunks() for column in table.columns]

    def place(self, record: int, column: int) -> Place:
        return Place(self.name, next(islice(self._records(), record, None))[0], column + 1)

    def _encoding(self) -> str:
        with open_bytes(self.path, self.name, self.keys.member) as stream:
            # The sample must not end within a character.
            head = stream.read(1 << 16).rstrip(_NON_ASCII)
        match = charset_normalizer.from_bytes(head, cp_isolation=_ENCODINGS, threshold=1).best()
        if match is None or "\0" in str(match):
            message = "this is not a text table. Save it as CSV or Parquet, or give its `encoding`."
            raise error(message, place=Place(self.name))
        return match.encoding

    @contextmanager
    def _text(self) -> Iterator[Iterator[str]]:
        with open_bytes(self.path, self.name, self.keys.member) as stream:
            lines = io.TextIOWrapper(stream, self.encoding, errors="replace", newline="")
            try:
                yield (line.lstrip("\ufeff") for line in lines)
            except UnicodeError as cause:
                raise self._unreadable(cause, 1) from None

    def _read_in_place(self, columns: Sequence[int]) -> pa.Table:
        with open_bytes(self.path, self.name, self.keys.member) as stream:
            watched = _Watched(stream)
            layout = self.layout
            table = self._parse(watched, columns, layout.separator, self.encoding, layout.line)
        # A quote that is never closed would swallow the lines after it in silence.
        if watched.has_quotes and table.num_rows + layout.line < watched.n_lines:
            for _ in self._records():
                pass
        return table

    def _with_commas(self) -> IO[bytes]:
        """Arrow cannot take a run of spaces as one separator."""
        text = io.StringIO()
        csv.writer(text).writerows(cells for _, cells in self._records())
        return io.BytesIO(text.getvalue().encode())

    def _parse(
        self, stream: Any, columns: Sequence[int], separator: str, encoding: str, skip: int
    ) -> pa.Table:
        def skip_if_blank(row: Any) -> str:
            return "error" if row.text.replace(separator, "").strip() else "skip"

        wanted = [str(column) for column in columns]
        return pyarrow.csv.read_csv(
            stream,
            pyarrow.csv.ReadOptions(
                column_names=[str(index) for index in range(len(self.header))],
                skip_rows=skip,
                encoding=encoding.replace("_", "-"),
                block_size=1 << 24,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, invalid_row_handler=skip_if_blank
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=wanted, column_types=dict.fromkeys(wanted, pa.large_string())
            ),
        )

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Each row with its line, as `read` counts rows."""
        width, skipped = len(self.header), self.layout.line
        with self._text() as text:
            reader: Any = split_lines(islice(text, skipped, None), self.layout.separator, True)
            line = skipped + 1
            try:
                for cells in reader:
                    if len(cells) == width:
                        yield line, cells
                    elif "".join(cells).strip():
                        raise error(
                            f"this line has {count(len(cells), 'cell')}, and the header on line "
                            f"{skipped} has {width}. Mend or remove the line, or set `separator`.",
                            place=Place(self.name, line),
                        )
                    line = skipped + reader.line_num + 1
            except csv.Error:
                message = 'a cell opens with " and is not closed. Close or remove the quote.'
                raise error(message, place=Place(self.name, line)) from None

    def _unreadable(self, cause: Exception, n_records: int) -> EvalspecError:
        message = "the table has a header and no rows. Check the file."
        if n_records:
            message = (
                f"cannot read this as {self.encoding} text ({quote(cause)}). "
                "Give its `encoding`, such as cp1252."
            )
        return error(message, place=Place(self.name))


class _Watched(io.RawIOBase):
    """Counts lines and notices quotes as the parser reads."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream, self.has_quotes = stream, False
        self.newlines = self.returns = 0
        self.ends_open = False

    @property
    def n_lines(self) -> int:
        return (self.newlines or self.returns) + self.ends_open

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        block = self.stream.read(size)
        if block:
            self.newlines += block.count(b"\n")
            self.returns += 0 if self.newlines else block.count(b"\r")
            self.has_quotes = self.has_quotes or b'"' in block
            self.ends_open = block[-1:] not in b"\r\n"
        return block
