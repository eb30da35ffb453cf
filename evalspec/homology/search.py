"""Finds the related pairs within a set of sequences, or between two sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evalspec.core.arrays import Floats, Ints, Mask
from evalspec.core.threads import Executor, thread_map
from evalspec.homology import builtin, mmseqs
from evalspec.homology.definition import MAX_SHORT, Definition
from evalspec.homology.edits import Patterns, batches, to_part
from evalspec.homology.library import Library, build_library
from evalspec.homology.verify import Progress, Totals, Verified, joined

Engine = Literal["builtin", "mmseqs"]
ENGINES = {"builtin": builtin.find, "mmseqs": mmseqs.find}
ONE_THREAD = Executor(1)
TEXTS_AT_ONCE = 4096


@dataclass(frozen=True)
class Pairs:
    """Significant alignments between distinct sequences, sorted by `first` and then `second`.

    Only those that are `related` reach the identity asked for. The others are the weaker
    homologs that the search met on its way.

    Identical sequences share a number, and are related. `queries` and `targets` give each input's
    number, which does not depend on the order of the inputs. `first` is a query's number and
    `second` a target's. Within one set, `queries` and `targets` are the same, and `first` is below
    `second`. Between two sets, a sequence that is in both is paired with itself.
    """

    first: Ints
    second: Ints
    identity: Floats
    related: Mask
    queries: Ints
    targets: Ints
    # Every pair was aligned, so none can be missing.
    exhaustive: bool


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
        found += _find_short(library, definition, shorter, longer, executor.jobs)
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


def _find_short(
    library: Library, definition: Definition, shorter: Ints, longer: Ints, jobs: int
) -> list[Verified]:
    """Each short sequence of `shorter` against every sequence of `longer` with a higher number.

    They are compared by edit distance, since no alignment of them reaches the E-value.
    """
    lengths, totals = library.strands.lengths, Totals(1, None)
    strands = library.strands_of(shorter[lengths[shorter] <= MAX_SHORT])

    def compare(patterns: Patterns) -> Verified:
        own = strands[patterns.which] % len(library)
        texts, parts = longer[longer > own.min()], []
        # The longest text is allowed no more edits than the shortest.
        ceiling = definition.allowed_edits(lengths[own], lengths[own]).astype(np.int32)
        for part in np.split(texts, range(TEXTS_AT_ONCE, len(texts), TEXTS_AT_ONCE)):
            edits = to_part(patterns, library.strands.take(part))
            text, pattern = np.divmod(np.flatnonzero(edits <= ceiling), len(own))
            first, second, found = own[pattern], part[text], edits[text, pattern]
            allowed = definition.allowed_edits(lengths[first], lengths[second])
            kept = (first < second) & (found <= allowed)
            identity = (lengths[first] - found) / lengths[first]
            one, other = (numbers[kept].astype(np.int32) for numbers in (first, second))
            parts.append(totals.add(0, Verified(one, other, identity[kept])))
        return joined(parts)

    return thread_map(compare, list(batches(library.alphabet, library.strands.take(strands))), jobs)
