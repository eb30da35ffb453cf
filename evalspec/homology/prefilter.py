"""Proposes the pairs that deserve a full alignment."""

from functools import partial

import numpy as np

from evalspec.core.arrays import Floats, Ints
from evalspec.core.compiled import kernel
from evalspec.core.threads import thread_map
from evalspec.homology.definition import Definition
from evalspec.homology.dna_prefilter import DnaSeeds
from evalspec.homology.library import Library, Segments
from evalspec.homology.scan import Hits, Scope, Seeds, scan
from evalspec.homology.scoring import CODED, Codes, substitutions
from evalspec.homology.seeds import BLANK_IN_QUERY, BLANK_IN_TARGET, WINDOW, index_seeds, lay_out
from evalspec.homology.sensitivity import Tier, allowed_cost, footprint, spare_score, trial_score
from evalspec.homology.trial import trial_scores

MAX_PERIOD = 4
# A letter adds 1 to a run if it repeats the one a period back. These are what any other letter
# takes away, and the total at which a run is a repeat.
RUNS = {"protein": (1, 6), "dna": (3, 10)}
# Repeats that could give more than this fraction of the identities needed stay in view.
MAX_HIDDEN = 0.27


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
        self.library, self.targets = library, targets
        kind = DnaSeeds if tier.side else _Seeds
        self.seeds = (
            kind(library, masked, definition, tier, targets, jobs) if tier.patterns else None
        )

    def candidates(self, sequences: Ints, families: Ints, above: bool = True) -> tuple[Ints, Ints]:
        """Pairs of a strand of `sequences` and a target of another family.

        With `above`, the target has the higher number.
        """
        queries = self.library.strands_of(sequences)
        own = queries % len(self.library)
        first_target = np.searchsorted(self.targets, own, side="right") * above
        spare = spare_score(self.library, queries)
        scope = Scope(first_target, families[own], families[self.targets], spare)
        if self.seeds:
            query, target = self.seeds.promising(queries, scope)
        else:
            wanted = np.arange(len(self.targets)) >= first_target[:, None]
            wanted &= scope.query_families[:, None] != scope.target_families
            query, target = np.nonzero(wanted)
        return queries[query], self.targets[target]


class _Seeds:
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
        self.side = lay_out(library.alphabet, library.strands.take(targets), BLANK_IN_TARGET)
        index = partial(index_seeds, library.alphabet, self.side, evidence=tier.evidence)
        self.indexes = dict(zip(tier.patterns, thread_map(index, tier.patterns, jobs), strict=True))

    def promising(self, strands: Ints, scope: Scope) -> tuple[Ints, Ints]:
        alphabet, targets = self.library.alphabet, self.side
        queries = lay_out(alphabet, self.masked.take(strands), BLANK_IN_QUERY)
        patterns = (
            Seeds(
                index_seeds(alphabet, queries, pattern, self.tier.evidence),
                in_targets,
                WINDOW - 1 - (WINDOW + len(pattern)) // 2,
                allowed_cost(self.definition, self.tier, pattern),
                self.tier.inexact,
            )
            for pattern, in_targets in self.indexes.items()
        )
        hits = scan(queries, targets, patterns, scope, self.tier.floor, substitutions(alphabet))
        lengths = queries.lengths[hits.query], targets.lengths[hits.target]
        needed = trial_score(self.definition, np.minimum(*lengths), np.maximum(*lengths))
        needed += self.tier.margin
        passed = hits.score >= needed
        weak = Hits(*(column[~passed] for column in hits))
        passed[~passed] = trial_scores(alphabet, queries, targets, weak) >= needed[~passed]
        return hits.query[passed], hits.target[passed]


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
                # A branch on the letters could not be predicted.
                same = codes[np.uint64(at)] == codes[np.uint64(at - period)]
                run = max(run + same * (1 + penalty) - penalty, 0)
                begin = max(begin, (at + 1) * (run == 0))
                if run >= enough:
                    for behind in range(begin, at + 1):
                        changed += hidden[behind] != unknown
                        hidden[behind] = unknown
                    run, begin = enough, at + 1
        if changed > most[strand]:
            for at in range(start, end):
                hidden[at] = codes[at]
