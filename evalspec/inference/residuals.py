"""Confidence intervals for the ECE and ICI, which sum absolute calibration errors.

Noise raises such a sum wherever the true error is near 0. The bootstrap gives its variance, and
the interval is extended by an estimate of that bias.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from evalspec.core.arrays import Floats
from evalspec.core.seeds import derive_seed
from evalspec.core.threads import thread_map
from evalspec.inference import bootstrap
from evalspec.inference.jackknife import assign_blocks
from evalspec.inference.links import Link
from evalspec.inference.method import (
    ByModelAndMetric,
    Interval,
    Replicates,
    t_interval,
    thread_count,
)
from evalspec.inference.sample import Sample, Settings
from evalspec.metrics.counts import LANES, Counts, empty_counts, weighted_sums
from evalspec.metrics.metric import Metric
from evalspec.metrics.miscalibration import measure

MAX_BLOCKS = 256
FLIPS = 256
# For standard normal z, |z| − BIAS_AT_ZERO · exp(−z²/2) has a mean of 0.
BIAS_AT_ZERO = 2 / np.sqrt(np.pi)
# Where one model's error happens to be near 0, its absolute value varies little in resamples, just
# when the difference between two models is largest. This factor was set by simulating the least
# favourable case, two models that are equally miscalibrated in opposite directions.
DIFFERENCE_MARGIN = 1.17


class ResidualBootstrap:
    def __init__(self, sample: Sample, settings: Settings) -> None:
        self.sample, self.settings, self.n_draws = sample, settings, settings.resamples
        self.y = sample.outcome.pseudo_values()
        of_clusters, _ = assign_blocks(sample, replace(settings, max_deletions=MAX_BLOCKS))
        self.block, n_blocks = of_clusters[sample.cluster], int(of_clusters.max()) + 1
        self.drawn = list(bootstrap.draws(self.block, settings).batches())
        random = np.random.default_rng(derive_seed(settings.seed, "noise floor"))
        self.flipped = [empty_counts(n_blocks) for _ in range(FLIPS // LANES)]
        for counts in self.flipped:
            # The noise sums to 0, so counts of 0 and 2 act as signs of −1 and 1.
            counts[:] = 2 * random.integers(2, size=counts.shape)

    def replicate(
        self, scores: Mapping[str, Floats], metrics: Sequence[Metric]
    ) -> ByModelAndMetric:
        keys = [(model, metric) for model in scores for metric in metrics]
        jobs = thread_count(len(self.block), self.settings.jobs)
        found = thread_map(lambda key: self._replicates(key[1], scores[key[0]]), keys, jobs)
        return dict(zip(keys, found, strict=True))

    def spread(self, draws: Floats) -> tuple[float, float]:
        return bootstrap.bootstrap_spread(draws, self.sample)

    def interval(self, replicates: Replicates, link: Link, metric: Metric) -> Interval:
        se, df = self.spread(replicates.draws)
        if link.lowest < 0:
            se *= DIFFERENCE_MARGIN
        return t_interval(replicates.value, se, df, link, self.settings.level)

    def _replicates(self, metric: Metric, p: Floats) -> Replicates:
        value, errors, noise = measure(metric, self.y, p, self.block, self.sample.weight)
        blocks, noise = np.arange(len(noise)), np.ascontiguousarray(noise - noise.mean(axis=0))

        def shifts(batches: list[Counts]) -> Floats:
            return np.hstack([weighted_sums(blocks, noise, counts) for counts in batches])

        drawn = shifts(self.drawn)[:, : self.settings.resamples]
        se = drawn.std(axis=1)
        z = np.divide(errors, se, out=np.zeros_like(se), where=se > 0)
        return Replicates(
            value,
            value + np.abs(errors[:, None] + drawn).sum(axis=0) - np.abs(errors).sum(),
            floor=float(np.abs(shifts(self.flipped)).sum(axis=0).mean()),
            swappable=False,
            bias=float(np.sum(BIAS_AT_ZERO * se * np.exp(-(z**2) / 2))),
        )
