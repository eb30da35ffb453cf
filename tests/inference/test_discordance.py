import numpy as np
import pytest
from scipy.special import ndtr, ndtri

import evalspec
from evalspec.inference.discordance import tango
from tests.helpers import infer

Z = ndtri(0.975)


@pytest.mark.parametrize(("gains", "losses", "n"), [(1, 7, 21), (0, 3, 40), (12, 9, 200)])
def test_the_score_statistic_equals_z_at_tangos_limits(gains, losses, n):
    for delta in tango(gains, losses, n, Z):
        loss = np.linspace(max(0, -delta), (1 - delta) / 2, 400_001)[1:-1]
        likelihood = gains * np.log(loss + delta) + losses * np.log(loss)
        likelihood += (n - gains - losses) * np.log(1 - 2 * loss - delta)
        variance = n * (2 * loss[likelihood.argmax()] + delta * (1 - delta))
        assert abs(gains - losses - n * delta) / variance**0.5 == pytest.approx(Z, abs=1e-3)


def test_identical_predicted_classes_leave_the_difference_uncertain():
    y = np.arange(120) < 20
    calls = np.arange(120) % 60 < 17
    found = infer(y, [calls, calls], "sensitivity")[1]
    assert (found.low, found.high) == pytest.approx(np.array([-1, 1]) * Z**2 / (20 + Z**2))
    assert found.p == 1
    clustered = infer(y, [calls, calls], "sensitivity", unit=np.arange(120) // 2)[1]
    assert clustered.high == pytest.approx(Z**2 / (10 + Z**2))
    for metric in ("ppv", "f1", "mcc", "balanced_accuracy"):
        found = infer(y, [calls, calls], metric)[1]
        assert found.low < -0.03
        assert found.high > 0.03


@pytest.mark.parametrize(
    ("metric", "truth"), [("sensitivity", -0.06), ("balanced_accuracy", -0.03)]
)
def test_a_rare_loss_is_covered(metric, truth):
    y, missed = np.arange(120) < 20, 0
    for u in np.random.default_rng(1).random((150, 120)):
        found = infer(y, [u < np.where(y, rate, 0.02) for rate in (0.79, 0.85)], metric)[1]
        missed += not found.low <= truth <= found.high
    assert missed <= 9


def test_an_interval_allows_for_the_choice_of_its_threshold():
    random, truth, covered = np.random.default_rng(2), ndtr(1.5 - ndtri(0.9)), 0
    for _ in range(60):
        y = random.random(800) < 0.2
        found = evalspec.estimate(
            y, random.normal(1.5 * y), metrics=["specificity"], threshold={"sensitivity": 0.9}
        ).iloc[0]
        covered += found.low <= truth <= found.high
    assert covered >= 53
