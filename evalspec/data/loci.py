"""Variants and amino acid substitutions in one form, however a table writes them."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalspec.core.arrays import Ints, Mask
from evalspec.data.identifiers import ONE_LETTER, as_mask, as_text, chromosome_name, folded, trimmed

# SPDI counts from 0, and leaves an allele empty where VCF adds the base before it.
_SPDI = r"^(?P<c>n[ctw]_\d+\.\d+):(?P<p>\d+):(?P<r>[acgtn]*):(?P<a>[acgtn]*)$"
# As in chr1-100-A-G, 1:100:A:G, chr1_100_A_G_b38 and NC_000001.11:g.100A>G.
_WRITTEN = (
    r"^(?P<c>.+?)[-:_| ](?:g\.)?(?P<p>\d+)[-:_| ]?(?P<r>[acgtn]+|-)[-:_|/> ](?P<a>[acgtn]+|-)"
    r"(?:[-:_](?:b|hg|grch)\d\d)?$"
)
_RESIDUE = "|".join([*ONE_LETTER, "[a-z*]"])
# As in A2P, p.Ala2Pro and NM_000251.3(MSH2):c.4G>C (p.Ala2Pro). A list is not one substitution.
_SUBSTITUTION = rf"^(?:[^;,&]*p\.)?\(?(?P<r>{_RESIDUE})(?P<p>\d+)(?P<a>{_RESIDUE})\)*$"
_POSITION = r"^(\d{1,11}(\.0*)?|\d(\.\d{1,9})?e\+0\d)$"
_VERSION = re.compile(r"^(ens[a-z]*\d+|[nx][mp]_\d+|[a-z]\d[a-z\d]{3}\d([a-z\d]{4})?)\.\d+$")


class Loci(NamedTuple):
    """Changes to a chromosome or a protein, in lower case.

    Alleles have no bases in common, so one of an indel's is empty. `position` is that of the first
    base or residue that changes, from 1, and is -1 where a row holds no variant.
    """

    sequence: pa.DictionaryArray
    position: Ints
    ref: pa.Array
    alt: pa.Array

    @property
    def known(self) -> Mask:
        return self.position >= 0

    def show(self, row: int) -> str:
        alleles = ">".join(side[row].as_py().upper() or "-" for side in (self.ref, self.alt))
        return f"{self.sequence[row].as_py().upper()}:{self.position[row]} {alleles}"


def is_by_protein(columns: Sequence[object]) -> bool:
    return len(columns) == 2


def read_loci(columns: Sequence[pa.Array]) -> Loci:
    """From one column or four for a variant, or from a protein and a substitution."""
    if is_by_protein(columns):
        return _substitutions(*columns)
    if len(columns) == 4:
        chromosome, position, ref, alt = columns
        return _variants(chromosome, _positions(position), pc.ascii_lower(ref), pc.ascii_lower(alt))
    text = pc.ascii_lower(columns[0])
    spdi = pc.extract_regex(text, _SPDI)
    is_spdi = as_mask(spdi.is_valid())
    parts = pc.coalesce(spdi, pc.extract_regex(pc.if_else(is_spdi, None, text), _WRITTEN))
    chromosome, position, ref, alt = (part.fill_null("") for part in parts.flatten())
    return _variants(chromosome, _positions(position) + is_spdi, ref, alt, is_spdi)


def _variants(
    chromosome: pa.Array, position: Ints, ref: pa.Array, alt: pa.Array, is_spdi: Mask | None = None
) -> Loci:
    bases = as_text("acgt")
    other = ~as_mask(pc.and_(pc.is_in(ref, bases), pc.is_in(alt, bases)))
    if len(rows := np.flatnonzero(other)):
        starts, refs, alts = position[rows].tolist(), ref.take(rows), alt.take(rows)
        may_be_empty = np.zeros(len(rows), np.bool_) if is_spdi is None else is_spdi[rows]
        changes = map(_change, starts, refs.to_pylist(), alts.to_pylist(), may_be_empty.tolist())
        position[rows], refs, alts = zip(*changes, strict=True)
        ref = pc.replace_with_mask(ref, other, as_text(refs))
        alt = pc.replace_with_mask(alt, other, as_text(alts))
    return Loci(_renamed(chromosome, chromosome_name), position, ref, alt)


def _change(position: int, ref: str, alt: str, may_be_empty: bool) -> tuple[int, str, str]:
    # ANNOVAR and MAF write a dash for an empty allele, and place an insertion at the base before.
    shift = ref == "-"
    is_given = may_be_empty or (ref and alt)
    ref, alt = ("" if allele == "-" else allele for allele in (ref, alt))
    if position < 0 or not is_given or ref == alt or (ref + alt).strip("acgt"):
        return -1, "", ""
    return trimmed(position + shift, ref, alt)


def _substitutions(protein: pa.Array, change: pa.Array) -> Loci:
    # A file of scores has each substitution in thousands of proteins.
    encoded = change.dictionary_encode()
    parts = pc.extract_regex(pc.ascii_lower(encoded.dictionary), _SUBSTITUTION).flatten()
    ref, position, alt = (part.fill_null("") for part in parts)
    ref, alt = (
        _renamed(side, lambda name: ONE_LETTER.get(name, name.replace("x", "*")))
        .dictionary_decode()
        .take(encoded.indices)
        for side in (ref, alt)
    )
    names = _renamed(protein, lambda name: _VERSION.sub(r"\1", folded(name)))
    unnamed = as_mask(pc.is_in(protein, as_text(["", ".", "-", "NA"])))
    return Loci(names, np.where(unnamed, -1, _positions(position)[encoded.indices]), ref, alt)


def _positions(text: pa.Array) -> Ints:
    is_plain = pc.and_(pc.ascii_is_decimal(text), pc.less(pc.binary_length(text), 12))
    if is_plain.false_count:
        is_number = pc.match_substring_regex(text, _POSITION)
        text = pc.floor(pc.if_else(is_number, text, "-1").cast(pa.float64()))
    return np.array(text.cast(pa.int64()), np.intp)


def _renamed(names: pa.Array, rename: Callable[[str], str]) -> pa.DictionaryArray:
    encoded = names.dictionary_encode()
    return pa.DictionaryArray.from_arrays(
        encoded.indices, as_text(map(rename, encoded.dictionary.to_pylist()))
    )
