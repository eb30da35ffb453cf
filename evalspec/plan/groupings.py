"""The subgroups of a split: those declared, those that it implies, and which may be shown."""

from collections.abc import Mapping

import numpy as np

from evalspec.axes.axis import BoundAxis
from evalspec.axes.relation import partners_touching
from evalspec.axes.subgroups import Grouping, parts
from evalspec.core.prose import listing
from evalspec.plan.plan import TaskPlan
from evalspec.plan.subgroups import by_identity
from evalspec.spec.study import Task
from evalspec.spec.subgroups import Subgroups
from evalspec.splits.folds import TRAIN, Folds


def groupings_of(task: TaskPlan, split: str) -> list[Grouping]:
    """The split's groupings, without the groups that are withheld as small cells."""
    if split not in task.shown:
        every = groupings_of(task.parent, split) if task.parent else all_groupings(task, split)
        tested = task.splits[split].tested
        shown = task.small_cells.shown_together([part.rows for part in every], tested)
        if pooled := task.pooled_groups:
            shown = [
                {g: own[g] for g in own if _group_name(task, part, g) in pooled[split]}
                for part, own in zip(every, shown, strict=True)
            ]
        task.shown[split] = [
            part.keeping(rows, tested).named(grouping_name(task, part.name))
            for part, rows in zip(every, shown, strict=True)
        ]
    return task.shown[split]


def all_groupings(task: TaskPlan, split: str) -> list[Grouping]:
    """Beside the declared ones: the groups that it leaves out, and ranges of identity."""
    folds, own = task.splits[split], []
    labels = {name: axis.label or name for name, axis in task.spec.all_axes().items()}
    if folds.names:
        name = task.spec.splits[split].by[0]
        own.append(
            Grouping(name, labels[name], parts(name, folds.test_fold, folds.names), (name,), True)
        )
    for name, axis in task.axes.items():
        if axis.similarity and (split, name) in task.nearest:
            own.append(
                by_identity(
                    name, labels[name], task.nearest[split, name], axis.similarity.threshold
                )
            )
    by_partners = (part for part in task.spec.subgroups if part.seen)
    own += (by_partners_seen(task.spec, part, task.axes, folds) for part in by_partners)
    taken = {grouping.name for grouping in own}
    own += (grouping for grouping in task.groupings if grouping.name not in taken)
    return own


def centres_of(task: TaskPlan, split: str) -> list[Grouping]:
    """The groupings whose estimates are pooled by meta-analysis, with all their groups."""
    names, spec = [p.name for p in task.spec.subgroups if p.pool], task.spec.splits.get(split)
    names += spec.by if spec and spec.folds == "each" else ()
    if not names or task.dataset.outcome_columns:
        return []
    return [part for part in all_groupings(task, split) if part.name in names]


def grouping_name(task: TaskPlan, column: str) -> str:
    """The labels `class=NAME` and `outcome=NAME` are taken, so no subgroup may have them."""
    taken = {"class": task.dataset.outcome.score_names, "outcome": task.dataset.outcome_columns}
    return f"subgroup {column}" if taken.get(column) else column


def _group_name(task: TaskPlan, part: Grouping, group: str) -> str:
    return grouping_name(task, part.name) + group.removeprefix(part.name)


def by_partners_seen(
    task: Task, spec: Subgroups, axes: Mapping[str, BoundAxis], folds: Folds
) -> Grouping:
    assert spec.seen
    relations, labels = [axes[n].measured for n in spec.seen], map(task.axis_label, spec.seen)
    seen = np.any(
        [
            partners_touching(relations, folds.roles(fold) == TRAIN) & (folds.test_fold == fold)
            for fold in range(folds.n_folds)
        ],
        axis=0,
    )
    if len(seen) == 1:
        codes, levels = np.where(seen[0], 0, 1), ["yes", "no"]
    elif axes[spec.seen[0]].relation.partners is not None:
        codes, levels = 2 - np.sum(seen, axis=0), ["both", "one", "neither"]
    else:
        codes = 3 - 2 * seen[0] - seen[1]
        levels = ["both", *(f"{name} only" for name in spec.seen), "neither"]
    known = folds.tested & np.all([axes[name].relation.has_all_keys for name in spec.seen], axis=0)
    groups = parts(spec.name, np.where(known, codes, -1), levels)
    tested = {name: own for name, rows in groups.items() if len(own := rows[folds.tested[rows]])}
    label = spec.label or f"{listing(labels)} seen in training"
    return Grouping(spec.name, label, tested, of_split=True)
