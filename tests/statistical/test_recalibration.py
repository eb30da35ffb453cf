"""A cross-fitted recalibration is a trained model, and intervals must allow for its training."""

from unittest import mock

import numpy as np
import pandas as pd
from scipy.special import expit

from evalspec.models.cross_fitting import CrossFitter
from tests.helpers import one, run


def two_equal_scores(seed, n=300):
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, n))
    return pd.DataFrame({"label": 1 * (random.random(n) < expit(a + b - 0.5)), "a": a, "b": b})


def evaluate(table, metric, **keys):
    return run(table, models={m: {"column": m, **keys} for m in "ab"}, metrics=[metric])


def test_intervals_are_wider_than_if_the_recalibrated_risks_were_given():
    table, keys = two_equal_scores(0), {"recalibrate": "isotonic"}
    trained = evaluate(table, "nri", **keys)
    with mock.patch.object(CrossFitter, "has_adjacent_refits", False):
        given = evaluate(table, "nri", **keys)
    trained, given = (one(found.comparisons, metric="nri") for found in (trained, given))
    assert trained.difference == given.difference
    assert trained.high - trained.low > 1.15 * (given.high - given.low)


def test_recalibration_leaves_the_interval_of_a_ranking_metric_unchanged():
    table = two_equal_scores(0)
    plain, recalibrated = evaluate(table, "auroc"), evaluate(table, "auroc", recalibrate="platt")
    pd.testing.assert_frame_equal(plain.estimates, recalibrated.estimates)
    pd.testing.assert_frame_equal(plain.comparisons, recalibrated.comparisons)
