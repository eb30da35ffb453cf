"""The built-in engine. It cuts a search into tiles, so that memory does not grow with it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from evalspec.core.arrays import Ints
from evalspec.core.threads import Arrays, Executor, thread_map
from evalspec.homology.definition import Definition
from evalspec.homology.library import Library, Segments
from evalspec.homology.prefilter import Prefilter, hide_repeats
from evalspec.homology.sensitivity import EXHAUSTIVE, TIERS, Tier, assign_tiers
from evalspec.homology.verify import Progress, Totals, Verified, joined, verify

# A search of this many cells aligns every pair, in about a second.
EXHAUSTIVE_CELLS = 4e9
# Starting an alignment costs about as much as this many more letters in each sequence.
OVERHEAD = 40
# The most letters, and about the most sequences, on each side of a tile.
TARGET_BLOCK = (2**21, 8192)
SEEDED_CHUNK, EXHAUSTIVE_CHUNK = (2**17, 512), (2**13, 32)


@dataclass(frozen=True)
class Block:
    """Targets that are indexed together, and the chunks of shorter sequences that meet them."""

    tier: Tier
    targets: Ints
    chunks: list[Ints]


def is_small(library: Library, queries: Ints, targets: Ints) -> bool:
    # DNA has two strands, and needs the wider integers.
    slowness = 4 if library.alphabet == "dna" else 1
    return (
        slowness * sum(_cells(library, *side) for side in sides(queries, targets))
        <= EXHAUSTIVE_CELLS
    )


def find(
    library: Library,
    definition: Definition,
    queries: Ints,
    targets: Ints,
    executor: Executor,
    progress: Progress | None,
) -> list[Verified]:
    """`queries` and `targets` are ascending numbers in the library."""
    small = is_small(library, queries, targets)
    blocks = [
        block
        for shorter, longer in sides(queries, targets)
        for block in _blocks(library, definition, shorter, longer, small)
    ]
    totals = Totals(sum(_work(library, block) for block in blocks), progress)
    masked = library.strands if small else hide_repeats(definition, library.strands)
    found = replace(executor, jobs=1).map(
        partial(
            _search_block,
            library,
            masked,
            definition,
            executor,
            None if executor.cluster else totals,
        ),
        blocks,
        shared=(library.strands, masked, definition),
        done=lambda block, arrays: totals.add(_work(library, block), Verified(**arrays)),
    )
    return [Verified(**arrays) for arrays in found]


def _search_block(
    library: Library,
    masked: Segments,
    definition: Definition,
    executor: Executor,
    whole: Totals | None,
    block: Block,
) -> Arrays:
    prefilter = Prefilter(library, masked, definition, block.tier, block.targets, executor.jobs)
    totals = whole.so_far() if whole else Totals(_work(library, block), None)

    def search_chunk(chunk: Ints) -> Verified:
        found = verify(library, definition, *prefilter.candidates(chunk))
        return totals.add(_cells(library, chunk, block.targets), found)

    # A few large chunks would leave threads idle.
    parts = 1 + 4 * (executor.jobs - 1) // len(block.chunks)
    chunks = [chunk[at::parts] for chunk in block.chunks for at in range(min(parts, len(chunk)))]
    return joined(thread_map(search_chunk, chunks, executor.jobs))._asdict()


def _work(library: Library, block: Block) -> float:
    return sum(_cells(library, chunk, block.targets) for chunk in block.chunks)


def sides(queries: Ints, targets: Ints) -> list[tuple[Ints, Ints]]:
    """Each set takes a turn at giving the shorter sequence of a pair."""
    if np.array_equal(queries, targets):
        return [(queries, targets)]
    return [(queries, targets), (targets, queries)]


def _blocks(
    library: Library, definition: Definition, shorter: Ints, longer: Ints, small: bool
) -> Iterator[Block]:
    lengths = library.strands.lengths
    tiers = (EXHAUSTIVE,) if small else TIERS[library.alphabet]
    assigned = np.zeros_like(shorter) if small else assign_tiers(definition, lengths[shorter])
    for number in np.unique(assigned):
        tier, sequences = tiers[number], shorter[assigned == number]
        size = SEEDED_CHUNK if tier.patterns else EXHAUSTIVE_CHUNK
        for targets in _cut(longer[longer > sequences[0]], lengths, *TARGET_BLOCK):
            yield Block(tier, targets, _cut(sequences[sequences < targets[-1]], lengths, *size))


def _cut(sequences: Ints, lengths: Ints, letters: int, most: int) -> list[Ints]:
    """Runs of about so many letters, and of no more than `most` sequences."""
    sizes = np.maximum(lengths[sequences], letters // most)
    starts = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // letters, prepend=-1))
    return [sequences[start:end] for start, end in pairwise([*starts, len(sequences)])]


def _cells(library: Library, shorter: Ints, longer: Ints) -> float:
    """The cost of aligning each of `shorter` with each of `longer` that has a higher number."""
    lengths = library.strands.lengths
    through = np.append(0.0, np.cumsum(lengths[longer] + OVERHEAD))
    above = through[-1] - through[np.searchsorted(longer, shorter, side="right")]
    return float(((lengths[shorter] + OVERHEAD) * above).sum())
