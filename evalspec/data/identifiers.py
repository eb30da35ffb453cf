"""The one rule for whether two names denote the same thing.

Names with one canonical form are the same: `1001.0` and `1001`, `s100` and `S100`, `chr1-100-A-G`
and `1:100:A:G`. Names with one loose form may be the same: `007` and `7`, `ENSG00000139618.7` and
`ENSG00000139618`, or chromosomes 23 and X. A missing value is null, and matches nothing.

A step runs only if a character that it needs occurs, and rewrites only the names that it concerns,
so a million clean names cost a few passes over their bytes.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalspec.core.arrays import Ints, Mask

# Between the parts of an identifier that spans several columns.
JOINT = "\x1f"
# From this many, a look-up repays loading a compiled kernel.
MANY_NAMES = 200_000
# How R, pandas, databases and spreadsheets write a missing value.
MISSING_WORDS = ("na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "\\n")
# PLINK's codes, which hold for humans only.
NUMBERED_CHROMOSOMES = {"23": "x", "24": "y", "25": "xy", "26": "mt"}
_THREE_LETTERS = (
    "ala cys asp glu phe gly his ile lys leu met asn pro gln arg ser thr val trp tyr ter"
)
ONE_LETTER = dict(zip(_THREE_LETTERS.split(), "acdefghiklmnpqrstvwy*", strict=True))

_HUMAN_ACCESSIONS = {"23": "x", "24": "y", "12920": "mt"}
_CHROMOSOME = r"(\d{1,2}|x|y|xy|mt?|w|z)"
_BETWEEN = "-_:/>| \t\x1f"
_VARIANT = (
    rf"^((chr)?{_CHROMOSOME}|nc_\d+\.\d+)[{_BETWEEN}]\d+(\.0)?"
    rf"[{_BETWEEN}][acgt]+[{_BETWEEN}][acgt]+$"
)
_VERSIONED = r"^([a-z]{1,12}_?\d{5,}|[opq]\d[a-z\d]{3}\d|a\da[a-z\d]{7})\.\d{1,3}$"
# The commonest long lists, which are in their loose form already: numbers, rsIDs and variants.
_PLAIN = r"^(0|([a-wyz][a-z]*)?[1-9]\d*|([1-9]|1\d|2[0-2]|x|y|mt):[1-9]\d*:[acgt]+:[acgt]+)$"
# What Python, spreadsheets and exports leave around a name: b'P1', ="007" and '007.
_WRAPPED = r"""^(?:b?'|=?")([^'"]+)['"]?$"""
# As in NM_000546.6(TP53):c.524G>A.
_ON_TRANSCRIPT = r"^((?:ens[a-z]*|[nx][mrp]_)\d+)(?:\.\d+)?(?:\([^)]*\))?(:[cnp]\.)"
# Text that is copied from a document brings typographic dashes and invisible characters.
_TYPOGRAPHY = str.maketrans(
    "\xa0\u2010\u2011\u2012\u2013\u2014\u2212", " ------", "\xad\u200b\u200e\u200f\u2060\ufeff"
)
_RESIDUE = "|".join(ONE_LETTER)
# As NCBI and UniProt write the names in a FASTA file, and as MMseqs2 shortens them.
_ACCESSION = r"^(?:gi\|\d+\|)?(?:sp|tr|ref|gb|emb|dbj|lcl|bbs|cl|pir\||prf\|)\|([^|]+)(?:\|.*)?$"
_IN_COLLECTION = r"^(?:gi\|\d+\|)?(?:pdb|(?:gnl|pat)\|[^|]*)\|([^|]+)(?:\|.*)?$"


def as_text(names: Iterable[str]) -> pa.Array:
    return pa.array(list(names), pa.large_string())


def as_mask(flags: pa.Array) -> Mask:
    mask: Mask = flags.fill_null(False).to_numpy(zero_copy_only=False)
    return mask


def having(texts: pa.Array, pattern: str) -> Mask:
    """Those in which a regular expression finds a match."""
    return as_mask(pc.match_substring_regex(texts, pattern))


def joined(parts: Sequence[pa.Array], joint: str = JOINT) -> pa.Array:
    between = pa.scalar(joint, pa.large_string())
    return pc.binary_join_element_wise(*parts, between) if len(parts) > 1 else parts[0]


def sorted_order(columns: Sequence[Any]) -> Ints:
    """By the first column, and among its ties by the next."""
    table = pa.table({str(k): column for k, column in enumerate(columns)})
    order: Ints = pc.sort_indices(table, [(k, "ascending") for k in table.column_names]).to_numpy()
    return order


def trimmed(position: int, ref: str, alt: str, kept: int = 0) -> tuple[int, str, str]:
    """Without the bases that two alleles have in common, down to a length of `kept`.

    The end is trimmed first, which moves an indel as far left as its alleles show.
    """
    spare, end, start = min(len(ref), len(alt)) - kept, 0, 0
    while end < spare and ref[-1 - end] == alt[-1 - end]:
        end += 1
    while start + end < spare and ref[start] == alt[start]:
        start += 1
    return position + start, ref[start : len(ref) - end], alt[start : len(alt) - end]


def folded(text: str) -> str:
    """Without differences in letter case, typography and the encoding of accents."""
    return unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY).casefold()


def chromosome_name(text: str) -> str:
    """chr1, 1 and NC_000001.11 are one chromosome, as are M and MT."""
    name = re.sub(r"^chr(om(osome)?)?[ _]?|(?<=\d)\.0+$", "", folded(text.strip()))
    if accession := re.fullmatch(r"nc_0+([1-9]|1\d|2[0-4]|12920)(\.\d+)?", name):
        return _HUMAN_ACCESSIONS.get(accession[1], accession[1])
    return "mt" if name == "m" else re.sub(r"^0+(?=\d+$)", "", name)


def simplified(names: pa.Array) -> pa.Array:
    """Without the differences that saving a column makes: letter case and the form of numbers."""
    held = _held(names, "+.")
    if not _bytes(names).isascii():
        names = _rewrite(names, r"[^\x00-\x7f]", _each(lambda name: folded(name).strip()))
    names = pc.ascii_lower(names)
    if "+" in held:
        # R writes 100000 as 1e+05.
        names = _rewrite(names, r"(^|\x1f)\d(\.\d+)?e\+\d\d($|\x1f)", _each(_in_full))
    if "." in held:
        # pandas writes 7 as 7.0 once the column has a missing value.
        whole = r"(^|\x1f)(-?\d+)\.0+($|\x1f)"
        names = _replace(_replace(names, whole, r"\1\2\3"), whole, r"\1\2\3")
    return names


def canonical(names: pa.Array) -> pa.Array:
    """One form for the names that are certainly the same. `007` is not `7`, nor `1.10` `1.1`."""
    names = simplified(names)
    if _held(names, ">"):
        names = _replace(names, r"^([^:]+):g\.(\d+)([acgt])>([acgt])$", r"\1:\2:\3:\4")
    if _held(names, _BETWEEN):
        names = _rewrite(names, _VARIANT, _variants)
    if _held(names, "h"):
        names = _replace(names, rf"(^|\x1f)chr{_CHROMOSOME}($|[\x1f:_-])", r"\1\2\3")
    return names


def loose(forms: pa.Array) -> pa.Array:
    """From canonical forms, one form for the names that may be the same."""
    if pc.all(pc.match_substring_regex(forms, _PLAIN)).as_py():
        return forms
    held = _held(forms, "|.'\"")
    if "'" in held or '"' in held:
        forms = _replace(forms, _WRAPPED, r"\1")
    if "|" in held:
        forms = _replace(forms, _ACCESSION, r"\1")
    if "." in held:
        forms = _replace(_replace(forms, _VERSIONED, r"\1"), _ON_TRANSCRIPT, r"\1\2")
        forms = _replace(forms, r"^p\.\(?([a-z]+\d+[a-z*=]+)\)?$", r"\1")
        # R turns the punctuation of column names into points. A decimal point is left alone.
        forms = _rewrite(forms, r"^[a-z]\w*(\.\w+){2,}$|^[a-z]+\.\w+$", _with_colons("."))
    if punctuation := _held(forms, _BETWEEN + ",;"):
        forms = _replace(_with_colons(punctuation)(forms), r"(:\d+)\.0(:|$)", r"\1\2")
        # GTEx appends the genome build, and PLINK repeats an individual's id as the family's.
        forms = _replace(forms, r"(:[acgt]+:[acgt]+):(b|hg|grch)\d\d$", r"\1")
        forms = _rewrite(forms, r"^[^:]+:[^:]+$", _without_repeat)
        forms = _rewrite(forms, r"^(2[3-6]|m):(\d{3,}(:|$)|\d+:[acgt]+:)", _with_letters)
    mutant = rf"(^|:)(({_RESIDUE})\d+({_RESIDUE}|[*=x])|[a-z]\d+x)$"
    if _held(forms, "elnprstx"):
        forms = _rewrite(forms, mutant, _each(_in_one_letter_code))
    # P-1 is P1, but a variant on X keeps its form.
    forms = _replace(forms, r"^([a-z]+):(\d[^:]*(:\d.*|:[^:]*)?)$", r"\1\2")
    if _held(forms, "x"):
        # R puts an X before a column name that starts with a digit.
        forms = _replace(forms, r"^x(\d+)$", r"\1")
    return _replace(forms, r"(^[a-z]*|:)0+(\d)", r"\1\2")


def canonical_names(names: Iterable[str]) -> list[str]:
    forms: list[str] = canonical(pc.utf8_trim_whitespace(as_text(names))).to_pylist()
    return forms


def canonical_name(name: str) -> str:
    return canonical_names([name])[0]


def short_names(name: str) -> list[str]:
    """What other tools call the record of a FASTA file: `sp|P12345|X_HUMAN` is also P12345."""
    name = folded(name)
    match = re.match(_ACCESSION, name) or re.match(_IN_COLLECTION, name)
    entry = name.split("|")[2:3] if name.startswith(("sp|", "tr|")) else []
    return [name, match[1], *entry] if match else [name]


def is_among(names: pa.Array, spellings: Iterable[str]) -> Mask:
    """In any letter case."""
    wanted = as_text(spelling.strip().lower() for spelling in spellings)
    # Most identifiers are longer than any word for a missing value.
    longest = pc.max(pc.binary_length(wanted)).as_py() or 0
    found = as_mask(pc.less_equal(pc.binary_length(names), longest)).copy()
    short = names if found.all() else names.filter(found)
    found[found] = as_mask(pc.is_in(pc.utf8_lower(short), wanted))
    return found


def is_rounded(names: pa.Array) -> Mask:
    """A spreadsheet shows a number of 12 digits or more as 2.04170E+11, and saves it so."""
    if not _held(names, "+"):
        return np.zeros(len(names), np.bool_)
    return having(names, r"(^|\x1f)\d[.,]\d{1,5}E\+[1-9]\d($|\x1f)")


def codes_of(names: pa.Array) -> Ints:
    """One number for equal names, in the order of first appearance, and -1 for null."""
    codes: Ints = names.dictionary_encode().indices.fill_null(-1).to_numpy()
    return codes


def encode_sorted(names: pa.Array) -> pa.DictionaryArray:
    """Names that are usually distinct and ascending, which is quicker to confirm than to hash."""
    if pc.all(pc.less(names[:-1], names[1:])).as_py():
        return pa.DictionaryArray.from_arrays(np.arange(len(names)), names)
    return names.dictionary_encode()


def of_one_pattern(*arrays: pa.Array) -> bool:
    """Such as S000123: a fixed prefix and a fixed number of digits, so no two are alike."""
    forms = pa.chunked_array(arrays)
    first = re.fullmatch(
        r"([a-z_-]{0,40})([0-9]{1,40})", "".join(forms[:1].drop_null().to_pylist())
    )
    if not first:
        return False
    pattern = rf"^{first[1]}\d{{{len(first[2])}}}$"
    # The first names usually show that there is no such pattern.
    return all(
        pc.all(pc.match_substring_regex(own, pattern)).as_py() for own in (forms[:99], forms)
    )


def similar_codes(forms: pa.Array) -> Ints | None:
    """One number for the distinct canonical forms that may be the same, or None if no two may."""
    if of_one_pattern(forms) or (alike := loose(forms)).equals(forms):
        return None
    codes = codes_of(alike)
    if codes.max() + 1 < len(codes):
        # AC012345.1 and AC012345.2 are two genes, where two versions of an Ensembl gene are one.
        numbered = having(forms, _VERSIONED)
        numbered &= ~having(forms, r"^(ens[a-z]*|[a-z]{2,3}_|ccds)\d")
        apart = numbered & (np.bincount(codes, ~numbered)[codes] == 0)
        codes = codes_of(pa.array(np.where(apart, len(codes) + np.arange(len(codes)), codes)))
    return codes if codes.max() + 1 < len(codes) else None


def is_in(names: pa.Array, among: pa.Array) -> Mask:
    """Only the shorter array is hashed, since looking up is several times quicker."""
    if len(among) > len(names):
        among = among.filter(pc.is_in(among, names))
    return as_mask(pc.is_in(names, among, skip_nulls=True))


class Matches(NamedTuple):
    """Each name's position among others, or -1."""

    sure: Ints
    # Also those that match one other, and no more, by their loose form.
    possible: Ints


def positions(names: pa.Array, among: pa.Array) -> Ints:
    """The first position of each name, exactly as it is spelled, or -1."""
    if len(among) >= MANY_NAMES and len(names) and names.type == among.type == pa.large_string():
        from evalspec.data.hashing import first_positions  # imports numba

        is_whole = isinstance(names, pa.Array) and isinstance(among, pa.Array)
        if is_whole and (hashed := first_positions(names, among)) is not None:
            return hashed
    found: Ints = pc.index_in(names, among, skip_nulls=True).fill_null(-1).to_numpy()
    return found


def match(names: pa.Array, among: pa.Array) -> Matches:
    """An exact spelling wins, since chains 1abcA and 1abca of a structure differ."""
    found = positions(names, among).copy()
    sure = found.copy()
    rest = np.flatnonzero((found < 0) & as_mask(names.is_valid()))
    ours, theirs = names.take(rest), among
    for form in (canonical, loose):
        if not len(rest) or (form is loose and of_one_pattern(ours, theirs)):
            break
        ours, theirs, before = form(ours), form(theirs), (ours, theirs)
        if (ours, theirs) == before or not is_in(ours, theirs).any():
            continue
        spelling, first = codes_of(among), positions(theirs, theirs)
        ambiguous = np.zeros(len(among) + 1, np.bool_)
        ambiguous[first[spelling != spelling[first]]] = True
        at = positions(ours, theirs)
        found[rest] = np.where(ambiguous[at], -1, at)
        ours, rest = ours.filter(at < 0), rest[at < 0]
        # Where letter case tells the others apart, as in SMILES, it is not safe to ignore.
        if form is canonical and not ambiguous.any():
            sure = found.copy()
    return Matches(sure, found)


def _variants(names: pa.Array) -> pa.Array:
    names = _with_colons(_BETWEEN)(names)
    names = _rewrite(names, "^chr", lambda some: pc.binary_replace_slice(some, 0, 3, ""))
    rare = r"^(nc|m:|0)|\.|:[acgt]{2,}:[acgt]{2,}$"
    return _rewrite(names, rare, _each(_minimal_variant))


def _without_repeat(names: pa.Array) -> pa.Array:
    halves = pc.split_pattern(names, ":")
    first, second = pc.list_element(halves, 0), pc.list_element(halves, 1)
    return pc.if_else(pc.equal(first, second), first, names)


def _with_letters(variants: pa.Array) -> pa.Array:
    for number, letters in {**NUMBERED_CHROMOSOMES, "m": "mt"}.items():
        variants = _replace(variants, f"^{number}:", f"{letters}:")
    return variants


def _minimal_variant(name: str) -> str:
    """A record with several alleles pads them: REF=AT with ALT=GT is the substitution A>G."""
    chromosome, position, ref, alt = name.replace("nc:", "nc_").split(":")
    start, ref, alt = trimmed(0, ref, alt, kept=1)
    position = position.removesuffix(".0")
    if start:
        position = str(int(position[-18:]) + start)
    return f"{chromosome_name(chromosome)}:{position}:{ref}:{alt}"


def _in_full(name: str) -> str:
    def part(text: str) -> str:
        number = re.fullmatch(r"\d(?:\.(\d+))?e\+(\d\d)", text)
        return f"{Decimal(text):f}" if number and len(number[1] or "") <= int(number[2]) else text

    return JOINT.join(map(part, name.split(JOINT)))


def _in_one_letter_code(name: str) -> str:
    protein, colon, change = name.rpartition(":")
    change = re.sub(_RESIDUE, lambda residue: ONE_LETTER[residue[0]], change)
    return protein + colon + re.sub("x$", "*", change)


def _bytes(names: pa.Array) -> bytes:
    """Perhaps with those of the array that this was sliced from."""
    return bytes(names.buffers()[2] or b"")


def _held(names: pa.Array, characters: str) -> str:
    """Those of the characters that occur."""
    data = _bytes(names)
    return "".join(character for character in characters if character.encode() in data)


def _with_colons(punctuation: str) -> Callable[[pa.Array], pa.Array]:
    table = bytes.maketrans(punctuation.encode(), b":" * len(punctuation))

    def change(names: pa.Array) -> pa.Array:
        valid, offsets, data = names.buffers()
        buffers = [valid, offsets, pa.py_buffer(bytes(data or b"").translate(table))]
        return pa.Array.from_buffers(names.type, len(names), buffers, offset=names.offset)

    return change


def _each(change: Callable[[str], str]) -> Callable[[pa.Array], pa.Array]:
    def of_all(names: pa.Array) -> pa.Array:
        encoded = names.dictionary_encode()
        distinct: Sequence[str] = encoded.dictionary.to_pylist()
        return as_text(map(change, distinct)).take(encoded.indices)

    return of_all


def _rewrite(names: pa.Array, pattern: str, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    chosen = pc.match_substring_regex(names, pattern).fill_null(False)
    if not chosen.true_count:
        return names
    return pc.replace_with_mask(names, chosen, change(names.filter(chosen)))


def _replace(names: pa.Array, pattern: str, replacement: str) -> pa.Array:
    return _rewrite(
        names, pattern, lambda some: pc.replace_substring_regex(some, pattern, replacement)
    )
