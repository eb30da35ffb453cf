"""A smooth calibration curve with its pointwise confidence band.

The curve is a logistic regression of the outcome on a restricted cubic spline of the log odds of
the predicted risk (Harrell, Regression Modeling Strategies, section 2.4.5).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit, ndtri

from evalspec.core import weights
from evalspec.core.arrays import Floats, Ints, quartile_codes, renumber
from evalspec.inference.jackknife import Jackknife
from evalspec.inference.method import t_quantile

# By the minimum count of the rarer outcome: the quantiles at which the knots are placed.
_KNOTS = {
    1000: (0.025, 0.1833, 0.3417, 0.5, 0.6583, 0.8167, 0.975),
    300: (0.05, 0.275, 0.5, 0.725, 0.95),
    100: (0.05, 0.35, 0.65, 0.95),
    10: (0.1, 0.5, 0.9),
}
_MAX_ITERATIONS = 30
_MAX_CONDITION = 1e12


@dataclass(frozen=True)
class Cells:
    """Observations grouped by their log odds, so finely that the fit is that of the rows.

    Fitting to a few hundred cells takes the same time for any number of observations.
    """

    of_rows: Ints
    x: Floats
    n: Floats
    events: Floats
    # The rows' sampling weights, of which `n` and `events` are then sums.
    weight: Floats | None

    @classmethod
    def of(cls, y: Floats, x: Floats, weight: Floats | None) -> Self:
        width = min(float(x.std()) / 100, 0.02) or 1.0
        cell = renumber(((x - x.min()) / width).astype(np.intp))
        n = np.bincount(cell, weight).astype(np.float64)
        total, events = (
            np.bincount(cell, weights.times(v, weight)).astype(np.float64) for v in (x, y)
        )
        return cls(cell, total / n, n, events, weight)


@dataclass(frozen=True)
class CalibrationCurve:
    y: Floats
    cells: Cells
    # On the scale of the log odds. With two, the curve is the calibration line.
    knots: Floats
    coefficients: Floats

    @classmethod
    def fit(cls, y: Floats, risk: Floats, weight: Floats | None = None) -> Self | None:
        """Risks lie strictly between 0 and 1. None if the data cannot support a curve."""
        rarer = min(
            weights.effective_size(weights.at(weight, own), int(own.sum()))
            for own in (y == 1, y == 0)
        )
        if rarer < min(_KNOTS):
            return None
        cells = Cells.of(y, logit(risk), weight)
        line = cls._with_knots(y, cells, cells.x[[0, -1]]) if len(cells.x) > 2 else None
        if line is None:
            return None
        # Quantiles of the risks would put most knots where a rare outcome has no events, and none
        # among the high risks. Weighting by information puts them where the data fix the curve.
        for quantiles in (own for minimum, own in _KNOTS.items() if rarer >= minimum):
            knots = np.quantile(cells.x, quantiles, weights=line._weights, method="inverted_cdf")
            if len(knots := np.unique(knots)) > 2 and (curve := cls._with_knots(y, cells, knots)):
                return curve
        return None

    @classmethod
    def _with_knots(cls, y: Floats, cells: Cells, knots: Floats) -> Self | None:
        coefficients = _logistic_regression(_basis(cells.x, knots), cells)
        return None if coefficients is None else cls(y, cells, knots, coefficients)

    @property
    def _fitted(self) -> Floats:
        fitted: Floats = expit(_basis(self.cells.x, self.knots) @ self.coefficients)
        return fitted

    @property
    def _weights(self) -> Floats:
        return self.cells.n * self._fitted * (1 - self._fitted)

    def at(
        self, risks: Floats, level: float, clusterings: Sequence[Jackknife] = ()
    ) -> tuple[Floats, Floats, Floats]:
        """The observed risk and its limits, which are NaN where they cannot be estimated.

        The band is never narrower than that of independent observations. Each of several crossed
        clusterings adds what it has beyond that.
        """
        design, wanted = _basis(self.cells.x, self.knots), _basis(logit(risks), self.knots)
        information = (design.T * self._weights) @ design
        solved = np.linalg.solve(information, wanted.T)
        variance = np.sum(wanted.T * solved, axis=0)
        if self.cells.weight is not None:
            variance = self._score_variances(self.cells.weight) @ np.square(design @ solved)
        independent = ndtri((1 + level) / 2) ** 2 * variance
        square = independent.copy()
        for jackknife in clusterings:
            changes = wanted @ self._deletions(jackknife, design, information).T
            if np.isnan(changes).any():
                square += np.nan
                continue
            spreads = map(jackknife.spread, changes)
            clustered = np.array([se * t_quantile((1 + level) / 2, df) for se, df in spreads])
            square += np.maximum(clustered**2 - independent, 0)
        centre, half_width = wanted @ self.coefficients, np.sqrt(square)
        return expit(centre), expit(centre - half_width), expit(centre + half_width)

    def _score_variances(self, weight: Floats) -> Floats:
        """The middle of the sandwich variance, for each cell.

        A squared residual counts at its expected value, because where one class is scarce the
        observed ones omit its heavy weights.
        """
        cell, fitted, nearby = self.cells.of_rows, self._fitted, []
        stretch = renumber(quartile_codes(self.cells.x[cell]))
        of_cell = np.empty(len(fitted), np.intp)
        of_cell[cell] = stretch
        for own in (self.y == 0, self.y == 1):
            overall = weights.typical(weight[own])
            nearby.append(weights.typical_among(weight[own], stretch[own], 4, overall)[of_cell])
        return self._weights * (fitted * nearby[0] + (1 - fitted) * nearby[1])

    def _deletions(self, jackknife: Jackknife, design: Floats, information: Floats) -> Floats:
        """The change in the coefficients without each block of clusters, by one Newton step."""
        places = jackknife.block * len(design) + self.cells.of_rows
        weight, fitted = self.cells.weight, self._fitted
        sizes, events = (
            np.bincount(places, v, jackknife.n_draws * len(design)).reshape(-1, len(design))
            for v in (weight, weights.times(self.y, weight))
        )
        scores = (events - sizes * fitted) @ design
        outer = np.einsum("c,ci,cj->cij", fitted * (1 - fitted), design, design)
        rest = information - (sizes @ outer.reshape(len(design), -1)).reshape(-1, *outer.shape[1:])
        if jackknife.n_draws < 2 or np.linalg.cond(rest).max() > _MAX_CONDITION:
            return np.full(scores.shape, np.nan)
        return -np.linalg.solve(rest, scores[..., None])[..., 0]


def _basis(x: Floats, knots: Floats) -> Floats:
    """Cubic between the knots, and linear beyond the outer ones."""
    u, t = ((values - knots[0]) / (knots[-1] - knots[0]) for values in (x, knots))
    cubes = np.maximum(u[:, None] - t, 0) ** 3
    differences = (cubes[:, :-1] - cubes[:, -1:]) / (1 - t[:-1])
    return np.column_stack([np.ones(len(x)), u, differences[:, :-1] - differences[:, -1:]])


def _logistic_regression(design: Floats, cells: Cells) -> Floats | None:
    """None if the likelihood has no maximum, as when the risks separate the outcomes."""

    def loss(coefficients: Floats) -> float:
        linear = design @ coefficients
        return float(cells.n @ np.logaddexp(0, linear) - cells.events @ linear)

    coefficients = np.zeros(design.shape[1])
    least = loss(coefficients)
    for _ in range(_MAX_ITERATIONS):
        fitted = expit(design @ coefficients)
        information = (design.T * (cells.n * fitted * (1 - fitted))) @ design
        if np.linalg.cond(information) > _MAX_CONDITION:
            break
        step = np.linalg.solve(information, design.T @ (cells.events - cells.n * fitted))
        if np.abs(step).max() < 1e-7 * (1 + np.abs(coefficients).max()):
            return coefficients + step
        limit = least * (1 + 1e-12)
        while (least := loss(coefficients + step)) > limit:
            step /= 2
        coefficients = coefficients + step
    return None
