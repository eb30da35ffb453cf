"""A FASTA file as a table of ids, descriptions and sequences."""

import io
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from evalspec.data.streams import checksum, open_bytes
from evalspec.errors import Place, error
from evalspec.spec.files import FileKeys

ENDINGS = (".fa", ".fasta", ".faa", ".fna", ".fas", ".ffn", ".fsa", ".pep")


class Fasta:
    decimal_commas = False

    def __init__(self, path: Path, name: str, keys: FileKeys) -> None:
        self.path, self.name, self.keys = path, name, keys
        self.header = ["id", "description", "sequence"]
        self.lines: list[int] = []

    def describe(self) -> str:
        return "FASTA"

    def checksum(self) -> str:
        return checksum(self.path)

    def read(self, columns: Sequence[int]) -> list[pa.Array]:
        titles: list[list[str]] = []
        pieces: list[list[str]] = []
        self.lines = []
        with open_bytes(self.path, self.name, self.keys.member) as stream:
            text = io.TextIOWrapper(stream, self.keys.encoding or "utf-8-sig", errors="replace")
            for number, line in enumerate(map(str.strip, text), start=1):
                if line.startswith(">"):
                    titles.append([*line[1:].split(maxsplit=1), "", ""])
                    pieces.append([])
                    self.lines.append(number)
                elif line and not line.startswith((";", "#")):
                    if not pieces:
                        message = (
                            'this is not FASTA: each sequence must follow a line like ">name".'
                        )
                        raise error(message, place=Place(self.name, number))
                    pieces[-1].append(line)
        cells = ((t[0] for t in titles), (t[1] for t in titles), map("".join, pieces))
        return [pa.array(list(cells[column]), pa.large_string()) for column in columns]

    def place(self, record: int, column: int) -> Place:
        return Place(self.name, self.lines[record])
