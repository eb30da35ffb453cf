"""The evidence for a reviewer's assessment of the risk of bias."""

from collections.abc import Iterator

from evalspec.report.blocks import Block
from evalspec.report.probast import probast
from evalspec.report.sections.context import Report


def blocks(report: Report) -> Iterator[Block]:
    return probast(report.study)
