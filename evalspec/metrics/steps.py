"""Rows from the highest score down, in the form that sweeps of an ROC curve take."""

from typing import NamedTuple

import numpy as np

from evalspec.arrays import Floats, Ints, sort_with_ties


class Steps(NamedTuple):
    positive_slots: Ints
    negative_slots: Ints
    # A row for each score that a positive holds, since only there does the curve rise: the
    # negatives above it, the negatives down to it, and the positives down to it.
    reached: Ints


def roc_steps(y: Floats, score: Floats, slot: Ints) -> Steps:
    order, ends = sort_with_ties(-score)
    positive = y[order] == 1
    slots = slot[order].astype(np.uint32)
    positives_through = np.cumsum(positive)[ends - 1]
    negatives_through = ends - positives_through
    is_step = np.diff(positives_through, prepend=0) > 0
    negatives_above = np.append(0, negatives_through[:-1])
    reached = np.column_stack(
        [total[is_step] for total in (negatives_above, negatives_through, positives_through)]
    ).astype(np.uint32)
    return Steps(slots[positive], slots[~positive], reached)
