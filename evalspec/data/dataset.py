"""A task's rows: joined, filtered and put in the order of their ids."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
import pyarrow as pa

from evalspec.core.arrays import Floats, Ints, Mask
from evalspec.core.errors import Key, error
from evalspec.core.messages import Message, advise
from evalspec.core.prose import count, listing, quote
from evalspec.core.threads import Executor
from evalspec.core.weights import rescaled
from evalspec.data import clinvar, where
from evalspec.data.cells import Cells
from evalspec.data.conditions import conditions_of
from evalspec.data.follow_up import check_horizons, read_follow_up
from evalspec.data.identifiers import as_mask, canonical, encode_sorted, similar_codes, sorted_order
from evalspec.data.joins import read_joined
from evalspec.data.keys import IF_DIFFERENT, refuse_rounded, row_keys
from evalspec.data.outcome import mean_outcome, read_outcome
from evalspec.data.provenance import DataProvenance
from evalspec.data.sources import Address, Sources
from evalspec.data.text_order import text_order
from evalspec.data.totals import refuse_totals
from evalspec.data.weights import ZERO_WEIGHT, read_weights
from evalspec.outcomes import Absent, Outcome, supports
from evalspec.results.summaries import Exclusion
from evalspec.spec.files import ColumnName

ROW_NUMBER = "row"
# In bytes. Releasing memory takes time, and so does getting it back.
_WORTH_RELEASING = 150_000_000


@dataclass(frozen=True)
class Imputation:
    """One of the imputations in a stacked table."""

    name: str
    # The table's rows that hold the observations: in each imputation, and before imputation.
    rows: Mapping[str, Ints]
    unimputed: Ints | None
    n_unimputed: int


@dataclass(frozen=True)
class Dataset:
    sources: Sources
    # The cells of every row that was read, and which of those rows are kept.
    all_cells: dict[Address, Cells]
    rows: Ints
    outcome: Outcome
    provenance: DataProvenance
    # One number for the rows that share an id, if there are ids.
    same_id: Ints | None
    # With many outcomes, each one's column by its name. `outcome` is then their mean.
    outcome_columns: Mapping[str, str]
    # One number for the rows whose ids are or may be the same.
    similar_id: Ints | None = None
    missing: Mask | None = None
    imputation: Imputation | None = None

    @property
    def imputation_name(self) -> str | None:
        return self.imputation.name if self.imputation else None

    @property
    def stacked_rows(self) -> list[Ints]:
        """The table's rows that hold the observations, in each imputation."""
        return list(self.imputation.rows.values()) if self.imputation else [self.rows]

    def of_outcome(self, name: str) -> "Dataset":
        """Where this outcome is missing, its y is 0 and `observed` is false."""
        outcome, _ = read_outcome(self.cells(self.outcome_columns[name]), self.sources.data.outcome)
        filled = replace(outcome, y=np.nan_to_num(outcome.y), weight=self.outcome.weight)
        return replace(self, outcome=filled, missing=np.isnan(outcome.y))

    def at_horizon(self, horizon: float) -> "Dataset":
        return replace(self, outcome=self.outcome.at(horizon))

    @property
    def observed(self) -> Mask:
        """The rows that have an outcome, which are all rows unless it is one of many."""
        return np.ones(len(self), np.bool_) if self.missing is None else ~self.missing

    @property
    def y(self) -> Floats:
        return self.outcome.y

    def __len__(self) -> int:
        return len(self.rows)

    def cells(self, column: ColumnName) -> Cells:
        return self.all_cells[self.sources.require(column)].take(self.rows)

    def forget(self, columns: set[Address]) -> None:
        for column in columns:
            del self.all_cells[column]
        release_memory()

    def id_columns(self) -> dict[str, pa.Array]:
        names = self.sources.data.id
        numbered = {ROW_NUMBER: pa.array(self.rows + 1)}
        return {name: self.cells(name).text() for name in names} if names else numbered

    def all_ids(self) -> pa.Array:
        """The id of every row that was read, kept or not."""
        if names := self.sources.data.id:
            return row_keys([self.all_cells[self.sources.require(name)] for name in names])
        return pa.array(np.arange(1, self.provenance.n_read + 1)).cast(pa.large_string())


def release_memory() -> None:
    """Arrow would keep what it has freed for itself, where NumPy cannot use it."""
    if (pool := pa.default_memory_pool()).max_memory() > _WORTH_RELEASING:
        pool.release_unused()


def load_dataset(
    sources: Sources,
    columns: Sequence[ColumnName],
    outcome_columns: Mapping[str, str],
    executor: Executor | None = None,
) -> Dataset:
    provenance = DataProvenance()
    wanted = {sources.require(column) for column in columns}
    cells = read_joined(sources, wanted, provenance, executor or Executor())
    rows = np.arange(provenance.n_read)
    return select_rows(sources, cells, rows, columns, outcome_columns, provenance)


def select_rows(
    sources: Sources,
    cells: dict[Address, Cells],
    rows: Ints,
    columns: Sequence[ColumnName],
    outcome_columns: Mapping[str, str],
    provenance: DataProvenance,
) -> Dataset:
    """Rows that share an id are ordered by their `columns`, from the first."""
    data = sources.data

    def column(name: ColumnName) -> Cells:
        whole = cells[sources.require(name)]
        return whole if len(rows) == len(whole) else whole.take(rows)

    def leave_out(unwanted: Mask, reason: str, key: Key) -> Mask:
        if unwanted.all():
            message = (
                f"no row is left of {provenance.n_read:,}: {reason}. Check this against the table."
            )
            raise error(message, key)
        if unwanted.any():
            provenance.excluded.append(Exclusion(reason=reason, n=int(unwanted.sum())))
        return ~unwanted

    for name, condition in conditions_of(sources, cells).items():
        provenance.warnings += where.absent_values(cells[sources.require(name)], name, condition)
        met = where.meets(column(name), condition)
        rows = rows[leave_out(~met, where.describe(name, condition), ("data", "where", name))]
    if data.outcome.preset and data.outcome.column:
        classes = cells[sources.require(data.outcome.column)]
        for reason, is_out in clinvar.unclassified(classes, data.outcome).items():
            rows = rows[leave_out(is_out[rows], reason, ("data", "outcome"))]

    outcome: Outcome
    if data.outcome.column and data.outcome.time:
        times, statuses = column(data.outcome.time), column(data.outcome.column)
        starts = column(data.outcome.start) if data.outcome.start else None
        outcome, excluded = read_follow_up(times, statuses, starts, data.outcome)
    elif data.outcome.column:
        outcome, excluded = read_outcome(column(data.outcome.column), data.outcome)
    elif not data.outcome.is_given:
        outcome, excluded = Absent(np.zeros(len(rows))), np.zeros(len(rows), np.bool_)
    else:
        outcome = mean_outcome(map(column, outcome_columns.values()), data.outcome, len(rows))
        excluded = np.zeros(len(rows), np.bool_)
    missing = np.isnan(outcome.y)
    unwanted = listing(map(quote, data.outcome.exclude), "or", most=6)
    leave_out(excluded, f"the outcome is {unwanted}", ("data", "outcome"))
    leave_out(missing & ~excluded, "the outcome is missing", ("data", "outcome"))
    if missing.any():
        rows, outcome = rows[~missing], outcome.take(~missing)
    if data.weight:
        weight = read_weights(column(data.weight))
        sampled = leave_out(weight == 0, ZERO_WEIGHT, ("data", "weight"))
        rows, outcome = rows[sampled], replace(outcome, weight=weight).take(sampled)

    same_id = similar_id = None
    if data.id:
        ids = row_keys([column(name) for name in data.id])
        named = leave_out(as_mask(ids.is_null()), "the id is missing", ("data", "id"))
        if not named.all():
            lost = count(int((~named).sum()), "row")
            provenance.warnings.append(
                f"The id is missing in {lost}, excluded from the evaluation."
            )
        refuse_rounded(ids, column(data.id[0]))
        release_memory()
        order = text_order(ids)[: named.sum()]
        ids = ids.take(order)
        release_memory()
        encoded = encode_sorted(canonical(ids))
        # Numbered by their first spellings, so that distinct ids keep their written order.
        same_id = encoded.indices.to_numpy().astype(np.intp, copy=False)
        if len(encoded.dictionary) < len(order):
            # The order of rows that share an id must not depend on their order in the file.
            by_content = sorted_order([same_id, *(column(n).take(order).text() for n in columns)])
            order, same_id = order[by_content], same_id[by_content]
            provenance.warnings.append(
                Message(
                    _repeats(same_id, column(data.id[0]).take(order), "repeat"),
                    "Confidence intervals treat the copies as one cluster.",
                    advise("If they are different observations, add columns to `data.id`."),
                )
            )
        similar_id = same_id
        alike = None if data.similar_names == "different" else similar_codes(encoded.dictionary)
        if alike is not None:
            similar_id = alike[same_id]
            if data.similar_names == "same":
                by_id = np.argsort(similar_id, kind="stable")
                order, same_id = order[by_id], similar_id[by_id]
                similar_id = same_id
            else:
                firsts = order[np.unique(same_id, return_index=True)[1]]
                provenance.warnings.append(
                    Message(
                        _repeats(alike, column(data.id[0]).take(firsts), "resemble"),
                        "They differ only in leading zeros, punctuation, a prefix or a version "
                        "number, and the check for duplicates treats them as equal.",
                        IF_DIFFERENT,
                    )
                )
        del ids, encoded
        release_memory()
        rows, outcome = rows[order], outcome.take(order)
    if outcome.weight is not None:
        outcome = replace(outcome, weight=rescaled(outcome.weight))
    if data.outcome.is_given:
        _refuse_totals(sources, cells, rows, outcome_columns, provenance)
    if len(rows) and (follow_up := outcome.follow_up) is not None:
        key = ("data", "outcome", "horizon")
        provenance.warnings += check_horizons(follow_up, data.outcome.horizon or (), key)
    if not len(rows) or not (outcome.varies() or outcome_columns or not data.outcome.is_given):
        raise error(
            f"all {len(rows):,} rows that are left have the same outcome, and an evaluation needs "
            "at least two different outcomes. Check the outcome's column and lists, and `where`.",
            ("data", "outcome"),
        )
    return Dataset(sources, cells, rows, outcome, provenance, same_id, outcome_columns, similar_id)


def _repeats(codes: Ints, cells: Cells, verb: str) -> str:
    """By their places, since an id may identify a person."""
    first = np.unique(codes, return_index=True)[1][codes]
    later = np.flatnonzero(first != np.arange(len(codes)))
    places = listing(str(cells.place(int(row))) for row in (first[later[0]], later[0]))
    return f"In {count(len(later), 'row')}, the id {verb}s that of another row, as at {places}."


def _refuse_totals(
    sources: Sources,
    cells: dict[Address, Cells],
    kept: Ints,
    outcome_columns: Mapping[str, str],
    provenance: DataProvenance,
) -> None:
    outcome = sources.data.outcome
    address = sources.require(
        outcome.time or outcome.column or next(iter(outcome_columns.values()))
    )
    is_number = not supports(outcome.kind, "classes") or bool(outcome.positive_if)
    # A class may be called "Average".
    columns = [column for at, column in cells.items() if is_number or at != address]
    # The main table's files were read first.
    n_files = sources.n_stacked or 1
    ends = accumulate(read.n_rows or 0 for read in provenance.inputs[:n_files])
    for start, stop in pairwise([0, *ends]):
        refuse_totals(columns, cells[address] if is_number else None, kept, range(start, stop))
