"""Error rates of the polygenic and graded metrics and of evidence bands, in simulated studies.

python -m benchmarks.genomic_rates [RUNS]
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.stats import norm

from evalspec.axes.clustering import Clustering
from evalspec.inference.analysis import analyse
from evalspec.inference.estimands import Estimand, Scope
from evalspec.inference.evidence import band_ratio
from evalspec.inference.local_ratios import local_ratios, required_ratio
from evalspec.inference.outputs import Outputs
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Settings
from evalspec.metrics.registry import find_metric
from evalspec.outcomes import Binary, Continuous

SETTINGS = Settings(max_deletions=256, resamples=512)
POLYGENIC = [
    *map(find_metric, ("incremental_r2", "nagelkerke_r2", "odds_ratio@10%")),
    replace(find_metric("liability_r2"), population_prevalence=0.05),
]
GRADED = [find_metric(name).for_outcome("continuous") for name in ("ndcg@10%", "recall@10%")]


def held_out(outcome, unit, scores, **fields):
    outputs = {name: Outputs({"score": own, "shape": own}) for name, own in scores.items()}
    return HeldOut(outcome, Clustering(unit), outputs, np.arange(len(unit)), **fields)


def cohort(random, n, effect):
    """Sibling pairs, with two equally good scores and three covariates."""
    family = np.arange(n) // 2

    def familial():
        return (random.normal(size=n)[family] + random.normal(size=n)) / np.sqrt(2)

    genetic, covariates = familial(), random.normal(size=(n, 3))
    liability = effect * genetic + 0.4 * covariates[:, 0] + familial()
    scores = {name: genetic + familial() + 0.3 * covariates[:, 1] for name in "ab"}
    return held_out(
        Binary(1.0 * (liability > 1)), family, scores, adjusted_for=dict.fromkeys("ab", ("x",)),
        covariates={("x",): covariates},
    )  # fmt: skip


def scan(random, n, size):
    """Mutants in clusters of this size, with two equally good scores."""
    site = np.arange(n) // size
    effect = random.normal(size=n)[site] + random.normal(size=n)
    scores = {name: effect + random.normal(size=n)[site] + random.normal(size=n) for name in "ab"}
    return held_out(Continuous(np.tanh(effect / 2)), site, scores)


def suite(random, n):
    """Proteins with one or two assays each, of five functions that are unequally common."""
    assay = np.arange(n * 60) // 40
    protein = assay * 2 // 3
    function = np.searchsorted([0.1, 0.25, 0.45, 0.7], protein / n)
    y = random.normal(size=len(assay))
    skill = {name: (0.5 + 0.2 * function + 0.3 * random.normal(size=n)[protein]) for name in "ab"}
    scores = {name: own * y + random.normal(size=len(y)) for name, own in skill.items()}
    groups = {"assay": assay, "protein": protein, "function": function}
    return held_out(Continuous(y), protein, scores, groups=groups)


def rates(title, draw, metrics, runs, population=None):
    """The true value is that of the population, or else the mean over the runs."""
    random = np.random.default_rng(0)
    single = [Estimand(metric, "a") for metric in metrics]
    asked = single + [Estimand(metric, "a", "b", in_family=True) for metric in metrics]
    found = [analyse(draw(random), asked, SETTINGS, Scope()) for _ in range(runs)]
    large = population and analyse(population(random), single, SETTINGS, Scope())[0]
    for k, metric in enumerate(metrics):
        value, low, high = np.array([(e[k].value, e[k].low, e[k].high) for e, _ in found], float).T
        truth = large[k].value if large else value.mean()
        truth *= truth > 1e-4
        covered, p = (low <= truth) & (truth <= high), np.array([c[k].p for _, c in found], float)
        print(f"{title}: {metric.name} = {truth:.3f}, coverage {covered.mean():.1%}, ", end="")
        print(f"type I error {np.mean(p <= 0.05):.1%}")


def evidence(runs, genes, n=4000, separation=2.2, spread=0.6):
    """Scores are normal in each class, so the true likelihood ratios are known."""
    random, sd = np.random.default_rng(0), np.hypot(1, spread)
    edges, lenient, covered = [-np.inf, -3.5, -2, -1, 1, 2, 3.5, np.inf], {}, []
    in_class = [np.diff(norm.cdf(edges, sign * separation / 2, sd)) for sign in (1, -1)]
    for _ in range(runs):
        gene = np.unique(
            random.choice(genes, n, p=random.dirichlet(np.ones(genes))), return_inverse=True
        )[1]
        y = 1.0 * (random.random(n) < random.beta(0.5, 0.5, genes)[gene])
        score = separation * (y - 0.5) + spread * random.normal(size=genes)[gene]
        score += random.normal(size=n)
        rows = held_out(Binary(y), gene, {})
        for name, unit in (("genes", gene), ("variants", np.arange(n))):
            local = local_ratios(
                replace(rows, clustering=Clustering(unit)).sample(rows.tested), score, SETTINGS
            )
            for points, (bound, _) in local.thresholds(0.0441, 0.95).items():
                true = np.log(required_ratio(points, 0.0441)) * sd**2 / separation
                key = name, abs(points)
                lenient[key] = lenient.get(key, 0) + (points * (bound - true) < 0) / (2 * runs)
        for k, truth in enumerate(in_class[0] / in_class[1]):
            found = band_ratio(rows, (score > edges[k]) & (score <= edges[k + 1]), score, SETTINGS)
            covered.append((found.low or 0) <= truth <= (found.high or np.inf))
    print(f"{genes} genes: coverage by band", np.reshape(covered, (runs, -1)).mean(axis=0).round(3))
    for (name, points), rate in sorted(lenient.items()):
        print(f"  resampling {name}: the threshold of {points} points is lenient in {rate:.1%}")


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 500
    for effect in (0, 0.15, 0.6):
        rates(
            f"1,000 siblings, effect {effect}",
            lambda random, effect=effect: cohort(random, 1000, effect),
            POLYGENIC,
            runs,
            lambda random, effect=effect: cohort(random, 400_000, effect),
        )
    for size in (1, 19):
        rates(f"clusters of {size}", lambda r, size=size: scan(r, 1000, size), GRADED, runs)
    nested = replace(find_metric("spearman"), within="assay", outer=("protein", "function"))
    rates("40 proteins", lambda random: suite(random, 40), [nested], runs)
    for genes in (50, 500):
        evidence(runs // 2, genes)
