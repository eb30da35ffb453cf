"""How the values of some metrics constrain those of others, whatever the predictions."""

from collections.abc import Collection, Mapping
from math import sqrt

import numpy as np
from scipy.special import expit, logit

from evalspec.core.arrays import Floats
from evalspec.metrics.metric import Range
from evalspec.metrics.registry import METRICS


def related_errors(names: Collection[str], sd_is_known: bool) -> list[str]:
    """Those of these metrics of a continuous outcome that another of them constrains."""
    errors, correlations = ["mae", "rmse"], ["pearson", "r2"]
    related = [errors + correlations] if sd_is_known else [errors, correlations]
    groups = ([name for name in group if name in names] for group in related)
    return [name for group in groups if len(group) > 1 for name in group]


def errors_can_agree(
    limits: Mapping[str, Range], n: int, n_folds: int, sd: Range | None, squared_correlation: bool
) -> bool:
    """Whether some predictions of `n` outcomes have errors, correlation and R² within `limits`."""
    (mae_low, mae_high), (rmse_low, rmse_high), (r2_low, r2_high), (r_low, r_high) = (
        limits.get(name, METRICS[name].bounds) for name in ("mae", "rmse", "r2", "pearson")
    )
    # Folds differ in their correlation and in the variance of their outcomes, the more so the
    # smaller they are. A mean of squares is then not the square of a mean.
    slack = 0.0 if n_folds == 1 else 0.05 + 12 * n_folds / n
    min_r2, max_r2 = max(r_low, -r_high, 0) ** 2, min(max(r_high, -r_low) ** 2, 1)
    max_r2 += slack * (1 - max_r2)
    if r2_low > max_r2 or (squared_correlation and r2_high < min_r2):
        return False
    min_rmse, max_rmse = max(rmse_low, mae_low), min(rmse_high, sqrt(n) * mae_high)
    if sd:
        # The standard deviation may have either n or n − 1 in its denominator.
        factor, unexplained = 1 + 2 * slack, max(1 - min(r2_high, max_r2), 0)
        min_rmse = max(min_rmse, sd[0] * sqrt(unexplained * (n - 1) / n) / factor)
        if not squared_correlation:
            max_rmse = min(max_rmse, sd[1] * sqrt(1 - r2_low) * factor)
    return min_rmse <= max_rmse


def implied_ppv(values: Mapping[str, tuple[float, ...]], prevalence: float) -> Floats | None:
    """At this prevalence, for each pair of a sensitivity and a specificity, if both are given."""
    rates = [values[name] for name in ("sensitivity", "specificity") if name in values]
    if len(rates) < 2:
        return None
    sensitivity, specificity = np.clip(rates, 1e-12, 1 - 1e-12)
    return np.asarray(expit(logit(prevalence) + np.log(sensitivity / (1 - specificity))))
