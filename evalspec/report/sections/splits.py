"""How the data were divided for training and testing."""

from collections.abc import Iterator

from evalspec.report.blocks import Block
from evalspec.report.sections import Report
from evalspec.report.study import task_heading
from evalspec.report.tables import design


def blocks(report: Report) -> Iterator[Block]:
    for view in (view for view in report.study.in_full if view.is_split):
        yield from task_heading(view)
        yield design.splits_table(view)
        yield design.composition_table(view)
