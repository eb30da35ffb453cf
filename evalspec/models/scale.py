"""Recognises a score that is not in the units of a continuous outcome."""

import numpy as np

from evalspec.core.arrays import Floats
from evalspec.core.messages import Message, advise

MIN_ROWS = 10
# The interquartile range of the standard normal distribution.
_NORMAL_IQR = 1.349


def why_off_scale(name: str, y: Floats, score: Floats) -> str | None:
    """The reason to withhold the prediction errors of `score`, if it plainly predicts no `y`."""
    known = np.isfinite(score) & np.isfinite(y)
    y, score = y[known], score[known]
    if len(y) < MIN_ROWS or np.ptp(y) == 0 or not _is_off_scale(y, score):
        return None
    return Message(
        f"R², RMSE and MAE were not calculated for {name}, because its scores (mean "
        f"{score.mean():.3g}, SD {score.std():.3g}) are not on the scale of the outcome (mean "
        f"{y.mean():.3g}, SD {y.std():.3g}).",
        advise(
            "Use the metric `pearson`, whose square is the variance explained, or list covariates "
            "under `adjust` for the incremental R²."
        ),
    )


def _is_off_scale(y: Floats, score: Floats) -> bool:
    """Poor or biased predictions pass: accuracy alone is never a reason.

    The score is described by its quartiles, so that a few wild predictions decide nothing.
    """
    lower, median, upper = np.quantile(score, (0.25, 0.5, 0.75))
    offset = min(abs(median - np.median(y)), abs(score.mean() - y.mean())) / y.std()
    spread = score.std() / y.std()
    if offset > 10 or (upper - lower) / _NORMAL_IQR > 4 * y.std():
        return True
    # A standardised score is centred on zero, wherever the outcome lies.
    if offset > 2 and abs(score.mean()) < score.std() / 4:
        return True
    if offset > 3 and 0 < spread < 1 / 4:
        return True
    # A prediction that hardly varies is honest only if it says little about the outcome.
    if 0 < spread < (1 / 20 if offset > 0.5 else 1 / 100):
        correlation = abs(np.corrcoef(y, score)[0, 1])
        return bool(correlation > max(3 / np.sqrt(len(y)), 10 * spread))
    return False
