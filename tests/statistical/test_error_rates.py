from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm

from evalspec.metrics.registry import find_metric
from tests.helpers import infer
from tests.statistical.simulate import (
    BINARY,
    EVERY_METRIC,
    OTHER_FORMS,
    gap_coverage,
    rates,
    rates_and_width,
    rates_together,
    seed_alarms,
    threshold_alarms,
    world_for,
)

INDEPENDENT = replace(BINARY, gene_spread=0)


def batch(metric):
    """The metrics of a batch are simulated together, on one worker."""
    return f"{world_for(metric).binary}-{metric.prediction_type}-{metric.paired}"


@pytest.mark.parametrize(
    "metric",
    [
        pytest.param(metric, id=metric.name, marks=pytest.mark.xdist_group(batch(metric)))
        for metric in EVERY_METRIC + OTHER_FORMS
    ],
)
def test_every_metric_holds_its_level_with_50_genes(metric):
    together = tuple(m for m in EVERY_METRIC + OTHER_FORMS if batch(m) == batch(metric))
    coverage, false_alarms, _ = rates_together(world_for(metric), together, 50, 2000)[metric]
    assert 0.93 <= coverage <= 0.98
    assert false_alarms <= 0.06


# A gap in skill moves only the positives' scores, which these barely see.
SHIFTED = ["ici", "oe_ratio", "calibration_intercept", "specificity", "fpr", "nri_nonevents"]


@pytest.mark.parametrize(
    "metric", [m for m in EVERY_METRIC if m.kind not in SHIFTED], ids=lambda m: m.name
)
def test_every_metric_detects_a_real_gap(metric):
    world = replace(world_for(metric), gap=0.7 if metric.topic == "continuous" else 1.1)
    assert rates(world, metric, 300, 20)[1] >= 0.8


@pytest.mark.parametrize("metric", SHIFTED)
def test_risks_that_are_too_high_are_detected(metric):
    random = np.random.default_rng(0)
    p = random.beta(2, 6, (20, 2000))
    found = []
    for risk in p:
        both = np.array([risk**0.6, risk])
        both = both > 0.3 if metric in ("specificity", "fpr") else both
        found.append(infer(random.random(2000) < risk, both, metric)[1])
    assert np.mean([compared.p <= 0.05 for compared in found]) >= 0.8


@pytest.mark.parametrize("held_out", [True, False])
def test_comparisons_at_fitted_thresholds_hold_their_level(held_out):
    arguments = {"sensitivity": 0.9}, "specificity", 100
    assert threshold_alarms(BINARY, *arguments, 600, held_out) <= 0.07
    assert threshold_alarms(replace(BINARY, gap=1.2), *arguments, 100, held_out) >= 0.6


def test_to_ignore_the_choice_of_a_threshold_raises_false_alarms():
    arguments = {"sensitivity": 0.9}, "specificity", 100
    assert threshold_alarms(INDEPENDENT, *arguments, 100, True, resampled=False) > 0.25


@pytest.mark.parametrize("share", [0.1, 0.7])
def test_the_gap_of_a_subgroup_holds_its_level(share):
    assert 0.93 <= gap_coverage(BINARY, "auroc", 50, 1000, share) <= 0.98


@pytest.mark.parametrize("genes", [20, 200])
@pytest.mark.parametrize("name", ["auroc", "auprc", "spearman", "pearson", "r2", "rmse", "mae"])
def test_the_default_holds_its_level(name, genes):
    coverage, false_alarms = rates(world_for(find_metric(name)), name, genes, 2000)
    assert 0.93 <= coverage <= 0.97
    assert false_alarms <= 0.06


def test_the_default_holds_its_level_within_folds():
    coverage, false_alarms = rates(BINARY, "auroc", 50, 2000, folds=5)
    assert 0.93 <= coverage <= 0.97
    assert false_alarms <= 0.06


def test_the_mean_average_precision_of_folds_holds_its_level():
    coverage, false_alarms, width = rates_and_width(BINARY, "auprc", 50, 2000, folds=5)
    assert 0.93 <= coverage <= 0.98
    assert false_alarms <= 0.06
    assert width <= 1.5


@pytest.mark.parametrize("test", ["t", "permutation"])
def test_a_real_gap_is_detected(test):
    world = replace(BINARY, gap=0.6)
    assert rates(world, "auroc", 100, 200, test=test, resamples=255)[1] > 0.9


def test_the_permutation_test_holds_its_level():
    assert 0.03 <= rates(BINARY, "auroc", 20, 2000, test="permutation", resamples=255)[1] <= 0.06


@pytest.mark.parametrize("method", ["delong", "bootstrap"])
def test_other_methods_hold_their_level_on_independent_rows(method):
    coverage, false_alarms = rates(INDEPENDENT, "auroc", 50, 4000, method=method)
    assert 0.93 <= coverage <= 0.97
    assert false_alarms <= 0.065


def test_delong_fails_on_related_rows():
    coverage, false_alarms = rates(BINARY, "auroc", 50, 300, method="delong")
    assert coverage < 0.85
    assert false_alarms > 0.15


def test_the_detectable_difference_has_80_percent_power():
    random = np.random.default_rng(0)

    def compare(gap):
        y = random.normal(size=300)
        errors = random.uniform(1, 2, (2, 300))
        return infer(y, [y + errors[0] + gap, y + errors[1]], "mae")[1]

    detectable = np.mean([compare(0).detectable for _ in range(50)])
    assert np.mean([compare(detectable).p <= 0.05 for _ in range(1000)]) == pytest.approx(
        0.8, abs=0.04
    )


@pytest.mark.parametrize(
    ("n", "folds", "shares"),
    [
        (300, 10, (0.2, 0.2)),
        (1000, 5, (0.04, 0.04)),
        (1000, 20, (0.05, 0.5)),
        (3000, 5, (0.01, 0.05)),
    ],
)
def test_noise_does_not_beat_a_constant_on_auprc_within_folds(n, folds, shares):
    random, fold = np.random.default_rng(0), np.arange(n) % folds
    y = np.arange(n) < n * np.linspace(*shares, folds)[fold]
    unit = random.permutation(n) % 250
    found = [infer(y, [random.random(n), fold], "auprc", unit, fold)[1] for _ in range(400)]
    assert np.mean([c.p <= 0.05 and c.difference > 0 for c in found]) <= 0.035
    assert np.mean([c.low <= 0 <= c.high for c in found]) >= 0.93


def test_auprc_at_a_rare_deployment_allows_for_too_few_negatives():
    random, grid, share = np.random.default_rng(0), np.linspace(-6, 10, 8001), 0.005
    true, false = share * norm.sf(grid - 1.5), (1 - share) * norm.sf(grid)
    truth = np.trapezoid(norm.pdf(grid - 1.5) * true / (true + false), grid)
    y, metric = np.arange(1000) < 400, replace(find_metric("auprc"), prevalence=share)
    found = [infer(y, [random.normal(size=1000) + 1.5 * y], metric)[0] for _ in range(200)]
    assert np.mean([estimate.low <= truth <= estimate.high for estimate in found]) >= 0.93
    assert np.mean(["too few negatives" in (estimate.note or "") for estimate in found]) > 0.9


def test_equally_miscalibrated_models_are_not_called_different():
    random, found = np.random.default_rng(0), []
    for _ in range(300):
        x = random.normal(-1, 1, 1500)
        risks = [expit(x + 0.5 + 0.2 * random.normal(size=1500)) for _ in range(2)]
        found.append(infer(random.random(1500) < expit(x), risks, "ece")[1].p)
    assert np.mean(np.array(found) <= 0.05) <= 0.06


@pytest.mark.parametrize(("seeds", "spread"), [(3, 0.15), (5, 0.15), (5, 0.0)])
def test_equal_models_with_noisy_seeds_are_not_called_different(seeds, spread):
    assert seed_alarms(2000, seeds, spread, 1000) <= 0.06


def test_seeds_matter_and_a_real_gap_is_still_found():
    assert seed_alarms(2000, 3, 0.15, 200, pooled=True) > 0.15
    assert seed_alarms(2000, 5, 0.15, 50, gap=0.6) > 0.9


def test_the_ece_test_holds_its_level_for_models_that_are_not_exchangeable():
    """Swapping the two models' predictions would not be a valid test of either."""
    random, opposite, calibrated = np.random.default_rng(0), [], []
    for _ in range(300):
        risk = random.uniform(0.15, 0.85, 1000)
        y = random.random(1000) < risk
        opposite.append(infer(y, [risk + 0.05, risk - 0.05], "ece", resamples=500)[1].p)
        calibrated.append(infer(y, [risk, np.full(1000, 0.5)], "ece", resamples=500)[1].p)
    assert np.mean(np.array([opposite, calibrated]) <= 0.05, axis=1).max() <= 0.065


def test_an_auroc_near_one_has_an_informative_interval():
    random, y = np.random.default_rng(0), np.arange(200) < 100
    found = [infer(y, [random.normal(size=200) + 3.7 * y])[0] for _ in range(400)]
    assert min(estimate.low for estimate in found) > 0.9
    assert np.mean([e.low <= norm.cdf(3.7 / 2**0.5) <= e.high for e in found]) >= 0.93


def test_precision_at_k_holds_its_level_where_gene_sizes_are_skewed():
    skewed = replace(BINARY, log_odds=-2.5, skill=2.0, size_spread=1.2)
    assert rates(skewed, "precision@100", 50, 1000)[0] >= 0.93


def test_the_bootstrap_of_auprc_allows_for_the_prevalence():
    random, found = np.random.default_rng(0), []
    for y in random.random((300, 500)) < 0.3:
        score = random.normal(size=500) + 0.5 * y
        found.append(infer(y, [score], "auprc", method="bootstrap", resamples=500)[0])
    truth = np.mean([estimate.value for estimate in found])
    assert np.mean([e.low <= truth <= e.high for e in found]) >= 0.93
