"""Upper bounds on the identities in any alignment of two sequences, at a fraction of its cost."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalspec.core.arrays import Floats, Ints
from evalspec.core.compiled import inlined, kernel
from evalspec.homology.library import Library, Segments
from evalspec.homology.scoring import EDGE, Codes
from evalspec.homology.vectors import BYTES, filled, load, ones, store

# The length of a word, and the number of kinds of letter in it.
WORDS = {"protein": (3, EDGE), "dna": (7, 5)}
# Words are stored as differences from those that most of so many sequences hold.
SAMPLE = 64
LANES = BYTES // 8
Bits = NDArray[np.uint64]


class Sets(NamedTuple):
    """Set i has the items from `bounds[i]` to `bounds[i + 1]`."""

    bounds: Ints
    items: Ints

    def take(self, which: Ints) -> "Sets":
        sizes = np.diff(self.bounds)[which]
        bounds = np.append(0, np.cumsum(sizes))
        places = np.repeat(self.bounds[which] - bounds[:-1], sizes) + np.arange(bounds[-1])
        return Sets(bounds, self.items[places])

    def inverted(self, n_items: int) -> "Sets":
        """For each item, the sets that hold it."""
        owners = np.repeat(np.arange(len(self.bounds) - 1, dtype=np.int32), np.diff(self.bounds))
        bounds = np.append(0, np.cumsum(np.bincount(self.items, minlength=n_items)))
        return Sets(bounds, owners[np.argsort(self.items, stable=True)])


def n_words(library: Library) -> int:
    length, kinds = WORDS[library.alphabet]
    return int(kinds**length)


def typical_words(library: Library, sequences: Ints) -> Ints:
    sample = sequences[:: max(len(sequences) // SAMPLE, 1)]
    counts = np.bincount(word_sets(library, sample, np.empty(0, np.int64)).items)
    return np.flatnonzero(counts > len(sample) / 2)


def word_sets(library: Library, sequences: Ints, typical: Ints) -> Sets:
    """Each sequence's words on all its strands, as differences from the typical ones.

    That changes no difference between two sequences, and leaves few words of a gene's variants.
    """
    strands = library.strands.take(library.strands_of(sequences))
    bounds, items = _words(strands, *WORDS[library.alphabet], library.n_strands, typical)
    return Sets(bounds, items.astype(np.min_scalar_type(n_words(library))))


@kernel
def _words(
    strands: Segments, length: int, kinds: int, per_sequence: int, typical: Ints
) -> tuple[Ints, Ints]:
    n_kinds, n = kinds**length, len(strands.starts) // per_sequence
    holder, is_typical = np.full(n_kinds, -1), np.zeros(n_kinds, np.bool_)
    for word in typical:
        is_typical[word] = True
    bounds, items = np.zeros(n + 1, np.int64), [0 for _ in range(0)]
    for sequence in range(n):
        for strand in range(sequence * per_sequence, (sequence + 1) * per_sequence):
            word = 0
            for at in range(strands.lengths[strand]):
                word = (word * kinds + strands.codes[strands.starts[strand] + at]) % n_kinds
                if at >= length - 1 and holder[word] != sequence:
                    holder[word] = sequence
                    if not is_typical[word]:
                        items.append(word)
        for word in typical:
            if holder[word] != sequence:
                items.append(word)
        bounds[sequence + 1] = len(items)
    return bounds, np.array(items)


@kernel
def word_distances(queries: Sets, holders: Sets, sizes: Ints) -> Ints:
    """By query and target: the words that only one of them holds. `sizes` are the targets'."""
    found = np.empty((len(queries.bounds) - 1, len(sizes)), np.int32)
    for query in range(len(found)):
        row, own = found[query], queries.items[queries.bounds[query] : queries.bounds[query + 1]]
        for target in range(len(sizes)):
            row[target] = sizes[target] + len(own)
        for word in own:
            for target in holders.items[holders.bounds[word] : holders.bounds[word + 1]]:
                row[np.uint32(target)] -= 2
    return found


@kernel
def reaching(
    strands: Segments, queries: Ints, targets: Ints, distances: Ints, least: Floats, word: int
) -> Ints:
    """The pairs that may reach each query's `least` identity, and the most identities of each.

    They come as threes: the places in `queries` and `targets`, and the bound. A letter that is not
    an identity puts fewer than two words' length of words into `distances`.
    """
    found, lengths = [0 for _ in range(0)], strands.lengths[targets]
    shortest, longest = lengths.min(), lengths.max()
    carries = np.zeros(longest, np.uint8)
    for query in range(len(queries)):
        start, length = strands.starts[queries[query]], strands.lengths[queries[query]]
        matches = np.zeros((length // 64 + 1, EDGE), np.uint64)
        for at in range(length):
            matches[at // 64, strands.codes[start + at]] |= np.uint64(1 << at % 64)
        row = distances[query]
        farthest = (2 * word - 1) * (length + longest - 2 * least[query] * min(length, shortest))
        limit = np.int32(farthest + 1)
        for target in range(len(targets)):
            if row[target] > limit:
                continue
            other = lengths[target]
            needed = int(np.ceil(least[query] * min(length, other) - 1e-10))
            if needed <= min(length, other) and row[target] <= (2 * word - 1) * (
                length + other - 2 * needed
            ):
                text = strands.starts[targets[target]]
                common = _common(matches, length, strands.codes, text, other, needed, carries)
                if common >= needed:
                    for value in (query, target, common):
                        found.append(value)
    return np.array(found)


@inlined
def _common(
    matches: Bits, length: int, codes: Codes, text: int, size: int, needed: int, carries: Codes
) -> int:
    """The longest common subsequence if it reaches `needed`, by the bits of Hyyrö (2004).

    Only the diagonals on which it can do so are read, 64 letters of the pattern at a time.
    """
    common = done = 0
    for first in range(0, length, 64):
        begin, end = max(first - (length - needed), 0), min(first + 64 + size - needed, size)
        for at in range(done, end):
            carries[np.uint64(at)] = 0
        done, part, unmatched = end, first // 64, ~np.uint64(0)
        for at in range(begin, end):
            matched = unmatched & matches[np.uint64(part), codes[np.uint64(text + at)]]
            total = unmatched + np.uint64(carries[np.uint64(at)]) + matched
            carries[np.uint64(at)] = (matched | unmatched & ~total) >> np.uint64(63)
            unmatched = total | (unmatched ^ matched)
        common += ones(np.int64(~unmatched))
        if min(first + 64, length) - common > length - needed:
            return -1
    return common


@kernel
def all_common_letters(strands: Segments, queries: Ints, targets: Ints, work: Ints) -> Ints:
    """By query and target: the longest common subsequence. Each lane of a vector is a query.

    A lane holds 63 letters, which leaves a bit for the carry. `work` has room for EDGE + 1
    vectors for each such part of the longest query.
    """
    found = np.empty((len(queries) + LANES, len(targets)), np.int32)
    every, top, zero = filled(work, 2**63 - 1), filled(work, 63), filled(work, 0)
    for first in range(0, len(queries), LANES):
        group = queries[first : first + LANES]
        size = (strands.lengths[group].max() + 62) // 63 * LANES
        state = EDGE * size
        work[:state] = 0
        for lane, query in enumerate(group):
            for at in range(strands.lengths[query]):
                code = strands.codes[strands.starts[query] + at]
                work[code * size + at // 63 * LANES + lane] |= 1 << at % 63
        for number, target in enumerate(targets):
            for part in range(state, state + size, LANES):
                store(work, part, every)
            start, common = strands.starts[target], zero
            for at in range(start, start + strands.lengths[target]):
                row, carry = strands.codes[np.uint64(at)] * size, zero
                for step in range(size // LANES):
                    unmatched = load(work, state + step * LANES)
                    matched = unmatched & load(work, row + step * LANES)
                    total = unmatched + matched + carry
                    store(work, state + step * LANES, (total & every) | (unmatched ^ matched))
                    carry = total >> top
                # Each carry out of the last part lengthens the subsequence by one.
                common = common + carry
            store(work, state, common)
            for lane in range(LANES):
                found[first + lane, number] = work[state + lane]
    return found[: len(queries)]
