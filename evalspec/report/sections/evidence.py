"""The strength of evidence for classifying variants."""

from collections.abc import Iterator

from evalspec.report import evidence
from evalspec.report.blocks import Block, Paragraph
from evalspec.report.sections import Report
from evalspec.report.study import task_heading


def blocks(report: Report) -> Iterator[Block]:
    for view in (view for view in report.study.in_full if view.evidence):
        yield from task_heading(view)
        yield Paragraph(" ".join(evidence.results(view)), "lead-in")
        yield from report.drawn(view, "evidence")
        yield from evidence.tables(view)
