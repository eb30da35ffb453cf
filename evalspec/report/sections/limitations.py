"""What the results do not show."""

from collections.abc import Iterator

from evalspec.core.prose import count
from evalspec.report import findings
from evalspec.report.blocks import Block, Paragraph, Points
from evalspec.report.limitations import design_limits
from evalspec.report.sections import Report

MAX_WARNINGS = 30


def blocks(report: Report) -> Iterator[Block]:
    study = report.study
    warnings = study.worded.warning_lines()
    points = findings.serious_points(study.views)
    points += [Paragraph(line, "warning") for line in warnings[:MAX_WARNINGS]]
    if rest := len(warnings[MAX_WARNINGS:]):
        points.append(Paragraph(f"The file results.json has {count(rest, 'more warning')}."))
    points += [*design_limits(study, gravest=True), *design_limits(study, gravest=False)]
    points += map(Paragraph, filter(None, [findings.unchecked(study.views)]))
    yield Points(points, "small")
