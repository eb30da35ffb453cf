"""Means of means over tasks, with the variance from sampling their groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from evalspec.core.arrays import Floats, Ints, Mask, renumber

# With fewer groups than this, a level is a fixed list of categories, and not a sample.
MIN_SAMPLED = 20


@dataclass(frozen=True)
class Nesting:
    # Each task's group at each level: from the task itself to the one group of all.
    levels: Sequence[Ints]
    # The level whose groups are the independent clusters, sampled within the next.
    sampled: int

    @classmethod
    def of(cls, levels: Sequence[Ints]) -> "Nesting":
        """The outermost level is sampled, unless it has few groups that each hold several."""
        sampled = len(levels) - 2
        while sampled and levels[sampled].max() + 1 < MIN_SAMPLED:
            if np.bincount(_parents(levels[sampled - 1], levels[sampled])).min() < 2:
                break
            sampled -= 1
        return cls(levels, sampled)

    def among(self, tasks: Mask) -> "Nesting":
        return Nesting([renumber(level[tasks]) for level in self.levels], self.sampled)

    def clusters(self, values: Floats) -> "Clusters":
        """`values` has a row for each task and a column for each model."""
        steps = [_parents(inner, outer) for inner, outer in pairwise(self.levels)]
        for parent in steps[: self.sampled]:
            values = _sums(parent, values) / np.bincount(parent)[:, None]
        weight = np.ones(len(values))
        place: Ints = np.arange(len(values))
        for parent in steps[self.sampled :]:
            place = parent[place]
            weight /= np.bincount(parent)[place]
        return Clusters(values, weight, steps[self.sampled])


@dataclass(frozen=True)
class Clusters:
    values: Floats
    weight: Floats
    stratum: Ints

    def mean(self, against: int | None = None) -> tuple[Floats, Floats, Floats]:
        """Each column's mean, or its gap from one, with its error and Satterthwaite's df."""
        values = self.values if against is None else self.values - self.values[:, [against]]
        weighted, sizes = values * self.weight[:, None], np.bincount(self.stratum)[:, None]
        deviations = weighted - (_sums(self.stratum, weighted) / sizes)[self.stratum]
        with np.errstate(invalid="ignore", divide="ignore"):
            parts = _sums(self.stratum, deviations**2) * sizes / (sizes - 1)
            df = parts.sum(axis=0) ** 2 / np.sum(parts**2 / (sizes - 1), axis=0)
        return weighted.sum(axis=0), np.sqrt(parts.sum(axis=0)), df


def _parents(inner: Ints, outer: Ints) -> Ints:
    parent = np.empty(inner.max() + 1, np.intp)
    parent[inner] = outer
    return parent


def _sums(group: Ints, values: Floats) -> Floats:
    order = np.argsort(group, kind="stable")
    starts = np.flatnonzero(np.diff(group[order], prepend=-1))
    return np.add.reduceat(values[order], starts)
