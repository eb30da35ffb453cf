"""Tables of what each split keeps apart, and of what that does to the models."""

from math import inf

from evalspec.prose import count
from evalspec.report import formats
from evalspec.report.estimate_tables import MOST_COLUMNS
from evalspec.report.exhibits import Cell, Table, value_cell
from evalspec.report.view import TaskView, in_chunks
from evalspec.results.records import Finding

_SIZES = ((1, 1), (2, 2), (3, 5), (6, 20), (21, 100), (101, inf))


def overlap_tables(view: TaskView) -> list[Table]:
    found = {
        (f.split, f.axis): f
        for f in view.findings
        if f.check == "related_rows" and f.value is not None
    }
    tables = []
    for axes in in_chunks(view.task.axes if found else [], 6):
        caption = "The share of test rows that have a related training or validation row."
        if any(axis.kind == "time" for axis in axes):
            caption += " For time, it is the share that are no later than one."
        table = Table(
            view.titled("what each split leaves related"),
            caption,
            ["Split", *(axis.label for axis in axes)],
        )
        for split in view.task.splits:
            table.add(
                split.label, *(_overlap_cell(found.get((split.name, axis.name))) for axis in axes)
            )
        tables.append(table)
    return tables


def _overlap_cell(found: Finding | None) -> Cell:
    if found is None or found.value is None:
        return Cell(formats.NOTHING)
    serious = found.severity if found.severity != "info" else ""
    return Cell(formats.percent(found.value), serious, strong=bool(serious), heat=found.value)


def drop_tables(view: TaskView) -> list[Table]:
    if not view.drops:
        return []
    metric, by_name = view.metric(view.drops[0].metric), {s.name: s for s in view.task.splits}
    loosest, found = by_name[view.drops[0].reference], {(d.split, d.model): d for d in view.drops}
    tables = []
    for names in in_chunks(
        list(dict.fromkeys(drop.split for drop in view.drops)), MOST_COLUMNS - 1
    ):
        table = Table(
            view.titled(f"the {metric.label} from the loosest split to the strictest"),
            f"Each change is from {loosest.label}, with a {formats.level(view.task.level)} "
            "interval that deletes the same units from both. Where splits test different rows, a "
            "change may come from those rows.",
            [
                "Model",
                loosest.label,
                *(text for name in names for text in (by_name[name].label, "Change")),
            ],
            stacked=len(names) > 1,
        )
        for model in view.task.models:
            cells = [value_cell(view.estimate(loosest, model.name, metric.name))]
            for name in names:
                cells.append(value_cell(view.estimate(by_name[name], model.name, metric.name)))
                cells.append(value_cell(found.get((name, model.name))))
            table.add(model.label, *cells)
        tables.append(table)
    return tables


def composition_table(view: TaskView) -> Table:
    table = Table(
        view.titled("largest groups and dropped rows"),
        "Groups may be people, so they are named only on an axis with `show_names: true`.",
        ["Split", "Largest groups that are kept whole", "Rows dropped from some fold"],
        text_columns=3,
    )
    for split in view.task.splits:
        largest = "; ".join(
            f"{f'{g.name}, ' if g.name else ''}{count(g.n, 'row')}" for g in split.largest
        )
        dropped = "; ".join(f"{part.n:,} {part.reason}" for part in split.dropped)
        if largest or dropped:
            table.add(split.label, largest or formats.NOTHING, dropped or "none")
    return table


def component_tables(view: TaskView) -> list[Table]:
    tables = []
    for axis in (axis for axis in view.task.axes if axis.group_sizes):
        table = Table(
            view.titled(f"the sizes of families on axis {axis.label}"),
            f"{axis.definition or ''} A family is all rows that a chain of relations links.",
            [
                "Rows in a family",
                *(f"{low}" if low == high else f"{low} to {high}" for low, high in _SIZES[:-1]),
                f"over {_SIZES[-2][1]}",
            ],
        )
        held = [
            {s: n for s, n in (axis.group_sizes or {}).items() if low <= s <= high}
            for low, high in _SIZES
        ]
        table.add("Families", *(f"{sum(some.values()):,}" for some in held))
        table.add(
            "Their rows", *(f"{sum(size * n for size, n in some.items()):,}" for some in held)
        )
        tables.append(table)
    return tables
