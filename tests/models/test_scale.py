"""Prediction errors are withheld for a score in other units, and for nothing else."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

import evalspec
from tests.helpers import one, run

SIGNAL, NOISE, OTHER = np.random.default_rng(0).normal(size=(3, 500))
Z = 0.6 * SIGNAL + 0.8 * NOISE
HEIGHT = 170 + 8 * Z


@pytest.mark.parametrize(
    ("y", "score"),
    [
        (HEIGHT, 0.001 * SIGNAL),
        (Z, 0.001 * SIGNAL),
        (3.5 + 0.9 * Z, SIGNAL),
        (Z, 5 * Z - 8),
        (HEIGHT, HEIGHT / 100),
        (np.exp(5 + Z), 5 + 0.6 * SIGNAL),
    ],
)
def test_a_score_on_another_scale_has_no_errors(y, score):
    found = evalspec.estimate(y, score, metrics=["r2", "rmse", "mae", "pearson"])
    assert list(found.value.isna()) == [True, True, True, False]
    assert "`pearson`" in found.note[0]


@pytest.mark.parametrize(
    "score",
    [
        HEIGHT + 30,
        170 + 16 * OTHER,
        170 + 0.2 * SIGNAL,
        340 - HEIGHT,
        np.full(500, 160.0),
        np.append(HEIGHT[:-1], 1e5),
    ],
)
def test_a_poor_or_biased_prediction_keeps_its_errors(score):
    found = evalspec.estimate(HEIGHT, score, metrics=["r2"])
    assert found.value[0] == pytest.approx(r2_score(HEIGHT, score))


def test_nothing_is_compared_or_claimed_from_a_withheld_error():
    results = run(
        pd.DataFrame({"y": HEIGHT, "good": SIGNAL, "weak": 170 + OTHER}),
        {"outcome": {"column": "y", "kind": "continuous"}},
        metrics=["r2", "pearson"],
        baselines={"weak": {"column": "weak"}},
        claims={"c": {"kind": "better", "model": "weak", "than": "good"}},
    )
    assert pd.isna(one(results.comparisons, metric="r2", reference="weak").difference)
    assert one(results.comparisons, metric="pearson", reference="weak").low > 0
    assert one(results.claims).verdict == "not_assessable"
    assert any("scale of the outcome" in warning for warning in results.warnings)
