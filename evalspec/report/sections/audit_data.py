"""In the audit of a split: the sets, their characteristics, and the baselines."""

from collections.abc import Iterator

from evalspec.report.blocks import Block
from evalspec.report.sections import Report
from evalspec.report.study import task_heading
from evalspec.report.tables import data, design, estimates


def blocks(report: Report) -> Iterator[Block]:
    for view in report.study.in_full:
        yield from task_heading(view)
        yield from data.characteristics_tables(view)
        yield data.axes_table(view)
        if view.task.splits[1:] or view.task.splits[0].folds[1:]:
            yield design.splits_table(view)
        if view.task.models:
            yield estimates.summary_table(view)
            yield design.models_table([view])
