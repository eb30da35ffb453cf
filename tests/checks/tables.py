"""Simulated tables of independent rows, whose predictors make equal rows more or less likely."""

import numpy as np
from scipy.special import expit

from evalspec.axes.copies import find_copies


def _predictors(kind, random, n):
    latent = random.normal(size=(n, 1))

    def measured(columns, noise=1.0):
        return latent + noise * random.normal(size=(n, columns))

    match kind:
        case "5 binary":
            return measured(5) > 0.5
        case "30 correlated binary":
            return measured(30, 0.5) > 0.8
        case "3 one-hot factors and age":
            factors = [np.eye(4)[np.digitize(column, [-1, 0, 1])] for column in measured(3).T]
            return np.hstack([*factors, np.round(8 * measured(1))])
        case "height, weight, BMI and sex":
            height, weight = np.round([170, 80] + 6 * measured(2)).T
            return np.column_stack([height, weight, weight / height**2, measured(1) > 0])
        case "age, sex and 10 tests that half lack":
            tests = np.where(measured(1) > 0, np.round(measured(10), 1), np.nan)
            return np.hstack([np.round(8 * measured(1)), measured(1) > 0, tests])
        case "age, sex and 10 tests imputed with 0":
            return np.nan_to_num(_predictors("age, sex and 10 tests that half lack", random, n))
        case "6 predictors of the centre":
            return measured(6)[random.integers(n // 5, size=n)]
        case "8 binary and 5 rounded":
            return np.hstack([measured(8) > 0.5, np.round(8 * measured(5))])
        case "4 continuous":
            return measured(4)
        case "a score, 2 decimals":
            return np.round(expit(latent), 2)
        case "a score, 6 decimals":
            return np.round(expit(latent), 6)


KINDS = (
    "5 binary", "30 correlated binary", "3 one-hot factors and age", "height, weight, BMI and sex",
    "age, sex and 10 tests that half lack", "age, sex and 10 tests imputed with 0",
    "6 predictors of the centre", "8 binary and 5 rounded", "4 continuous", "a score, 2 decimals",
    "a score, 6 decimals",
)  # fmt: skip


def independent_rows(kind, seed):
    """100 to 3,000 rows, with an outcome that is common or rare, and weakly or well predicted."""
    random = np.random.default_rng(seed)
    n = random.choice([100, 300, 1000, 3000])
    x = 1.0 * _predictors(kind, random, n)
    total = np.nansum(x / (np.nanstd(x, axis=0) + 1e-9), axis=1)
    signal = random.choice([0.7, 2]) * (total - total.mean()) / total.std()
    return x, 1.0 * (random.random(n) < expit(signal + random.choice([0, -2.5])))


def copies_among(x, y, rows=slice(None)):
    return find_copies([column.take for column in x[rows].T], y[rows])


def with_copies(n, proportion, seed):
    """The rows of a table in which some are drawn again."""
    return np.append(
        np.arange(n), np.random.default_rng(seed).integers(n, size=int(proportion * n))
    )
