import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from evalspec.models.features import Features


@pytest.mark.parametrize("levels", [6, 400])
def test_predictors_are_encoded_as_scikit_learn_encodes_them(levels):
    random, train, test = np.random.default_rng(0), np.arange(300), np.arange(300, 400)
    numbers = random.normal(size=(400, 5))
    numbers[random.random(400) < 0.2, 0] = numbers[:300, 1] = numbers[390:, 2] = np.nan
    numbers[:300, 3] = 0.1
    categories = random.integers(levels, size=(400, 2))
    categories[399] = levels
    features = Features(numbers, categories, list("abcde"), list("fg"), [])
    imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    scaler = make_pipeline(imputer, StandardScaler()).fit(numbers[train])
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False).fit(categories[train])
    for rows, found in zip((train, test), features.encode(train, test, True), strict=True):
        expected = np.hstack([scaler.transform(numbers[rows]), encoder.transform(categories[rows])])
        assert (found.toarray() if levels == 400 else found) == pytest.approx(expected, abs=1e-9)
