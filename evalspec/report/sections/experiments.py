"""Ablations, sensitivity analyses, learning curves and benchmarks."""

from collections.abc import Iterator

from evalspec.report.blocks import Block, Heading, Paragraph
from evalspec.report.sections import Report
from evalspec.report.tables import experiments


def blocks(report: Report) -> Iterator[Block]:
    for experiment in report.study.records.experiments:
        yield Heading(experiment.label)
        yield Paragraph(experiment.headline, "lead-in")
        yield Paragraph(" ".join(experiment.notes))
        yield from report.figures.get((experiment.name, "experiment"), [])
        yield from experiments.tables(report.study.records, experiment)
