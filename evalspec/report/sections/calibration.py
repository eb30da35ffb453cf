"""The agreement between predicted and observed risks."""

from collections.abc import Iterator

from evalspec.report import wording
from evalspec.report.blocks import Block, Paragraph
from evalspec.report.sections import Report
from evalspec.report.study import task_heading
from evalspec.report.tables import estimates
from evalspec.report.view import TaskView
from evalspec.results.records import Recalibration

_DEFINITION = "Calibration is the agreement between predicted and observed risks."


def blocks(report: Report) -> Iterator[Block]:
    for view in (view for view in report.study.at_horizons if view.has_curves("reliability")):
        updates = dict.fromkeys(
            sentence for found in view.recalibrations for sentence in _update(view, found)
        )
        yield from task_heading(view)
        yield Paragraph(" ".join([_DEFINITION, *updates]), "lead-in")
        yield from report.drawn(view, "reliability")
        yield from estimates.calibration_tables(view)


def _update(view: TaskView, found: Recalibration) -> Iterator[str]:
    yield wording.recalibration(view, found.model, found.method, found.fitted_on)
    if found.slope is None or found.split != view.task.splits[0].name:
        return
    link = view.outcome.recalibration_scale
    scale = "score" if view.entry(found.model).get("output") == "score" else link
    intercept, slope = (f"{x:#.4g}".replace("-", "−") for x in (found.intercept, found.slope))
    yield (
        f"Fitted to all the data used for recalibration, the updated {link} of "
        f"{view.name(found.model)} have an intercept of {intercept} and a slope of {slope} on the "
        f"original {scale}."
    )
