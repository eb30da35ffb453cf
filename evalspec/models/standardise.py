"""Standardises predictors. Apart from `features`, so that reading a spec loads no compiler."""

import numpy as np

from evalspec.core.arrays import Floats
from evalspec.core.compiled import kernel


@kernel
def standardise(training: Floats, testing: Floats, weight: Floats) -> None:
    """Each row, in place, by its mean and standard deviation in the training set."""
    for k in range(len(training)):
        values, total, weighted, squares, varies = training[k], 0.0, 0.0, 0.0, False
        for at in range(len(values)):
            total += weight[at]
            weighted += weight[at] * values[at]
            varies |= values[at] != values[0]
        centre = weighted / total
        for at in range(len(values)):
            squares += weight[at] * (values[at] - centre) ** 2
        spread = np.sqrt(squares / total) if varies else 1.0
        for side in (values, testing[k]):
            for at in range(len(side)):
                side[at] = (side[at] - centre) / spread
