"""The kinship axis: rows are related when they are of one person, or of relatives."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalspec.axes.axis import BoundAxis
from evalspec.axes.group import named_groups
from evalspec.axes.relation import Relation, components
from evalspec.core.arrays import Floats, Ints, Mask
from evalspec.core.errors import Key, error
from evalspec.core.messages import Message, advise, join_notes
from evalspec.core.prose import count, listing, quote
from evalspec.data.cells import Cells
from evalspec.data.dataset import Dataset
from evalspec.data.identifiers import (
    JOINT,
    as_mask,
    as_text,
    canonical,
    codes_of,
    is_among,
    joined,
    match,
)
from evalspec.data.keys import IF_DIFFERENT, row_keys, show_key
from evalspec.data.names import find_column, loose
from evalspec.data.numbers import read_numbers
from evalspec.data.sources import read_table
from evalspec.data.tables import open_table
from evalspec.spec.axes import KinshipAxis
from evalspec.spec.files import File

# The least kinship coefficient of each degree, from Manichaikul et al. 2010.
CUTOFFS = (0.354, 0.177, 0.0884, 0.0442)
_DEGREES = (
    "duplicates or identical twins",
    *(f"relatives up to the {d} degree" for d in ("first", "second", "third")),
)
_PEOPLE = (("IID1", "IID2"), ("ID1", "ID2"))
_FAMILIES = (("FID1", "FID2"), ("FID", "FID"))
# The columns that measure kinship, and what makes each a kinship coefficient.
_MEASURES = {"Kinship": 1.0, "PI_HAT": 0.5, "PropIBD": 0.5}
_NAME_FAMILY = "Set the axis's `family` to the data's column of family IDs."


@dataclass(frozen=True)
class _Pairs:
    """Canonical names, two to a pair. The family is null where the table has none."""

    people: pa.Array
    families: pa.Array
    kinship: Floats
    # KING writes the pairs within a family to one file (.kin), and the others to another (.kin0).
    between_families: bool


def kinship_axis(axis: KinshipAxis, dataset: Dataset, folder: Path, key: Key) -> BoundAxis:
    cells, data = dataset.cells(axis.column), dataset.sources.data
    named = axis.family or next((name for name in data.id if loose(name) == "fid"), None)
    families = dataset.cells(named) if named else None
    read = [_read_pairs(file, dataset, folder, (*key, *at)) for at, file in axis.files.items()]
    listed = pa.concat_arrays([pairs.people for pairs in read])
    family = pa.concat_arrays([pairs.families for pairs in read])
    kinship = np.concatenate([pairs.kinship for pairs in read])

    # A cell names one person, so no separator is looked for.
    people = named_groups([cells], data.similar_names, dataset.provenance.warnings, separator=JOINT)
    repeated = _in_several_families(listed, family)
    known = canonical(as_text(people.names))
    ours = canonical(families.text()) if families else None
    ambiguous = repeated.filter(match(repeated, known).possible >= 0)
    if ours is not None and len(_in_several_families(canonical(row_keys([cells])), ours)):
        if family.null_count:
            raise error(
                f"a name in column {quote(axis.column)} occurs in several families, and the pairs "
                "have no family IDs to tell these people apart. Give pairs with FID1 and FID2.",
                (*key, "pairs"),
            )
        ambiguous = known
    if len(ambiguous):
        if ours is None or family.null_count:
            raise error(
                f"the pairs list the individual ID {show_key(ambiguous, 0)} under several family "
                f"IDs, so it does not identify a person. {_NAME_FAMILY}",
                (*key, "column"),
            )
        listed = joined([family, listed])
        encoded = joined([ours, canonical(row_keys([cells]))]).dictionary_encode()
        known = encoded.dictionary.sort()
        people = Relation.of_codes(
            match(encoded.dictionary.take(encoded.indices), known).sure,
            [name.replace(JOINT, ":") for name in known.to_pylist()],
        )

    n, person = len(known), _numbers(listed, known, dataset, key)
    pairs = person.reshape(-1, 2).T
    assessed = np.bincount(pairs[:, ~np.isnan(kinship)].ravel(), minlength=n)[:n] > 0
    links, notes = [pairs[:, kinship >= CUTOFFS[axis.degree]]], list[str]()
    consistent = len(ambiguous) or not len(repeated)
    if consistent and all(pairs.between_families for pairs in read):
        if ours is not None:
            links.append(_within(people.keys, ours.take(people.rows)))
        elif not assessed.all() and not family.equals(listed) and _is_family(family).any():
            raise error(
                "KING's .kin0 file holds only pairs from different families, and "
                f"{count(int((~assessed).sum()), 'person')} of the data cannot be placed in a "
                "family from it. Add the .kin file to `pairs`, or set `family` to the data's "
                "column of family IDs.",
                (*key, "pairs"),
            )
        links.append(_within(person, family))
        if any(part.size for part in links[1:]):
            notes.append(
                Message(
                    "The table has no pairs within families, so people with the same family ID "
                    "were treated as relatives.",
                    advise("To use their measured kinship, add KING's .kin file to `pairs`."),
                )
            )
    if not assessed.all():
        notes.insert(
            0,
            f"{np.count_nonzero(~assessed):,} of {n:,} people are in no pair of the kinship table, "
            "and were assumed to have no other relatives.",
        )
    n_known = max(n, int(person.max(initial=0)) + 1)
    relation = _with_relatives(people, np.hstack([people.links, *links]), n_known)
    dropped = {"whose relative is kept": _relatives(people, relation)} if axis.keep == "one" else {}
    return BoundAxis(
        f"they are of one person, or of {_DEGREES[axis.degree]}",
        relation,
        dropped=dropped,
        note=join_notes(*notes),
    )


def _numbers(listed: pa.Array, known: pa.Array, dataset: Dataset, key: Key) -> Ints:
    """Each person's position among the known. Those who are not in the data follow them."""
    encoded = listed.dictionary_encode()
    names, similar = encoded.dictionary, dataset.sources.data.similar_names
    sure, possible = match(names, known)
    found = (sure if similar == "different" else possible).copy()
    if len(names) and found.max() < 0:
        raise error(
            f"no person of the data is in these pairs. The data have {show_key(known, 0)}, and "
            f"the pairs have {show_key(names, 0)}. Spell them alike.",
            (*key, "pairs"),
        )
    if similar is None and (unsure := int(np.count_nonzero(sure != possible))):
        dataset.provenance.warnings.append(
            Message(
                f"In the kinship table, {count(unsure, 'name')} matched a person of the data only "
                "after ignoring leading zeros or punctuation, and each was treated as that person.",
                IF_DIFFERENT,
            )
        )
    found[found < 0] = len(known) + np.arange(np.count_nonzero(found < 0))
    numbers: Ints = found[encoded.indices.to_numpy()]
    return numbers


def _in_several_families(people: pa.Array, families: pa.Array) -> pa.Array:
    table = pa.table({"person": people, "family": families}).drop_null()
    counts = table.group_by("person").aggregate([("family", "count_distinct")])
    several = counts["person"].filter(pc.greater(counts["family_count_distinct"], 1))
    return several.combine_chunks().sort()


def _is_family(families: pa.Array) -> Mask:
    """PLINK writes 0 for no family."""
    return as_mask(families.is_valid()) & ~is_among(families, ("", "0", "-9", "na", "."))


def _within(person: Ints, families: pa.Array) -> Ints:
    """Links each member of a family to its first."""
    named = _is_family(families)
    person, family = person[named], codes_of(families.filter(named))
    first = np.full(family.max(initial=0) + 1, person.max(initial=0))
    np.minimum.at(first, family, person)
    links: Ints = np.array([first[family], person])[:, first[family] != person]
    return links


def _read_pairs(file: File, dataset: Dataset, folder: Path, key: Key) -> _Pairs:
    expected = [*(name for pair in (*_PEOPLE, *_FAMILIES) for name in pair), *_MEASURES]
    table = open_table(folder, file.path, file, expected, key)
    at = {name: find_column(name, table.header, table.name, key) for name in expected}
    names, family_names = (
        next((pair for pair in choices if None not in map(at.get, pair)), ())
        for choices in (_PEOPLE, _FAMILIES)
    )
    measure = next((name for name in _MEASURES if at[name] is not None), None)
    if not names or measure is None:
        raise error(
            f"{file.path} is not a kinship table. It needs the columns ID1 and ID2 (or IID1 and "
            f"IID2), and {listing(_MEASURES, 'or')}.",
            key,
        )
    places = {name: at[name] or 0 for name in (*names, *family_names, measure)}
    read = read_table(table, places.values(), key, dataset.provenance)
    cells: dict[str, Cells] = {name: read[place] for name, place in places.items()}
    kinship = read_numbers(cells[measure]) * _MEASURES[measure]
    people = [row_keys([cells[name]]) for name in names]
    named = as_mask(people[0].is_valid()) & as_mask(people[1].is_valid())
    if (nameless := ~named & ~np.isnan(kinship)).any():
        remedy = "Name both people, or remove the line."
        raise cells[measure].refuse(nameless, "is not the kinship of two named people", remedy)
    if named.any() and np.isnan(kinship).all():
        message = f"every kinship coefficient in {file.path} is missing. Check the file."
        raise error(message, key)
    if unmeasured := int(np.sum(named & np.isnan(kinship))):
        dataset.provenance.warnings.append(
            f"{file.path} has {count(unmeasured, 'pair')} with a missing kinship coefficient, "
            "treated as unrelated."
        )
    rows = np.flatnonzero(named)
    in_turn = np.column_stack([rows, rows + len(named)]).ravel()

    def interleaved(sides: list[pa.Array]) -> pa.Array:
        encoded = pa.concat_arrays(sides).take(in_turn).dictionary_encode()
        return canonical(encoded.dictionary).take(encoded.indices)

    families = [cells[name].text() for name in family_names]
    return _Pairs(
        interleaved(people),
        interleaved(families) if families else pa.nulls(len(in_turn), pa.large_string()),
        kinship[named],
        (names, family_names) == (_PEOPLE[1], _FAMILIES[0]) and not pc.equal(*families).true_count,
    )


def _with_relatives(people: Relation, pairs: Ints, n_known: int) -> Relation:
    """Relatives who are not in the data still link those who are, as a key that these share."""
    n = len(people.names)
    low, high = np.sort(pairs, axis=0)
    absent, mixed = low >= n, (low < n) & (high >= n)
    family = components(n_known, low[absent], high[absent])
    held = [{person} for person in range(n)]
    for person, through in zip(low[mixed].tolist(), family[high[mixed]].tolist(), strict=True):
        held[person].add(through)
    names = [*people.names, *["a relative outside the data"] * (n_known - n)]
    relation = Relation.of_values(people.key_of_rows(), [*map(sorted, held), []], names)
    return replace(relation, links=np.array([low, high])[:, (high < n) & (low < high)])


def _relatives(people: Relation, relation: Relation) -> Mask:
    """The rows of all but one of each related set: the person with most rows, or else the first."""
    person, family = people.keys, relation.group_of_rows()[people.rows]
    order = np.lexsort((person, -np.bincount(person)[person], family))
    firsts = order[np.unique(family[order], return_index=True)[1]]
    dropped = np.zeros(people.n_rows, np.bool_)
    dropped[people.rows] = ~np.isin(person, person[firsts])
    return dropped
