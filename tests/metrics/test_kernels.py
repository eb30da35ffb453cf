"""One checklist for every metric, against scikit-learn and SciPy."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from evalspec.metrics import curves
from evalspec.metrics.counts import LANES, empty_counts
from evalspec.metrics.statistic import prepare
from evalspec.metrics.table import METRICS, find_metric
from tests.helpers import infer

REFERENCE = {
    "auroc": metrics.roc_auc_score,
    "auprc": metrics.average_precision_score,
    "spearman": lambda y, score: stats.spearmanr(y, score)[0],
    "pearson": lambda y, score: stats.pearsonr(y, score)[0],
    "r2": metrics.r2_score,
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
}


def draw(name, random, n, digits=1):
    y = random.normal(size=n).round(digits)
    if METRICS[name].outcome == "binary":
        y = (y > 0.3).astype(float)
    return y, (y + random.normal(size=n)).round(digits)


def expected(name, y, score):
    needs_spread = {"rmse": (), "mae": (), "spearman": (y, score), "pearson": (y, score)}
    if not len(y) or any(np.ptp(values) == 0 for values in needs_spread.get(name, (y,))):
        return np.nan
    return REFERENCE[name](y, score)


@pytest.mark.parametrize("name", METRICS)
@settings(max_examples=25, deadline=None, derandomize=True)
@given(seed=st.integers(0, 2**32), n=st.integers(1, 60), digits=st.integers(0, 3))
def test_counts_equal_repeated_rows(name, seed, n, digits):
    random = np.random.default_rng(seed)
    y, score = draw(name, random, n, digits)
    slot = random.integers(12, size=n)
    counts = empty_counts(12)
    counts[:] = random.poisson(1, counts.shape)
    found = prepare([METRICS[name]], y, score, slot, None)(counts)[name]
    for lane in (0, 31, LANES - 1):
        times = counts[slot, lane]
        reference = expected(name, np.repeat(y, times), np.repeat(score, times))
        assert found[lane] == pytest.approx(reference, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize("name", METRICS)
def test_many_rows_do_not_overflow(name):
    y, score = draw(name, np.random.default_rng(0), 300_000, 2)
    assert infer(y, [score], name)[0].value == pytest.approx(REFERENCE[name](y, score), abs=1e-10)


@pytest.mark.parametrize("name", ["pearson", "r2", "rmse"])
def test_a_large_offset_cancels_nothing(name):
    y, score = draw(name, np.random.default_rng(0), 500)
    found = infer(y + 1e9, [score + 1e9], name)[0].value
    assert found == pytest.approx(REFERENCE[name](y, score), abs=1e-6)


@pytest.mark.parametrize("name", ["auroc", "spearman", "pearson"])
def test_folds_are_averaged_by_size(name):
    y, score = draw(name, np.random.default_rng(1), 600)
    fold = np.repeat([0, 1, 2], [100, 200, 300])
    each = [REFERENCE[name](y[fold == k], score[fold == k]) for k in range(3)]
    found, _ = infer(y, [score + 10 * fold], name, fold=fold)
    assert found.value == pytest.approx(np.average(each, weights=[1, 2, 3]))


def test_auprc_is_discounted_by_the_mean_over_all_orders_of_the_outcomes():
    y, score = np.array([1, 0, 1, 0, 0, 1, 0.0]), np.array([6, 5, 5, 3, 2, 2, 2.0])
    raw = metrics.average_precision_score(y, score)
    luck = np.mean([REFERENCE["auprc"](order, score) for order in set(permutations(y))])
    found, _ = infer(np.tile(y, 2), [np.tile(score, 2)], "auprc", fold=np.arange(14) // 7)
    assert found.value == pytest.approx(3 / 7 + 4 / 7 * (raw - luck) / (1 - luck))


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
    y, score = draw("auroc", np.random.default_rng(1), 300)
    fold = np.arange(300) // 100
    y[fold == 2] = 0
    found, _ = infer(y, [score], fold=fold)
    assert found.n == 200
    assert "2 of 3 folds" in found.note


def test_folds_that_each_hold_one_class_give_no_value():
    fold = np.arange(300) // 10
    found, _ = infer(fold == 0, [np.arange(300)], "auprc", fold=fold)
    assert found.value is None
    assert "no fold holds both classes" in found.note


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
    y, score = draw("auroc", np.random.default_rng(2), 3000)
    fold = np.arange(3000) % 3
    for kind, name in curves.BINARY_CURVES.items():
        x, heights = curves.trace(kind, y, score, fold)
        value = infer(y, [score], name, fold=fold)[0].value
        assert np.trapezoid(heights, x) == pytest.approx(value, abs=0.003)


@pytest.mark.parametrize(
    ("typed", "name"),
    [("auROC", "auroc"), ("C-statistic", "auroc"), ("Average precision", "auprc")],
)
def test_other_names(typed, name):
    assert find_metric(typed).name == name
