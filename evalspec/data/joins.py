"""Joins further tables to the main one: at most one value of each column for each row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from evalspec.core.arrays import Floats, Ints
from evalspec.core.errors import Key, Place, error
from evalspec.core.prose import count
from evalspec.data import where
from evalspec.data.cells import Cells
from evalspec.data.identifiers import canonical, codes_of, positions
from evalspec.data.keys import look_up, refuse_repeats, refuse_rounded, row_keys, show_key
from evalspec.data.lists import reduced
from evalspec.data.numbers import parse_numbers, read_numbers
from evalspec.data.provenance import DataProvenance
from evalspec.data.sources import Address, Sources, read_table, require_column
from evalspec.data.tables import Table
from evalspec.data.typed import value_codes
from evalspec.results.summaries import JoinSummary
from evalspec.spec.data import Condition

_ONE_ROW_EACH = (
    "A join takes one row for each key. Choose among the rows with `where` on the join, add "
    "columns to its `key`, or combine them with `reduce` (max, min, mean, median or sum)."
)


@dataclass
class _Renamed:
    """A table whose columns have the study's names."""

    table: Table
    header: list[str]

    def __post_init__(self) -> None:
        self.name, keys = self.table.name, self.table.keys
        # What is declared for a column holds under either of its names.
        names = list(zip(self.header, self.table.header, strict=True))
        declared = {"missing": keys.missing_in, "not_missing": keys.not_missing_in}
        self.keys = keys.model_copy(
            update={
                key: {new: [*of(new), *of(old)] for new, old in names}
                for key, of in declared.items()
                if isinstance(getattr(keys, key), dict)
            }
        )
        self.decimal_commas = self.table.decimal_commas

    @property
    def value_codes(self) -> dict[str, dict[str, float]]:
        names = zip(self.header, self.table.header, strict=True)
        return {new: value_codes(self.table, old) for new, old in names}

    def read(self, columns: Sequence[int]) -> list[pa.Array]:
        return self.table.read(columns)

    def place(self, record: int, column: int) -> Place:
        return self.table.place(record, column)


def read_joined(
    sources: Sources, wanted: set[Address], provenance: DataProvenance
) -> dict[Address, Cells]:
    cells: dict[Address, Cells] = {}
    for number, table in enumerate(sources.tables):
        columns = sorted(position for source, position in wanted if source == number)
        if number:
            own = _join(sources, number, columns, cells, provenance)
        else:
            # Even a main table that gives no column gives the rows.
            own = read_table(table, columns or [0], ("data",), provenance)
            provenance.n_read = len(next(iter(own.values())))
        cells |= {(number, position): column for position, column in own.items()}
    return cells


def _join(
    sources: Sources,
    number: int,
    columns: list[int],
    earlier: Mapping[Address, Cells],
    provenance: DataProvenance,
) -> dict[int, Cells]:
    table, join = sources.tables[number], sources.data.join[number - 1]
    key: Key = ("data", "join", number - 1)
    own_key = sources.join_key(number)
    conditions = {name: require_column(name, table, key) for name in join.where or ()}
    own = read_table(table, [*columns, *own_key, *conditions.values()], key, provenance)
    for name, condition in (join.where or {}).items():
        provenance.warnings += where.absent_values(own[conditions[name]], name, condition)
        own = _meeting(own, conditions[name], condition, (*key, "where", name))
    # A long table is usually narrowed by a condition, which every row that is kept must meet.
    for name, condition in sources.data.where.items():
        source, position = sources.require(name)
        if source == number and condition.one_of:
            named = row_keys([own[position] for position in own_key]).drop_null()
            if codes_of(named).max(initial=-1) + 1 < len(named):
                own = _meeting(own, position, condition, ("data", "where", name))

    left = [earlier[sources.require(name, before=number)] for name in join.key_names]
    right = [own[position] for position in own_key]
    keys, offered = row_keys(left, complete=True), row_keys(right, complete=True)
    refuse_rounded(keys, left[0])
    if join.reduce:
        keys, offered = canonical(keys), canonical(offered)
    matches = look_up(keys, offered, table.name, sources.data.similar_names, (*key, "key"))
    _count(matches, keys, offered, table.name, key, provenance)

    used = np.bincount(matches[matches >= 0], minlength=len(offered)) > 0
    if join.reduce:
        first = positions(offered, offered)
        rows = np.flatnonzero((first >= 0) & used[first])
        if join.reduce == "sum":
            _refuse_partial_sums(first[rows], offered, key)
        own = {p: _combined(own[p], rows, first[rows], join.reduce) for p in columns}
    else:
        refuse_repeats(offered, right[0], "key", _ONE_ROW_EACH, used)
    renamed = {position: name for name, position in sources.renamed(number).items()}
    named_table = _Renamed(table, [renamed.get(p, name) for p, name in enumerate(table.header)])
    return {
        p: replace(_at(own[p], matches), table=named_table if p in renamed else table)
        for p in columns
    }


def _at(cells: Cells, matches: Ints) -> Cells:
    records = matches if cells.records is None else np.append(cells.records, -1)[matches]
    return replace(cells, records=records)


def _meeting(
    own: dict[int, Cells], position: int, condition: Condition, key: Key
) -> dict[int, Cells]:
    cells = own[position]
    if not len(kept := np.flatnonzero(where.meets(cells, condition))):
        raise error(
            f"no row of {cells.table.name} meets the condition that "
            f"{where.describe(cells.name, condition)}. Check it against the table.",
            key,
        )
    return {position: column.take(kept) for position, column in own.items()}


def _count(
    matches: Ints,
    keys: pa.Array,
    offered: pa.Array,
    file: str,
    key: Key,
    provenance: DataProvenance,
) -> None:
    unmatched = int((matches < 0).sum())
    if unmatched and unmatched == len(keys):
        theirs = f", and that table's like {show_key(offered, 0)}" if len(offered) else ""
        raise error(
            f"no row finds its key in {file}: the data's keys look like {show_key(keys, 0)}"
            f"{theirs}. Spell them alike.",
            (*key, "key"),
        )
    if unmatched:
        keyless = f", of which {keys.null_count:,} have a missing key" * bool(keys.null_count)
        provenance.warnings.append(
            f"{unmatched:,} of {len(keys):,} rows have no match in {file}{keyless}."
        )
    provenance.joins.append(
        JoinSummary(file=file, n_matched=len(keys) - unmatched, n_unmatched=unmatched)
    )


def _refuse_partial_sums(first: Ints, offered: pa.Array, key: Key) -> None:
    """A person who is absent from one chromosome's file would get a plausible, wrong score."""
    sizes = np.bincount(first)
    if len(short := np.flatnonzero((sizes > 0) & (sizes < sizes.max()))):
        raise error(
            f"the key {show_key(offered, int(short[0]))} has {count(int(sizes[short[0]]), 'row')} "
            f"where others have {sizes.max():,}, so the sums would not be comparable. Add the "
            "missing rows, with 0 where there is nothing to add.",
            (*key, "reduce"),
        )


def _combined(cells: Cells, rows: Ints, first: Ints, how: str) -> Cells:
    """One value for each key, in its first row. Text must agree among the rows of a key."""
    import pandas as pd  # slow to import

    some = cells.take(rows)
    if how != "sum" and some.text().equals(cells.take(first).text()):
        return cells
    if how == "sum":
        if parse_numbers(some)[1].any() and some.text().equals(cells.take(first).text()):
            return cells
        numbers = read_numbers(some)
    else:
        numbers = reduced([some], how)
    # In ascending order, so that rounding does not depend on the order of the rows.
    order = np.argsort(numbers)
    each = pd.Series(numbers[order]).groupby(first[order]).agg(how)
    values: Floats = np.full(len(cells.stored), np.nan)
    records = np.arange(len(cells)) if cells.records is None else cells.records
    values[records[each.index.to_numpy()]] = each.to_numpy()
    if how == "sum":
        values[records[first[np.isnan(numbers)]]] = np.nan
    return replace(cells, stored=pa.array(values))
