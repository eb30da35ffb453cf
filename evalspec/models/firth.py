"""Firth's penalised logistic regression (Firth 1993; Heinze and Schemper 2002)."""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import expit, log_expit

from evalspec.arrays import Floats
from evalspec.metrics.newton import fit_lines
from evalspec.models.separation import orthonormalising

MAX_STEPS = 500


def fit_firth(x: Floats, y: Floats, weights: Floats, intercept: bool) -> tuple[Floats, float]:
    """The coefficients and the intercept.

    The penalty draws risks towards one half, so the intercept is then estimated again without it
    (Puhr et al. 2017).
    """
    design = np.column_stack([x - x.mean(axis=0), np.ones(len(x))]) if intercept else x
    basis = orthonormalising(design)
    coefficients = (basis @ _maximise(design @ basis, y, weights))[: x.shape[1]]
    if not intercept:
        return coefficients, 0.0
    offset, events = x @ coefficients, np.array([weights @ y])
    start = -float(offset.mean())
    level = fit_lines(offset, weights[None], events, np.zeros(1), start, 1.0, False)[0, 0]
    return coefficients, float(level)


def _maximise(design: Floats, y: Floats, weights: Floats) -> Floats:
    def evaluate(beta: Floats) -> tuple[float, Floats, Floats]:
        """The penalised log likelihood, the risks and the leverages."""
        linear = design @ beta
        scaled = design * np.sqrt(weights * expit(linear) * expit(-linear))[:, None]
        root = np.linalg.cholesky(scaled.T @ scaled)
        likelihood = weights @ log_expit(np.where(y == 1, linear, -linear))
        leverage = np.square(solve_triangular(root, scaled.T, lower=True)).sum(axis=0)
        return float(likelihood + np.log(np.diag(root)).sum()), expit(linear), leverage

    beta = np.zeros(design.shape[1])
    best, p, leverage = evaluate(beta)
    for _ in range(MAX_STEPS):
        # Each row counts as itself, plus half its leverage as an event and half as a non-event.
        score = design.T @ (weights * (y - p) + leverage * (0.5 - p))
        information = design.T @ (design * ((weights + leverage) * p * (1 - p))[:, None])
        step = np.linalg.solve(information, score)
        if (change := np.abs(design @ step).max()) < 1e-7:
            return beta
        # A step may at most double the linear predictor, which is steep under complete separation.
        step /= max(change / max(5, np.abs(design @ beta).max()), 1)
        while (trial := evaluate(beta + step))[0] < best - 1e-11 * (abs(best) + 1):
            step /= 2
        beta, (best, p, leverage) = beta + step, trial
        if np.abs(score @ step) < 1e-12:
            return beta
    raise ValueError("Firth's penalised likelihood did not converge")
