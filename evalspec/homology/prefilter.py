"""Proposes the pairs that deserve a full alignment."""

from functools import partial

import numpy as np

from evalspec.core.arrays import Floats, Ints
from evalspec.core.compiled import kernel
from evalspec.core.threads import thread_map
from evalspec.homology.align import align
from evalspec.homology.definition import Definition
from evalspec.homology.library import Library, Segments
from evalspec.homology.scan import Hits, no_hits, scan
from evalspec.homology.scoring import CODED, Codes, substitutions
from evalspec.homology.seeds import BLANK_IN_QUERY, BLANK_IN_TARGET, index_seeds
from evalspec.homology.sensitivity import Tier, allowed_cost, footprint, trial_score

# A weak hit gets a trial: an alignment, with gaps, of this many letters on each side of it.
TRIAL_HALF_WIDTH = 80
MAX_PERIOD = 4
# A letter adds 1 to a run if it repeats the one a period back. These are what any other letter
# takes away, and the total at which a run is a repeat.
RUNS = {"protein": (1, 6), "dna": (3, 10)}
# Repeats that could give more than this fraction of the identities needed stay in view.
MAX_HIDDEN = 0.4


class Prefilter:
    """The seeds of one block of targets. `masked` is the library's strands as queries see them."""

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
        self.strands = library.strands.take(targets)
        index = partial(index_seeds, library.alphabet, self.strands, blank=BLANK_IN_TARGET)
        self.indexes = dict(zip(tier.patterns, thread_map(index, tier.patterns, jobs), strict=True))

    def candidates(self, sequences: Ints) -> tuple[Ints, Ints]:
        """Pairs of a strand of `sequences` and a target of higher number, sorted by target."""
        queries = self.library.strands_of(sequences)
        first_target = np.searchsorted(self.targets, queries % len(self.library), side="right")
        if self.tier.patterns:
            target, query = self._promising(self.masked.take(queries), first_target)
        else:
            target, query = np.nonzero(np.arange(len(self.targets))[:, None] >= first_target)
        return queries[query], self.targets[target]

    def _promising(self, queries: Segments, first_target: Ints) -> tuple[Ints, Ints]:
        hits = self._hits(queries, first_target)
        found = np.flatnonzero(hits.score)
        target, query = np.divmod(found, len(first_target))
        needed = trial_score(self.definition, queries.lengths[query], self.strands.lengths[target])
        passed = hits.score.flat[found] >= needed
        weak = np.flatnonzero(~passed)
        in_query = hits.in_query.flat[found[weak]].astype(np.int64)
        in_target = hits.in_target.flat[found[weak]].astype(np.int64)
        (scores,) = align(
            self.library.alphabet,
            queries.take(query[weak]).around(in_query, TRIAL_HALF_WIDTH),
            self.strands.take(target[weak]).around(in_target, TRIAL_HALF_WIDTH),
        )
        passed[weak] = scores >= needed[weak]
        return target[passed], query[passed]

    def _hits(self, queries: Segments, first_target: Ints) -> Hits:
        alphabet = self.library.alphabet
        hits, scores = no_hits(len(self.targets), len(first_target)), substitutions(alphabet)
        for pattern, target_seeds in self.indexes.items():
            seeds = index_seeds(alphabet, queries, pattern, BLANK_IN_QUERY)
            allowed = allowed_cost(self.definition, self.tier, pattern)
            scan(
                queries,
                seeds,
                self.strands,
                target_seeds,
                first_target,
                allowed,
                self.tier.floor,
                scores,
                hits,
            )
        return hits


def hide_repeats(definition: Definition, strands: Segments) -> Segments:
    """Masks short tandem repeats, where they cannot make a pair related.

    Otherwise every pair with a run of glutamines, or of CA, would be aligned in full.
    """
    most = MAX_HIDDEN * definition.identity * footprint(definition, strands.lengths)
    hidden = strands.codes.copy()
    penalty, enough = RUNS[definition.alphabet]
    _hide(strands, most, penalty, enough, len(CODED[definition.alphabet]) - 1, hidden)
    return strands._replace(codes=hidden)


@kernel
def _hide(
    strands: Segments, most: Floats, penalty: int, enough: int, unknown: int, hidden: Codes
) -> None:
    codes = strands.codes
    for strand in range(len(most)):
        start = strands.starts[strand]
        end = start + strands.lengths[strand]
        changed = 0
        for period in range(1, MAX_PERIOD + 1):
            run, begin = 0, start + period
            for at in range(start + period, end):
                run = min(run + 1, enough) if codes[at] == codes[at - period] else run - penalty
                if run <= 0:
                    run, begin = 0, at + 1
                elif run == enough:
                    for behind in range(begin, at + 1):
                        changed += hidden[behind] != unknown
                        hidden[behind] = unknown
                    begin = at + 1
        if changed > most[strand]:
            for at in range(start, end):
                hidden[at] = codes[at]
