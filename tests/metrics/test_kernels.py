"""One checklist for every metric, against scikit-learn and SciPy."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import seed as hypothesis_seed
from hypothesis import strategies as st
from sklearn import metrics

from evalspec.metrics import curves
from evalspec.metrics.counts import LANES, Scored, empty_counts
from evalspec.metrics.ranking import gain_from_breaking_ties
from evalspec.metrics.registry import METRICS, find_metric
from evalspec.metrics.statistic import prepare
from tests.helpers import ROOT, as_read, infer
from tests.metrics.reference import CASES, UNCENSORED, draw, expected

each_metric = pytest.mark.parametrize("metric", CASES, ids=lambda metric: metric.name)
# These have no form over counts: see metrics/miscalibration.py.
COUNTED = [metric for metric in CASES if not metric.noise_floor]


def test_every_metric_has_a_reference_and_its_definition_in_the_manual():
    assert {metric.kind for metric in CASES} == set(UNCENSORED)
    manual = (ROOT / "docs/reference/metrics.md").read_text(encoding="utf-8")
    for metric in {m.for_outcome(kind) for m in METRICS.values() for kind in m.outcomes}:
        [line] = [
            line
            for line in manual.splitlines()
            if line.startswith(f"| `{metric.kind}{'' if metric.takes else '`'}")
            and metric.formula in line
        ]
        assert all(part in line for part in (metric.source, *metric.aliases))


@pytest.mark.parametrize("metric", COUNTED, ids=lambda metric: metric.name)
@hypothesis_seed(0)
@settings(max_examples=15, deadline=None, database=None)
@given(seed=st.integers(0, 2**32), n=st.integers(1, 60), digits=st.integers(0, 3))
def test_counts_equal_repeated_rows(metric, seed, n, digits):
    random = np.random.default_rng(seed)
    fitted = "logistic" in metric.prepare or metric.takes_covariates
    y, score = draw(metric, random, n + 150 * fitted, digits)
    block = random.integers(12, size=len(y))
    counts = empty_counts(12)
    counts[:] = random.poisson(1, counts.shape)
    found = prepare([metric], Scored(y, as_read(metric, score), block))(counts)[metric.name]
    for lane in (0, 31, LANES - 1):
        times = counts[block, lane]
        reference = expected(metric, np.repeat(y, times), np.repeat(score, times))
        assert found[lane] == pytest.approx(reference, abs=1e-9, rel=1e-5 * fitted, nan_ok=True)


@pytest.mark.parametrize("metric", [m for m in CASES if not m.paired], ids=lambda m: m.name)
def test_many_rows_do_not_overflow(metric):
    y, score = draw(metric, np.random.default_rng(0), 5000 if metric.kind == "ici" else 200_000, 2)
    found = infer(y, [score], metric, np.arange(len(y)) % 50)[0]
    assert found.value == pytest.approx(expected(metric, y, score), abs=1e-7)
    assert found.low is None or found.low <= found.value <= found.high


@pytest.mark.parametrize("metric", [m for m in CASES if not m.paired], ids=lambda m: m.name)
def test_chance_is_what_shuffled_or_constant_predictions_earn(metric):
    random = np.random.default_rng(0)
    y, score = draw(metric, random, 1500, 3)
    chance = infer(y, [score], metric, np.arange(len(y)) % 10)[0].chance
    if metric.noise_floor:
        earned = [expected(metric, 1.0 * (random.random(len(y)) < score), score) for _ in range(40)]
        assert chance == pytest.approx(np.mean(earned), rel=0.35)
    elif metric.reads in ("value", "probability") and metric.kind != "calibration_slope":
        level = np.median(y) if metric.kind == "mae" else y.mean()
        assert chance == pytest.approx(expected(metric, y, np.full(len(y), level)), abs=1e-7)
    elif metric.squared:
        # A square is about 1/n by chance, and is 0 in the population.
        assert chance == 0
        assert expected(metric, y, random.permutation(score)) < 0.01
    elif metric.chance == "commonest":
        assert chance == pytest.approx(max(y.mean(), 1 - y.mean()))
    else:
        earned = [expected(metric, y, random.permutation(score)) for _ in range(60)]
        assert chance == pytest.approx(np.mean(earned), abs=np.std(earned) * 0.6)


@each_metric
def test_degenerate_rows_give_a_reason_and_no_error(metric):
    rows = np.arange(12)
    for y in (0 * rows, 0 * rows + 1, rows % 2, rows == 0):
        for score in (0 * rows, 0 * rows + 1, y, 1 - y):
            for found in filter(None, infer(y, [score, rows % 3 == 0], metric)):
                assert found.low is not None or found.note


@pytest.mark.parametrize("name", ["pearson", "r2", "rmse"])
def test_a_large_offset_cancels_nothing(name):
    y, score = draw(find_metric(name), np.random.default_rng(0), 500)
    found = infer(y + 1e9, [score + 1e9], name)[0].value
    assert found == pytest.approx(expected(find_metric(name), y, score), abs=1e-6)


@pytest.mark.parametrize("name", ["auroc", "spearman", "pearson"])
def test_folds_are_averaged_by_size(name):
    y, score = draw(find_metric(name), np.random.default_rng(1), 600)
    fold = np.repeat([0, 1, 2], [100, 200, 300])
    each = [expected(find_metric(name), y[fold == k], score[fold == k]) for k in range(3)]
    found, _ = infer(y, [score + 10 * fold], name, fold=fold)
    assert found.value == pytest.approx(np.average(each, weights=[1, 2, 3]))


def test_cross_validated_auprc_is_the_plain_mean_over_folds():
    y, score = draw(METRICS["auprc"], np.random.default_rng(0), 600)
    fold = np.repeat([0, 1, 2], [100, 200, 300])
    each = [metrics.average_precision_score(y[fold == k], score[fold == k]) for k in range(3)]
    assert infer(y, [score], "auprc", fold=fold)[0].value == pytest.approx(np.mean(each))


def test_the_chance_level_of_auprc_in_folds_is_the_mean_over_all_rankings():
    y = np.array([1, 0, 1, 0, 0, 1, 0.0])
    rankings = [metrics.average_precision_score(o, np.arange(7)) for o in set(permutations(y))]
    found, _ = infer(np.tile(y, 2), [np.arange(14)], "auprc", fold=np.arange(14) // 7)
    assert found.chance == pytest.approx(np.mean(rankings))


def test_tie_averaged_auprc_is_the_mean_over_all_ways_to_break_the_ties():
    y, score = np.array([1, 0, 1, 1, 0, 1.0]), np.array([6, 5, 5, 2, 2, 2.0])
    broken = [
        metrics.average_precision_score(y, score + np.array(order) / 10)
        for order in permutations(range(6))
    ]
    data = Scored(np.tile(y, 2), np.append(score, range(6)), np.arange(12))
    gains = gain_from_breaking_ties(data, np.arange(12) // 6, None)
    assert gains == pytest.approx([np.mean(broken) - metrics.average_precision_score(y, score), 0])


def test_a_fold_of_constant_predictions_counts_as_no_correlation():
    y, fold = np.arange(100.0), np.arange(100) % 4
    found, _ = infer(y, [np.where(fold == 0, y, 1)], "spearman", fold=fold)
    assert (found.value, found.n) == (0.25, 100)


def test_the_fold_rule_follows_the_rows_that_are_scored():
    row = np.arange(5000)
    y, fold = row < 45, row % 5
    score = np.where(~y & (fold < 3) & (row > 500), np.nan, y + row / 1e4)
    assert infer(y, [score], "auprc", fold=fold)[0].value == 1


def test_a_fold_of_one_class_is_left_out_and_counted():
    y, score = draw(METRICS["auroc"], np.random.default_rng(1), 300)
    fold = np.arange(300) // 100
    y[fold == 2] = 0
    found, _ = infer(y, [score], fold=fold)
    assert found.n == 200
    assert "2 of 3 folds" in found.note


def test_folds_that_each_hold_one_class_give_no_value():
    fold = np.arange(300) // 10
    found, _ = infer(fold == 0, [np.arange(300)], "auprc", fold=fold)
    assert found.value is None
    assert "no fold includes both classes" in found.note


@pytest.mark.parametrize("positives", [(6, 6, 6, 6, 6), (2, 4, 6, 8, 10)])
def test_a_perfect_model_has_auprc_one_however_its_folds_differ(positives):
    y = np.concatenate([np.arange(600) < count for count in positives])
    fold = np.arange(3000) // 600
    score = y + np.random.default_rng(0).random(3000) / 2 + fold
    assert infer(y, [score], "auprc", fold=fold)[0].value == 1


def test_a_constant_score_is_at_chance():
    y = np.arange(100) == 0
    assert infer(y, [np.ones(100)], "auprc")[0].value == pytest.approx(0.01)
    assert infer(y, [np.ones(100)], "auroc")[0].value == 0.5


def test_the_area_under_each_curve_is_its_metric():
    y, score = draw(METRICS["auroc"], np.random.default_rng(2), 3000)
    fold = np.arange(3000) % 3
    for kind, name in curves.CURVES["binary"].items():
        x, heights = curves.trace(kind, Scored(y, score, np.arange(len(y)), fold))
        value = infer(y, [score], name, fold=fold)[0].value
        assert np.trapezoid(heights, x) == pytest.approx(value, abs=0.003)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("auROC", "auroc"),
        ("C-statistic", "auroc"),
        ("Average precision", "auprc"),
        ("Recall", "sensitivity"),
        ("Recall@20", "recall@20"),
        ("precision", "ppv"),
        ("LR-", "lr_negative"),
        ("net benefit@10%", "net_benefit@0.1"),
        ("enrichment@1.0%", "enrichment@1%"),
    ],
)
def test_other_names(typed, name):
    assert find_metric(typed).name == name
