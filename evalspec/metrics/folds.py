"""How folds make one number.

Each fold's model has its own scale, so pooling their scores compares unlike things: a constant
baseline then falls well below chance. docs/methods.md has the figures behind these rules.

- `pool`: take the rows together. For calls, probabilities and errors, which share a scale
- `mean`: the mean of the folds' values, weighted by their sizes except for average precision
- `percentiles`: pool each row's percentile within its fold
- `placements`: pool the share of its fold's negatives that each row outscores
"""

from typing import Literal

import numpy as np

from evalspec.arrays import Floats, Ints, Mask, members, percentiles
from evalspec.metrics.metric import Metric

Pooling = Literal["pool", "mean", "percentiles", "placements"]

# Pooled percentiles understate a good model where the share of positives differs between folds.
EVEN_SHARES = 1.3


def fold_rule(metric: Metric, y: Floats, fold: Ints | None) -> Pooling:
    if fold is None or not metric.by_fold or not len(fold) or fold.min() == fold.max():
        return "pool"
    if metric.fold_rule == "percentiles":
        return "percentiles"
    # At a low prevalence, the top of the curve needs the negatives of all folds.
    if metric.prevalence:
        return "placements" if max(y[rows].mean() for rows in fold_rows(fold)) < 1 else "mean"
    return "mean"


def fold_weights(metric: Metric, sizes: Floats) -> Floats:
    """The cross-validated average precision is the plain mean that scikit-learn reports."""
    return np.sign(sizes) if metric.fold_rule == "unweighted" else sizes


def _even(shares: list[float]) -> bool:
    return min(shares) > 0 and max(shares) < 1 and max(shares) <= EVEN_SHARES * min(shares)


def for_subgroups(y: Floats, score: Floats, fold: Ints) -> tuple[Floats, Floats]:
    """Ranks and standard scores from whole folds, since a subgroup's part of one may be tiny."""
    shares = [y[rows].mean() for rows in fold_rows(fold)]
    rule: Pooling = "percentiles" if _even(shares) or max(shares) == 1 else "placements"
    standard = np.empty(len(score))
    for rows in fold_rows(fold):
        own = score[rows]
        usual = own if rule == "percentiles" else own[y[rows] == 0]
        standard[rows] = (own - usual.mean()) / usual.std() if np.ptp(usual) > 0 else 0.0
    return on_one_scale(rule, y, score, fold), standard


def on_one_scale(rule: Pooling, y: Floats, score: Floats, fold: Ints | None) -> Floats:
    if fold is None or rule in ("pool", "mean"):
        return score
    if rule == "percentiles":
        # Rows with no score stay last in every fold.
        return np.where(score == -np.inf, score, percentiles_within(score, fold))
    placed = np.empty(len(score))
    for rows in fold_rows(fold):
        negatives = np.sort(score[rows][y[rows] == 0])
        below, through = (np.searchsorted(negatives, score[rows], s) for s in ("left", "right"))
        placed[rows] = (below + through) / (2 * len(negatives))
    return placed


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
