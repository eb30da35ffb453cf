"""The first page of the audit of a split."""

from collections.abc import Iterator

from evalspec.core.messages import Message
from evalspec.report import audit
from evalspec.report.blocks import Block, Box, Heading, Paragraph, Points
from evalspec.report.findings import acceptance, verdict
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
                text = Message(audit.statement(view, found), acceptance(found))
                yield Paragraph(text, "finding", lead)
        yield Paragraph(" ".join(audit.baselines(view)), "finding", "Baselines.")
    for title, notes in audit.notes(study).items():
        yield Heading(title)
        yield Points([*map(Paragraph, notes)], "small")
    yield Box([Heading(audit.REVIEW_TITLE), Paragraph(audit.review(study))], "trust")
