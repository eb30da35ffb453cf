"""One task's records, indexed the way that the report and the terminal look them up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from evalspec.results.records import (
    Choice,
    Comparison,
    Confusion,
    Curve,
    Drop,
    Estimate,
    Finding,
    Gap,
    Point,
    Recalibration,
    Reclassification,
    Records,
)
from evalspec.results.summaries import (
    Aggregation,
    MetricSummary,
    ModelSummary,
    SplitSummary,
    SubgroupsSummary,
    TaskSummary,
)

Item = TypeVar("Item")


@dataclass
class TaskView:
    task: TaskSummary
    # False where it is the only task, and so needs no name.
    named: bool
    # By split, model, metric, aggregation and subgroup.
    estimates: dict[tuple[str, str, str, Aggregation, str | None], Estimate]
    all_comparisons: list[Comparison]
    # By split, model, metric and subgroup.
    gaps: dict[tuple[str, str, str, str], Gap]
    curves: list[Curve]
    confusions: list[Confusion]
    recalibrations: list[Recalibration]
    reclassifications: list[Reclassification]
    choices: list[Choice]
    points: list[Point]
    drops: list[Drop]
    findings: list[Finding]

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """Between the spec's own models, on all test rows."""
        names = {model.name for model in self.task.models}
        return [c for c in self.all_comparisons if c.subgroup is None and c.model in names]

    @cached_property
    def listed(self) -> list[MetricSummary]:
        """The spec's own metrics that each model has an estimate of."""
        return [m for m in self.task.metrics if m.form == "listed" and not m.paired]

    @property
    def primary(self) -> MetricSummary:
        return self.listed[0]

    def metric(self, name: str) -> MetricSummary:
        return next(metric for metric in self.task.metrics if metric.name == name)

    def on_topic(self, *topics: str) -> list[MetricSummary]:
        estimated = (m for m in self.task.metrics if not m.paired and m.form != "adjusted")
        return [metric for metric in estimated if metric.topic in topics]

    def estimate(
        self, split: SplitSummary, model: str, metric: str, subgroup: str | None = None
    ) -> Estimate:
        """The one on which the split's models are compared."""
        return self.estimates[split.name, model, metric, split.aggregation, subgroup]

    def find(
        self, split: SplitSummary, model: str, metric: str, subgroup: str | None = None
    ) -> Estimate | None:
        return self.estimates.get((split.name, model, metric, split.aggregation, subgroup))

    def subgroups(self) -> Iterator[tuple[SplitSummary, SubgroupsSummary, list[str]]]:
        """All of the primary split's, and of other splits their own."""
        for number, split in enumerate(self.task.splits):
            for part in (part for part in split.subgroups if part.of_split or not number):
                model, metric = self.task.models[0].name, self.primary.name
                if tested := [g for g in part.groups if self.find(split, model, metric, g)]:
                    yield split, part, tested

    def drawn(self, most: int) -> list[ModelSummary]:
        """The first models and the first baselines, where a figure has no room for all."""
        models = [entry for entry in self.task.models if entry.role == "model"]
        baselines = [entry for entry in self.task.models if entry.role == "baseline"]
        models = models[: max(most // 2, most - len(baselines))]
        return [*models, *baselines][:most]

    def label(self, model: str) -> str:
        return next(entry.label for entry in self.task.models if entry.name == model)

    def split_label(self, split: str) -> str:
        return next(entry.label for entry in self.task.splits if entry.name == split)

    def titled(self, title: str, split: SplitSummary | None = None) -> str:
        if split and len(self.task.splits) > 1:
            title += f", {split.label}"
        return f"{self.task.label}: {title}" if self.named else title[0].upper() + title[1:]

    def file_name(self, stem: str) -> str:
        return f"{self.task.name}/{stem}" if self.named else stem

    def on_different_rows(self, split: SplitSummary) -> bool:
        found = [self.estimate(split, m.name, self.primary.name) for m in self.task.models]
        scored = [estimate for estimate in found if estimate.value is not None]
        if len(scored) > 1 and scored[0].n_groups is not None and not self.task.tracks:
            return len({estimate.n for estimate in scored}) > 1
        return len(scored) > 1 and min(estimate.coverage for estimate in scored) < 1


def task_views(records: Records) -> list[TaskView]:
    return [_view(records, task) for task in records.tasks]


def _view(records: Records, task: TaskSummary) -> TaskView:
    def own(found: Sequence[Item]) -> list[Item]:
        return [record for record in found if vars(record)["task"] == task.name]

    return TaskView(
        task,
        len(records.tasks) > 1,
        {
            (e.split, e.model, e.metric, e.aggregation, e.subgroup): e
            for e in own(records.estimates)
        },
        own(records.comparisons),
        {(gap.split, gap.model, gap.metric, gap.subgroup): gap for gap in own(records.gaps)},
        own(records.curves),
        own(records.confusions),
        own(records.recalibrations),
        own(records.reclassifications),
        own(records.choices),
        own(records.points),
        own(records.drops),
        own(records.findings),
    )


def in_chunks(items: Sequence[Item], most: int) -> list[Sequence[Item]]:
    """As few as will do, and of about one size."""
    size = -(-len(items) // -(-len(items) // most)) if items else 1
    return [items[first : first + size] for first in range(0, len(items), size)]
