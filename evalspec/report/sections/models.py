"""What was evaluated."""

from collections.abc import Iterator

from evalspec.report.blocks import Block
from evalspec.report.sections import Report
from evalspec.report.tables import design, training


def blocks(report: Report) -> Iterator[Block]:
    if report.study.views:
        yield design.models_table(report.study.in_full)
    yield from map(training.choices_table, report.study.in_full)
