"""What the jackknife, the bootstrap and DeLong's method have in common."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Protocol

import numpy as np
from scipy.special import stdtr, stdtrit

from evalspec.core.arrays import Floats, Ints
from evalspec.core.threads import thread_map
from evalspec.inference.links import Link
from evalspec.inference.sample import Sample
from evalspec.metrics.counts import LANES, Counts, all_ones
from evalspec.metrics.metric import Metric

# Below this many rows, starting threads costs more than they save.
THREADED_ROWS = 5_000
# A thread holds up to 400 bytes a row, so large inputs get fewer threads.
ROWS_IN_FLIGHT = 20_000_000
# Summed over the models whose scores are held in sorted order at one time.
ROWS_PREPARED = 2_000_000
# Under censoring every thread fills its own tables. This keeps a million rows within 2 GB.
CENSORED_ROWS_IN_FLIGHT = 2_000_000
UNBOUNDED = "The confidence interval is unbounded, because one cluster or seed decides the value."
NO_VARIATION = "There is no confidence interval, because the value does not vary between resamples."


@dataclass(frozen=True)
class Replicates:
    """A value, and draws that show how it varies. Two models' draws are paired."""

    value: float
    draws: Floats
    # What noise alone would make the value, for one that noise can only raise.
    floor: float | None = None
    # Whether to swap two models' scores tests their difference.
    swappable: bool = True
    # The value from each seed, of which this is the mean.
    by_seed: Floats | None = None
    # How far a known small-sample artefact may have raised the value.
    bias: float = 0.0
    # The draws of the value's change in the refits, scaled so that their variance is what
    # training adds.
    refit_changes: Floats | None = None
    # Without refits: what training adds, as a multiple of the sampling variance.
    inflation: float = 0.0
    # See `training.fold_shifts`.
    fold_shifts: Floats | None = None
    # The refits left out half of the training data, rather than an adjacent fold.
    halved: bool = False
    # Without refits: the shift that is assumed, in standard errors.
    assumed_shift: float = 0.0

    def __add__(self, other: "Replicates") -> "Replicates":
        changes = [c for c in (self.refit_changes, other.refit_changes) if c is not None]
        shifts = [s for s in (self.fold_shifts, other.fold_shifts) if s is not None]
        return Replicates(
            self.value + other.value,
            self.draws + other.draws,
            swappable=self.swappable and other.swappable,
            bias=self.bias + other.bias,
            refit_changes=np.sum(changes, axis=0) if changes else None,
            inflation=max(self.inflation, other.inflation),
            fold_shifts=np.sum(shifts, axis=0) if shifts else None,
            halved=self.halved or other.halved,
            assumed_shift=max(self.assumed_shift, other.assumed_shift),
        )

    def __mul__(self, factor: float) -> "Replicates":
        changes = None if self.refit_changes is None else factor * self.refit_changes
        value, draws, bias = factor * self.value, factor * self.draws, factor * self.bias
        shifts = None if self.fold_shifts is None else factor * self.fold_shifts
        return replace(
            self, value=value, draws=draws, bias=bias, refit_changes=changes, fold_shifts=shifts
        )

    def __sub__(self, other: "Replicates") -> "Replicates":
        return self + other * -1

    def never_varies(self, scale: float) -> bool:
        defined = self.draws[~np.isnan(self.draws)]
        return len(defined) > 0 and bool(np.ptp(defined) <= 1e-13 * abs(scale))


def mean_of(parts: Sequence[Replicates]) -> Replicates:
    """The mean over seeds, or over outcomes, of values that share their resamples."""
    mean = sum(parts[1:], parts[0]) * (1 / len(parts))
    floors = [part.floor for part in parts if part.floor is not None]
    seeds = [part.by_seed for part in parts if part.by_seed is not None]
    return replace(
        mean,
        value=float(np.mean([part.value for part in parts])),
        floor=float(np.mean(floors)) if floors else None,
        by_seed=np.mean(seeds, axis=0) if seeds else None,
    )


@dataclass(frozen=True)
class Interval:
    low: float | None = None
    high: float | None = None
    # On the link's scale.
    se: float | None = None
    df: float = np.inf
    note: str | None = None

    def rescaled(self, value: float, link: Link, se: float, df: float, level: float) -> "Interval":
        """The interval for another standard error, with the same skew on the link's scale."""
        if self.low is None or self.high is None or not self.se:
            return self
        upper = (1 + level) / 2
        factor = t_quantile(upper, df) * se / (t_quantile(upper, self.df) * self.se)
        with np.errstate(over="ignore", divide="ignore"):
            centre, limits = link.forward(value), link.forward(np.array([self.low, self.high]))
            limits = link.back(centre + factor * (limits - centre))
        if not np.isfinite(limits).all():
            return Interval(note=UNBOUNDED)
        low, high = np.clip(limits, link.lowest, link.highest)
        return Interval(float(low), float(high), se, df, self.note)


ByModelAndMetric = dict[tuple[str, Metric], Replicates]


class Method(Protocol):
    @property
    def sample(self) -> Sample: ...

    @property
    def n_draws(self) -> int: ...

    def spread(self, draws: Floats) -> tuple[float, float]:
        """The standard error that these draws imply, and its degrees of freedom."""

    def replicate(
        self, scores: Mapping[str, Floats], metrics: Sequence[Metric]
    ) -> ByModelAndMetric: ...

    def interval(self, replicates: Replicates, link: Link, metric: Metric) -> Interval: ...


@dataclass(frozen=True)
class Resamples:
    block: Ints
    n_blocks: int
    total: int
    # The counts of 64 resamples, from the number of the first.
    batch: Callable[[int], Counts]
    deleting: bool = False

    def batches(self) -> Iterator[Counts]:
        return map(self.batch, range(0, self.total, LANES))


def t_quantile(probability: float, df: float) -> float:
    return float(stdtrit(min(df, 1e12), probability))


def two_sided_p(value: float, se: float, df: float) -> float:
    return 2 * float(stdtr(min(df, 1e12), -abs(value) / se))


def satterthwaite(terms: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """The sum of independent variances with their degrees of freedom, and those of the sum."""
    total = float(sum(variance for variance, _ in terms))
    inverse = sum((variance / total) ** 2 / df for variance, df in terms) if total else 0.0
    return total, float(1 / max(inverse, 1e-12))


def t_interval(value: float, se: float, df: float, link: Link, level: float) -> Interval:
    """A symmetric interval on the scale of the value, kept within its range."""
    half_width = t_quantile((1 + level) / 2, df) * se
    low, high = max(value - half_width, link.lowest), min(value + half_width, link.highest)
    return Interval(low, high, se * link.slope(value), df)


def thread_count(n_rows: int, jobs: int) -> int:
    return 1 if n_rows < THREADED_ROWS else max(1, min(jobs, ROWS_IN_FLIGHT // n_rows))


def resample(
    sample: Sample,
    scores: Mapping[str, Floats],
    metrics: Sequence[Metric],
    resamples: Resamples,
    jobs: int,
) -> ByModelAndMetric:
    """Every model's metrics on the same resamples."""
    jobs = thread_count(len(sample.y), jobs)
    if sample.outcome.follow_up is not None:
        jobs = min(jobs, max(CENSORED_ROWS_IN_FLIGHT // len(sample.y), 2))
    at_once = max(jobs, ROWS_PREPARED // len(sample.y))
    if resamples.deleting and len(scores) > at_once:
        # Deletions cost little to make again, so only a few models' sorted rows need be held.
        found: ByModelAndMetric = {}
        for first in range(0, len(scores), at_once):
            some = dict(islice(scores.items(), first, first + at_once))
            found |= resample(sample, some, metrics, resamples, jobs)
        return found
    statistics = thread_map(
        lambda score: sample.statistic(metrics, score, resamples.block, resamples.deleting),
        list(scores.values()),
        jobs,
    )

    def evaluate(first: int | None) -> list[dict[str, Floats]]:
        counts = all_ones(resamples.n_blocks) if first is None else resamples.batch(first)
        return [statistic(counts) for statistic in statistics]

    whole, *batches = thread_map(evaluate, [None, *range(0, resamples.total, LANES)], jobs)
    return {
        (model, metric): Replicates(
            float(whole[index][metric.name][0]),
            np.ravel([batch[index][metric.name] for batch in batches])[: resamples.total],
        )
        for index, model in enumerate(scores)
        for metric in metrics
    }
