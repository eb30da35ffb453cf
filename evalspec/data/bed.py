"""BED files, read line by line."""

import re
from collections.abc import Iterator
from pathlib import Path

from evalspec.data.ledger import Ledger
from evalspec.data.lines import read_lines, record_of
from evalspec.errors import Key, Place, error
from evalspec.spec.files import File

_GAP = re.compile(r"[\s,;]+")


def read_bed(folder: Path, file: File, key: Key, ledger: Ledger) -> Iterator[tuple[str, int, int]]:
    n_lines = 0
    for number, line in read_lines(folder, file, key):
        cells = _GAP.split(line, maxsplit=3)
        if len(cells) < 3 or not all(cell.isdecimal() and len(cell) < 12 for cell in cells[1:3]):
            if line.startswith(("#", "track", "browser")) or number == 1:
                continue
            message = "this is no BED line. Give a chromosome, a start and an end."
            raise error(message, place=Place(file.path, number))
        n_lines += 1
        yield cells[0], int(cells[1]), max(int(cells[2]), int(cells[1]) + 1)
    ledger.inputs.append(record_of(folder, file, n_lines, "BED"))
