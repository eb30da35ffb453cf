"""Metrics of censored outcomes, against their definitions and against R."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evalspec.inference.discrimination import Ranking
from evalspec.metrics.counts import LANES, all_ones
from evalspec.outcomes import TimeToEvent
from tests import helpers
from tests.survival.censored import (
    COUNTED,
    World,
    aalen_johansen,
    declared,
    error_rates,
    infer,
    reference,
    statistic,
)

ORACLE = helpers.SHARED / "oracle" / "clinical"


def coarse(competing, weighted=False, n=80, seed=0):
    """Times and risks are tied, and events and censorings both fall on the horizon."""
    random = np.random.default_rng(seed)
    outcome, risks, _ = World(competing=competing, n=n).draw(random, 0.8)
    outcome = TimeToEvent.of(np.ceil(outcome.time * 8), outcome.status, 4)
    weight = 1 + random.exponential(size=n) if weighted else None
    return replace(outcome, weight=weight), np.clip(risks[0].round(1), 0.05, 0.95)


@pytest.mark.parametrize("name", COUNTED)
@pytest.mark.parametrize("competing", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_resample_equals_the_definition_on_its_rows(name, competing, weighted):
    outcome, risk = coarse(competing, weighted)
    random = np.random.default_rng(1)
    block, counts = random.integers(30, size=len(risk)), all_ones(30)
    counts[3, 1], counts[:, 2] = 0, random.poisson(1, 30)
    for found, own in zip(
        statistic(outcome, risk, name, block)(counts), counts.T[:3], strict=False
    ):
        rows = np.repeat(np.arange(len(risk)), own[block])
        assert found == pytest.approx(reference(name, outcome.take(rows), risk[rows]), abs=1e-9)


@pytest.mark.parametrize("deleted", [16_383, 20_000])
def test_deleting_a_large_cluster_does_not_overflow(deleted):
    # The deleted observations outlast all others, and have the lowest risks.
    kept, risk = coarse(competing=False)
    time, status = np.append(kept.time, np.full(deleted, 99)), np.pad(kept.status, (0, deleted))
    block, counts = np.repeat([0, 1], [80, deleted]), all_ones(2)
    counts[1, 0] = 0
    outcome, risks = TimeToEvent.of(time, status, 4), np.pad(risk, (0, deleted))
    found = statistic(outcome, risks, "harrell_c", block, deleting=True)(counts)
    assert found[0] == pytest.approx(reference("harrell_c", kept, risk))


@pytest.mark.skipif(not ORACLE.exists(), reason="needs ../shared")
@pytest.mark.parametrize("file", ["surv_untied", "surv_tied", "cr_untied", "cr_tied"])
def test_values_and_jackknife_standard_errors_are_those_of_r(file):
    entries = json.loads((ORACLE / "expected.json").read_text())
    table, competing = pd.read_csv(ORACLE / f"{file}.csv"), file.startswith("cr")
    outcome = TimeToEvent.of(table.time, table.status, entries[f"{file}/auc"]["horizon"])
    risks, jackknife = (
        [table.risk_a.to_numpy(), table.risk_b.to_numpy()],
        entries[f"{file}/jackknife"],
    )
    keys = {
        "harrell_c": "harrell_c_truncated" if competing else "harrell_c",
        "uno_c": "wolbers_c_ipcw" if competing else "uno_c",
        "calibration_slope": "slope_fine_gray" if competing else "slope_cox_efron",
        "auroc": "auc",
        "brier": "brier",
        "ipa": "ipa",
        "oe_ratio": "oe",
    } | {key: key for key in jackknife["value"]["risk_a"] if key.startswith("net_benefit@")}
    estimates, comparisons = infer(outcome, risks, keys)
    for name, key in keys.items():
        entry = entries.get(f"{file}/{key}")
        a, b = (
            (entry["value"][model] if entry else jackknife["value"][model][key])["estimate"]
            for model in ("risk_a", "risk_b")
        )
        tolerance = (entry or jackknife)["tolerance"]
        assert estimates[name].value == pytest.approx(a, abs=tolerance)
        assert comparisons[name].difference == pytest.approx(a - b, abs=tolerance)
        if key in jackknife["value"]["risk_a"]:
            a, b = (_leave_one_out(outcome, risk, name) for risk in risks)
            for draws, model in ((a, "risk_a"), (b, "risk_b"), (a - b, "a_minus_b")):
                se = np.sqrt((len(draws) - 1) * draws.var())
                assert se == pytest.approx(jackknife["value"][model][key]["se"], abs=1e-8)
    observed = entries[f"{file}/observed_risk"]["value"]["estimate"]
    assert outcome.observed_risk() == pytest.approx(observed, abs=1e-12)
    null = entries[f"{file}/brier"]["value"]["null"]["estimate"]
    assert estimates["brier"].chance == pytest.approx(null, abs=1e-12)


def _leave_one_out(outcome, risk, name):
    n = len(risk)
    found = statistic(outcome, risk, name, np.arange(n), deleting=True)
    kept = (1 - np.eye(n, LANES, -first, np.uint8) for first in range(0, n, LANES))
    return np.concatenate([found(counts) for counts in kept])[:n]


@pytest.mark.parametrize("method", ["jackknife", "bootstrap"])
def test_without_censoring_the_answers_are_those_of_a_binary_outcome(method):
    outcome, risks, _ = World(n=200).draw(np.random.default_rng(0), 1e-9)
    names = ["auroc", "brier", "oe_ratio", "ici", "net_benefit@0.3"]
    estimates, comparisons = infer(outcome, risks, names, method=method, resamples=256)
    for name in names:
        estimate, comparison = helpers.infer(outcome.y, risks, name, method=method, resamples=256)
        for field in ("value", "low", "high", "chance"):
            assert getattr(estimates[name], field) == pytest.approx(getattr(estimate, field))
        assert comparisons[name].p == pytest.approx(comparison.p)


def test_those_censored_at_the_horizon_are_event_free_if_no_one_is_followed_longer():
    outcome, risks, _ = World(n=200).draw(np.random.default_rng(0))
    late, names = outcome.time > 0.5, [*COUNTED[1:], "ici"]
    cut = TimeToEvent.of(np.minimum(outcome.time, 0.5), outcome.status * ~late, 0.5)
    found, expected = (infer(own, risks[:1], names)[0] for own in (cut, outcome))
    for name in names:
        assert found[name].value == pytest.approx(expected[name].value)
        assert found[name].low == pytest.approx(expected[name].low)


def test_follow_up_that_ends_before_the_horizon_gives_no_value():
    outcome, risks, _ = World(n=200).draw(np.random.default_rng(0))
    short = TimeToEvent.of(
        np.minimum(outcome.time, 0.4), outcome.status * (outcome.time < 0.4), 0.5
    )
    for name, found in infer(short, risks[:1], [*COUNTED, "ici"])[0].items():
        if name == "harrell_c":
            assert found.low < found.value < found.high
        else:
            assert found.value is None
            assert "ends before the horizon" in found.note


@pytest.mark.parametrize("name", ["harrell_c", "uno_c", "auroc"])
def test_folds_and_groups_have_their_own_censoring_and_need_enough_follow_up(name):
    outcome, risk = coarse(competing=False, n=240)
    part = np.arange(240) % 3
    # The last part has events, but its follow-up ends before the horizon.
    ended = (part == 2) & (outcome.time > 2)
    outcome = TimeToEvent.of(np.where(ended, 3, outcome.time), outcome.status * ~ended, 4)
    used = range(3 if name == "harrell_c" else 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        each = [reference(name, outcome.take(part == k), risk[part == k]) for k in used]
    folded = infer(outcome, [risk], [name], fold=part)[0][name]
    within = replace(declared(name), within="site")
    grouped = infer(outcome, [risk], [within], group=part)[0][within.name]
    for found in (folded, grouped):
        assert (found.value, found.n) == pytest.approx((np.mean(each), 80 * len(each)))
        assert found.low < found.value < found.high
    assert ("only 2 of 3 folds" in (folded.note or "")) == (name != "harrell_c")


def test_harrells_c_counts_the_events_after_the_horizon():
    outcome, risks, _ = World(n=300).draw(np.random.default_rng(0))
    early, usual = (infer(own, risks, ["harrell_c"])[0] for own in (outcome.at(1e-9), outcome))
    assert early["harrell_c"].low == usual["harrell_c"].low
    assert not early["harrell_c"].small


def test_perfect_and_constant_predictions():
    outcome, _ = coarse(competing=False, weighted=True)
    perfect, constant = 1 / (2 + outcome.time + (outcome.status == 0) / 2), np.full(80, 0.3)
    for name in ("harrell_c", "uno_c", "auroc"):
        found = infer(outcome, [perfect], [name])[0][name]
        assert found.value == found.high == 1
        assert 0.7 < found.low < 1
        assert infer(outcome, [constant], [name])[0][name].value == pytest.approx(0.5)
    untied = TimeToEvent.of(np.arange(1.0, 81), outcome.status, 60)
    for risk in (constant, np.linspace(0.9, 0.1, 80)):
        assert infer(untied, [risk], ["calibration_slope"])[0]["calibration_slope"].value is None


def test_delong_is_not_applied_and_the_permutation_test_agrees_with_the_t_test():
    outcome, risks, _ = World(n=300).draw(np.random.default_rng(3))
    names = ["harrell_c", "auroc", "brier"]
    estimates, by_t = infer(outcome, risks, names, method="delong")
    swapped = infer(outcome, risks, names, test="permutation", resamples=1000)[1]
    for name in names:
        assert (estimates[name].method, swapped[name].test) == ("jackknife", "permutation")
        assert swapped[name].p == pytest.approx(by_t[name].p, abs=0.06)


@pytest.mark.parametrize("competing", [False, True])
def test_pseudo_values_are_the_derivatives_of_the_observed_risk(competing):
    outcome, _ = coarse(competing, weighted=True)
    time, status, weight = outcome.time, outcome.status, outcome.weight
    risk = aalen_johansen(time, status, weight, 4)
    nudged = [aalen_johansen(time, status, weight + step, 4) for step in 1e-6 * np.eye(80)]
    expected = risk + weight.sum() * (np.array(nudged) - risk) / 1e-6
    assert outcome.pseudo_values() == pytest.approx(expected, abs=1e-5)
    weights = weight * outcome.censoring_weights()
    assert (weights.sum(), weights @ outcome.y) == pytest.approx(weight.sum() * np.array([1, risk]))


def test_the_leakage_checks_measure_the_time_dependent_auc():
    outcome, risk = coarse(competing=True, weighted=True, n=300)
    rows = np.arange(300) % 4 > 0
    found = Ranking(outcome, risk, [np.arange(300)]).measure(rows)
    assert found.value + 0.5 == pytest.approx(reference("auroc", outcome.take(rows), risk[rows]))
    draws = _leave_one_out(outcome.take(rows), risk[rows], "auroc")
    assert found.spread[0] == pytest.approx(np.sqrt((len(draws) - 1) * draws.var()), rel=0.05)


def test_the_median_follow_up_is_that_of_the_reverse_kaplan_meier_curve():
    outcome = TimeToEvent.of(np.arange(1.0, 8), np.array([1, 1, 1, 0, 0, 0, 1]), 3)
    assert outcome.median_follow_up() == 5
    assert np.isnan(outcome.take(np.array([0, 1, 3, 6, 6])).median_follow_up())


@pytest.mark.parametrize(
    "world", [World(0.7, n=400), World(0.2, competing=True, n=400, clusters=40)], ids=str
)
def test_confidence_intervals_cover_and_tests_keep_their_level(world):
    """The limits allow for 100 studies. benchmarks/error_rates.py has the precise rates."""
    rates = np.array(list(error_rates(world, COUNTED, 100, population=40_000).values()))
    assert 0.92 <= rates[:, 0].mean() <= 0.98
    assert rates[:, 1].mean() <= 0.08
    assert rates[:, 0].min() >= 0.87
    assert rates[:, 1].max() <= 0.13
