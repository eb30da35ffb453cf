"""An index of DNA's spaced seeds, which holds the window around each one."""

from typing import NamedTuple

import numpy as np

from evalspec.core.arrays import Ints
from evalspec.core.compiled import inlined, kernel
from evalspec.homology.library import Segments
from evalspec.homology.scoring import Codes
from evalspec.homology.seeds import COPIES, LETTERS_PER_COPY
from evalspec.homology.vectors import BYTES, at_most, filled, load, ones, prefetch

# A seed's window is the nearest bases that are not its own, including those that it skips.
WINDOW, LANES = 32, BYTES // 4
# The blanks between strands, so that no trial reaches from one into the next.
SPACING = BYTES
# Codes are multiplied by this, so that any two differ by more than a match and a mismatch do.
SCALE = 8
# Blanks and ambiguous bases. They differ between the two sides so that they never match, and in
# a window they are read as C and G, which seldom form runs.
IN_QUERY, IN_TARGET = 5, 6
# The columns of a seed: its place, and the two bits of each base of its window.
PLACE, HIGH, LOW = range(3)
# A seed's slot is requested from memory this many seeds before it is written.
AHEAD = 24


class Strands(NamedTuple):
    """Spaced apart."""

    codes: Codes
    starts: Ints
    lengths: Ints
    # The strand that each run of SPACING places belongs to.
    owners: Ints


class Index(NamedTuple):
    """Word w has the seeds from `bounds[w]` to `bounds[w + 1]`, whose places ascend."""

    bounds: Ints
    seeds: Ints

    def by_column(self) -> "Index":
        """For the targets, of whose seeds a vector holds many."""
        return Index(self.bounds, np.asfortranarray(self.seeds))


def spaced(strands: Segments, blank: int) -> Strands:
    runs = (strands.lengths - 1) // SPACING + 2
    starts = (2 + np.cumsum(runs) - runs) * SPACING
    codes = np.full((runs.sum() + 4) * SPACING, blank * SCALE, np.int8)
    _copy(strands, starts, blank, codes)
    owners = np.repeat(np.arange(-1, len(runs), dtype=np.int32), np.append(2, runs))
    return Strands(codes, starts, strands.lengths, owners)


def index(strands: Strands, steps: Ints, pattern: str) -> Index:
    """Of one in every so many places of each strand. In `pattern`, a 1 marks a base of the seed."""
    offsets = np.flatnonzero([mark == "1" for mark in pattern])
    bounds = np.zeros(4 ** len(offsets) + 2, np.int32)
    words = np.empty(((strands.lengths - 1) // steps + 1).sum(), np.int32)
    _spell(strands, steps, offsets, words, np.zeros_like(bounds), bounds)
    bounds = np.cumsum(bounds, dtype=np.int32)
    seeds = np.empty((bounds[-1] + LANES, 3), np.int32)
    skipped = np.flatnonzero([mark == "0" for mark in pattern])
    inner = (np.arange(2 ** len(pattern))[:, None] >> skipped & 1) @ 2 ** np.arange(len(skipped))
    _sort(strands, steps, len(pattern), inner.astype(np.uint8), words, bounds, seeds)
    return Index(bounds[:-1], seeds)


@kernel
def _copy(strands: Segments, starts: Ints, blank: int, codes: Codes) -> None:
    for strand in range(len(starts)):
        source, goal = strands.codes[strands.starts[strand] :], codes[starts[strand] :]
        for at in range(strands.lengths[strand]):
            goal[at] = SCALE * (source[at] if source[at] < 4 else blank)


@inlined
def _chosen(run: int, step: int, length: int) -> int:
    """One of a run's `step` places, by the golden ratio.

    At a fixed interval, every seed could meet one of a row of evenly spaced substitutions.
    """
    return min(run * step + ((run * 40503 & 0xFFFF) * step >> 16), length - 1)


@kernel
def _spell(
    strands: Strands, steps: Ints, offsets: Ints, words: Ints, copies: Ints, counts: Ints
) -> None:
    """Each place's word, or a negative number. `counts` has the number of each, two places on."""
    codes, done = strands.codes, 0
    own = np.empty(max(strands.lengths.max(), 1) + BYTES, np.int32)
    for strand in range(len(steps)):
        start, length, step = strands.starts[strand], strands.lengths[strand], steps[strand]
        whole = -(-length // BYTES) * BYTES
        for at in range(whole):
            own[at] = 0
        for offset in offsets:
            for at in range(whole):
                code = codes[np.uint64(start + offset + at)]
                own[at] = np.int32(own[at] << 2) | np.int32(
                    code // SCALE if code < 4 * SCALE else -1
                )
        # Copies are counted from the strand's start, which is beyond any earlier strand's count.
        most = start + COPIES + length // LETTERS_PER_COPY
        for run in range(-(-length // step)):
            word = own[np.uint64(_chosen(run, step, length))]
            if word >= 0:
                copies[np.uint64(word)] = count = max(copies[np.uint64(word)], start) + 1
                counts[np.uint64(word + 2)] += count <= most
                word = word if count <= most else -1
            words[np.uint64(done)] = word
            done += 1


@kernel
def _sort(
    strands: Strands, steps: Ints, span: int, inner: Codes, words: Ints, bounds: Ints, seeds: Ints
) -> None:
    """`inner` takes the bits of a seed's span to those that it skips."""
    codes, skips, done = strands.codes, ones(inner[-1]), 0
    flank = (WINDOW - skips) // 2
    upper, lower = filled(codes, 2 * SCALE), filled(codes, SCALE)
    for strand in range(len(steps)):
        start, length, step = strands.starts[strand], strands.lengths[strand], steps[strand]
        for run in range(-(-length // step)):
            place = start + _chosen(run, step, length)
            later = words[np.uint64(min(done + AHEAD, len(words) - 1))] + 1
            prefetch(seeds, 3 * bounds[np.uint64(max(later, 0))] + 2)
            after = words[np.uint64(done)] + 1
            if after > 0:
                bases, slot = load(codes, place - flank), np.uint64(bounds[np.uint64(after)])
                high, low = at_most(upper, bases & upper), at_most(lower, bases & lower)
                seeds[slot, PLACE] = place
                for column, bits in ((HIGH, high), (LOW, low)):
                    within = inner[np.uint64(bits >> flank & len(inner) - 1)]
                    behind = (bits >> flank + span << skips | within) << flank
                    seeds[slot, column] = behind | (bits & (1 << flank) - 1)
                bounds[np.uint64(after)] += 1
            done += 1
