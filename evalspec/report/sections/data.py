"""Who or what was analysed."""

from collections.abc import Iterator

from evalspec.core.messages import Message, advise
from evalspec.core.prose import listing
from evalspec.report import follow_up, wording
from evalspec.report.blocks import Block, Paragraph
from evalspec.report.narrative import Narrative
from evalspec.report.sections import Report
from evalspec.report.study import task_heading
from evalspec.report.tables import data, tasks


def blocks(report: Report) -> Iterator[Block]:
    study = report.study
    views, in_full = study.views, study.in_full
    if len(in_full) < len(views):
        yield Paragraph(
            Message(
                f"Of {len(views):,} tasks, this report shows "
                f"{listing(view.task.label for view in in_full)} in full, and the others in "
                "summary tables.",
                wording.ALL_ESTIMATES,
                advise("To show other tasks in full, list them under `report.tasks`."),
            )
        )
    if len(views) > 1:
        yield tasks.sizes_table(views)
    for view in in_full:
        narrative = Narrative(view, study.records.family)
        yield from task_heading(view)
        yield Paragraph(" ".join([*narrative.sample(), *narrative.missing_values()]))
        yield from report.drawn(view, "flow")
        if view.task.follow_up:
            yield follow_up.status_table(view, view.task.follow_up)
        yield from data.characteristics_tables(view)
        yield from data.coverage_tables(view)
        yield data.analysed_table(view)
        yield data.axes_table(view)
