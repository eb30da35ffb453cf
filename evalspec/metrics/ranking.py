"""Areas under the ROC and precision-recall curves: one sort, then one sweep for 64 resamples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evalspec.core.arrays import Floats, Ints
from evalspec.core.compiled import kernel
from evalspec.metrics.counts import (
    LANES,
    Counts,
    Scored,
    Statistic,
    add_rows,
    grouped,
    negative_weight,
    ratio,
    summed,
    together,
)
from evalspec.metrics.metric import Metric


def prepare(metrics: Sequence[Metric], data: Scored) -> Statistic:
    groups = grouped(metrics, lambda metric: bool(metric.at or metric.prevalence))
    return together([(_weighted if w else _plain)(some, data) for w, some in groups.items()])


def _plain(metrics: Sequence[Metric], data: Scored) -> Statistic:
    y, score, block = data.y, data.score, data.block
    steps = roc_steps(y, score, block)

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


@kernel
def _sweep(positive_blocks: Ints, negative_blocks: Ints, steps: Ints, counts: Counts) -> Floats:
    true_positives = np.zeros(LANES, np.int32)
    false_positives = np.zeros(LANES, np.int32)
    true_before = np.zeros(LANES, np.int32)
    false_before = np.zeros(LANES, np.int32)
    twice_lost = np.zeros(LANES)
    precisions = np.zeros(LANES)
    next_positive = next_negative = 0
    for step in range(len(steps)):
        above, through, positives = steps[step, 0], steps[step, 1], steps[step, 2]
        add_rows(false_positives, negative_blocks, next_negative, above, counts)
        for replicate in range(LANES):
            false_before[replicate] = false_positives[replicate]
            true_before[replicate] = true_positives[replicate]
        add_rows(false_positives, negative_blocks, above, through, counts)
        add_rows(true_positives, positive_blocks, next_positive, positives, counts)
        next_positive, next_negative = positives, through
        for replicate in range(LANES):
            true, false = (
                np.float64(true_positives[replicate]),
                np.float64(false_positives[replicate]),
            )
            gained = true - true_before[replicate]
            twice_lost[replicate] += gained * (false + false_before[replicate])
            precisions[replicate] += gained * true / max(true + false, 1.0)
    add_rows(false_positives, negative_blocks, next_negative, len(negative_blocks), counts)
    totals = np.empty((4, LANES))
    for replicate in range(LANES):
        totals[0, replicate] = true_positives[replicate]
        totals[1, replicate] = false_positives[replicate]
        totals[2, replicate] = twice_lost[replicate]
        totals[3, replicate] = precisions[replicate]
    return totals


def _weighted(metrics: Sequence[Metric], data: Scored) -> Statistic:
    """Partial auROC and auPRC at deployment, which need the classes' totals first."""
    y, score, block = data.y, data.score, data.block
    steps, totals = roc_steps(y, score, block), summed(block, (y, 1 - y))

    def statistic(counts: Counts) -> dict[str, Floats]:
        positives, negatives = totals(counts)
        pairs = positives * negatives
        found = {"informative_rows": (positives + negatives) * (pairs > 0)}
        for metric in metrics:
            weight = negative_weight(positives, negatives, metric.prevalence)
            lost, precisions = _weighted_sweep(
                *steps, counts, metric.at * negatives, weight, metric.extra_false
            )
            if metric.prevalence:
                found[metric.name] = ratio(precisions, positives * (negatives > 0))
            else:
                missed = ratio(lost, pairs) / (metric.at * (2 - metric.at))
                found[metric.name] = np.maximum(1 - missed, metric.bounds[0])
        return found

    return statistic


@kernel
def _weighted_sweep(
    positive_blocks: Ints,
    negative_blocks: Ints,
    steps: Ints,
    counts: Counts,
    limit: Floats,
    weight: Floats,
    extra_false: float,
) -> tuple[Floats, Floats]:
    """The area above the curve up to `limit` false positives, and the weighted precisions' sum."""
    true, false = np.zeros(LANES), np.zeros(LANES)
    true_before, false_before = np.zeros(LANES), np.zeros(LANES)
    lost, precisions = np.zeros(LANES), np.zeros(LANES)
    next_positive = next_negative = 0
    for step in range(len(steps)):
        above, through, positives = steps[step, 0], steps[step, 1], steps[step, 2]
        add_rows(false, negative_blocks, next_negative, above, counts)
        for replicate in range(LANES):
            false_before[replicate], true_before[replicate] = false[replicate], true[replicate]
        add_rows(false, negative_blocks, above, through, counts)
        add_rows(true, positive_blocks, next_positive, positives, counts)
        next_positive, next_negative = positives, through
        for replicate in range(LANES):
            gained = true[replicate] - true_before[replicate]
            # Tied positives lie evenly between the false positives before them and after them.
            low, high = (
                min(false_before[replicate], limit[replicate]),
                min(false[replicate], limit[replicate]),
            )
            inside = (high - low) / max(false[replicate] - false_before[replicate], 1.0)
            lost[replicate] += gained * (high - inside * (high - low) / 2)
            predicted = max(
                true[replicate] + weight[replicate] * (false[replicate] + extra_false), 1.0
            )
            precisions[replicate] += gained * true[replicate] / predicted
    return lost, precisions


class Steps(NamedTuple):
    positive_blocks: Ints
    negative_blocks: Ints
    reached: Ints


def roc_steps(y: Floats, score: Floats, block: Ints) -> Steps:
    scores, blocks = [], []
    for rows in _classes(y):
        own = -score[rows]
        order = np.argsort(own)
        scores.append(own[order])
        blocks.append(block[rows].astype(np.uint32)[order])
    return Steps(blocks[0], blocks[1], _reached(*scores))


def corners(y: Floats, score: Floats) -> Ints:
    """`Steps.reached` alone. Sorting values is several times faster than finding their order."""
    return _reached(*(np.sort(-score[rows]) for rows in _classes(y)))


def _classes(y: Floats) -> tuple[Ints, Ints]:
    return np.flatnonzero(y == 1), np.flatnonzero(y != 1)


@kernel
def _reached(positives: Floats, negatives: Floats) -> Ints:
    """A row for each value that a positive holds, since only there does the curve rise.

    It counts the negatives before that value, the negatives through it, and the positives
    through it. Both sides are sorted.
    """
    found, n_steps, passed = np.empty((len(positives), 3), np.uint32), 0, 0
    for row in range(len(positives)):
        value = positives[row]
        if row + 1 == len(positives) or positives[row + 1] != value:
            while passed < len(negatives) and negatives[passed] < value:
                passed += 1
            found[n_steps, 0] = passed
            while passed < len(negatives) and negatives[passed] == value:
                passed += 1
            found[n_steps, 1], found[n_steps, 2] = passed, row + 1
            n_steps += 1
    return found[:n_steps]


def of_random_ranking(y: Floats, stratum: Ints) -> Floats:
    """The expected average precision of an untied random score in each stratum.

    A positive counts in its own precision, so among n observations such a score exceeds a constant
    one by about ln(n)/n. A mean over folds or groups keeps that bias while its standard error
    shrinks, and a paired test would mistake it for discrimination.
    """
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
