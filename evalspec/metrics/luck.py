"""The auPRC that a random ranking earns by luck, which in a small fold is well above chance.

A positive counts itself in its own precision, so untied noise beats a constant score by about
ln(n)/n. A mean over folds keeps that gain while its standard error shrinks, and a paired test would
read it as skill.
"""

import numpy as np

from evalspec.arrays import Floats, Ints, sort_with_ties
from evalspec.compiled import kernel
from evalspec.metrics.counts import LANES, Counts, Statistic, ratio
from evalspec.metrics.tally import add_rows


def discounted(statistic: Statistic, names: list[str], score: Floats, slot: Ints) -> Statistic:
    """Rescales auPRC so that luck gives the share of positives, and perfection still gives 1."""
    order, ends = sort_with_ties(-score)
    slots = slot[order].astype(np.uint32)

    def without_luck(counts: Counts) -> dict[str, Floats]:
        found = statistic(counts)
        n = found["informative_rows"]
        # Over all orders of the outcomes, with these ties, the mean of 1 - auPRC is
        # (1 - share) (n - H) / (n - 1), where H is 1 for a constant score.
        stretch = ratio(n - 1, n - _harmonic(slots, ends, counts))
        return found | {name: 1 - (1 - found[name]) * stretch for name in names}

    return without_luck


def expected(positives: Floats, n: Floats) -> Floats:
    """The mean auPRC of untied noise."""
    harmonic = np.append(0, np.cumsum(1 / np.arange(1, n.max() + 1)))[n.astype(np.intp)]
    return 1 - (1 - positives / n) * ratio(n - harmonic, n - 1)


@kernel
def _harmonic(slots: Ints, ends: Ints, counts: Counts) -> Floats:
    """The sum over runs of ties of the run's rows divided by all rows down to its end."""
    before = np.zeros(LANES)
    through = np.zeros(LANES)
    total = np.zeros(LANES)
    start = 0
    for run in range(len(ends)):
        add_rows(through, slots, start, ends[run], counts)
        start = ends[run]
        for lane in range(LANES):
            total[lane] += (through[lane] - before[lane]) / max(through[lane], 1.0)
            before[lane] = through[lane]
    return total
