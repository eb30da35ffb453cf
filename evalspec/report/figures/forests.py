"""Forest plots of estimates and of differences."""

import re
from collections.abc import Iterator, Mapping

from evalspec.core.prose import listing, the
from evalspec.report import formats, wording
from evalspec.report.centres import pooled_parts
from evalspec.report.exhibits import Figure
from evalspec.report.figures.canvas import Pen, shorten, shown_of
from evalspec.report.figures.forest import MARKERS, Mark, draw_forest
from evalspec.report.tables.subgroups import short_name
from evalspec.report.view import TaskView
from evalspec.results.records import Comparison, Estimate
from evalspec.results.summaries import MetricSummary

MAX_MARKS = 60
MAX_PANELS = 3


def estimate_forests(view: TaskView, pens: Mapping[str, Pen]) -> Iterator[Figure]:
    task = view.task
    splits = task.splits[: len(MARKERS)]
    models = view.drawn(MAX_MARKS // len(splits))
    caption = _bars(view)
    if any(map(view.on_different_rows, splits)):
        caption += f" {wording.DIFFERENT_ROWS}"
    caption += shown_of(("model", models, task.models), ("split", splits, task.splits))
    panels = {
        metric.label: [
            Mark(row, line, found, pens[model.name].colour, not line, _reference(metric, found))
            for row, model in enumerate(models)
            for line, split in enumerate(splits)
            for found in [view.estimate(split, model.name, metric.name)]
        ]
        for metric in view.listed[:MAX_PANELS]
    }
    if panels := _with_values(panels):
        lines = [split.label for split in splits] if len(splits) > 1 else []
        picture = draw_forest([model.label for model in models], lines, panels)
        metrics = [metric for metric in view.listed if metric.label in panels]
        yield Figure(
            view.file_name("estimates"),
            view.titled(f"{listing(m.words for m in metrics)} of each model", of=metrics),
            caption,
            picture,
        )


def _reference(metric: MetricSummary, found: Estimate) -> float | None:
    return metric.best if isinstance(metric.best, float) else found.chance


def _with_values(panels: Mapping[str, list[Mark]]) -> dict[str, list[Mark]]:
    return {
        label: marks
        for label, marks in panels.items()
        if any(formats.centre(mark.record) is not None for mark in marks)
    }


def subgroup_forests(view: TaskView, pens: Mapping[str, Pen]) -> Iterator[Figure]:
    metric, models = view.primary, view.drawn(MAX_PANELS)
    # One model's estimates are in the forest plot of its meta-analysis already.
    pooled = [
        own.part
        for own in pooled_parts(view)
        if not models[1:] and own.main_metrics(models[0].name)
    ]
    for number, (split, part, groups) in enumerate(view.subgroups(), start=1):
        if part in pooled:
            continue
        shown, panels = groups[: MAX_MARKS * 2 // 3], {}
        for index, model in enumerate(models):
            whole, colour = view.estimate(split, model.name, metric.name), pens[model.name].colour
            found = [view.estimate(split, model.name, metric.name, group) for group in shown]
            # The spaces keep apart two labels that shorten alike.
            panels[f"{shorten(metric.label, 20)}, {shorten(model.label, 22)}{' ' * index}"] = [
                Mark(row, 0, estimate, colour, not estimate.small, whole.value)
                for row, estimate in enumerate(found)
            ]
        caption = (
            f"Bars are {view.level} confidence intervals. The dashed line "
            f"marks the estimate in all {view.words.observations} analysed."
        )
        if not all(mark.filled for marks in panels.values() for mark in marks):
            caption += (
                " Open points are small subgroups, whose confidence intervals are approximate."
            )
        caption += shown_of(("subgroup", shown, groups), ("model", models, view.task.models))
        if panels := _with_values(panels):
            picture = draw_forest(
                [short_name(part, group) for group in shown], [], panels, one_scale=True
            )
            title = view.titled(f"{metric.words} by {part.label}", split, [metric])
            yield Figure(view.file_name(f"subgroups-{number}"), title, caption, picture)


def split_difference_forests(view: TaskView, pens: Mapping[str, Pen]) -> Iterator[Figure]:
    stricter = list(dict.fromkeys(change.split for change in view.split_differences))[
        : len(MARKERS)
    ]
    moved = {change.model for change in view.split_differences if change.low is not None}
    models = [
        model for model in view.drawn(MAX_MARKS // max(len(stricter), 1)) if model.name in moved
    ]
    if not models:
        return
    row = {model.name: index for index, model in enumerate(models)}
    marks = [
        Mark(
            row[change.model],
            stricter.index(change.split),
            change,
            pens[change.model].colour,
            change.split == stricter[0],
        )
        for change in sorted(view.split_differences, key=lambda change: row.get(change.model, 0))
        if change.model in row and change.split in stricter
    ]
    metric, loosest = (
        view.metric(view.split_differences[0].metric),
        view.split_label(view.split_differences[0].reference),
    )
    panel = {f"Change in {metric.words} from {shorten(loosest)}": marks}
    picture = draw_forest(
        [model.label for model in models], list(map(view.split_label, stricter)), panel
    )
    caption = (
        f"Each point is {the(metric.words)} on a stricter split minus that on {loosest}, with a "
        f"paired {view.level} confidence interval. The dashed line marks no "
        "difference."
    )
    if any(split.bootstrap for split in view.task.splits):
        caption += " Changes to or from a bootstrap split have unpaired, conservative intervals."
    yield Figure(
        view.file_name("drops"),
        view.titled(f"change in {metric.words} under stricter splits", of=[metric]),
        caption,
        picture,
    )


def _bars(view: TaskView) -> str:
    ideals = any(isinstance(metric.best, float) for metric in view.listed[:MAX_PANELS])
    ideal = ", or the ideal value of a calibration measure" * ideals
    return (
        f"Bars are {view.level} confidence intervals. Dashed lines mark the "
        f"performance expected by chance{ideal}."
    )


def difference_forests(view: TaskView, pens: Mapping[str, Pen]) -> Iterator[Figure]:
    by_metric: dict[str, list[Comparison]] = {}
    for found in view.comparisons:
        if found.in_family and found.difference is not None:
            by_metric.setdefault(found.metric, []).append(found)
    for name, tested in list(by_metric.items())[:MAX_PANELS]:
        metric, shown = view.metric(name), tested[: MAX_MARKS * 2 // 3]
        several_splits = len({found.split for found in shown}) > 1
        most = 24 if several_splits else 32
        labels = [
            f"{shorten(view.label(found.model), most)} − "
            + shorten(view.label(found.reference), most)
            + (f" ({shorten(view.split_label(found.split), 14)})" if several_splits else "")
            for found in shown
        ]
        marks = [
            Mark(row, 0, found, pens[found.reference].colour, bool(found.significant))
            for row, found in enumerate(shown)
        ]
        side = "left" if metric.best == "lower" else "right"
        way = "favour" if isinstance(metric.best, str) else "mean a higher value for"
        caption = (
            f"Points to the {side} of the dashed line {way} the model named first. Bars are "
            f"{view.level} confidence intervals, not adjusted for multiple "
            "comparisons. Filled points are statistically significant after any adjustment."
        ) + shown_of(("comparison", shown, tested))
        picture = draw_forest(labels, [], {f"Difference in {metric.words}": marks}, longest=68)
        title = view.titled(f"paired differences in {metric.words}", of=[metric])
        yield Figure(
            view.file_name(f"differences-{re.sub(r'[^A-Za-z0-9.]+', '_', name)[:80]}"),
            title,
            caption,
            picture,
        )
