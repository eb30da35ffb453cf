"""Baselines that know only the training rows' outcomes, which for classes are one-hot."""

import numpy as np

from evalspec.arrays import Floats, Ints
from evalspec.axes.axis import Likeness
from evalspec.axes.homology.neighbours import neighbours


def constant(y: Floats, train: Ints, test: Ints) -> Floats:
    return np.full((len(test), *y.shape[1:]), y[train].mean(axis=0))


def group_mean(y: Floats, group: Ints, train: Ints, test: Ints) -> Floats:
    """A row whose group has no training row gets the mean of all training rows."""
    if y.ndim == 2:
        return np.column_stack([group_mean(column, group, train, test) for column in y.T])
    n_groups, own, outcomes, asked = int(group.max()) + 1, group[train], y[train], group[test]
    sizes, totals = (np.bincount(own, weights, n_groups)[asked] for weights in (None, outcomes))
    means: Floats = np.where(sizes > 0, totals / np.maximum(sizes, 1), outcomes.mean())
    return means


def nearest(y: Floats, likeness: Likeness, train: Ints, test: Ints) -> Floats:
    """The mean outcome of the most similar training sequences. With no sequence, that of all."""
    key, n_keys = likeness.relation.key_of_rows(), len(likeness.relation.names)
    known = train[key[train] >= 0]
    query, target = neighbours(
        likeness, np.unique(key[test][key[test] >= 0]), np.unique(key[known])
    )

    def over_neighbours(values: Floats | None) -> Floats:
        by_key = np.bincount(key[known], values, n_keys)
        return np.append(np.bincount(query, by_key[target], n_keys), 0)[key[test]]

    held, means = over_neighbours(None), constant(y, train, test)
    for outcomes, column in zip(np.atleast_2d(y[known].T), np.atleast_2d(means.T), strict=True):
        np.divide(over_neighbours(outcomes), held, out=column, where=held > 0)
    return means
