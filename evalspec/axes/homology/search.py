"""Finds the related pairs within a set of sequences, or between two sets."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from evalspec.arrays import Ints
from evalspec.axes.homology import builtin, mmseqs, short
from evalspec.axes.homology.definition import Definition
from evalspec.axes.homology.library import Library, build_library
from evalspec.axes.homology.pairs import Pairs
from evalspec.axes.homology.tally import Progress
from evalspec.axes.homology.verify import Verified, joined
from evalspec.threads import Executor

Engine = Literal["builtin", "mmseqs"]
ENGINES = {"builtin": builtin.find, "mmseqs": mmseqs.find}
ONE_THREAD = Executor(1)


def related_pairs(
    sequences: Sequence[str],
    definition: Definition,
    *,
    engine: Engine = "builtin",
    executor: Executor = ONE_THREAD,
    progress: Progress | None = None,
) -> Pairs:
    """All against all."""
    library, numbers = build_library(sequences, definition.alphabet)
    found, exhaustive = _find(library, definition, numbers, numbers, engine, executor, progress)
    return _pairs(definition, [found], numbers, numbers, exhaustive)


def search(
    queries: Sequence[str],
    targets: Sequence[str],
    definition: Definition,
    *,
    engine: Engine = "builtin",
    executor: Executor = ONE_THREAD,
    progress: Progress | None = None,
) -> Pairs:
    """Each query against each target. A BadSequence's index counts the queries first."""
    library, numbers = build_library([*queries, *targets], definition.alphabet)
    ours, theirs = numbers[: len(queries)], numbers[len(queries) :]
    found, exhaustive = _find(library, definition, ours, theirs, engine, executor, progress)
    shared = np.intersect1d(ours, theirs)
    parts = [Verified(shared, shared, np.ones(len(shared)))]
    for query, target in ((found.shorter, found.longer), (found.longer, found.shorter)):
        wanted = np.isin(query, ours) & np.isin(target, theirs)
        parts.append(Verified(query[wanted], target[wanted], found.identity[wanted]))
    return _pairs(definition, parts, ours, theirs, exhaustive)


def _find(
    library: Library,
    definition: Definition,
    queries: Ints,
    targets: Ints,
    engine: Engine,
    executor: Executor,
    progress: Progress | None,
) -> tuple[Verified, bool]:
    queries, targets = np.unique(queries), np.unique(targets)
    found = ENGINES[engine](library, definition, queries, targets, executor, progress)
    for shorter, longer in builtin.sides(queries, targets):
        found += short.find(library, definition, shorter, longer, executor.jobs)
    if progress:
        progress(1.0)
    return joined(found), engine == "builtin" and builtin.is_small(library, queries, targets)


def _pairs(
    definition: Definition, parts: list[Verified], queries: Ints, targets: Ints, exhaustive: bool
) -> Pairs:
    first, second, identity = joined(parts)
    # A pair that was found twice, as on both strands, keeps its higher identity.
    order = np.lexsort((-identity, second, first))
    changes = np.diff(first[order], prepend=-1) | np.diff(second[order], prepend=-1)
    kept = order[changes != 0]
    related = identity[kept] >= definition.identity
    return Pairs(first[kept], second[kept], identity[kept], related, queries, targets, exhaustive)
