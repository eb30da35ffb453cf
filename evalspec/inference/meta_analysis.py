"""Random-effects meta-analysis by restricted maximum likelihood (REML)."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from scipy.special import chdtri, logsumexp, ndtr, softmax, wrightomega

from evalspec.core.arrays import Floats
from evalspec.inference.method import t_quantile

# The likelihood can have several maxima, so the highest is first located on a grid.
_GRID = np.append(0, np.logspace(-8, 4, 241))
# With fewer events than this in some centre, log O/E is too far from normal.
MIN_EVENTS = 2.5
# The most that the weights of centres may bias the pooled log O/E, in standard errors.
MAX_BIAS = 0.75
# On average, in a centre.
FEW_EVENTS = 10
_MAX_TAU = 4.0
_PERCENTILES = (np.arange(400) + 0.5) / 400


@dataclass(frozen=True)
class RandomEffects:
    """On the scale of the estimates that were pooled."""

    k: int
    mean: float
    # The larger of the Hartung-Knapp and the Wald standard errors.
    se: float
    tau2: float
    # In percent.
    i2: float

    def confidence_interval(self, level: float) -> Floats:
        return self._around(self.se, self.k - 1, level)

    def prediction_interval(self, level: float) -> Floats | None:
        """For the true value in a new centre. Two centres leave no degrees of freedom."""
        spread = sqrt(self.tau2 + self.se**2)
        return self._around(spread, self.k - 2, level) if self.k > 2 else None

    def _around(self, se: float, df: int, level: float) -> Floats:
        half_width = t_quantile((1 + level) / 2, df) * se
        return np.array([self.mean - half_width, self.mean + half_width])


def random_effects(values: Floats, variances: Floats) -> RandomEffects:
    """From at least two independent estimates with positive variances."""
    k, tau2 = len(values), _reml(values, variances)
    weights = 1 / (variances + tau2)
    mean = float(np.average(values, weights=weights))
    hartung_knapp = float(np.sum(weights * (values - mean) ** 2)) / (k - 1)
    se = sqrt(max(hartung_knapp, 1) / weights.sum())
    # Higgins and Thompson's typical within-centre variance.
    precisions = 1 / variances
    typical = (k - 1) * precisions.sum() / (precisions.sum() ** 2 - np.square(precisions).sum())
    return RandomEffects(k, mean, se, tau2, float(100 * tau2 / (tau2 + typical)))


def are_sparse(observed: Floats) -> bool:
    """A centre with few events by chance gets a small weight, which adds about 0.5 to each."""
    return bool(observed.min() < MIN_EVENTS or len(observed) / 2 > MAX_BIAS * observed.sum() ** 0.5)


def are_too_sparse(events: Floats) -> bool:
    """Whether that bias exceeds one standard error, in centres too small for any usual variance.

    With 2 events in each of 200 centres, a calibrated model had a pooled intercept of 0.27.
    """
    return bool(events.mean() < FEW_EVENTS and len(events) / 2 > events.sum() ** 0.5)


def poisson_working_values(observed: Floats, expected: Floats) -> tuple[Floats, Floats]:
    """Each centre's log O/E and its variance, as a Poisson model with normal random effects has it.

    They linearise the model at its maximum likelihood. So the weights come from fitted numbers of
    events, and a centre with none needs no correction.
    """
    from scipy.optimize import minimize  # slow to import

    nodes, masses = np.polynomial.hermite_e.hermegauss(15)

    def posterior(mean: float, tau: float) -> tuple[Floats, Floats]:
        """By adaptive quadrature: each centre's points, and the logarithms of their weights."""
        tau = max(abs(tau), 1e-9)
        curvature = wrightomega(np.log(tau**2 * expected) + mean + tau**2 * observed)
        sd = (1 + curvature) ** -0.5
        u = tau * observed - curvature / tau + nodes[:, None] * sd
        ratio = mean + tau * u
        density = observed * ratio - expected * np.exp(ratio) - u**2 / 2
        return ratio, density + np.log(sd) + (np.log(masses) + nodes**2 / 2)[:, None]

    overall = np.log(observed.sum() / expected.sum())
    mean, tau = minimize(
        lambda x: -logsumexp(posterior(*x)[1], axis=0).sum(),
        [overall, 0.5],
        method="Nelder-Mead",
        bounds=[(overall - 10, overall + 10), (-_MAX_TAU, _MAX_TAU)],
        options={"xatol": 1e-8, "fatol": 1e-10},
    ).x
    ratio, weights = posterior(mean, tau)
    fitted = expected * (softmax(weights, axis=0) * np.exp(ratio)).sum(axis=0)
    return mean + (tau**2 + 1 / fitted) * (observed - fitted), 1 / fitted


def wide_prediction_interval(values: Floats, variances: Floats, level: float) -> Floats:
    """A prediction interval that allows for the uncertainty in τ², which the usual one does not.

    At the true τ², the generalised Q statistic is χ² with k - 1 degrees of freedom. Inverting it
    gives a confidence distribution for τ², over which the prediction for a new centre is mixed.
    """
    grid = _GRID * np.ptp(values) ** 2
    weights, _, squares = _fits(values, variances, grid)
    q = (weights * squares).sum(axis=1)
    tau2 = np.interp(-chdtri(len(values) - 1, _PERCENTILES), -q, grid)
    weights, means, _ = _fits(values, variances, tau2)
    sds = np.sqrt(tau2 + 1 / weights.sum(axis=1))

    def quantile(p: float) -> float:
        ends = float(np.min(means - 9 * sds)), float(np.max(means + 9 * sds))
        from scipy.optimize import brentq  # slow to import

        return float(brentq(lambda x: ndtr((x - means) / sds).mean() - p, *ends))

    return np.array([quantile((1 - level) / 2), quantile((1 + level) / 2)])


def _fits(values: Floats, variances: Floats, tau2: Floats) -> tuple[Floats, Floats, Floats]:
    """For each τ²: the weights, the weighted mean, and the squared deviations from it."""
    weights = 1 / (variances + tau2[:, None])
    means = (weights * values).sum(axis=1) / weights.sum(axis=1)
    return weights, means, np.square(values - means[:, None])


def _reml(values: Floats, variances: Floats) -> float:
    def score(tau2: float) -> float:
        [weights], _, [squares] = _fits(values, variances, np.array([tau2]))
        return float((weights**2 * (squares + 1 / weights.sum())).sum() - weights.sum())

    grid = _GRID * np.ptp(values) ** 2
    weights, _, squares = _fits(values, variances, grid)
    likelihoods = (np.log(weights) - weights * squares).sum(axis=1) - np.log(weights.sum(axis=1))
    best = int(np.argmax(likelihoods))
    low, high = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    if not score(low) > 0 > score(high):
        return float(grid[best])
    from scipy.optimize import brentq  # slow to import

    return float(brentq(score, low, high, xtol=1e-14 * high))
