"""Each faster way for large inputs gives what the plain way does."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from scipy.stats import rankdata
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import evalspec
from evalspec.axes.copies import find_copies
from evalspec.core.sorting import MIN_PACKED, bins_of, column, keep_ranks, ordered, ranks, subset
from evalspec.data.text_order import MIN_NAMES, text_order
from evalspec.metrics.logistic import fit_line
from evalspec.models.features import Features
from evalspec.models.fitting import ClassifierLearner, smallest_leaf
from evalspec.outcomes import Binary

N = MIN_PACKED + 7


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x,
        np.round,
        lambda x: np.append(x, [np.inf, -np.inf, 0.0, -0.0, 5e-324, -5e-324]),
        # A few values, and then all, differ only in the bits that give way to positions.
        lambda x: np.append(np.nextafter(x[:500], np.inf), x),
        lambda x: 1 + x * 1e-13,
        lambda x: np.column_stack([x, x])[:, 0],
    ],
)
def test_many_numbers_are_ordered_exactly(change):
    values = change(np.random.default_rng(0).normal(size=N))
    order, found = ordered(values)
    assert np.array_equal(np.sort(order), np.arange(len(values)))
    assert np.array_equal(found, np.sort(values))
    assert np.array_equal(found, values[order])


@pytest.mark.parametrize("prefix", ["", "ENSG00000", "é"])
@pytest.mark.parametrize("longest", [0, 3, 14])
def test_many_identifiers_are_ordered_as_arrow_orders_them(prefix, longest):
    random, letters = np.random.default_rng(0), ["a", "b", "\0", "ü"]
    lengths = random.integers(longest + 1, size=MIN_NAMES + 9)
    names = [prefix + "".join(letters[k] for k in random.integers(4, size=n)) for n in lengths]
    sliced = pa.array(names, pa.large_string())[5:]
    assert text_order(sliced).tolist() == pc.array_sort_indices(sliced).to_pylist()


def test_one_equal_pair_is_noticed_among_many_rows():
    values = np.random.default_rng(0).normal(size=(4, N)).round(4)
    y, columns = np.arange(N) % 2.0, [column.take for column in values]
    assert find_copies(columns, y).equal is None
    values[:, [3, 901]] = [[0.0, -0.0], [np.nan, np.nan], [1, 1], [2, 2]]
    equal = find_copies(columns, y).equal
    assert np.flatnonzero(np.bincount(equal)[equal] > 1).tolist() == [3, 901]


def test_a_calibration_line_on_many_rows_is_the_exact_fit():
    random = np.random.default_rng(0)
    x = random.standard_t(3, size=N)
    y, weight = 1.0 * (random.logistic(size=N) < 0.8 * x - 1), random.uniform(1, 5, N)
    exact = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-12)
    exact.fit(x[:, None], y, sample_weight=weight)
    expected = exact.intercept_[0], exact.coef_[0, 0]
    assert fit_line(x, y, weight=weight) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("leaf", [5, 20, 200])
def test_boosting_is_unchanged_without_the_levels_that_it_cannot_split_on(leaf):
    random, train, test = np.random.default_rng(0), np.arange(600), np.arange(600, 800)
    level = random.geometric(0.05, size=800)
    y = 1.0 * (random.random(800) < 0.2 + 0.6 * (level % 2))
    features = Features(np.empty((800, 0)), level[:, None], [], ["level"], [])
    model = HistGradientBoostingClassifier(max_iter=15, min_samples_leaf=leaf)
    found = ClassifierLearner(model, features, Binary(y)).predict({}, train, test, 0)
    training, testing = features.encode(train, test, False)
    assert np.array_equal(found, model.fit(training, y[train]).predict_proba(testing)[:, 1])
    assert smallest_leaf(model, {}) == leaf
    assert smallest_leaf(model, {"max_features": 0.5}) == 1


@pytest.mark.parametrize("decimals", [0, 2, 12])
def test_kept_ranks_serve_an_array_its_subsets_and_its_columns(decimals):
    random = np.random.default_rng(decimals)
    table = random.normal(size=(3 * N, 2)).round(decimals)
    table[random.random(3 * N) < 0.1] = np.nan
    keep_ranks(table)
    values = column(table, 1)
    assert ranks(values) is ranks(column(table, 1))
    half, repeated = np.flatnonzero(random.random(3 * N) < 0.5), random.integers(N, size=2 * N)
    for own in (values, subset(values, half), subset(values, repeated), subset(values, half[::-1])):
        order, run = ranks(own)
        assert np.array_equal(np.sort(order), np.flatnonzero(~np.isnan(own)))
        assert np.array_equal(rankdata(run), rankdata(own[order]))
        assert (np.diff(run) >= 0).all()


def test_ranks_are_not_kept_for_an_array_that_the_caller_changes():
    random = np.random.default_rng(0)
    y = 1.0 * (random.random(N) < 0.3)
    table = pd.DataFrame({"y": y, "score": y + random.normal(size=N)})
    spec = {"evalspec": 1, "data": {"outcome": "y"}, "models": {"m": {"column": "score"}}}
    score, held = table["score"].to_numpy().base, []
    for _ in range(2):
        held.append(evalspec.run(spec, data=table, cache=False))
        found = next(e for e in held[-1].records.estimates if (e.model, e.metric) == ("m", "auroc"))
        assert found.value == pytest.approx(roc_auc_score(y, table["score"]), abs=1e-12)
        before = table["score"].to_numpy().copy()
        score[-1] = random.permutation(before)
        assert not np.array_equal(before, table["score"])


def test_a_value_on_an_edge_is_in_the_bin_below():
    values, edges = np.random.default_rng(0).random(N).round(2), np.arange(1, 10) / 10
    assert np.array_equal(bins_of(edges, values), np.searchsorted(edges, values))


def test_many_columns_of_few_values_find_the_rows_that_are_equal():
    values = np.random.default_rng(0).integers(-1, 3, size=(12, N)).astype(float)
    values[values == 2] = np.nan
    equal = find_copies([own.take for own in values], np.arange(N) % 2.0).equal
    expected = np.unique(np.nan_to_num(values.T, nan=9), axis=0, return_inverse=True)[1]
    assert len(set(zip(equal, expected, strict=True))) == equal.max() + 1 == expected.max() + 1
