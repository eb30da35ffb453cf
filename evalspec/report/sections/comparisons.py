"""Paired differences between models."""

from collections.abc import Iterator

from evalspec.report import wording
from evalspec.report.blocks import Block, Paragraph
from evalspec.report.sections.context import Report
from evalspec.report.study import task_heading
from evalspec.report.tables import (
    comparisons,
    tasks,
)


def blocks(report: Report) -> Iterator[Block]:
    study, family = report.study, report.study.records.family
    if any(view.comparisons for view in study.views):
        paired = (
            f"Models were compared by paired differences, on the same {study.words.observations}."
        )
        yield Paragraph(f"{paired} {wording.describe_family(family)}", "lead-in")
    yield tasks.wins_table(study.records, study.views)
    for view in study.at_horizons:
        yield from task_heading(view)
        yield from report.drawn(view, "differences")
        yield comparisons.tests_table(view, family)
        yield from comparisons.difference_tables(view)
