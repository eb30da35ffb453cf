"""Cox regression with Efron's method for ties, and optionally a ridge penalty and row weights."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from evalspec.core.arrays import Floats, Ints, Mask
from evalspec.core.compiled import kernel

MAX_STEPS = 30
MAX_HALVINGS = 30
# In the linear predictor. A coefficient that tends to infinity keeps taking steps of about 1.
_CONVERGED = 1e-7
# Per squared standard deviation: a normal prior that allows hazard ratios of 100 for each SD.
_WEAK_PENALTY = 0.16
# A wider range of the linear predictor, as a perfect ranking gives, would overflow.
_WIDEST = 600.0
_MONOTONE = (
    "The partial likelihood had no maximum in at least one training set, as when a category has "
    "no events. Those fits used a weak ridge penalty."
)


class RiskSets:
    """Who is at risk at each event. Each of d tied events has its own term, after Efron."""

    def __init__(self, time: Floats, event: Mask, weight: Floats | None = None) -> None:
        self.weight = np.ones(len(time)) if weight is None else np.asarray(weight, np.float64)
        self.event = event & (self.weight > 0)
        self.times, ties = np.unique(time[self.event], return_counts=True)
        # The number of event times at which each row is at risk.
        self.reached = np.searchsorted(self.times, time, "right")
        self.term_time = np.repeat(np.arange(len(ties)), ties)
        rank = np.arange(len(self.term_time)) - (np.cumsum(ties) - ties)[self.term_time]
        self.removed = rank / ties[self.term_time]
        self.ties = ties
        tied = np.bincount(self.reached, self.weight * self.event, len(ties) + 1)[1:]
        self.term_weight = (tied / ties)[self.term_time]

    def totals(self, relative: Floats, x: Floats) -> Floats:
        """Over each term's risk set: the sum of the weighted relative hazards, and then of their
        products with each column of `x`.
        """
        columns, rows = np.ascontiguousarray(x.T), (self.reached, self.event, len(self.times))
        return _totals(self.weight * relative, columns, *rows, self.term_time, self.removed)

    def accumulated(self, values: Floats) -> Floats:
        """For each row, the sum of `values` over the terms in whose risk sets it is."""
        whole = np.append(0, np.cumsum(self.per_time(values)))
        missed = np.append(0, self.per_time(values * self.removed))
        sums: Floats = whole[self.reached] - self.event * missed[self.reached]
        return sums

    def per_time(self, values: Floats) -> Floats:
        return np.bincount(self.term_time, values, len(self.times)).astype(np.float64)

    def log_likelihood(self, linear: Floats) -> float:
        linear = linear - linear.max()
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = np.log(self.totals(np.exp(linear), np.empty((len(linear), 0)))[0])
        found = float((self.weight * linear)[self.event].sum() - self.term_weight @ logs)
        return found if np.isfinite(found) else -np.inf

    def moments(self, x: Floats, linear: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's relative hazard, and each term's baseline hazard and mean of `x`."""
        relative = np.exp(linear - linear.max())
        totals = self.totals(relative, x)
        return relative, self.term_weight / totals[0], (totals[1:] / totals[0]).T

    def derivatives(self, x: Floats, linear: Floats) -> tuple[Floats, Floats]:
        """The score and the information."""
        relative, hazard, means = self.moments(x, linear)
        expected = self.weight * relative * self.accumulated(hazard)
        information = np.dot(x.T * expected, x) - np.dot(means.T * self.term_weight, means)
        return np.dot(self.weight * self.event - expected, x), information

    def score_residuals(self, x: Floats, linear: Floats) -> Floats:
        relative, hazard, means = self.moments(x, linear)
        residuals = x * (self.event - relative * self.accumulated(hazard))[:, None]
        for k, mean in enumerate(means.T):
            at_event = np.append(0, self.per_time(mean) / self.ties)[self.reached]
            residuals[:, k] += relative * self.accumulated(hazard * mean) - self.event * at_event
        return residuals * self.weight[:, None]


@kernel
def _totals(
    hazards: Floats, columns: Floats, reached: Ints, event: Mask, n_times: int, term_time: Ints,
    removed: Floats,
) -> Floats:  # fmt: skip
    totals = np.empty((len(columns) + 1, len(term_time)))
    for k in range(len(totals)):
        at_risk, tied = np.zeros(n_times + 1), np.zeros(n_times + 1)
        for row in range(len(hazards)):
            value = hazards[row] * columns[k - 1, row] if k else hazards[row]
            at_risk[np.uint64(reached[row])] += value
            tied[np.uint64(reached[row])] += value * event[row]
        for time in range(n_times - 1, 0, -1):
            at_risk[time] += at_risk[time + 1]
        for term in range(len(term_time)):
            own = np.uint64(term_time[term] + 1)
            totals[k, term] = at_risk[own] - removed[term] * tied[own]
    return totals


@dataclass(frozen=True)
class CoxFit:
    coefficients: Floats
    # The inverse of the penalised information, which treats weights as frequencies.
    covariance: Floats
    # False if the partial likelihood has no maximum.
    converged: bool
    # The event times, and the cumulative hazard at each where the linear predictor is `reference`.
    times: Floats
    hazard: Floats
    reference: float
    _sets: RiskSets
    _centred: Floats

    def linear(self, x: Floats) -> Floats:
        return x @ self.coefficients

    def cumulative_hazard(self, x: Floats, times: Floats) -> Floats:
        """A row for each row of `x`, and a column for each time."""
        baseline = np.append(0, self.hazard)[np.searchsorted(self.times, times, "right")]
        return np.outer(np.exp(np.clip(self.linear(x) - self.reference, -500, 500)), baseline)

    def risk(self, x: Floats, time: float) -> Floats:
        return -np.expm1(-self.cumulative_hazard(x, np.array([time]))[:, 0])

    def baseline_survival(self, time: float) -> float:
        """Where every predictor is 0."""
        return 1 - float(self.risk(np.zeros((1, len(self.coefficients))), time)[0])

    @cached_property
    def influence(self) -> Floats:
        """Each row's influence on the coefficients (dfbeta), for robust variances."""
        x = self._centred
        return self._sets.score_residuals(x, self.linear(x)) @ self.covariance


def fit_cox(
    x: Floats, time: Floats, event: Mask, weight: Floats | None = None, alpha: float = 0.0
) -> CoxFit:
    """Maximises the log partial likelihood less `alpha` / 2 times the squared coefficients.

    Collinear columns, such as the indicators of all categories, divide their effect between them.
    """
    return next(fit_cox_in_turn(x, time, event, weight, [alpha]))


def fit_cox_in_turn(
    x: Floats, time: Floats, event: Mask, weight: Floats | None, alphas: Sequence[float],
    tolerance: float = _CONVERGED,
) -> Iterator[CoxFit]:  # fmt: skip
    """With each penalty, starting from the coefficients of the one before."""
    sets, centre = RiskSets(time, np.asarray(event, np.bool_), weight), x.mean(axis=0)
    scale = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
    centred, found = x - centre, np.zeros(x.shape[1])
    standard = np.asfortranarray(centred / scale)
    maximise = partial(_maximise, sets, standard, tolerance)
    for alpha in alphas:
        found, inverse, converged = maximise(alpha / scale**2, found)
        if not converged:
            found, inverse, _ = maximise(alpha / scale**2 + _WEAK_PENALTY, np.zeros(len(found)))
        linear = standard @ found
        hazard = np.cumsum(sets.per_time(sets.moments(standard[:, :0], linear)[1]))
        yield CoxFit(
            found / scale,
            inverse / np.outer(scale, scale),
            converged,
            sets.times,
            hazard,
            float(centre @ (found / scale) + linear.max()),
            sets,
            centred,
        )


def _maximise(
    sets: RiskSets, x: Floats, tolerance: float, penalty: Floats, beta: Floats
) -> tuple[Floats, Floats, bool]:
    """By Newton's method with step halving. Also gives the inverse of the information."""

    def objective(beta: Floats) -> float:
        if np.ptp(linear := x @ beta) > _WIDEST:
            return -np.inf
        return sets.log_likelihood(linear) - float(penalty @ beta**2) / 2

    reached, rank = objective(beta), 0
    for _ in range(MAX_STEPS):
        score, information = sets.derivatives(x, x @ beta)
        values, vectors = np.linalg.eigh(information + np.diag(penalty))
        kept = values > 1e-11 * max(values.max(initial=0.0), sets.term_weight.sum())
        inverse = (vectors[:, kept] / values[kept]) @ vectors[:, kept].T
        # Information vanishes in the direction in which a coefficient tends to infinity.
        if kept.sum() < (rank := max(rank, int(kept.sum()))):
            break
        step = inverse @ (score - penalty * beta)
        if np.abs(x @ step).max() < tolerance:
            return beta + step, inverse, True
        for _ in range(MAX_HALVINGS):
            if (value := objective(beta + step)) >= reached - 1e-10 * abs(reached):
                beta, reached = beta + step, value
                break
            step /= 2
    return beta, inverse, False


@dataclass(repr=False, eq=False)
class Cox:
    """The built-in estimator. Its `fit` and `predict` are those of scikit-survival."""

    alpha: float = 0.0

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"alpha": self.alpha}

    def set_params(self, alpha: float = 0.0) -> Self:
        self.alpha = alpha
        return self

    def fit(self, x: Any, y: Any, sample_weight: Floats | None = None) -> Self:
        """`y` is a structured array: whether the event was observed, and then the time."""
        if not isinstance(self.alpha, int | float) or not 0 <= self.alpha < np.inf:
            raise ValueError("`alpha` must be a number, and not negative")
        event, time = (y[name] for name in y.dtype.names)
        self.fit_ = fit_cox(np.asarray(x, np.float64), time, event, sample_weight, self.alpha)
        if not self.fit_.converged:
            warnings.warn(_MONOTONE, stacklevel=1)
        return self

    def predict(self, x: Any) -> Floats:
        return self.fit_.linear(np.asarray(x, np.float64))
