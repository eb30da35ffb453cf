"""The mean of a metric over groups, such as genes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from evalspec.core.arrays import Floats, Ints, members, nests_in, renumber
from evalspec.core.weights import times
from evalspec.metrics import statistic
from evalspec.metrics.counts import (
    LANES,
    Counts,
    Scored,
    Statistic,
    all_ones,
    empty_counts,
    ratio,
    summed,
)
from evalspec.metrics.folds import fold_rule, fold_weights, on_one_scale
from evalspec.metrics.metric import Metric
from evalspec.metrics.ranking import gain_from_breaking_ties
from evalspec.metrics.registry import METRICS
from evalspec.outcomes import Outcome


def group_values(metric: Metric, data: Scored, group: Ints) -> Floats:
    """NaN where the metric is undefined. Groups are numbered consecutively from 0."""
    data = replace(_comparable(metric, data, group), block=group % LANES, deleting=False)
    # Each replicate holds one group, so that one sweep serves 64.
    own_replicate = empty_counts(LANES)
    own_replicate[:] = np.eye(LANES, dtype=np.uint8)
    batches = (statistic.prepare([metric], data.take(rows)) for rows in members(group // LANES))
    return np.concatenate([batch(own_replicate)[metric.name] for batch in batches])[
        : group.max() + 1
    ]


def outcome_decides_definition(metric: Metric, outcome: Outcome) -> bool:
    """Whether the metric is defined in the same groups for all models that score the same rows."""
    return metric.for_outcome(outcome.kind).prepare == METRICS["auroc"].prepare


def group_weights(metric: Metric, data: Scored, group: Ints) -> Floats:
    """Sampling weights apply within each group. Between groups, they only count rows or pairs."""
    if metric.weights == "rows":
        return np.bincount(group, data.weight).astype(np.float64)
    controls = 1 - data.y if data.follow_up is None else np.where(data.follow_up.controls, 1.0, 0.0)
    events, others = (np.bincount(group, times(y, data.weight)) for y in (data.y, controls))
    pairs = (events * others).astype(np.float64)
    return pairs if metric.weights == "pairs" else np.ones(len(pairs))


def prepare(metric: Metric, data: Scored, group: Ints, sampled: bool) -> Statistic:
    """If the groups are `sampled`, each lies in one block and is counted or left out whole."""
    weights = group_weights(metric, data, group)
    nested = None if data.outer is None else _nested_mean(data.outer, data.block, group)
    if sampled:
        values, block = group_values(metric, data, group), np.empty(len(weights), np.intp)
        block[group] = data.block
        if nested:
            return lambda counts: {
                metric.name: nested(values[:, None], weights[:, None] * counts[block], counts)
            }
        totals = summed(block, (weights * np.nan_to_num(values), weights * ~np.isnan(values)))
        return lambda counts: {metric.name: ratio(*totals(counts))}

    data = _comparable(metric, data, group)
    parts = [statistic.prepare([metric], data.take(rows)) for rows in members(group)]

    def mean(counts: Counts) -> dict[str, Floats]:
        values = np.array([part(counts)[metric.name] for part in parts])
        if nested:
            return {metric.name: nested(values, weights[:, None], counts)}
        used = weights[:, None] * ~np.isnan(values)
        return {metric.name: ratio(np.nansum(used * values, axis=0), used.sum(axis=0))}

    return mean


def _nested_mean(
    outer: Ints, block: Ints, group: Ints
) -> Callable[[Floats, Floats, Counts], Floats]:
    """A function of the groups' values and weights, which averages them one level at a time."""
    levels, inner = [], group
    for codes in map(renumber, outer.T):
        parent = np.empty(inner.max() + 1, np.intp)
        parent[inner] = codes
        home = np.empty(codes.max() + 1, np.intp)
        home[codes] = block
        # A group that lies within one block occurs as often as the block does.
        levels.append((parent, home, np.bincount(codes, block != home[codes]) == 0))
        inner = codes

    def mean(values: Floats, weights: Floats, counts: Counts) -> Floats:
        for parent, home, is_whole in levels:
            used = weights * ~np.isnan(values)
            sums, totals = np.zeros((2, len(home), LANES))
            np.add.at(sums, parent, used * np.nan_to_num(values))
            np.add.at(totals, parent, used)
            values, weights = ratio(sums, totals), np.where(is_whole[:, None], counts[home], 1.0)
        used = weights * ~np.isnan(values)
        return ratio(np.nansum(used * values, axis=0), used.sum(axis=0))

    return mean


def mean_over_strata(
    metric: Metric, data: Scored, group: Ints | None, each: Callable[[Scored, Ints], Floats]
) -> float:
    """Average something over the classes, and the groups or folds, that the metric averages.

    `each` takes the observations and their strata. The result is NaN if the metric is pooled.
    """
    if data.score.ndim == 2:
        by_class = (
            replace(data, y=1.0 * (data.y == k), score=data.score[:, int(k)])
            for k in np.unique(data.y)
        )
        return float(np.mean([mean_over_strata(metric, own, group, each) for own in by_class]))
    if group is not None:
        values = each(_comparable(metric, data, group), group)
        weights = group_weights(metric, data, group)
        if data.outer is not None:
            nested = _nested_mean(data.outer, np.zeros_like(group), group)
            return float(nested(values[:, None], weights[:, None], all_ones(1))[0])
    elif data.fold is not None and fold_rule(metric, data.y, data.fold) == "mean":
        values = each(data, data.fold)
        weights = fold_weights(metric, np.bincount(data.fold, data.weight).astype(np.float64))
    else:
        return np.nan
    total = np.sum(weights * ~np.isnan(values))
    return float(np.nansum(weights * values) / total) if total else np.nan


def tie_bias(metric: Metric, data: Scored, group: Ints | None) -> float:
    """How far a mean of average precisions exceeds its value with ties broken at random."""
    if not metric.small_sample_bias:
        return 0.0

    def gains(own: Scored, stratum: Ints) -> Floats:
        return gain_from_breaking_ties(own, stratum, metric.prevalence)

    return -float(np.nan_to_num(mean_over_strata(metric, data, group, gains)))


def _comparable(metric: Metric, data: Scored, group: Ints) -> Scored:
    """A group that several folds share has scores from several fits."""
    if data.fold is None or not metric.by_fold or nests_in(group, data.fold):
        return replace(data, fold=None)
    if not metric.whole_groups:
        return data
    return replace(
        data,
        score=on_one_scale("percentiles", data.y, data.score, data.fold, data.weight),
        fold=None,
    )
