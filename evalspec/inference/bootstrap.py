"""The percentile bootstrap over clusters."""

from collections.abc import Mapping, Sequence
from math import sqrt

import numpy as np
from scipy.special import ndtr

from evalspec.core.arrays import Floats, Ints
from evalspec.core.compiled import kernel
from evalspec.core.messages import COUNT, counted, prefixed
from evalspec.core.seeds import derive_seed
from evalspec.inference.links import Link
from evalspec.inference.method import (
    NO_VARIATION,
    ByModelAndMetric,
    Interval,
    Replicates,
    Resamples,
    resample,
    t_quantile,
)
from evalspec.inference.sample import Sample, Settings
from evalspec.metrics.counts import LANES, Counts, empty_counts
from evalspec.metrics.metric import Metric


def draws(block: Ints, settings: Settings) -> Resamples:
    n = int(block.max()) + 1

    def batch(first: int) -> Counts:
        seeds = np.random.SeedSequence(derive_seed(settings.seed, "bootstrap", first))
        counts = empty_counts(n)
        _draw(seeds.generate_state(LANES, np.uint64), counts)
        return counts

    return Resamples(block, n, settings.resamples, batch)


@kernel
def _draw(seeds: Ints, counts: Counts) -> None:
    """In each lane, draw with replacement as many blocks as there are."""
    half, low_half = np.uint64(32), np.uint64(0xFFFFFFFF)
    # Tallied lane by lane, so that the scattered writes stay in the cache.
    tallies = np.zeros((LANES, len(counts)), np.uint8)
    words = np.empty(256, np.uint64)
    for lane in range(LANES):
        state, tally, size = seeds[lane], tallies[lane], np.uint64(len(counts))
        for done in range(0, len(tally), 2 * len(words)):
            # SplitMix64, which vectorises where NumPy's generators cannot.
            for index in range(len(words)):
                state += np.uint64(0x9E3779B97F4A7C15)
                word = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
                word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
                word ^= word >> np.uint64(31)
                # Each half of the word picks one block.
                words[index] = ((word >> half) * size & ~low_half) | (
                    (word & low_half) * size >> half
                )
            picks = words.view(np.uint32)
            for index in range(min(len(picks), len(tally) - done)):
                tally[picks[index]] += 1
    for block in range(len(counts)):
        for lane in range(LANES):
            counts[block, lane] = tallies[lane, block]


class Bootstrap:
    """Resamples are not stratified by class, because the prevalence is itself an estimate."""

    def __init__(self, sample: Sample, settings: Settings) -> None:
        self.sample, self.settings, self.n_draws = sample, settings, settings.resamples

    def replicate(
        self, scores: Mapping[str, Floats], metrics: Sequence[Metric]
    ) -> ByModelAndMetric:
        resamples = draws(self.sample.cluster, self.settings)
        return resample(self.sample, scores, metrics, resamples, self.settings.jobs)

    def spread(self, draws: Floats) -> tuple[float, float]:
        return bootstrap_spread(draws, self.sample)

    def interval(self, replicates: Replicates, link: Link, metric: Metric) -> Interval:
        total = len(replicates.draws)
        defined = replicates.draws[~np.isnan(replicates.draws)]
        dropped = counted(
            f"the metric is undefined in {COUNT} of {COUNT} resamples.", total - len(defined), total
        )
        if len(defined) < total / 2:
            return Interval(note=prefixed("There is no confidence interval, because ", dropped))
        # With few clusters, plain percentiles are too narrow. These are Hesterberg's (2015).
        se, df = self.spread(defined)
        z = t_quantile((1 + self.settings.level) / 2, df) * _correction(self.sample)
        low, high = np.quantile(defined, [ndtr(-z), ndtr(z)])
        if metric.squared and link.lowest == 0:
            # No resample of a square is below zero, so its percentiles would always exclude zero.
            root = link.forward(replicates.value) - z * link.forward(defined).std(ddof=1)
            low = min(low, link.back(root))
        if low == high:
            return Interval(note=NO_VARIATION)
        left_out = prefixed("Some resamples were left out, because ", dropped)
        note = left_out if len(defined) < total else None
        return Interval(float(low), float(high), se * link.slope(replicates.value), df, note)


def bootstrap_spread(draws: Floats, sample: Sample) -> tuple[float, float]:
    """With few clusters a bootstrap varies too little, and its own spread is uncertain."""
    se = float(draws[~np.isnan(draws)].std(ddof=1)) * _correction(sample)
    return se, (max(sample.n_effective, 2) + 1) / 2


def _correction(sample: Sample) -> float:
    clusters = max(sample.n_effective, 2)
    return sqrt(clusters / (clusters - 1))
