"""Discrimination within strata against scikit-learn and SciPy, and its bound against simulation."""

import numpy as np
import pytest
from scipy.stats import norm, spearmanr
from sklearn.metrics import roc_auc_score

from evalspec.inference.discrimination import Ranking
from evalspec.outcomes import Binary, Continuous, Multiclass


def world(seed, binary, n=600, genes=60):
    random = np.random.default_rng(seed)
    gene = random.integers(genes, size=n)
    score = random.normal(size=n) + random.normal(size=genes)[gene]
    y = score + random.normal(size=n) + random.normal(size=genes)[gene]
    return 1.0 * (y > 0.5) if binary else y.round(1), score.round(1), gene


@pytest.mark.parametrize("seed", range(5))
def test_auroc_within_strata_matches_scikit_learn(seed):
    y, score, gene = world(seed, True)
    score[::7] = np.nan
    rows, ranking = np.arange(len(y)) % 5 > 0, Ranking(Binary(y), score, [gene])
    used = rows & ~np.isnan(score)
    assert ranking.measure(rows).value + 0.5 == pytest.approx(roc_auc_score(y[used], score[used]))
    parts = [used & (gene == g) for g in range(60) if len(set(y[used & (gene == g)])) == 2]
    weights = [y[p].sum() * (1 - y[p]).sum() / p.sum() for p in parts]
    expected = np.average([roc_auc_score(y[p], score[p]) for p in parts], weights=weights)
    assert ranking.measure(rows, gene).value + 0.5 == pytest.approx(expected)


def test_spearman_and_classes_match():
    y, score, gene = world(0, False)
    rows = np.ones(len(y), bool)
    assert Ranking(Continuous(y), score, [gene]).measure(rows).value == pytest.approx(
        spearmanr(y, score)[0]
    )
    classes, p = 1.0 * np.digitize(y, [-1, 1]), np.random.default_rng(0).dirichlet([1] * 3, len(y))
    assert Ranking(Multiclass(classes, "abc"), p, [gene]).measure(
        rows
    ).value + 0.5 == pytest.approx(roc_auc_score(classes, p, multi_class="ovr"))


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("within", [True, False])
def test_influence_is_what_deleting_a_unit_changes(binary, within):
    y, score, gene = world(1, binary)
    ranking, strata = (
        Ranking((Binary if binary else Continuous)(y), score, [gene]),
        gene if within else None,
    )
    whole = ranking.measure(gene >= 0, strata)
    changes = [whole.value - ranking.measure(gene != g, strata).value for g in range(60)]
    assert whole.influence[0] == pytest.approx(changes, abs=0.1 * np.abs(changes).max())


@pytest.mark.parametrize("genes", [20, 100])
def test_the_bound_is_above_the_truth_in_at_most_2_percent(genes):
    truth, above = norm.cdf(1 / 2) - 0.5, 0
    for seed in range(2000):
        random = np.random.default_rng(seed)
        gene = random.integers(genes, size=600)
        y = 1.0 * (random.random(600) < random.beta(1, 2, genes)[gene])
        score = y + random.normal(size=600) + random.normal(size=genes)[gene]
        above += Ranking(Binary(y), score, [gene]).measure(gene >= 0).lower > truth
    assert 0.002 <= above / 2000 <= 0.02


def test_four_mixed_genes_are_too_few():
    gene = np.repeat(np.arange(10), 4)
    y = 1.0 * ((gene < 4) & (np.arange(40) % 2 == 0))
    assert not Ranking(Binary(y), np.arange(40.0), [gene]).measure(gene >= 0, gene).known
