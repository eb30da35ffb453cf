"""The auROC and Spearman's correlation within strata, with each observation's influence on them.

Observations come in the order of their scores, and `run` numbers the runs of tied scores. Only
the loops over observations are compiled, since array expressions take seconds to compile.
"""

from typing import Any, NamedTuple

import numpy as np

from evalspec.core import weights
from evalspec.core.arrays import Floats, Ints
from evalspec.core.compiled import kernel
from evalspec.core.sorting import Ranks

_ROUNDING = 1e-16


class Influence(NamedTuple):
    value: float
    of_rows: Floats
    # Each observation's proportion of the information, which is 0 if it contributes none.
    leverage: Floats


def auroc(y: Ints, run: Ints, stratum: Ints | None, weight: Floats | None) -> Influence:
    """Less 0.5. Strata weigh positives × negatives / size."""
    cell = y.astype(np.int32) if stratum is None else 2 * stratum + y
    # Against the other class of the stratum, whose cell differs in the last bit.
    influence, totals = _signed_sums(run, cell, int(cell.max()) // 2 * 2 + 2, 1, weight)
    counts = totals.reshape(-1, 2)
    inverse = 1 / np.maximum(counts[:, 0] + counts[:, 1], 1)
    wins = sums_by(cell, len(totals), influence, weight)[1::2] * inverse
    pairs, leverage = counts[:, 0] * counts[:, 1] * inverse, np.empty(len(y))
    with np.errstate(divide="ignore", invalid="ignore"):
        value, scale = float(wins.sum() / pairs.sum()), inverse / pairs.sum()
        by_cell = (counts[:, ::-1] - pairs[:, None]) * scale[:, None]
        slope, offset = np.outer(scale, [-1, 1]), (wins * scale)[:, None] + value * by_cell
    _by_cell(cell, np.stack([slope, offset, by_cell], -1).reshape(-1, 3), influence, leverage)
    return Influence(value, weights.times(influence, weight), weights.times(leverage, weight))


@kernel
def _by_cell(cell: Ints, terms: Floats, influence: Floats, leverage: Floats) -> None:
    """Turn each observation's signed sum into its influence, and fill its leverage."""
    for row in range(len(cell)):
        influence[row] = influence[row] * terms[cell[row], 0] - terms[cell[row], 1]
        leverage[row] = terms[cell[row], 2]


def spearman(
    by_outcome: Ranks, run: Ints, fold: Ints | None, group: Ints | None, weight: Floats | None
) -> Influence:
    """The partial correlation: ranks are taken in whole folds, and centred within groups.

    To rank within groups would lower it in small ones, even if they meant nothing.
    """
    n, order = len(run), by_outcome.order.astype(np.intp)
    fold_by_outcome = None if fold is None else fold[order]

    def along(runs: Ints, folds: Ints | None, values: Floats | None) -> Floats:
        if folds is None:
            return _signed_sums_of_all(runs, values)
        return _signed_sums(runs, folds, int(folds.max()) + 1, 0, values)[0]

    def along_score(values: Floats | None) -> Floats:
        return along(run, fold, values)

    def along_outcome(values: Floats | None) -> Floats:
        found, own = np.empty(n), weights.at(values, order)
        found[order] = along(by_outcome.run, fold_by_outcome, own)
        return found

    def totals(by: Ints | None, values: Floats, times: Floats | None) -> Any:
        """For each observation, the sum of the products in its fold or group."""
        return _dot(values, times) if by is None else sums_by(by, by.max() + 1, values, times)[by]

    each = weights.or_ones(weight, n)
    sizes, held = totals(fold, each, None), totals(group, each, None)
    a, b = along_score(weight), along_outcome(weight)
    for side in (a, b):
        side /= sizes
        side -= totals(group, side, weight) / held
    aa, bb = (_dot(side, weights.times(side, weight)) for side in (a, b))
    if bb < _ROUNDING:
        return Influence(np.nan, b, b)
    own = 1.0 if weight is None else weight
    leverage = np.full(n, (totals(group, b, b) > _ROUNDING) * own * (1 - own / held))
    leverage /= leverage.sum()
    if aa < _ROUNDING:
        return Influence(0.0, 0 * a, leverage)
    value, influence = _dot(a, weights.times(b, weight)) / np.sqrt(aa * bb), np.empty(n)
    _to_derivatives(a, b, aa, bb, value, influence)
    through_ranks = along_score(weights.times(a, weight))
    through_ranks += along_outcome(weights.times(b, weight))
    through_ranks += 2 * totals(fold, influence, weight)
    through_ranks /= sizes
    influence -= through_ranks
    return Influence(float(value), weights.times(influence, weight), leverage)


@kernel
def _to_derivatives(
    a: Floats, b: Floats, aa: float, bb: float, value: float, direct: Floats
) -> None:
    """Replace the centred ranks with the correlation's derivatives with respect to them.

    `direct` is filled with each observation's influence if all ranks stayed the same.
    """
    scale, slope_a, slope_b = 1 / np.sqrt(aa * bb), value / aa, value / bb
    for row in range(len(a)):
        by_a, by_b = b[row] * scale - slope_a * a[row], a[row] * scale - slope_b * b[row]
        direct[row] = (a[row] * by_a + b[row] * by_b) / 2
        a[row], b[row] = by_a, by_b


def _dot(values: Floats, times: Floats | None) -> float:
    # Not a BLAS product, whose order of summation depends on the thread count.
    return float(values.sum() if times is None else np.einsum("i,i", values, times))


@kernel
def sums_by(codes: Ints, n_codes: int, values: Floats, times: Floats | None) -> Floats:
    """A weighted bincount, which unlike NumPy's lets other threads run."""
    sums = np.zeros(n_codes)
    for row in range(len(codes)):
        sums[codes[row]] += values[row] if times is None else values[row] * times[row]
    return sums


@kernel
def _signed_sums(
    run: Ints, cell: Ints, n_cells: int, flipped: int, values: Floats | None
) -> tuple[Floats, Floats]:
    """Half the sum of `values` below each observation, less half of that above it.

    The sums are over its own cell, with the bits in `flipped` changed. The cells' totals follow.
    """
    found = np.zeros(len(run))
    for step in (1, -1):
        # Each cell's sum so far, and its sum before the last run in which it occurred.
        sums, last = np.zeros((n_cells, 2)), np.full(n_cells, -1, np.int32)
        for at in range(len(run)):
            # Unsigned, so that no time goes on looking for negative indices.
            row = np.uintp(at if step == 1 else len(run) - 1 - at)
            own, other = np.uintp(cell[row]), np.uintp(cell[row] ^ flipped)
            # An index takes the place of a branch, which ties would make unpredictable.
            found[row] += 0.5 * step * sums[other, np.uintp(last[other] == run[row])]
            sums[own, 1] = sums[own, np.uintp(last[own] == run[row])]
            sums[own, 0] += 1.0 if values is None else values[row]
            last[own] = run[row]
    return found, sums[:, 0].copy()


@kernel
def _signed_sums_of_all(run: Ints, values: Floats | None) -> Floats:
    """The same for a single cell, whose sums can stay in registers."""
    found = np.zeros(len(run))
    for step in (1, -1):
        total, before, last = 0.0, 0.0, -1
        for at in range(len(run)):
            row = np.uintp(at if step == 1 else len(run) - 1 - at)
            is_tied = np.float64(run[row] == last)
            before, last = is_tied * before + (1 - is_tied) * total, run[row]
            found[row] += 0.5 * step * before
            total += 1.0 if values is None else values[row]
    return found
