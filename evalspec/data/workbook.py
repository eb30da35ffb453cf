"""A sheet of an Excel or OpenDocument workbook. Cells give their values, not what they show."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import ParseError

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum
from python_calamine import SheetVisibleEnum as Visibility

from evalspec.core.errors import Key, Place, error
from evalspec.core.prose import listing, quote, suggest
from evalspec.data.layout import LINES_SEARCHED, best_header, has_decimal_commas, is_header_again
from evalspec.data.names import loose, positions
from evalspec.data.reader import Reader
from evalspec.data.streams import DAMAGE, check_members, inner_ending, seekable

MAX_HEADER_ROWS = 4
_UNREADABLE = (*DAMAGE, UnicodeError, CalamineError, ParseError)
_BOOK = "xl/workbook.xml"
_FORMULA = re.compile(rb"[<:]f[\s>/]")
_ODS_ERROR = re.compile(rb">(#|Err:)")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class _Candidate(NamedTuple):
    rank: tuple[int, bool]
    sheet: Any
    line: int
    header: list[str]
    decimal_commas: bool


class Workbook(Reader):
    title = "a workbook"

    def read_header(self) -> list[str]:
        path, name, keys, names, key = self.path, self.name, self.keys, self.expected, self.key
        self.tells_merges = inner_ending(path, name, keys.member) != ".ods"
        best: list[_Candidate] = []
        with self._open() as content:
            book = CalamineWorkbook.from_filelike(content)
            for title in self._titles(book, key):
                found = self._candidate(book, title, names)
                if found and (not best or found.rank >= best[0].rank):
                    best = [*best, found] if best and found.rank == best[0].rank else [found]
        if not best:
            message = "there is no header here. Give a sheet with a row that names its columns."
            raise error(message, place=Place(name, keys.header))
        if len(best) > 1:
            titles = listing(quote(found.sheet.name) for found in best)
            message = f"the sheets {titles} of {name} match the spec equally. Set `sheet` to one."
            raise error(message, key)
        _, self.sheet, self.line, header, self.decimal_commas = best[0]
        self.sheet_name: str = self.sheet.name
        self.lines: list[int] = []
        return self.named(header)

    def __getstate__(self) -> dict[str, Any]:
        """An open sheet cannot go to another process, and its columns have been read by then."""
        return vars(self) | {"sheet": None}

    def describe(self) -> str:
        header = f"header on row {self.line}" if self.line else "no header"
        return f"workbook, sheet {quote(self.sheet_name)}, {header}"

    def read(self, columns: Sequence[int]) -> list[pa.Array]:
        self._refuse_bare_formulas(set(columns), self.line)
        rows = self._rows(self.sheet)
        blank = [None] * len(self.header)
        self.lines = [n for n in range(self.line + 1, len(rows) + 1) if rows[n - 1] != blank]
        for n in self.lines:
            if rows[n - 1][-1] == self.header[-1] and is_header_again(
                [_text(cell) for cell in rows[n - 1]], self.header
            ):
                rows[n - 1] = blank
        return [_array([rows[n - 1][column] for n in self.lines]) for column in columns]

    def place(self, record: int, column: int) -> Place:
        return self._cell(self.lines[record], column)

    def text_rows(self) -> Iterator[list[str]]:
        """The whole sheet, for files that need no header."""
        self._refuse_bare_formulas(range(len(self.header)), 0)
        return ([_text(cell) for cell in row] for row in self._rows(self.sheet))

    def _cell(self, line: int, column: int) -> Place:
        letters, rest = "", column + 1
        while rest:
            rest, letter = divmod(rest - 1, 26)
            letters = chr(ord("A") + letter) + letters
        return Place(f"{self.name}, sheet {self.sheet_name}, cell {letters}{line}")

    def _refuse_bare_formulas(self, columns: Collection[int], below: int) -> None:
        with self._open() as content:
            if not zipfile.is_zipfile(content):
                return
            with zipfile.ZipFile(content) as archive:
                cells = without_results(archive, self.sheet_name)
        for line, column in cells:
            if line > below and column in columns:
                raise error(
                    "this formula has no stored result, as when a script wrote the workbook. "
                    "Open it in a spreadsheet program, recalculate all formulas and save it.",
                    place=self._cell(line, column),
                )

    def _rows(self, sheet: Any, most: int | None = None) -> list[list[Any]]:
        """From cell A1. A cell that is merged down several rows holds for each of them."""
        rows = sheet.to_python(False, most, preserve_errors=True, empty_as_none=True)
        if most is None and not self.tells_merges:
            self._restore_errors(rows)
        for (top, left), (bottom, _) in sheet.merged_cell_ranges if self.tells_merges else ():
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
        return list(rows)

    def _restore_errors(self, rows: list[list[Any]]) -> None:
        """An .ods stores an error such as #DIV/0! as 0 or as empty, and only shows its text."""
        with self._open() as content, zipfile.ZipFile(content) as archive:
            for lines, columns, shown in error_cells(archive, self.sheet_name):
                for row in rows[lines]:
                    row[columns] = [shown] * len(row[columns])

    @contextmanager
    def _open(self) -> Iterator[io.BytesIO]:
        source = seekable(self.path, self.name, self.keys.member)
        try:
            content = io.BytesIO(source.read_bytes()) if isinstance(source, Path) else source
            if zipfile.is_zipfile(content):
                with zipfile.ZipFile(content) as archive:
                    check_members(archive.infolist(), self.name)
            content.seek(0)
            yield content
        except BaseException as cause:
            # A damaged .xls can make the library panic, with an error that cannot be imported.
            is_panic = type(cause).__name__ == "PanicException"
            if not (is_panic or isinstance(cause, _UNREADABLE)):
                raise
            raise error(
                f"cannot read this as a workbook ({quote(cause)}). If it is text, set "
                "`format: delimited`. If not, save it again without a password or far-off cells.",
                place=Place(self.name),
            ) from None

    def _titles(self, book: CalamineWorkbook, key: Key) -> list[str]:
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if (wanted := self.keys.sheet) is None:
            return [sheet.name for sheet in sheets if sheet.visible == Visibility.Visible]
        titles = [sheet.name for sheet in sheets]
        found = [titles[index] for index in positions(wanted, titles)]
        found = found or [title for n, title in enumerate(titles, 1) if str(n) == loose(wanted)]
        if not found:
            message = f"{self.name} has no sheet {quote(wanted)}. {suggest(wanted, titles)}"
            raise error(message, (*key, "sheet"))
        return found

    def _candidate(
        self, book: CalamineWorkbook, title: str, names: Collection[str]
    ) -> _Candidate | None:
        sheet = book.get_sheet_by_name(title, load_merged_cells=self.tells_merges)
        first = self.keys.header or 1
        top = enumerate(self._rows(sheet, first + LINES_SEARCHED)[first - 1 :], first)
        lines = [(n, cells) for n, row in top if any(cells := [_text(cell) for cell in row])]
        if not lines:
            return None
        rows = [cells for _, cells in lines]
        if self.keys.column_names:
            fit = len(rows[0]) == len(self.keys.column_names), True
            return _Candidate(fit, sheet, self.keys.header or 0, rows[0], has_decimal_commas(rows))
        rank, index = best_header(rows, names, first_only=bool(self.keys.header))
        line, header = self._with_lower_rows(sheet, *lines[index])
        return _Candidate(rank, sheet, line, header, has_decimal_commas(rows[index + 1 :]))

    def _with_lower_rows(self, sheet: Any, line: int, header: list[str]) -> tuple[int, list[str]]:
        """A header whose names are merged down ends where they do."""
        merges = sheet.merged_cell_ranges if self.tells_merges else ()
        named = {column for column, name in enumerate(header) if name}
        own = [(a, b) for a, b in merges if a[0] < line <= b[0] + 1 and a[1] in named]
        last = min((bottom + 1 for _, (bottom, _) in own if bottom >= line), default=line)
        if not line < last < line + MAX_HEADER_ROWS:
            return line, header
        lower = self._rows(sheet, last)[line:]
        # Numbers are data, beside a label that runs down the table's side.
        if any(isinstance(cell, float) for row in lower for cell in row):
            return line, header
        # A name over several columns is that of none of them.
        single = named - {left for (_, left), (_, right) in own if right > left}
        for row in lower:
            pairs = enumerate(zip(header, map(_text, row), strict=True))
            header = [name if k in single else below or name for k, (name, below) in pairs]
        return last, header


def _array(cells: list[Any]) -> pa.Array:
    if set(map(type, cells)) <= {float, type(None)}:
        return pa.array(cells, pa.float64())
    return pa.array([c if type(c) is str else _text(c) for c in cells], pa.large_string())


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, CellError):
        return cell.value
    return "" if cell is None else str(cell)


def without_results(archive: zipfile.ZipFile, title: str) -> list[tuple[int, int]]:
    """Each one's row from 1, and its column from 0."""
    if _BOOK not in archive.namelist():
        return []
    book = ElementTree.fromstring(archive.read(_BOOK))
    content = _sheet(archive, book, title)
    results = dict(_results(content)) if _FORMULA.search(content) else {}
    # XlsxWriter stores 0 unless it is given a result, and asks for a calculation on opening.
    is_due = book.find("{*}calcPr[@fullCalcOnLoad]") is not None
    # One other result in a column, such as a total, does not show that its zeros were computed.
    computed = Counter(column for (_, column), result in results.items() if result != "0")
    return [
        cell
        for cell, result in results.items()
        if result is None or (is_due and result == "0" and computed[cell[1]] < 2)
    ]


def error_cells(archive: zipfile.ZipFile, title: str) -> Iterator[tuple[slice, slice, str]]:
    """The rows, the columns and the text of each run of errors in an .ods sheet."""
    content = archive.read("content.xml")
    if not _ODS_ERROR.search(content):
        return
    for table in ElementTree.fromstring(content).iter(f"{_TABLE}table"):
        top = 0
        for row in table.iter(f"{_TABLE}table-row") if table.get(f"{_TABLE}name") == title else ():
            left, bottom = 0, top + int(row.get(f"{_TABLE}number-rows-repeated", 1))
            for cell in row:
                right = left + int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                shown = cell.findtext("{*}p", "")
                if f"{_TABLE}formula" in cell.attrib and shown.startswith(("#", "Err:")):
                    yield slice(top, bottom), slice(left, right), shown
                left = right
            top = bottom


def _sheet(archive: zipfile.ZipFile, book: ElementTree.Element, title: str) -> bytes:
    entries = (sheet for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == title)
    ids = {value for sheet in entries for key, value in sheet.items() if key.endswith("}id")}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = [link.get("Target", "").lower() for link in links if link.get("Id") in ids]
    paths = {target[1:] if target.startswith("/") else f"xl/{target}" for target in targets}
    return b"".join(archive.read(name) for name in archive.namelist() if name.lower() in paths)


def _results(content: bytes) -> Iterator[tuple[tuple[int, int], str | None]]:
    line = 0
    for _, row in ElementTree.iterparse(io.BytesIO(content)):
        if row.tag.rpartition("}")[2] != "row":
            continue
        line, column = int(row.get("r", line + 1)), -1
        space = row.tag.removesuffix("row")
        for cell in row:
            column = _column(cell.get("r", "")) if "r" in cell.attrib else column + 1
            if cell.find(f"{space}f") is not None:
                stored = cell.findtext(f"{space}v")
                # A formula may give empty text.
                is_text = cell.get("t") in ("str", "inlineStr")
                yield (line, column), (stored or "") if is_text else (stored or None)
        row.clear()


def _column(address: str) -> int:
    number = 0
    for letter in address.rstrip("0123456789").upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1
