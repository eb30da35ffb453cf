"""Simulated censored studies, and each metric written straight from its definition."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import logit, ndtr

from evalspec.axes.clustering import Clustering
from evalspec.core.arrays import renumber
from evalspec.inference.analysis import analyse
from evalspec.inference.association import effect_per_sd
from evalspec.inference.estimands import Estimand, Scope
from evalspec.inference.outputs import Outputs
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Sample, Settings
from evalspec.metrics import find_metric
from evalspec.metrics.builtin import ADJUSTED_EFFECTS
from evalspec.metrics.counts import all_ones
from evalspec.models.cox import fit_cox
from evalspec.models.out_of_fold import refit_scores
from evalspec.outcomes import TimeToEvent
from evalspec.splits.folds import TEST, TRAIN, Folds
from evalspec.splits.stratified import assign_folds

COUNTED = (
    "harrell_c",
    "uno_c",
    "auroc",
    "brier",
    "ipa",
    "oe_ratio",
    "calibration_slope",
    "net_benefit@0.3",
)


def declared(name):
    metric = find_metric(name) if isinstance(name, str) else name
    return metric.for_outcome("time_to_event")


def infer(outcome, risks, names, unit=None, fold=None, group=None, **settings):
    """By metric: the first model's estimate, and its tested comparison with the second."""
    n, metrics = len(outcome), [declared(name) for name in names]
    outputs = {str(k): p if isinstance(p, Outputs) else _outputs(p) for k, p in enumerate(risks)}
    unit = np.arange(n) if unit is None else unit
    rows = HeldOut(outcome, Clustering(unit), outputs, np.arange(n), fold, groups={"site": group})
    estimands = [Estimand(metric, "0") for metric in metrics]
    estimands += [Estimand(metric, "0", "1", in_family=True) for metric in metrics if risks[1:]]
    found = analyse(rows, estimands, Settings(**settings), Scope())
    return [{record.metric: record for record in records} for records in found]


def statistic(outcome, risk, name, block, deleting=False):
    metric = declared(name)
    score = logit(risk) if metric.on_log_odds else risk
    found = Sample(outcome, block).statistic([metric], score, block, deleting)
    return lambda counts: found(counts)[metric.name]


@dataclass(frozen=True)
class World:
    """Proportional hazards, and two models that are equally good and slightly miscalibrated."""

    # The proportion that is censored, at any time.
    censored: float = 0.45
    competing: bool = False
    n: int = 600
    # Clusters share part of their predictor, their frailty, their models' errors and their dropout.
    clusters: int | None = None
    horizon: float = 0.5
    # In a case-cohort study, the proportion that is sampled of those without the event.
    subcohort: float | None = None

    def draw(self, random, dropout=None):
        unit = np.arange(self.n)
        if self.clusters:
            sizes = random.gamma(4, size=self.clusters)
            unit = random.choice(self.clusters, self.n, p=sizes / sizes.sum())
            unit = renumber(unit)

        def normal():
            shared = random.normal(size=unit.max() + 1)[unit]
            return np.sqrt(0.2) * shared + np.sqrt(0.8) * random.normal(size=self.n)

        x, dropout = normal(), dropout or _dropout(self.censored, self.competing)
        event = -np.log(ndtr(normal())) / (0.7 * np.exp(0.8 * x))
        other = random.exponential(3, self.n) if self.competing else np.inf
        last_seen = np.minimum(-np.log(ndtr(normal())) / dropout, 20 * self.horizon)
        time = np.minimum(np.minimum(event, other), last_seen)
        status = np.where(time == event, 1, np.where(time == other, 2, 0))
        risks = [1 - np.exp(-0.4 * np.exp(0.7 * (x + 0.6 * normal()))) for _ in range(2)]
        outcome = TimeToEvent.of(time, status, self.horizon)
        kept = slice(None)
        if self.subcohort:
            outcome = replace(outcome, weight=np.where(status == 1, 1, 1 / self.subcohort))
            kept = random.random(self.n) < 1 / outcome.weight
        risks = [np.minimum(risk[kept], 0.9999) for risk in risks]
        return outcome.take(kept), risks, renumber(unit[kept])


@cache
def _dropout(censored, competing):
    def excess(rate):
        world = World(competing=competing, n=50_000)
        return np.mean(world.draw(np.random.default_rng(0), rate)[0].status == 0) - censored

    return brentq(excess, 0.01, 20, rtol=1e-3)


@cache
def truth(world, name, n=200_000):
    """Clustering leaves the marginal distribution unchanged."""
    outcome, risks, _ = replace(world, n=n, clusters=None).draw(np.random.default_rng(1))
    if name == "ici":
        return infer(outcome, risks[:1], [name], resamples=64)[0][name].value
    one = np.zeros(n, np.intp)
    return np.mean([statistic(outcome, risk, name, one)(all_ones(1))[0] for risk in risks])


def error_rates(world, names, studies, population=200_000, folds=None, **settings):
    """By metric: the coverage of the 95% confidence interval, and the type I error at 5%."""
    random, counts = np.random.default_rng(2), np.zeros((len(names), 2))
    for _ in range(studies):
        outcome, risks, unit = world.draw(random)
        fold = None if folds is None else unit % folds
        estimates, comparisons = infer(outcome, risks, names, unit, fold, **settings)
        for index, name in enumerate(names):
            target = truth(World(world.censored, world.competing), name, population)
            counts[index] += _verdicts(estimates[name], comparisons[name], target)
    return dict(zip(names, counts / studies, strict=True))


def _verdicts(estimate, comparison, target):
    covered = estimate.low is not None and estimate.low <= target <= estimate.high
    return covered, comparison.p is not None and comparison.p < 0.05


def cox_error_rates(world, names, studies):
    """Two cross-validated Cox models, each with four useless predictors beside its own.

    The true value is the mean over the studies.
    """
    random, found = np.random.default_rng(2), []
    for study in range(studies):
        outcome, risks, unit = world.draw(random)
        folds = Folds.testing(assign_folds(unit, outcome, 5, study), 5)
        x = [np.column_stack([_cloglog(p), random.normal(size=(world.n, 4))]) for p in risks]
        models = [_cross_validated(own, outcome, unit, folds) for own in x]
        found.append(infer(outcome, models, names, unit, folds.test_fold))
    means = {name: np.mean([estimates[name].value for estimates, _ in found]) for name in names}
    return {
        name: np.mean([_verdicts(e[name], c[name], mean) for e, c in found], axis=0)
        for name, mean in means.items()
    }


def _cross_validated(x, outcome, unit, folds):
    def predict(train, test):
        fitted = fit_cox(x[train], outcome.time[train], outcome.status[train] == 1)
        return np.minimum(fitted.risk(x[test], outcome.horizon), 0.9999)

    risk = np.empty(len(x))
    for k in range(folds.n_folds):
        risk[folds.rows(k, TEST)] = predict(folds.rows(k, TRAIN), folds.rows(k, TEST))
    refitted = [predict(*folds.refit_rows(k, unit)) for k in range(folds.n_refits)]
    refit = _outputs(refit_scores(refitted, risk, folds))
    return replace(_outputs(risk), n_folds=folds.n_folds, refit=refit)


def hazard_ratio(world, random):
    """Of one model's linear predictor, adjusted for the other's: its value and its interval."""
    outcome, risks, unit = world.draw(random)
    design = np.column_stack([*map(_cloglog, risks), np.ones(len(unit))])
    fitted = fit_cox(design, outcome.time, outcome.status == 1)
    known = Sample(outcome, unit), Clustering(unit), ADJUSTED_EFFECTS["time_to_event"]
    return effect_per_sd(*known, design, fitted.coefficients, Settings(), fitted.influence[:, 0])


def _outputs(p):
    return Outputs({"score": p, "value": p, "probability": p, "log_odds": logit(p)})


def _cloglog(p):
    return np.log(-np.log1p(-p))


def uncensored(time, status, weight, at, inclusive=False, events_first=True):
    """The reverse Kaplan-Meier curve just before `at`."""
    value = 1.0
    for u in np.unique(time[(status == 0) & ((time <= at) if inclusive else (time < at))]):
        exposed = (time > u) | ((time == u) & ((status == 0) | (not events_first)))
        value *= 1 - weight[(time == u) & (status == 0)].sum() / weight[exposed].sum()
    return value


def aalen_johansen(time, status, weight, at):
    risk, free = 0.0, 1.0
    for u in np.unique(time[time <= at]):
        hazards = [
            weight[(time == u) & (status == k)].sum() / weight[time >= u].sum() for k in (1, 2)
        ]
        risk, free = risk + free * hazards[0], free * (1 - sum(hazards))
    return risk


def reference(name, outcome, p):
    """For samples in which someone is followed beyond the horizon."""
    time, status, h, y = outcome.time, outcome.status, outcome.horizon, outcome.y
    m = np.ones(len(p)) if outcome.weight is None else outcome.weight
    before = np.array([uncensored(time, status, m, t) for t in time])
    w = np.where(time > h, 1 / uncensored(time, status, m, h, True), (status > 0) / before)
    risk, brier = aalen_johansen(time, status, m, h), np.average(w * (y - p) ** 2, weights=m)
    if name == "calibration_slope":
        return _slope(outcome, m, _cloglog(p))
    if name.startswith("net_benefit"):
        t = float(name.partition("@")[2])
        treated = aalen_johansen(time[p >= t], status[p >= t], m[p >= t], h)
        return np.average(p >= t, weights=m) * (treated - (1 - treated) * t / (1 - t))
    means = {"brier": brier, "ipa": 1 - brier / np.average(w * (y - risk) ** 2, weights=m)}
    if name in (means := means | {"oe_ratio": risk / np.average(p, weights=m)}):
        return means[name]
    later = (time > time[:, None]) | ((time == time[:, None]) & (status == 0))
    earlier = (time <= time[:, None]) & (status == 2)
    if name == "auroc":
        pairs = np.outer(w * y, w * (1 - y))
    elif name == "harrell_c":
        pairs = (y if outcome.has_competing_risks else status == 1)[:, None] * (later | earlier)
    else:
        at = [uncensored(time, status, m, min(t, h), outcome.has_competing_risks) for t in time]
        pairs = (y / before)[:, None] * (later / np.array(at)[:, None] + earlier / before)
    return np.average((np.sign(p[:, None] - p) + 1) / 2, weights=pairs * np.outer(m, m))


def _slope(outcome, m, x):
    time, status = outcome.time, outcome.status
    before = np.array([uncensored(time, status, m, t, events_first=False) for t in time])

    def score(b):
        total, hazard = 0.0, m * np.exp(b * x)
        for t in np.unique(time[outcome.y == 1]):
            tied = (time == t) & (status == 1)
            kept = np.where(time >= t, 1, (status == 2) * before[tied][0] / before)
            for k in np.arange(tied.sum()) / tied.sum() * (not outcome.has_competing_risks):
                total -= m[tied].mean() * np.average(x, weights=hazard * (kept - k * tied))
            total += m[tied] @ x[tied]
        return total

    return brentq(score, -10, 10, xtol=1e-12)
