"""Standard errors for a factorial design whose runs do not share one error variance.

The pooled variance of an analysis of variance is kept unless the residuals speak against it.
"""

import numpy as np
from scipy.special import chdtrc, fdtrc

from evalspec.core.arrays import Floats, Ints

# The tests of heterogeneity have little power in few runs, so their level is lenient.
POOLING_LEVEL = 0.2


def robust_errors(
    design: Floats, residuals: Floats, setting: Ints, seed: Ints | None, n_terms: int
) -> list[tuple[float, float] | None]:
    """For each of the first columns: a robust standard error and its degrees of freedom.

    It is None where the pooled variance can stand. `seed` is given if settings share seeds.
    """
    basis = np.linalg.qr(design)[0]
    free = np.maximum(1 - np.square(basis).sum(axis=1), 0)
    squares, df = (np.bincount(setting, w).astype(np.float64) for w in (residuals**2, free))
    sizes = np.bincount(setting)
    if sizes.min() < 2 or df.min() < 1e-6:
        return [None] * n_terms
    # In a very unbalanced design, even a difference too small to detect distorts the pooled test.
    unequal = sizes.max() >= 2 * sizes.min() or _bartlett(squares, df) < POOLING_LEVEL
    found: list[tuple[float, float] | None] = []
    for weights in np.linalg.pinv(design)[:n_terms]:
        candidates = []
        if unequal:
            # Welch's variance, with Satterthwaite's degrees of freedom.
            parts = np.bincount(setting, weights**2) * squares / df
            own_df = np.minimum(df, sizes - 1)
            candidates.append((parts.sum(), parts.sum() ** 2 / np.sum(parts**2 / own_df)))
        if seed is not None and (between := _between_seeds(weights, basis, residuals, seed)):
            variance, seed_df = between
            as_error = variance / np.square(weights).sum()
            rest_df = df.sum() - seed_df
            rest = max(squares.sum() - as_error * seed_df, 0) / max(rest_df, 1)
            p = fdtrc(seed_df, rest_df, as_error / (rest or 1e-300))
            if rest_df > 0.5 and p * n_terms < POOLING_LEVEL:
                candidates = [between]
        found.append(next(((float(np.sqrt(v)), float(d)) for v, d in candidates), None))
    return found


def _bartlett(squares: Floats, df: Floats) -> float:
    """The p-value of Bartlett's test that the settings have equal variances."""
    if squares.min() == 0:
        return 0.0
    statistic = df.sum() * np.log(squares.sum() / df.sum()) - np.sum(df * np.log(squares / df))
    correction = 1 + (np.sum(1 / df) - 1 / df.sum()) / (3 * (len(df) - 1))
    return float(chdtrc(len(df) - 1, statistic / correction))


def _between_seeds(
    weights: Floats, basis: Floats, residuals: Floats, seed: Ints
) -> tuple[float, float] | None:
    """The variance of an effect from how it differs between seeds, and its degrees of freedom."""
    projected = np.array([np.bincount(seed, weights * column) for column in basis.T])
    # The covariance of the seeds' contributions under independent errors of variance 1.
    expected = np.diag(np.bincount(seed, weights**2)) - projected.T @ projected
    if (total := np.trace(expected)) < 1e-9 * np.square(weights).sum():
        return None
    variance = np.square(np.bincount(seed, weights * residuals)).sum() / total
    return variance * np.square(weights).sum(), total**2 / np.square(expected).sum()
