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

# With rare positives the mean of auPRCs runs high even after luck is discounted. Pooled percentiles
# do better, unless the share of positives differs between folds. docs/methods.md has the figures.
FEW_POSITIVES_PER_FOLD = 50
RARE = 0.1
EVEN_SHARES = 1.3


def fold_rule(metric: Metric, y: Floats, fold: Ints) -> FoldRule:
    if not len(fold) or fold.min() == fold.max() or metric.reads == "value":
        return "pool"
    if mean_runs_high(metric, y, fold):
        shares = [y[rows].mean() for rows in fold_rows(fold)]
        if max(shares) <= EVEN_SHARES * min(shares):
            return "ranks"
    return "mean"


def mean_runs_high(metric: Metric, y: Floats, fold: Ints) -> bool:
    if not metric.inflated_in_small_folds or y.mean() >= RARE:
        return False
    return bool(y.sum() < FEW_POSITIVES_PER_FOLD * np.count_nonzero(np.bincount(fold)))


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
