"""The choice of a threshold by a rule, and the classification at it, in each resample."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from evalspec.core.arrays import Floats, Ints
from evalspec.core.compiled import kernel
from evalspec.metrics.counts import LANES, Counts, Scored, add_weighted_rows, negative_weight
from evalspec.metrics.ranking import Side, roc_steps

Aim = Literal["youden", "sensitivity", "specificity", "ppv", "cost_ratio"]
_YOUDEN, _SENSITIVITY, _SPECIFICITY, _PPV, _COST = range(len(get_args(Aim)))
# A target such as 9 of 10 is met, whatever the rounding of 0.9.
_SLACK = 1 - 1e-12


@dataclass(frozen=True)
class Rule:
    aim: Aim
    target: float = 0.0
    # The prevalence at which a PPV or a cost is computed. Default: that of the sample.
    prevalence: float | None = None

    @property
    def at_deployment(self) -> bool:
        return bool(self.prevalence) and self.aim in ("ppv", "cost_ratio")


@dataclass(frozen=True)
class CalibrationSet:
    """Rows of the data from which something is learned for other rows, which it must not see."""

    applies_to: Ints
    rows: Ints
    # The model's scores for `rows`, from a fit that did not see them.
    score: Floats


@dataclass(frozen=True)
class Choice:
    rule: Rule
    calibration_sets: list[CalibrationSet]


class Chooser:
    """Maps counts to each replicate's threshold, which is infinite if no positive is predicted."""

    def __init__(
        self, rule: Rule, y: Floats, score: Floats, block: Ints, weight: Floats | None = None
    ) -> None:
        data = Scored(y, score, block, weight=weight)
        self.rule, self.steps = rule, roc_steps(data)
        self.candidates = np.append(np.unique(score[y == 1])[::-1], np.inf)
        self.totals = data.summed((y, 1 - y))

    def __call__(self, counts: Counts) -> Floats:
        positives, negatives = self.totals(counts)
        weight = negative_weight(positives, negatives, self.rule.prevalence)
        aim = get_args(Aim).index(self.rule.aim)
        step = _choose(*self.steps, counts, aim, self.rule.target, positives, negatives, weight)
        return np.where(positives * negatives > 0, self.candidates[step], np.nan)


@kernel
def _choose(
    positive: Side,
    negative: Side,
    steps: Ints,
    counts: Counts,
    aim: int,
    target: float,
    positives: Floats,
    negatives: Floats,
    weight: Floats,
) -> Ints:
    """The first step that maximises the objective, or −1 if it is nowhere positive."""
    (positive_blocks, positive_weights), (negative_blocks, negative_weights) = positive, negative
    # Rounding in sums of weights must not decide between equally good thresholds.
    margin = 1 / _SLACK if len(positive_weights) else 1.0
    true, false = np.zeros(LANES), np.zeros(LANES)
    objective, best, chosen = np.zeros(LANES), np.zeros(LANES), np.full(LANES, -1)
    next_positive = next_negative = 0
    for step in range(len(steps)):
        add_weighted_rows(
            false, negative_blocks, negative_weights, next_negative, steps[step, 1], counts
        )
        add_weighted_rows(
            true, positive_blocks, positive_weights, next_positive, steps[step, 2], counts
        )
        next_negative, next_positive = steps[step, 1], steps[step, 2]
        for replicate in range(LANES):
            tp, fp = true[replicate], false[replicate]
            if aim == _YOUDEN:
                objective[replicate] = tp * negatives[replicate] - fp * positives[replicate]
            elif aim == _SENSITIVITY:
                objective[replicate] = (
                    tp / max(tp + fp, 1.0) * (tp >= _SLACK * target * positives[replicate])
                )
            elif aim == _SPECIFICITY:
                objective[replicate] = tp * (
                    negatives[replicate] - fp >= _SLACK * target * negatives[replicate]
                )
            elif aim == _PPV:
                objective[replicate] = tp * (tp >= _SLACK * target * (tp + weight[replicate] * fp))
            else:
                objective[replicate] = target * tp - weight[replicate] * fp
        for replicate in range(LANES):
            better = objective[replicate] > margin * best[replicate]
            best[replicate] = objective[replicate] if better else best[replicate]
            chosen[replicate] = step if better else chosen[replicate]
    return chosen


@kernel
def count_predicted(
    y: Floats, score: Floats, block: Ints, weights: Floats, thresholds: Floats, counts: Counts
) -> Floats:
    """The false and the true positives. A score that equals its threshold is positive."""
    predicted = np.zeros((2, LANES))
    for row in range(len(y)):
        total, value, times = predicted[int(y[row])], score[row], counts[block[row]]
        weight = weights[row]
        for replicate in range(LANES):
            total[replicate] += weight * times[replicate] * (value >= thresholds[replicate])
    return predicted
