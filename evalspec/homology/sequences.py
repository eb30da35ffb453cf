"""Each row's sequence: from its own cell, or by its name from a FASTA file."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evalspec.core.arrays import Ints
from evalspec.core.errors import Key, error
from evalspec.core.prose import quote
from evalspec.data.cells import NO_VALUE, Cells
from evalspec.data.fasta import Fasta
from evalspec.data.identifiers import as_text, match, short_names
from evalspec.data.provenance import DataProvenance
from evalspec.data.sources import read_table
from evalspec.data.tables import format_of
from evalspec.homology.definition import Alphabet
from evalspec.homology.letters import BadSequence, normalise
from evalspec.spec.files import File


class Sequences(NamedTuple):
    texts: list[str]
    alphabet: Alphabet
    # Each row's place in `texts`, or -1.
    of_rows: Ints


def distinct_values(cells: Cells, also_missing: Sequence[str] = ()) -> tuple[list[str], Ints]:
    """Sorted, and without missing values, for which a row has -1."""
    found = cells.categories()
    missing = {word.casefold() for word in (*also_missing, *cells.missing_names)}
    values = sorted(value for value in found.values if value.casefold() not in missing)
    number = {value: index for index, value in enumerate(values)}
    return values, np.array([number.get(value, -1) for value in found.values])[found.codes]


def from_cells(cells: Cells, alphabet: Alphabet | None) -> Sequences:
    # NA and NAN are missing values, though their letters are those of residues.
    values, codes = distinct_values(cells, NO_VALUE)
    try:
        return Sequences(*normalise(values, alphabet), codes)
    except BadSequence as bad:
        remedy = f"{bad.remedy} If the column holds names, give their `fasta`."
        raise cells.refuse(codes == bad.index, bad.complaint, remedy) from None


def from_fasta(
    names: Cells,
    file: File,
    alphabet: Alphabet | None,
    folder: Path,
    key: Key,
    provenance: DataProvenance,
) -> Sequences:
    format_of(folder, file.path, file, key)
    table = Fasta(folder / file.path, file.path, file)
    cells = read_table(table, [0, 2], key, provenance)
    ids, texts = cells[0].text().to_pylist(), cells[2].text().to_pylist()
    values, codes = distinct_values(names)
    records = _look_up(values, ids, texts, table)
    if (absent := np.append(records < 0, False)[codes]).any():
        example = f", whose names look like {quote(ids[0])}" if ids else ""
        remedy = "Add its sequence, or leave the row out with `where`."
        raise names.refuse(absent, f"is not in {file.path}{example}", remedy)
    try:
        return Sequences(*normalise([texts[record] for record in records], alphabet), codes)
    except BadSequence as bad:
        record = int(records[bad.index])
        message = f"the sequence {quote(ids[record])} {bad.complaint}. {bad.remedy}"
        raise error(message, place=table.place(record, 2)) from None


def _look_up(names: Sequence[str], ids: Sequence[str], texts: Sequence[str], table: Fasta) -> Ints:
    """Each name's record, or -1. An exact match wins, as chains 1abcA and 1abca differ."""
    exact: dict[str, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for record, name in enumerate(ids):
        exact.setdefault(name, []).append(record)
        for alias in short_names(name):
            loose.setdefault(alias, []).append(record)
    found = []
    for name, at in zip(names, match(as_text(names), as_text(ids)).sure.tolist(), strict=True):
        first, *others = exact[ids[at]] if at >= 0 else loose.get(name.casefold()) or [-1]
        if other := next((record for record in others if texts[record] != texts[first]), None):
            raise error(
                f"{quote(name)} also names another sequence, at {table.place(first, 0)}. Keep one.",
                place=table.place(other, 0),
            )
        found.append(first)
    return np.array(found, np.intp)
