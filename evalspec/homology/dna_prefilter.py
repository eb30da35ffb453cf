"""Proposes the pairs of DNA strands that deserve a full alignment."""

import numpy as np

from evalspec.core.arrays import Ints
from evalspec.core.threads import thread_map
from evalspec.homology.definition import Definition
from evalspec.homology.dna_chain import may_cover
from evalspec.homology.dna_index import IN_QUERY, IN_TARGET, index, spaced
from evalspec.homology.dna_scan import scan
from evalspec.homology.library import Library, Segments
from evalspec.homology.scan import Scope
from evalspec.homology.sensitivity import Tier, footprint, trial_score

# A long query has a seed at one base in two, four or eight, if its footprint still holds so many.
ENOUGH_SEEDS, MAX_HALVINGS = 125, 3


class DnaSeeds:
    """Of one block of targets. `masked` is the library's strands as queries see them."""

    def __init__(
        self,
        library: Library,
        masked: Segments,
        definition: Definition,
        tier: Tier,
        targets: Ints,
        jobs: int,
    ) -> None:
        self.library, self.masked, self.definition = library, masked, definition
        self.tier, self.targets = tier, targets
        self.laid_out = spaced(library.strands.take(targets), IN_TARGET)
        steps = np.full(len(targets), tier.step)
        self.indexes = thread_map(
            lambda pattern: index(self.laid_out, steps, pattern).by_column(), tier.patterns, jobs
        )

    def promising(self, strands: Ints, scope: Scope) -> tuple[Ints, Ints]:
        """The places of each pair among `strands` and among the targets."""
        queries, definition = spaced(self.masked.take(strands), IN_QUERY), self.definition
        halvings = np.log2(footprint(definition, queries.lengths) / ENOUGH_SEEDS)
        steps = 2 ** halvings.clip(0, MAX_HALVINGS).astype(np.int64)
        ours = (index(queries, steps, pattern) for pattern in self.tier.patterns)
        ours_need, theirs_need = (
            np.ceil(trial_score(definition, side.lengths, side.lengths)).astype(np.int8)
            for side in (queries, self.laid_out)
        )
        indexes, needed = zip(ours, self.indexes, strict=True), (ours_need, theirs_need)
        window = self.tier.side, self.tier.mismatches
        # A hidden repeat gives no seeds, but it counts in the trial of a seed beside it.
        whole = spaced(self.library.strands.take(strands), IN_QUERY)
        query, target = scan(whole, self.laid_out, indexes, scope, *window, needed)
        covers = may_cover(self.library, definition, strands[query], self.targets[target])
        return query[covers], target[covers]
