"""Sensitivity at a fixed risk threshold depends on the training set as well as the test set."""

import numpy as np
import pandas as pd
from scipy.special import expit

from tests.helpers import run


def test_the_interval_of_sensitivity_allows_for_the_training_set():
    random, found = np.random.default_rng(0), []
    for _ in range(60):
        table = pd.DataFrame(random.normal(size=(300, 2)), columns=["a", "b"])
        table["label"] = 1 * (random.random(300) < expit(table.a + table.b - 0.5))
        results = run(
            table,
            models={"fit": {"kind": "estimator", "estimator": "glm", "features": "a"}},
            splits={"cv": {"folds": 5}},
            metrics=["sensitivity"],
        )
        found.append(results.estimates)
    found = pd.concat(found)
    # Intervals that treat the true value as fixed have about half of this width.
    assert 0.7 < (found.high - found.low).mean() / (3.92 * found.value.std()) < 1.5
