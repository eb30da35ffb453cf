"""The first page of the audit of a split."""

from collections.abc import Iterator

from evalspec.report import audit
from evalspec.report.blocks import Block, Box, Heading, Paragraph, Points
from evalspec.report.findings import verdict
from evalspec.report.sections import Report
from evalspec.report.study import task_heading


def blocks(report: Report) -> Iterator[Block]:
    study = report.study
    for view in study.views:
        yield from task_heading(view)
        yield Paragraph(" ".join(audit.sizes(view)), "finding", "Data.")
        for found in audit.findings(view):
            if found.status == "flagged":
                lead = f"{view.checks[found.check].title} ({verdict(found)})."
                accepted = f" The authors accepted this, stating: {found.accepted}"
                text = audit.statement(view, found) + accepted * bool(found.accepted)
                yield Paragraph(text, "finding", lead)
        yield Paragraph(" ".join(audit.baselines(view)), "finding", "Baselines.")
    for title, notes in audit.notes(study).items():
        yield Heading(title)
        yield Points([*map(Paragraph, notes)], "small")
    yield Box([Heading(audit.REVIEW_TITLE), Paragraph(audit.review(study))], "trust")
