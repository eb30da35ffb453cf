"""Regression by Newton's method, for coefficients and for many quick refits."""

import numpy as np

from evalspec.core.arrays import Floats, Mask
from evalspec.outcomes import Outcome

MAX_PARAMETERS = 200
MAX_STEPS = 25
# In the linear predictor, whose error is then about the square of this. A coefficient that tends
# to infinity keeps taking steps of about 1.
_CONVERGED = 1e-5
# The proportion of a term's variation that earlier terms must leave unexplained.
_COLLINEAR = 1e-10
# A block of this many cells stays in the processor's cache.
_BLOCK_CELLS = 65_536
# A fit starts from that to every 16th observation, if there are 300 of those for each term.
_THINNING, _ROWS_PER_TERM = 16, 300
SEPARATED = (
    "The predictors separated the outcome classes in at least one training set, so maximum "
    "likelihood estimates did not exist. Those fits used "
)
BY_FIRTH = "Firth's penalised likelihood, with the intercept re-estimated."


def solve_shortest(x: Floats, outcome: Outcome, weights: Floats) -> Floats | None:
    """The intercept and the slopes, or None if the likelihood has no maximum.

    Collinear columns divide their effect so that the coefficients have the least norm, as they do
    in scikit-learn. That decides the prediction for a level which no training row has.
    """
    centred, centre = centred_design(x)
    kept = estimable_terms(centred, weights)
    own = centred if kept.all() else centred[kept]
    if (found := maximise(own, outcome, weights)) is None:
        return None
    # Coefficients give this linear predictor if their product with `equations` is `found`.
    equations: Floats = np.eye(len(centred))
    if not kept.all():
        products = gram(centred, weights)[kept]
        equations = np.linalg.solve(products[:, kept], products).astype(np.float64)
    equations[0] += centre
    basis, triangle = np.linalg.qr(equations.T)
    return np.asarray(basis @ np.linalg.solve(triangle.T, found), np.float64)


def centred_design(x: Floats) -> tuple[Floats, Floats]:
    """As `centre_terms`, from an estimator's matrix, which has no intercept."""
    design = np.empty((x.shape[1] + 1, len(x)))
    design[0], design[1:] = 1, x.T
    return centre_terms(design, out=design)


def centre_terms(design: Floats, out: Floats | None = None) -> tuple[Floats, Floats]:
    """Without it, a predictor such as the year would be nearly collinear with the intercept."""
    centre = design.mean(axis=1)
    # A mean is rounded, whereas a constant must become exactly 0.
    centre = np.where(np.abs(centre - design[:, 0]) <= 1e-12 * np.abs(centre), design[:, 0], centre)
    centre[0] = 0
    return np.subtract(design, centre[:, None], out=out), centre


def gram(design: Floats, weights: Floats) -> Floats:
    """The weighted sum of products of each pair of terms."""
    total, size = np.zeros((len(design),) * 2), max(_BLOCK_CELLS // len(design), 1024)
    for first in range(0, len(weights), size):
        scaled = design[:, first : first + size] * np.sqrt(weights[first : first + size])
        # For a small result, `@` would keep other threads waiting, and `np.dot` does not.
        total += np.dot(scaled, scaled.T)
    return total


def estimable_terms(centred: Floats, weights: Floats) -> Mask:
    left = gram(centred, weights)
    total, kept = np.diag(left).copy(), np.zeros(len(left), np.bool_)
    for k in range(len(left)):
        if left[k, k] > _COLLINEAR * total[k]:
            kept[k] = True
            left -= left[k, :, None] * (left[k] / left[k, k])
    return kept


def maximise(
    design: Floats, outcome: Outcome, weights: Floats, start: Floats | None = None,
    penalty: float = 0.0, tolerance: float = _CONVERGED,
) -> Floats | None:  # fmt: skip
    """The log likelihood, less `penalty` / 2 times the squared slopes. None if it has no maximum.

    `start` only saves steps.
    """
    if start is None and len(weights) >= _THINNING * _ROWS_PER_TERM * len(design):
        some = slice(None, None, _THINNING)
        thinned = design[:, some].copy(), outcome.take(some), weights[some] * _THINNING
        start = maximise(*thinned, None, penalty, tolerance)
    ridge, zero = np.diag(penalty * (np.arange(len(design)) > 0)), np.zeros(len(design))
    tolerance *= np.abs(outcome.y).max()
    for beta in [zero] if start is None else [start, zero]:
        linear = beta @ design
        for _ in range(MAX_STEPS):
            mean, variance = outcome.glm_moments(linear)
            score = np.dot(design, weights * (outcome.y - mean)) - ridge @ beta
            try:
                step = np.linalg.solve(gram(design, weights * variance) + ridge, score)
            except np.linalg.LinAlgError:
                break
            if not np.abs(step).max() < 1e200:
                break
            change = step @ design
            beta, linear = beta + step, linear + change
            if np.abs(change).max() <= tolerance:
                return np.asarray(beta, np.float64)
    return None
