import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from evalspec.inference import bootstrap, jackknife
from evalspec.inference.sample import Sample, Settings
from evalspec.metrics.registry import METRICS
from evalspec.outcomes import Binary
from tests.helpers import infer, run
from tests.metrics.reference import SMOOTH, draw
from tests.metrics.reference import expected as reference

METHODS = ["jackknife", "bootstrap", "delong"]
SCALES = {
    "logit": (special.logit, special.expit),
    "atanh": (np.arctanh, np.tanh),
    "log": (np.log, np.exp),
    "r2": (lambda v: -np.log(1 - v), lambda v: 1 - np.exp(-v)),
}


@pytest.mark.parametrize("name", SMOOTH)
def test_the_jackknife_equals_a_plain_loop(name):
    random = np.random.default_rng(3)
    y, score = draw(METRICS[name], random, 400)
    unit = np.arange(400) % 70
    forward, back = SCALES.get(name) or SCALES[METRICS[name].link]
    left_out = np.array(
        [forward(reference(METRICS[name], y[unit != u], score[unit != u])) for u in range(70)]
    )
    e = left_out - left_out.mean()
    df = np.clip(2 / ((e**4).sum() / (e**2).sum() ** 2 - 1 / 70), 1, 69)
    sizes = np.bincount(unit)
    df = min(df, (400**2 / (sizes**2).sum() + 1) / 2) if METRICS[name].skewed else df
    reach = stats.t.ppf(0.95, df) * np.sqrt(69 / 70 * (e**2).sum())
    centre = forward(reference(METRICS[name], y, score))
    found, _ = infer(y, [score], name, unit, level=0.9)
    assert (found.low, found.high) == pytest.approx((back(centre - reach), back(centre + reach)))


@pytest.mark.parametrize(("positives", "name"), [(3000, "auroc"), (30, "auroc"), (100, "auprc")])
def test_deleting_blocks_agrees_with_deleting_units(monkeypatch, positives, name):
    y = np.arange(8000) < positives
    score = np.random.default_rng(0).normal(size=8000) + 2 * y
    widths = {}
    for budget in (256, 8000):
        monkeypatch.setattr(jackknife, "deletion_budget", lambda *_, budget=budget: budget)
        found = [infer(y, [score], name, seed=seed)[0] for seed in range(20 if budget < 999 else 1)]
        widths[budget] = np.mean([estimate.high - estimate.low for estimate in found])
    assert widths[256] == pytest.approx(widths[8000], rel=0.03)


def test_a_huge_unit_and_rare_positives_are_deleted_alone():
    unit = np.concatenate([np.zeros(5000, int), np.arange(1, 20_001)])
    y = np.isin(unit, [7, 8, 9]).astype(float)
    block, _ = jackknife.assign_blocks(Sample(Binary(y), unit), Settings())
    assert (np.bincount(block)[block[[0, 7, 8, 9]]] == 1).all()


def test_bootstrap_draws_are_multinomial():
    resamples = bootstrap.draws(np.arange(1001), Settings())
    counts = np.hstack([resamples.batch(first) for first in range(0, 640, 64)])
    assert (counts.sum(axis=0) == 1001).all()
    assert stats.chisquare(counts.sum(axis=1)).pvalue > 0.001
    assert counts.var() == pytest.approx(1, abs=0.01)
    assert np.abs(np.triu(np.corrcoef(counts.T), 1)).max() < 0.17


def test_the_cluster_bootstrap_agrees_with_a_plain_loop():
    random = np.random.default_rng(5)
    y, score = draw(METRICS["spearman"], random, 300)
    rows = np.arange(300).reshape(30, 10)
    picks = (rows[random.integers(30, size=30)].ravel() for _ in range(3000))
    limits = np.quantile([stats.spearmanr(y[p], score[p])[0] for p in picks], [0.025, 0.975])
    found, _ = infer(y, [score], "spearman", np.arange(300) // 10, method="bootstrap")
    assert (found.low, found.high) == pytest.approx(limits, abs=0.01)


@pytest.mark.parametrize("method", METHODS)
class TestDegenerateData:
    def test_reversed_scores_are_not_flipped(self, method):
        found, _ = infer([0, 0, 1, 1], [[0.9, 0.8, 0.2, 0.1]], method=method)
        assert found.value == 0
        assert "direction" in found.note

    def test_one_positive(self, method):
        found, _ = infer(np.arange(40) == 30, [np.arange(40)], method=method)
        assert (found.value, found.low) == (pytest.approx(30 / 39), None)
        assert "only one positive" in found.note

    def test_four_units(self, method):
        found, _ = infer([0, 1, 0, 1], [[1, 2, 3, 4]], method=method)
        assert (found.value, found.low) == (0.75, None)

    def test_no_limit_leaves_the_range(self, method):
        found, _ = infer([0, 0, 0, 1, 1, 1], [[0.1, 0.2, 0.6, 0.5, 0.8, 0.9]], method=method)
        assert 0 <= found.low < found.value <= found.high <= 1

    def test_perfect_separation(self, method):
        found, _ = infer(np.arange(50) >= 40, [np.arange(50)], method=method)
        assert (found.low, found.high) == pytest.approx((0.025 ** (1 / 10), 1))

    def test_a_constant_score_gets_no_empty_interval(self, method):
        found, _ = infer(np.arange(50) % 2, [np.ones(50)], method=method)
        assert (found.value, found.low) == (0.5, None)

    @pytest.mark.parametrize("name", ["auroc", "auprc"])
    def test_no_positive(self, method, name):
        found, _ = infer(np.zeros(50), [np.arange(50)], name, method=method)
        assert found.value is None
        assert "no positive" in found.note


def test_dropped_resamples_are_counted():
    y = np.isin(np.arange(100), [0, 11])
    score = np.random.default_rng(0).normal(size=100)
    found, _ = infer(y, [score], unit=np.arange(100) // 10, method="bootstrap")
    assert int(found.note.split(" of ")[0].split()[-1]) == pytest.approx(2000 * 0.8**10, abs=45)


@pytest.mark.parametrize("method", ["jackknife", "bootstrap"])
def test_repeating_rows_within_genes_shrinks_nothing(method):
    y, score = draw(METRICS["auroc"], np.random.default_rng(0), 300)
    unit = np.arange(300) % 30
    once, _ = infer(y, [score], unit=unit, method=method)
    tenfold, _ = infer(np.tile(y, 10), [np.tile(score, 10)], unit=np.tile(unit, 10), method=method)
    assert (tenfold.low, tenfold.high) == pytest.approx((once.low, once.high))


def test_no_limit_lies_outside_the_values_that_a_metric_can_take():
    table = pd.DataFrame({"label": np.arange(18) % 2, "centre": np.arange(18) % 3})
    wrong = np.arange(18) < 3
    table["good"] = special.expit(np.linspace(1, 4, 18) * np.where(table.label != wrong, 1, -1))
    found = run(
        table.assign(bad=1 - table.good),
        models={name: {"column": name, "output": "probability"} for name in ("good", "bad")},
        metrics=[
            "brier",
            {"name": "liability_r2", "population_prevalence": 0.3},
            {"name": "nri", "cuts": [0.5]},
        ],
        subgroups=[{"column": "centre", "pool": True}],
        report={"min_cell": 1},
    )
    for records in (found.estimates, found.comparisons, found.gaps, found.meta_analyses):
        limits = records.filter(regex="(low|high)$").abs().max(axis=1)
        assert not (limits > np.where(records.metric == "nri", 2, 1)).any()
    highest = found.estimates.groupby("metric").high.max()
    assert highest.to_dict() == {"brier": 1, "liability_r2": 1}
