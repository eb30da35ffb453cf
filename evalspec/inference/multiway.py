"""Multiway clustering, for axes that cross, such as drugs and targets.

Each axis is resampled on its own. The variances are added, and the variance within the cells of
the crossing, which every axis includes, is counted once (Cameron, Gelbach and Miller 2011).
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import sqrt
from typing import Generic, TypeVar

import numpy as np

from evalspec.axes.clustering import Clustering
from evalspec.core.arrays import Floats, Ints, renumber
from evalspec.inference.jackknife import DyadicJackknife, Jackknife
from evalspec.inference.links import Link
from evalspec.inference.method import (
    ByModelAndMetric,
    Interval,
    Method,
    Replicates,
    satterthwaite,
    t_quantile,
)
from evalspec.inference.sample import Sample, Settings
from evalspec.inference.support import Support
from evalspec.metrics.metric import Metric

OneWay = TypeVar("OneWay", bound=Method)


@dataclass(frozen=True)
class Multiway(Generic[OneWay]):
    """Its draws are those of its parts, one after another."""

    parts: Sequence[OneWay]
    # What each part's variance is multiplied by. The last part resamples the cells.
    weights: Sequence[float]
    settings: Settings

    @property
    def sample(self) -> Sample:
        return self.parts[0].sample

    @property
    def n_draws(self) -> int:
        return sum(part.n_draws for part in self.parts)

    def replicate(
        self, scores: Mapping[str, Floats], metrics: Sequence[Metric]
    ) -> ByModelAndMetric:
        found = [part.replicate(scores, metrics) for part in self.parts]
        return {
            key: replace(first, draws=np.concatenate([each[key].draws for each in found]))
            for key, first in found[0].items()
        }

    def spread(self, draws: Floats) -> tuple[float, float]:
        pairs = zip(self.parts, self._by_part(draws), strict=True)
        return self._combine([part.spread(own) for part, own in pairs])

    def interval(self, replicates: Replicates, link: Link, metric: Metric) -> Interval:
        intervals, value = [], replicates.value
        for part, draws in zip(self.parts, self._by_part(replicates.draws), strict=True):
            own = replace(replicates, draws=draws)
            if reason := Support(part.sample, {}).why_no_interval:
                return Interval(note=reason)
            if own.never_varies(value):
                intervals.append(Interval(value, value, 0.0))
            elif (interval := part.interval(own, link, metric)).se is None:
                return interval
            else:
                intervals.append(interval)
        se, df = self._combine([(found.se or 0.0, found.df) for found in intervals])
        widest = max(intervals, key=lambda found: found.se or 0.0)
        return widest.rescaled(value, link, se, df, self.settings.level)

    def _by_part(self, draws: Floats) -> list[Floats]:
        return np.split(draws, np.cumsum([part.n_draws for part in self.parts[:-1]]))

    def _combine(self, spreads: Sequence[tuple[float, float]]) -> tuple[float, float]:
        """A difference of variances can be too small by chance, so the widest interval stands."""
        terms = [(w * se**2, df) for w, (se, df) in zip(self.weights, spreads, strict=True)]
        one_way = [
            # Deleting each partner counts every observation twice.
            (se**2 / (2 if isinstance(part, DyadicJackknife) else 1), df)
            for part, (se, df) in zip(self.parts, spreads, strict=True)
        ]
        # The cells' variance is estimated together with the others, and adds no uncertainty.
        df = satterthwaite(terms[:-1])[1]
        upper = (1 + self.settings.level) / 2
        variance, df = max(
            [(sum(term for term, _ in terms), df), *one_way],
            key=lambda found: found[0] * t_quantile(upper, found[1]) ** 2,
        )
        return sqrt(variance), df


def clustered(
    clustering: Clustering, one_way: Callable[[Ints], Method], settings: Settings
) -> Method:
    """A resampling method for this clustering, from a way to make one for any single axis."""
    if clustering.one_way:
        return one_way(clustering.of_rows)
    if clustering.partners is None:
        return _multiway(
            [one_way(renumber(clustering.of_rows))], 1, 1, clustering, one_way, settings
        )
    # Each cluster is put first in about half of its pairs. The two columns then hold half of the
    # variance between clusters, and count twice.
    low, high = np.sort(clustering.partners, axis=0)
    odd = (low + high) % 2 == 1
    halves = [one_way(renumber(np.where(odd, *pair))) for pair in ((low, high), (high, low))]
    return _multiway(halves, 2, 4, clustering, one_way, settings)


def _multiway(
    first: list[OneWay],
    weight: float,
    n_counted: int,
    clustering: Clustering,
    one_way: Callable[[Ints], OneWay],
    settings: Settings,
) -> Multiway[OneWay]:
    """`first` resample the first axis, and count the variance within cells `n_counted` times."""
    crossed = clustering.crossed
    others = [one_way(renumber(axis)) for axis in (*crossed, clustering.cells())]
    weights = [weight] * len(first) + [1.0] * len(crossed) + [1.0 - n_counted - len(crossed)]
    return Multiway([*first, *others], weights, settings)


ClusterJackknife = Jackknife | Multiway[Jackknife]


def cluster_jackknife(
    sample: Sample, clustering: Clustering, settings: Settings
) -> ClusterJackknife:
    """`clustering` describes the observations of `sample`."""
    if clustering.one_way:
        return Jackknife(sample, settings, only_axis=True)

    def one_way(cluster: Ints) -> Jackknife:
        return Jackknife(replace(sample, cluster=cluster), settings)

    first = (
        Jackknife(sample, settings)
        if clustering.partners is None
        else DyadicJackknife(sample, clustering.partners, settings)
    )
    return _multiway([first], 1, len(clustering.sides), clustering, one_way, settings)


def restricted(jackknife: ClusterJackknife, sample: Sample, rows: Ints) -> ClusterJackknife:
    """The same deletions for some of the observations, so that draws stay paired."""
    if isinstance(jackknife, Jackknife):
        return jackknife.within(sample, rows)
    parts = [
        part.within(replace(sample, cluster=renumber(part.sample.cluster[rows])), rows)
        for part in jackknife.parts
    ]
    return replace(jackknife, parts=parts)
