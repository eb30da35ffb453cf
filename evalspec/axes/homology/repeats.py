"""Hides short tandem repeats from the prefilter, where they cannot make a pair related.

Otherwise every pair that shares a run of glutamines, or of CA, would be aligned in full.
"""

from evalspec.arrays import Floats
from evalspec.axes.homology.definition import Definition
from evalspec.axes.homology.library import Segments
from evalspec.axes.homology.scoring import CODED, Codes
from evalspec.axes.homology.sensitivity import footprint
from evalspec.compiled import kernel

LONGEST_PERIOD = 4
# A letter adds 1 to a run if it repeats the one a period back. These are what any other letter
# takes away, and the total at which a run is a repeat.
RUNS = {"protein": (1, 6), "dna": (3, 10)}
# Repeats that could give more than this share of the identities needed stay in view.
HIDDEN_SHARE = 0.4


def hide_repeats(definition: Definition, strands: Segments) -> Segments:
    most = HIDDEN_SHARE * definition.identity * footprint(definition, strands.lengths)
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
        for period in range(1, LONGEST_PERIOD + 1):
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
