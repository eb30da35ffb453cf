"""Baselines that know only the training rows' outcomes, which for classes are one-hot."""

import numpy as np

from evalspec.arrays import Floats, Ints


def constant(y: Floats, train: Ints, test: Ints) -> Floats:
    return np.full((len(test), *y.shape[1:]), y[train].mean(axis=0))


def group_mean(y: Floats, group: Ints, train: Ints, test: Ints) -> Floats:
    """A row whose group has no training row gets the mean of all training rows."""
    if y.ndim == 2:
        return np.column_stack([group_mean(column, group, train, test) for column in y.T])
    n_groups = int(group.max()) + 1
    sizes = np.bincount(group[train], minlength=n_groups)[group[test]]
    totals = np.bincount(group[train], y[train], n_groups)[group[test]]
    means: Floats = np.divide(totals, sizes, out=constant(y, train, test), where=sizes > 0)
    return means
