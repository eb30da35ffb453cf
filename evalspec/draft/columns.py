"""What each column of a table holds, judged from its first rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import filterfalse, islice

import numpy as np

from evalspec.core.arrays import Floats
from evalspec.core.errors import EvalspecError
from evalspec.data.cells import Cells
from evalspec.data.extract import Extracted
from evalspec.data.fasta import Fasta
from evalspec.data.names import positions
from evalspec.data.numbers import parse_numbers
from evalspec.data.preview import Preview
from evalspec.data.tables import Table
from evalspec.draft.vocabulary import words

# A column with up to this many values holds categories.
FEW_VALUES = 20
_LOOKED_AT = 200
_NUMBER = r"[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?"
_CALL_WITH_NUMBER = rf"[A-Za-z_]+\(({_NUMBER})\)"
# Excel's, and LibreOffice's own.
_SPREADSHEET_ERROR = re.compile(r"#[^\s#]+[!?]|Err:\d{3}")
_MISSING_CODE = re.compile(r"(?![<>≤≥])\D{2,}|-9{2,4}([.,]0*)?")


@dataclass(frozen=True, eq=False)
class Column:
    cells: Cells

    @property
    def name(self) -> str:
        return self.cells.name

    @cached_property
    def words(self) -> str:
        return words(self.name)

    def is_called(self, pattern: str) -> bool:
        return bool(re.fullmatch(pattern, self.words))

    def mentions(self, pattern: str) -> bool:
        return bool(re.search(rf"\b({pattern})\b", self.words))

    @cached_property
    def counts(self) -> dict[str, int]:
        """Of each value that is not missing, the commonest first."""
        found, missing = self.cells.categories(), self.cells.missing_values
        sizes = zip(found.values, found.sizes().tolist(), strict=True)
        return dict(Counter({v: n for v, n in sizes if v.lower() not in missing}).most_common())

    @property
    def n_values(self) -> int:
        return len(self.counts)

    @property
    def n_given(self) -> int:
        return sum(self.counts.values())

    @cached_property
    def examples(self) -> list[str]:
        return list(self.counts)[:: max(1, self.n_values // _LOOKED_AT)]

    def looks_like(self, pattern: str, proportion: float = 1.0) -> bool:
        """Whether that proportion of the examples fit. It stops as soon as too many do not."""
        misfits = filterfalse(re.compile(pattern).fullmatch, self.examples)
        allowed = int((1 - proportion) * len(self.examples))
        return bool(self.examples) and next(islice(misfits, allowed, None), None) is None

    @cached_property
    def missing_codes(self) -> list[str]:
        """What stands for a missing value among numbers, such as n.d., -999 or #DIV/0!."""
        errors = list(filter(_SPREADSHEET_ERROR.fullmatch, self.counts))
        # Among few or whole numbers, a word or a letter is a category, such as the chromosome X.
        many = self.counts if self.n_values > FEW_VALUES else ()
        odd = [value for value in filter(_MISSING_CODE.fullmatch, many) if value not in errors]
        among_negatives = odd and self.looks_like(r"-[1-9]\d+([.,]\d*)?", 0.1)
        odd = [value for value in odd if not (among_negatives and value.startswith("-99"))]
        if len(odd) > 3 or not (odd or errors):
            return []
        numeric = rf"[-+]?[\d.,]+([eE].*)?|{_SPREADSHEET_ERROR.pattern}"
        return odd + errors if self.looks_like(numeric, 0.8) else []

    @cached_property
    def numbers(self) -> Floats | None:
        """NaN for a missing value. None unless every other cell is a number."""
        kept, found = np.arange(len(self.cells)), np.full(len(self.cells), np.nan)
        if self.missing_codes:
            values = self.cells.categories()
            kept = kept[~values.among(self.missing_codes)[values.codes]]
        try:
            found[kept], is_text = parse_numbers(self.cells.take(kept))
        except EvalspecError:
            return None
        return None if is_text.any() else found

    @cached_property
    def has_fractions(self) -> bool:
        return self.numbers is not None and bool(np.nansum(self.numbers % 1))

    @cached_property
    def lists_numbers(self) -> bool:
        return self.numbers is None and self.looks_like(rf"((\.|{_NUMBER})([;&|,]|$))+")

    def lies_within(self, low: float, high: float) -> bool:
        numbers = self.numbers
        return numbers is not None and not ((numbers < low) | (numbers > high)).any()


def read_columns(sample: Preview) -> list[Column]:
    """Those that a spec can name, and those that it can cut from their text."""
    uses = Counter(name.strip() for name in sample.header)
    columns = [Column(Cells(sample, index, values)) for index, values in enumerate(sample.columns)]
    columns = [column for column in columns if column.name and uses[column.name] == 1]
    cut: list[Column] = []
    for column in (column for column in columns if column.numbers is None):
        for name, pattern in _parts(column, isinstance(sample.table, Fasta)):
            name = f"{name}_value" if positions(name, sample.header) else name
            table = Extracted(sample, name, column.cells.column, pattern)
            own = len(sample.header)
            if all(other.name != name for other in cut):
                cut.append(Column(Cells(table, own, table.read([own])[0])))
    return columns + cut


def _parts(column: Column, is_fasta: bool) -> Iterator[tuple[str, str]]:
    """The names and patterns of fields, as in deleterious(0.01), CLNSIG=Benign or a FASTA title."""
    if column.looks_like(_CALL_WITH_NUMBER, 0.8):
        yield column.name, r"\(([^)]+)\)"
        return
    fields: dict[str, list[str]] = {}
    for text in column.examples:
        for key, value in dict(re.findall(r"(?:^|[;|\s])(\w+)=([^;\s]+)", text, re.ASCII)).items():
            fields.setdefault(key, []).append(value)
    common = [key for key, values in fields.items() if len(values) > len(column.examples) / 10]
    for key in common[:50]:
        is_call = re.fullmatch(_CALL_WITH_NUMBER, fields[key][0])
        yield key, rf"\b{key}=" + (r"\w+\(([^)]+)\)" if is_call else r"([^;\s]+)")
    if not fields and column.examples and column.name == "description" and is_fasta:
        yield "label", r"^(\S+)"


def in_full(columns: Sequence[Column], sample: Preview) -> list[Column]:
    """With every row, for what the first rows of a sorted table would hide."""
    if sample.is_whole or not columns:
        return list(columns)
    stored = [c.cells.column for c in columns if c.cells.table is sample]
    arrays = dict(zip(stored, sample.table.read(stored) if stored else [], strict=True))

    def whole(cells: Cells) -> Cells:
        if not isinstance(cells.table, Extracted):
            return Cells(sample.table, cells.column, arrays[cells.column])
        table: Table = replace(cells.table, table=sample.table)
        return Cells(table, cells.column, table.read([cells.column])[0])

    return [Column(whole(column.cells)) for column in columns]


def called(columns: Iterable[Column], pattern: str) -> Column | None:
    return next((column for column in columns if column.is_called(pattern)), None)


def names(columns: Iterable[Column]) -> list[str]:
    return [column.name for column in columns]
