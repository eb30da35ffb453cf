"""All that is needed to make one split."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalspec.axes.axis import BoundAxis
from evalspec.axes.relation import connected_groups
from evalspec.core.arrays import Ints, Mask, renumber
from evalspec.core.errors import Key
from evalspec.core.seeds import derive_seed
from evalspec.data.dataset import Dataset
from evalspec.spec.splits import Split
from evalspec.splits.pairs import Pairs
from evalspec.splits.stratified import assign_groups


@dataclass(frozen=True)
class Request:
    name: str
    split: Split
    dataset: Dataset
    axes: Mapping[str, BoundAxis]
    # Each row's stratum in each column of `stratify`.
    strata: list[Ints]
    seed: int

    @property
    def key(self) -> Key:
        return ("splits", self.name)

    @cached_property
    def apart(self) -> dict[str, BoundAxis]:
        """The axes of `by` that relate rows, in an order that does not depend on the spec's."""
        return {name: self.axes[name] for name in self.split.new_by if not self.axes[name].times}

    @cached_property
    def pairs(self) -> Pairs | None:
        """Set where the partners of pairs are assigned to folds."""
        return None if self.clock else Pairs.of(self.split, self.axes)

    def connected(self) -> Ints:
        """Each row's group, on all the axes that the split keeps apart."""
        return connected_groups([axis.relation for axis in self.apart.values()], len(self.dataset))

    @property
    def clock(self) -> str | None:
        return next((name for name in self.split.by if self.axes[name].times), None)

    @cached_property
    def usable(self) -> Mask:
        dropped = [rows for axis in self.axes.values() for rows in axis.dropped.values()]
        usable: Mask = ~np.logical_or.reduce([np.zeros(len(self.dataset), np.bool_), *dropped])
        return usable

    def assign(self, rows: Mask, groups: Ints, proportions: list[float], *step: str | int) -> Ints:
        """Each row's part, and -1 for those that are not among `rows`."""
        part, seed = np.full(len(rows), -1), derive_seed(self.seed, "split", self.name, *step)
        if rows.any():
            outcome = self.dataset.outcome.take(rows)
            strata = [codes[rows] for codes in self.strata]
            part[rows] = assign_groups(
                renumber(groups[rows]), outcome, np.array(proportions), seed, strata
            )
        return part
