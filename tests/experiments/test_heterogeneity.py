"""The standard errors of a factorial design whose runs vary unequally."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from evalspec.analyses.experiments.heterogeneity import robust_errors


def error_of_first_effect(design, y, setting, seed=None):
    fit = np.linalg.lstsq(design, y)[0]
    se, df = robust_errors(design, y - design @ fit, setting, seed, 1)[0]
    return 2 * stats.t.sf(abs(fit[0]) / se, df)


def test_one_factor_with_unequal_variances_gets_welchs_test():
    a = np.repeat([0, 1], [12, 4])
    y = np.random.default_rng(0).normal(0, 1 + 3 * a)
    p = error_of_first_effect(np.column_stack([2 * a - 1, np.ones(16)]), y, a)
    assert p == pytest.approx(stats.ttest_ind(y[a == 1], y[a == 0], equal_var=False).pvalue)


def test_an_effect_that_differs_between_seeds_is_tested_over_seeds():
    a, b, seed = np.array(list(product((-1, 1), (-1, 1), range(5)))).T
    random = np.random.default_rng(1)
    y = a * random.normal(size=5)[seed] + random.normal(0, 0.1, 20)
    design = np.column_stack([a, b, a * b, np.eye(5)[seed]])
    p = error_of_first_effect(design, y, a + 1 + (b > 0), seed)
    assert p == pytest.approx(stats.ttest_1samp(np.bincount(seed, a * y), 0).pvalue)
