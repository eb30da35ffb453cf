"""Features of sequences and mutants. None of them learns anything from the outcomes."""

from typing import Any

import numpy as np

from evalspec.axes.position import WILD_TYPE, Change, parse_mutant
from evalspec.axes.relation import Relation
from evalspec.data.cells import Cells
from evalspec.errors import Key, error
from evalspec.models.kmers import MAX_KMERS, count_kmers, normalise_rows
from evalspec.models.letters import read_letters
from evalspec.prose import count, quote

DEFAULT_K = {True: 5, False: 2}
# Rows of this length suit the same range of penalties as scaled numbers do.
KMER_NORM = 10.0


def kmer_features(
    cells: Cells, k: int | None, strand: str | None, scaled: bool, key: Key, said: list[str]
) -> tuple[Any, str]:
    """The matrix, and what it is."""
    letters = read_letters(cells, strand)
    k = k or DEFAULT_K[letters.is_nucleic]
    if len(letters.alphabet) ** k > MAX_KMERS:
        raise error(f"proteins have too many {k}-mers. Choose a `k` of at most 5.", key)
    counts = count_kmers(letters, k)
    if not counts.nnz:
        raise error(
            f"no sequence has {k} consecutive known letters. Lower `k`, or check the column.", key
        )
    if empty := int(np.sum(np.diff(counts.indptr) == 0)):
        said.append(
            f"Column {quote(cells.name)} has no sequence of {k} known letters in "
            f"{count(empty, 'row')}. They were scored with all k-mer counts at zero. "
            "To exclude them, use `where`."
        )
    if scaled:
        normalise_rows(counts.data, counts.indptr, KMER_NORM)
    return counts, f"{k}-mers of {cells.name} ({letters.description})"


def read_mutants(cells: Cells) -> list[frozenset[Change]]:
    """The changes in each of the column's categories. A gap has none."""
    found = cells.categories()
    same = found.among((*cells.gaps, *WILD_TYPE))
    parsed = [
        frozenset() if no else parse_mutant(v) for v, no in zip(found.values, same, strict=True)
    ]
    if (bad := np.array([changes is None for changes in parsed])).any():
        raise cells.refuse(bad[found.codes], "is not a mutant", "Write them like A1P or A1P:D2N.")
    return [changes or frozenset() for changes in parsed]


def one_hot_features(cells: Cells) -> tuple[Any, str]:
    """Each letter at each position; or for mutants each position, new residue and pair of them."""
    found = cells.categories()
    if any(letter.isdecimal() for value in found.values[:100] for letter in value):
        words = [
            [w for c in changes for w in (f"{c.first}", c.new, f"{c.first} {c.new}")]
            for changes in read_mutants(cells)
        ]
        number = {
            word: index for index, word in enumerate(sorted({w for some in words for w in some}))
        }
        held = Relation.of_values(
            found.codes, [[number[w] for w in some] for some in words], list(number)
        )
        rows, columns, kind = held.rows, held.keys, "mutants"
    else:
        codes, starts, alphabet, kind, _ = read_letters(cells)
        rows = np.repeat(np.arange(len(cells)), np.diff(starts))
        columns = (np.arange(len(codes)) - starts[rows]) * (len(alphabet) + 1) + codes
        # A letter that every row has at its position tells none apart.
        varies = np.bincount(columns)[columns] < len(cells)
        rows, columns = rows[varies], np.unique(columns[varies], return_inverse=True)[1]
    from scipy.sparse import csr_array  # slow to import

    shape = len(cells), int(columns.max(initial=0)) + 1
    matrix = csr_array(
        (np.ones(len(rows)), (rows.astype(np.int32), columns.astype(np.int32))), shape=shape
    )
    return matrix, f"{cells.name} ({kind}, one-hot by position and residue)"
