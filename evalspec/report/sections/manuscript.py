"""Methods and Results paragraphs for a paper, with their references."""

from collections.abc import Iterator

from evalspec.report.blocks import Block, Heading, Paragraph, Points
from evalspec.report.manuscript import Manuscript
from evalspec.report.sections import Report
from evalspec.report.tables import design


def blocks(report: Report) -> Iterator[Block]:
    text = Manuscript(report.study)
    yield Heading("Methods")
    yield from (Paragraph(body, lead=f"{lead}.") for lead, body in text.methods.items())
    yield Heading("Results")
    yield from map(Paragraph, text.results)
    yield design.metrics_table(report.study.views)
    yield Heading("References")
    yield Points([*map(Paragraph, text.references.entries())], "references")
