"""ECE and ICI: sums of absolute differences between observed and predicted risk.

Sampling error inflates such a sum, so it cannot be resampled directly. Each comes instead with its
`noise`: the centred contribution of each resampling block to each signed difference.
"""

from typing import NamedTuple

import numpy as np

from evalspec.core import weights
from evalspec.core.arrays import Floats, Ints
from evalspec.core.compiled import kernel
from evalspec.core.sorting import bins_of
from evalspec.metrics.metric import Metric

SPAN = 2 / 3
# The smoother is computed at knots about this proportion of the range apart, and is linear between.
KNOT_SPACING = 0.01


class Miscalibration(NamedTuple):
    value: float
    differences: Floats
    noise: Floats


def measure(
    metric: Metric, y: Floats, p: Floats, block: Ints, weight: Floats | None = None
) -> Miscalibration:
    if p.ndim == 2:
        each = [measure(metric, 1.0 * (y == k), p[:, int(k)], block, weight) for k in np.unique(y)]
        noise = np.hstack([part.noise for part in each]) / len(each)
        differences = np.concatenate([part.differences for part in each]) / len(each)
        return Miscalibration(float(np.mean([part.value for part in each])), differences, noise)
    if metric.kind == "ece":
        return _ece(metric, y, p, block, weight)
    return _ici(y, p, block, weights.or_ones(weight, len(y)))


def risk_bins(metric: Metric, p: Floats, weight: Floats | None = None) -> Ints:
    """A bin holds its upper edge, so tied risks are never separated."""
    edges: Floats = np.arange(1, metric.bins) / metric.bins
    if metric.binning == "mass":
        edges = weights.quantiles(p, edges, weight)
    return bins_of(edges, p)


def _ece(
    metric: Metric, y: Floats, p: Floats, block: Ints, weight: Floats | None
) -> Miscalibration:
    sizes = np.bincount(block, weight)
    cells = block.astype(np.intp) * metric.bins + risk_bins(metric, p, weight)
    residuals = np.bincount(cells, weights.times(y - p, weight), len(sizes) * metric.bins)
    differences = residuals.reshape(-1, metric.bins) / sizes.sum()
    total = differences.sum(axis=0)
    return Miscalibration(
        float(np.abs(total).sum()), total, differences - np.outer(sizes / sizes.sum(), total)
    )


def _ici(y: Floats, p: Floats, block: Ints, weight: Floats) -> Miscalibration:
    order = np.argsort(p, kind="stable")
    x, y, block, weight = p[order], y[order], block[order].astype(np.intp), weight[order]
    knots, total = _knots(x), weight.sum()
    fitted, influence = smooth(x, y, weight, block, knots)
    differences = np.abs(np.interp(x, knots, fitted) - x)
    # Each observation's difference lies between those of the two knots around it.
    place = np.interp(x, knots, np.arange(len(knots)))
    lower, part = np.floor(place).astype(np.intp), place % 1
    size = len(knots) + 1
    above = part * weight
    mass = (np.bincount(lower, weight - above, size) + np.bincount(lower + 1, above, size))[:-1]
    mass, value = mass / total, float((differences * weight).sum() / total)
    # Which risks are predicted is random too. That adds a term whose sign is never in doubt,
    # which any large positive error stands for.
    signed = np.append((fitted - knots) * mass, 1.0)
    mix = np.bincount(block, (differences - value) * weight) / total
    return Miscalibration(value, signed, np.column_stack([influence.T * mass, mix]))


def smooth(
    x: Floats, y: Floats, weight: Floats, block: Ints, knots: Floats
) -> tuple[Floats, Floats]:
    """The lowess at the knots, and each block's influence on it. `x` is sorted."""
    return _lowess(x, y, weight, block, int(block.max()) + 1, knots, _half_widths(x, weight, knots))


def _knots(x: Floats) -> Floats:
    knots, spacing = [x[0]], KNOT_SPACING * (x[-1] - x[0])
    while knots[-1] < x[-1]:
        next_value, beyond = np.searchsorted(x, [knots[-1], knots[-1] + spacing], side="right")
        knots.append(x[max(next_value, beyond - 1)])
    return np.array(knots)


def _half_widths(x: Floats, weight: Floats, knots: Floats) -> Floats:
    """The least distance from each knot within which the span's part of the total weight lies."""
    through = np.cumsum(weight)
    needed = min(max(int(SPAN * through[-1] + 1e-7), 2), through[-1])
    # The last observation of the shortest window that starts at each.
    last = np.searchsorted(through, (through - weight + needed) * (1 - weights.ROUNDING))
    ends = x[last[last < len(x)]]
    crossing = np.searchsorted(x[: len(ends)] + ends, 2 * knots)
    either = np.clip([crossing - 1, crossing], 0, len(ends) - 1)
    half_widths: Floats = np.maximum(knots - x[either], ends[either] - knots).min(axis=0)
    return half_widths


@kernel
def _lowess(
    x: Floats,
    y: Floats,
    sampling: Floats,
    block: Ints,
    n_blocks: int,
    knots: Floats,
    half_widths: Floats,
) -> tuple[Floats, Floats]:
    """Cleveland's local lines at the knots, and what each block's residuals add to them."""
    fitted, influence = np.empty(len(knots)), np.zeros((len(knots), n_blocks))
    local = np.empty(len(x))
    for index, knot in enumerate(knots):
        half_width = half_widths[index]
        left = np.searchsorted(x, knot - half_width)
        end = np.searchsorted(x, knot + 0.999 * half_width, side="right")
        total = sum_d = sum_dd = sum_y = sum_dy = 0.0
        for row in range(left, end):
            d = x[row] - knot
            distance = abs(d) / half_width if half_width > 0 else 0.0
            weight = 1.0 if distance <= 0.001 else (1 - distance**3) ** 3 * (distance <= 0.999)
            weight = local[row] = weight * sampling[row]
            total += weight
            sum_d += weight * d
            sum_dd += weight * d * d
            sum_y += weight * y[row]
            sum_dy += weight * d * y[row]
        mean_d, mean_y = sum_d / total, sum_y / total
        variance = sum_dd / total - mean_d**2
        # Where the neighbours barely differ, their mean stands for the line.
        inverse = 1 / variance if variance > (0.001 * (x[-1] - x[0])) ** 2 else 0.0
        slope = (sum_dy / total - mean_d * mean_y) * inverse
        fitted[index] = mean_y - slope * mean_d
        for row in range(left, end):
            d = x[row] - knot - mean_d
            leverage = local[row] / total * (1 - mean_d * d * inverse)
            influence[index, block[row]] += leverage * (y[row] - mean_y - slope * d)
    return fitted, influence
