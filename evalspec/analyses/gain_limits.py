"""The gains over covariates that agree with the confidence interval of a score's coefficient.

A gain grows with the square of the coefficient. Where the fitted coefficient is near zero, the two
regressions agree and resampling their predictions shows almost no variation, although the true
gain may be substantial. The coefficient's interval shows how large, and how small, it may be.
"""

from collections.abc import Mapping, Sequence
from math import ceil

import numpy as np
from scipy.special import expit

from evalspec.core import weights
from evalspec.core.arrays import Floats, Ints, percentiles
from evalspec.inference.sample import Sample
from evalspec.metrics.counts import all_ones
from evalspec.metrics.metric import Metric, PredictionType
from evalspec.metrics.moments import improvement
from evalspec.metrics.separation import moves
from evalspec.models.families import GlmFamily
from evalspec.models.prediction_types import from_risks
from evalspec.outcomes import Outcome
from evalspec.results.records import Comparison

# Within this ratio of the coefficient's limits, the gain is nearly linear and resampling suffices.
LINEAR_RATIO = 2.0
# The size of the population in which a logistic model's gains are computed.
MINORITY_SIZE = 8_000
MAX_POPULATION = 200_000
RISK_STRATA = 16

# For each metric's name, the gains that its confidence interval must cover.
Gains = dict[str, list[float]]


def every_type(p: Floats) -> dict[PredictionType, Floats]:
    return {"score": p, "shape": p, "value": p, **from_risks(p)}


def covering(found: Comparison, gains: Gains) -> Comparison:
    if found.low is None or found.high is None:
        return found
    limits = [found.low, found.high, *filter(np.isfinite, gains.get(found.metric, []))]
    return found.model_copy(update={"low": min(limits), "high": max(limits)})


def linear_gains(
    limits: Sequence[float],
    design: Floats,
    y: Floats,
    bases: Mapping[Metric, float],
    weight: Floats | None = None,
) -> Gains:
    """`limits` are per SD of the first column, and `bases` the metrics of the covariates alone."""
    own = _residual(design, weights.or_ones(weight, len(y)))
    unexplained, total, variance = (
        float(weights.sd(v, weight)) ** 2 for v in (own, design[:, 0], y)
    )
    r2 = float(max(np.square(limits)) * unexplained / total / variance)
    gains: Gains = {}
    for metric, base in bases.items():
        largest = improvement(metric, base, r2, variance)
        gains[metric.name] = [] if largest is None else [largest]
        gains[metric.name] += [0.0] * (limits[0] <= 0 <= limits[1])
    return gains


def logistic_gains(
    limits: Sequence[float],
    design: Floats,
    fitted: Floats,
    metrics: Sequence[Metric],
    family: GlmFamily,
) -> Gains:
    """The gains in a population that follows the fitted model, with its odds ratio at `limits`.

    For a Cox model that is the hazard ratio, and the population is followed up to the horizon.
    """
    weight = family.outcome.weight
    slopes = np.log(limits) / weights.sd(design[:, 0], weight, ddof=1)
    near, far = sorted(slopes, key=abs)
    if near * far > 0 and far / near < LINEAR_RATIO:
        return {}
    linear = design @ fitted
    own = _residual(design, weights.times(expit(linear) * expit(-linear), weight))
    without = linear - fitted[0] * own
    # Systematic samples in this order leave little sampling error in a gain.
    order = np.lexsort((own, np.floor(RISK_STRATA * percentiles(without))))
    own, without, weight = own[order], without[order], weights.at(weight, order)
    # A metric of the top k or of groups has no counterpart in a population of another size, and
    # calibration does not improve with the coefficient.
    modelled = [
        metric
        for metric in metrics
        if isinstance(metric.best, str)
        and not (metric.noise_floor or metric.within or metric.function)
        and (metric.in_percent or not metric.top_ranked)
    ]
    gains: Gains = {metric.name: [0.0] * int(near * far <= 0) for metric in metrics}
    for slope in (near, far) if near * far > 0 else (far,):
        risk = family.risk(without + slope * own)
        rows, y = _population(risk, weights.with_mean_one(weight))
        by_type = [every_type(p[rows]) for p in (risk, family.risk(without))]
        outcome = family.population(y, risk[rows])
        for metric in modelled:
            gains[metric.name].append(
                _gain(metric, outcome, *(type_[metric.prediction_type] for type_ in by_type))
            )
    return gains


def _residual(design: Floats, weight: Floats) -> Floats:
    """The part of the first column that the others do not explain."""
    score, covariates, root = design[:, 0], design[:, 1:], np.sqrt(weight)
    fit = np.linalg.lstsq(covariates * root[:, None], score * root)[0]
    residual: Floats = score - covariates @ fit
    return residual


def _population(risk: Floats, weight: Floats | None) -> tuple[Ints, Floats]:
    """Observations and outcomes, each drawn systematically in proportion to its probability."""
    prevalence = float(weights.mean(risk, weight))
    size = MINORITY_SIZE / max(min(prevalence, 1 - prevalence), MINORITY_SIZE / MAX_POPULATION)
    drawn = []
    for chance in (weights.times(1 - risk, weight), weights.times(risk, weight)):
        n, total = ceil(size * chance.mean()), np.cumsum(chance)
        drawn.append(np.searchsorted(total, (np.arange(n) + 0.5) / n * total[-1]))
    return np.concatenate(drawn), np.repeat([0.0, 1.0], [len(rows) for rows in drawn])


def _gain(metric: Metric, outcome: Outcome, new: Floats, old: Floats) -> float:
    one_cluster = np.zeros(len(outcome), np.intp)

    def value(score: Floats) -> float:
        statistic = Sample(outcome, one_cluster).statistic([metric], score, one_cluster)
        return float(statistic(all_ones(1))[metric.name][0])

    return value(moves(new, old, metric.cuts)) if metric.paired else value(new) - value(old)
