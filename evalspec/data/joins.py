"""Joins further tables to the main one: at most one value of each column for each row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalspec.core.arrays import Floats, Ints
from evalspec.core.errors import Key, Place, error
from evalspec.core.prose import count
from evalspec.core.threads import Executor
from evalspec.data import clinvar, where
from evalspec.data.builds import build_at_top, build_column, declared_build
from evalspec.data.cells import Cells
from evalspec.data.conditions import candidate_rows, implied_columns
from evalspec.data.consequences import as_cell
from evalspec.data.delimited import Delimited
from evalspec.data.identifiers import as_text, canonical, codes_of, joined, positions
from evalspec.data.keys import (
    StudyKeys,
    look_up,
    refuse_repeats,
    refuse_rounded,
    row_keys,
    show_key,
)
from evalspec.data.lists import holds_numbers, reduced
from evalspec.data.numbers import parse_numbers, read_numbers
from evalspec.data.provenance import DataProvenance
from evalspec.data.selection import Selected, Selector, selecting
from evalspec.data.sources import Address, Sources, files_of, read_table, require_column
from evalspec.data.tables import Table
from evalspec.data.typed import value_codes
from evalspec.data.variant_join import StudyVariants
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
    sources: Sources, wanted: set[Address], provenance: DataProvenance, executor: Executor
) -> dict[Address, Cells]:
    cells: dict[Address, Cells] = {}
    wanted = wanted | implied_columns(sources)
    by_variant = any(join.variant for join in sources.data.join)
    for number, table in enumerate(sources.tables):
        columns = sorted(position for source, position in wanted if source == number)
        if number:
            own = _Join(sources, number, cells, provenance, executor).read(columns)
        else:
            if by_variant and (stated := build_column(table)) is not None:
                columns.append(stated)
            # Even a main table that gives no column gives the rows.
            own = read_table(table, columns or [0], ("data",), provenance)
            provenance.n_read = len(next(iter(own.values())))
            if not provenance.n_read:
                raise error("the table has a header and no rows. Check the file.", ("data", "path"))
        cells |= {(number, position): column for position, column in own.items()}
    return cells


@dataclass
class _Join:
    sources: Sources
    number: int
    earlier: Mapping[Address, Cells]
    provenance: DataProvenance
    executor: Executor

    def __post_init__(self) -> None:
        self.table = self.sources.tables[self.number]
        self.spec = self.sources.data.join[self.number - 1]
        self.at: Key = ("data", "join", self.number - 1)
        self.file_key = self.sources.join_key(self.number)
        self.left = [self.earlier[address] for address in self.sources.study_key(self.number)]

    def read(self, columns: list[int]) -> dict[int, Cells]:
        own, matches = (self._by_variant if self.spec.variant else self._by_key)(columns)
        renamed = {position: name for name, position in self.sources.renamed(self.number).items()}
        header = [renamed.get(p, name) for p, name in enumerate(self.table.header)]
        return {
            p: replace(
                _at(own[p], matches),
                table=_Renamed(own[p].table, header) if p in renamed else own[p].table,
            )
            for p in columns
        }

    def _rows(self, columns: list[int], selector: Selector) -> dict[int, Cells]:
        """At least those that may match and meet the join's conditions."""
        conditions = {n: require_column(n, self.table, self.at) for n in self.spec.where or ()}
        table = selecting(self.table, self.file_key, selector, self.executor)
        read = [*columns, *self.file_key, *conditions.values()]
        own = read_table(table, read, self.at, self.provenance)
        if not len(own[self.file_key[0]]):
            return own
        is_whole = not any(isinstance(file, Selected) for file in files_of(table))
        for name, condition in (self.spec.where or {}).items():
            if is_whole:
                cells = own[conditions[name]]
                self.provenance.warnings += where.absent_values(cells, name, condition)
            own = _meeting(own, conditions[name], condition, (*self.at, "where", name))
        # A long table is usually narrowed by a condition, which every row that is kept must meet.
        for name, condition in self.sources.data.where.items():
            source, position = self.sources.require(name)
            if source == self.number and condition.one_of:
                named = row_keys([own[position] for position in self.file_key]).drop_null()
                if codes_of(named).max(initial=-1) + 1 < len(named):
                    own = _meeting(own, position, condition, ("data", "where", name))
        return own

    def _by_key(self, columns: list[int]) -> tuple[dict[int, Cells], Ints]:
        how, at = self.spec.reduce, (*self.at, "key")
        keys = row_keys(self.left, complete=True)
        refuse_rounded(keys, self.left[0])
        own = self._rows(columns, StudyKeys(keys))
        right = [own[position] for position in self.file_key]
        offered = row_keys(right, complete=True)
        if how:
            keys, offered = canonical(keys), canonical(offered)
        matches = look_up(keys, offered, self.table.name, self.sources.data.similar_names, at)
        self._count(matches, keys, offered)

        used = np.bincount(matches[matches >= 0], minlength=len(offered)) > 0
        if how:
            first = positions(offered, offered)
            rows = np.flatnonzero((first >= 0) & used[first])
            if how == "sum":
                _refuse_partial_sums(first[rows], offered, self.at)
            own = {p: _combined(own[p], rows, first[rows], how) for p in columns}
        else:
            refuse_repeats(offered, right[0], "key", _ONE_ROW_EACH, used)
        return own, matches

    def _count(self, matches: Ints, keys: pa.Array, offered: pa.Array) -> None:
        unmatched, file = int((matches < 0).sum()), self.table.name
        if unmatched == len(keys):
            if not len(offered) and isinstance(self.table, Delimited):
                top = next(self.table.batches(self.file_key), None)
                offered = joined(top.columns) if top else offered
            theirs = f", and that table's like {show_key(offered, 0)}" if len(offered) else ""
            raise error(
                f"no row finds its key in {file}: the data's keys look like {show_key(keys, 0)}"
                f"{theirs}. Spell them alike.",
                (*self.at, "key"),
            )
        if unmatched:
            keyless = f", of which {keys.null_count:,} have a missing key" * bool(keys.null_count)
            self.provenance.warnings.append(
                f"{unmatched:,} of {len(keys):,} rows have no match in {file}{keyless}."
            )
        self.provenance.joins.append(
            JoinSummary(file=file, n_matched=len(keys) - unmatched, n_unmatched=unmatched)
        )

    def _by_variant(self, columns: list[int]) -> tuple[dict[int, Cells], Ints]:
        file, n_rows = self.table.name, self.provenance.n_read
        rows = candidate_rows(self.sources, self.earlier, n_rows)
        study = StudyVariants(
            [cells.take(rows) for cells in self.left],
            len(self.file_key) == 1,
            (*self.at, "variant"),
        )
        own = self._rows_of_one_build(columns, study, rows)
        offered = study.keys_of([own[p] for p in self.file_key], file, self.provenance.warnings)
        matches, readable = np.full(n_rows, -1), np.zeros(n_rows, np.bool_)
        matches[rows], readable[rows] = positions(study.keys, offered), study.loci.known
        if (matches < 0).all():
            raise study.no_match(file)
        self.provenance.variant_matches[len(self.provenance.joins)] = readable, matches >= 0
        # `plan.coverage` counts the matches, once it is known which rows are included.
        self.provenance.joins.append(JoinSummary(file=file, n_matched=0, n_unmatched=0))

        first = positions(offered, offered)
        used = np.flatnonzero(np.isin(first, matches[matches >= 0]))
        own = {p: _listed(own[p].take(used), first[used], self.spec.reduce) for p in columns}
        return own, np.where(matches < 0, -1, np.searchsorted(np.unique(first[used]), matches))

    def _rows_of_one_build(
        self, columns: list[int], study: StudyVariants, rows: Ints
    ) -> dict[int, Cells]:
        if study.by_protein:
            return self._rows(columns, study)
        ours_at, theirs_at = build_column(self.sources.tables[0]), build_column(self.table)
        stated = None if ours_at is None else self.earlier[0, ours_at].take(rows)
        ours = declared_build(study.columns, stated)
        assembly = clinvar.assembly_column(self.table.header)
        if assembly is None:
            # Before a file of many gigabytes is read.
            study.check_builds(ours, build_at_top(self.table, self.file_key), self.table.name)
        own = self._rows(columns + [p for p in (theirs_at, assembly) if p is not None], study)
        build = ours.name if ours else clinvar.DEFAULT_ASSEMBLY
        if assembly is not None and (condition := clinvar.one_assembly(own[assembly], build)):
            own = _meeting(own, assembly, condition, self.at)
        stated = None if theirs_at is None else own[theirs_at]
        theirs = declared_build([own[p] for p in self.file_key], stated)
        study.check_builds(ours, theirs, self.table.name)
        return own


def _listed(cells: Cells, first: Ints, how: str | None) -> Cells:
    """One cell for each variant. Where its transcripts differ, that lists their values.

    A model's `reduce` can then take the maximum of one score and the minimum of another.
    """
    order = np.argsort(first, kind="stable")
    starts = np.flatnonzero(np.diff(first[order], prepend=-1))
    one = cells.take(order[starts])
    text = cells.text().take(order)
    if len(starts) < len(order):
        values, ends = text.to_pylist(), [*starts[1:].tolist(), len(order)]
        missing = {value.lower() for value in cells.missing_values}
        text = as_text(
            as_cell(sorted(value for value in values[start:end] if value.lower() not in missing))
            if end > start + 1
            else values[start]
            for start, end in zip(starts.tolist(), ends, strict=True)
        )
        one = _with_values(one, text)
    has_lists = pc.any(pc.match_substring_regex(text, "[;&|]")).as_py()
    if how and has_lists and holds_numbers(one):
        return _with_values(one, pa.array(reduced([one], how)))
    return one


def _with_values(cells: Cells, values: pa.Array) -> Cells:
    """Each at the place of the cell that it replaces."""
    sources = np.full(len(cells.stored), -1)
    sources[cells.records] = np.arange(len(values))
    return replace(cells, stored=values.take(pa.array(sources, mask=sources < 0)))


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
