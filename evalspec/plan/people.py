"""Decides which columns identify people, in whom small cells are counted."""

import re
from collections.abc import Mapping

import numpy as np

from evalspec.arrays import Ints
from evalspec.axes.relation import Relation
from evalspec.plan.small_cells import SmallCells
from evalspec.spec.study import ROWS, Task

_PERSON = re.compile(
    r"(?<![a-z])(patient|participant|u?subj(ect)?|person|people|individual|donor|volunteer|child"
    r"|mother|pt|pat|pid|iid|eid|mrn)s?(id)?(?![a-z])",
    re.IGNORECASE,
)
# An axis with another name may still be people if its median group has at most this many rows.
MAX_ROWS_OF_A_PERSON = 20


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
