"""Regression by Newton's method, for coefficients and for many quick refits."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import logit

from evalspec.core.arrays import Floats, Ints, Mask
from evalspec.models.bound import Fit
from evalspec.models.cox import CoxFit, fit_cox
from evalspec.models.features import Features
from evalspec.models.terms import Terms
from evalspec.outcomes import Outcome, TimeToEvent
from evalspec.outcomes.time_to_event import EVENT

if TYPE_CHECKING:
    from evalspec.splits.inner import InnerFolds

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

_LINKS: dict[str, Callable[[Floats], Floats]] = {
    "identity": lambda value: value,
    "logit": logit,
    "cox": lambda risk: np.log(-np.log1p(-risk)),
}


class Solution(NamedTuple):
    # 0 for a term that is not `estimable`, being a linear combination of earlier ones.
    coefficients: Floats
    estimable: Mask
    # False if the likelihood has no maximum, so that a penalty was needed.
    converged: bool = True


@dataclass(frozen=True)
class Regression:
    """A model whose predictions are a function of a linear predictor."""

    features: Features
    outcome: Outcome
    # Otherwise its coefficients are recovered from the predictions of its own estimator.
    unpenalised: bool

    @property
    def is_glm(self) -> bool:
        return self.unpenalised and self.outcome.follow_up is None

    def terms(self, train: Ints) -> Terms:
        return self._fixed_terms or Terms(self.features, self.features.prepare(train))

    @cached_property
    def _fixed_terms(self) -> Terms | None:
        if self.features.learns_from_rows:
            return None
        return Terms(self.features, self.features.prepare(np.arange(len(self.outcome))))

    @cached_property
    def _start(self) -> Floats:
        """From the fit to all observations, a refit needs half as many steps."""
        everyone = np.arange(len(self.outcome))
        return solve(self.terms(everyone).matrix, self.outcome, np.ones(len(everyone)))[0]

    def predict_fold(self, train: Ints, test: Ints, inner: "InnerFolds", seed: int) -> Fit:
        """An observation that occurs several times in `train` is fitted once, with a weight."""
        design, counts = self.terms(train).matrix, np.bincount(train)
        rows, start = np.flatnonzero(counts), self._start
        start = start if len(start) == len(design) else np.zeros(len(design))
        found = solve(design.take(rows, axis=1), self.outcome.take(rows), counts[rows], start)
        if not found.converged:
            warnings.warn(SEPARATED + BY_FIRTH, stacklevel=1)
        return Fit(self.outcome.glm_moments(found.coefficients @ design)[0][test])


def solve(
    design: Floats, outcome: Outcome, counts: Floats | Ints, start: Floats | None = None
) -> Solution:
    """`design` has a row for each term, and the first is all ones.

    For a Cox model, the intercept is the logarithm of the baseline hazard up to the horizon.
    """
    weights = counts * (1.0 if outcome.weight is None else outcome.weight)
    weights = weights * (counts.sum() / weights.sum())
    centred, centre = centre_terms(design)
    zero = np.zeros(len(design))
    start = None if start is None else np.append(start[0] + start @ centre, start[1:])
    kept = estimable_terms(centred, weights)
    centred = centred if kept.all() else centred[kept]
    coefficients = zero.copy()
    if (follow_up := outcome.follow_up) is not None:
        fit = _cox(centred, follow_up, weights)
        baseline = fit.cumulative_hazard(
            zero[None, 1 : len(centred)], np.array([follow_up.horizon])
        )
        coefficients[kept] = np.append(np.log(baseline[0, 0]), fit.coefficients)
        converged = fit.converged
    else:
        found = maximise(centred, outcome, weights, None if start is None else start[kept])
        converged = found is not None
        coefficients[kept] = _firth(centred, outcome, weights) if found is None else found
    coefficients[0] -= coefficients @ centre
    return Solution(coefficients, kept, converged)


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


def solve_for(design: Floats, outcome: Outcome, predictions: Floats) -> Solution | None:
    """The coefficients that give these predictions, or None if there are none."""
    with np.errstate(divide="ignore"):
        linear = _LINKS[str(outcome.link)](predictions)
    # A risk near 1 has lost the digits of its linear predictor.
    exact = np.isfinite(linear) & ((predictions < 1 - 1e-6) | (not outcome.has_risks))
    centred, centre = centre_terms(design)
    kept = estimable_terms(centred, np.ones(len(linear)))
    scale = np.abs(centred[kept]).max(axis=1)
    scaled, coefficients = centred[kept][:, exact].T / scale, np.zeros(len(design))
    found, _, rank, _ = np.linalg.lstsq(scaled, linear[exact])
    if rank < len(found) or np.abs(scaled @ found - linear[exact]).max() > 1e-6 * max(
        np.abs(linear[exact]).max(), 1e-300
    ):
        return None
    coefficients[kept] = found / scale
    coefficients[0] -= coefficients @ centre
    return Solution(coefficients, kept)


def _cox(design: Floats, follow_up: TimeToEvent, weights: Floats | None) -> CoxFit:
    return fit_cox(design[1:].T, follow_up.time, follow_up.status == EVENT, weights)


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


def _firth(design: Floats, outcome: Outcome, weights: Floats) -> Floats:
    from evalspec.models.firth import fit_firth  # slow to import

    slopes, intercept = fit_firth(design[1:].T, outcome.y, weights, True)
    return np.append(intercept, slopes)


def curvature(design: Floats, outcome: Outcome, coefficients: Floats) -> tuple[Floats, Floats]:
    """The model-based covariance of the coefficients, and each observation's influence on them."""
    if (follow_up := outcome.follow_up) is not None:
        fit = _cox(design, follow_up, outcome.weight)
        # The baseline hazard takes the place of the intercept, and has no standard error.
        return np.pad(fit.covariance, (1, 0)), np.pad(fit.influence, ((0, 0), (1, 0)))
    weights = np.ones(len(outcome)) if outcome.weight is None else outcome.weight
    mean, variance = outcome.glm_moments(coefficients @ design)
    centred, centre = centre_terms(design)
    uncentre = np.eye(len(design))
    uncentre[0] -= centre
    inverse = uncentre @ np.linalg.inv(gram(centred, weights * variance))
    residuals = outcome.y - mean
    dispersion = 1.0 if outcome.classes else residuals @ residuals / (len(mean) - len(design))
    centred *= weights * residuals
    return dispersion * inverse @ uncentre.T, (inverse @ centred).T
