"""Rows that are far nearer to one other row than the density around them explains.

Where data have d dimensions locally, the nearest of k neighbours is within a fraction r of the
distance to the kth with a probability of about k r^d. The dimension is estimated from the further
neighbours, as by Levina and Bickel (2005), and lowered to allow for the error of that estimate.
"""

import numpy as np

from evalspec.axes.interpolated import CHANCE, NEIGHBOURS, nearest_rows, step_of
from evalspec.core.arrays import Floats, Ints, Mask

# So many of the nearest may all be copies, and say nothing of the density.
_POSSIBLE_COPIES = 5
SAFETY_FACTOR = 0.85
# If a copy must be nearer than this fraction to be seen, finding none says little.
MIN_FRACTION = 0.005


def find_near(values: Floats, rows: Ints, others: Ints) -> tuple[Mask, Mask]:
    """Those of `rows` with a near copy among `others`, and those for which one could be seen."""
    spread = values.std(axis=0)
    scaled = (values - values.mean(axis=0)) / spread
    nearest = nearest_rows(scaled, rows, others)
    distances = np.sort(
        [np.linalg.norm(scaled[own] - scaled[rows], axis=1) for own in nearest.T], 0
    )
    # Rows may be equal only because their values were rounded.
    resolution = np.linalg.norm([step_of(column) for column in values.T] / spread) / 2
    logs = np.log(np.maximum(distances, resolution))
    ratios = (logs[-1] - logs[_POSSIBLE_COPIES:-1]).mean(axis=0)
    # The further neighbours alone have a smaller mean ratio than all would.
    expected = np.mean(
        [np.sum(1 / np.arange(k + 1, NEIGHBOURS)) for k in range(_POSSIBLE_COPIES, NEIGHBOURS - 1)]
    )
    dimension = np.minimum(
        expected / np.maximum(ratios, max(np.median(ratios), 1e-9)), values.shape[1]
    )
    needed = np.log(NEIGHBOURS / CHANCE) / (SAFETY_FACTOR * dimension)
    visible = needed < np.minimum(logs[-1] - np.log(resolution), -np.log(MIN_FRACTION))
    return logs[-1] - logs[0] > needed, visible
