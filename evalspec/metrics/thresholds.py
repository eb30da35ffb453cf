"""The choice of a threshold by a rule, and the calls at it, in each resample."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from evalspec.arrays import Floats, Ints
from evalspec.compiled import kernel
from evalspec.metrics.counts import LANES, Counts, add_rows, negative_weight, summed
from evalspec.metrics.ranking import roc_steps

Aim = Literal["youden", "sensitivity", "specificity", "ppv", "cost_ratio"]
_YOUDEN, _SENSITIVITY, _SPECIFICITY, _PPV, _COST = range(len(get_args(Aim)))
# A target such as 9 of 10 is met, whatever the rounding of 0.9.
_SLACK = 1 - 1e-12


@dataclass(frozen=True)
class Rule:
    aim: Aim
    target: float = 0.0
    # The share of positives at which a PPV or a cost is reckoned. Default: that of the rows.
    prevalence: float | None = None


@dataclass(frozen=True)
class Lesson:
    """Rows of the data from which something is learned for other rows, which it must not see."""

    applies_to: Ints
    rows: Ints
    # The model's scores for `rows`, from a fit that did not see them.
    score: Floats


@dataclass(frozen=True)
class Choice:
    rule: Rule
    lessons: list[Lesson]


class Chooser:
    """Called with counts, it gives each lane's threshold: infinity if it is best to call none."""

    def __init__(self, rule: Rule, y: Floats, score: Floats, slot: Ints) -> None:
        self.rule, self.steps = rule, roc_steps(y, score, slot)
        self.candidates = np.append(np.unique(score[y == 1])[::-1], np.inf)
        self.totals = summed(slot, (y, 1 - y))

    def __call__(self, counts: Counts) -> Floats:
        positives, negatives = self.totals(counts)
        weight = negative_weight(positives, negatives, self.rule.prevalence)
        aim = get_args(Aim).index(self.rule.aim)
        step = _choose(*self.steps, counts, aim, self.rule.target, positives, negatives, weight)
        return np.where(positives * negatives > 0, self.candidates[step], np.nan)


@kernel
def _choose(
    positive_slots: Ints,
    negative_slots: Ints,
    steps: Ints,
    counts: Counts,
    aim: int,
    target: float,
    positives: Floats,
    negatives: Floats,
    weight: Floats,
) -> Ints:
    """The step of greatest merit, and of equals the first. −1 if none has any."""
    true, false = np.zeros(LANES), np.zeros(LANES)
    merit, best, chosen = np.zeros(LANES), np.zeros(LANES), np.full(LANES, -1)
    next_positive = next_negative = 0
    for step in range(len(steps)):
        add_rows(false, negative_slots, next_negative, steps[step, 1], counts)
        add_rows(true, positive_slots, next_positive, steps[step, 2], counts)
        next_negative, next_positive = steps[step, 1], steps[step, 2]
        for lane in range(LANES):
            tp, fp = true[lane], false[lane]
            if aim == _YOUDEN:
                merit[lane] = tp * negatives[lane] - fp * positives[lane]
            elif aim == _SENSITIVITY:
                merit[lane] = tp / max(tp + fp, 1.0) * (tp >= _SLACK * target * positives[lane])
            elif aim == _SPECIFICITY:
                merit[lane] = tp * (negatives[lane] - fp >= _SLACK * target * negatives[lane])
            elif aim == _PPV:
                merit[lane] = tp * (tp >= _SLACK * target * (tp + weight[lane] * fp))
            else:
                merit[lane] = target * tp - weight[lane] * fp
        for lane in range(LANES):
            better = merit[lane] > best[lane]
            best[lane] = merit[lane] if better else best[lane]
            chosen[lane] = step if better else chosen[lane]
    return chosen


@kernel
def count_calls(y: Floats, score: Floats, slot: Ints, thresholds: Floats, counts: Counts) -> Floats:
    """The false and the true positive calls. A score that equals its threshold is a call."""
    calls = np.zeros((2, LANES))
    for row in range(len(y)):
        total, value, times = calls[int(y[row])], score[row], counts[slot[row]]
        for lane in range(LANES):
            total[lane] += times[lane] * (value >= thresholds[lane])
    return calls
