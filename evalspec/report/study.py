"""All of the records, and the choices of the spec's `report` block."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from evalspec.report.blocks import Heading
from evalspec.report.rewording import in_own_words
from evalspec.report.view import TaskView, task_views
from evalspec.report.vocabulary import Vocabulary
from evalspec.results.checklists import Use
from evalspec.results.records import Records
from evalspec.results.summaries import Record

MAX_TASKS_IN_FULL = 6
OF_MANY_IN_FULL = 2


class Options(Record):
    checklists: list[Literal["tripod_ai", "dome"]]
    statements: dict[str, str]
    purpose: Use | None = None
    min_cell: int
    tasks: list[str]
    paper: Literal["a4", "letter"]


@dataclass(frozen=True)
class StudyView:
    records: Records

    @cached_property
    def options(self) -> Options:
        return Options.model_validate(self.records.spec.get("report"))

    @cached_property
    def words(self) -> Vocabulary:
        return Vocabulary.of_spec(self.records.spec)

    @cached_property
    def worded(self) -> Records:
        return in_own_words(self.records)

    @cached_property
    def views(self) -> list[TaskView]:
        return task_views(self.worded)

    @cached_property
    def in_full(self) -> list[TaskView]:
        """Other tasks appear only in the tables across tasks."""
        if named := [view for view in self.views if view.task.name in self.options.tasks]:
            return named
        many = len(self.views) > MAX_TASKS_IN_FULL
        return self.views[:OF_MANY_IN_FULL] if many else self.views

    @cached_property
    def at_horizons(self) -> list[TaskView]:
        """The tasks in full, with a time to event once for each horizon."""
        return [own for view in self.in_full for own in view.at_horizons]


def task_heading(view: TaskView) -> Iterator[Heading]:
    if view.has_other_horizons:
        yield Heading((view.task.label if view.named else "Results") + view.at_horizon)
    elif view.named:
        yield Heading(view.task.label)
