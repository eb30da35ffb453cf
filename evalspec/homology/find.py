"""One search of a library: alignments from an engine, and edit distances of short sequences."""

from typing import Literal

from evalspec.core.arrays import Ints
from evalspec.core.threads import Executor
from evalspec.homology import builtin, mmseqs
from evalspec.homology.collect import Collector
from evalspec.homology.definition import Definition
from evalspec.homology.families import Families
from evalspec.homology.library import Library
from evalspec.homology.peptides import find_peptides
from evalspec.homology.short import find_short
from evalspec.homology.verify import Progress

Engine = Literal["builtin", "mmseqs"]


def find(
    library: Library,
    definition: Definition,
    queries: Ints,
    targets: Ints,
    families: Families,
    engine: Engine,
    executor: Executor,
    progress: Progress | None = None,
    keeps_ties: bool = False,
) -> Collector:
    """`queries` and `targets` are ascending numbers in the library."""
    collector = Collector(len(library), definition.identity, keeps_ties)
    if engine == "mmseqs":
        collector.add(mmseqs.find(library, definition, queries, targets, executor))
    else:
        builtin.find(library, definition, queries, targets, families, executor, progress, collector)
    for shorter, longer in builtin.sides(queries, targets):
        if engine == "builtin":
            find_peptides(library, definition, shorter, longer, executor.jobs, collector)
        find_short(library, definition, shorter, longer, executor.jobs, collector)
    if progress:
        progress(1.0)
    return collector
