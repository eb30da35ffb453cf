"""Confidence intervals for proportions, such as the observed risk in a calibration plot."""

import numpy as np
from scipy.special import ndtri

from evalspec.core import weights
from evalspec.core.arrays import Floats, Ints, distinct


def wilson(p: Floats, n: Floats, level: float) -> tuple[Floats, Floats]:
    z = float(ndtri((1 + level) / 2))
    centre = (p + z * z / (2 * n)) / (1 + z * z / n)
    half_width = z * np.sqrt(p * (1 - p) / n + z * z / (4 * n * n)) / (1 + z * z / n)
    return np.clip(centre - half_width, 0, p), np.clip(centre + half_width, p, 1)


def effective_sizes(y: Floats, bins: Ints, cluster: Ints, weight: Floats | None = None) -> Floats:
    """The effective sample size of each bin, for bins that are numbered consecutively."""
    n_clusters = int(cluster.max()) + 1
    cells, cell = distinct(bins.astype(np.intp) * n_clusters + cluster)
    bin_of_cell, held = cells // n_clusters, np.bincount(cell, weight)
    sizes, clusters = np.bincount(bins, weight), np.bincount(bin_of_cell)
    p = np.bincount(bins, weights.times(y, weight)) / sizes
    squares = np.bincount(
        bin_of_cell, np.square(np.bincount(cell, weights.times(y - p[bins], weight)))
    )
    variance = squares / sizes**2 * clusters / np.maximum(clusters - 1, 1)
    # Where the clusters show no spread, each counts as one row.
    kish = sizes**2 / np.bincount(bin_of_cell, np.square(held))
    implied = np.divide(p * (1 - p), variance, out=kish.copy(), where=variance > 1e-20)
    if weight is None:
        return np.clip(implied, kish, sizes)
    # Events and non-events may have very different weights, and the rarer decides the variance.
    of_others, of_events = (
        weights.typical_among(weight[own], bins[own], len(sizes), weights.typical(weight[own]))
        for own in (y == 0, y == 1)
    )
    independent = sizes / ((1 - p) * of_events + p * of_others)
    clustered = independent * kish * np.bincount(bins, weight**2) / sizes**2
    return np.minimum(np.where(variance > 1e-20, implied, clustered), independent)
