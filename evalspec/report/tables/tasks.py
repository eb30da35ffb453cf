"""Tables with a line for each task, and across tasks or outcomes."""

from collections.abc import Sequence

from evalspec.core.prose import listing
from evalspec.report import comparators, formats, wording
from evalspec.report.exhibits import MAX_COLUMNS, Cell, Table, proportion_cell, value_cell
from evalspec.report.view import TaskView, in_chunks
from evalspec.results.records import Family, Records

MAX_MODELS = 12


def _each_task(views: Sequence[TaskView]) -> str:
    tasks_at: dict[float, list[str]] = {}
    for view in views:
        tasks_at.setdefault(view.task.level, []).append(view.task.label)
    usual, *others = sorted(tasks_at, key=lambda level: -len(tasks_at[level]))
    odd = "; ".join(f"{formats.level(own)} for {listing(tasks_at[own], most=5)}" for own in others)
    interval = f"its {formats.level(usual)} confidence interval" + f" ({odd})" * bool(odd)
    return f"Each estimate is from the task's primary split, with {interval}."


def results_table(views: Sequence[TaskView], family: Family) -> Table:
    leads = {(view.leads[0].label, view.primary.label) for view in views}
    alike = " of ".join(reversed(next(iter(leads)))) if len(leads) == 1 else ""
    table = Table(
        f"{alike or 'Primary result'} in each task, compared with the strongest comparator",
        f"{_each_task(views)} Differences are paired, and use only data with predictions from "
        f"both. {wording.describe_family(family)}",
        ["Task", "Strongest comparator", "n", "Estimate", "Difference", "Result"],
        text_columns=2,
    )
    for view in views:
        lead = view.leads[0]
        found = view.primary_estimate(lead)
        closest = comparators.strongest(view, lead.name)
        tested = closest is not None and closest.in_family
        table.add(
            Cell(view.task.label, "" if alike else f"{view.primary.label} of {lead.label}"),
            view.label(closest.reference) if closest else formats.NOTHING,
            f"{found.n:,}",
            value_cell(found),
            value_cell(closest),
            Cell(comparators.verdict(view, closest), strong=bool(closest.significant))
            if closest and tested
            else "not tested",
        )
    return table


def sizes_table(views: Sequence[TaskView]) -> Table:
    table = Table(
        f"Number of {views[0].words.observations} in each task",
        "Clusters are the independent units on which confidence intervals are based. Their "
        "effective number allows for unequal cluster sizes.",
        ["Task", "In the data", "Excluded", "Included", "Events", "Clusters", "Effective number"],
    )
    for task in (view.task for view in views):
        positive = (
            formats.NOTHING if task.n_positive is None else proportion_cell(task.n_positive, task.n)
        )
        sizes = (f"{n:,}" for n in (task.n_read, task.n_read - task.n, task.n))
        table.add(
            task.label, *sizes, positive, f"{task.unit.n_units:,}", f"{task.unit.n_effective:,.0f}"
        )
    return table


def matrix_tables(views: Sequence[TaskView]) -> list[Table]:
    models = {m.name: m.label for view in views for m in view.drawn(MAX_MODELS)}
    metrics = {view.primary.label for view in views}
    caption = _each_task(views)
    if any(view.on_different_rows(view.task.splits[0]) for view in views):
        caption += f" {wording.DIFFERENT_ROWS}"
    if any(len(view.task.models) > MAX_MODELS for view in views) or len(models) > MAX_MODELS:
        caption += f" {wording.ALL_ESTIMATES}"
    tables = []
    for names in in_chunks(list(models)[:MAX_MODELS], MAX_COLUMNS):
        table = Table(
            f"{listing(metrics) if len(metrics) == 1 else 'Primary measure'} of each model in "
            "each task",
            caption,
            ["Task", *(models[name] for name in names)],
            stacked=len(names) > 3,
        )
        for view in views:
            found = (view.find(view.task.splits[0], name, view.primary.name) for name in names)
            task = Cell(view.task.label, view.primary.label * (len(metrics) > 1))
            table.add(task, *map(value_cell, found))
        tables.append(table)
    return tables


def wins_table(records: Records, views: Sequence[TaskView]) -> Table:
    table = Table(
        "Wins, ties and losses",
        "A win or loss is a significant difference after any adjustment for multiplicity. A tie is "
        "a non-significant difference, which does not establish equivalence.",
        [
            "Across",
            "Model",
            "Comparator",
            "Measure",
            "Wins",
            "Ties",
            "Losses",
            "Not testable",
            "Total",
        ],
        text_columns=4,
    )
    labels = _labels(views)
    for found in records.tallies:
        where = listing(filter(None, (found.task if len(views) > 1 else None, found.split)))
        names = (labels[name] for name in (found.model, found.reference, found.metric))
        across = f"outcomes ({where})" if found.task else "tasks"
        counts = found.wins, found.ties, found.losses, found.untestable, found.total
        table.add(across, *names, *(f"{n:,}" for n in counts))
    return table


def averages_table(records: Records, views: Sequence[TaskView]) -> Table:
    labels, primary = _labels(views), {view.primary.name for view in views}
    table = Table(
        "Mean performance over tasks",
        "Tasks are weighted equally, each on its primary split. The confidence limits are the "
        "means of the tasks' limits, which is conservative and remains valid if tasks have data "
        "in common.",
        ["Model", "Measure", "Tasks", "Mean"],
        text_columns=2,
    )
    for found in records.averages:
        if found.metric in primary and found.model in labels:
            cell = Cell(formats.point(found), formats.limits(found))
            table.add(labels[found.model], labels[found.metric], str(found.n_tasks), cell)
    return table


def _labels(views: Sequence[TaskView]) -> dict[str, str]:
    metrics = {metric.name: metric.label for view in views for metric in view.task.metrics}
    return metrics | {model.name: model.label for view in views for model in view.task.models}
