"""Recognises a model that fits its training data too closely for Harrell's bootstrap.

About 63.2% of the original observations are in each resample, so such a model looks good in the
original data too. docs/explanation/internal-validation.md has the simulations behind the limits.
"""

from collections.abc import Sequence

import numpy as np

from evalspec.core.arrays import Floats
from evalspec.metrics.counts import Counts

# On the scale of the C statistic. A regression's optimism is removed well up to a higher value.
MAX_OPTIMISM, MAX_OPTIMISM_OF_REGRESSION = 0.05, 0.15
# More would not change the decision.
MAX_RESAMPLES = 50


def memorises(
    outcome: Floats, final: Floats, refits: Sequence[tuple[Floats, Counts]], is_regression: bool
) -> bool:
    """Whether an observation's rank moves far towards its outcome as it is drawn more often.

    Each refit has its predictions, and how often each observation was in its resample.
    """
    truth, start = _centred_ranks(outcome), _centred_ranks(final)
    moves = [
        np.sum((_centred_ranks(own) - start).T * truth.T * (counts - counts.mean()))
        for own, counts in refits
    ]
    limit = MAX_OPTIMISM_OF_REGRESSION if is_regression else MAX_OPTIMISM
    return bool(np.mean(moves) > limit * 2 * np.square(truth).sum())


def _centred_ranks(values: Floats) -> Floats:
    """Mid-ranks, of each column."""
    if values.ndim > 1:
        return np.column_stack([_centred_ranks(column) for column in values.T])
    _, place, sizes = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (np.cumsum(sizes) - (sizes + len(values)) / 2)[place]
    return ranks
