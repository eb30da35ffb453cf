"""Whether any confusion matrix of whole numbers gives printed values.

Every metric here moves one way with true positives and with true negatives. So a box of matrices
is ruled out by its two corners, and the search halves the boxes that are left.
"""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from evalspec.core.arrays import Floats, Ints, Mask
from evalspec.metrics.confusion import of_cells
from evalspec.metrics.registry import METRICS
from evalspec.spec.claims import Printed

CHECKED = {name: metric for name, metric in METRICS.items() if metric.monotone}
BATCH, MAX_BOXES = 4096, 3_000_000


def find_matrix(
    values: Mapping[str, Printed], positives: int, negatives: int
) -> tuple[int, int] | Literal["none", "undecided"]:
    """The true positives and true negatives of one that fits."""
    # A box is its least and greatest TP, then its least and greatest TN.
    stack: list[Ints] = [np.array([[0], [positives], [0], [negatives]], np.int64)]
    seen = 0
    while stack:
        boxes = stack.pop()
        boxes = boxes[:, _may_fit(values, boxes, positives, negatives)]
        if (seen := seen + boxes.shape[1]) > MAX_BOXES:
            return "undecided"
        middle = (boxes[[0, 0, 2, 2]] + boxes[[1, 1, 3, 3]]) // 2
        if (fits := _may_fit(values, middle, positives, negatives)).any():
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


def _may_fit(values: Mapping[str, Printed], boxes: Ints, positives: int, negatives: int) -> Mask:
    fits = np.ones(boxes.shape[1], np.bool_)
    for name, printed in values.items():
        least = _at(name, 1.0 * boxes[0], 1.0 * boxes[2], positives, negatives, False)
        most = _at(name, 1.0 * boxes[1], 1.0 * boxes[3], positives, negatives, True)
        fits &= (least <= printed.high + 1e-12) & (most >= printed.low - 1e-12)
    return fits


def _at(name: str, tp: Floats, tn: Floats, positives: int, negatives: int, most: bool) -> Floats:
    if CHECKED[name].concordance:
        # The least and greatest area under a curve through this point.
        hit, spared = tp / positives, tn / negatives
        return 1 - (1 - hit) * (1 - spared) if most else hit * spared
    value = of_cells(CHECKED[name], tp, negatives - tn, positives - tp, tn)
    # An undefined PPV may be printed as 0 or as 1.
    return np.where(np.isnan(value), float(most), value)
