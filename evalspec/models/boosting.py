"""Histogram-based gradient boosting in compiled code, for the squared error and the log loss.

It grows the trees that scikit-learn does. There, each split passes through Python, which takes
most of a small fit's time and keeps other threads waiting. To choose alike between equally good
splits, gradients are rounded to single precision and sums are made in the same order.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from evalspec.core.arrays import Floats, Ints
from evalspec.core.compiled import inlined, kernel
from evalspec.core.simd import INT32, operation

MAX_BINS = 255
# Quantiles are estimated from a sample of this many rows, where there are more.
MAX_BINNED_ROWS = 200_000
MIN_HESSIAN = 1e-3
# What a histogram holds for each bin. A fourth number fills the processor's vector.
_GRADIENT, _HESSIAN, _COUNT = range(3)
# What is kept of a leaf's best split, after the first two of those sums up to its bin.
_GAIN, _COLUMN, _BIN = range(2, 5)


class Settings(NamedTuple):
    learning_rate: float
    max_iter: int
    max_leaf_nodes: int
    max_depth: int
    min_samples_leaf: int
    l2_regularization: float
    log_loss: bool


class Trees(NamedTuple):
    # By column, the upper limit of each bin.
    limits: Floats
    baseline: float
    # By tree: a leaf, a column and a bin. The rows above that bin go to a new leaf, whose number
    # is the split's own. The first split is unused, and the leaf of one that was not made is -1.
    splits: Ints
    values: Floats

    def predict(self, x: Floats) -> Floats:
        """The linear predictor."""
        linear = np.full(len(x), self.baseline)
        _predict(_binned(np.ascontiguousarray(x.T), self.limits), self.splits, self.values, linear)
        return linear


def boost(x: Floats, y: Floats, baseline: float, settings: Settings, seed: int | None) -> Trees:
    columns = sample = np.ascontiguousarray(x.T)
    if len(y) > MAX_BINNED_ROWS:
        own_seed = np.random.RandomState(seed).randint(2**32 - 1, dtype=np.uint64)
        sample = columns.take(np.random.RandomState(own_seed).choice(len(y), MAX_BINNED_ROWS), 1)
    limits = np.array([_limits(np.sort(column)) for column in sample])
    offsets = np.append(0, np.cumsum(np.isfinite(limits).sum(axis=1) + 1)).astype(np.uint64)
    shape = settings.max_iter, min(settings.max_leaf_nodes, len(y) // settings.min_samples_leaf + 1)
    splits, values = np.full((*shape, 3), -1), np.zeros(shape)
    by_column, linear = _binned(columns, limits), np.full(len(y), baseline)
    _boost(by_column, by_column.T.copy(), offsets, y, linear, settings, splits, values)
    return Trees(limits, baseline, splits, values)


def _limits(ordered: Floats) -> Floats:
    """Midway between the distinct values, or at their quantiles. Infinity fills the rest."""
    distinct = ordered[np.append(True, ordered[1:] > ordered[:-1])]
    if len(distinct) <= MAX_BINS:
        found = (distinct[:-1] + distinct[1:]) / 2
    else:
        percents = np.linspace(0, 100, MAX_BINS + 1)[1:-1]
        found = np.unique(np.percentile(ordered, percents, method="averaged_inverted_cdf"))
    return np.append(found, np.full(MAX_BINS - len(found), np.inf))


@kernel
def _binned(columns: Floats, limits: Floats) -> Ints:
    bins = np.empty(columns.shape, np.uint8)
    for column in range(len(columns)):
        for row in range(columns.shape[1]):
            # A binary search without branches.
            below = np.uint64(0)
            for power in range(7, -1, -1):
                last = below + np.uint64((1 << power) - 1)
                below += np.uint64((limits[column, last] < columns[column, row]) << power)
            bins[column, row] = below
    return bins


@kernel
def _predict(by_column: Ints, splits: Ints, values: Floats, linear: Floats) -> None:
    rows, spans = np.empty((2, len(linear)), np.uint32), np.empty((values.shape[1], 2), np.intp)
    for tree in range(len(splits)):
        _plant(rows, spans)
        for new in range(1, len(spans)):
            if splits[tree, new, 0] >= 0:
                _divide(by_column, splits[tree], new, rows, spans)
        _add_leaves(values[tree], rows, spans, linear)


@kernel
def _plant(rows: Ints, spans: Ints) -> None:
    """A leaf's rows are a span of the first row of `rows`, whose second is spare."""
    for row in range(rows.shape[1]):
        rows[0, row] = row
    spans.fill(0)
    spans[0, 1] = rows.shape[1]


@kernel
def _divide(by_column: Ints, splits: Ints, new: int, rows: Ints, spans: Ints) -> None:
    """Both parts keep their order."""
    leaf, bins, last = splits[new, 0], by_column[splits[new, 1]], splits[new, 2]
    start, end = spans[leaf, 0], spans[leaf, 1]
    own, spare, n_low, n_high = rows[0, start:end], rows[1], np.uint64(0), np.uint64(0)
    for place in range(len(own)):
        own[n_low] = spare[n_high] = row = own[place]
        is_high = bins[row] > last
        n_low, n_high = n_low + np.uint64(not is_high), n_high + np.uint64(is_high)
    for moved in range(n_high):
        own[n_low + moved] = spare[moved]
    spans[leaf, 1] = spans[new, 0] = start + int(n_low)
    spans[new, 1] = end


@kernel
def _add_leaves(values: Floats, rows: Ints, spans: Ints, linear: Floats) -> None:
    for leaf in range(len(values)):
        value = values[leaf]
        for row in rows[0, spans[leaf, 0] : spans[leaf, 1]]:
            linear[row] += value


@kernel
def _boost(
    by_column: Ints, by_row: Ints, offsets: Ints, y: Floats, linear: Floats, settings: Settings,
    splits: Ints, values: Floats,
) -> None:  # fmt: skip
    """Each tree grows by splitting the leaf that gains most."""
    n_leaves = values.shape[1]
    rows, spans = np.empty((2, len(y)), np.uint32), np.empty((n_leaves, 2), np.intp)
    derivatives: Any = np.empty((len(y), 2), np.float32)
    histograms = np.empty((n_leaves, int(offsets[-1]), 4))
    # By leaf: which histogram is its own, its depth, its sums, and its best split.
    slots, depths = np.empty(n_leaves, np.intp), np.empty(n_leaves, np.intp)
    sums, best = np.empty((n_leaves, 2)), np.empty((n_leaves, 5))
    for tree in range(len(splits)):
        _differentiate(y, linear, settings.log_loss, derivatives)
        _plant(rows, spans)
        _tabulate(by_row, offsets, derivatives, rows[0], histograms[0])
        value, slots[0], depths[0] = values[tree], 0, 0
        for k in (_GRADIENT, _HESSIAN):
            sums[0, k] = histograms[0, : offsets[1], k].sum()
        _search(histograms[0], offsets, sums[0], len(y), value[0], settings, best[0])
        for new in range(1, n_leaves):
            leaf = int(best[:new, _GAIN].argmax())
            if best[leaf, _GAIN] == 0:
                break
            split = splits[tree, new]
            split[0], split[1], split[2] = leaf, best[leaf, _COLUMN], best[leaf, _BIN]
            _divide(by_column, splits[tree], new, rows, spans)
            depths[leaf] = depths[new] = depths[leaf] + 1
            for k in (_GRADIENT, _HESSIAN):
                sums[leaf, k], sums[new, k] = best[leaf, k], sums[leaf, k] - best[leaf, k]
            for own in (leaf, new):
                value[own] = _leaf_value(sums[own, _GRADIENT], sums[own, _HESSIAN], settings)
                best[own, _GAIN] = 0
            if new + 1 == n_leaves or depths[new] == settings.max_depth:
                continue
            # The larger part's histogram is what the smaller leaves of their parent's.
            is_low = 2 * spans[leaf, 1] < spans[leaf, 0] + spans[new, 1]
            small, large = (leaf, new) if is_low else (new, leaf)
            slots[large], slots[small] = slots[leaf], new
            own_rows = rows[0, spans[small, 0] : spans[small, 1]]
            _tabulate(by_row, offsets, derivatives, own_rows, histograms[new])
            whole, part = histograms[slots[large]].ravel(), histograms[new].ravel()
            for place in range(len(whole)):
                whole[place] -= part[place]
            for own in (small, large):
                histogram, size = histograms[slots[own]], spans[own, 1] - spans[own, 0]
                _search(histogram, offsets, sums[own], size, value[own], settings, best[own])
        for number in range(n_leaves):
            value[number] *= settings.learning_rate
        _add_leaves(value, rows, spans, linear)


@kernel
def _differentiate(y: Floats, linear: Floats, log_loss: bool, derivatives: Floats) -> None:
    for row in range(len(y)):
        gradient, hessian = linear[row] - y[row], 1.0
        if log_loss:
            odds = np.exp(min(-linear[row], 300.0))
            gradient, hessian = (1 - y[row] - y[row] * odds) / (1 + odds), odds / (1 + odds) ** 2
        derivatives[row, _GRADIENT], derivatives[row, _HESSIAN] = gradient, hessian


@operation
def _add_to_bin(_: Any, histogram: Any, place: Any, gradient: Any, hessian: Any) -> Any:
    """And 1 to its count, all in one instruction."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), 4)
        data = context.make_array(histogram)(context, builder, values[0]).data
        address = builder.gep(builder.bitcast(data, vector.as_pointer()), [values[1]])
        added = vector([0, 0, 1, 0])
        for k in (_GRADIENT, _HESSIAN):
            added = builder.insert_element(added, values[2 + k], INT32(k))
        builder.store(builder.fadd(builder.load(address, align=8), added), address, align=8)

    return types.void(histogram, types.uint64, types.float64, types.float64), emit


@kernel
def _tabulate(
    by_row: Ints, offsets: Ints, derivatives: Floats, rows: Ints, histogram: Floats
) -> None:
    cells = histogram.ravel()
    for place in range(len(cells)):
        cells[place] = 0
    for row in rows:
        gradient, hessian = derivatives[row, _GRADIENT], derivatives[row, _HESSIAN]
        for column in range(by_row.shape[1]):
            _add_to_bin(histogram, offsets[column] + by_row[row, column], gradient, hessian)


@inlined
def _leaf_value(gradient: float, hessian: float, settings: Settings) -> float:
    return -gradient / (hessian + settings.l2_regularization + 1e-15)


@kernel
def _search(
    histogram: Floats, offsets: Ints, sums: Floats, size: int, value: float, settings: Settings,
    best: Floats,
) -> None:  # fmt: skip
    """Sets `best`, whose gain is 0 if the leaf cannot be split."""
    all_gradient, all_hessian, gain = sums[_GRADIENT], sums[_HESSIAN], 0.0
    fewest, most = float(settings.min_samples_leaf), float(size - settings.min_samples_leaf)
    for column in range(len(offsets) - 1 if fewest <= most else 0):
        gradient = hessian = count = 0.0
        for place in range(offsets[column], offsets[column + 1]):
            gradient += histogram[place, _GRADIENT]
            hessian += histogram[place, _HESSIAN]
            count += histogram[place, _COUNT]
            if count > most or all_hessian - hessian < MIN_HESSIAN:
                break
            if count < fewest or hessian < MIN_HESSIAN:
                continue
            rest = all_gradient - gradient
            own = all_gradient * value - gradient * _leaf_value(gradient, hessian, settings)
            own -= rest * _leaf_value(rest, all_hessian - hessian, settings)
            if own > gain:
                gain, best[_COLUMN], best[_BIN] = own, column, place - offsets[column]
                best[_GRADIENT], best[_HESSIAN] = gradient, hessian
    best[_GAIN] = gain
