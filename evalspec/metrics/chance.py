"""Chance levels: each metric's value for an uninformative prediction, from its own kernel."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from evalspec.core.arrays import Floats, Ints, one_hot
from evalspec.metrics import statistic, within
from evalspec.metrics.counts import Scored, all_ones
from evalspec.metrics.metric import Metric, Uninformative
from evalspec.metrics.ranking import of_random_ranking


def chances(
    metrics: Sequence[Metric], y: Floats, score: Floats, fold: Ints | None, group: Ints | None
) -> dict[Metric, float]:
    """`score` matters only for random classification with the model's own class frequencies."""
    found = {m: m.chance if isinstance(m.chance, float) else np.nan for m in metrics}
    for kind, prevalence in {
        (m.chance, m.prevalence) for m in metrics if isinstance(m.chance, str)
    }:
        some = [
            metric for metric in metrics if (metric.chance, metric.prevalence) == (kind, prevalence)
        ]
        constant = np.full(len(y), prevalence) if prevalence else _uninformative(kind, y, score)
        data = Scored(
            y, logit(constant) if some[0].on_log_odds else constant, np.zeros(len(y), np.intp)
        )
        if group is None:
            values = statistic.prepare(some, data)(all_ones(1))
            found |= {metric: float(values[metric.name][0]) for metric in some}
        else:
            found |= {metric: _in_groups(metric, data, group) for metric in some}
    for metric in metrics:
        if metric.small_sample_bias and not metric.prevalence:
            # In small folds and groups, a random ranking scores well above the prevalence.
            data = Scored(y, score, np.zeros(len(y), np.intp), fold)
            level = within.mean_over_strata(
                metric, data, group, lambda own, stratum: of_random_ranking(own.y, stratum)
            )
            found[metric] = found[metric] if np.isnan(level) else level
    return found


def _in_groups(metric: Metric, data: Scored, group: Ints) -> float:
    return float(within.prepare(metric, data, group, sampled=True)(all_ones(1))[metric.name][0])


def _uninformative(kind: Uninformative, y: Floats, score: Floats) -> Floats:
    """A constant prediction. A fractional predicted class stands for random classification."""
    outcomes = y if score.ndim == 1 else one_hot(y, score.shape[1])
    if kind == "median":
        level = np.median(outcomes)
    elif kind == "commonest":
        frequencies = outcomes.mean(axis=0)
        level = (
            frequencies.round()
            if score.ndim == 1
            else np.arange(len(frequencies)) == frequencies.argmax()
        )
    else:
        level = (score if kind == "random" else outcomes).mean(axis=0)
    return np.full(score.shape, level, np.float64)
