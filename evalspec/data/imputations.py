"""A stacked table of multiple imputations, as one dataset for each, with the same rows in order."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pyarrow as pa

from evalspec.core.arrays import Ints, members
from evalspec.core.errors import Key, error
from evalspec.core.prose import count, quote
from evalspec.core.threads import Executor
from evalspec.data.cells import Cells, natural_order, plain
from evalspec.data.dataset import Dataset, Imputation, load_dataset, select_rows
from evalspec.data.identifiers import as_mask, canonical, codes_of, is_among
from evalspec.data.joins import read_joined
from evalspec.data.keys import row_keys, show_key
from evalspec.data.provenance import DataProvenance
from evalspec.data.sources import Sources
from evalspec.results.summaries import Exclusion
from evalspec.spec.data import STACKING_COLUMNS
from evalspec.spec.files import ColumnName

MAX_IMPUTATIONS = 1000
# As mice and Stata number the data before imputation.
UNIMPUTED = "0"
_KEY: Key = ("data", "imputation")


def load_imputations(
    sources: Sources,
    columns: Sequence[ColumnName],
    outcome_columns: Mapping[str, str],
    executor: Executor,
) -> list[Dataset]:
    """Without `data.imputation`, the one dataset."""
    data, provenance = sources.data, DataProvenance()
    if data.imputation is None:
        numbering = [name for name in STACKING_COLUMNS if name in sources.header]
        dataset = load_dataset(sources, [*columns, *numbering], outcome_columns, executor)
        for name in numbering:
            _refuse_stacked(dataset.cells(name))
        return [dataset]
    cells = read_joined(
        sources, {sources.require(column) for column in columns}, provenance, executor
    )
    ids = row_keys([cells[sources.require(name)] for name in data.id])
    numbers = cells[sources.require(data.imputation)]
    # Spreadsheets leave rows of separators alone.
    is_empty = as_mask(ids.is_null()) & is_among(numbers.text(), ("",))
    if is_empty.any():
        reason = "the row has neither an id nor an imputation"
        provenance.excluded.append(Exclusion(reason=reason, n=int(is_empty.sum())))
    filled = np.flatnonzero(~is_empty)
    copies = {k: filled[rows] for k, rows in rows_by_imputation(numbers.take(filled)).items()}
    unimputed = copies.pop(UNIMPUTED, np.empty(0, np.intp))
    if not 2 <= len(copies) <= MAX_IMPUTATIONS:
        raise error(
            f"this column numbers {count(len(copies), 'imputation')}, and Rubin's rules need from "
            f"2 to {MAX_IMPUTATIONS:,}. Stack the completed tables, and name the column that "
            "numbers them, such as `.imp` or `_mi_m`.",
            _KEY,
        )
    # A missing id has a number too. Such rows are excluded later, and counted.
    person = codes_of(canonical(ids.fill_null("")))
    _require_same_people(copies, person, ids, "Every imputation must hold the same observations.")
    first = next(iter(copies.values()))
    if data.outcome.column:
        outcome = cells[sources.require(data.outcome.column)].take(unimputed)
        known = ~is_among(outcome.text(), outcome.missing_values)
        _require_complete(unimputed[known & ~as_mask(ids.take(unimputed).is_null())], first, person)
    _count_once(provenance, len(filled), len(first), len(unimputed))
    datasets = {
        label: select_rows(
            sources, dict(cells), rows, columns, outcome_columns, deepcopy(provenance)
        )
        for label, rows in copies.items()
    }
    kept = {label: dataset.rows for label, dataset in datasets.items()}
    _require_same_people(
        kept,
        person,
        ids,
        "This is so after the exclusions, since a column under `where`, or an outcome that is "
        "missing or excluded, differs between imputations. Select observations by columns that "
        "were not imputed.",
    )
    before = _counterparts(next(iter(kept.values())), unimputed, person)
    return [
        replace(dataset, imputation=Imputation(label, kept, before, len(unimputed)))
        for label, dataset in datasets.items()
    ]


def _refuse_stacked(cells: Cells) -> None:
    """Analysed as one table, m imputations would pass for m times as many people."""
    if (n := np.count_nonzero(cells.categories().sizes())) > 1:
        raise error(
            f"the column {quote(cells.name)} numbers {n:,} stacked copies of the data, as multiple "
            f"imputation writes them. To pool them by Rubin's rules, set `id` and "
            f"`imputation: {cells.name}`. To analyse one copy, select it with `where`.",
            ("data",),
        )


def rows_by_imputation(cells: Cells) -> dict[str, Ints]:
    """In the order of their numbers, which may be written as 1 or as 1.0."""
    found = cells.categories()
    if (blank := found.among(cells.missing_values)[found.codes]).any():
        remedy = "Give every row its imputation, with 0 for the data before imputation."
        raise cells.refuse(blank, "is not the number of an imputation", remedy)
    names = [plain(value) for value in found.values]
    labels = sorted(set(names), key=natural_order)
    number = {label: k for k, label in enumerate(labels)}
    groups = members(np.array([number[name] for name in names], np.intp)[found.codes])
    return {label: rows for label, rows in zip(labels, groups, strict=False) if len(rows)}


def _require_same_people(copies: Mapping[str, Ints], person: Ints, ids: pa.Array, why: str) -> None:
    (first, rows), *others = copies.items()
    expected = np.bincount(person[rows], minlength=person.max() + 1)
    for label, own in others:
        held = np.bincount(person[own], minlength=len(expected))
        if len(differing := np.flatnonzero(held != expected)):
            one = differing[0]
            raise error(
                f"imputations {first} and {label} hold different people: they differ in "
                f"{count(len(differing), 'id')}, such as "
                f"{show_key(ids, int(np.argmax(person == one)))}, which has "
                f"{count(int(expected[one]), 'row')} in the first and {held[one]:,} in the second. "
                f"{why} Check that `data.id` names a person, and not a row of the stacked table.",
                _KEY,
            )


def _require_complete(unimputed: Ints, imputed: Ints, person: Ints) -> None:
    """Stata's `mlong` style repeats only the incomplete observations, which are a biased sample."""
    if absent := len(np.setdiff1d(person[unimputed], person[imputed])):
        raise error(
            f"the data before imputation (imputation {quote(UNIMPUTED)}) have "
            f"{count(absent, 'id')} with a known outcome that the imputations lack. In Stata, run "
            "`mi convert flong` before saving, so that every imputation is a whole table. If "
            "these people were left out on purpose, remove them from imputation 0 too.",
            _KEY,
        )


def _count_once(provenance: DataProvenance, n_rows: int, n_people: int, n_unimputed: int) -> None:
    """Later exclusions are counted in one imputation, and these account for all other rows."""
    copies = {
        "the row is in the copy of the data before imputation": n_unimputed,
        "the row is a further imputation of an observation, which counts once": (
            n_rows - n_people - n_unimputed
        ),
    }
    provenance.excluded += (Exclusion(reason=r, n=n, copies=True) for r, n in copies.items() if n)
    for number, join in enumerate(provenance.joins):
        if join.matched_by == "key":
            lacking = round(join.n_unmatched * n_people / provenance.n_read)
            counts = {"n_matched": n_people - lacking, "n_unmatched": lacking}
            provenance.joins[number] = join.model_copy(update=counts)


def _counterparts(kept: Ints, unimputed: Ints, person: Ints) -> Ints | None:
    """Each kept observation's row before imputation, if the ids tell which it is."""
    place = np.full(person.max() + 1, -1)
    place[person[unimputed]] = unimputed
    rows: Ints = place[person[kept]]
    return rows if (rows >= 0).all() and len(np.unique(rows)) == len(rows) else None
