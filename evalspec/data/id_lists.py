"""Looks the rows' ids up in a list or table that may be far too long to hold."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalspec.arrays import Mask
from evalspec.data.cells import as_mask
from evalspec.data.dataset import Dataset
from evalspec.data.lines import open_text, record_of
from evalspec.errors import Key, Place, error
from evalspec.prose import listing, quote
from evalspec.spec.files import File

BLOCK = 1 << 24
_SEPARATORS = "\t,;| "
_PLAIN = str.maketrans(dict.fromkeys(f"{_SEPARATORS}_-/>", ":") | {'"': None})
_VCF = ["#chrom", "pos", "ref", "alt", "id"]
# A header is looked for in this many lines, after any that start with ##.
_TITLE_LINES = 10


def normalised(lines: str) -> pa.Array:
    """chr1-100-A-G, 1_100_a_g and 1:100:A>G are one variant."""
    text = f"\n{lines}".lower().translate(_PLAIN).replace("\nchr", "\n").replace("\nm:", "\nmt:")
    ids = pc.split_pattern(pa.array([text[1:]], pa.large_string()), "\n").flatten()
    return pc.ascii_trim(ids, ":")


def listed_rows(dataset: Dataset, folder: Path, file: File, key: Key) -> Mask:
    names = dataset.sources.data.id
    if not names:
        raise error("a list of ids needs `data.id`, to say which columns they are. Add it.", key)
    parts = [pc.replace_substring(text, "\n", " ") for text in dataset.id_columns().values()]
    joined = pc.binary_join_element_wise(*parts, pa.scalar(":", pa.large_string()))
    ours = normalised("\n".join(joined.to_pylist()))
    forms = pc.unique(pc.count_substring(ours, ":"))
    found, n_ids, n_alike, example = np.zeros(len(ours), np.bool_), 0, 0, ""
    with open_text(folder, file, key) as text:
        for block in _id_blocks(text, names, file):
            theirs = normalised(block)
            theirs = theirs.filter(pc.not_equal(theirs, ""))
            places = pc.index_in(theirs, ours).drop_null().to_numpy()
            found[places] = True
            n_ids += len(theirs)
            if len(theirs) and not n_alike:
                n_alike = int(as_mask(pc.is_in(pc.count_substring(theirs, ":"), forms)).sum())
                example = theirs[-1].as_py()
    if not n_alike:
        held = f"ids like {quote(example)}" if n_ids else "no ids"
        raise error(
            f"{file.path} has {held}, and the data's are like {quote(ours[0].as_py())}, so none "
            f"could match. Give one id a line, or a table with {listing(map(quote, names))}.",
            key,
        )
    dataset.ledger.inputs.append(record_of(folder, file, n_ids, "a list of ids"))
    listed: Mask = found[pc.index_in(ours, ours).to_numpy()]
    return listed


def _id_blocks(text: IO[str], names: Sequence[str], file: File) -> Iterator[str]:
    """Many ids at a time, one to a line."""
    lines = (line for line in iter(text.readline, "") if line.strip() and line[:2] != "##")
    skipped = ""
    for _, line in zip(range(_TITLE_LINES), lines, strict=False):
        for separator in file.separator or _SEPARATORS:
            header = [cell.strip().strip('"').casefold() for cell in line.split(separator)]
            for wanted in (_VCF, [name.casefold() for name in names]):
                if set(wanted) <= set(header):
                    columns = [header.index(name) for name in wanted]
                    for block in _blocks(text):
                        cells = _cells(block, separator, len(header), columns, file)
                        yield from _vcf_ids(*cells) if wanted is _VCF else [_joined(cells)]
                    return
        skipped += line
    yield skipped
    yield from _blocks(text)


def _blocks(text: IO[str]) -> Iterator[str]:
    while block := text.read(BLOCK):
        yield block + text.readline()


def _cells(
    block: str, separator: str, width: int, columns: Sequence[int], file: File
) -> list[pa.Array]:
    from pyarrow import csv

    names = [str(column) for column in columns]
    try:
        table = csv.read_csv(
            io.BytesIO(block.encode()),
            csv.ReadOptions(column_names=[str(k) for k in range(width)], block_size=2 * BLOCK),
            csv.ParseOptions(delimiter=separator),
            csv.ConvertOptions(
                include_columns=names, column_types=dict.fromkeys(names, pa.large_string())
            ),
        )
    except pa.ArrowInvalid as cause:
        message = f"a line does not fit the header: {quote(cause)}. Correct it."
        raise error(message, place=Place(file.path)) from None
    return [pc.utf8_trim_whitespace(table[name].combine_chunks()) for name in names]


def _joined(cells: Sequence[pa.Array]) -> str:
    ids = pc.binary_join_element_wise(*cells, pa.scalar(":", pa.large_string()))
    return "\n".join(ids.to_pylist())


def _vcf_ids(*cells: pa.Array) -> Iterator[str]:
    """Each alternative allele's variant, and each name."""
    *place, alleles, names = cells
    each = pc.split_pattern(alleles, ",")
    yield _joined([*(part.take(pc.list_parent_indices(each)) for part in place), each.flatten()])
    yield _joined([pc.split_pattern(names.filter(pc.not_equal(names, ".")), ";").flatten()])
