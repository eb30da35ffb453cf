"""The first page."""

from collections.abc import Iterator

from evalspec.report.blocks import Block
from evalspec.report.sections import Report
from evalspec.report.summary import MAX_TASKS_IN_WORDS, MAX_TASKS_LISTED, summary
from evalspec.report.tables import tasks


def blocks(report: Report) -> Iterator[Block]:
    study = report.study
    yield from summary(study)
    if MAX_TASKS_IN_WORDS < len(study.views) <= MAX_TASKS_LISTED:
        yield tasks.results_table(study.views, study.records.family)
