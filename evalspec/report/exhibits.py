"""Tables and figures as data, which the templates lay out."""

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass, field
from string import ascii_lowercase

from evalspec.report import formats
from evalspec.results.records import Comparison, Drop, Estimate

# A long table costs the PDF seconds and the reader more. The CSV has every row.
MOST_ROWS = 120
ESTIMATES_CSV = "tables/estimates.csv"
COMPARISONS_CSV = "tables/comparisons.csv"
FINDINGS_CSV = "tables/findings.csv"
DROPS_CSV = "tables/drops.csv"
EFFECTS_CSV = "tables/effects.csv"
SETTINGS_CSV = "tables/settings.csv"
GAPS_CSV = "tables/gaps.csv"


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


def value_cell(record: Estimate | Comparison | Drop | None) -> Cell:
    return Cell(formats.point(record), formats.limits(record), record.note) if record else Cell("")


def chance_cell(estimates: Iterable[Estimate | None]) -> Cell:
    """A range, where it differs between the models."""
    known = [e for e in estimates if e and e.chance is not None and e.value is not None]
    levels = sorted(found.chance or 0.0 for found in known)
    places = min(map(formats.decimals, known), default=3)
    ends = dict.fromkeys(formats.number(round(x, places), places) for x in levels[:1] + levels[-1:])
    return Cell(" to ".join(ends), faint=True)


@dataclass(frozen=True)
class Row:
    cells: list[Cell]
    # A heading that spans the table.
    is_heading: bool = False


@dataclass
class Table:
    title: str
    caption: str
    columns: list[str]
    # The first columns hold text and the rest numbers.
    text_columns: int = 1
    # Too many columns for an interval to stand beside its value.
    stacked: bool = False
    csv: str | None = None
    rows: list[Row] = field(default_factory=list)
    n_hidden: int = 0
    notes: dict[str, str] = field(default_factory=dict)

    def add(self, *cells: Cell | str) -> None:
        if self.csv and len(self.rows) >= MOST_ROWS:
            self.n_hidden += 1
            return
        row = Row([Cell(cell) if isinstance(cell, str) else cell for cell in cells])
        self.rows.append(row)
        for cell in row.cells:
            if cell.note and cell.note not in self.notes:
                cycle, letter = divmod(len(self.notes), len(ascii_lowercase))
                self.notes[cell.note] = ascii_lowercase[letter] * (cycle + 1)

    def add_heading(self, text: str, aside: str = "") -> None:
        if not self.csv or len(self.rows) < MOST_ROWS:
            self.rows.append(Row([Cell(text, aside)], is_heading=True))


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    caption: str
    svg: bytes

    @property
    def uri(self) -> str:
        return f"data:image/svg+xml;base64,{b64encode(self.svg).decode()}"
