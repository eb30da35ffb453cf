"""Binds the `subgroups` block to a task's rows."""

from collections.abc import Iterator, Mapping

from evalspec.axes.group import group_relation
from evalspec.axes.relation import Relation
from evalspec.axes.subgroups import NO_VALUE, Grouping, by_purity, by_range, by_value, parts
from evalspec.data.dataset import Dataset
from evalspec.prose import quote
from evalspec.spec.study import Task


def bind_subgroups(
    task: Task, dataset: Dataset, relations: Mapping[str, Relation]
) -> Iterator[Grouping]:
    for index, spec in enumerate(task.subgroups):
        constant: tuple[str, ...] = ()
        if spec.purity:
            rows = parts(spec.name, *by_purity(relations[spec.purity], dataset.y))
        elif spec.cuts or spec.quantiles:
            cells = dataset.cells(task.column_of(spec.name))
            rows = parts(spec.name, *by_range(cells, spec.cuts, spec.quantiles or 0))
        else:
            column = task.column_of(spec.name)
            constant = tuple(
                name
                for name, axis in task.all_axes().items()
                if axis.columns.get("column") == column and axis.kind != "kinship"
            )
            relation = relations.get(spec.name) or group_relation(dataset.cells(column))[0]
            rows = by_value(spec.name, relation, ("subgroups", index))
        label = spec.label or (spec.name in task.axes and task.axes[spec.name].label) or spec.name
        yield Grouping(spec.name, label, rows, constant)


def lone_populations(
    task: Task, groupings: list[Grouping], relations: Mapping[str, Relation]
) -> Iterator[str]:
    strata = (name for name, a in task.axes.items() if (a.kind, a.role) == ("group", "stratum"))
    values = {name: list(relations[name].names) for name in strata}
    for spec, grouping in zip(task.subgroups, groupings, strict=True):
        if spec.column and not (spec.cuts or spec.quantiles):
            named = [name.removeprefix(f"{spec.name}=") for name in grouping.rows]
            values[spec.name] = [name for name in named if name != NO_VALUE]
    for name, held in values.items():
        if len(held) == 1:
            yield (
                f"Only one {name} is present, {quote(held[0])}: the results say nothing about "
                "any other."
            )
