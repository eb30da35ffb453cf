"""Baselines that know only the training outcomes, which for several classes are one-hot.

Risks are shrunk towards the training prevalence, so that none is 0 or 1.
"""

from collections.abc import Callable

import numpy as np

from evalspec.axes.axis import Similarity
from evalspec.axes.neighbours import neighbours
from evalspec.core import weights
from evalspec.core.arrays import Floats, Ints
from evalspec.core.weights import Weights
from evalspec.outcomes import Outcome


def training_outcomes(outcome: Outcome, train: Ints) -> Floats:
    """By row. What stands in for a censored outcome is estimated from the training rows alone."""
    y = np.full((len(outcome), *outcome.score_shape), np.nan)
    y[train] = outcome.take(train).as_scores()
    return y


def constant(y: Floats, train: Ints, test: Ints, weight: Weights = None) -> Floats:
    return np.full((len(test), *y.shape[1:]), weights.mean(y[train], weights.at(weight, train)))


def group_mean(y: Floats, group: Ints, train: Ints, test: Ints, weight: Weights = None) -> Floats:
    """A row whose group has no training row gets the mean of all training rows."""
    own, each = group[train], weights.at(weight, train)
    sizes = np.bincount(own, each, int(group.max()) + 1)

    def of_groups(outcomes: Floats) -> Floats:
        totals = np.bincount(own, weights.times(outcomes, each), len(sizes))
        return np.where(sizes > 0, totals / np.maximum(sizes, 1), weights.mean(outcomes, each))

    means = np.column_stack([of_groups(column[train]) for column in y.reshape(len(y), -1).T])
    return means.take(group[test], axis=0).reshape(len(test), *y.shape[1:])


def over_partners(
    mean: Callable[[Floats, Ints, Ints, Ints, Weights], Floats],
    y: Floats,
    sides: Ints,
    train: Ints,
    test: Ints,
    weight: Weights = None,
) -> Floats:
    """The average of the group means of a row's partners, whichever column each was seen in."""
    if len(sides) == 1:
        return mean(y, sides[0], train, test, weight)
    offsets = len(y) * np.arange(len(sides))[:, None]
    stacked = np.concatenate([y] * len(sides))
    weight = None if weight is None else np.tile(weight, len(sides))
    means = mean(
        stacked, sides.ravel(), (train + offsets).ravel(), (test + offsets).ravel(), weight
    )
    averaged: Floats = means.reshape(len(sides), len(test), *y.shape[1:]).mean(axis=0)
    return averaged


def nearest(
    y: Floats, similarity: Similarity, train: Ints, test: Ints, weight: Weights = None
) -> Floats:
    """The mean outcome of the most similar training sequences. With no sequence, that of all."""
    key, n_keys = similarity.relation.key_of_rows(), len(similarity.relation.names)
    known = train[key[train] >= 0]
    query, target = neighbours(
        similarity, np.unique(key[test][key[test] >= 0]), np.unique(key[known])
    )

    def over_neighbours(values: Floats | None) -> Floats:
        by_key = np.bincount(key[known], values, n_keys)
        return np.append(np.bincount(query, by_key[target], n_keys), 0)[key[test]]

    each = weights.at(weight, known)
    held, means = over_neighbours(each), constant(y, train, test, weight)
    for outcomes, column in zip(np.atleast_2d(y[known].T), np.atleast_2d(means.T), strict=True):
        np.divide(over_neighbours(weights.times(outcomes, each)), held, out=column, where=held > 0)
    return means


def group_risk(y: Floats, group: Ints, train: Ints, test: Ints, weight: Weights = None) -> Floats:
    """The beta-binomial posterior mean of each group. Several classes are one-hot."""
    outcomes, own = y[train].reshape(len(train), -1), group[train]
    each = weights.as_effective(weights.at(weight, train))
    sizes = np.bincount(own, each, int(group.max()) + 1)
    totals = np.column_stack(
        [np.bincount(own, weights.times(c, each), len(sizes)) for c in outcomes.T]
    )
    prior = _prior_weight(sizes[sizes > 0], totals[sizes > 0].astype(np.float64))
    risks: Floats = (totals + prior * weights.mean(outcomes, each)) / (sizes[:, None] + prior)
    return risks[group[test]].reshape(len(test), *y.shape[1:])


def _prior_weight(sizes: Ints | Floats, totals: Floats) -> float:
    """In observations: the ratio of the variances within and between groups, by one-way ANOVA.

    It is at least one, and finite, so that groups keep their order.
    """
    n, k = float(sizes.sum()), len(sizes)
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
