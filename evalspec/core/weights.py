"""Summaries under sampling weights. None stands for equal weights.

Weights are scaled when they are read, so that the smallest is 1. Their original scale then has no
effect, and where a formula needs a count, as a quantile does, a weight serves as a frequency.
"""

from typing import Any

import numpy as np

from evalspec.core.arrays import Floats, Ints, Mask, effective_number

Weights = Floats | None
# Sums of weights that differ by less than this proportion are equal but for rounding.
ROUNDING = 1e-12
_BITS = 44
_MAX_MEAN_REPEATS = 20


def rescaled(weight: Floats) -> Weights:
    """Positive weights in the form that everything else takes."""
    # The last bits depend on the original scale, and could break a tie.
    fraction, exponent = np.frexp(weight / weight.min())
    scaled: Floats = np.ldexp(np.round(np.ldexp(fraction, _BITS)), exponent - _BITS)
    return scaled if scaled.max() > 1 else None


def at(weight: Weights, rows: Ints | Mask | slice) -> Weights:
    return None if weight is None else weight[rows]


def or_ones(weight: Weights, n: int) -> Floats:
    return np.ones(n) if weight is None else weight


def times(values: Floats, weight: Weights) -> Floats:
    return values if weight is None else values * weight


def mean(values: Floats, weight: Weights) -> Any:
    """Over the first axis."""
    return np.average(values, axis=0, weights=weight)


def sd(values: Floats, weight: Weights, ddof: int = 0) -> Any:
    if weight is None:
        return values.std(axis=0, ddof=ddof)
    variance = mean(np.square(values - mean(values, weight)), weight)
    return np.sqrt(variance * weight.sum() / (weight.sum() - ddof))


def quantiles(values: Floats, probabilities: Any, weight: Weights) -> Any:
    """NumPy's default quantiles, of the values repeated as often as their weights."""
    if weight is None:
        # NumPy sorts faster than it selects several ranks from unsorted values.
        return np.quantile(np.sort(values), probabilities, overwrite_input=True)
    order = np.argsort(values)
    through = np.cumsum(weight[order])
    # Each value holds the ranks from that of its first copy to that of its last.
    ranks = np.column_stack([through - np.maximum(weight[order], 1), through - 1]).ravel()
    return np.interp(np.multiply(probabilities, through[-1] - 1), ranks, values[order].repeat(2))


def median(values: Floats, weight: Weights) -> float:
    return float(np.median(values) if weight is None else quantiles(values, 0.5, weight))


def repeated(values: Floats, weight: Weights) -> Floats:
    """Values with the weighted distribution, for a rule that cannot take weights itself."""
    if weight is None:
        return values
    order = np.argsort(values)
    through = np.cumsum(weight[order]) / max(weight.mean() / _MAX_MEAN_REPEATS, 1)
    return np.repeat(values[order], np.diff(np.round(through), prepend=0).astype(np.intp))


def effective_size(weight: Weights, n: int) -> float:
    return float(n) if weight is None else effective_number(weight)


def typical(weight: Floats) -> float:
    """The weight of one effective observation: the total divided by Kish's effective size."""
    return float(np.square(weight).sum() / weight.sum()) if len(weight) else 1.0


def typical_among(weight: Floats, part: Ints, n_parts: int, overall: float) -> Floats:
    """The same in each part, with one more observation of the `overall` typical weight.

    A part with few observations or none says little about the weights that it might have had.
    """
    totals, squares = (np.bincount(part, values, n_parts) for values in (weight, weight**2))
    return (squares + overall**2) / (totals + overall)


def as_effective(weight: Weights) -> Weights:
    """Scaled to sum to the effective sample size, for a method that counts observations."""
    return None if weight is None else weight / typical(weight)


def with_mean_one(weight: Weights) -> Weights:
    """For a fit, whose penalty then has the strength that it would have without weights."""
    return None if weight is None else weight / weight.mean()
