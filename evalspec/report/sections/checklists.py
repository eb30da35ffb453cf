"""The reporting checklists."""

from collections.abc import Iterator

from evalspec.report.blocks import Block
from evalspec.report.checklists import checklists
from evalspec.report.sections.context import Report


def blocks(report: Report) -> Iterator[Block]:
    return checklists(report.study, report.earlier)
