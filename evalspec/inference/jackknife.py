"""The default: a jackknife t over clusters, with Satterthwaite's degrees of freedom."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from math import isfinite, isnan, sqrt

import numpy as np

from evalspec.core.arrays import Floats, Ints, members, renumber
from evalspec.core.seeds import derive_seed
from evalspec.inference.links import Link
from evalspec.inference.method import (
    NO_VARIATION,
    UNBOUNDED,
    ByModelAndMetric,
    Interval,
    Replicates,
    Resamples,
    resample,
    t_quantile,
)
from evalspec.inference.sample import FEW_DELETIONS, Sample, Settings
from evalspec.metrics.counts import LANES, Counts, all_ones
from evalspec.metrics.metric import Metric

RESTS_ON_ONE_CLUSTER = (
    "There is no confidence interval, because the metric is undefined when one of the clusters "
    "is left out."
)
# One dominant cluster takes Satterthwaite's degrees of freedom towards 1. But it moves the estimate
# and the standard error together, so their ratio has light tails (Efron 1969), and with many
# clusters this floor narrows the interval at no cost in coverage. With crossed axes it has a cost.
MIN_DF = 4.0
MANY_CLUSTERS = 20
# Beyond this quantile, few degrees of freedom have already widened the interval.
MAX_T = 2.5


def deletion_budget(n_rows: int, settings: Settings) -> int:
    """More deletions make the standard error steadier, and on few rows they cost nothing."""
    return int(np.clip(2**25 // n_rows // LANES * LANES, FEW_DELETIONS, settings.max_deletions))


def assign_blocks(sample: Sample, settings: Settings) -> tuple[Ints, int]:
    """Each cluster's block, and how many of the first blocks hold a single cluster."""
    budget = deletion_budget(len(sample.y), settings)
    if sample.n_clusters <= budget:
        return np.arange(sample.n_clusters), sample.n_clusters
    # A cluster stands alone if it holds a large proportion of the weight or of a class.
    proportions = [sizes / max(sizes.sum(), 1) for sizes in sample.weighted_sizes]
    proportion = np.max(proportions, axis=0)
    random = np.random.default_rng(derive_seed(settings.seed, "jackknife"))
    shuffled = random.permutation(sample.n_clusters)
    large = shuffled[proportion[shuffled] >= 2 / budget]
    alone = large[np.argsort(-proportion[large], kind="stable")][: budget // 2]
    rest = shuffled[~np.isin(shuffled, alone)]
    block = np.empty(sample.n_clusters, np.intp)
    block[alone] = np.arange(len(alone))
    block[rest] = len(alone) + np.arange(len(rest)) % (budget - len(alone))
    return block, len(alone)


def spread_of(deviations: Floats) -> tuple[float, float]:
    """The standard error and its degrees of freedom, from what each deletion changes."""
    blocks, squares = len(deviations), deviations * deviations
    if not (total := float(squares.sum())):
        return 0.0, 1.0
    excess = float(np.square(squares / total).sum()) - 1 / blocks
    df = min(max(2 / max(excess, 1e-300), 1.0), blocks - 1.0)
    return sqrt((blocks - 1) / blocks * total), df


def _allow_for_skew(limits: Floats, influence: Floats) -> Floats:
    """Extend one of the limits, which are in standard errors, by Hall's (1992) correction.

    Heavy weights make influence skewed. A sample that happens to lack the rare, heavy observations
    then errs in one direction and has a small standard error too.
    """
    centred = influence - influence.mean()
    skew = np.sum(centred**3) / np.sum(centred**2) ** 1.5
    shift = skew * (2 * min(limits[1], MAX_T) ** 2 + 1) / 6
    extended: Floats = limits + np.array([min(shift, 0), max(shift, 0)])
    return extended


class Jackknife:
    def __init__(self, sample: Sample, settings: Settings, only_axis: bool = False) -> None:
        self.sample, self.settings, self.only_axis = sample, settings, only_axis
        of_clusters, self.n_alone = assign_blocks(sample, settings)
        self.block, self.n_clusters = of_clusters[sample.cluster], len(of_clusters)
        self.n_blocks = self.n_draws = int(of_clusters.max()) + 1

    def within(self, sample: Sample, rows: Ints) -> "Jackknife":
        """The same deletions, for some of its rows."""
        part = copy(self)
        part.sample, part.block = sample, self.block[rows]
        return part

    def replicate(
        self, scores: Mapping[str, Floats], metrics: Sequence[Metric]
    ) -> ByModelAndMetric:
        return resample(self.sample, scores, metrics, self.deletions(), self.settings.jobs)

    def deletions(self) -> Resamples:
        return Resamples(self.block, self.n_blocks, self.n_draws, self._without_each, deleting=True)

    def deleted_rows(self) -> list[Ints]:
        return members(self.block)

    def interval(self, replicates: Replicates, link: Link, metric: Metric) -> Interval:
        value, left_out = replicates.value, replicates.draws
        least, most = float(left_out.min()), float(left_out.max())
        if isnan(least):
            return Interval(note=RESTS_ON_ONE_CLUSTER)
        if least <= link.lowest or most >= link.highest:
            # The link is infinite at the ends of the range, so use the delta method.
            se, df = self.spread(left_out * link.slope(value))
        else:
            se, df = self.spread(link.forward(left_out))
        if not se:
            return Interval(note=NO_VARIATION)
        if metric.skewed:
            # Few clusters seldom include the rare one that would show how heavy the tail is.
            df = min(df, (self.sample.n_effective + 1) / 2)
        t = t_quantile((1 + self.settings.level) / 2, df)
        limits = np.array([-t, t])
        if self.sample.weight is not None:
            limits = _allow_for_skew(limits, value - left_out)
        with np.errstate(over="ignore"):
            low, high = link.back(link.forward(value) + limits * se).tolist()
        if not isfinite(high - low):
            return Interval(note=UNBOUNDED)
        return Interval(max(low, link.lowest), min(high, link.highest), se, df)

    def spread(self, left_out: Floats) -> tuple[float, float]:
        blocks = self.n_draws
        deviations = left_out - left_out.mean()
        if self.n_alone < blocks:
            # What the m clusters of each block share adds up m-fold in its deviation and so m²-fold
            # in the square, where deleting them one by one would count it m times.
            per_block = (self.n_clusters - self.n_alone) / (blocks - self.n_alone)
            deviations[self.n_alone :] -= deviations[self.n_alone :].mean() * (1 - per_block**-0.5)
        se, df = spread_of(deviations)
        clustered = self.sample.n_clusters >= MANY_CLUSTERS and not self.sample.clusters_are_rows
        return se, max(df, MIN_DF) if clustered and self.only_axis else df

    def _without_each(self, first: int) -> Counts:
        counts = all_ones(self.n_blocks)
        np.fill_diagonal(counts[first : first + LANES], 0)
        return counts


class DyadicJackknife(Jackknife):
    """For pairs, such as interacting proteins: a cluster is deleted from both columns at once."""

    def __init__(self, sample: Sample, partners: Ints, settings: Settings) -> None:
        super().__init__(replace(sample.twice(), cluster=renumber(partners.ravel())), settings)
        low, high = np.sort(self.block.reshape(2, -1), axis=0)
        cells, self.block = np.unique(low * self.n_draws + high, return_inverse=True)
        self.deleted_with, self.n_blocks = np.divmod(cells, self.n_draws), len(cells)
        # No group lies within one block, so the sample must not say that groups are sampled whole.
        self.sample = replace(sample, whole_groups=False)

    def within(self, sample: Sample, rows: Ints) -> Jackknife:
        return super().within(replace(sample, whole_groups=False), rows)

    def deleted_rows(self) -> list[Ints]:
        blocks = np.concatenate([block[self.block] for block in self.deleted_with])
        return [np.unique(rows % len(self.block)) for rows in members(blocks)]

    def _without_each(self, first: int) -> Counts:
        counts = all_ones(self.n_blocks)
        for block in self.deleted_with:
            cells = np.flatnonzero((block >= first) & (block < first + LANES))
            counts[cells, block[cells] - first] = 0
        return counts
