"""Simulated studies of genes, and how often intervals cover and tests reject in them."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import expit

from evalspec.axes.clustering import Clustering
from evalspec.inference.analysis import analyse
from evalspec.inference.contrasts import correlations, subgroup_difference
from evalspec.inference.estimands import Estimand, Scope
from evalspec.inference.outputs import Outputs
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Settings
from evalspec.metrics.logistic import fit_line
from evalspec.metrics.registry import METRICS, find_metric
from evalspec.models.bound import HeldOutScores
from evalspec.models.cross_fitting import CrossFitter
from evalspec.models.prediction_types import Recipe, derive_predictions
from evalspec.outcomes import Binary, Continuous
from evalspec.spec.decisions import Target
from evalspec.splits.folds import TEST, TRAIN, Folds
from evalspec.splits.stratified import assign_folds
from tests.helpers import held_out, infer

TRUTH_GENES = 60_000


@dataclass(frozen=True)
class World:
    """Genes differ in size, in outcome, and in each model's offset and skill."""

    binary: bool = True
    log_odds: float = -1.0
    skill: float = 1.2
    size_spread: float = 0.8
    # Model b has this much less skill than model a.
    gap: float = 0.0
    gene_spread: float = 0.5

    def draw(self, random, genes):
        log_sizes = random.normal(np.log(20) - self.size_spread**2 / 2, self.size_spread, genes)
        gene = np.repeat(np.arange(genes), np.maximum(2, np.exp(log_sizes).astype(int)))

        def by_gene(spread):
            return random.normal(0, 2 * spread * self.gene_spread, genes)[gene]

        n = len(gene)
        if self.binary:
            y = (random.random(n) < expit(self.log_odds + by_gene(1))).astype(float)
        else:
            y = by_gene(0.7) + random.normal(size=n)
        shared = random.normal(0, 0.6, n)
        scores = {
            model: y * skill * (1 + by_gene(1 / 3))
            + by_gene(0.5)
            + shared
            + random.normal(0, 0.8, n)
            for model, skill in (("a", self.skill), ("b", self.skill - self.gap))
        }
        return y, gene, scores


BINARY = World()
CONTINUOUS = World(binary=False, skill=0.7)


_ARGUMENTS = {
    "partial_auroc@": "0.1",
    "recall@": "100",
    "precision@": "100",
    "enrichment@": "10%",
    "ndcg@": "100",
    "net_benefit@": "0.2",
    "odds_ratio@": "10%",
}
EVERY_METRIC = [
    replace(
        find_metric(kind + _ARGUMENTS.get(kind, "")),
        cuts=(0.2, 0.5) * metric.paired,
        population_prevalence=0.05 if metric.needs_population_prevalence else None,
    )
    for kind, metric in METRICS.items()
    if metric.outcomes != ("time_to_event",)
]
OTHER_FORMS = [
    *(replace(metric, prevalence=0.05) for metric in EVERY_METRIC if metric.deployable),
    *(replace(find_metric(name), within="gene") for name in ("auroc", "recall@5", "spearman")),
]


def world_for(metric):
    return CONTINUOUS if metric.topic == "continuous" else BINARY


@cache
def population(world):
    return world.draw(np.random.default_rng(0), TRUTH_GENES)


@cache
def calibration(world):
    y, _, scores = population(world)
    return fit_line(scores["a"], y)


def predictions(world, metric, scores):
    """Scores, or nearly calibrated risks, or calls of the risks above the share of positives."""
    if metric.reads not in ("probability", "class"):
        return list(scores.values())
    intercept, slope = calibration(world)
    risks = [expit(intercept + slope * score) for score in scores.values()]
    share = population(world)[0].mean() if metric.reads == "class" else None
    return risks if share is None else [risk >= share for risk in risks]


@cache
def truth(world, metric, genes):
    """The top k of a study stand for the same share of the population."""
    if metric.takes == "k" and not (metric.in_percent or metric.within):
        return _in_population(world, replace(metric, at=metric.at * TRUTH_GENES / genes))
    return _in_population(world, metric)


@cache
def _in_population(world, metric):
    y, gene, scores = population(world)
    both = predictions(world, metric, scores)
    if metric.paired:
        return infer(y, both, metric, gene)[1].difference
    return infer(y, both[:1], metric, gene)[0].value


def rates(world, metric, genes, runs, folds=0, **settings):
    """The proportions of intervals that cover the truth, and of paired tests with p ≤ 0.05."""
    return rates_and_width(world, metric, genes, runs, folds, **settings)[:2]


def rates_and_width(world, metric, genes, runs, folds=0, **settings):
    """The width is the median, divided by that which the spread of the estimates calls for."""
    metric = find_metric(metric) if isinstance(metric, str) else metric
    return rates_together(world, (metric,), genes, runs, folds, **settings)[metric]


@cache
def rates_together(world, metrics, genes, runs, folds=0, **settings):
    """For metrics that read the same prediction type, and so can share each study's resamples."""
    random = np.random.default_rng([genes, runs])
    estimands = [Estimand(metric, "0") for metric in metrics if not metric.paired]
    estimands += [Estimand(metric, "0", "1", in_family=True) for metric in metrics]
    intervals, rejected = ({metric.name: [] for metric in metrics} for _ in range(2))
    for seed in range(runs):
        y, gene, scores = world.draw(random, genes)
        fold = (
            assign_folds(gene, (Binary if world.binary else Continuous)(y), folds, seed)
            if folds
            else None
        )
        rows = held_out(y, predictions(world, metrics[0], scores), metrics[0], gene, fold)
        estimates, comparisons = analyse(rows, estimands, Settings(seed=seed, **settings), Scope())
        found = {c.metric: (c.difference, c.low, c.high) for c in comparisons}
        found |= {e.metric: (e.value, e.low, e.high) for e in estimates}
        for compared in comparisons:
            intervals[compared.metric] += [found[compared.metric]] * (
                found[compared.metric][1] is not None
            )
            rejected[compared.metric].append(compared.p is not None and compared.p <= 0.05)
    return {m: _rates(world, m, genes, folds, intervals[m.name], rejected[m.name]) for m in metrics}


def _rates(world, metric, genes, folds, intervals, rejected):
    assert len(intervals) > 0.95 * len(rejected)
    values, low, high = np.transpose(intervals)
    # The mean of the folds' average precision depends on the size of the folds.
    by_size = folds and metric.name == "auprc"
    true = values.mean() if by_size else truth(world, metric, genes)
    width = np.median(high - low) / (3.92 * values.std())
    return np.mean((low <= true) & (true <= high)), np.mean(rejected), width


def threshold_alarms(world, threshold, metric, genes, runs, halved, resampled=True):
    """How often a test at fitted thresholds rejects. They are chosen on half, or cross-fitted."""
    random = np.random.default_rng([genes, runs])
    recipe = Recipe("score", threshold=threshold if threshold == "youden" else Target(**threshold))
    estimand, rejected = Estimand(find_metric(metric), "a", "b", in_family=True), []
    for seed in range(runs):
        y, gene, scores = world.draw(random, genes)
        folds, outputs = Folds.holding_out(np.where(halved * gene % 2, TRAIN, TEST)), {}
        for name, score in scores.items():
            fitter = CrossFitter(Binary(y), gene, folds, HeldOutScores(score), True, seed)
            derived = derive_predictions(recipe, fitter, {"class"})
            outputs[name] = Outputs(derived.of, {}, derived.choice if resampled else None)
        rows = HeldOut(Binary(y), Clustering(gene), outputs, np.flatnonzero(folds.tested))
        [found] = analyse(rows, [estimand], Settings(seed=seed), Scope())[1]
        rejected.append(found.p is not None and found.p <= 0.05)
    return np.mean(rejected)


def gap_coverage(world, name, genes, runs, share):
    """The subgroup is random rows, so its true gap from the whole is 0."""
    random, metric, covered = np.random.default_rng([genes, runs]), find_metric(name), []
    asked = [Estimand(metric, "0")]
    for _ in range(runs):
        y, gene, scores = world.draw(random, genes)
        rows = held_out(y, predictions(world, metric, scores), metric, gene)
        some = np.flatnonzero(random.random(len(y)) < share)
        [whole], _ = analyse(rows, asked, Settings(), Scope())
        [part], _ = analyse(replace(rows, tested=some), asked, Settings(), Scope(subgroup="some"))
        [related] = correlations(rows, {"some": some}, asked, Settings()).values()
        found = subgroup_difference(part, whole, related)
        covered.append(found.low <= 0 <= found.high)
    return np.mean(covered)


def seed_alarms(n, seeds, spread, runs, gap=0.0, pooled=False):
    """How often a test rejects, where each seed has a skill of its own. `pooled` ignores seeds."""
    random, rejected = np.random.default_rng([n, seeds, runs]), []
    estimand = Estimand(METRICS["auroc"], "a", "b", in_family=True)
    for _ in range(runs):
        y, outputs = 1.0 * (random.random(n) < 0.3), {}
        for name, skill in (("a", 1.0 + gap), ("b", 1.0)):
            own = random.normal(0, 0.9, n)
            scores = [
                y * random.normal(skill, spread) + own + random.normal(0, 0.4, n)
                for _ in range(seeds)
            ]
            first, *others = (
                Outputs({"score": s}) for s in ([np.mean(scores, 0)] if pooled else scores)
            )
            outputs[name] = replace(first, others=others)
        rows = HeldOut(Binary(y), Clustering(np.arange(n)), outputs, np.arange(n))
        rejected.append(
            analyse(rows, [estimand], Settings(max_deletions=256), Scope())[1][0].p <= 0.05
        )
    return np.mean(rejected)
