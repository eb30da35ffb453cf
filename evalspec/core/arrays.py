"""Array types, and the few array idioms that every stage uses."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def renumber(codes: Ints) -> Ints:
    """Number non-negative codes consecutively, keeping their order. The result may be `codes`."""
    held = np.bincount(codes) > 0
    return codes.astype(np.intp, copy=False) if held.all() else (np.cumsum(held) - 1)[codes]


def distinct(values: Ints | Floats) -> tuple[NDArray[Any], Ints]:
    """Of whole numbers: the distinct ones in order, and each one's place among them."""
    if not len(values) or values.max() - (least := values.min()) > 4 * len(values):
        return np.unique(values, return_inverse=True)
    codes = np.subtract(values, least, out=np.empty(len(values), np.intp), casting="unsafe")
    held = np.bincount(codes) > 0
    return np.flatnonzero(held) + least, codes if held.all() else (np.cumsum(held) - 1)[codes]


def crossed(first: Ints, second: Ints) -> Ints:
    """One code for each pair of codes, in their sorted order."""
    return distinct(first.astype(np.intp, copy=False) * (int(second.max()) + 1) + second)[1]


def members(codes: Ints) -> list[Ints]:
    """The positions that hold each code from 0 up."""
    # A stable sort of 16-bit codes is a radix sort.
    order = np.argsort(codes.astype(np.min_scalar_type(codes.max(initial=0))), kind="stable")
    return list(np.split(order, np.cumsum(np.bincount(codes))[:-1]))


def nests_in(inner: Ints, outer: Ints) -> bool:
    """Whether the rows of each inner code all have one outer code."""
    example = np.zeros(inner.max(initial=0) + 1, outer.dtype)
    example[inner] = outer
    return bool((example[inner] == outer).all())


def has_value(scores: Floats) -> Mask:
    """For each row. One with a score for each class has all of them or none."""
    return ~np.isnan(scores if scores.ndim == 1 else scores[:, 0])


def one_hot(codes: Floats | Ints, width: int) -> Floats:
    return np.array((codes == np.arange(width)[:, None]).T, np.float64, order="C")


def sort_with_ties(values: Floats) -> tuple[Ints, Ints]:
    """The ascending order, and the position in it at which each run of equal values ends."""
    order = np.argsort(values)
    return order, ends_of_ties(values[order])


def ends_of_ties(ascending: Floats | Ints) -> Ints:
    return np.append(np.flatnonzero(ascending[1:] != ascending[:-1]) + 1, len(ascending))


def percentiles(values: Floats, weight: Floats | None = None) -> Floats:
    """The proportion of values below each value, with ties counted as half."""
    return percentiles_in_order(*sort_with_ties(values), weight)


def percentiles_in_order(order: Ints, ends: Ints, weight: Floats | None) -> Floats:
    lengths = np.diff(ends, prepend=0)
    ranks = np.empty(len(order))
    if weight is not None and len(order):
        through = np.cumsum(weight[order])[ends - 1]
        ranks[order] = np.repeat(through - np.diff(through, prepend=0) / 2, lengths) / through[-1]
        return ranks
    ranks[order] = np.repeat(ends - lengths / 2, lengths)
    return ranks / len(order)


def quartile_codes(values: Floats) -> Ints:
    return (percentiles(values) * 4).astype(np.intp)


def effective_number(sizes: Ints | Floats) -> float:
    """Kish's effective number: how many equal groups would weigh as evenly as these."""
    weights = sizes.astype(np.float64)
    return float(weights.sum() ** 2 / np.square(weights).sum()) if weights.any() else 0.0
