"""Intervals where one cluster dominates, or where every fold is one observation."""

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from tests.helpers import infer, one, run, variants


def test_a_dominant_cluster_does_not_make_the_interval_absurd():
    random = np.random.default_rng(0)
    gene = np.append(np.zeros(500, int), np.arange(2000) // 4 + 1)
    y = np.where(gene == 0, 1, random.random(len(gene)) < 0.4)
    score = random.normal(size=len(y)) + 1.8 * y + 3 * (gene == 0)
    found = infer(y, [score], unit=gene)[0]
    without = roc_auc_score(y[gene > 0], score[gene > 0])
    assert 0.75 < found.low < without


def test_a_dominant_cluster_keeps_the_coverage():
    random, found = np.random.default_rng(1), []
    gene = np.append(np.zeros(300, int), np.arange(400) // 8 + 1)
    for _ in range(300):
        risk, skill, offset = random.normal(size=(3, 51))[:, gene]
        y = random.random(len(gene)) < expit(risk - 0.5)
        score = random.normal(size=len(y)) + y * (2 + 0.6 * skill) + 0.6 * offset
        found.append(infer(y, [score], unit=gene)[0])
    truth = np.mean([estimate.value for estimate in found])
    assert np.mean([estimate.low <= truth <= estimate.high for estimate in found]) >= 0.93


def test_leave_one_out_has_a_calibration_slope():
    table = variants(60)
    results = run(
        table,
        models={"fit": {"kind": "estimator", "estimator": "glm", "features": "good"}},
        baselines={"prevalence": {"kind": "constant"}},
        splits={"loo": {"by": "id", "folds": "each"}},
        metrics=["calibration_slope"],
    )
    glm = LogisticRegression(C=1e12, tol=1e-10)
    risk = cross_val_predict(
        glm, table[["good"]], table.label, cv=LeaveOneOut(), method="predict_proba"
    )
    expected = glm.fit(logit(risk[:, 1:]), table.label).coef_.item()
    assert one(results.estimates, model="fit").value == pytest.approx(expected, rel=1e-3)
    assert results.estimates.query("model == 'prevalence'").value.isna().all()
    assert "use larger folds" in str(results.warnings)
