"""Unpenalised regression of any outcome: a generalised linear model, or a Cox model.

`family_of` is the one place that chooses between the two.
"""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from scipy.special import expit, logit

from evalspec.core.arrays import Floats, Ints, Mask
from evalspec.core.weights import or_ones
from evalspec.models import recalibration_at_horizon as at_horizon
from evalspec.models.bound import Fit
from evalspec.models.cox import CoxFit, fit_cox
from evalspec.models.features import Features
from evalspec.models.recalibration import RECALIBRATIONS
from evalspec.models.regression import (
    BY_FIRTH,
    SEPARATED,
    centre_terms,
    estimable_terms,
    gram,
    maximise,
)
from evalspec.models.terms import Terms
from evalspec.outcomes import Binary, Outcome, TimeToEvent

if TYPE_CHECKING:
    from evalspec.splits.inner import InnerFolds


_GOLDEN_RATIO = (1 + 5**0.5) / 2


class Solution(NamedTuple):
    # 0 for a term that is not `estimable`, being a linear combination of earlier ones.
    coefficients: Floats
    estimable: Mask
    # False if the likelihood has no maximum, so that a penalty was needed.
    converged: bool = True


@dataclass(frozen=True)
class GlmFamily:
    """A design has a row for each term, and the first is all ones."""

    outcome: Outcome

    # Whether the outcome's `glm_moments` turns a linear predictor into a prediction.
    predicts_by_mean: ClassVar[bool] = True

    def linear_predictor(self, predictions: Floats) -> Floats:
        return logit(predictions) if self.outcome.has_risks else predictions

    def risk(self, linear: Floats) -> Floats:
        risk: Floats = expit(linear)
        return risk

    def population(self, y: Floats, risk: Floats) -> Outcome:
        """The outcome of observations that follow the model, given which of them have the event."""
        return Binary(y)

    def fit(self, design: Floats, weights: Floats, start: Floats | None) -> tuple[Floats, bool]:
        """The coefficients, and whether the likelihood had a maximum."""
        if (found := maximise(design, self.outcome, weights, start)) is not None:
            return found, True
        from evalspec.models.firth import fit_firth  # slow to import

        slopes, intercept = fit_firth(design[1:].T, self.outcome.y, weights, True)
        return np.append(intercept, slopes), False

    def curvature(self, design: Floats, coefficients: Floats) -> tuple[Floats, Floats]:
        """The model-based covariance of the coefficients, and each observation's influence."""
        outcome = self.outcome
        weights = or_ones(outcome.weight, len(outcome))
        mean, variance = outcome.glm_moments(coefficients @ design)
        centred, centre = centre_terms(design)
        uncentre = np.eye(len(design))
        uncentre[0] -= centre
        inverse = uncentre @ np.linalg.inv(gram(centred, weights * variance))
        residuals = outcome.y - mean
        dispersion = 1.0 if outcome.classes else residuals @ residuals / (len(mean) - len(design))
        centred *= weights * residuals
        return dispersion * inverse @ uncentre.T, (inverse @ centred).T

    def fit_columns(self, x: Floats) -> Floats:
        """The coefficients of a matrix with a column for each term, and then the intercept."""
        from evalspec.models.built_in import Glm, LogisticRegression  # slow to import
        from evalspec.models.estimators import plain_glm
        from evalspec.models.sample_weights import fit_weighted

        # The score's effect has a maximum likelihood estimate even where a covariate separates.
        glm = plain_glm(self.outcome)
        model: Any = LogisticRegression(**glm.get_params()) if isinstance(glm, Glm) else glm
        fitted = getattr(fit_weighted(model, x, self.outcome.y, self.outcome.weight), "fit_", model)
        return np.append(fitted.coef_, fitted.intercept_)

    def first_influence(self, x: Floats) -> Floats | None:
        """Each row's influence on the first coefficient, where no Newton step can be taken."""
        return None

    def from_log_odds(self, log_odds: Floats) -> Floats:
        """Risks on the scale of the linear predictor."""
        return log_odds

    def recalibrate(self, method: str, x: Floats, new: Floats) -> Floats:
        """The updated log odds of `new`, as learned from `x`."""
        return RECALIBRATIONS[method](self.outcome.y, x, new, self.outcome.weight)

    def updated_line(self, method: str, x: Floats) -> tuple[float, float]:
        at_zero, at_one = map(float, self.recalibrate(method, x, np.array([0.0, 1.0])))
        return at_zero, at_one - at_zero


@dataclass(frozen=True)
class CoxFamily(GlmFamily):
    """The linear predictor is the logarithm of the cumulative hazard by the horizon."""

    outcome: TimeToEvent

    predicts_by_mean = False

    def _fit(self, x: Floats, weights: Floats | None) -> CoxFit:
        return fit_cox(x, self.outcome.time, self.outcome.informative_rows(), weights)

    def linear_predictor(self, predictions: Floats) -> Floats:
        return np.log(-np.log1p(-predictions))

    def risk(self, linear: Floats) -> Floats:
        return -np.expm1(-np.exp(np.minimum(linear, 3)))

    def population(self, y: Floats, risk: Floats) -> Outcome:
        """Exponential times before a horizon of 1, at quantiles spread evenly over the rows."""
        quantile = (np.arange(1, len(y) + 1) * _GOLDEN_RATIO) % 1
        return TimeToEvent.of(np.where(y, np.log1p(-quantile * risk) / np.log1p(-risk), 2), y, 1)

    def fit(self, design: Floats, weights: Floats, start: Floats | None) -> tuple[Floats, bool]:
        fit, at_zero = self._fit(design[1:].T, weights), np.zeros((1, len(design) - 1))
        baseline = fit.cumulative_hazard(at_zero, np.array([self.outcome.horizon]))
        return np.append(np.log(baseline[0, 0]), fit.coefficients), fit.converged

    def curvature(self, design: Floats, coefficients: Floats) -> tuple[Floats, Floats]:
        fit = self._fit(design[1:].T, self.outcome.weight)
        # The baseline hazard takes the place of the intercept, and has no standard error.
        return np.pad(fit.covariance, (1, 0)), np.pad(fit.influence, ((0, 0), (1, 0)))

    def fit_columns(self, x: Floats) -> Floats:
        slopes = self._fit(x, self.outcome.weight).coefficients
        return np.append(slopes, self.updated_line("prevalence", x @ slopes)[0])

    def first_influence(self, x: Floats) -> Floats:
        return self._fit(x, self.outcome.weight).influence[:, 0]

    def from_log_odds(self, log_odds: Floats) -> Floats:
        return at_horizon.log_log(log_odds)

    def recalibrate(self, method: str, x: Floats, new: Floats) -> Floats:
        return at_horizon.recalibrate(method, self.outcome, x, new)

    def updated_line(self, method: str, x: Floats) -> tuple[float, float]:
        return at_horizon.updated_line(method, self.outcome, x)


def family_of(outcome: Outcome) -> GlmFamily:
    return GlmFamily(outcome) if outcome.follow_up is None else CoxFamily(outcome.follow_up)


@dataclass(frozen=True)
class Regression:
    """A model whose predictions are a function of a linear predictor."""

    features: Features
    outcome: Outcome
    # Otherwise its coefficients are recovered from the predictions of its own estimator.
    unpenalised: bool

    @property
    def is_glm(self) -> bool:
        return self.unpenalised and family_of(self.outcome).predicts_by_mean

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
    start = None if start is None else np.append(start[0] + start @ centre, start[1:])
    kept = estimable_terms(centred, weights)
    centred = centred if kept.all() else centred[kept]
    coefficients, start = np.zeros(len(design)), None if start is None else start[kept]
    coefficients[kept], converged = family_of(outcome).fit(centred, weights, start)
    coefficients[0] -= coefficients @ centre
    return Solution(coefficients, kept, converged)


def solve_for(design: Floats, outcome: Outcome, predictions: Floats) -> Solution | None:
    """The coefficients that give these predictions, or None if there are none."""
    with np.errstate(divide="ignore"):
        linear = family_of(outcome).linear_predictor(predictions)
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
