"""The rows behind one number."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evalspec.core import weights
from evalspec.core.arrays import Floats, Ints, Mask, effective_number, nests_in, renumber
from evalspec.metrics import statistic, within
from evalspec.metrics.counts import Scored, Statistic, together
from evalspec.metrics.metric import Metric
from evalspec.outcomes import Outcome

# For each of many subgroups or outcomes, and the least for any analysis.
FEW_DELETIONS = 256


@dataclass(frozen=True)
class Settings:
    method: str = "jackknife"
    test: str = "t"
    level: float = 0.95
    resamples: int = 2000
    alpha: float = 0.05
    seed: int = 0
    jobs: int = 1
    max_deletions: int = 2048


@dataclass(frozen=True)
class Sample:
    outcome: Outcome
    # Numbered from 0 consecutively, as are the groups.
    cluster: Ints
    # Given where the scores of different folds come from different fits.
    fold: Ints | None = None
    # Given where the metric is a mean over groups.
    group: Ints | None = None
    # Whether resamples keep or delete each cluster of `unit` as a whole.
    whole_groups: bool = True
    # See `Scored`.
    covariates: Floats | None = None
    outer: Ints | None = None

    @property
    def y(self) -> Floats:
        return self.outcome.y

    @property
    def weight(self) -> Floats | None:
        return self.outcome.weight

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.cluster)

    @property
    def n_clusters(self) -> int:
        return len(self.sizes)

    @property
    def clusters_are_rows(self) -> bool:
        return self.n_clusters == len(self.y)

    @cached_property
    def n_effective(self) -> float:
        """Kish's effective number of clusters."""
        return effective_number(self.sizes if self.weight is None else self.weighted_sizes[0])

    @cached_property
    def weighted_sizes(self) -> list[Ints | Floats]:
        """Each cluster's total weight: of all its rows, and then of those of each class."""
        if self.weight is None:
            return [self.sizes, *self.class_sizes.values()]
        return [
            self.weight_held(slice(None)),
            *map(self.weight_held, self.outcome.class_rows().values()),
        ]

    @cached_property
    def n_positive(self) -> int | None:
        return self.outcome.n_positive

    @cached_property
    def class_sizes(self) -> dict[str, Ints]:
        """Each cluster's rows of each class."""
        return {name: self.held(rows) for name, rows in self.outcome.class_rows().items()}

    @cached_property
    def groups_are_sampled(self) -> bool:
        return self.group is not None and self.whole_groups and nests_in(self.group, self.cluster)

    def held(self, rows: Mask) -> Ints:
        return np.bincount(self.cluster.compress(rows), minlength=self.n_clusters)

    def weight_held(self, rows: Mask | slice) -> Ints | Floats:
        return np.bincount(self.cluster[rows], weights.at(self.weight, rows), self.n_clusters)

    def scored(self, score: Floats, block: Ints, deleting: bool = False) -> Scored:
        """The observations as kernels take them."""
        return Scored(
            self.y, score, block, self.fold, deleting, self.weight, self.outcome.follow_up,
            self.covariates, self.outer,
        )  # fmt: skip

    def statistic(
        self, metrics: Sequence[Metric], score: Floats, block: Ints, deleting: bool = False
    ) -> Statistic:
        data = self.scored(score, block, deleting)
        if self.group is None:
            return statistic.prepare(metrics, data)
        parts = [within.prepare(m, data, self.group, self.groups_are_sampled) for m in metrics]
        return together(parts)

    def take(self, rows: Ints) -> "Sample":
        fold = None if self.fold is None else self.fold[rows]
        group = None if self.group is None else renumber(self.group[rows])
        return Sample(
            self.outcome.take(rows),
            renumber(self.cluster[rows]),
            fold,
            group,
            covariates=None if self.covariates is None else self.covariates[rows],
            outer=None if self.outer is None else self.outer[rows],
        )

    def twice(self) -> "Sample":
        """Every row twice, with its copy in a cluster of its own."""
        both = self.take(np.tile(np.arange(len(self.y)), 2))
        group = both.group
        if self.group is not None and self.groups_are_sampled:
            group = np.append(self.group, self.group + self.group.max() + 1)
        cluster = np.append(self.cluster, self.cluster + self.n_clusters)
        return replace(both, cluster=cluster, group=group, whole_groups=self.whole_groups)
