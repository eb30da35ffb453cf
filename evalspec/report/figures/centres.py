"""Forest plots of a meta-analysis: each centre, the pooled estimate and the prediction interval."""

from collections.abc import Iterator, Mapping

from evalspec.core.prose import listing, the
from evalspec.report import development
from evalspec.report.centres import MAX_MODELS, POOLED_FROM, Pooled, pooled_parts, summary_of
from evalspec.report.exhibits import Figure
from evalspec.report.figures.canvas import INK, Pen, shown_of
from evalspec.report.figures.forest import Mark, draw_forest
from evalspec.report.tables.subgroups import short_name
from evalspec.report.view import TaskView
from evalspec.results.summaries import MetricSummary

MAX_CENTRES = 40


def centre_forests(view: TaskView, pens: Mapping[str, Pen]) -> Iterator[Figure]:
    level = view.level
    for number, pooled in enumerate(pooled_parts(view), start=1):
        shown = pooled.part.groups[:MAX_CENTRES]
        rows = [*(short_name(pooled.part, g) for g in shown), "Pooled", "Prediction interval"]
        for index, model in enumerate(view.leads[:MAX_MODELS], start=1):
            if not (metrics := pooled.main_metrics(model.name)):
                continue
            panels = {
                f"{metric.label} (I² = {pooled.found[model.name, metric.name].i2:.0f}%)": list(
                    _marks(pooled, shown, model.name, metric, pens[model.name].colour)
                )
                for metric in metrics
            }
            ideal = any(isinstance(metric.best, float) for metric in metrics)
            caption = (
                f"Bars are {level} confidence intervals. The diamond is the random-effects "
                "estimate with its confidence interval, and the band below it is the "
                f"{level} prediction interval for a new group. The line through the band also "
                "allows for the uncertainty in the heterogeneity. Dashed lines mark the pooled "
                f"estimate{', or the ideal value of a calibration measure' * ideal}."
            )
            if not all(mark.filled for marks in panels.values() for mark in marks):
                caption += " Open points are small groups, whose intervals are approximate."
            if model.fitted:
                caption += development.correction_note(view, pooled.split)
                caption += development.cross_validation_note(view, pooled.split, POOLED_FROM)
            what = f"{listing(metric.words for metric in metrics)} of {view.name(model.name)}"
            yield Figure(
                view.file_name(f"meta-analysis-{number}-{index}"),
                view.titled(f"meta-analysis of {the(what)}, by {pooled.variable}", pooled.split),
                caption + shown_of(("group", shown, pooled.part.groups)),
                draw_forest(rows, [], panels),
            )


def _marks(
    pooled: Pooled, groups: list[str], model: str, metric: MetricSummary, colour: str
) -> Iterator[Mark]:
    found = pooled.found[model, metric.name]
    line = metric.best if isinstance(metric.best, float) else found.value
    for row, group in enumerate(groups):
        if estimate := pooled.view.find(pooled.split, model, metric.name, group):
            yield Mark(row, 0, estimate, colour, not estimate.small, line)
    yield Mark(len(groups), 0, summary_of(found), INK, True, line, "diamond")
    yield Mark(len(groups) + 1, 0, summary_of(found, "wide_prediction_"), INK, True, line, "line")
    yield Mark(len(groups) + 1, 0, summary_of(found, "prediction_"), INK, True, line, "band")
