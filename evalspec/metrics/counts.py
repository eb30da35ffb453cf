"""Resamples as counts, which is the form that every kernel takes, and sums weighted by them.

Each observation belongs to a resampling block: a cluster, or a set of clusters.
`counts[block, replicate]` is the number of times that the block occurs in a resample. Counts of one
give the estimate. The jackknife, the bootstrap and the permutation test are other counts.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numba import float64
from numba.extending import overload
from numpy.typing import DTypeLike, NDArray

from evalspec.core.arrays import Floats, Ints, Mask
from evalspec.core.compiled import inlined, kernel
from evalspec.metrics import lanes
from evalspec.metrics.metric import Metric
from evalspec.outcomes import TimeToEvent

LANES = lanes.LANES
# Rows are read in the order of their scores, so their counts are requested this many rows early.
AHEAD = 24

Counts = NDArray[np.uint8]
# Maps counts to each metric's value in each replicate, or NaN where it is undefined. The key
# "informative_rows" is the number of observations where the outcome varies, and otherwise 0.
Statistic = Callable[[Counts], dict[str, Floats]]


Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Scored:
    y: Floats
    # With a column for each class, if the outcome has several.
    score: Floats
    block: Ints
    # Given where the scores of different folds come from different fits.
    fold: Ints | None = None
    # The counts will be a jackknife's.
    deleting: bool = False
    # Sampling weights, which multiply the counts. None is below 1: see `core.weights`.
    weight: Floats | None = None
    # Given for a censored outcome, whose kernels read this instead of `y`.
    follow_up: TimeToEvent | None = None
    # For a metric that is adjusted for them: a column for each encoded covariate.
    covariates: Floats | None = None
    # For a nested mean over groups: a column for each further level, from the inside out.
    outer: Ints | None = None

    def take(self, rows: Ints | Mask) -> "Scored":
        return replace(
            self,
            y=self.y[rows],
            score=self.score[rows],
            block=self.block[rows],
            fold=None if self.fold is None else self.fold[rows],
            weight=None if self.weight is None else self.weight[rows],
            follow_up=None if self.follow_up is None else self.follow_up.take(rows),
            covariates=None if self.covariates is None else self.covariates[rows],
            outer=None if self.outer is None else self.outer[rows],
        )

    def summed(self, terms: Iterable[Floats | None]) -> "Sums":
        """The weighted sum of each term. None sums the weights."""
        return summed(self.block, (weighted(term, self.weight) for term in terms))

    def binned(self, bins: Ints, n_bins: int, values: Floats | None = None) -> "Sums":
        """The weighted sum of the values in each bin, or with none the sum of the weights."""
        return binned(self.block, bins, n_bins, weighted(values, self.weight))


def weighted(values: Floats | None, weight: Floats | None) -> Floats | None:
    """The product, where None stands for ones."""
    return values if weight is None else weight if values is None else values * weight


def aligned(rows: int, dtype: DTypeLike) -> NDArray[Any]:
    """A column for each replicate. A row that straddles cache lines adds to each miss's cost."""
    width = LANES * np.dtype(dtype).itemsize
    buffer = np.empty(rows * width + lanes.CACHE_LINE, np.uint8)
    start = -buffer.ctypes.data % lanes.CACHE_LINE
    return buffer[start : start + rows * width].view(dtype).reshape(rows, LANES)


def empty_counts(blocks: int) -> Counts:
    return aligned(blocks, np.uint8)


def all_ones(blocks: int) -> Counts:
    counts = empty_counts(blocks)
    counts.fill(1)
    return counts


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """NaN unless the denominator is positive."""
    quotient: Floats = numerator / np.where(denominator > 0, denominator, np.nan)
    return quotient


def negative_weight(positives: Floats, negatives: Floats, prevalence: float | None) -> Floats:
    """How much each negative must count for the positives to have this prevalence."""
    if prevalence is None:
        return np.ones_like(positives)
    weight = ratio(positives * (1 - prevalence), negatives * prevalence)
    return np.where(positives > 0, weight, np.nan)


def grouped(metrics: Sequence[Metric], key: Callable[[Metric], Key]) -> dict[Key, list[Metric]]:
    groups = defaultdict(list)
    for metric in metrics:
        groups[key(metric)].append(metric)
    return groups


def together(parts: Sequence[Statistic]) -> Statistic:
    if len(parts) == 1:
        return parts[0]
    return lambda counts: {
        name: replicates for part in parts for name, replicates in part(counts).items()
    }


# Counts to an array with a row for each sum and a column for each replicate.
Sums = Callable[[Counts], Floats]


def summed(block: Ints, terms: Iterable[Floats | None]) -> Sums:
    """The sum of each term. None counts the rows."""
    blocks = np.flatnonzero(sizes := np.bincount(block))
    by_block = (sizes if term is None else np.bincount(block, term) for term in terms)
    totals = np.column_stack([own[blocks] for own in by_block]).astype(np.float64)
    return lambda counts: weighted_sums(blocks, totals, counts)


def binned(block: Ints, bins: Ints, n_bins: int, values: Floats | None = None) -> Sums:
    """The sum of the values in each bin, or with none the rows in it."""
    totals = np.ones(len(block)) if values is None else values
    if (int(block.max(initial=0)) + 1) * n_bins <= 8 * len(block):
        by_cell = np.bincount(block.astype(np.intp) * n_bins + bins, totals).astype(np.float64)
        cells = np.flatnonzero(by_cell)
        block, bins, totals = cells // n_bins, cells % n_bins, by_cell[cells]
    blocks, places = block.astype(np.uint32), bins.astype(np.uint32)
    return lambda counts: _binned_sums(blocks, places, totals, n_bins, counts)


@kernel
def weighted_sums(blocks: Ints, totals: Floats, counts: Counts) -> Floats:
    # Not a BLAS product, whose order of summation depends on the thread count.
    sums = np.zeros((totals.shape[1], LANES))
    for index in range(len(blocks)):
        own = lanes.floats(lanes.load(counts, blocks[index]))
        for term in range(totals.shape[1]):
            lanes.store(sums, term, lanes.load(sums, term) + totals[index, term] * own)
    return sums


@kernel
def _binned_sums(blocks: Ints, bins: Ints, totals: Floats, n_bins: int, counts: Counts) -> Floats:
    sums = np.zeros((n_bins, LANES))
    for index in range(len(blocks)):
        added = totals[index] * lanes.load(counts, blocks[index])
        lanes.store(sums, bins[index], lanes.load(sums, bins[index]) + added)
    return sums


def row_weights(weight: Floats | None, order: Ints) -> NDArray[Any]:
    """For `add_weighted_rows`. Totals of this type are integers if there are no weights."""
    return np.empty(0, np.int32) if weight is None else weight[order]


def weight_of(weights: NDArray[Any], row: int) -> Any:
    """One of `row_weights`."""
    return weights[row] if len(weights) else 1


@overload(weight_of)  # type: ignore[untyped-decorator]
def _compiled_weight_of(weights: Any, row: Any) -> Callable[..., Any]:
    """Chosen by type, so that a kernel without weights is compiled with no trace of them."""

    def given(weights: Any, row: Any) -> Any:
        return weights[row]

    def one(weights: Any, row: Any) -> Any:
        return np.uint8(1)

    return given if weights.dtype == float64 else one


@inlined
def weighted_counts(blocks: Ints, weights: NDArray[Any], row: int, counts: Counts) -> Any:
    """One observation's weight in each replicate, as `lanes`."""
    lanes.prefetch(counts, blocks[min(row + AHEAD, len(blocks) - 1)])
    return weight_of(weights, row) * lanes.load(counts, blocks[row])


@inlined
def add_weighted_rows(
    total: NDArray[Any], blocks: Ints, weights: NDArray[Any], start: int, end: int, counts: Counts
) -> None:
    """Add the weighted counts of the observations from `start` to `end` to each replicate."""
    for row in range(start, end):
        block, weight = blocks[row], weight_of(weights, row)
        for replicate in range(LANES):
            total[replicate] += weight * counts[block, replicate]
