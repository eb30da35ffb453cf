"""Several files as one table, with columns that say where each row came from."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalspec.data.cells import Cells
from evalspec.data.names import find_column, loose
from evalspec.data.tables import Table
from evalspec.errors import Place
from evalspec.prose import listing, quote
from evalspec.spec.files import FileKeys

ORIGINS = ("file", "source")


class Stacked:
    def __init__(self, parts: Sequence[Table], sources: list[str], keys: FileKeys) -> None:
        self.parts, self.sources, self.keys = parts, sources, keys
        self.name = listing((part.name for part in parts), most=3)
        self.decimal_commas = any(part.decimal_commas for part in parts)
        names = {name.strip(): None for name in parts[0].header}
        known = set(map(loose, names))
        for name in (name for part in parts[1:] for name in part.header):
            if loose(name) not in known:
                names[name.strip()] = None
                known.add(loose(name))
        self.header = [*names, *ORIGINS]
        self.sizes: list[int] = []
        self.warnings: list[str] = []

    def read(self, columns: Sequence[int]) -> list[pa.Array]:
        blocks = [
            self._read_part(part, source, columns)
            for part, source in zip(self.parts, self.sources, strict=True)
        ]
        self.sizes = [len(block[0]) for block in blocks]
        return [pa.concat_arrays(column) for column in zip(*blocks, strict=True)]

    def place(self, record: int, column: int) -> Place:
        starts = [0, *accumulate(self.sizes)]
        number = int(np.searchsorted(starts, record, side="right")) - 1
        part = self.parts[number]
        return part.place(record - starts[number], self._position(part, column) or 0)

    def _position(self, part: Table, column: int) -> int | None:
        if column >= len(self.header) - len(ORIGINS):
            return None
        return find_column(self.header[column], part.header, part.name, ("data", "path"))

    def _read_part(self, part: Table, source: str, columns: Sequence[int]) -> list[pa.Array]:
        positions = [self._position(part, column) for column in columns]
        held = sorted({position for position in positions if position is not None} or {0})
        arrays = dict(zip(held, part.read(held), strict=True))
        origins = dict(enumerate((part.name, source), start=len(self.header) - len(ORIGINS)))
        gaps, found = pa.array(part.keys.missing, pa.large_string()), []
        for column, position in zip(columns, positions, strict=True):
            if position is not None:
                text = Cells(part, position, arrays[position]).text()
                found.append(pc.if_else(pc.is_in(text, gaps), "", text) if len(gaps) else text)
                continue
            if column not in origins:
                self.warnings.append(
                    f"{part.name} has no column {quote(self.header[column])}: its rows have gaps."
                )
            filler = pa.scalar(origins.get(column, ""), pa.large_string())
            found.append(pa.repeat(filler, len(arrays[held[0]])))
        return found
