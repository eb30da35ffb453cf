"""Rows that are one variant, one pair or one sequence, although they are written differently."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from evalspec.axes.group import named_groups
from evalspec.axes.partners import share_names
from evalspec.axes.relation import Relation, components
from evalspec.core.arrays import Ints
from evalspec.data.cells import Cells
from evalspec.data.dataset import Dataset
from evalspec.data.identifiers import as_text, canonical, codes_of, loose, positions, similar_codes
from evalspec.data.keys import row_keys
from evalspec.data.variants import Indels, Variants, has_variants
from evalspec.spec.data import SimilarNames

_COMPLEMENT = str.maketrans("acgt", "tgca")
# Shorter words of these letters may be names or alleles.
MIN_DNA_LENGTH = 12


class Respelled(NamedTuple):
    # It completes "has the same".
    what: str
    # One number for the rows that are the same.
    same: Ints
    sure: bool = True


def respelled(dataset: Dataset, relations: Iterable[Relation]) -> Iterator[Respelled]:
    """Only the kinds that occur."""
    if dataset.sources.data.similar_names == "different":
        return
    columns = [dataset.cells(name) for name in dataset.sources.data.id]
    pairs = [relation.partners for relation in relations]
    if len(columns) == 2 and share_names(*columns):
        pairs.append(named_groups(columns, None, []).partners)
    links = [_reversed(own) for own in pairs if own is not None and len(own) == 2]
    found = [("pair in reverse order", np.hstack(links), True)] if links else []
    if columns and has_variants(ids := canonical(row_keys(columns))):
        forms, indels = loose(ids), Indels.of(ids)
        variants = Variants.of(forms)
        other = np.where(variants.are_substitutions, positions(variants.swapped(), forms), -1)
        sure, possible = indels.equivalents(indels)
        found += [
            ("variant with its alleles swapped", np.array([np.arange(len(ids)), other]), True),
            ("indel in another notation", sure, True),
            ("indel at a nearby position, which may be in the same repeat", possible, False),
        ]
        spelling = codes_of(ids)
        found = [(w, p[:, spelling[p[0]] != spelling[p[1]]], s) for w, p, s in found]
    for what, rows, certain in found:
        if (rows := rows[:, rows[1] >= 0]).size:
            yield Respelled(what, components(len(dataset), *rows), certain)


def _reversed(partners: Ints) -> Ints:
    """Each row (a, b) with a row (b, a)."""
    rows = np.flatnonzero((partners >= 0).all(axis=0) & (partners[0] != partners[1]))
    first, second = partners[:, rows].astype(np.int64)
    size = partners.max() + 1
    pairs, at = np.unique(first * size + second, return_index=True)
    mirrored = second * size + first
    found = np.isin(mirrored, pairs)
    return np.array([rows[found], rows[at[np.searchsorted(pairs, mirrored[found])]]])


def same_text(cells: Cells, similar: SimilarNames = None) -> Ints:
    """One number for the rows whose text is or may be the same, and -1 for a missing value."""
    encoded = row_keys([cells]).dictionary_encode()
    forms = canonical(encoded.dictionary)
    if pc.all(pc.match_substring_regex(forms, f"^[acgtun]{{{MIN_DNA_LENGTH},}}$")).as_py():
        strands = (text.replace("u", "t") for text in forms.to_pylist())
        forms = as_text(min(strand, strand.translate(_COMPLEMENT)[::-1]) for strand in strands)
    codes = codes_of(forms)
    if similar != "different" and (alike := similar_codes(pc.unique(forms))) is not None:
        codes = alike[codes]
    same: Ints = np.append(codes, -1)[encoded.indices.fill_null(-1).to_numpy()]
    return same
