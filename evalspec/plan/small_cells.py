"""Small-cell suppression: which groups can be described without describing a few people."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from evalspec.axes.relation import Relation, components
from evalspec.core.arrays import Ints, Mask, members
from evalspec.spec.study import ROWS, Task

Groups = Mapping[str, Ints]
# The first rows of a large group nearly always show that it has enough people.
_FIRST_ROWS = 1000
_PERSON = re.compile(
    r"(?<![a-z])(patient|participant|u?subj(ect)?|person|people|individual|donor|volunteer|child"
    r"|mother|pt|pat|pid|iid|eid|mrn)s?(id)?(?![a-z])",
    re.IGNORECASE,
)
# An axis with another name may still be people if its median group has at most this many rows.
MAX_ROWS_OF_A_PERSON = 20


@dataclass(frozen=True)
class SmallCells:
    min_cell: int
    # Each row's person, for each column that may identify people. With none, a row is a person.
    people: Sequence[Ints] = ()
    # The axes among those columns.
    axes: Sequence[str] = ()

    def is_small(self, rows: Ints) -> bool:
        """Whether the rows with these numbers belong to at least one person but too few."""
        if len(rows) < self.min_cell:
            return len(rows) > 0
        return any(
            all(len(np.unique(person[some])) < self.min_cell for some in (rows[:_FIRST_ROWS], rows))
            for person in self.people
        )

    def shown(self, groups: Groups, among: Mask) -> dict[str, Ints]:
        """The groups that may be described beside the total of the rows `among`.

        The total minus the groups shown describes the remaining rows, so further groups are
        withheld, smallest first, until those rows are numerous enough.
        """
        inside = {name: rows[among[rows]] for name, rows in groups.items()}
        kept = {
            name: rows for name, rows in inside.items() if len(rows) and not self.is_small(rows)
        }
        while kept:
            rest = among.copy()
            rest[np.concatenate(list(kept.values()))] = False
            if not self.is_small(np.flatnonzero(rest)):
                break
            del kept[min(kept, key=lambda name: len(kept[name]))]
        return {name: groups[name] for name in kept}

    def shown_together(self, groupings: Sequence[Groups], among: Mask) -> list[dict[str, Ints]]:
        """As `shown`, for several groupings of the same rows, such as hospital and country.

        Groups of one may differ from groups of another by a few people, whom the difference
        between their totals would describe.
        """
        kept = [self.shown(groups, among) for groups in groupings]
        while found := next(self._exposing(kept, among), None):
            del kept[found[0]][found[1]]
        return kept

    def small_bins(self, bins: Ints, rows: Ints) -> Mask:
        """`is_small` for each bin from 0 up. `bins` follows `rows`."""
        if self.people:
            return np.array([self.is_small(rows[places]) for places in members(bins)])
        sizes = np.bincount(bins)
        return (sizes > 0) & (sizes < self.min_cell)

    def merged_bins(self, bins: Ints, rows: Ints) -> Ints:
        """Merge ordered bins with their neighbours until none is small. `bins` follows `rows`."""
        if np.bincount(bins).all() and not self.small_bins(bins, rows).any():
            return bins
        merged, held, number = [], rows[:0], 0
        for places in members(bins):
            merged.append(number)
            held = np.append(held, rows[places])
            if len(held) and not self.is_small(held):
                held, number = rows[:0], number + 1
        return np.minimum(merged, max(number - 1, 0))[bins]

    def _exposing(self, kept: Sequence[Groups], among: Mask) -> Iterator[tuple[int, str]]:
        """Groups to withhold, each as the number of its grouping and its name."""
        if len(kept) < 2 or self.min_cell == 1 or not among.any():
            return
        rows = np.flatnonzero(among)
        codes = [_codes(groups, len(among))[rows] for groups in kept]
        for first, second in combinations(range(len(kept)), 2):
            # A graph whose nodes are the groups, with one for each grouping's remaining rows.
            nodes = [(side, name) for side in (first, second) for name in (None, *kept[side])]
            ends = np.array([codes[first], codes[second] + len(kept[first]) + 1])
            sizes = np.bincount(ends.ravel(), minlength=len(nodes))
            named = np.array([name is not None for _, name in nodes])
            for inside, beside in self._nearly_closed(ends, rows, len(nodes)):
                # Withholding groups on both sides of the few rows pools them with the remainder.
                choices = np.flatnonzero(named & (beside if (inside & ~named).any() else inside))
                if len(choices):
                    side, name = nodes[choices[sizes[choices].argmin()]]
                    yield side, str(name)

    def _nearly_closed(self, ends: Ints, rows: Ints, n_nodes: int) -> Iterator[tuple[Mask, Mask]]:
        """Sets of nodes that only a few people link to the others, and the nodes so linked."""
        cell = ends[0] * n_nodes + ends[1]
        used = np.flatnonzero(np.bincount(cell))
        by_cell = members(np.searchsorted(used, cell))
        large = used[[not self.is_small(rows[places]) for places in by_cell]]
        if len(large) == len(used):
            return
        component = components(n_nodes, large // n_nodes, large % n_nodes)
        crossing = np.flatnonzero(component[ends[0]] != component[ends[1]])
        linked = component[ends[:, crossing]]
        for number in np.unique(linked):
            touching = (linked == number).any(axis=0)
            if self.is_small(rows[crossing[touching]]):
                inside = component == number
                yield inside, np.isin(component, linked[:, touching]) & ~inside


def _codes(groups: Groups, n_rows: int) -> Ints:
    """Each row's group from 1, or 0 for none. A row in several groups takes the last."""
    codes = np.zeros(n_rows, np.intp)
    for number, rows in enumerate(groups.values(), 1):
        codes[rows] = number
    return codes


def small_cells(
    task: Task,
    min_cell: int,
    declared: str | None,
    relations: Mapping[str, Relation],
    same_id: Ints | None,
) -> SmallCells:
    """`declared` is `report.people`. Rows that share an id always belong to one person."""
    if declared == ROWS:
        return SmallCells(min_cell)
    axes = [declared] if declared in relations else _possible_people(task, relations)
    people = [_person_of_rows(relations[str(name)]) for name in axes]
    if same_id is not None and same_id[-1] + 1 < len(same_id):
        people.append(same_id)
    return SmallCells(min_cell, people, [str(name) for name in axes])


def _possible_people(task: Task, relations: Mapping[str, Relation]) -> list[str]:
    """The axes named like people, or failing that those of small groups that the spec never names.

    The data cannot tell a patient from a gene. A spec that asks for results by gene can.
    """
    axes = {name: axis for name, axis in task.all_axes().items() if name in relations}
    declared = [
        name
        for name, axis in axes.items()
        if axis.kind == "kinship"
        or (axis.kind == "group" and _PERSON.search(f"{name} {axis.column} {axis.label or ''}"))
    ]
    by_name = {task.column_of(part.column) for part in task.subgroups if part.column}
    by_name |= {task.column_of(s.by[0]) for s in task.splits.values() if s.folds == "each" and s.by}
    return declared or [
        name
        for name, axis in axes.items()
        if axis.kind == "group"
        and axis.role == "dependence"
        and not axis.show_names
        and by_name.isdisjoint(axis.column_list)
        and np.median(np.bincount(relations[name].keys)) <= MAX_ROWS_OF_A_PERSON
    ]


def _person_of_rows(relation: Relation) -> Ints:
    """A row with no value is a person of its own."""
    key = relation.key_of_rows()
    return np.where(key >= 0, key, len(relation.names) + np.arange(len(key)))
