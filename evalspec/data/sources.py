"""A task's tables, opened as far as their headers."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from evalspec.data.cells import Cells
from evalspec.data.names import find_column
from evalspec.data.tables import Table, open_table
from evalspec.data.typed import Frame
from evalspec.errors import Key, Problems, error
from evalspec.prose import listing, quote, suggest
from evalspec.results.records import Input
from evalspec.spec.data import Data
from evalspec.spec.files import ColumnName

if TYPE_CHECKING:
    import pandas as pd

# A table's number (0 is the main one), and a column's position in it.
Address = tuple[int, int]


@dataclass(frozen=True)
class Sources:
    data: Data
    tables: list[Table]

    @property
    def header(self) -> list[str]:
        return [name.strip() for table in self.tables for name in table.header]

    def find(self, column: ColumnName, key: Key = (), before: int | None = None) -> Address | None:
        """A joined table's key column repeats an earlier table's, so it does not count."""
        found = []
        for number, table in enumerate(self.tables[:before]):
            position = find_column(column, table.header, table.name, key)
            if position is not None and position not in self.join_key(number):
                found.append((number, position))
        if len(found) > 1:
            files = listing(self.tables[number].name for number, _ in found)
            raise error(f"{files} each have a column {quote(column)}. Rename all but one.", key)
        return found[0] if found else None

    def require(self, column: ColumnName, key: Key = (), before: int | None = None) -> Address:
        if address := self.find(column, key, before):
            return address
        tables = self.tables[:before]
        header = [name.strip() for table in tables for name in table.header]
        raise error(
            f"there is no column {quote(column)} in {listing((t.name for t in tables), 'or')}. "
            + suggest(str(column), header),
            key,
        )

    def join_key(self, number: int) -> list[int]:
        if number == 0:
            return []
        key = ("data", "join", number - 1, "key")
        table = self.tables[number]
        return [require_column(name, table, key) for name in self.data.join[number - 1].key]


def require_column(name: str, table: Table, key: Key) -> int:
    position = find_column(name, table.header, table.name, key)
    if position is None:
        remedy = suggest(name, map(str.strip, table.header))
        raise error(f"there is no column {quote(name)} in {table.name}. {remedy}", key)
    return position


def open_sources(
    data: Data, folder: Path, names: Collection[str], frame: "pd.DataFrame | None"
) -> Sources:
    tables: list[Table] = []
    problems = Problems()
    with problems.gather():
        if frame is not None:
            tables.append(Frame(frame, data))
        elif data.path is None:
            raise error('"path" is missing. Add it: the file of the table.', ("data", "path"))
        else:
            tables.append(open_table(folder, data.path, data, names, ("data",)))
    for index, join in enumerate(data.join):
        with problems.gather():
            table = open_table(folder, join.path, join, names, ("data", "join", index))
            for name in join.key:
                require_column(name, table, ("data", "join", index, "key"))
            tables.append(table)
    problems.raise_any()
    return Sources(data, tables)


def read_table(table: Table, columns: Iterable[int], key: Key) -> tuple[dict[int, Cells], Input]:
    """The cells of some columns, and the record of what was read."""
    positions = sorted(set(columns))
    pinned = table.keys.sha256
    # A pinned file that differs is refused before its content can raise a misleading error.
    digest = table.checksum() if pinned else None
    if digest != pinned:
        raise error(
            f"{table.name} has the checksum {digest}, so it is not the file that the spec pins. "
            "Get the right file, or correct `sha256`.",
            (*key, "sha256"),
        )
    arrays = table.read(positions)
    cells = {p: Cells(table, p, array) for p, array in zip(positions, arrays, strict=True)}
    return cells, Input(
        path=table.name,
        sha256=digest or table.checksum(),
        n_rows=len(arrays[0]),
        read_as=table.describe(),
    )
