"""Areas under the ROC and precision-recall curves: one sort, then one sweep for 64 resamples."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalspec.core.arrays import Floats, Ints
from evalspec.core.compiled import inlined, kernel
from evalspec.core.sorting import ranks
from evalspec.metrics import lanes
from evalspec.metrics.counts import (
    LANES,
    Counts,
    Scored,
    Statistic,
    grouped,
    negative_weight,
    ratio,
    row_weights,
    together,
    weighted_counts,
)
from evalspec.metrics.metric import Metric

# The blocks of one class's observations from the highest score down, and their `row_weights`.
Side = tuple[Ints, NDArray[Any]]
# In all, for an expectation over random orders that has no closed form.
SHUFFLED_ROWS = 300_000


def prepare(metrics: Sequence[Metric], data: Scored) -> Statistic:
    groups = grouped(
        metrics, lambda metric: bool(metric.at or metric.prevalence or metric.extra_false)
    )
    return together([(_weighted if w else _plain)(some, data) for w, some in groups.items()])


def _plain(metrics: Sequence[Metric], data: Scored) -> Statistic:
    steps = roc_steps(data)

    def statistic(counts: Counts) -> dict[str, Floats]:
        positives, negatives, twice_lost, precisions = _sweep(*steps, counts)
        pairs = positives * negatives
        found = {
            "auroc": ratio(pairs - twice_lost / 2, pairs),
            "auprc": ratio(precisions, positives * (negatives > 0)),
        }
        informative = {"informative_rows": (positives + negatives) * (pairs > 0)}
        return informative | {metric.name: found[metric.kind] for metric in metrics}

    return statistic


@inlined
def _plus(total: Any, side: Side, start: int, end: int, counts: Counts) -> Any:
    """`total` with the weighted counts of one class's observations from `start` to `end`."""
    for row in range(start, end):
        total += weighted_counts(side[0], side[1], row, counts)
    return total


@kernel
def _sweep(positive: Side, negative: Side, steps: Ints, counts: Counts) -> Floats:
    true = false = lanes.zeros(positive[1])
    twice_lost = precisions = lanes.floats(0)
    next_positive = next_negative = 0
    for step in range(len(steps)):
        above, through, positives = steps[step, 0], steps[step, 1], steps[step, 2]
        true_before, false_before = true, _plus(false, negative, next_negative, above, counts)
        false = _plus(false_before, negative, above, through, counts)
        true = _plus(true, positive, next_positive, positives, counts)
        next_positive, next_negative = positives, through
        gained = lanes.floats(true - true_before)
        twice_lost += gained * (false + false_before)
        precisions += gained * true / lanes.at_least(true + false, 1.0)
    false = _plus(false, negative, next_negative, len(negative[0]), counts)
    totals = np.empty((4, LANES))
    lanes.store(totals, 0, true)
    lanes.store(totals, 1, false)
    lanes.store(totals, 2, twice_lost)
    lanes.store(totals, 3, precisions)
    return totals


def _weighted(metrics: Sequence[Metric], data: Scored) -> Statistic:
    """Partial auROC and auPRC at deployment, which need the classes' totals first."""
    steps, totals = roc_steps(data), data.summed((data.y, 1 - data.y))

    def statistic(counts: Counts) -> dict[str, Floats]:
        positives, negatives = totals(counts)
        pairs = positives * negatives
        found = {"informative_rows": (positives + negatives) * (pairs > 0)}
        for metric in metrics:
            weight = negative_weight(positives, negatives, metric.prevalence)
            area = _weighted_sweep(
                *steps, counts, metric.at * negatives, weight, metric.extra_false, bool(metric.at)
            )
            if not metric.at:
                found[metric.name] = ratio(area, positives * (negatives > 0))
            else:
                missed = ratio(area, pairs) / (metric.at * (2 - metric.at))
                found[metric.name] = np.maximum(1 - missed, metric.bounds[0])
        return found

    return statistic


@kernel
def _weighted_sweep(
    positive: Side,
    negative: Side,
    steps: Ints,
    counts: Counts,
    limit: Floats,
    weight: Floats,
    extra_false: float,
    partial: bool,
) -> Floats:
    """If `partial`, the area above the curve up to `limit` false positives. Else the precisions."""
    true = false = area = lanes.floats(0)
    most, scale = lanes.load(limit, 0), lanes.load(weight, 0)
    next_positive = next_negative = 0
    for step in range(len(steps)):
        above, through, positives = steps[step, 0], steps[step, 1], steps[step, 2]
        true_before, false_before = true, _plus(false, negative, next_negative, above, counts)
        false = _plus(false_before, negative, above, through, counts)
        true = _plus(true, positive, next_positive, positives, counts)
        next_positive, next_negative = positives, through
        gained = true - true_before
        if partial:
            # Tied positives lie evenly between the false positives before them and after them.
            low, high = lanes.at_most(false_before, most), lanes.at_most(false, most)
            inside = (high - low) / lanes.at_least(false - false_before, 1.0)
            area += gained * (high - inside * (high - low) / 2)
        else:
            area += gained * true / lanes.at_least(true + scale * (false + extra_false), 1.0)
    found = np.empty(LANES)
    lanes.store(found, 0, area)
    return found


class Steps(NamedTuple):
    positive: Side
    negative: Side
    reached: Ints


def roc_steps(data: Scored) -> Steps:
    # With weights, each observation's position is carried along, to look up both of its values.
    carried = data.block if data.weight is None else np.arange(len(data.y))
    # One narrow array is quicker than two wide ones to put in the order of the scores.
    codes, (order, run) = carried.astype(np.uint32), ranks(data.score)
    codes *= 2
    codes += (is_positive := data.y == 1)
    positives, negatives, reached = _by_class(
        codes.take(order), run, int(np.count_nonzero(is_positive))
    )

    def side(own: Ints) -> Side:
        blocks = own if data.weight is None else data.block[own].astype(np.uint32)
        return blocks, row_weights(data.weight, own)

    return Steps(side(positives), side(negatives), reached)


def corners(data: Scored) -> NDArray[Any]:
    """`Steps.reached`, in weighted counts."""
    positive, negative, reached = roc_steps(data)
    if data.weight is None:
        return reached
    true, false = (np.append(0, np.cumsum(side[1])) for side in (positive, negative))
    return np.column_stack([false[reached[:, :2]], true[reached[:, 2]]])


@kernel
def _by_class(codes: Ints, run: Ints, size: int) -> tuple[Ints, Ints, Ints]:
    """What is carried by the positives and by the negatives, from the highest score down.

    The last bit of a code marks a positive, and there are `size` of those. The third result has a
    row for each value that a positive holds, since only there does the curve rise. It counts the
    negatives before that value, the negatives through it, and the positives through it.
    """
    positives, negatives = np.empty(size + 1, np.uint32), np.empty(len(run) - size + 1, np.uint32)
    reached = np.empty((size + 1, 3), np.uint32)
    true = false = true_before = false_before = n_steps = 0
    for at in range(len(run) - 1, -1, -1):
        # Everything is written, and kept by moving on, since branches would be unpredictable.
        code = codes[at]
        positives[true] = negatives[false] = code >> 1
        true, false = true + (code & 1), false + 1 - (code & 1)
        reached[n_steps, 0], reached[n_steps, 1], reached[n_steps, 2] = false_before, false, true
        ends_run = (at == 0) | (run[at - 1] != run[at])
        n_steps += ends_run & (true > true_before)
        true_before += ends_run * (true - true_before)
        false_before += ends_run * (false - false_before)
    return positives[:true], negatives[:false], reached[:n_steps]


def of_random_ranking(data: Scored, stratum: Ints) -> Floats:
    """The expected average precision of an untied random score in each stratum.

    A positive counts in its own precision, so among n observations such a score exceeds a constant
    one by about ln(n)/n. A mean over folds or groups keeps that bias while its standard error
    shrinks, and a paired test would mistake it for discrimination.
    """
    if data.weight is not None:
        return _over_orders(replace(data, score=np.zeros(len(data.y))), stratum, None)[1]
    positives, n = _totals(data.y, stratum), np.bincount(stratum)
    harmonic = np.append(0, np.cumsum(1 / np.arange(1, n.max() + 1)))[n]
    expected = 1 - (1 - positives / np.maximum(n, 1)) * (n - harmonic) / np.maximum(n - 1, 1)
    return np.where((positives > 0) & (positives < n), expected, np.nan)


def gain_from_breaking_ties(data: Scored, stratum: Ints, prevalence: float | None) -> Floats:
    """How much each stratum's average precision would rise if ties were broken at random.

    This is the expectation over all orders of the tied observations (McSherry and Najork 2008).
    """
    y, score = data.y, data.score
    positives, sizes = _totals(y, stratum), np.bincount(stratum)
    defined = np.where((positives > 0) & (positives < sizes), 0.0, np.nan)
    ascending = np.sort(score)
    if not (ascending[1:] == ascending[:-1]).any():
        return defined
    if data.weight is not None:
        with_ties, without = _over_orders(data, stratum, prevalence)
        return without - with_ties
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


def _over_orders(data: Scored, stratum: Ints, prevalence: float | None) -> tuple[Floats, Floats]:
    """Each stratum's weighted average precision, and its mean when ties are broken at random."""
    assert data.weight is not None
    order = np.lexsort((data.weight, data.y, -data.score, stratum))
    y, score, weight, stratum = data.y[order], data.score[order], data.weight[order], stratum[order]
    starts = np.append(True, (score[1:] != score[:-1]) | (stratum[1:] != stratum[:-1]))
    run, true, false = np.cumsum(starts) - 1, y * weight, (1 - y) * weight
    positives, negatives = _totals(true, stratum), _totals(false, stratum)
    scale = negative_weight(positives, negatives, prevalence)[stratum]

    def average_precision(rows: Ints, last: Ints) -> Floats:
        tp, fp = (
            np.cumsum(side[rows])[last] - (np.cumsum(total) - total)[stratum]
            for side, total in ((true, positives), (false, negatives))
        )
        precisions = np.nan_to_num(true[rows] * ratio(tp, tp + scale * fp))
        return ratio(_totals(precisions, stratum), positives * (negatives > 0))

    random, rows = np.random.default_rng(0), np.arange(len(y))
    shuffled = [
        average_precision(np.argsort(run + random.random(len(y))), rows)
        for _ in range(np.clip(SHUFFLED_ROWS // len(y), 2, 200))
    ]
    return average_precision(rows, np.cumsum(np.bincount(run))[run] - 1), np.mean(shuffled, axis=0)


def _totals(values: Floats, stratum: Ints) -> Floats:
    return np.bincount(stratum, values).astype(np.float64)
