"""Simulated studies of genes, and how often intervals cover and tests reject in them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit

from evalspec.inference.analysis import Question, Scope, analyse
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Settings
from evalspec.metrics.table import METRICS
from evalspec.splits.packing import pack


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


def world_for(metric):
    return BINARY if METRICS[metric].outcome == "binary" else CONTINUOUS


@cache
def truth(world, metric):
    y, gene, scores = world.draw(np.random.default_rng(0), 100_000)
    held_out = HeldOut(y, world.binary, gene, scores)
    return analyse(held_out, [Question(METRICS[metric], "a")], Settings(), Scope())[0][0].value


def rates(world, metric, genes, runs, folds=0, **settings):
    """The share of intervals that cover the truth, and of paired tests with p ≤ 0.05."""
    random = np.random.default_rng([genes, runs])
    questions = [Question(METRICS[metric], "a"), Question(METRICS[metric], "a", "b", True)]
    covered, rejected = [], []
    for seed in range(runs):
        y, gene, scores = world.draw(random, genes)
        fold = pack(gene, y, world.binary, np.full(folds, 1 / folds), seed) if folds else None
        held_out = HeldOut(y, world.binary, gene, scores, fold)
        [found], [compared] = analyse(held_out, questions, Settings(seed=seed, **settings), Scope())
        if found.low is not None:
            covered.append(found.low <= truth(world, metric) <= found.high)
        rejected.append(compared.p is not None and compared.p <= 0.05)
    assert len(covered) > 0.95 * runs
    return np.mean(covered), np.mean(rejected)
