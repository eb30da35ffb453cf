"""One task's records, indexed the way that the report and the terminal look them up."""

from collections import defaultdict
from dataclasses import dataclass, field

from evalspec.results.records import (
    Aggregation,
    Comparison,
    Curve,
    Estimate,
    ModelSummary,
    Records,
    SplitSummary,
    TaskSummary,
)


@dataclass
class TaskView:
    task: TaskSummary
    # False where it is the only task, and so needs no name.
    named: bool
    estimates: dict[tuple[str, str, str, Aggregation], Estimate] = field(default_factory=dict)
    by_group: dict[str, list[Estimate]] = field(default_factory=lambda: defaultdict(list))
    comparisons: list[Comparison] = field(default_factory=list)
    curves: list[Curve] = field(default_factory=list)

    def estimate(self, split: SplitSummary, model: str, metric: str) -> Estimate:
        """The one on which the split's models are compared."""
        return self.estimates[split.name, model, metric, split.aggregation]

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

    def titled(self, title: str) -> str:
        return f"{self.task.label}: {title}" if self.named else title[0].upper() + title[1:]

    def file_name(self, stem: str) -> str:
        return f"{self.task.name}/{stem}" if self.named else stem

    def on_different_rows(self, split: SplitSummary) -> bool:
        found = [self.estimate(split, m.name, self.task.metrics[0]) for m in self.task.models]
        shares = [estimate.coverage for estimate in found if estimate.value is not None]
        return len(shares) > 1 and min(shares) < 1


def task_views(records: Records) -> list[TaskView]:
    views = {task.name: TaskView(task, len(records.tasks) > 1) for task in records.tasks}
    for found in records.estimates:
        view = views[found.task]
        if found.subgroup:
            view.by_group[found.split].append(found)
        else:
            view.estimates[found.split, found.model, found.metric, found.aggregation] = found
    for comparison in records.comparisons:
        views[comparison.task].comparisons.append(comparison)
    for curve in records.curves:
        views[curve.task].curves.append(curve)
    return list(views.values())
