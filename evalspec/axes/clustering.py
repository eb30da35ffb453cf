"""The clusters that confidence intervals resample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from evalspec.axes.relation import Relation, connected_groups
from evalspec.core import arrays
from evalspec.core.arrays import Ints, effective_number, renumber
from evalspec.results.summaries import UnitSummary

# Connected groups are valid clusters however the axes cross. They are used if there are this many
# in effect, or if merging costs less than half of the clusters of the coarsest axis.
ENOUGH_CONNECTED_GROUPS = 20
MIN_CONNECTED_GROUPS = 5


@dataclass(frozen=True)
class Clustering:
    """Each observation's cluster on every axis. Most studies have one axis."""

    of_rows: Ints
    crossed: Sequence[Ints] = ()
    # For an axis of pairs: the two clusters of each observation. `of_rows` is then one of the two.
    partners: Ints | None = None

    @property
    def one_way(self) -> bool:
        return not len(self.crossed) and self.partners is None

    @property
    def sides(self) -> list[Ints]:
        """The clusters of the first axis: one array, or for pairs two."""
        return [self.of_rows] if self.partners is None else list(self.partners)

    @property
    def columns(self) -> list[Ints]:
        """For methods that take one cluster for each observation at a time."""
        return [self.of_rows, *self.crossed, *(() if self.partners is None else self.partners)]

    def take(self, rows: Ints) -> "Clustering":
        partners = None if self.partners is None else self.partners[:, rows]
        return Clustering(self.of_rows[rows], [axis[rows] for axis in self.crossed], partners)

    def cells(self) -> Ints:
        """The observations that share their cluster on every axis."""
        own = [self.of_rows] if self.partners is None else np.sort(self.partners, axis=0)
        return reduce(arrays.crossed, [*own, *self.crossed])


@dataclass(frozen=True)
class DescribedClustering(Clustering):
    summary: UnitSummary = field(kw_only=True)


def find_clustering(
    dependence: Mapping[str, Relation], n_rows: int, copies: Relation | None = None
) -> DescribedClustering:
    """The connected groups of the dependence axes, or each axis on its own where they cross."""
    names = sorted(dependence)
    merged = _connected(names, dependence, n_rows, copies)
    # Two axes whose columns hold the same names share one relation.
    distinct = {id(dependence[name]): name for name in reversed(names)}
    axes = sorted(distinct.values())
    if len(axes) < 2 and not any(_is_pairs(dependence[name]) for name in axes):
        return merged
    singles = {name: _one_axis(name, dependence[name], copies) for name in axes}
    fewest = min(clustering.summary.n_effective for clustering in singles.values())
    own = merged.summary
    if own.n_effective >= min(ENOUGH_CONNECTED_GROUPS, fewest / 2) and (
        own.n_units >= min(MIN_CONNECTED_GROUPS, *(u.summary.n_units for u in singles.values()))
    ):
        return merged
    first = min(singles.values(), key=lambda u: (u.partners is None, u.summary.n_effective))
    crossed = [axis for u in singles.values() if u is not first for axis in u.sides]
    counts = {name: int(np.max(clustering.sides)) + 1 for name, clustering in singles.items()}
    summary = first.summary.model_copy(
        update={
            "clustering": "multiway" if first.partners is None else "dyadic",
            "clusters": counts,
        }
    )
    return replace(first, summary=summary, crossed=tuple(crossed))


def _is_pairs(relation: Relation) -> bool:
    return relation.partners is not None and len(relation.partners) == 2


def _one_axis(name: str, relation: Relation, copies: Relation | None) -> DescribedClustering:
    if relation.partners is None or not _is_pairs(relation):
        return _connected([name], {name: relation}, relation.n_rows, copies)
    partners = relation.sides
    low, high = np.sort(partners, axis=0)
    sizes = np.bincount(partners.ravel())
    larger = renumber(np.where(sizes[high] > sizes[low], high, low))
    return DescribedClustering(larger, partners=partners, summary=_summary([name], larger))


def _connected(
    names: list[str], relations: Mapping[str, Relation], n_rows: int, copies: Relation | None
) -> DescribedClustering:
    groups = connected_groups(
        [*(relations[name] for name in names), *filter(None, [copies])], n_rows
    )
    return DescribedClustering(
        groups, summary=_summary(names if names or not copies else ["id"], groups)
    )


def _summary(axes: list[str], groups: Ints) -> UnitSummary:
    sizes = np.bincount(groups)
    return UnitSummary(
        axes=axes,
        n_units=len(sizes),
        n_effective=effective_number(sizes),
        largest_share=float(sizes.max() / len(groups)),
    )
