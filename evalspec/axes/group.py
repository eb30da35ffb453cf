"""The group axis: rows are related when they share a value."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalspec.axes.relation import Relation
from evalspec.core.arrays import Ints
from evalspec.core.messages import Message, advise, prefixed
from evalspec.core.prose import count, listing, quote
from evalspec.data.cells import Cells
from evalspec.data.identifiers import (
    MISSING_WORDS,
    canonical,
    codes_of,
    is_among,
    positions,
    similar_codes,
    simplified,
    sorted_order,
)
from evalspec.data.keys import IF_DIFFERENT, refuse_rounded
from evalspec.spec.data import SimilarNames

MANY_MISSING = 0.05
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_SPREADSHEET_DATE = rf"(?i)^(\d\d?-({_MONTHS})|({_MONTHS})-\d\d?|\d{{4}}-\d\d-\d\d)$"
_LIST_SEPARATORS = ";,|&"
# The proportion of the cells with a separator that must show it to be one.
_MIN_LISTS = 0.1

Spelling = Callable[[pa.Array], pa.Array]


def group_relation(cells: Cells) -> Relation:
    """A column's values as categories, among which NA may be a continent and None a treatment."""
    return _relation([cells.text()], cells.no_names, None, None)[0]


def exact_groups(cells: Cells) -> Relation:
    """For notations such as SMILES, in which c1ccccc1 is not C1CCCCC1."""
    text = cells.text()
    names = pc.unique(text).sort()
    names = names.filter(~is_among(names, cells.missing_names))
    return Relation.of_codes(positions(text, names), names.to_pylist())


def named_groups(
    columns: Sequence[Cells],
    similar: SimilarNames,
    warnings: list[str],
    separator: str | None = None,
    stratum: bool = False,
    spell: Spelling | None = None,
) -> Relation:
    """The relation of an axis, in which the names that may be the same are linked.

    To separate two spellings of one gene would leak, and to keep two genes together never can.
    """
    texts = [cells.text() for cells in columns]
    for cells, text in zip(columns, texts, strict=True):
        refuse_rounded(text, cells)
    distinct = pc.unique(pa.chunked_array(texts))
    where = f"Column{'s' * (len(columns) > 1)} {listing(quote(cells.name) for cells in columns)}"
    if not separator and similar != "different" and (separator := _separator(distinct)):
        warnings.append(
            Message(
                f"{where}: cells were read as lists of names separated by {quote(separator)}.",
                advise(
                    "Set the axis's `separator` to confirm this, or `data.similar_names: "
                    "different` to read each cell as one name."
                ),
            )
        )
    elif not separator and pc.match_substring(distinct, ";").true_count > 0.1 * len(distinct):
        warnings.append(
            Message(
                f"{where}: cells with a semicolon were read as one name.",
                advise('If they list several names, set the axis\'s `separator: ";"`.'),
            )
        )
    missing = [
        name for cells in columns for name in (cells.no_names if stratum else cells.missing_names)
    ]
    relation, forms, n_varied = _relation(texts, missing, separator, spell)
    if n_varied:
        warnings.append(
            f"{where}: {count(n_varied, 'name')} had more than one spelling, such as in letter "
            "case. The spellings of a name were treated as one group."
        )
    warnings += [prefixed(f"{where}: ", note) for note in _notes(relation, distinct, missing)]
    if similar != "different" and (alike := similar_codes(forms)) is not None:
        first = np.unique(alike, return_index=True)[1][alike]
        links = np.array([first, np.arange(len(alike))])
        relation = replace(relation, links=links[:, links[0] != links[1]])
        if similar is None:
            warnings.append(
                Message(
                    f"{where}: {count(relation.links.shape[1], 'name')} differed from another only "
                    "in leading zeros, punctuation, a prefix or a version number, and such names "
                    "were treated as one group.",
                    advise("If they are the same, set `data.similar_names: same`."),
                    IF_DIFFERENT,
                )
            )
    return relation


def _relation(
    texts: Sequence[pa.Array], missing: Sequence[str], separator: str | None, spell: Spelling | None
) -> tuple[Relation, pa.Array, int]:
    """Also each key's canonical form, and the number of keys with several spellings."""
    n, names = len(texts[0]), pa.concat_arrays(texts) if texts[1:] else texts[0]
    rows: Ints = np.tile(np.arange(n), len(texts))
    if separator:
        lists = pc.split_pattern(names, separator)
        rows = rows[pc.list_parent_indices(lists).to_numpy()]
        names = pc.utf8_trim_whitespace(lists.flatten())
    encoded = names.dictionary_encode()
    spellings = encoded.dictionary
    written = (spell or simplified)(spellings)
    forms = canonical(written)
    absent = is_among(forms, missing) | is_among(spellings, missing)
    order = _natural_order(written, spellings)
    order = order[~absent[order]]
    key_of_spelling = np.full(len(spellings), -1)
    key_of_spelling[order] = codes_of(forms.take(order))
    _, firsts, n_spellings = np.unique(
        key_of_spelling[order], return_index=True, return_counts=True
    )
    keys = key_of_spelling[encoded.indices.to_numpy()]
    partners = keys.reshape(len(texts), n) if len(texts) > 1 and not separator else None
    if not (named := keys >= 0).all():
        rows, keys = rows[named], keys[named]
    if separator or len(texts) > 1:
        rows, keys = np.divmod(np.unique(rows * len(spellings) + keys), len(spellings))
    relation = Relation(n, rows, keys, spellings.take(order[firsts]).to_pylist(), partners=partners)
    return relation, forms.take(order[firsts]), int(np.count_nonzero(n_spellings > 1))


def _natural_order(forms: pa.Array, spellings: pa.Array) -> Ints:
    """Numbers first, with 2 before 10. This order decides the folds."""
    number = pc.utf8_is_decimal(forms)
    length = pc.if_else(number, pc.utf8_length(forms), 0)
    return sorted_order([pc.invert(number), length, forms, spellings])


def _separator(distinct: pa.Array) -> str | None:
    """In a list, a name also occurs alone or in another place. In "Lyon, France" it does not."""
    for separator in _LIST_SEPARATORS:
        listed = pc.match_substring(distinct, separator)
        if not listed.true_count:
            continue
        alone = set(pc.utf8_lower(distinct.filter(pc.invert(listed))).to_pylist())
        lists = [
            [part.strip() for part in cell.lower().split(separator)]
            for cell in distinct.filter(listed).to_pylist()
        ]
        alone |= {parts[0] for parts in lists} & {part for parts in lists for part in parts[1:]}
        # Short numbers recur by chance, as in the decimal 1,5.
        names = {name for name in alone if re.search(r"[^\W\d]|\d{4}", name)} - {*MISSING_WORDS}
        if sum(not names.isdisjoint(parts) for parts in lists) >= _MIN_LISTS * len(lists):
            return separator
    return None


def _notes(relation: Relation, distinct: pa.Array, missing: Sequence[str]) -> list[str]:
    notes = []
    if (unnamed := int(np.count_nonzero(~relation.has_key))) > MANY_MISSING * relation.n_rows:
        notes.append(
            f"the value is missing in {unnamed:,} of {relation.n_rows:,} rows, which were treated "
            "as unrelated to all other rows."
        )
    dates = distinct.filter(pc.match_substring_regex(distinct, _SPREADSHEET_DATE)).to_pylist()
    # A column of mostly dates, such as of batches, is meant so.
    if dates and 2 * len(dates) <= len(distinct):
        notes.append(
            f"a spreadsheet may have turned gene names into dates, such as "
            f"{listing(map(quote, sorted(dates)), most=3)}. Unless they are restored, one gene may "
            "count as two groups."
        )
    words = distinct.filter(is_among(distinct, (*MISSING_WORDS, "unknown", "-9", "-99", "-999")))
    absent = is_among(words, missing)
    if read := sorted(words.filter(absent & is_among(words, MISSING_WORDS)).to_pylist()):
        notes.append(
            Message(
                f"{listing(map(quote, read))} was read as a missing value.",
                advise("If it is the name of a group, list it under `data.not_missing`."),
            )
        )
    if named := sorted(words.filter(~absent).to_pylist()):
        notes.append(
            Message(
                f"{listing(map(quote, named))} was read as the name of a group.",
                advise("If it marks a missing value, list it under `data.missing`."),
            )
        )
    return notes
