"""The favourable confidence limit of a score's gain over covariates, for a continuous outcome.

The gain grows with the square of the score's coefficient. Where the fitted coefficient happens to
be near zero, the two regressions agree and resampling their predictions shows almost no variation,
although the true gain may be substantial. The coefficient's own interval shows how large it may be.
"""

from math import sqrt

import numpy as np

from evalspec.arrays import Floats
from evalspec.results.records import Comparison, Estimate


def largest_r2_gain(effect: Estimate, design: Floats, y: Floats) -> float:
    """The incremental R² at the far limit of the effect per SD. The score is the first column."""
    if effect.low is None or effect.high is None:
        return 0.0
    score, covariates = design[:, 0], design[:, 1:]
    own = score - covariates @ np.linalg.lstsq(covariates, score)[0]
    return float(max(effect.low**2, effect.high**2) * own.var() / score.var() / y.var())


def allow_for_gain(found: Comparison, base: float | None, gain: float, y: Floats) -> Comparison:
    """`base` is the metric of the covariates alone, and `gain` the largest incremental R²."""
    if found.low is None or found.high is None or base is None:
        return found
    if found.metric == "r2":
        return found.model_copy(update={"high": max(found.high, min(gain, 1 - base))})
    if found.metric in ("pearson", "spearman"):
        limit = sqrt(min(max(base, 0) ** 2 + gain, 1)) - max(base, 0)
        return found.model_copy(update={"high": max(found.high, limit)})
    if found.metric in ("rmse", "mae") and base > 0:
        # For normal errors, the RMSE is √(π/2) times the MAE.
        squared = base**2 * (np.pi / 2 if found.metric == "mae" else 1)
        limit = base * (sqrt(max(1 - gain * y.var() / squared, 0)) - 1)
        return found.model_copy(update={"low": min(found.low, limit)})
    return found
