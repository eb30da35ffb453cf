"""What the jackknife, the bootstrap and DeLong's method have in common."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import stdtr, stdtrit

from evalspec.arrays import Floats, Ints
from evalspec.inference.links import Link
from evalspec.inference.sample import Sample
from evalspec.metrics.counts import LANES, Counts, all_ones
from evalspec.metrics.metric import Metric
from evalspec.threads import thread_map

# Below this many rows, starting threads costs more than they save.
THREADED_ROWS = 5_000
# A thread holds up to 400 bytes a row, so large inputs get fewer threads.
ROWS_IN_FLIGHT = 20_000_000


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

    def __sub__(self, other: "Replicates") -> "Replicates":
        return Replicates(self.value - other.value, self.draws - other.draws)

    def never_varies(self, scale: float) -> bool:
        defined = self.draws[~np.isnan(self.draws)]
        return len(defined) > 0 and bool(np.ptp(defined) <= 1e-13 * abs(scale))


@dataclass(frozen=True)
class Interval:
    low: float | None = None
    high: float | None = None
    # On the link's scale.
    se: float | None = None
    df: float = np.inf
    note: str | None = None
    # Of the value being 0, from a method that has a test of its own.
    p: float | None = None


ByModelAndMetric = dict[tuple[str, Metric], Replicates]


class Method(Protocol):
    def replicate(
        self, scores: Mapping[str, Floats], metrics: Sequence[Metric]
    ) -> ByModelAndMetric: ...

    def interval(self, replicates: Replicates, link: Link, metric: Metric) -> Interval: ...


@dataclass(frozen=True)
class Resamples:
    slot: Ints
    n_slots: int
    total: int
    # The counts of 64 resamples, from the number of the first.
    batch: Callable[[int], Counts]
    deleting: bool = False


def t_quantile(probability: float, df: float) -> float:
    return float(stdtrit(min(df, 1e12), probability))


def two_sided_p(value: float, se: float, df: float) -> float:
    return 2 * float(stdtr(min(df, 1e12), -abs(value) / se))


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
    statistics = thread_map(
        lambda score: sample.statistic(metrics, score, resamples.slot, resamples.deleting),
        list(scores.values()),
        jobs,
    )

    def evaluate(first: int | None) -> list[dict[str, Floats]]:
        counts = all_ones(resamples.n_slots) if first is None else resamples.batch(first)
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
