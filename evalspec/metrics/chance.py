"""Chance levels: each metric's value for an uninformative prediction, from its own kernel."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import logit

from evalspec.core import weights
from evalspec.core.arrays import Floats, Ints, one_hot
from evalspec.metrics import statistic, within
from evalspec.metrics.counts import Scored, all_ones, ratio
from evalspec.metrics.metric import Metric, Uninformative
from evalspec.metrics.percentiles import rank_of_top
from evalspec.metrics.ranking import of_random_ranking


def chances(metrics: Sequence[Metric], scored: Scored, group: Ints | None) -> dict[Metric, float]:
    """The scores matter only for random classification with the model's own class frequencies."""
    scored = replace(scored, block=np.zeros(len(scored.y), np.intp))
    found = {m: m.chance if isinstance(m.chance, float) else np.nan for m in metrics}
    found |= {m: _top_fraction(m, scored, group) for m in metrics if m.chance == "top"}
    for kind, prevalence in {
        (m.chance, m.prevalence) for m in metrics if isinstance(m.chance, str) and m.chance != "top"
    }:
        some = [
            metric for metric in metrics if (metric.chance, metric.prevalence) == (kind, prevalence)
        ]
        constant = (
            np.full(len(scored.y), prevalence) if prevalence else _uninformative(kind, scored)
        )
        data = replace(
            scored, score=logit(constant) if some[0].on_log_odds else constant, fold=None
        )
        if group is None:
            values = statistic.prepare(some, data)(all_ones(1))
            found |= {metric: float(values[metric.name][0]) for metric in some}
        else:
            found |= {metric: _in_groups(metric, data, group) for metric in some}
    for metric in metrics:
        if metric.small_sample_bias and not metric.prevalence:
            # In small folds and groups, a random ranking scores well above the prevalence.
            level = within.mean_over_strata(metric, scored, group, of_random_ranking)
            found[metric] = found[metric] if np.isnan(level) else level
    return found


def _top_fraction(metric: Metric, data: Scored, group: Ints | None) -> float:
    def fractions(own: Scored, stratum: Ints) -> Floats:
        n = np.bincount(stratum, own.weight).astype(np.float64)
        return ratio(rank_of_top(metric, n), n)

    if group is None:
        return float(fractions(data, data.block)[0])
    return within.mean_over_strata(metric, data, group, fractions)


def _in_groups(metric: Metric, data: Scored, group: Ints) -> float:
    return float(within.prepare(metric, data, group, sampled=True)(all_ones(1))[metric.name][0])


def _uninformative(kind: Uninformative, data: Scored) -> Floats:
    """A constant prediction. A fractional predicted class stands for random classification."""
    y, score, weight = data.y, data.score, data.weight
    outcomes = y if score.ndim == 1 else one_hot(y, score.shape[1])
    if data.follow_up is not None:
        level: Any = data.follow_up.observed_risk()
    elif kind == "median":
        level = weights.median(outcomes, weight)
    elif kind == "commonest":
        frequencies = weights.mean(outcomes, weight)
        level = (
            frequencies.round()
            if score.ndim == 1
            else np.arange(len(frequencies)) == frequencies.argmax()
        )
    else:
        level = weights.mean(score if kind == "random" else outcomes, weight)
    return np.full(score.shape, level, np.float64)
