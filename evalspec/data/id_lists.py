"""Looks the rows' ids up in a list or table that may be far too long to hold."""

import io
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalspec.core.arrays import Mask
from evalspec.core.errors import Key, Place, error
from evalspec.core.messages import Message
from evalspec.core.prose import count, listing, quote
from evalspec.data.dataset import Dataset
from evalspec.data.identifiers import (
    JOINT,
    as_text,
    canonical,
    is_among,
    is_in,
    joined,
    loose,
    of_one_pattern,
)
from evalspec.data.keys import IF_DIFFERENT
from evalspec.data.layout import SEPARATORS, find_layout, split_lines, swallows_rows
from evalspec.data.lines import open_text, record_of
from evalspec.data.names import positions
from evalspec.data.prefixes import OtherPrefixes
from evalspec.data.variants import Indels, Variants, has_variants
from evalspec.spec.files import File

BLOCK = 1 << 24
_SEPARATORS = "".join(SEPARATORS)
_BETWEEN_PARTS = r'"?(, |[\t,; ])"?'
_VCF = ["chrom", "pos", "ref", "alt", "id"]
# A header is looked for in this many lines, after any that start with ##.
_TITLE_LINES = 10
# With so many matches one base earlier, a list may be counted from 0, and certainly is.
_MIN_SHIFTS, _MIN_CERTAIN_SHIFTS = 4, 10
# With fewer matches, ids of another form are more likely a misread file than another prefix.
_MIN_PREFIXED = 5


class Listed(NamedTuple):
    rows: Mask
    # The other rows that may be listed.
    possible: Mask
    # How many ids the file holds.
    held: str
    # No id of the file has a prefix of the data's, so the two may be numbered differently.
    other_prefix: bool


def listed_rows(dataset: Dataset, folder: Path, file: File, key: Key) -> Listed:
    """An id may identify a person, so the results show none."""
    data = dataset.sources.data
    if not (names := data.id):
        raise error("a list of ids needs `data.id`, to say which columns they are. Add it.", key)
    ours = _as_listed(joined(list(dataset.id_columns().values())))
    alike = cache(lambda: loose(ours))
    listed, similar = np.zeros((2, len(ours)), np.bool_)
    variants = _OtherConventions(ours, alike()) if has_variants(ours) else None
    prefixed = None if variants or data.similar_names == "different" else OtherPrefixes(ours)
    absent = dataset.cells(names[0]).missing_names
    forms, n_ids, comparable, example = set(_forms(ours)), 0, False, ""
    with open_text(folder, file, key, names) as text:
        for block in _id_blocks(text, names, file):
            if len(block) and block[0].as_py().startswith(">"):
                message = f"{file.path} is not a list of ids. If it is FASTA, set `format: fasta`."
                raise error(message, key)
            theirs = _as_listed(block)
            theirs = theirs.filter(~is_among(theirs, (*absent, *file.missing_in(names[0]))))
            listed |= is_in(ours, theirs)
            if not of_one_pattern(ours, theirs):
                loosened = loose(theirs)
                if (alike(), loosened) != (ours, theirs):
                    similar |= is_in(alike(), loosened)
                if variants:
                    variants.add(theirs, loosened)
            if prefixed and len(theirs):
                prefixed.add(theirs)
            if len(theirs) and not comparable:
                sample = _forms(theirs)
                comparable = 2 * sum(form in forms for form in sample) >= len(sample)
                example = theirs[-1].as_py()
            n_ids += len(theirs)
    possible, from_zero = np.zeros((2, len(ours)), np.bool_)
    if variants:
        listed, possible, from_zero = variants.matches(listed, n_ids)
    elif prefixed:
        possible = prefixed.matched
        similar |= possible & (data.similar_names == "same")
    similar &= ~listed
    if data.similar_names == "different":
        similar[:] = possible[:] = from_zero[:] = False
    comparable |= prefixed is not None and possible.sum() >= _MIN_PREFIXED
    if not comparable and not (listed | similar).any():
        held = f"ids like {quote(example)}" if n_ids else "no ids"
        raise error(
            f"{file.path} has {held}, and the data's are like {quote(ours[0].as_py())}, so none "
            f"could match. Give one id a line, or a table with {listing(map(quote, names))}.",
            key,
        )
    if from_zero.any():
        dataset.provenance.warnings.append(
            f"For {count(int(from_zero.sum()), 'row')}, {file.path} has the same alleles one base "
            "earlier, so its positions appear to be counted from 0. If they are, add 1 to each."
        )
    if data.similar_names is None and similar.any():
        dataset.provenance.warnings.append(
            Message(
                f"In {count(int(similar.sum()), 'row')}, the id differs from one in {file.path} "
                "only in leading zeros, punctuation, a version number or the code of a chromosome, "
                "and was counted as a match.",
                IF_DIFFERENT,
            )
        )
    dataset.provenance.inputs.append(record_of(folder, file, n_ids, "a list of ids", names))
    listed |= similar | (from_zero & (from_zero.sum() >= _MIN_CERTAIN_SHIFTS))
    other_prefix = prefixed is not None and prefixed.all_differ and not listed.any()
    return Listed(listed, (possible | from_zero) & ~listed, count(n_ids, "id"), other_prefix)


class _OtherConventions:
    """The variants that a list holds with swapped alleles, counted from 0 or aligned otherwise."""

    def __init__(self, ids: pa.Array, forms: pa.Array) -> None:
        variants = Variants.of(forms)
        self.substitutions, self.indels = variants.are_substitutions, Indels.of(ids)
        self.spellings = pa.concat_arrays([variants.swapped(), *map(variants.moved, (-1, 1))])
        self.seen = np.zeros(len(self.spellings), np.bool_)
        self.realigned = np.zeros((2, len(ids)), np.bool_)

    def add(self, ids: pa.Array, forms: pa.Array) -> None:
        self.seen |= is_in(self.spellings, forms)
        pairs = self.indels.equivalents(Indels.of(ids))
        for found, (rows, _) in zip(self.realigned, pairs, strict=True):
            found[rows] = True

    def matches(self, exact: Mask, n_ids: int) -> tuple[Mask, Mask, Mask]:
        """The rows that match, that may, and that do if the list is counted from 0."""
        swapped, earlier, later = self.seen.reshape(3, -1)
        is_unordered = (swapped & self.substitutions & ~exact).any()
        listed = exact | self.realigned[0] | (swapped & is_unordered)
        # Neighbouring variants match by chance, but as often one base later as one base earlier.
        by_chance = max(later.sum(), listed.sum())
        excess = earlier.sum() - by_chance
        is_most = excess > 0 and 2 * earlier.sum() >= n_ids
        from_zero = is_most or excess >= _MIN_SHIFTS + 3 * np.sqrt(2 * by_chance)
        # With no substitutions, nothing shows whether the list orders its alleles otherwise.
        possible = self.realigned[1] | (swapped & ~self.substitutions.any())
        return listed, possible, earlier & ~listed & from_zero


def _as_listed(ids: pa.Array) -> pa.Array:
    """A line of a list separates the parts of an id as a table would, and may quote them."""
    ids = pc.ascii_trim(ids, f'{_SEPARATORS}"\r')
    if pc.match_substring_regex(ids, _BETWEEN_PARTS).true_count:
        ids = pc.replace_substring_regex(ids, _BETWEEN_PARTS, JOINT)
    return pc.replace_substring(canonical(ids), JOINT, ":")


def _forms(ids: pa.Array) -> list[str]:
    """Of a sample: the runs of letters and digits in each id, which tell rs12 from 12 or A12G."""

    def form(field: str) -> str:
        runs = re.sub(r"\d+", "0", re.sub("[a-z]{2,}", "W", field) if field[:2] != "rs" else field)
        return "A" if field.isalpha() else re.sub("[a-z]", "a", runs) if len(runs) < 7 else "?"

    sample = loose(ids.take(np.arange(0, len(ids), max(len(ids) // 2000, 1)))).to_pylist()
    return [":".join(map(form, text.split(":"))) for text in sample]


def _id_blocks(text: IO[str], names: Sequence[str], file: File) -> Iterator[pa.Array]:
    """Many ids at a time."""
    top = _top_lines(text, file.header or 1)
    for wanted in (_VCF, names):
        if not (layout := find_layout(top, file, wanted)):
            continue
        header = file.column_names or layout.header
        if all(found := [positions(name, header) for name in wanted]):
            columns = [at[0] for at in found]
            for block in _blocks(top[layout.line :], text):
                cells = _cells(block, layout.separator, len(header), columns, file)
                yield from _vcf_ids(*cells) if wanted is _VCF else [joined(cells)]
            return
    first = (file.header or 0) if file.column_names else (file.header or 1) - 1
    for block in _blocks([line for line in top[first:] if line[:2] != "##"], text):
        yield pc.split_pattern(as_text([block]), "\n").flatten()


def _top_lines(text: IO[str], first: int) -> list[str]:
    """Up to the last line that may be a header. Further down, a column's name is just an id."""
    top, remaining = list(islice(text, first - 1)), _TITLE_LINES
    while remaining and (line := text.readline()):
        top.append(line)
        remaining -= bool(line.strip()) and line[:2] != "##"
    return top


def _blocks(top: Sequence[str], text: IO[str]) -> Iterator[str]:
    block = "".join(top) + text.read(BLOCK)
    while block:
        yield block + text.readline()
        block = text.read(BLOCK)


def _cells(
    block: str, separator: str, width: int, columns: Sequence[int], file: File
) -> list[pa.Array]:
    from pyarrow import csv

    names = [str(column) for column in columns]
    if separator == " ":
        # Arrow cannot take a run of spaces as one separator.
        block = re.sub(r"(?m)^ | (?=\r?$)", "", re.sub(r"[ \t]{2,}|\t", " ", block))
    try:
        table = csv.read_csv(
            io.BytesIO(block.encode()),
            csv.ReadOptions(column_names=[str(k) for k in range(width)], block_size=2 * BLOCK),
            csv.ParseOptions(
                delimiter=separator,
                invalid_row_handler=lambda row: "error" if row.text.strip(_SEPARATORS) else "skip",
            ),
            csv.ConvertOptions(
                include_columns=names, column_types=dict.fromkeys(names, pa.large_string())
            ),
        )
    except pa.ArrowInvalid as cause:
        message = f"a line does not fit the header: {quote(cause)}. Correct it."
        raise error(message, place=Place(file.path)) from None
    if '"' in block and table.num_rows < len(block.splitlines()):
        rows = split_lines(io.StringIO(block), separator)
        if any(swallows_rows(cells, separator) for cells in rows if cells):
            message = (
                'a cell opens with " and takes in lines that look like rows. Remove the quote.'
            )
            raise error(message, place=Place(file.path))
    return [pc.utf8_trim_whitespace(table[name].combine_chunks()) for name in names]


def _vcf_ids(*cells: pa.Array) -> Iterator[pa.Array]:
    """Each alternative allele's variant, and each name."""
    *place, alleles, names = cells
    each = pc.split_pattern(alleles, ",")
    yield joined([*(part.take(pc.list_parent_indices(each)) for part in place), each.flatten()])
    yield pc.split_pattern(names.filter(pc.not_equal(names, ".")), ";").flatten()
