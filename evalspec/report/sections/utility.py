"""Net benefit and reclassification."""

from collections.abc import Iterator

from evalspec.report.blocks import Block, Paragraph
from evalspec.report.sections import Report
from evalspec.report.study import task_heading
from evalspec.report.tables import decisions, estimates


def blocks(report: Report) -> Iterator[Block]:
    for view in (view for view in report.study.at_horizons if view.has_curves("decision")):
        yield from task_heading(view)
        yield Paragraph(
            f"Net benefit is the proportion of {view.words.those} are true positives, "
            "minus the proportion of false positives weighted by the odds of the risk "
            "threshold for treatment.",
            "lead-in",
        )
        yield from report.drawn(view, "decisions")
        yield from estimates.utility_tables(view)
        yield decisions.nri_table(view)
        yield from decisions.reclassification_tables(view)
