"""Whether a logistic regression has no finite maximum likelihood estimate."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from evalspec.arrays import Floats, Ints

# Beyond this many coefficients, the check would take longer than the fit, and separation is usual.
MAX_COEFFICIENTS = 3000


def dense(matrix: Any) -> Floats:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix, np.float64)


def orthonormalising(design: Any) -> Floats:
    """A matrix that turns the design into orthonormal columns, without the redundant ones."""
    gram = dense(design.T @ design)
    scale = np.sqrt(np.where(np.diag(gram) > 0, np.diag(gram), 1))
    values, vectors = np.linalg.eigh(gram / np.outer(scale, scale))
    kept = values > 1e-11 * values.max()
    transform: Floats = vectors[:, kept] / np.sqrt(values[kept]) / scale[:, None]
    return transform


def is_separated(design: Any, y: Ints, fitted: Floats) -> bool:
    """Complete or quasi-complete separation. `fitted` is each class's probability at a fit."""
    n_classes = fitted.shape[1]
    own = fitted[np.arange(len(y)), y]
    if (own > 0.5).all() or design.shape[1] * (n_classes - 1) > MAX_COEFFICIENTS:
        return True
    # Each row is contrasted with each class but its own. The data are separated if some direction
    # raises one contrast and lowers none.
    rows, other = np.nonzero(y[:, None] != np.arange(n_classes))
    signs = [1.0 * (y[rows] == k) - (other == k) for k in range(1, n_classes)]
    blocks = [sparse.diags_array(sign) @ design[rows] for sign in signs]
    contrasts = sparse.hstack(blocks, "csr") if sparse.issparse(design) else np.hstack(blocks)
    if _overlap_is_proven(contrasts, fitted[rows, other]):
        return False
    # By Stiemke's lemma, there is no such direction if and only if positive weights balance the
    # contrasts.
    balanced = linprog(
        np.zeros(len(rows)), A_eq=contrasts.T, b_eq=np.zeros(contrasts.shape[1]), bounds=(1, None)
    )
    return not balanced.success


def _overlap_is_proven(contrasts: Any, residuals: Floats) -> bool:
    """A fit's residuals nearly balance the contrasts. One least-squares step makes it exact."""
    weights, basis = np.maximum(residuals, 1e-7), orthonormalising(contrasts)
    information = basis.T @ dense(contrasts.T @ (sparse.diags_array(weights) @ contrasts)) @ basis
    step = basis @ np.linalg.lstsq(information, basis.T @ (contrasts.T @ weights))[0]
    # The balancing weights are weights × (1 − contrasts @ step). The margin is for rounding.
    return bool((contrasts @ step).max() < 0.5)
