"""Tables of estimates."""

from collections.abc import Sequence

from evalspec.core.messages import Message
from evalspec.core.prose import listing, the
from evalspec.report import formats, wording
from evalspec.report.exhibits import MAX_COLUMNS, Cell, Table, chance_cell, value_cell
from evalspec.report.view import TaskView, in_chunks
from evalspec.results.records import Estimate
from evalspec.results.summaries import MetricSummary, SplitSummary

MAX_MODELS = 12
_REFERENCES = {
    "threshold": "Chance level",
    "calibration": "Reference",
    "utility": "Treat all or none",
}


def _caption(
    view: TaskView, metrics: Sequence[MetricSummary], splits: Sequence[SplitSummary]
) -> str:
    caption = wording.describe_methods(view, metrics)
    caption += f" {wording.WITHIN_FOLDS}" * any(split.combines_fits for split in splits)
    return caption + f" {wording.DIFFERENT_ROWS}" * any(map(view.on_different_rows, splits))


def summary_table(view: TaskView) -> Table:
    task = view.task
    metric, splits = view.primary, task.splits[:MAX_COLUMNS]
    caption = _caption(view, [metric], splits)
    headings = [split.label for split in splits]
    if len(splits) > 1:
        headings[0] += " (primary)"
    title = f"{metric.words} of each model{', by split' * (len(splits) > 1)}"
    table = Table(
        view.titled(title),
        caption,
        ["Model", "Role", *(headings if len(splits) > 1 else [metric.label])],
        text_columns=2,
        max_rows=MAX_MODELS,
        stacked=len(splits) > 3,
    )
    for model in task.models:
        cells = (value_cell(view.estimate(split, model.name, metric.name)) for split in splits)
        table.add(model.label, model.role, *cells)
    return table


def ranking_tables(view: TaskView) -> list[Table]:
    metrics = view.on_topic("ranking", "continuous", "effect", "custom")
    return [_by_model(view, some) for some in in_chunks(metrics, MAX_COLUMNS)]


def _by_model(view: TaskView, metrics: Sequence[MetricSummary]) -> Table:
    task = view.task
    caption = _caption(view, metrics, task.splits)
    caption += " The chance level is the value expected of uninformative predictions."
    clustered = bool(task.unit.axes)
    columns = ["Model", view.words.heading, *["Clusters"] * clustered, *(m.label for m in metrics)]
    table = Table(
        view.titled(f"{listing(m.words for m in metrics)} of each model", of=metrics),
        caption,
        columns,
        stacked=len(metrics) > 2,
    )
    fixed = [model for model in task.models if not model.fitted]
    for split in task.splits:
        folded = split.combines_fits
        if len(task.splits) > 1:
            table.add_heading(split.label)
        found = [[view.estimate(split, m.name, k.name) for k in metrics] for m in task.models]
        for model, estimates in zip(task.models, found, strict=True):
            table.add(model.label, *sized_cells(estimates, clustered))
        chances = map(chance_cell, zip(*found, strict=True))
        table.add(Cell("Chance level", faint=True), *[""] * (1 + clustered), *chances)
        if not folded or not fixed:
            continue
        table.add_heading("Existing predictions within folds", "as compared with fitted models")
        for model in fixed:
            keys = ((split.name, model.name, k.name, split.aggregation, None) for k in metrics)
            table.add(model.label, *sized_cells([view.estimates[key] for key in keys], clustered))
    return table


def topic_tables(view: TaskView, topic: str, title: str, caption: str = "") -> list[Table]:
    """A row for each metric, and a column for each model that has any of them."""
    task, metrics, tables = view.task, view.on_topic(topic), []
    valued = {
        e.model
        for e in view.estimates.values()
        if e.value is not None and view.metric(e.metric) in metrics
    }
    lacking = [model for model in task.models if model.name not in valued]
    reasons = (
        view.estimate(task.splits[0], m.name, metrics[0].name).note for m in lacking if metrics
    )
    if lacking and metrics:
        caption = Message(caption, *dict.fromkeys(reasons))
    shown = [model for model in view.drawn(len(task.models)) if model.name in valued]
    if len(shown) > MAX_MODELS:
        shown = [model for model in view.drawn(MAX_MODELS) if model in shown] or shown[:MAX_MODELS]
        only = f"Only {len(shown)} of {len(valued)} models are shown."
        caption = Message(caption, only, wording.ALL_ESTIMATES)
    ideals, chances = topic == "calibration", any(isinstance(m.best, str) for m in metrics)
    for models in in_chunks(shown, MAX_COLUMNS):
        table = Table(
            view.titled(title),
            Message(wording.describe_methods(view, metrics), caption),
            [
                "Measure",
                *["Ideal"] * ideals,
                *[_REFERENCES[topic]] * chances,
                *(m.label for m in models),
            ],
            stacked=len(models) > 2,
        )
        for split in task.splits:
            if len(task.splits) > 1:
                table.add_heading(split.label)
            sizes = (view.estimate(split, model.name, metrics[0].name) for model in models)
            table.add(view.words.heading, *[""] * (ideals + chances), *map(rows_cell, sizes))
            for metric in metrics:
                found = [view.find(split, model.name, metric.name) for model in models]
                if metric.form == "uncalibrated" and not any(
                    e and e.value is not None for e in found
                ):
                    continue
                chance = chance_cell(found if isinstance(metric.best, str) else [])
                ideal = (
                    f"{metric.best == 'higher' if isinstance(metric.best, str) else metric.best:g}"
                )
                table.add(
                    metric.label, *[ideal] * ideals, *[chance] * chances, *map(value_cell, found)
                )
        tables.append(table)
    return tables


def _notes(view: TaskView, topic: str) -> list[str]:
    return list(dict.fromkeys(m.table_note for m in view.on_topic(topic) if m.table_note))


def classification_tables(view: TaskView) -> list[Table]:
    caption = (
        "The chance level is that of random classification with the same number of positives, and "
        "is a range where it differs between models."
    )
    caption = " ".join([caption, *_notes(view, "threshold")])
    return topic_tables(
        view, "threshold", "classification performance", caption + wording.deployment(view)
    )


def calibration_tables(view: TaskView) -> list[Table]:
    notes = _notes(view, "calibration")
    return topic_tables(view, "calibration", "calibration and overall performance", " ".join(notes))


def utility_tables(view: TaskView) -> list[Table]:
    caption = "“Treat all or none” is the better of these two default strategies."
    caption = Message(caption + wording.deployment(view), wording.risks_at_deployment(view))
    return topic_tables(view, "utility", "net benefit", caption)


def class_tables(view: TaskView) -> list[Table]:
    task, tables = view.task, []
    split = task.splits[0]
    for metrics in in_chunks(view.listed, MAX_COLUMNS) if task.classes else ():
        joint = [m.words for m in metrics if m.joint]
        exceptions = f", except where computed from all classes jointly ({listing(joint)})"
        table = Table(
            view.titled("one-versus-rest performance for each class", split),
            f"{wording.describe_methods(view, metrics)} Overall values are unweighted means over "
            f"classes{exceptions * bool(joint)}.",
            ["Class", view.words.heading, *(metric.label for metric in metrics)],
            stacked=len(metrics) > 2,
        )
        for model in task.models:
            table.add_heading(model.label)
            for name in task.classes:
                found = [view.estimate(split, model.name, m.name, f"class={name}") for m in metrics]
                table.add(
                    name, f"{max(e.n_positive or 0 for e in found):,}", *map(value_cell, found)
                )
        tables.append(table)
    return tables


def sized_cells(estimates: Sequence[Estimate], clustered: bool) -> list[Cell]:
    most = max(estimates, key=lambda found: found.n)
    return [rows_cell(most), *[Cell(f"{most.n_units:,}")] * clustered, *map(value_cell, estimates)]


def rows_cell(found: Estimate) -> Cell:
    if not found.n:
        return Cell(formats.NOTHING)
    return Cell(f"{found.n:,}", formats.percent(found.coverage) if found.coverage < 1 else "")


def split_difference_tables(view: TaskView) -> list[Table]:
    if not (changes := view.split_differences):
        return []
    metric, by_name = (view.metric(changes[0].metric), {s.name: s for s in view.task.splits})
    loosest, found = (by_name[changes[0].reference], {(d.split, d.model): d for d in changes})
    tables = []
    for names in in_chunks(
        list(dict.fromkeys(change.split for change in changes)), MAX_COLUMNS - 1
    ):
        table = Table(
            view.titled(f"change in {the(metric.words)} on stricter splits", of=[metric]),
            f"Each change is relative to the split “{loosest.label}”, with its "
            f"{view.level} confidence interval. Where splits have different "
            f"test sets, part of a change may be due to the {view.words.observations} tested.",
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
