"""BED files, read line by line."""

import re
from collections.abc import Iterator
from pathlib import Path

from evalspec.core.errors import Key, Place, error
from evalspec.data.layout import first_cells
from evalspec.data.lines import read_lines, record_of
from evalspec.data.provenance import DataProvenance
from evalspec.spec.files import File

# R writes 100000 as 1e+05, and pandas may add .0.
_OTHER_NUMBER = re.compile(r"\d{1,11}\.0|\d(\.\d{1,20})?[eE]\+?(0?\d|10)")


def read_bed(
    folder: Path, file: File, key: Key, provenance: DataProvenance
) -> Iterator[tuple[str, int, int]]:
    n_lines = 0
    for number, line in read_lines(folder, file, key):
        if line.startswith(("#", "track", "browser")):
            continue
        name, first, last = [*first_cells(line, file.separator, 3), "", ""][:3]
        start, end = _position(first), _position(last)
        if start is not None and end is not None:
            n_lines += 1
            yield name, start, max(end, start + 1)
        # A title or a header has no number in either place.
        elif n_lines or first[:1].isdecimal() or last[:1].isdecimal():
            raise error(
                "this is not a BED line. Give a chromosome, a start and an end, or set `header` "
                "to the last line above them.",
                place=Place(file.path, number),
            )
    provenance.inputs.append(record_of(folder, file, n_lines, "BED"))


def _position(cell: str) -> int | None:
    if cell.isdecimal() and len(cell) < 12:
        return int(cell)
    return round(float(cell)) if _OTHER_NUMBER.fullmatch(cell) else None
