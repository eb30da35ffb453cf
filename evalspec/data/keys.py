"""Ids and join keys: one or more columns as one name for each row."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalspec.core.arrays import Ints, Mask
from evalspec.core.errors import Key, error
from evalspec.core.messages import advise
from evalspec.core.prose import count, quote
from evalspec.data.cells import Cells
from evalspec.data.identifiers import (
    JOINT,
    canonical,
    codes_of,
    is_among,
    is_in,
    is_rounded,
    joined,
    loose,
    match,
    positions,
)
from evalspec.spec.data import SimilarNames

IF_DIFFERENT = advise("If they are different, set `data.similar_names: different`.")


def row_keys(
    columns: Sequence[Cells], parts: Sequence[pa.Array] | None = None, complete: bool = False
) -> pa.Array:
    """As they are spelled. Null where every part is missing, or with `complete` where any is."""
    parts = parts or [cells.text() for cells in columns]
    absent = [
        is_among(part, cells.missing_names) for cells, part in zip(columns, parts, strict=True)
    ]
    missing = np.logical_and.reduce(absent)
    for part, lacking in zip(parts, absent, strict=True) if complete else ():
        # These stand for the empty allele of an indel.
        missing |= lacking & ~is_among(part, ("-", ".")) if lacking.any() else False
    keys = joined(parts)
    return pc.if_else(missing, None, keys) if missing.any() else keys


class StudyKeys:
    """The keys that a join looks for. It is a `selection.Selector`."""

    def __init__(self, keys: pa.Array) -> None:
        self.keys = keys
        self.n_costly = len(keys)

    @property
    def identity(self) -> object:
        return pc.unique(self.keys.drop_null()).sort().to_pylist()

    @cached_property
    def _forms(self) -> pa.Array:
        return loose(canonical(self.keys.drop_null()))

    def numbered(self) -> pa.Array | None:
        return self._forms

    def may_match(self, key: Sequence[pa.Array]) -> Mask:
        offered = joined(key)
        kept = is_in(offered, self.keys).copy()
        if len(rest := np.flatnonzero(~kept)):
            forms = canonical(others := offered.take(rest))
            kept[rest] = is_in(loose(forms), self._forms)
            if not forms.equals(others):
                # One pair of names that differ in letter case alone shows `match` that it matters.
                first = positions(forms, forms)
                pair = np.flatnonzero(pc.not_equal(others, others.take(first)))[:1]
                kept[rest[[*pair, *first[pair]]]] = True
        return kept

    def regions(self) -> dict[str, list[tuple[int, int]]]:
        return {}

    def sequence_name(self, name: str) -> str:
        return name


def show_key(keys: pa.Array, row: int) -> str:
    return quote((keys[row].as_py() or "").replace(JOINT, ":"))


def look_up(keys: pa.Array, among: pa.Array, file: str, similar: SimilarNames, key: Key) -> Ints:
    """Each key's position, or -1. Keys that only may be the same are the spec's to decide."""
    sure, possible = match(keys, among)
    if similar is None and len(unsure := np.flatnonzero(sure != possible)):
        first = int(unsure[0])
        raise error(
            f"in {count(len(unsure), 'row')}, the data and {file} have identifiers that are "
            f"similar but not equal, such as {show_key(keys, first)} and "
            f"{show_key(among, int(possible[first]))}. If these are the same, set "
            f"`data.similar_names: same`. {IF_DIFFERENT}",
            key,
        )
    return possible if similar == "same" else sure


def refuse_repeats(
    keys: pa.Array, cells: Cells, what: str, remedy: str, used: Mask | None = None
) -> None:
    """`used` marks the first row of each key that matters."""
    first = positions(keys, keys)
    repeated = (first >= 0) & (first != np.arange(len(keys)))
    if len(repeats := np.flatnonzero(repeated if used is None else repeated & used[first])):
        row = int(repeats[0])
        raise error(
            f"the {what} {show_key(keys, row)} is also at {cells.place(int(first[row]))} "
            f"({len(repeats):,} of {len(keys):,} rows repeat an earlier one). {remedy}",
            place=cells.place(row),
        )


def refuse_rounded(keys: pa.Array, cells: Cells) -> None:
    """Rounding does harm where it has made several identifiers equal."""
    rounded = is_rounded(keys)
    if rounded.any() and codes_of(keys.filter(rounded)).max() + 1 < rounded.sum():
        raise cells.refuse(
            rounded,
            "is a long number that a spreadsheet has shortened, so different identifiers have "
            "become equal",
            "Export the column again from its source, formatted as text.",
        )
