"""Files that need no header, such as BED, read line by line."""

import io
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO

from evalspec.core.errors import Key, Place, error
from evalspec.core.prose import quote
from evalspec.data.cells import Cells
from evalspec.data.layout import first_cells
from evalspec.data.names import positions
from evalspec.data.provenance import DataProvenance
from evalspec.data.streams import checksum, encoding_name, encoding_of, open_decoded
from evalspec.data.tables import TEXT, FileTable, format_of, open_file, reader_of, verify_checksum
from evalspec.data.workbook import Workbook
from evalspec.results.records import Input
from evalspec.spec.files import File

# R writes 100000 as 1e+05, and pandas may add .0.
_OTHER_NUMBER = re.compile(r"\d{1,11}\.0|\d(\.\d{1,20})?[eE]\+?(0?\d|10)")


@contextmanager
def open_text(folder: Path, file: File, key: Key, names: Collection[str] = ()) -> Iterator[IO[str]]:
    """A table that is no text becomes lines with tabs: of `names` alone, if it holds them all."""
    is_text, path = format_of(folder, file.path, file, key) in TEXT, folder / file.path
    if file.sha256:
        verify_checksum(file.path, checksum(path), file, key)
    if is_text:
        with open_decoded(path, file.path, file) as text:
            yield text
    else:
        rows = _text_rows(open_file(folder, file.path, file, names, key), names)
        yield io.StringIO("".join(_line(row) for row in rows))


def read_lines(folder: Path, file: File, key: Key) -> Iterator[tuple[int, str]]:
    """Each line below any `header` that is not blank, with its number."""
    with open_text(folder, file, key) as text:
        for number, line in islice(enumerate(text, start=1), file.header or 0, None):
            if (line := line.strip()).strip(",;"):
                yield number, line


def record_of(
    folder: Path, file: File, n_rows: int, content: str, names: Collection[str] = ()
) -> Input:
    path, form = folder / file.path, format_of(folder, file.path, file, ())
    if form in TEXT:
        source = f"{encoding_name(encoding_of(path, file.path, file))} text"
    elif form == "workbook":
        source = f"sheet {quote(Workbook(path, file.path, file, names, ()).sheet_name)}"
    else:
        source = reader_of(form).title
    read_as = f"{content}, from {source}"
    return Input(path=file.path, sha256=checksum(path), n_rows=n_rows, read_as=read_as)


def _text_rows(table: FileTable, names: Collection[str]) -> Iterable[Iterable[str]]:
    found = [positions(name, table.header) for name in names]
    if isinstance(table, Workbook) and not (found and all(found)):
        return table.text_rows()
    columns = [at[0] for at in found] if found and all(found) else range(len(table.header))
    texts = (
        [table.header[column], *Cells(table, column, values).text().to_pylist()]
        for column, values in zip(columns, table.read(columns), strict=True)
    )
    # Callers skip to the line that `header` names.
    return chain([()] * ((table.keys.header or 1) - 1), zip(*texts, strict=True))


def _line(cells: Iterable[str]) -> str:
    return "\t".join(" ".join(cell.split()) for cell in cells) + "\n"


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
