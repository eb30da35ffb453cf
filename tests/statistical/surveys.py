"""Simulated case-cohort studies and surveys, and how often their intervals cover the truth."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import expit

from evalspec.axes.clustering import Clustering
from evalspec.core.weights import rescaled
from evalspec.inference.analysis import analyse
from evalspec.inference.estimands import Estimand, Scope
from evalspec.inference.outputs import Outputs
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Sample, Settings
from evalspec.metrics.counts import all_ones
from evalspec.metrics.miscalibration import measure
from evalspec.models.prediction_types import from_risks
from evalspec.outcomes import Binary, Continuous

POPULATION = 1_000_000


@dataclass(frozen=True)
class Design:
    """Two equally good models, in a cohort from which people are sampled independently."""

    size: int
    log_odds: float
    # The subcohort of a case-cohort study, or the typical sampling fraction of a survey.
    fraction: float
    all_cases: bool
    # 1 for people who are independent.
    cluster_size: int = 1
    binary: bool = True

    def cohort(self, random, size):
        cluster = np.arange(size) // self.cluster_size
        shared = random.normal(size=(3, cluster[-1] + 1))[:, cluster] * (self.cluster_size > 1)
        signal, noise, *errors = random.normal(size=(4, size))
        linear = self.log_odds + 1.2 * signal + 0.4 * shared[0]
        y = 1.0 * (random.random(size) < expit(linear)) if self.binary else linear + noise
        scores = [self.log_odds + 1.1 * signal + 0.2 * shared[1] + 0.5 * e for e in errors]
        if self.all_cases:
            return y, cluster, scores, np.where(y == 1, 1.0, self.fraction)
        # Selection depends on the outcome, the predictions and the cluster, and is partly random.
        high = y if self.binary else np.tanh(y - self.log_odds)
        odds = 0.7 * high + 0.3 * signal + 0.3 * shared[2] + 0.5 * random.normal(size=size)
        return y, cluster, scores, np.minimum(self.fraction * np.exp(odds), 1)

    def outcome(self, y, weight=None):
        return (Binary if self.binary else Continuous)(y, weight=weight)

    def by_type(self, score):
        risk = expit(score)
        calls = 1.0 * (score >= self.log_odds + 0.8)
        return {"score": score, "shape": score, "value": score, "class": calls} | from_risks(risk)

    def sample(self, random):
        y, cluster, scores, probability = self.cohort(random, self.size)
        rows = random.random(self.size) < probability
        outcome = self.outcome(y[rows], rescaled(1 / probability[rows]))
        outputs = {str(k): Outputs(self.by_type(s[rows]), fixed=True) for k, s in enumerate(scores)}
        unit = np.unique(cluster[rows], return_inverse=True)[1]
        return HeldOut(outcome, Clustering(unit), outputs, np.arange(rows.sum()))


CASE_COHORT = Design(4000, -3.8, 0.1, all_cases=True)
SURVEY = Design(12_000, -2.0, 0.04, all_cases=False)
DESIGNS = {
    "case-cohort": CASE_COHORT,
    "case-cohort, 40 clusters": replace(CASE_COHORT, cluster_size=100),
    "survey": SURVEY,
    "survey, 40 clusters": replace(SURVEY, cluster_size=300),
}


@cache
def population(design):
    # Small clusters have the same distribution of people, and less sampling error.
    small = replace(design, cluster_size=min(design.cluster_size, 2))
    y, _, scores, _ = small.cohort(np.random.default_rng(0), POPULATION)
    return y, design.by_type(scores[0])


@cache
def truth(design, metric):
    y, by_type = population(design)
    one = np.zeros(len(y), np.intp)
    if metric.paired:
        return 0.0
    if metric.noise_floor:
        return measure(metric, y, by_type[metric.prediction_type], one).value
    statistic = Sample(design.outcome(y), one).statistic(
        [metric], by_type[metric.prediction_type], one
    )
    return statistic(all_ones(1))[metric.name][0]


def rates(design, metrics, runs, **settings):
    """By metric: how often intervals cover, and how often a test between equal models rejects."""
    random = np.random.default_rng(runs)
    estimands = [Estimand(m, "0") for m in metrics if not m.paired]
    estimands += [Estimand(m, "0", "1", in_family=True) for m in metrics]
    true = {metric.name: truth(design, metric) for metric in metrics}
    covered, rejected = ({name: [] for name in true} for _ in range(2))
    for run in range(runs):
        chosen = Settings(seed=run, **settings)
        estimates, comparisons = analyse(design.sample(random), estimands, chosen, Scope())
        for found in (*estimates, *(c for c in comparisons if c.metric.startswith("nri"))):
            if found.low is not None:
                covered[found.metric].append(found.low <= true[found.metric] <= found.high)
        for found in comparisons:
            rejected[found.metric].append(found.p is not None and found.p <= 0.05)
    return {name: (np.mean(covered[name]), np.mean(rejected[name])) for name in true}
