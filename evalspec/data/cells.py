"""One column's cells, and their reading as text or as categories."""

import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalspec.core.arrays import Ints, Mask
from evalspec.core.errors import EvalspecError, Place, error
from evalspec.core.prose import quote
from evalspec.data.identifiers import MISSING_WORDS, canonical_names, folded
from evalspec.data.tables import Table
from evalspec.data.typed import as_numbers, value_codes

# Missing in any column. Words such as NA may also be categories, as of continents.
NO_NAME = ("", "-", "?", ".")
NO_VALUE = (*NO_NAME, *MISSING_WORDS)


def plain(value: str) -> str:
    """As a value is matched: in any case, with 1.0 as 1 and 0.50 as 0.5, but not 007 as 7."""
    value = folded(value.strip()).replace("−", "-")
    if match := re.fullmatch(r"\+?(-?\d+)(?:[.,]0*)?", value):
        return match[1]
    if re.fullmatch(r"[-+]?(\d*[.,]\d+(e[-+]?\d\d?)?|\d+e-\d\d?)", value):
        return repr(float(value.replace(",", "."))).removesuffix(".0")
    return value


def natural_order(name: str) -> tuple[bool, int, str]:
    """Numbers first, with 2 before 10."""
    return not name.isdecimal(), len(name) if name.isdecimal() else 0, name


@dataclass(frozen=True)
class Categories:
    """The distinct values, and each row's among them."""

    codes: Ints
    values: list[str]
    # The code behind each value label of Stata or SPSS. A spec may name either.
    value_codes: Mapping[str, float] = field(default_factory=dict)

    def among(self, wanted: Iterable[str]) -> Mask:
        """For each distinct value, whether it is one of `wanted`."""
        keys, wanted = [plain(value) for value in self.values], list(wanted)
        chosen = set(map(plain, wanted))
        found = np.array([key in chosen for key in keys], np.bool_)
        # Where a column holds both 1.1 and 1.10, they are codes, and each matches only itself.
        written = {value.strip() for value in wanted} & set(self.values)
        exact = {plain(value) for value in written if re.fullmatch(r"\d+\.\d*[1-9]0*", value)}
        for index in np.flatnonzero(found) if exact else ():
            found[index] = keys[index] not in exact or self.values[index] in written
        if self.value_codes:
            numbers = as_numbers(chosen)
            found |= np.array([self.value_codes.get(v) in numbers for v in self.values], np.bool_)
        return found

    def sizes(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.values))


@dataclass(frozen=True)
class Cells:
    table: Table
    column: int
    # All of the table's cells, and which of them each row has: -1 where a join found none.
    stored: pa.Array
    records: Ints | None = None

    @property
    def name(self) -> str:
        return self.table.header[self.column].strip()

    @property
    def missing_values(self) -> tuple[str, ...]:
        return (*NO_VALUE, *self.table.keys.missing_in(self.name))

    @property
    def no_names(self) -> tuple[str, ...]:
        """The missing values in a column of categories."""
        return (*NO_NAME, *self.table.keys.missing_in(self.name))

    @property
    def missing_names(self) -> tuple[str, ...]:
        """The missing values in a column of identifiers."""
        names = {name.lower() for name in self.table.keys.not_missing_in(self.name)}
        return (
            *(word for word in NO_VALUE if word not in names),
            *self.table.keys.missing_in(self.name),
        )

    def __len__(self) -> int:
        return len(self.stored if self.records is None else self.records)

    def take(self, rows: Ints) -> "Cells":
        return replace(self, records=rows if self.records is None else self.records[rows])

    def values(self) -> pa.Array:
        if self.records is None:
            return self.stored
        absent = self.records < 0
        return self.stored.take(pa.array(self.records, mask=absent if absent.any() else None))

    def text(self) -> pa.Array:
        """Trimmed, with "" for a missing value in a typed table."""
        values = self.values()
        if pa.types.is_floating(values.type):
            values = pc.if_else(pc.is_nan(values), None, values)
            # pandas turns a column of integers into floats if a value is missing.
            with suppress(pa.ArrowInvalid):
                values = values.cast(pa.int64())
        text = values.cast(pa.large_string()).fill_null("")
        # As signed bytes, all that is not ASCII comes before the space too.
        lowest = np.frombuffer(text.buffers()[2] or b"", np.int8).min(initial=127)
        return text if lowest > ord(" ") else pc.utf8_trim_whitespace(text)

    def as_stored(self, number: float) -> float:
        """At the column's precision, so that 0.1 equals the 0.1 of a float32 column."""
        with np.errstate(over="ignore"):
            return float(np.float32(number)) if pa.types.is_float32(self.stored.type) else number

    def categories(self) -> Categories:
        # Only the distinct cells are made text and trimmed.
        cells = self.values().dictionary_encode(null_encoding="encode")
        encoded = replace(self, stored=cells.dictionary, records=None).text().dictionary_encode()
        of_rows = encoded.indices.take(cells.indices).to_numpy()
        codes = value_codes(self.table, self.name)
        return Categories(of_rows, encoded.dictionary.to_pylist(), codes)

    def place(self, row: int) -> Place:
        record = row if self.records is None else int(self.records[row])
        return self.table.place(record, self.column) if record >= 0 else Place(self.table.name)

    def refuse(self, bad: Mask, complaint: str, remedy: str) -> EvalspecError:
        """An error at the file's first bad cell."""
        rows = np.flatnonzero(bad)
        row = int(rows[0] if self.records is None else rows[np.argmin(self.records[rows])])
        others = (
            f" The same holds for {len(rows) - 1:,} more of its cells." if len(rows) > 1 else ""
        )
        cell = self.take(np.array([row])).text()[0].as_py()
        message = f"{quote(cell)} in column {quote(self.name)} {complaint}.{others} {remedy}"
        return error(message, place=self.place(row))


class Levels(NamedTuple):
    codes: Ints
    # In sorted order: each level's canonical name, and its spelling. Both are "" for missing.
    keys: list[str]
    labels: list[str]


def read_levels(cells: Cells, named: Collection[str] = ()) -> Levels:
    """A word such as NA is a level if it is `named`. So is "none", as of symptoms or smoking."""
    found, kept = cells.categories(), {"none", *map(plain, named)}
    words = [word for word in cells.missing_values if word not in kept]
    missing = found.among([*words, *cells.no_names])
    keys, level = np.unique(
        np.where(missing, "", canonical_names(found.values)), return_inverse=True
    )
    spelled = sorted(zip(found.values, level.tolist(), strict=True), reverse=True)
    first = {number: value for value, number in spelled}
    labels = [first[number] if key else "" for number, key in enumerate(keys)]
    return Levels(level[found.codes], keys.tolist(), labels)
