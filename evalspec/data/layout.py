"""Where a text table's header is, and what separates its cells.

The spec names the columns, so the header is the line that holds the most of those names.
"""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import median_low

from evalspec.data.names import loose
from evalspec.data.typed import as_numbers
from evalspec.spec.files import FileKeys

SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", " ": "spaces"}
LINES_SEARCHED = 100
MAX_WRAPS = 50
# Not bars, which stand within names such as sp|P04637|P53_HUMAN.
_FIRST_SEPARATOR = re.compile(r'(?:"[^"]*")?.*?(?:([,;]) *|( )(?![ ,;]))')
_NUMBER = re.compile(r"\s*[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?\s*", re.I)
# Python's own limit is shorter than many sequences.
MAX_CELL = 1 << 24
csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))


@dataclass(frozen=True)
class Layout:
    header: list[str]
    line: int
    separator: str
    # Whether a cell near the top looks like 0,5.
    decimal_commas: bool
    # Whether a cell too many could be a row name, even if the last cell is empty.
    may_name_rows: bool


def split_lines(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator == " ", strict=strict)


def first_cells(line: str, separator: str | None, most: int) -> list[str]:
    """Of a line with no header to go by: between tabs, or else the line's first separator."""
    if not separator and "\t" not in line and (first := _FIRST_SEPARATOR.match(line)):
        separator = first[1] or first[2]
    separator = separator or "\t"
    if '"' in line:
        cells = _cells(line.replace(f'{separator} "', f'{separator}"'), separator)
    else:
        cells = _ignoring_quotes(line, separator)
    return [cell.strip(' "') for cell in cells[:most]]


def swallows_rows(cells: Sequence[str], separator: str) -> bool:
    """Whether the lines of one row would each be a row, but for two stray quotes."""
    lines = separator.join(cell or "-" for cell in cells).split("\n")
    first, *later = (_ignoring_quotes(line, separator) for line in lines)
    later = [row for row in later if len(row) == len(cells)]
    if len(first) < len(cells) or not later:
        return False
    if numbers := [k for k, cell in enumerate(first[: len(cells)]) if _NUMBER.fullmatch(cell)]:
        return any(_NUMBER.fullmatch(row[k]) for row in later for k in numbers)
    # Prose has a space after each comma.
    return len(cells) > 2 and any(not any(c.startswith(" ") for c in row) for row in later)


def find_layout(lines: Iterable[str], keys: FileKeys, names: Collection[str]) -> Layout | None:
    candidates = _candidate_lines(lines, keys.header)
    if keys.column_names and candidates:
        return _without_header(candidates, keys, len(keys.column_names))
    best: tuple[tuple[int, ...], Layout] | None = None
    for separator in ([keys.separator] if keys.separator else SEPARATORS) if candidates else ():
        rows = [_cells(line, separator) for _, line in candidates]
        (held, is_regular), index = best_header(rows, names, first_only=bool(keys.header))
        # Spaces would also split at tabs, but lose the empty cells between them.
        has_tabs = separator == "\t" and held > 0 and sum(map(bool, rows[index])) > 1
        # Rows with decimal commas can pass for a header, but the true one stands above them.
        rank = held, has_tabs, is_regular, separator != " ", -index
        if best is None or rank > best[0]:
            commas = has_decimal_commas(rows[index + 1 :])
            # R's write.table quotes its header and its row names, and gives those no name.
            top = (line for _, line in candidates[index : index + 2])
            like_r = separator != "," and all(line.startswith('"') for line in top)
            header = _with_unnamed(rows[index:], like_r)
            best = rank, Layout(header, candidates[index][0], separator, commas, like_r)
    return best[1] if best else None


def _without_header(candidates: list[tuple[int, str]], keys: FileKeys, width: int) -> Layout:
    """The separator is the one that most often gives a cell for each name.

    The header holds the first row's cells, for the spec's names to replace.
    """
    splits = {
        separator: [_cells(line, separator) for _, line in candidates]
        for separator in ([keys.separator] if keys.separator else SEPARATORS)
    }

    def fit(separator: str) -> tuple[int, int]:
        widths = [len(row) for row in splits[separator]]
        return widths.count(width), median_low(widths)

    separator = max(splits, key=fit)
    rows = splits[separator]
    # Comments may stand above the rows. Any other line is data, and is not skipped.
    first = next((k for k, (_, line) in enumerate(candidates) if not line.startswith("#")), 0)
    line = keys.header or candidates[first][0] - 1
    header = rows[min(1, len(rows) - 1) if keys.header else first]
    return Layout(header, line, separator, has_decimal_commas(rows), False)


def best_header(
    rows: Sequence[Sequence[str]], names: Collection[str], first_only: bool
) -> tuple[tuple[int, bool], int]:
    """How well the best row fits, and which it is."""
    wanted = {loose(name) for name in names}
    fits: list[tuple[int, bool]] = []
    for k, cells in enumerate(rows[:1] if first_only else rows):
        held = len(wanted.intersection(map(loose, cells)))
        fits.append((held, _looks_like_header(cells, rows[k + 1 : k + 4])))
        if fits[-1] == (len(wanted), True):
            break
    return max(fits), fits.index(max(fits))


def looks_like_data(header: Sequence[str]) -> bool:
    """Whether a header is mostly numbers, other than ascending ones such as years or doses."""
    numbers = as_numbers(cell for cell in header if _NUMBER.fullmatch(cell))
    return 2 * len(numbers) >= len(header) and numbers != sorted(set(numbers))


def is_header_again(cells: Sequence[str], header: Sequence[str]) -> bool:
    """As where files were concatenated. A header of numbers alone could equal a true row."""
    return (
        len(cells) == len(header) > 1
        and cells[-1] == header[-1]
        and [cells[0].strip('\ufeff"'), *cells[1:]] == list(header)
        and not all(map(_NUMBER.fullmatch, filter(None, header)))
    )


def has_decimal_commas(rows: Iterable[Sequence[str]]) -> bool:
    cells = (cell.strip() for row in rows for cell in row if "," in cell)
    return any(re.fullmatch(r"[-+]?\d+,\d+", cell) for cell in cells)


def _with_unnamed(rows: list[list[str]], may_name_rows: bool) -> list[str]:
    """The header, with room for a cell that each row has beyond it, where its cause is plain."""
    header, *below = rows
    if below and all(len(row) == len(header) + 1 for row in below):
        ends_blank = not any(row[-1].strip() for row in below)
        if ends_blank != may_name_rows:
            return [*header, ""] if ends_blank else ["", *header]
    return header


def _candidate_lines(lines: Iterable[str], first: int | None) -> list[tuple[int, str]]:
    candidates = []
    for number, line in enumerate(lines, start=1):
        is_preamble = number < first if first else line.startswith("##")
        if not is_preamble and line.strip():
            candidates.append((number, line))
            if len(candidates) == LINES_SEARCHED:
                break
    return list(_with_wrapped_cells(candidates))


def _with_wrapped_cells(lines: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Spreadsheets quote a cell that wraps over lines. Its row is numbered by the last of them."""
    start = 0
    while start < len(lines):
        quotes = accumulate(line.count('"') for _, line in lines[start : start + MAX_WRAPS])
        end = start + next((k for k, total in enumerate(quotes) if total % 2 == 0), 0)
        yield lines[end][0], "".join(line for _, line in lines[start : end + 1])
        start = end + 1


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(split_lines([line], separator))
    except csv.Error:
        return []


def _ignoring_quotes(line: str, separator: str) -> list[str]:
    return line.split(None if separator == " " else separator)


def _looks_like_header(cells: Sequence[str], following: Sequence[Sequence[str]]) -> bool:
    width = len(cells)
    is_even = all(len(row) == width for row in following)
    ends_in_separator = all(list(row[width:]) == [""] for row in following)
    return sum(map(bool, cells)) > 1 and (is_even or ends_in_separator)
