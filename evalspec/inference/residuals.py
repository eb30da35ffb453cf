"""Intervals for ECE and ICI, from how far resampling moves their signed gaps.

The error of a sum of absolute gaps is at most the sum of the gaps' absolute errors. That bound is
tight for a calibrated model, and cautious for any other.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalspec.arrays import Floats
from evalspec.inference import bootstrap
from evalspec.inference.jackknife import assign_blocks
from evalspec.inference.links import Link
from evalspec.inference.method import (
    ByModelAndMetric,
    Interval,
    Replicates,
    t_quantile,
    thread_count,
)
from evalspec.inference.sample import Sample, Settings
from evalspec.metrics.counts import LANES, Counts, empty_counts
from evalspec.metrics.metric import Metric
from evalspec.metrics.miscalibration import measure
from evalspec.metrics.sums import weighted_sums
from evalspec.seeds import derive_seed
from evalspec.threads import thread_map

MOST_BLOCKS = 256
FLIPS = 256


# A gap this many standard errors from 0 keeps its sign.
CLEAR = 2.5


@dataclass(frozen=True, kw_only=True)
class Bounds(Replicates):
    """Its draws bound the value's error."""

    # The error from gaps of a clear sign, which cancels in a pair, and the most from the others.
    signed: Floats
    doubtful: Floats

    def __sub__(self, other: Replicates) -> Replicates:
        assert isinstance(other, Bounds)
        errors = np.abs(self.signed - other.signed) + self.doubtful + other.doubtful
        return Replicates(self.value - other.value, errors, swappable=False)


class ResidualBootstrap:
    def __init__(self, sample: Sample, settings: Settings) -> None:
        self.sample, self.settings = sample, settings
        block, _ = assign_blocks(sample, replace(settings, most_deletions=MOST_BLOCKS))
        self.slot, n_blocks = block[sample.unit], int(block.max()) + 1
        resamples = bootstrap.draws(self.slot, np.array([0, n_blocks]), settings)
        self.drawn = [resamples.batch(first) for first in range(0, resamples.total, LANES)]
        random = np.random.default_rng(derive_seed(settings.seed, "noise floor"))
        self.flipped = [empty_counts(n_blocks) for _ in range(FLIPS // LANES)]
        for counts in self.flipped:
            # The noise sums to 0, so counts of 0 and 2 act as signs of −1 and 1.
            counts[:] = 2 * random.integers(2, size=counts.shape)

    def replicate(
        self, scores: Mapping[str, Floats], metrics: Sequence[Metric]
    ) -> ByModelAndMetric:
        keys = [(model, metric) for model in scores for metric in metrics]
        jobs = thread_count(len(self.slot), self.settings.jobs)
        found = thread_map(lambda key: self._bounds(key[1], scores[key[0]]), keys, jobs)
        return dict(zip(keys, found, strict=True))

    def interval(self, replicates: Replicates, link: Link, metric: Metric) -> Interval:
        value, errors = replicates.value, replicates.draws
        reach = float(np.quantile(errors, self.settings.level))
        p = (1 + np.count_nonzero(errors >= abs(value))) / (len(errors) + 1)
        return Interval(
            max(value - reach, link.lowest), min(value + reach, link.highest), p=float(p)
        )

    def _bounds(self, metric: Metric, p: Floats) -> Bounds:
        value, gaps, noise = measure(metric, self.sample.y, p, self.slot)
        slots, noise = np.arange(len(noise)), np.ascontiguousarray(noise - noise.mean(axis=0))

        def shifts(batches: list[Counts]) -> Floats:
            return np.hstack([weighted_sums(slots, noise, counts) for counts in batches])

        # With few units the resamples vary too little, as a normal quantile falls short of a t.
        upper, df = (1 + self.settings.level) / 2, max(self.sample.n_effective - 1, 1)
        widening = t_quantile(upper, df) / t_quantile(upper, np.inf)
        errors = widening * shifts(self.drawn)[:, : self.settings.resamples]
        clear = np.abs(gaps) > CLEAR * errors.std(axis=1)
        return Bounds(
            value,
            np.abs(errors).sum(axis=0),
            floor=float(np.abs(shifts(self.flipped)).sum(axis=0).mean()),
            swappable=False,
            signed=(np.sign(gaps[clear])[:, None] * errors[clear]).sum(axis=0),
            doubtful=np.abs(errors[~clear]).sum(axis=0),
        )
