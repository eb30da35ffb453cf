"""The built-in engine. It cuts a search into tiles, so that memory does not grow with it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from evalspec.core.arrays import Ints
from evalspec.core.threads import Arrays, Executor, thread_map
from evalspec.homology.collect import Collector
from evalspec.homology.definition import Definition
from evalspec.homology.families import Families, alike_genes, fits_in_edits, of_variants
from evalspec.homology.library import Library, Segments, cut
from evalspec.homology.peptides import is_peptide
from evalspec.homology.prefilter import Prefilter, hide_repeats
from evalspec.homology.sensitivity import COARSE, EXHAUSTIVE, Tier, by_tier, spare_score
from evalspec.homology.verify import Meter, Progress, verify

# A search of this many cells aligns every pair, in about a second.
EXHAUSTIVE_CELLS = 4e9
# Starting an alignment costs about as much as this many more letters in each sequence.
OVERHEAD = 40
# The most letters, and about the most sequences, on each side of a tile.
TARGET_BLOCK = (2**23, 16384)
SEEDED_CHUNK, EXHAUSTIVE_CHUNK = (2**22, 8192), (2**13, 32)


@dataclass(frozen=True)
class Block:
    """Targets that are indexed together, and the chunks of shorter sequences that meet them."""

    tier: Tier
    targets: Ints
    chunks: list[Ints]


class _Search(NamedTuple):
    library: Library
    masked: Segments
    definition: Definition
    families: Families
    keeps_ties: bool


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
    families: Families,
    executor: Executor,
    progress: Progress | None,
    collector: Collector,
) -> None:
    """`queries` and `targets` are ascending numbers in the library."""
    small, labels = is_small(library, queries, targets), families.labels
    masked = library.strands if small else hide_repeats(definition, library.strands)
    search = _Search(library, masked, definition, families, collector.keeps_ties)
    run = partial(_run, search, executor, progress, collector)
    searched = families.searched() & (spare_score(library, np.arange(len(library))) >= 0)
    follows = families.followers(library) & (len(queries) == len(targets) == len(library))
    followers = np.flatnonzero(follows)

    def blocks(shorter: Ints, longer: Ints, tier: Tier | None = None) -> list[Block]:
        # Pairs of peptides have a search of their own.
        longer = longer[~is_peptide(library, longer)]
        return [
            block
            for side in _around_families(labels, shorter, longer)
            for block in _blocks(library, definition, *side, EXHAUSTIVE if small else tier)
        ]

    first = blocks(followers, followers, COARSE[library.alphabet])
    for shorter, longer in sides(queries[searched[queries]], targets[searched[targets]]):
        first += blocks(shorter[~follows[shorter]], longer)
        first += blocks(shorter[follows[shorter]], longer[~follows[longer]])
    # What is new in one variant can be most of the evidence for a pair with a small sequence.
    small_ones = np.flatnonzero(searched & ~families.varied() & fits_in_edits(library, definition))
    if len(others := np.flatnonzero(~families.searched())):
        first += blocks(small_ones, others) + blocks(others, small_ones)
    met = run(first, alike_genes(library, definition, families))
    # The followers of families that proved to be homologous meet with the usual seeds.
    met, second = np.hstack([met, met[::-1]]), []
    for label in np.unique(labels[followers]):
        partners = followers[np.isin(labels[followers], met[1, met[0] == label])]
        second += blocks(followers[labels[followers] == label], partners)
    run(second, np.empty((2, 0), np.intp))


def _run(
    search: _Search,
    executor: Executor,
    progress: Progress | None,
    collector: Collector,
    blocks: list[Block],
    hubs: Ints,
) -> Ints:
    """Returns two rows of labels: the pairs of families between which it found homologs.

    `hubs` are pairs of genes to compare, besides those that the blocks propose.
    """
    library, _, definition, families, _ = search
    meter = Meter(sum(_work(library, block) for block in blocks), progress)
    genes, met = [hubs], [np.empty((2, 0), np.intp)]

    def done(block: Block, arrays: Arrays) -> None:
        meter.add(_work(library, block))
        collector.merge(arrays)
        genes.append(arrays["genes"])
        met.append(arrays["met"])
        # The executor would hold every block's pairs until the last.
        arrays.clear()

    if blocks:
        replace(executor, jobs=1).map(
            partial(_search_block, search, executor, None if executor.cluster else meter),
            blocks,
            shared=(library.strands, *search[1:]),
            done=done,
        )
    thread_map(
        lambda ends: collector.add(of_variants(library, definition, families.hubs, ends)),
        list(_distinct(np.hstack(genes)).T),
        executor.jobs,
    )
    return np.hstack(met)


def _search_block(search: _Search, executor: Executor, whole: Meter | None, block: Block) -> Arrays:
    library, masked, definition, families, keeps_ties = search
    prefilter = Prefilter(library, masked, definition, block.tier, block.targets, executor.jobs)
    meter = Meter(whole.work, whole.progress, whole.done) if whole else Meter(1, None)
    collector = Collector(len(library), definition.identity, keeps_ties)
    varied, large = families.varied(), np.bincount(families.labels)[families.labels] > 1

    def search_chunk(chunk: Ints) -> tuple[Ints, Ints]:
        """Returns the hubs of candidates that hold a variant, and the families that have met."""
        strands, longer = prefilter.candidates(chunk, families.labels)
        found = verify(library, definition, strands, longer)
        collector.add(found)
        meter.add(_cells(library, chunk, block.targets))
        tried, passed = np.array([strands % len(library), longer]), np.array(found[:2])
        genes = families.hubs[tried[:, varied[tried].any(axis=0)]]
        return _distinct(genes), _distinct(families.labels[passed[:, large[passed].all(axis=0)]])

    # A few large chunks would leave threads idle.
    parts = executor.jobs if len(block.chunks) < 4 * executor.jobs else 1
    chunks = [chunk[at::parts] for chunk in block.chunks for at in range(min(parts, len(chunk)))]
    genes, met = map(np.hstack, zip(*thread_map(search_chunk, chunks, executor.jobs), strict=True))
    return collector.as_arrays() | {"genes": genes, "met": met}


def _distinct(pairs: Ints) -> Ints:
    """Of two rows, whose order within a pair does not matter."""
    return np.array(np.divmod(np.unique(pairs.min(axis=0) << 32 | pairs.max(axis=0)), 2**32))


def _around_families(labels: Ints, shorter: Ints, longer: Ints) -> Iterator[tuple[Ints, Ints]]:
    """The scan skips a pair in one family only after comparing it, so the largest are set apart."""
    apart = np.bincount(labels[shorter], minlength=len(labels)) >= SEEDED_CHUNK[1] // 2
    for label in np.flatnonzero(apart):
        yield shorter[labels[shorter] == label], longer[labels[longer] != label]
    yield shorter[~apart[labels[shorter]]], longer


def _work(library: Library, block: Block) -> float:
    return sum(_cells(library, chunk, block.targets) for chunk in block.chunks)


def sides(queries: Ints, targets: Ints) -> list[tuple[Ints, Ints]]:
    """Each set takes a turn at giving the shorter sequence of a pair."""
    if np.array_equal(queries, targets):
        return [(queries, targets)]
    return [(queries, targets), (targets, queries)]


def _blocks(
    library: Library, definition: Definition, shorter: Ints, longer: Ints, only: Tier | None
) -> Iterator[Block]:
    lengths = library.strands.lengths
    tiers = [(only, shorter)] if only else by_tier(library, definition, shorter)
    for tier, sequences in tiers if len(shorter) else ():
        size = SEEDED_CHUNK if tier.patterns else EXHAUSTIVE_CHUNK
        # The quicker scan of DNA holds no table of pairs, so its blocks can be larger.
        letters, most = TARGET_BLOCK
        block = (4 * letters // len(tier.patterns), 16 * most) if tier.side else TARGET_BLOCK
        for targets in cut(longer[longer > sequences[0]], lengths, *block):
            yield Block(tier, targets, cut(sequences[sequences < targets[-1]], lengths, *size))


def _cells(library: Library, shorter: Ints, longer: Ints) -> float:
    """The cost of aligning each of `shorter` with each of `longer` that has a higher number."""
    lengths = library.strands.lengths
    through = np.append(0.0, np.cumsum(lengths[longer] + OVERHEAD))
    above = through[-1] - through[np.searchsorted(longer, shorter, side="right")]
    return float(((lengths[shorter] + OVERHEAD) * above).sum())
