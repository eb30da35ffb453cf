"""A FASTA file as a table of ids, descriptions and sequences."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import pyarrow as pa

from evalspec.core.errors import Place, error
from evalspec.data.reader import Reader
from evalspec.data.streams import open_decoded


class Record(NamedTuple):
    id: str
    description: str
    letters: str
    line: int


def read_records(lines: Iterable[str], name: str) -> Iterator[Record]:
    title, start, pieces = list[str](), 0, list[str]()
    for number, line in enumerate(chain(map(str.strip, lines), ">"), start=1):
        if line.startswith(">"):
            if title:
                yield Record(title[0], title[1], "".join(pieces), start)
            title, start, pieces = [*line[1:].split(maxsplit=1), "", ""], number, []
        elif line and not line.startswith((";", "#")):
            if not title:
                message = 'this is not FASTA: each sequence must follow a line like ">name".'
                raise error(message, place=Place(name, number))
            pieces.append(line)


class Fasta(Reader):
    title = "FASTA"

    def read_header(self) -> list[str]:
        self.lines: list[int] = []
        return ["id", "description", "sequence"]

    def read(self, columns: Sequence[int]) -> list[pa.Array]:
        with open_decoded(self.path, self.name, self.keys) as text:
            records = list(read_records(text, self.name))
        self.lines = [record.line for record in records]
        return [pa.array([r[column] for r in records], pa.large_string()) for column in columns]

    def place(self, record: int, column: int) -> Place:
        return Place(self.name, self.lines[record])
