"""How folds make one number.

Each fold's model has its own scale, so pooling their scores compares unlike things: a constant
baseline then falls well below chance. The rules are

- `pool`: take the rows together. For fixed scores, and for errors, which are on the outcome's scale
- `mean`: the mean of the folds' values, weighted by rows
- `ranks`: pool each row's percentile within its fold
"""

import numpy as np

from evalspec.arrays import Floats, Ints, Mask, members, percentiles
from evalspec.metrics.table import FoldRule, Metric

# The mean of auPRCs is inflated by few positives a fold. Pooled percentiles are deflated when
# positives are common and their share differs between folds. docs/methods.md has the figures.
FEW_POSITIVES_PER_FOLD = 50
RARE = 0.1


def fold_rule(metric: Metric, y: Floats, fold: Ints | None) -> FoldRule:
    if fold is None or fold.min() == fold.max() or metric.reads == "value":
        return "pool"
    if metric.inflated_by_few_positives:
        per_fold = y.sum() / np.count_nonzero(np.bincount(fold))
        if per_fold < FEW_POSITIVES_PER_FOLD and y.mean() < RARE:
            return "ranks"
    return "mean"


def fold_rows(fold: Ints) -> list[Ints]:
    return [rows for rows in members(fold) if len(rows)]


def percentiles_within(score: Floats, fold: Ints) -> Floats:
    ranked = np.empty(len(score))
    for rows in fold_rows(fold):
        ranked[rows] = percentiles(score[rows])
    return ranked


def in_varying_folds(values: Floats, fold: Ints, rows: Mask) -> Mask:
    """Those of `rows` in whose fold `values` is not constant."""
    chosen, chosen_fold = values[rows], fold[rows]
    example = np.zeros(fold.max() + 1)
    example[chosen_fold] = chosen
    varies = np.bincount(chosen_fold, chosen != example[chosen_fold], len(example)) > 0
    return rows & varies[fold]
