"""The agreement between predicted and observed risks."""

from collections.abc import Iterator

from evalspec.report import wording
from evalspec.report.blocks import Block, Paragraph
from evalspec.report.sections.context import Report
from evalspec.report.study import task_heading
from evalspec.report.tables import (
    estimates,
)

_DEFINITION = "Calibration is the agreement between predicted and observed risks."


def blocks(report: Report) -> Iterator[Block]:
    for view in (view for view in report.study.in_full if view.has_curves("reliability")):
        updates = dict.fromkeys(
            wording.recalibration(view, found.model, found.method, found.fitted_on)
            for found in view.recalibrations
        )
        yield from task_heading(view)
        yield Paragraph(" ".join([_DEFINITION, *updates]), "lead-in")
        yield from report.drawn(view, "reliability")
        yield from estimates.calibration_tables(view)
