"""JSON with an object for each row, in lines or in an array. Numbers stay as they are written."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from evalspec.core.errors import Place, error
from evalspec.data.names import loose
from evalspec.data.reader import Reader
from evalspec.data.streams import encoding_name, encoding_of, open_decoded
from evalspec.data.typed import place_of, text_columns

# The keys of this many lines are columns, and more are searched until each expected one is met.
LINES_SEARCHED = 10_000
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


class JsonLines(Reader):
    title = "JSON"

    def read_header(self) -> list[str]:
        self.encoding = encoding_of(self.path, self.name, self.keys)
        self.is_array = False
        found, awaited = dict[str, None](), set(map(loose, self.expected))
        for number, record in self._records():
            if not record.keys() <= found.keys():
                found |= dict.fromkeys(record)
                awaited -= set(map(loose, record))
            if number >= LINES_SEARCHED and not awaited:
                break
        if not found:
            raise error("the file has no rows. Check it.", place=Place(self.name))
        return list(found)

    def describe(self) -> str:
        return f"{encoding_name(self.encoding)} JSON{'' if self.is_array else ' Lines'}"

    def read(self, columns: Sequence[int]) -> list[pa.Array]:
        names = [self.header[column] for column in columns]
        rows = (
            [cell if type(cell) is str else _text(cell) for cell in map(record.get, names)]
            for _, record in self._records()
        )
        return text_columns(self, rows, columns, self.encoding)

    def place(self, record: int, column: int) -> Place:
        if self.is_array:
            return super().place(record, column)
        return place_of(self.name, self._records(), record)

    def _records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        with open_decoded(self.path, self.name, self.keys, self.encoding) as text:
            for number, line in enumerate(text, start=1):
                if not (line := line.strip()):
                    continue
                try:
                    if number == 1 and line.startswith("["):
                        self.is_array, rows = True, _DECODER.decode(line + text.read())
                        yield from ((k, dict(_flat(row, ""))) for k, row in enumerate(rows, 1))
                        return
                    record, end = _DECODER.raw_decode(line)
                    if type(record) is not dict or end < len(line):
                        raise ValueError
                    if line.find("{", 1) > 0:
                        record = dict(_flat(record, ""))
                except (ValueError, AttributeError, RecursionError):
                    message = 'this is not a JSON object. Give one for each row, like {"id": "a"}.'
                    raise error(message, place=Place(self.name, number)) from None
                yield number, record


def _flat(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _text(cell: Any) -> str:
    """A list is written as annotation tools write theirs, for `reduce` or `separator`."""
    if isinstance(cell, list):
        return ";".join(item if isinstance(item, str) else json.dumps(item) for item in cell)
    return "" if cell is None else json.dumps(cell)
