"""Confidence intervals of the difference between two splits, for a fitted model."""

from dataclasses import replace

import numpy as np

from evalspec.axes.clustering import Clustering
from evalspec.inference.analysis import analyse
from evalspec.inference.contrasts import split_differences
from evalspec.inference.estimands import Estimand, Scope
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Settings
from evalspec.metrics.registry import find_metric
from evalspec.outcomes import Binary
from evalspec.splits.folds import TEST, TRAIN, Folds
from tests.statistical.fitted import Design


def test_the_difference_in_specificity_allows_for_each_splits_training_set():
    design, metric = Design(signal=0.7, n=300), find_metric("specificity")
    random, found = np.random.default_rng(1), []
    for run in range(200):
        x, y, unit = design.draw(random)
        splits = {
            "forward": replace(design, split="forward").split_of(y, unit, run),
            "holdout": Folds.holding_out(np.where(random.random(design.n) < 0.3, TEST, TRAIN)),
        }
        held_out, estimates, settings = {}, {}, Settings(seed=run)
        for name, folds in splits.items():
            outputs = {"a": design.outputs(x[0], y, unit, folds)}
            rows = HeldOut(
                Binary(y), Clustering(unit), outputs, np.flatnonzero(folds.tested), folds.test_fold
            )
            [estimate], _ = analyse(rows, [Estimand(metric, "a")], settings, Scope(split=name))
            held_out[name], estimates[name, "a"] = rows, estimate
        [drop] = split_differences(held_out, estimates, metric, settings)
        found.append((drop.difference, drop.low, drop.high))
    difference, low, high = np.array(found).T
    assert np.mean((low <= difference.mean()) & (difference.mean() <= high)) >= 0.93
    assert np.median(high - low) < 1.4 * 3.92 * difference.std()
