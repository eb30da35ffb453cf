"""Discrimination, classification and added value."""

from collections.abc import Iterator

from evalspec.report import reruns
from evalspec.report.blocks import Block, Heading
from evalspec.report.sections import Report
from evalspec.report.study import task_heading
from evalspec.report.summary import MAX_TASKS_IN_WORDS, MAX_TASKS_LISTED
from evalspec.report.tables import decisions, estimates, tasks, training

_TOPICS = {"threshold": "classification", "calibration": "calibration", "utility": "net benefit"}


def blocks(report: Report) -> Iterator[Block]:
    records, views = report.study.records, report.study.views
    if len(views) > MAX_TASKS_LISTED:
        yield tasks.results_table(views, records.family)
    if len(views) > MAX_TASKS_IN_WORDS:
        yield from tasks.matrix_tables(views)
    yield tasks.averages_table(records, views)
    for view in report.study.at_horizons:
        yield from task_heading(view)
        yield from report.drawn(view, "estimates")
        yield from estimates.ranking_tables(view)
        if view.task.tracks:
            for topic, title in _TOPICS.items():
                yield from estimates.topic_tables(view, topic, f"{title}, averaged over outcomes")
        yield from report.drawn(view, "outcomes")
        yield training.outcomes_table(view)
        yield from estimates.class_tables(view)
        yield from report.drawn(view, "curves")
        if view.confusions:
            yield from decisions.confusion_tables(view)
            yield from estimates.classification_tables(view)
        yield from decisions.adjustment_tables(view)
        yield training.regimes_table(view)
        yield training.seeds_table(view)
        yield from reruns.variation_tables(view)
        yield from report.drawn(view, "series")
    for view in report.study.in_full:
        if figures := report.drawn(view, "follow-up"):
            yield Heading(view.titled("performance over time"))
            yield from figures
