"""The small-sample bias of average precision, which matters in folds and within groups.

A positive counts itself in its own precision, so among n observations an untied random score
exceeds a constant one by about ln(n)/n. A mean over folds keeps that excess while its standard
error shrinks, and a paired test would mistake it for discrimination.
"""

import numpy as np

from evalspec.arrays import Floats, Ints
from evalspec.metrics.counts import negative_weight, ratio


def of_random_ranking(y: Floats, stratum: Ints) -> Floats:
    """The expected average precision of an untied random score in each stratum."""
    positives, n = _totals(y, stratum), np.bincount(stratum)
    harmonic = np.append(0, np.cumsum(1 / np.arange(1, n.max() + 1)))[n]
    expected = 1 - (1 - positives / np.maximum(n, 1)) * (n - harmonic) / np.maximum(n - 1, 1)
    return np.where((positives > 0) & (positives < n), expected, np.nan)


def gain_from_breaking_ties(
    y: Floats, score: Floats, stratum: Ints, prevalence: float | None
) -> Floats:
    """How much each stratum's average precision would rise if ties were broken at random.

    This is the expectation over all orders of the tied observations (McSherry and Najork 2008).
    """
    positives, sizes = _totals(y, stratum), np.bincount(stratum)
    defined = np.where((positives > 0) & (positives < sizes), 0.0, np.nan)
    ordered = np.sort(score)
    if not (ordered[1:] == ordered[:-1]).any():
        return defined
    order = np.lexsort((-score, stratum))
    y, score, stratum = y[order], score[order], stratum[order]
    starts = np.append(True, (score[1:] != score[:-1]) | (stratum[1:] != stratum[:-1]))
    run = np.cumsum(starts) - 1
    length, tied = np.bincount(run)[run], np.bincount(run, y)[run]
    first = np.flatnonzero(starts)[run]
    above = first - (np.cumsum(sizes) - sizes)[stratum]
    true_above = (np.cumsum(y) - y)[first] - (np.cumsum(positives) - positives)[stratum]
    weight = negative_weight(positives, sizes - positives, prevalence)[stratum]

    def precision(true: Floats, rank: Ints) -> Floats:
        return ratio(true, true + weight * (rank - true))

    # Given a positive at this place in its run, the others are spread evenly over the run.
    place = np.arange(len(y)) - first
    true = true_above + 1 + place * (tied - 1) / np.maximum(length - 1, 1)
    gain = precision(true, above + place + 1) - precision(true_above + tied, above + length)
    return defined + ratio(_totals(np.nan_to_num(gain) * tied / length, stratum), positives)


def _totals(values: Floats, stratum: Ints) -> Floats:
    return np.bincount(stratum, values).astype(np.float64)
