"""Spearman's correlation, with both variables ranked afresh in each resample."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalspec.core.arrays import Floats, Ints, ends_of_ties
from evalspec.core.compiled import kernel
from evalspec.core.sorting import ranks
from evalspec.metrics import lanes
from evalspec.metrics.counts import (
    AHEAD,
    Counts,
    Scored,
    Statistic,
    aligned,
    row_weights,
    weighted_counts,
)
from evalspec.metrics.metric import Metric
from evalspec.metrics.moments import correlation


def prepare(metrics: Sequence[Metric], data: Scored) -> Statistic:
    (y_order, y_ends), (score_order, score_ends) = (
        (order.astype(np.intp), ends_of_ties(run))
        for order, run in map(ranks, (data.y, data.score))
    )
    y_run, block = np.empty(len(y_order), np.uint32), data.block.astype(np.uint32)
    y_run[y_order] = np.repeat(np.arange(len(y_ends), dtype=np.uint32), np.diff(y_ends, prepend=0))
    by_y, by_score, y_run_by_score = block[y_order], block[score_order], y_run[score_order]
    y_weights, score_weights = (row_weights(data.weight, o) for o in (y_order, score_order))

    def statistic(counts: Counts) -> dict[str, Floats]:
        y_ranks = aligned(len(y_ends), y_weights.dtype)
        n, y_spread = _rank(by_y, y_weights, y_ends, counts, y_ranks)
        covariation, score_spread = _correlate(
            by_score, score_weights, score_ends, y_run_by_score, counts, y_ranks, n
        )
        rho = correlation(covariation, y_spread, score_spread)
        return {"informative_rows": n * (y_spread > 0)} | {metric.name: rho for metric in metrics}

    return statistic


# Both kernels use twice the mid-rank less its mean, which without weights is an integer: for a run
# of ties with `before` rows below it and `through` rows up to its end, before + through - n.


@kernel
def _rank(
    blocks: Ints, weights: NDArray[Any], ends: Ints, counts: Counts, found: NDArray[Any]
) -> Floats:
    """Fill `found` with each run's rank, not yet centred. Return n and the sum of squares."""
    before = through = lanes.zeros(weights)
    spread, start = lanes.floats(0), 0
    for run in range(len(ends)):
        for row in range(start, ends[run]):
            through += weighted_counts(blocks, weights, row, counts)
        lanes.store(found, run, before + through)
        # These terms sum to (n³ - Σ ties³) / 3 with no cancellation.
        spread += lanes.floats(before) * through * (through - before)
        before, start = through, ends[run]
    return lanes.as_rows(through, spread)


@kernel
def _correlate(
    blocks: Ints,
    weights: NDArray[Any],
    ends: Ints,
    y_runs: Ints,
    counts: Counts,
    y_ranks: NDArray[Any],
    n: Floats,
) -> Floats:
    before = through = lanes.zeros(weights)
    covariation = spread = lanes.floats(0)
    size, start = lanes.load(n, 0), 0
    for run in range(len(ends)):
        y_total = lanes.floats(0)
        for row in range(start, ends[run]):
            lanes.prefetch(y_ranks, y_runs[min(row + AHEAD, len(y_runs) - 1)])
            weight = weighted_counts(blocks, weights, row, counts)
            through += weight
            y_total += weight * (lanes.load(y_ranks, y_runs[row]) - size)
        covariation += (before + through - size) * y_total
        spread += lanes.floats(before) * through * (through - before)
        before, start = through, ends[run]
    return lanes.as_rows(covariation, spread)
