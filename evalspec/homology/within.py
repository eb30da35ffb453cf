"""Questions about the pairs within one large family, answered by aligning few of them."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TypeVar

import numpy as np

from evalspec.core.arrays import Floats, Ints, Mask
from evalspec.core.threads import thread_map
from evalspec.homology.align import aligned_zeros
from evalspec.homology.bounds import (
    LANES,
    WORDS,
    Sets,
    all_common_letters,
    n_words,
    reaching,
    typical_words,
    word_distances,
    word_sets,
)
from evalspec.homology.collect import join
from evalspec.homology.definition import Definition
from evalspec.homology.library import Library
from evalspec.homology.scoring import EDGE
from evalspec.homology.verify import Verified, identities, joined, significant
from evalspec.homology.word_index import WordIndex, close_members, index_words

PAIRS_AT_ONCE, QUERIES_AT_ONCE = 2**21, 2048
# DNA's identity has no useful bound, as its alignment may cover only a part. So in a family of
# more than this, a sequence's nearest is sought among those that have most words in common with it.
MAX_ALIGNED_DNA, SHORTLIST = 300, 32
# A protein's nearest is sought through its words if it differs in at most so many letters, and
# this proportion of them. Beyond that, words rule out too few.
MAX_UNMATCHED, MAX_DISTANCE = 32, 0.05
# Other folds and splits ask for many of the same alignments.
MAX_REMEMBERED = 2**21
# Far below the difference between two identities.
_LITTLE = 1e-10
Result = TypeVar("Result")


class Family:
    """Sequences are given by their numbers in the library, ascending."""

    def __init__(self, library: Library, definition: Definition, members: Ints, jobs: int) -> None:
        self.library, self.definition, self.members, self.jobs = library, definition, members, jobs
        self._known: tuple[Ints, Floats] = np.array([-1]), np.zeros(1)

    @property
    def is_shortlisted(self) -> bool:
        return self.library.alphabet == "dna" and len(self.members) > MAX_ALIGNED_DNA

    def align(self, one: Ints, other: Ints) -> Floats:
        keys = np.minimum(one, other).astype(np.int64) << 32 | np.maximum(one, other)
        known, values = self._known
        places = np.searchsorted(known, keys, side="right") - 1
        found: Floats = values[places]
        new = np.flatnonzero(known[places] != keys)
        found[new] = identities(self.library, self.definition, one[new], other[new], self.jobs)
        # Inserting costs about as much as one alignment for each few thousand that are known.
        if len(known) < min(MAX_REMEMBERED, 1000 * len(new)):
            new = new[np.unique(keys[new], return_index=True)[1]]
            after = places[new] + 1
            self._known = np.insert(known, after, keys[new]), np.insert(values, after, found[new])
        return found

    def every_pair(self, queries: Ints, targets: Ints) -> Verified:
        """Those in which the query has the lower number, or is not among the targets."""
        parts = []
        for chunk in _chunks(queries, PAIRS_AT_ONCE // max(len(targets), 1)):
            one, other = np.nonzero((chunk[:, None] < targets) | ~np.isin(chunk, targets)[:, None])
            parts.append(self._aligned(chunk[one], targets[other]))
        return joined(parts)

    def nearest(self, queries: Ints, targets: Ints, least: Floats, ties: bool) -> Verified:
        """As `Unlisted.nearest`, with a value of `least` for each query."""
        best = np.zeros(len(self.library))
        best[queries] = least
        if self.library.alphabet == "dna":
            if self.is_shortlisted:
                return joined(list(self._shortlisted(queries, targets, best)))
            return self.every_pair(queries, targets)
        parts, distant, beyond = [], [], 0 if ties else _LITTLE
        is_target = np.isin(self._index.members, targets)

        def settle(left: Verified) -> None:
            """The highest bounds go first, and each alignment may rule out the rest."""
            left, taken = left.take(np.lexsort((-left.identity, left.shorter))), 1
            while len((left := left.take(left.identity >= best[left.shorter] + beyond)).shorter):
                now = np.arange(len(left.shorter)) - np.searchsorted(left.shorter, left.shorter)
                (one, other, _), left = left.take(now < taken), left.take(now >= taken)
                identity, taken = self.align(one, other), 2 * taken
                np.maximum.at(best, one, identity)
                parts.append(significant(one, other, identity * (identity >= best[one])))

        close = 1 - np.minimum(MAX_UNMATCHED / self.library.lengths, MAX_DISTANCE)
        for chunk in _chunks(queries, QUERIES_AT_ONCE):
            floor = np.maximum(best + beyond, close)
            highest, given_up = self._close(chunk, is_target, floor, best_only=True)
            settle(highest)
            far = best + beyond < close
            # An alignment that meets the highest bound cannot be beaten.
            unsure = highest.shorter[highest.identity >= best[highest.shorter] + beyond]
            unsure = np.unique(unsure[~far[unsure]])
            others, too_many = self._close(unsure, is_target, best + beyond, best_only=False)
            settle(others)
            distant += [chunk[far[chunk]], given_up, too_many]
        for chunk in _chunks(np.unique(np.concatenate(distant)), PAIRS_AT_ONCE // len(targets)):
            bounds = self._all_bounds(chunk, targets)
            settle(Verified(chunk, targets[bounds.argmax(axis=1)], bounds.max(axis=1)))
            one, other = np.nonzero(bounds >= best[chunk, None] + beyond)
            settle(Verified(chunk[one], targets[other], bounds[one, other]))
        return joined(parts)

    def _shortlisted(self, queries: Ints, targets: Ints, best: Floats) -> Iterator[Verified]:
        for chunk, distances in self._distances(queries, targets):
            ranks = distances.astype(np.int64) * len(targets) + np.arange(len(targets))
            size = min(SHORTLIST, len(targets))
            chosen = np.argpartition(ranks, size - 1, axis=1)[:, :size]
            pairs = chunk.repeat(size), targets[chosen.ravel()]
            identity = self.align(*pairs)
            np.maximum.at(best, pairs[0], identity)
            yield significant(*pairs, identity)
            # No query may be put on the wrong side of the threshold.
            yield self.every_pair(chunk[best[chunk] < self.definition.identity], targets)

    def connect(self, labels: Ints) -> Iterator[Verified]:
        """The related pairs that join its parts, given each sequence's component so far."""
        largest = self.members[np.argmax(np.bincount(labels)[labels[self.members]])]
        outside = labels[self.members] != labels[largest]
        if not outside.any():
            return
        for chunk, distances in self._distances(self.members[outside], self.members, most=32):
            own = labels[chunk, None]
            # A pair whose members are both outside needs only one turn.
            skipped = (self.members < chunk[:, None]) & outside
            distances[skipped | (own == labels[self.members])] = np.iinfo(np.int32).max
            floor = np.full(len(chunk), self.definition.identity)
            left, taken = self._reaching(chunk, self.members, distances, floor), len(chunk)
            left = left.take(np.argsort(-left.identity, stable=True))
            while len(left.identity):
                found = self._aligned(left.shorter[:taken], left.longer[:taken])
                found = found.take(found.identity >= self.definition.identity)
                labels = join(labels, found.shorter, found.longer)
                yield found
                wanted = labels[left.shorter] != labels[left.longer]
                wanted[:taken] = False
                left, taken = left.take(wanted), 2 * taken

    def _aligned(self, one: Ints, other: Ints) -> Verified:
        return significant(one, other, self.align(one, other))

    @cached_property
    def _words(self) -> Sets:
        return word_sets(self.library, self.members, typical_words(self.library, self.members))

    def _distances(
        self, queries: Ints, targets: Ints, most: int = PAIRS_AT_ONCE
    ) -> Iterator[tuple[Ints, Ints]]:
        theirs = self._words.take(np.searchsorted(self.members, targets))
        holders, sizes = theirs.inverted(n_words(self.library)), np.diff(theirs.bounds)
        for chunk in _chunks(queries, min(most, PAIRS_AT_ONCE // len(targets))):
            ours = self._words.take(np.searchsorted(self.members, chunk))
            yield chunk, word_distances(ours, holders, sizes.astype(np.int32))

    def _reaching(self, queries: Ints, targets: Ints, distances: Ints, least: Floats) -> Verified:
        """Each query, each target that may reach its `least`, and the bound on their identity."""
        strands, word = self.library.strands, WORDS[self.library.alphabet][0]

        def of(rows: slice) -> Verified:
            found = reaching(strands, queries[rows], targets, distances[rows], least[rows], word)
            return self._bounded(queries[rows], targets, found)

        return joined(self._in_threads(of, len(queries)))

    @cached_property
    def _index(self) -> WordIndex:
        return index_words(self.library, self.members)

    def _close(
        self, queries: Ints, is_target: Mask, least: Floats, best_only: bool
    ) -> tuple[Verified, Ints]:
        """As `close_members`, with bounds on the identities, and the queries that were given up."""
        index = self._index
        places = np.flatnonzero(np.isin(index.members, queries))
        queries = index.members[places]

        def of(rows: slice) -> tuple[Ints, Mask]:
            return close_members(index, places[rows], is_target, least[queries[rows]], best_only)

        found, given_up = map(np.concatenate, zip(*self._in_threads(of, len(queries)), strict=True))
        pairs = self._bounded(index.members, index.members, found)
        return pairs.take(~np.isin(pairs.shorter, queries[given_up])), queries[given_up]

    def _all_bounds(self, queries: Ints, targets: Ints) -> Floats:
        strands, lengths = self.library.strands, self.library.lengths

        def of(rows: slice) -> Ints:
            work = aligned_zeros((EDGE + 1) * (lengths[queries].max() // 63 + 1) * LANES, np.int64)
            return all_common_letters(strands, queries[rows], targets, work)

        common = np.vstack(self._in_threads(of, len(queries)))
        bounds: Floats = common / np.minimum(lengths[queries, None], lengths[targets])
        return bounds

    def _bounded(self, queries: Ints, targets: Ints, threes: Ints) -> Verified:
        query, target, common = threes.reshape(-1, 3).T
        one, other, lengths = queries[query], targets[target], self.library.lengths
        return Verified(one, other, common / np.minimum(lengths[one], lengths[other]))

    def _in_threads(self, work: Callable[[slice], Result], size: int) -> list[Result]:
        step = max(-(-size // self.jobs), LANES)
        parts = [slice(start, start + step) for start in range(0, max(size, 1), step)]
        return thread_map(work, parts, self.jobs)


def connect(families: Iterable[Family], pairs: Verified) -> Iterator[Verified]:
    """The pairs that complete the components of families that are looser than the threshold."""
    labels = None
    for family in families:
        if labels is None:
            related = pairs.take(pairs.identity >= family.definition.identity)
            labels = join(np.arange(len(family.library)), related.shorter, related.longer)
        yield from family.connect(labels)


def _chunks(queries: Ints, size: int) -> list[Ints]:
    step = max(size, LANES)
    return [queries[start : start + step] for start in range(0, len(queries), step)]
