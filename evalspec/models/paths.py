"""Regularisation paths: an inner fold's predictions for a series of ridge penalties.

The strongest penalty comes first, and each fit reuses the work of the one before. They serve only
to choose the penalty, with which the estimator itself is then fitted.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from evalspec.core.arrays import Floats
from evalspec.core.weights import or_ones, with_mean_one
from evalspec.models.cox import fit_cox_in_turn
from evalspec.models.regression import MAX_PARAMETERS, centred_design, maximise
from evalspec.outcomes import Outcome, TimeToEvent
from evalspec.outcomes.time_to_event import EVENT

# Of the last Newton step in any linear predictor, whose error is then about the square of this.
_TOLERANCE = 1e-2
_LBFGS = {"gtol": 1e-4, "ftol": 64 * np.finfo(float).eps, "maxiter": 1000, "maxls": 50}


def ridge(penalties: Sequence[float], x: Any, known: Outcome, held: Any) -> Iterator[Floats]:
    """As one regression of several copies of the outcome, so that the products are summed once."""
    from sklearn.linear_model import Ridge

    copies = np.tile(known.y, (len(penalties), 1)).T
    fit = Ridge(np.array(penalties)).fit(x, copies, with_mean_one(known.weight))
    yield from fit.predict(held).T


def logistic(penalties: Sequence[float], x: Any, known: Outcome, held: Any) -> Iterator[Floats]:
    """By Newton's method, where that is quick and converges."""
    weight, done = or_ones(with_mean_one(known.weight), len(known)), 0
    if known.link and isinstance(x, np.ndarray) and x.shape[1] <= MAX_PARAMETERS:
        (design, centre), found = centred_design(x), None
        for penalty in penalties:
            if (found := maximise(design, known, weight, found, penalty, _TOLERANCE)) is None:
                break
            done += 1
            yield known.glm_moments(held @ found[1:] + (found[0] - found @ centre))[0]
    if penalties[done:]:
        yield from _by_lbfgs(penalties[done:], x, known, weight / len(known), held)


def _by_lbfgs(
    penalties: Sequence[float], x: Any, known: Outcome, weight: Floats, held: Any
) -> Iterator[Floats]:
    """scikit-learn's objective and tolerance. Its own checks would take as long as the sums do."""
    from scipy.optimize import minimize  # slow to import

    classes = np.unique(known.y).astype(np.intp)
    observed, transposed = weight * (known.y == classes[:, None]), x.T
    # With two classes, the first has no coefficients.
    n_free = 1 if len(classes) == 2 else len(classes)

    # The intercepts are those at the mean, which saves most of the steps if no column is negative.
    centre = transposed.dot(weight)

    def log_risks(flat: Floats, rows: Any) -> Floats:
        linear, slopes = np.zeros((len(classes), rows.shape[0])), flat[n_free:].reshape(-1, n_free)
        linear[-n_free:] = (rows.dot(slopes) + (flat[:n_free] - centre @ slopes)).T
        linear -= linear.max(axis=0)
        linear -= np.log(np.exp(linear).sum(axis=0))
        return linear

    def objective(flat: Floats, penalty: float) -> tuple[float, Floats]:
        logs, slopes = log_risks(flat, x), flat[n_free:]
        errors = (weight * np.exp(logs[-n_free:]) - observed[-n_free:]).T
        totals = errors.sum(axis=0)
        by_slope = transposed.dot(errors) - np.outer(centre, totals)
        gradient = np.append(totals, by_slope.ravel() + penalty * slopes)
        return float(penalty * (slopes @ slopes) / 2 - np.vdot(observed, logs)), gradient

    found = np.zeros((x.shape[1] + 1) * n_free)
    for penalty in penalties:
        found = minimize(objective, found, penalty / len(known), "L-BFGS-B", True, options=_LBFGS).x
        risks = np.zeros((held.shape[0], len(known.classes)))
        risks[:, classes] = np.exp(log_risks(found, held)).T
        yield risks


def cox(penalties: Sequence[float], x: Any, known: TimeToEvent, held: Any) -> Iterator[Floats]:
    event, weight = known.status == EVENT, with_mean_one(known.weight)
    for fit in fit_cox_in_turn(x, known.time, event, weight, penalties, _TOLERANCE):
        yield fit.linear(held)
