"""The verdict on each claim, with its evidence."""

from collections.abc import Iterator

from evalspec.report import claims
from evalspec.report.blocks import Block
from evalspec.report.sections import Report


def blocks(report: Report) -> Iterator[Block]:
    yield from map(claims.in_full, report.study.worded.claims)
