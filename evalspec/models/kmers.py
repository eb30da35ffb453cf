"""Sparse counts of k-mers. On both strands, a k-mer and its reverse complement are one."""

from typing import Any

import numpy as np

from evalspec.arrays import Floats, Ints
from evalspec.compiled import kernel
from evalspec.models.letters import Letters

MAX_KMERS = 20**5 * 6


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
    tally, used = np.zeros(n_words, np.int32), np.zeros(n_words, np.uint8)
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
                n_met += tally[least] == 0
                tally[least] += 1
        for index in range(n_met):
            words[ends[row] + index], counts[ends[row] + index] = met[index], tally[met[index]]
            tally[met[index]], used[met[index]] = 0, 1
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
