"""Where a text table's header is, and what separates its cells.

The spec names the columns, so the header is the line that holds the most of those names.
"""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from evalspec.data.names import loose
from evalspec.spec.files import FileKeys

SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", " ": "spaces"}
LINES_SEARCHED = 100


@dataclass(frozen=True)
class Layout:
    header: list[str]
    line: int
    separator: str
    # Whether a cell near the top looks like 0,5.
    decimal_commas: bool


def split_lines(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator == " ", strict=strict)


def find_layout(lines: Iterable[str], keys: FileKeys, names: Collection[str]) -> Layout | None:
    candidates = _candidate_lines(lines, keys.header)
    wanted = {loose(name) for name in names}
    best: tuple[tuple[int, ...], Layout] | None = None
    for separator in [keys.separator] if keys.separator else SEPARATORS:
        rows = [_cells(line, separator) for _, line in candidates]
        for index, cells in enumerate(rows[:1] if keys.header else rows):
            held = len(wanted.intersection(map(loose, cells)))
            rank = (held, _looks_like_header(cells, rows[index + 1 : index + 4]), separator != " ")
            if best is None or rank > best[0]:
                below = (cell.strip() for row in rows[index + 1 :] for cell in row)
                commas = any(re.fullmatch(r"[-+]?\d+,\d+", cell) for cell in below)
                best = rank, Layout(cells, candidates[index][0], separator, commas)
    return best[1] if best else None


def _candidate_lines(lines: Iterable[str], first: int | None) -> list[tuple[int, str]]:
    candidates = []
    for number, line in enumerate(lines, start=1):
        is_preamble = number < first if first else line.startswith("##")
        if not is_preamble and line.strip():
            candidates.append((number, line))
            if len(candidates) == LINES_SEARCHED:
                break
    return candidates


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(split_lines([line], separator))
    except csv.Error:
        return []


def _looks_like_header(cells: Sequence[str], following: Sequence[Sequence[str]]) -> bool:
    return sum(map(bool, cells)) > 1 and all(len(row) == len(cells) for row in following)
