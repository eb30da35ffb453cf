"""The smooth calibration curve, its band, and what is stored of them. The data are simulated."""

import numpy as np
import pandas as pd
import patsy
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from scipy.stats import norm

from evalspec.inference.calibration_curve import CalibrationCurve
from evalspec.inference.jackknife import Jackknife
from evalspec.inference.sample import Sample, Settings
from evalspec.outcomes import Binary
from tests.helpers import run

RISKS = np.array([0.03, 0.1, 0.3, 0.6])
CLUSTER_SD = 0.5


def true_log_odds(x, bend):
    return -0.3 + 0.8 * x + bend * x**2


def simulate(seed, n, clusters=0, bend=0.0):
    random = np.random.default_rng(seed)
    x, cluster = random.normal(-1.8, 1.2, n), np.arange(n) % (clusters or n)
    shift = random.normal(0, CLUSTER_SD, clusters)[cluster] if clusters else 0
    return 1.0 * (random.random(n) < expit(true_log_odds(x, bend) + shift)), expit(x), cluster


def jackknife(y, cluster):
    return Jackknife(Sample(Binary(y), cluster), Settings())


def coverage(repeats, n, clusters=0, bend=0.0, ignore=False):
    shifts = norm.ppf((np.arange(999) + 0.5) / 999) * CLUSTER_SD * bool(clusters)
    truth = expit(true_log_odds(logit(RISKS), bend)[:, None] + shifts).mean(axis=1)
    covered = []
    for seed in range(repeats):
        y, p, cluster = simulate(seed, n, clusters, bend)
        clusterings = [jackknife(y, cluster)] if clusters and not ignore else []
        _, low, high = CalibrationCurve.fit(y, p).at(RISKS, 0.95, clusterings)
        covered.append((low <= truth) & (truth <= high))
    return np.mean(covered, axis=0)


def natural_spline(risks, knots):
    ends = {"lower_bound": knots[0], "upper_bound": knots[-1]}
    return np.asarray(patsy.cr(logit(risks), knots=knots[1:-1], **ends))


@pytest.mark.parametrize(("n", "n_knots"), [(300, 3), (1000, 4), (3000, 5), (9000, 7)])
def test_the_curve_and_its_band_agree_with_statsmodels(n, n_knots):
    y, p, _ = simulate(1, n, bend=0.08)
    curve = CalibrationCurve.fit(y, p)
    assert len(curve.knots) == n_knots
    fit = sm.GLM(y, natural_spline(p, curve.knots), sm.families.Binomial()).fit()
    expected = fit.get_prediction(natural_spline(RISKS, curve.knots)).summary_frame()
    expected = expected[["mean", "mean_ci_lower", "mean_ci_upper"]].to_numpy().T
    assert np.array(curve.at(RISKS, 0.95)) == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize("setting", [{"n": 1000}, {"n": 3000, "clusters": 16}])
def test_the_band_covers(setting):
    assert coverage(150, **setting) == pytest.approx([0.95] * 4, abs=0.045)


def test_separated_or_few_outcomes_give_no_curve():
    y, p, _ = simulate(0, 500)
    assert CalibrationCurve.fit(1.0 * (p > 0.2), p) is None
    assert CalibrationCurve.fit(y[:20], p[:20]) is None
    assert CalibrationCurve.fit(y, np.full(500, 0.2)) is None


def stored(y, p, metrics=("brier",), **blocks):
    table = pd.DataFrame({"label": y, "risk": p, "site": np.arange(len(y)) % 10})
    models = {"m": {"column": "risk", "output": "probability"}}
    results = run(table, models=models, metrics=list(metrics), **blocks)
    return {curve.kind: curve for curve in results.records.curves}


def test_the_curve_reaches_the_high_risks_and_allows_for_clusters():
    y, p, _ = simulate(2, 5000, clusters=10)
    p[:7] = 0
    plain, clustered = stored(y, p), stored(y, p, axes={"site": {"column": "site"}})
    curve, histogram = plain["calibration"], plain["risk_distribution"]
    assert curve.x[-1] >= np.sort(p)[-5] > plain["reliability"].x[-1] + 0.2
    assert curve.n == (4993,)
    counts = np.histogram(p, histogram.x)[0]
    assert counts.sum() == 5000
    assert histogram.y == np.where(counts < 5, 0, counts).tolist()
    assert clustered["calibration"].y == curve.y
    widths = [np.subtract(c.high, c.low)[12] for c in (curve, clustered["calibration"])]
    assert widths[1] > 1.5 * widths[0]


def test_nothing_stored_shows_one_persons_risk():
    y, p, _ = simulate(3, 400)
    p = np.append(0.987654, p[1:] / 6)
    curves = stored(y, p, metrics=[{"name": "ece", "binning": "width"}])
    assert min(curves["reliability"].n) >= 5
    assert sum(curves["reliability"].n) == 400
    assert max(curves["calibration"].x + curves["risk_distribution"].x) <= 0.2
