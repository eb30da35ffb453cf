"""Inner folds imitate the split that they serve. The data are simulated."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin

import evalspec
from tests.helpers import spec, variants

FITS = []


class Recorder(ClassifierMixin, BaseEstimator):
    def __init__(self, k=1):
        self.k = k

    def fit(self, x, y):
        self.rows_ = x
        return self

    def predict_proba(self, x):
        FITS.append((self.rows_, x))
        return expit(x.good)


@pytest.mark.parametrize(
    "learned", [{"tune": {"k": [1, 2]}}, {"recalibrate": "platt"}, {"threshold": "youden"}]
)
def test_no_inner_fit_of_a_time_split_sees_the_future_the_embargo_or_its_patients(learned):
    table = variants().assign(day=np.arange(400), patient=[f"P{n // 30}" for n in range(400)])
    model = {"kind": "python", "features": ["day", "patient", "good"], "encode": False}
    content = spec(
        models={"m": model | learned},
        axes={"day": {"kind": "time", "column": "day"}},
        splits={"later": {"by": ["day", "patient"], "test": 0.3, "gap": 5}},
        metrics=["auroc", "brier", "sensitivity"],
    )
    FITS.clear()
    found = evalspec.run(content, data=table, models={"m": Recorder()}, cache=False)
    assert found.estimates.value.notna().all()
    assert len(FITS) > 3
    for train, held in FITS:
        assert train.day.max() + 5 < held.day.min()
        assert not set(train.patient) & set(held.patient)
