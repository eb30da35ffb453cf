"""Simulated studies, each with a spec and the plain script that gives its bare estimates."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from benchmarks import plain

FEATURES = [f"m{k}" for k in range(10)]
BY_GENE = {"splits": {"genes": {"by": "gene", "folds": 5}}}


def simulate(n, n_models=10, huge_gene=False, positives=None):
    random = np.random.default_rng(n)
    gene = random.integers(max(n // 50, 20), size=n)
    if huge_gene:
        gene[random.random(n) < 0.4] = 0
    label = (random.random(n) < random.beta(1, 3, gene.max() + 1)[gene]).astype(int)
    if positives:
        label = (random.permutation(n) < positives).astype(int)
    scores = {f"m{k}": (label + random.normal(size=n)).round(5) for k in range(n_models)}
    return pd.DataFrame({"id": random.permutation(n), "gene": gene, "label": label} | scores)


def changed(change):
    def table(n):
        found = simulate(n)
        return found.assign(**{m: change(found[m], k) for k, m in enumerate(FEATURES)})

    return table


def with_missing(score, k):
    return score.mask(np.random.default_rng(k).random(len(score)) < 0.05 * (k + 1))


def as_risk(score, _):
    return (1 / (1 + np.exp(1.6 - score))).round(5)


def with_sites(n):
    return simulate(n).assign(site=np.random.default_rng(1).integers(min(n // 100, 200), size=n))


def continuous(n):
    table = simulate(n)
    return table.assign(label=(table.label + table.m0 + table.m1).round(4))


def five_classes(n):
    table = simulate(n).assign(label=np.random.default_rng(2).integers(5, size=n))
    columns = {f"m0_{k}": table[f"m{k}"] + (table.label == k) for k in range(5)}
    return table[["id", "gene", "label"]].assign(**columns).round(5)


def fitted(estimator):
    model = {"kind": "estimator", "estimator": estimator, "features": FEATURES, "tune": False}
    return BY_GENE | {"models": {"fit": model}}


def outcome(kind):
    return {"data": {"id": "id", "outcome": {"column": "label", "kind": kind}}}


@dataclass(frozen=True)
class Study:
    table: Callable = simulate
    plain: Callable = plain.ranking
    blocks: dict = field(default_factory=dict)
    output: str = "score"

    def spec(self, columns):
        models = {m: {"column": m, "output": self.output} for m in columns if m[0] == "m"}
        first, *others = models
        # Past ten models, each is compared with the first alone.
        roles = {"models": models}
        if len(others) > 10:
            roles = {"models": {first: models.pop(first)}, "baselines": models}
        base = {"evalspec": 1, "data": {"id": "id", "outcome": "label"}}
        return base | {"axes": {"gene": {"column": "gene"}}} | roles | self.blocks


STUDIES = {
    "10 models": Study(),
    "heavy ties": Study(changed(lambda score, _: score.round().clip(-1, 2))),
    "30 positives": Study(lambda n: simulate(n, positives=30)),
    "one huge gene": Study(lambda n: simulate(n, huge_gene=True)),
    "many missing scores": Study(changed(with_missing)),
    "100 models": Study(lambda n: simulate(n, 100)),
    "200 subgroups": Study(with_sites, plain.by_site, {"subgroups": ["site"]}),
    "within genes": Study(
        plain=plain.within_genes, blocks={"metrics": [{"name": "auroc", "within": "gene"}]}
    ),
    "continuous": Study(continuous, plain.correlations, outcome("continuous")),
    "5 classes": Study(
        five_classes, plain.classes, outcome("multiclass") | {"models": {"m0": {"column": "m0_*"}}}
    ),
    "calibration": Study(
        changed(as_risk),
        plain.calibration,
        {"metrics": ["brier", "ece", "calibration_slope"]},
        "probability",
    ),
    "linear fits": Study(plain=plain.linear_fits, blocks=fitted("glm")),
    "boosted fits": Study(plain=plain.boosted_fits, blocks=fitted("gradient_boosting")),
}
