"""Whether any confusion matrix of whole numbers gives printed values.

Over a box of true positives and true negatives, every metric here has its extremes at the corners.
So a box is ruled out by its corners, and the search halves the boxes that are left.
"""

from collections.abc import Mapping
from functools import partial
from math import ceil, floor
from typing import Literal

import numpy as np

from evalspec.core.arrays import Floats, Ints, Mask
from evalspec.metrics.confusion import of_cells
from evalspec.metrics.counts import ratio
from evalspec.metrics.registry import METRICS
from evalspec.spec.printed import Printed

CHECKED = {
    name: metric
    for name, metric in METRICS.items()
    if metric.concordance or (metric.reads == "class" and not metric.paired)
}
_SIDES = {"positives": 0, "negatives": 2}
BATCH, MAX_BOXES = 4096, 3_000_000


def find_matrix(
    values: Mapping[str, Printed],
    positives: int,
    negatives: int,
    weight_of_positives: float | None = None,
) -> tuple[int, int] | Literal["none", "undecided"]:
    """The true positives and true negatives of one that fits.

    With `weight_of_positives`, precision, recall and F1 are averages over the two classes.
    """
    may_fit = partial(
        _may_fit, values, positives=positives, negatives=negatives, weight=weight_of_positives
    )
    # A box is its least and greatest TP, then its least and greatest TN.
    whole = np.array([[0], [positives], [0], [negatives]], np.int64)
    # A sensitivity or a specificity bounds one side directly.
    for name, printed in values.items() if weight_of_positives is None else ():
        if (side := _SIDES.get(CHECKED[name].among)) is not None and CHECKED[name].best == "higher":
            size = negatives if side else positives
            limits = [floor(printed.low * size), ceil(printed.high * size)]
            whole[side : side + 2, 0] = np.clip(limits, 0, size)
    stack: list[Ints] = [whole]
    seen = 0
    while stack:
        boxes = stack.pop()
        boxes = boxes[:, may_fit(boxes)]
        if (seen := seen + boxes.shape[1]) > MAX_BOXES:
            return "undecided"
        middle = (boxes[[0, 0, 2, 2]] + boxes[[1, 1, 3, 3]]) // 2
        if (fits := may_fit(middle)).any():
            return int(middle[0, fits][0]), int(middle[2, fits][0])
        halves = _halves(
            boxes[:, (boxes[0] < boxes[1]) | (boxes[2] < boxes[3])], positives, negatives
        )
        stack += [halves[:, first : first + BATCH] for first in range(0, halves.shape[1], BATCH)]
    return "none"


def _halves(boxes: Ints, positives: int, negatives: int) -> Ints:
    wider = (boxes[1] - boxes[0]) / positives >= (boxes[3] - boxes[2]) / negatives
    side, each = np.where(wider, 0, 2), np.arange(boxes.shape[1])
    lower, upper = boxes.copy(), boxes.copy()
    lower[side + 1, each] = (boxes[side, each] + boxes[side + 1, each]) // 2
    upper[side, each] = lower[side + 1, each] + 1
    return np.hstack([lower, upper])


def _may_fit(
    values: Mapping[str, Printed], boxes: Ints, positives: int, negatives: int, weight: float | None
) -> Mask:
    fits = np.ones(boxes.shape[1], np.bool_)
    tp, tn = boxes[[[0, 0, 1, 1], [2, 3, 2, 3]]].astype(np.float64)
    for name, printed in values.items():
        found = values_at(name, tp, tn, positives, negatives)
        if weight is not None and CHECKED[name].of_positive_class:
            found = weight * found + (1 - weight) * values_at(name, tn, tp, negatives, positives)
        # An undefined value, as a PPV is with no predicted positive, may be printed as anything.
        fits &= ~(found.min(axis=(0, 1)) > printed.high + 1e-12)
        fits &= ~(found.max(axis=(0, 1)) < printed.low - 1e-12)
    return fits


def values_at(
    name: str, tp: Floats, tn: Floats, positives: Floats | int, negatives: Floats | int
) -> Floats:
    """Along a new first axis: its value, or for the auROC the least and the greatest."""
    if CHECKED[name].concordance:
        hit, spared = (ratio(*np.broadcast_arrays(*p)) for p in ((tp, positives), (tn, negatives)))
        return np.array([hit * spared, 1 - (1 - hit) * (1 - spared)])
    return of_cells(CHECKED[name], tp, negatives - tn, positives - tp, tn)[None]
