"""A metric that evalspec does not have."""

import numpy as np


def concordance(y_true, y_score):
    """Lin's concordance correlation coefficient: agreement with the line of identity."""
    covariance = np.mean((y_true - y_true.mean()) * (y_score - y_score.mean()))
    shift = y_true.mean() - y_score.mean()
    return 2 * covariance / (y_true.var() + y_score.var() + shift**2)
