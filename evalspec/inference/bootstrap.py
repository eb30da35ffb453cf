"""The percentile bootstrap over units."""

from collections.abc import Mapping, Sequence

import numpy as np

from evalspec.arrays import Floats, Ints
from evalspec.compiled import kernel
from evalspec.inference.links import Link
from evalspec.inference.method import ByModelAndMetric, Interval, Replicates, Resamples, resample
from evalspec.inference.sample import Sample, Settings
from evalspec.metrics.counts import LANES, Counts, empty_counts
from evalspec.metrics.metric import Metric
from evalspec.seeds import derive_seed


def draws(slot: Ints, bounds: Ints, settings: Settings) -> Resamples:
    """The slots between each two `bounds` are a stratum."""
    n = int(bounds[-1])

    def batch(first: int) -> Counts:
        seeds = np.random.SeedSequence(derive_seed(settings.seed, "bootstrap", first))
        counts = empty_counts(n)
        _draw(seeds.generate_state(LANES, np.uint64), bounds, counts)
        return counts

    return Resamples(slot, n, settings.resamples, batch)


@kernel
def _draw(seeds: Ints, bounds: Ints, counts: Counts) -> None:
    """In each lane, draw with replacement from each stratum as many slots as it has."""
    half, low_half = np.uint64(32), np.uint64(0xFFFFFFFF)
    # Tallied lane by lane, so that the scattered writes stay in the cache.
    tallies = np.zeros((LANES, len(counts)), np.uint8)
    words = np.empty(256, np.uint64)
    for lane in range(LANES):
        state = seeds[lane]
        for stratum in range(len(bounds) - 1):
            tally = tallies[lane, bounds[stratum] : bounds[stratum + 1]]
            size = np.uint64(len(tally))
            for done in range(0, len(tally), 2 * len(words)):
                # SplitMix64, which vectorises where NumPy's generators cannot.
                for index in range(len(words)):
                    state += np.uint64(0x9E3779B97F4A7C15)
                    word = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
                    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
                    word ^= word >> np.uint64(31)
                    # Each half of the word picks one slot.
                    words[index] = ((word >> half) * size & ~low_half) | (
                        (word & low_half) * size >> half
                    )
                picks = words.view(np.uint32)
                for index in range(min(len(picks), len(tally) - done)):
                    tally[picks[index]] += 1
    for slot in range(len(counts)):
        for lane in range(LANES):
            counts[slot, lane] = tallies[lane, slot]


class Bootstrap:
    def __init__(self, sample: Sample, settings: Settings, stratified: bool) -> None:
        self.sample, self.settings = sample, settings
        self.stratified = stratified and sample.binary and sample.units_are_rows

    def replicate(
        self, scores: Mapping[str, Floats], metrics: Sequence[Metric]
    ) -> ByModelAndMetric:
        return resample(self.sample, scores, metrics, self.resamples(), self.settings.jobs)

    def resamples(self) -> Resamples:
        slot, n = self.sample.unit, self.sample.n_units
        bounds = np.array([0, n])
        if self.stratified:
            positive = self.sample.y == 1
            n_negative = n - int(positive.sum())
            slot = np.where(positive, n_negative + np.cumsum(positive), np.cumsum(~positive)) - 1
            bounds = np.array([0, n_negative, n])
        return draws(slot, bounds, self.settings)

    def interval(self, replicates: Replicates, link: Link, metric: Metric) -> Interval:
        total = len(replicates.draws)
        defined = replicates.draws[~np.isnan(replicates.draws)]
        note = None
        if len(defined) < total:
            note = (
                f"{total - len(defined):,} of {total:,} resamples were dropped, "
                "as the metric is undefined in them."
            )
        tail = (1 - self.settings.level) / 2
        if len(defined) < total / 2:
            return Interval(note=f"No interval: {note}")
        low, high = np.quantile(defined, [tail, 1 - tail])
        if low == high:
            return Interval(note="No interval: nearly all resamples give the same value.")
        se = float(defined.std(ddof=1)) * link.slope(replicates.value)
        return Interval(float(low), float(high), se, self.sample.n_units - 1, note)
