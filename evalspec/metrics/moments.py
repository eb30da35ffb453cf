"""Metrics that are functions of sums: Pearson's r, R², RMSE and MAE."""

import numpy as np

from evalspec.arrays import Floats, Ints, renumber
from evalspec.compiled import kernel
from evalspec.metrics.counts import LANES, Counts, Statistic, ratio


def prepare(y: Floats, score: Floats, slot: Ints) -> Statistic:
    # Centred, so that a large offset does not cancel the variances away.
    a, b, residual = y - y.mean(), score - score.mean(), y - score
    terms = (None, a, b, a * a, b * b, a * b, residual * residual, np.abs(residual))
    slots, local = np.flatnonzero(np.bincount(slot)), renumber(slot)
    totals = np.column_stack([np.bincount(local, term) for term in terms]).astype(np.float64)

    def statistic(counts: Counts) -> dict[str, Floats]:
        n, sum_a, sum_b, aa, bb, ab, squared, absolute = _weighted_sums(slots, totals, counts)
        spread_a, spread_b = _spread(n, sum_a, aa), _spread(n, sum_b, bb)
        covariation = ab - ratio(sum_a * sum_b, n)
        return {
            "informative_rows": n * (spread_a > 0),
            "pearson": correlation(covariation, spread_a, spread_b),
            "r2": 1 - ratio(squared, spread_a),
            "rmse": np.sqrt(ratio(squared, n)),
            "mae": ratio(absolute, n),
        }

    return statistic


def correlation(covariation: Floats, spread_a: Floats, spread_b: Floats) -> Floats:
    """A perfect correlation comes out as exactly ±1, whatever the rounding."""
    r = ratio(covariation, np.sqrt(spread_a) * np.sqrt(spread_b))
    return np.where(np.abs(r) > 1 - 1e-13, np.sign(r), r)


def _spread(n: Floats, total: Floats, squares: Floats) -> Floats:
    """The sum of squared deviations, and 0 where only rounding is left of it."""
    spread = squares - ratio(total * total, n)
    return np.where(spread > 1e-10 * squares, spread, 0.0)


@kernel
def _weighted_sums(slots: Ints, totals: Floats, counts: Counts) -> Floats:
    # Not a BLAS product, whose order of summation depends on the thread count.
    sums = np.zeros((totals.shape[1], LANES))
    weights = np.empty(LANES)
    for index in range(len(slots)):
        slot = slots[index]
        for lane in range(LANES):
            weights[lane] = counts[slot, lane]
        for term in range(totals.shape[1]):
            total = totals[index, term]
            for lane in range(LANES):
                sums[term, lane] += total * weights[lane]
    return sums
