"""A metric that a user's `f(y_true, y_score)` computes.

What the function reads decides how folds are combined and what a permutation test may rescale, so
`bind` finds it out by calling the function on simulated data. The study's own data play no part.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from inspect import signature
from math import isclose, isfinite, isnan, nan
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalspec.core.arrays import Floats, Ints, renumber
from evalspec.core.errors import EvalspecError, Key, error
from evalspec.core.plugins import UserCode, user_errors
from evalspec.core.weights import at, or_ones
from evalspec.metrics import confusion
from evalspec.metrics.counts import LANES, Counts, Scored, Statistic, together
from evalspec.metrics.metric import Metric, Range, Reads, Uninformative
from evalspec.metrics.registry import Better, UserFunction

PROBE_SIZE = 600
# The outcome and the predicted class of TP, FP, FN and TN.
_CELLS = [[1, 0, 1, 0], [1, 1, 0, 0]]
_INPUTS: dict[Reads, str] = {
    "order": "scores",
    "shape": "scores",
    "value": "predictions as given",
    "probability": "predicted probabilities",
    "class": "predicted classes",
}
_lock, _filters, _calling = Lock(), ExitStack(), [0]


@contextmanager
def _quiet() -> Iterator[None]:
    """A warning would repeat for every resample. Filters are global, so threads share one."""
    with _lock:
        if not _calling[0]:
            _filters.enter_context(warnings.catch_warnings(action="ignore"))
        _calling[0] += 1
    try:
        yield
    finally:
        with _lock:
            _calling[0] -= 1
            if not _calling[0]:
                _filters.close()


@dataclass(frozen=True)
class Adapter:
    """Calls the function, and checks what it returns."""

    code: UserCode | Callable[..., Any]
    name: str
    key: Key
    bounds: Range
    # The outcome is passed as integers.
    has_classes: bool
    # The study has sampling weights, which are passed as `sample_weight`.
    weighted: bool = False
    _by_cells: dict[tuple[int, ...], float] = field(default_factory=dict, init=False)

    @property
    def function(self) -> Any:
        return self.code.load() if isinstance(self.code, UserCode) else self.code

    def unchecked(
        self, y: NDArray[Any], prediction: NDArray[Any], weight: Floats | None = None
    ) -> float:
        given = {"sample_weight": or_ones(weight, len(y))} if self.weighted else {}
        with user_errors(f"the metric {self.name}", self.key):
            found = self.function(
                y.astype(np.intp if self.has_classes else float), prediction, **given
            )
            # SciPy's tests return the statistic together with a p-value.
            value = np.asarray(getattr(found, "statistic", found))
        if value.size != 1 or value.dtype.kind not in "fiu":
            what = "None" if found is None else f"a value of type {type(found).__name__}"
            message = f"the metric {self.name} returned {what}. It must return a single number."
            raise error(message, self.key)
        return float(value.item())

    def __call__(
        self, y: NDArray[Any], prediction: NDArray[Any], weight: Floats | None = None
    ) -> float:
        """NaN where the metric is undefined."""
        try:
            value = self.unchecked(y, prediction, weight) if len(y) else nan
        except EvalspecError as failure:
            # Many functions reject a constant input, which a subgroup or a resample may be.
            degenerate = len(y) < 3 or np.ptp(y) == 0 or np.ptp(prediction) == 0
            if degenerate and isinstance(failure.__cause__, ValueError | ArithmeticError):
                return nan
            raise
        low, high = self.bounds
        if not isfinite(value):
            return nan
        if not low - 1e-9 <= value <= high + 1e-9:
            message = f"the metric {self.name} returned {value:g}, which is outside its range"
            raise error(f"{message} of {low:g} to {high:g}. Correct it, or `range`.", self.key)
        # Rounding error must not move a perfect value off its bound.
        at_bound = (bound for bound in self.bounds if isclose(value, bound, rel_tol=1e-13))
        return next(at_bound, min(max(value, low), high))

    def of_cells(self, *cells: float) -> float:
        """From TP, FP, FN and TN. Fractional counts, as refits have, are interpolated."""
        if isnan(sum(cells)):
            return nan
        if self.weighted:
            weight = np.array(cells)
            y, prediction = np.array(_CELLS)[:, weight > 0]
            with _quiet():
                return self(y, prediction, weight[weight > 0])
        whole = [round(cell) for cell in cells]
        value = centre = self._of_counts(*whole)
        for index, part in enumerate(np.subtract(cells, whole)):
            if abs(part) > 1e-9:
                beside = [n + int(np.sign(part)) * (k == index) for k, n in enumerate(whole)]
                value += abs(part) * (self._of_counts(*beside) - centre)
        return value

    def _of_counts(self, *cells: int) -> float:
        # Many resamples have the same confusion matrix.
        if cells not in self._by_cells:
            with _quiet():
                self._by_cells[cells] = self(*np.repeat(_CELLS, cells, axis=1))
        return self._by_cells[cells]


def prepare(metrics: Sequence[Metric], data: Scored) -> Statistic:
    if metrics[0].reads == "class" and data.score.ndim == 1:
        return confusion.prepare(metrics, data)
    # Sorting is the main cost of most metrics, and is much faster for sorted input. Ties are in a
    # fixed random order, which neither the order of the rows nor their outcomes decide.
    score = data.score.reshape(len(data.y), -1)
    order = np.lexsort((data.block, data.y, *score.T))
    order = order[np.random.default_rng(0).permutation(len(order))]
    data = data.take(order[np.argsort(score[order, 0], kind="stable")])
    return together([_statistic(metric, data) for metric in metrics])


def _statistic(metric: Metric, data: Scored) -> Statistic:
    adapter: Adapter = metric.function
    y, prediction = data.y, data.score.argmax(axis=1) if metric.reads == "class" else data.score
    blocks, block = np.flatnonzero(np.bincount(data.block)), renumber(data.block)

    def of_resample(block_counts: Ints) -> tuple[float, float]:
        rows = np.repeat(np.arange(len(y)), block_counts[block])
        own, weight = y[rows], at(data.weight, rows)
        informative = (len(own) if weight is None else weight.sum()) * int(
            len(own) > 0 and own.min() < own.max()
        )
        if metric.by_fold and not informative:
            return nan, 0
        return adapter(own, prediction[rows], weight), informative

    # Most deletions leave a given fold or group as it is, and the function is then called once.
    unchanged, kept = bytes([1]) * len(blocks), dict[bytes, tuple[float, float]]()

    def statistic(counts: Counts) -> dict[str, Floats]:
        found, results = dict(kept), np.empty((2, LANES))
        with _quiet():
            for replicate, block_counts in enumerate(np.ascontiguousarray(counts[blocks].T)):
                if (key := block_counts.tobytes()) not in found:
                    found[key] = of_resample(block_counts)
                results[:, replicate] = found[key]
        if unchanged in found:
            kept[unchanged] = found[unchanged]
        return {metric.name: results[0], "informative_rows": results[1]}

    return statistic


def bind(
    metric: Metric,
    n_classes: int,
    folder: Path = Path(),
    converted: bool = False,
    weighted: bool = False,
    needs_direction: bool = True,
) -> Metric:
    """Load a plug-in's function, and infer what was not declared. Other metrics are unchanged.

    `n_classes` is 0 for a continuous outcome. `converted` says that some model's probabilities
    differ from its scores, so a function that accepts both is given the probabilities.
    """
    declared = metric.function
    if not isinstance(declared, UserFunction):
        return metric
    code, key = declared.code, declared.key
    code = UserCode.read(code, folder, key) if isinstance(code, str) else code
    adapter = Adapter(code, metric.kind, key, metric.bounds, n_classes > 0, weighted)
    if not callable(adapter.function):
        raise error(f"the metric {metric.kind} is not a function. Name one.", key)
    if weighted and not _takes_weights(adapter.function):
        raise error(f"{_unweighted(metric)} has no argument `sample_weight`. Add one.", key)
    with _quiet():
        probe = _Probe(adapter, n_classes)
        reads = probe.reads(declared, converted)
        joint = probe.joint(reads) if n_classes > 2 else None
        if joint:
            reads, good, poor = "class" if reads == "class" else "probability", *joint
        else:
            good, poor = probe.values(reads)
    if isnan(good):
        raise probe.failure or error(
            f"the metric {metric.kind} returned no finite number for simulated {_INPUTS[reads]}. "
            "Correct it, or set `reads`.",
            key,
        )
    if weighted and (fault := probe.misuse_of_weights(reads)):
        raise error(f"{_unweighted(metric)} {fault}", key)
    best = declared.better
    if best is None:
        with _quiet():
            best = probe.best(good, poor, None if joint else reads)
    if best is None and needs_direction:
        raise error(
            f"the metric {metric.kind} has no direction that simulated predictions could show. "
            "Set `better` to higher, lower, or its ideal value.",
            key,
        )
    classes = ", for each class against the rest" * (n_classes > 2 and not joint)
    return replace(
        metric,
        function=adapter,
        reads=reads,
        best="higher" if best is None else best,
        joint=bool(joint),
        chance=_chance(reads, bool(joint)) if metric.chance is None else metric.chance,
        # A loss is a mean of terms that have a heavy tail, as are the built-in ones.
        skewed=metric.link == "log" and good < poor and reads in ("value", "probability"),
        formula=f"{metric.formula}, applied to the {_INPUTS[reads]}{classes}",
    )


def _takes_weights(function: Any) -> bool:
    try:
        parameters = signature(function).parameters
    except ValueError:
        return False
    return "sample_weight" in parameters or any(
        p.kind is p.VAR_KEYWORD for p in parameters.values()
    )


def _unweighted(metric: Metric) -> str:
    return f"the metric {metric.kind} cannot take sampling weights, because its function"


def _chance(reads: Reads, joint: bool) -> Uninformative | None:
    """A constant score would not show the chance level of a function that breaks ties."""
    if reads == "class":
        return None if joint else "random"
    return "mean" if reads in ("value", "probability") else None


class _Probe:
    """Simulated outcomes, with a good and an uninformative prediction."""

    def __init__(self, adapter: Adapter, n_classes: int) -> None:
        self.adapter, self.n_classes = adapter, n_classes
        self.failure: EvalspecError | None = None
        self.random = np.random.default_rng(0)
        signal, noise = self.random.normal(size=(2, PROBE_SIZE))
        if n_classes:
            self.good = 1 / (1 + np.exp(-2 * signal))
            self.y = 1.0 * (self.random.random(PROBE_SIZE) < self.good)
        else:
            # Positive, since some functions take logarithms.
            self.y, self.good = np.exp((signal + noise / 2) / 2), np.exp(signal / 2)
        self.poor = self.random.permutation(self.good)

    def value(
        self, prediction: NDArray[Any], y: NDArray[Any] | None = None, weight: Floats | None = None
    ) -> float:
        try:
            value = self.adapter.unchecked(self.y if y is None else y, prediction.copy(), weight)
        except EvalspecError as failure:
            self.failure = self.failure or failure
            return nan
        return value if isfinite(value) else nan

    def values(self, reads: Reads) -> tuple[float, float]:
        good, poor = ((p > 0.5) * 1 if reads == "class" else p for p in (self.good, self.poor))
        return self.value(good), self.value(poor)

    def best(self, good: float, poor: float, reads: Reads | None) -> Better | None:
        """None if it cannot be told. A measure of calibration errs to both sides of its ideal."""
        is_blind = isclose(good, poor, rel_tol=1e-9, abs_tol=1e-12)
        direction: Better | None = None if is_blind else "lower" if good < poor else "higher"
        if reads not in ("value", "probability") or isnan(perfect := self.value(self.y)):
            return direction
        raised = np.sqrt(self.good) if self.n_classes else 2 * self.good
        wrong = (self.good / 2, raised, (self.good + self.good.mean()) / 2)
        errors = np.array([good, poor, *map(self.value, wrong)]) - perfect
        above, below = np.nanmax(errors, initial=0), -np.nanmin(errors, initial=0)
        if min(above, below) < max(above, below) / 10:
            return "lower" if above > below else "higher"
        # Any other value of a perfect prediction probably depends on the data.
        return next((ideal for ideal in (0.0, 1.0) if abs(perfect - ideal) < 1e-9), None)

    def misuse_of_weights(self, reads: Reads) -> str | None:
        prediction = (self.good > 0.5) * 1 if reads == "class" else self.good
        weight = self.random.integers(1, 10, PROBE_SIZE).astype(np.float64)
        with _quiet():
            equal, given, scaled = (
                self.value(prediction, None, w) for w in (None, weight, 8 * weight)
            )
        if equal == given:
            return "gives the same value whatever its `sample_weight`. Use the weights in it."
        if abs(given - scaled) > 1e-6 * abs(given):
            return "depends on the scale of `sample_weight`. Divide by the sum of the weights."
        return None

    def unchanged_by(self, *changes: Callable[[Floats], Floats]) -> bool:
        return all(
            np.isclose(self.value(change(p)), self.value(p), rtol=1e-9, atol=0)
            for change in changes
            for p in (self.good, self.poor)
        )

    def reads(self, declared: UserFunction, converted: bool) -> Reads:
        if declared.reads in ("class", "probability"):
            return "class" if declared.reads == "class" else "probability"
        good, poor = self.values("value")
        # A function of classes rejects probabilities, or finds that they never equal the outcome.
        if isnan(good) or good == poor:
            of_classes = self.n_classes and not declared.reads
            return (
                "class" if of_classes and abs(np.subtract(*self.values("class"))) > 0 else "value"
            )
        if self.unchanged_by(lambda p: 7 * p - 2, lambda p: p / 9 + 3):
            return "order" if self.unchanged_by(lambda p: p**3, np.log) else "shape"
        if declared.reads or not self.n_classes:
            return "value"
        return "probability" if converted or isnan(self.value(7 * self.good - 2)) else "value"

    def joint(self, reads: Reads) -> tuple[float, float] | None:
        """The values for all classes at once, if the function accepts them."""
        y: Ints = np.arange(max(PROBE_SIZE, 2 * self.n_classes)) % self.n_classes
        good = self.random.random((len(y), self.n_classes)) + np.eye(self.n_classes)[y] / 2
        good /= good.sum(axis=1, keepdims=True)
        given = good.argmax(axis=1) if reads == "class" else good
        values = self.value(given, y), self.value(self.random.permutation(given), y)
        return None if isnan(values[0]) else values
