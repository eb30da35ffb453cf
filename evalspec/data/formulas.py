"""Formulas with no valid result, which the library for workbooks takes for plain cells."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from xml.etree import ElementTree

_BOOK = "xl/workbook.xml"
_FORMULA = re.compile(rb"[<:]f[\s>/]")
_ODS_ERROR = re.compile(rb">(#|Err:)")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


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
