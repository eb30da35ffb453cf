"""Features of sequences and mutants. None of them learns anything from the outcomes."""

import re
from typing import Any

import numpy as np

from evalspec.axes.position import WILD_TYPE, Change, parse_mutant
from evalspec.axes.relation import Relation
from evalspec.core.arrays import Floats, Ints
from evalspec.core.compiled import kernel
from evalspec.core.errors import Key, error
from evalspec.core.messages import Message, advise
from evalspec.core.prose import count, quote
from evalspec.data.cells import Cells
from evalspec.homology.letters import DEFINITE
from evalspec.homology.scoring import substitutions
from evalspec.models.letters import Letters, read_letters

DEFAULT_K = {True: 5, False: 2}
# Rows of this length suit the same range of penalties as scaled numbers do.
KMER_NORM = 10.0
# Hydropathy (Kyte and Doolittle 1982), volume in Å³ (Zamyatnin 1972), and charge at pH 7.
_PROPERTIES = {
    "a": (1.8, 88.6, 0), "r": (-4.5, 173.4, 1), "n": (-3.5, 114.1, 0), "d": (-3.5, 111.1, -1),
    "c": (2.5, 108.5, 0), "q": (-3.5, 143.8, 0), "e": (-3.5, 138.4, -1), "g": (-0.4, 60.1, 0),
    "h": (-3.2, 153.2, 0), "i": (4.5, 166.7, 0), "l": (3.8, 166.7, 0), "k": (-3.9, 168.6, 1),
    "m": (1.9, 162.9, 0), "f": (2.8, 189.9, 0), "p": (-1.6, 112.7, 0), "s": (-0.8, 89.0, 0),
    "t": (-0.7, 116.1, 0), "w": (-0.9, 227.8, 0), "y": (-1.3, 193.6, 0), "v": (4.2, 140.0, 0),
}  # fmt: skip
_CHANGES = [f"{name} change" for name in ("hydropathy", "volume", "charge")]
_COUNTS = ["substitutions", "stops and frameshifts", "other changes"]
NAMES = ["BLOSUM62 score", *_CHANGES, *(f"absolute {name}" for name in _CHANGES), *_COUNTS]
_OLD = re.compile(r"([a-z*]+)(-?\d+)")
MAX_KMERS = 20**5 * 6


def kmer_features(
    cells: Cells, k: int | None, strand: str | None, scaled: bool, key: Key, warnings: list[str]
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
        warnings.append(
            Message(
                f"Column {quote(cells.name)} has no sequence of {k} known letters in "
                f"{count(empty, 'row')}.",
                "They were scored with all k-mer counts at zero.",
                advise("To exclude them, use `where`."),
            )
        )
    if scaled:
        normalise_rows(counts.data, counts.indptr, KMER_NORM)
    return counts, f"{k}-mers of {cells.name} ({letters.description})"


def read_mutants(cells: Cells) -> list[frozenset[Change]]:
    """The changes in each of the column's categories. A missing value has none."""
    found = cells.categories()
    same = found.among((*cells.missing_values, *WILD_TYPE))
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


def substitution_features(cells: Cells, warnings: list[str]) -> dict[str, Floats]:
    """Each is a sum over the row's changes: 0 for the wild type, and NaN for a missing value."""
    found = cells.categories()
    swaps = list(map(_swaps, found.values, read_mutants(cells)))
    vague = np.array(
        [any(not new or (new in _PROPERTIES and not old) for old, new in some) for some in swaps]
    )
    if vague.any():
        remedy = "Name the old residue and the new one, like A1P."
        raise cells.refuse(vague[found.codes], "lacks a residue", remedy)
    effects = {swap: _effect(*swap) for swap in {swap for some in swaps for swap in some}}
    letters = {letter for swap in effects if set(swap) <= _PROPERTIES.keys() for letter in swap}
    if letters and letters <= set("acgt"):
        warnings.append(
            Message(
                f"Column {quote(cells.name)} holds only A, C, G and T, which are read as amino "
                "acids.",
                advise("For `substitution`, name a column of changes to the protein."),
            )
        )
    nothing = np.zeros(len(NAMES))
    sums = np.array([sum((effects[swap] for swap in some), nothing) for some in swaps])
    sums[found.among(cells.missing_values)] = np.nan
    return {f"{name} ({cells.name})": sums[found.codes, k] for k, name in enumerate(NAMES)}


def _swaps(text: str, changes: frozenset[Change]) -> list[tuple[str, str]]:
    """The old residue and the new. The old is what the reverse mutant puts in."""
    reverse = (parse_mutant(at + old) or () for old, at in _OLD.findall(text.casefold()))
    old = {change.first: change.new for some in reverse for change in some}
    return [(old.get(change.first, ""), change.new) for change in sorted(changes)]


def _effect(old: str, new: str) -> Floats:
    effect = np.zeros(len(NAMES))
    if old in _PROPERTIES and new in _PROPERTIES:
        row, column = (DEFINITE["protein"].index(letter.upper()) for letter in (old, new))
        change = np.subtract(_PROPERTIES[new], _PROPERTIES[old])
        effect[:] = substitutions("protein")[row, column], *change, *np.abs(change), 1, 0, 0
    else:
        truncates = new in ("*", "stop") or "fs" in new
        effect[-2:] = truncates, not truncates
    return effect


def count_kmers(letters: Letters, k: int) -> Any:
    """A column for each k-mer that some row holds. Those with an ambiguous letter are left out."""
    from scipy.sparse import csr_array  # slow to import

    size = len(letters.alphabet)
    room = int(np.minimum(np.diff(letters.starts), size**k).sum())
    words, counts = np.empty(room, np.int32), np.empty(room)
    ends, used = _count(letters.codes, letters.starts, size, k, letters.both_strands, words, counts)
    _renumber(words[: ends[-1]], np.cumsum(used).astype(np.int32) - 1)
    parts = (
        counts[: ends[-1]],
        words[: ends[-1]],
        ends.astype(np.int32 if room < 2**31 else np.int64),
    )
    return csr_array(parts, shape=(len(ends) - 1, max(int(used.sum()), 1)))


@kernel
def _count(
    codes: Ints, starts: Ints, size: int, k: int, both_strands: bool, words: Ints, counts: Floats
) -> tuple[Ints, Ints]:
    n_words, top = size**k, size ** (k - 1)
    counter, used = np.zeros(n_words, np.int32), np.zeros(n_words, np.uint8)
    ends, met = np.zeros(len(starts), np.int64), np.empty(np.diff(starts).max() + 1, np.int32)
    for row in range(len(starts) - 1):
        word = reverse = run = n_met = 0
        for letter in codes[starts[row] : starts[row + 1]]:
            if letter == size:
                word = run = 0
                continue
            run += 1
            if both_strands:
                word = (word << 2 | letter) & (n_words - 1)
                reverse = reverse >> 2 | (3 - letter) * top
            else:
                word = reverse = word % top * size + letter
            if run >= k:
                least = min(word, reverse)
                # Written always and kept only if new, which is faster than a branch.
                met[n_met] = least
                n_met += counter[least] == 0
                counter[least] += 1
        for index in range(n_met):
            words[ends[row] + index], counts[ends[row] + index] = met[index], counter[met[index]]
            counter[met[index]], used[met[index]] = 0, 1
        ends[row + 1] = ends[row] + n_met
    return ends, used


@kernel
def _renumber(words: Ints, columns: Ints) -> None:
    for index in range(len(words)):
        words[index] = columns[words[index]]


@kernel
def normalise_rows(values: Floats, ends: Ints, length: float) -> None:
    for row in range(len(ends) - 1):
        own = values[ends[row] : ends[row + 1]]
        own *= length / max(np.sqrt(np.sum(own * own)), 1.0)
