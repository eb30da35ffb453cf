"""The position axis: rows are related when they change the same residue."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from evalspec.axes.axis import BoundAxis
from evalspec.axes.relation import Relation
from evalspec.core.arrays import Ints, Mask
from evalspec.data.cells import Categories, Cells, plain
from evalspec.data.identifiers import ONE_LETTER, as_text, canonical, loose, positions

WILD_TYPE = ("wt", "_wt", "wildtype", "wild type", "wild_type", "wild-type", "p.=", "=", "_sy")
_RESIDUE = "[a-z]{3}|[a-z*]"
_CHANGE = re.compile(
    rf"({_RESIDUE})?(-?\d{{1,9}})(?:[_-](?:{_RESIDUE})?(\d{{1,9}}))?"
    r"([a-z*=_?-]+|[a-z*]*(?:fs|ext|ins)[a-z*\d?-]*)?"
)
# As VEP, ClinVar and ANNOVAR write it: ENSP00000269305.4:p.Arg175His.
_PROTEIN = re.compile(
    r"^([a-z][\w.-]{3,40})(?:\([\w.-]{1,40}\))?(?::[^\s,;]{0,200}?)?(?::| \()(?=p\.)"
)
_WORD = re.compile("|".join(["del", "ins", "dup", "ext", "fs", "stop", "xaa", *ONE_LETTER, "x"]))
_SHORT = ONE_LETTER | {"x": "*", "stop": "*"}
MAX_RANGE = 10_000
MAX_CHANGE_LENGTH = 2000


class Change(NamedTuple):
    first: int
    last: int
    # Empty if only the position is given.
    new: str


def parse_mutant(text: str) -> frozenset[Change] | None:
    """A residue that stays as it was is no change, so F10F:W38V is W38V."""
    text, changes = _split_protein(text)[1].replace("%3d", "="), set()
    # VEP writes residue 30 of a protein of 700 as 30/700.
    text = re.sub(r"^(\d+)\.0$|^(\d+(?:-\d+)?)/\d+$", r"\1\2", text)
    if re.search(r",0\d", text):
        return None
    for part in filter(None, re.split(r"[:,;+/|\s]+", re.sub(r"p\.|[\[\]()]", "", text))):
        if len(part) > MAX_CHANGE_LENGTH or not (match := _CHANGE.fullmatch(part)):
            return None
        old, new = (
            _WORD.sub(lambda word: _SHORT.get(word[0], word[0]), side or "")
            for side in (match[1], match[4])
        )
        first, last = int(match[2]), int(match[3] or match[2])
        if not 0 <= last - first <= MAX_RANGE:
            return None
        if new != "=" and (new != old or not new):
            changes.add(Change(first, last, new))
    return frozenset(changes)


def _split_protein(text: str) -> tuple[str, str]:
    """The name of the protein, if the text has one, and the changes."""
    text = text.casefold()
    match = _PROTEIN.match(text)
    if not match or re.fullmatch(r"p\..*|[a-z]\d+[a-z]", match[1]):
        return "", text
    return match[1], text[match.end() :]


def _named_proteins(cells: Cells, found: Categories, changed: Mask) -> Relation | None:
    """The proteins that the mutants themselves name, if there are several."""
    names = [_split_protein(value)[0] for value in found.values]
    forms = loose(canonical(as_text(names)))
    held = set(forms.filter(changed).to_pylist())
    if len(held - {""}) < 2:
        return None
    if "" in held or len({re.sub(r"\d", "", form) for form in held}) > 1:
        raise cells.refuse(
            np.array(list(map(bool, names)))[found.codes],
            "names one of several proteins, which are not all given by one kind of accession",
            "Set the axis's `protein` to a column that names each row's protein.",
        )
    proteins = pa.array(sorted(held), forms.type)
    return Relation.of_codes(positions(forms, proteins)[found.codes], proteins.to_pylist())


def position_axis(cells: Cells, proteins: Relation | None) -> BoundAxis:
    found = cells.categories()
    missing, wild = found.among(cells.missing_values), found.among(WILD_TYPE)
    parsed = [
        frozenset() if no else parse_mutant(v)
        for v, no in zip(found.values, missing | wild, strict=True)
    ]
    if (bad := np.array([changes is None for changes in parsed])).any():
        remedy = "Write a residue number, or mutants such as A1P, A1P:D2N or p.Ala1Pro."
        raise cells.refuse(bad[found.codes], "is not a residue position or a mutant", remedy)
    mutants = [changes or frozenset() for changes in parsed]

    protein: Ints = np.zeros(len(cells), np.intp)
    prefixes = [""]
    if named := proteins or _named_proteins(cells, found, ~(missing | wild)):
        # Names that may be the same are one protein.
        first = np.arange(len(named.names) + 1)
        first[named.links[1] + 1] = named.links[0] + 1
        protein = first[named.key_of_rows() + 1]
        prefixes = ["", *(f"{name} " for name in named.names)]
    pairs, codes = np.unique(protein * len(mutants) + found.codes, return_inverse=True)
    values = [divmod(pair, len(mutants)) for pair in pairs.tolist()]
    touched = [
        {(line, at) for change in mutants[value] for at in range(change.first, change.last + 1)}
        for line, value in values
    ]
    residues = sorted(set().union(*touched))
    number = {residue: index for index, residue in enumerate(residues)}
    held = [sorted(number[residue] for residue in some) for some in touched]
    relation = Relation.of_values(codes, held, [f"{prefixes[line]}{at}" for line, at in residues])

    variants: dict[object, int] = {}
    identity = [
        variants.setdefault((line, mutants[value]), len(variants))
        if not missing[value] and all(change.new for change in mutants[value])
        else -1
        for line, value in values
    ]
    lines = np.array([line for line, _ in residues], np.intp)
    return BoundAxis(
        "they change the same residue",
        relation,
        plain,
        relation,
        lines,
        identity=np.array(identity)[codes],
    )
