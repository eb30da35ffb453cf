"""Baseline risks that are shrunk towards the training prevalence, so that none is 0 or 1."""

import numpy as np

from evalspec.arrays import Floats, Ints


def group_risk(y: Floats, group: Ints, train: Ints, test: Ints) -> Floats:
    """The beta-binomial posterior mean of each group. Several classes are one-hot."""
    outcomes, own = y[train].reshape(len(train), -1), group[train]
    sizes = np.bincount(own, minlength=int(group.max()) + 1)
    totals = np.column_stack([np.bincount(own, column, len(sizes)) for column in outcomes.T])
    weight = _prior_weight(sizes[sizes > 0], totals[sizes > 0].astype(np.float64))
    risks: Floats = (totals + weight * outcomes.mean(axis=0)) / (sizes[:, None] + weight)
    return risks[group[test]].reshape(len(test), *y.shape[1:])


def _prior_weight(sizes: Ints, totals: Floats) -> float:
    """In observations: the ratio of the variances within and between groups, by one-way ANOVA.

    It is at least one, and finite, so that groups keep their order.
    """
    n, k = int(sizes.sum()), len(sizes)
    if not 1 < k < n:
        return 1.0
    explained = np.sum(totals**2 / sizes[:, None])
    within = (totals.sum() - explained) / (n - k)
    mean_square = (explained - np.square(totals.sum(axis=0)).sum() / n) / (k - 1)
    between = (mean_square - within) * (k - 1) / (n - np.square(sizes).sum() / n)
    return float(np.clip(within / between, 1, n)) if between > 0 else float(n)


def neighbour_risk(outcome: Floats, prevalence: Floats) -> Floats:
    """The neighbour and the prevalence count as one observation each, which keeps the ranking."""
    return (outcome + prevalence) / 2
