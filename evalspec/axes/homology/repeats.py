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
SHORTEST_RUN = 10
# Repeats that could give more than this share of the identities needed stay in view.
HIDDEN_SHARE = 0.4


def hide_repeats(definition: Definition, strands: Segments) -> Segments:
    most = HIDDEN_SHARE * definition.identity * footprint(definition, strands.lengths)
    hidden = strands.codes.copy()
    _hide(strands, most, len(CODED[definition.alphabet]) - 1, hidden)
    return strands._replace(codes=hidden)


@kernel
def _hide(strands: Segments, most: Floats, unknown: int, hidden: Codes) -> None:
    codes = strands.codes
    for strand in range(len(most)):
        start = strands.starts[strand]
        end = start + strands.lengths[strand]
        changed = 0
        for period in range(1, LONGEST_PERIOD + 1):
            run = 0
            for at in range(start + period, end):
                run = (run + 1) * (codes[at] == codes[at - period])
                if run >= SHORTEST_RUN:
                    for behind in range(at + 1 - SHORTEST_RUN, at + 1):
                        changed += hidden[behind] != unknown
                        hidden[behind] = unknown
        if changed > most[strand]:
            for at in range(start, end):
                hidden[at] = codes[at]
