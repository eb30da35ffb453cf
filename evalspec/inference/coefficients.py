"""Standard errors of a regression's coefficients, for independent and for clustered data."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evalspec.axes.clustering import Clustering
from evalspec.core.arrays import Floats, Ints, Mask, effective_number, renumber
from evalspec.inference.jackknife import MIN_DF, spread_of
from evalspec.inference.support import MIN_CLUSTERS
from evalspec.results.development import Variance

# With so few clusters a sandwich is too small, and deleting each in turn costs little.
MAX_DELETIONS = 50


class StandardErrors(NamedTuple):
    # NaN where there is none.
    se: Floats
    df: Floats
    variance: Variance


def robust_errors(
    influence: Floats, clustering: Clustering, refit: Callable[[Mask], Floats]
) -> StandardErrors:
    """`influence` has a row for each observation. `refit` fits the model to some of them."""
    cluster, n_terms = renumber(clustering.of_rows), influence.shape[1]
    n_clusters = int(cluster.max()) + 1
    if n_clusters < MIN_CLUSTERS:
        return StandardErrors(np.full(n_terms, np.nan), np.ones(n_terms), "robust")
    if clustering.one_way and n_clusters <= MAX_DELETIONS:
        draws = np.array([refit(cluster != k) for k in range(n_clusters)])
        se, df = np.array([spread_of(own - own.mean()) for own in draws.T]).T
        return StandardErrors(se, np.maximum(df, MIN_DF), "jackknife")
    axes = [_sandwich(influence, axis) for axis in clustering.crossed]
    if clustering.partners is None:
        axes.append(_sandwich(influence, cluster))
    else:
        axes.append(_sandwich(np.tile(influence, (2, 1)), clustering.partners.ravel()))
    variance = np.sum(axes, axis=0)
    if not clustering.one_way:
        # Every axis includes the variance within the cells of the crossing, which counts once.
        n_columns = len(axes) + (clustering.partners is not None)
        variance -= (n_columns - 1) * _sandwich(influence, clustering.cells())
        variance = np.max(
            [variance, *(_sandwich(influence, c) for c in clustering.columns)], axis=0
        )
    # A coefficient that a few clusters determine has few degrees of freedom.
    df = np.array(
        [spread_of(np.bincount(cluster, own).astype(np.float64))[1] for own in influence.T]
    )
    df = np.clip(df, MIN_DF, max(effective_number(np.bincount(cluster)) - 1, MIN_DF))
    return StandardErrors(np.sqrt(variance * len(cluster) / (len(cluster) - n_terms)), df, "robust")


def _sandwich(influence: Floats, clusters: Ints) -> Floats:
    codes = renumber(clusters)
    totals, n = np.array([np.bincount(codes, own) for own in influence.T]), codes.max() + 1
    variance: Floats = np.square(totals).sum(axis=1) * n / max(n - 1, 1)
    return variance
