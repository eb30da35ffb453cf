"""Tables and figures as data, which the templates and the exports lay out."""

from base64 import b64encode
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from evalspec.report import formats
from evalspec.results.records import Comparison, Estimate, SplitDifference

# A long table costs the PDF seconds and the reader more. Its files have every row.
MAX_ROWS = 120
MAX_COLUMNS = 4


@dataclass(frozen=True)
class Cell:
    text: str
    # Shown in a lighter face: an interval, or a share.
    aside: str = ""
    note: str | None = None
    strong: bool = False
    faint: bool = False
    # From 0 to 1: how deeply the cell is shaded.
    heat: float = 0.0
    # The sections that it points to after its text: each one's anchor and name.
    links: tuple[tuple[str, str], ...] = ()
    indented: bool = False
    has_interval: bool = False
    # Whether backticks in it mark the spec's keys.
    has_keys: bool = False

    @property
    def words(self) -> str:
        return " ".join(filter(None, (self.text, "; ".join(name for _, name in self.links))))


def value_cell(record: Estimate | Comparison | SplitDifference | None) -> Cell:
    if record is None:
        return Cell("")
    limits = formats.limits(record)
    return Cell(formats.point(record), limits, record.note, has_interval=bool(limits))


def proportion_cell(part: int, whole: int) -> Cell:
    return count_cell(part, part and part / whole)


def count_cell(n: int, proportion: float | None) -> Cell:
    return Cell(f"{n:,}", formats.percent(proportion) if proportion else "")


def chance_cell(estimates: Iterable[Estimate | None]) -> Cell:
    """A range, where it differs between the models."""
    known = [e for e in estimates if e and e.chance is not None and e.value is not None]
    levels = sorted(found.chance or 0.0 for found in known)
    places = max(map(formats.decimals, known), default=3)
    ends = dict.fromkeys(formats.number(round(x, places), places) for x in levels[:1] + levels[-1:])
    return Cell(" to ".join(ends), faint=True)


@dataclass(frozen=True)
class Row:
    cells: list[Cell]
    # A heading that spans the table.
    is_heading: bool = False


@dataclass
class Table:
    kind: ClassVar = "table"
    title: str
    caption: str
    columns: list[str]
    # The first columns hold text and the rest numbers.
    text_columns: int = 1
    # Too many columns for an interval to stand beside its value.
    stacked: bool = False
    max_rows: int = MAX_ROWS
    rows: list[Row] = field(default_factory=list)
    number: int = 0

    def add(self, *cells: Cell | str) -> None:
        self.rows.append(Row([Cell(cell) if isinstance(cell, str) else cell for cell in cells]))

    def add_heading(self, text: str, aside: str = "") -> None:
        self.rows.append(Row([Cell(text, aside)], is_heading=True))

    @property
    def name(self) -> str:
        return f"tables/table-{self.number:02}"

    @cached_property
    def shown(self) -> list[Row]:
        rows = self.rows[: self.max_rows]
        return rows[:-1] if rows[-1].is_heading else rows

    @property
    def n_hidden(self) -> int:
        return sum(not row.is_heading for row in self.rows[len(self.shown) :])


@dataclass(frozen=True)
class Picture:
    svg: bytes
    # In inches.
    width: float
    height: float
    # What it shows, for a reader who cannot see it.
    alt: str
    # Rasterising is slow, so it waits until a format needs it.
    rasterise: Callable[[], bytes]

    @cached_property
    def png(self) -> bytes:
        return self.rasterise()

    @property
    def uri(self) -> str:
        return f"data:image/svg+xml;base64,{b64encode(self.svg).decode()}"


@dataclass
class Figure:
    kind: ClassVar = "figure"
    name: str
    title: str
    caption: str
    picture: Picture
    number: int = 0
