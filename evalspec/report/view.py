"""One task's records, indexed the way that the report and the terminal look them up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from evalspec.core.prose import duration, listing
from evalspec.metrics.summary import completed
from evalspec.outcomes import KINDS
from evalspec.outcomes.wording import Wording
from evalspec.report import formats
from evalspec.report.vocabulary import Vocabulary, named, sentence_case
from evalspec.results.checks import CheckSummary, Overlap
from evalspec.results.development import FinalModel, Instability
from evalspec.results.evidence import Evidence
from evalspec.results.pooled import MetaAnalysis
from evalspec.results.records import (
    Choice,
    Comparison,
    Confusion,
    Curve,
    Estimate,
    Finding,
    Point,
    Recalibration,
    Reclassification,
    Records,
    SplitDifference,
    SubgroupDifference,
    adjusted_names,
    unscored,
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
    words: Vocabulary
    # All that the study ran, by name.
    checks: dict[str, CheckSummary]
    # Its block of the resolved spec.
    spec: dict[str, Any]
    # By split, model, metric, aggregation and subgroup.
    estimates: dict[tuple[str, str, str, Aggregation, str | None], Estimate]
    all_comparisons: list[Comparison]
    # By split, model, metric and subgroup.
    subgroup_differences: dict[tuple[str, str, str, str], SubgroupDifference]
    curves: list[Curve]
    confusions: list[Confusion]
    recalibrations: list[Recalibration]
    reclassifications: list[Reclassification]
    choices: list[Choice]
    points: list[Point]
    split_differences: list[SplitDifference]
    findings: list[Finding]
    meta_analyses: list[MetaAnalysis]
    final_models: list[FinalModel]
    instabilities: list[Instability]
    evidence: list[Evidence]
    # Of a time to event. The task's own view has the records of the primary horizon, and each of
    # these has one horizon's and names it.
    by_horizon: list["TaskView"] = field(default_factory=list, kw_only=True)
    horizon: float | None = field(default=None, kw_only=True)

    @property
    def at_horizons(self) -> list["TaskView"]:
        """The views for the results that depend on the horizon."""
        return self.by_horizon or [self]

    @property
    def at_horizon(self) -> str:
        """Such as " at 5 years", or nothing."""
        if self.horizon is None or self.task.follow_up is None:
            return ""
        return f" at {duration(self.horizon, self.task.follow_up.unit)}"

    def period(self, metrics: Sequence[MetricSummary]) -> str:
        """Follows the names of these metrics, to tell how much of the follow-up they cover."""
        follow_up = self.task.follow_up
        whole = [metric.words for metric in metrics if metric.spans_follow_up]
        if not (whole and follow_up and self.horizon) or follow_up.competing:
            return self.at_horizon
        if len(whole) < len(metrics):
            return f"{self.at_horizon} ({listing(whole)} over all follow-up)"
        # Each horizon may have its own predictions.
        predictions = f" (predictions for {duration(self.horizon, follow_up.unit)})"
        return " over all follow-up" + predictions * self.has_other_horizons

    def overlap_of(self, found: Finding) -> Overlap | None:
        return self.checks[found.check].overlap

    @property
    def has_other_horizons(self) -> bool:
        follow_up = self.task.follow_up
        return self.horizon is not None and follow_up is not None and len(follow_up.horizons) > 1

    @property
    def key(self) -> str:
        return f"{self.task.name} {self.horizon}" if self.horizon else self.task.name

    @property
    def outcome(self) -> Wording:
        return KINDS[self.task.outcome_kind].wording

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

    @property
    def level(self) -> str:
        """The confidence level, such as "95%"."""
        return formats.level(self.task.level)

    def entry(self, model: str) -> dict[str, Any]:
        """The model's block of the resolved spec."""
        entries: dict[str, dict[str, Any]] = self.spec.get("models", {})
        return entries.get(model) or self.spec.get("baselines", {}).get(model, {})

    def primary_estimate(self, model: ModelSummary) -> Estimate:
        """In the primary metric, on the primary split."""
        return self.estimate(self.task.splits[0], model.name, self.primary.name)

    def metric(self, name: str) -> MetricSummary:
        return next(metric for metric in self.task.metrics if metric.name == name)

    def on_topic(self, *topics: str) -> list[MetricSummary]:
        estimated = (m for m in self.task.metrics if not m.paired and m.form != "adjusted")
        return [metric for metric in estimated if metric.topic in topics]

    def gains(self, split: str, model: str) -> list[Comparison]:
        """Of a score over its covariates, in the metrics that have a better direction."""
        wanted = split, adjusted_names(model)[0], None
        found = (c for c in self.all_comparisons if (c.split, c.model, c.subgroup) == wanted)
        return [c for c in found if isinstance(self.metric(c.metric).best, str)]

    def estimate(
        self, split: SplitSummary, model: str, metric: str, subgroup: str | None = None
    ) -> Estimate:
        """A fixed score's is pooled over folds, whatever other models stand beside it."""
        pooled = split.name, model, metric, "pooled", subgroup
        if (self.is_fixed(model) or split.bootstrap) and pooled in self.estimates:
            return self.estimates[pooled]
        return self.estimates[split.name, model, metric, split.aggregation, subgroup]

    def find(
        self, split: SplitSummary, model: str, metric: str, subgroup: str | None = None
    ) -> Estimate | None:
        try:
            return self.estimate(split, model, metric, subgroup)
        except KeyError:
            return None

    def is_fixed(self, model: str) -> bool:
        return model in self._fixed

    @cached_property
    def _fixed(self) -> set[str]:
        return {model.name for model in self.task.models if not model.fitted}

    def splits_with(self, training_variance: str) -> list[SplitSummary]:
        """Those on which some confidence interval allows for training in this way."""
        used = {e.split for e in self._overall if e.training_variance == training_variance}
        return [split for split in self.task.splits if split.name in used]

    @cached_property
    def training_variances(self) -> set[str]:
        """The ways in which its confidence intervals allow for the training of models."""
        return {e.training_variance for e in self._overall if e.training_variance}

    @property
    def _overall(self) -> Iterator[Estimate]:
        """A subgroup may lie in one fold, and then differs from its split in how it was trained."""
        return (found for found in self.estimates.values() if not found.subgroup_by)

    def lead_in(self, split: SplitSummary) -> ModelSummary:
        """The first model under study. Later splits tell nothing new about a fixed one."""
        fitted = [model for model in self.leads if model.fitted]
        return fitted[0] if fitted and split != self.task.splits[0] else self.leads[0]

    def partitions(self) -> Iterator[tuple[SplitSummary, SubgroupsSummary]]:
        """All of the primary split's, and of other splits their own."""
        for number, split in enumerate(self.task.splits):
            yield from ((split, part) for part in split.subgroups if part.of_split or not number)

    def subgroups(self) -> Iterator[tuple[SplitSummary, SubgroupsSummary, list[str]]]:
        """The partitions that have estimates, with their groups."""
        model, metric = self.task.models[0].name, self.primary.name
        for split, part in self.partitions():
            if tested := [g for g in part.groups if self.find(split, model, metric, g)]:
                yield split, part, tested

    @cached_property
    def leads(self) -> list[ModelSummary]:
        """The models under study, in the spec's order: to pick the best would flatter it."""
        return [model for model in self.task.models if model.role == "model"] or self.task.models

    @property
    def is_split(self) -> bool:
        first, *others = self.task.splits
        return bool(others) or first.folds[0].n_test < self.task.n

    @property
    def lacks_predictions(self) -> bool:
        return any(unscored(e) for e in self.estimates.values() if not e.subgroup)

    def has_curves(self, kind: str) -> bool:
        return any(curve.kind == kind and not curve.subgroup for curve in self.curves)

    def drawn(self, most: int) -> list[ModelSummary]:
        """The first models and the first baselines, where a figure has no room for all."""
        models = [entry for entry in self.task.models if entry.role == "model"]
        baselines = [entry for entry in self.task.models if entry.role == "baseline"]
        models = models[: max(most // 2, most - len(baselines))]
        return [*models, *baselines][:most]

    def label(self, model: str) -> str:
        return self._labels[model]

    def name(self, model: str) -> str:
        return named(self.label(model))

    @cached_property
    def _labels(self) -> dict[str, str]:
        return {model.name: model.label for model in self.task.models}

    def split_label(self, split: str) -> str:
        return next(entry.label for entry in self.task.splits if entry.name == split)

    def titled(
        self, title: str, split: SplitSummary | None = None, of: Sequence[MetricSummary] = ()
    ) -> str:
        title += self.period(of)
        if split and len(self.task.splits) > 1:
            title += f" (split: {split.label})"
        return f"{self.task.label}: {title}" if self.named else sentence_case(title)

    def file_name(self, stem: str) -> str:
        stem += f"-at-{self.horizon:.12g}" if self.has_other_horizons else ""
        return f"{self.task.name}/{stem}" if self.named else stem

    def on_different_rows(self, split: SplitSummary) -> bool:
        found = [self.estimate(split, m.name, self.primary.name) for m in self.task.models]
        scored = [estimate for estimate in found if estimate.value is not None]
        pairs = (
            c for c in self.comparisons if (c.split, c.metric) == (split.name, self.primary.name)
        )
        sizes = {c.n for c in pairs if c.difference is not None} | {e.n for e in scored}
        return len(scored) > 1 and len(sizes) > 1


def task_views(records: Records) -> list[TaskView]:
    # Of many outcomes, only the means are drawn.
    points, differences = (
        [r for r in own if r.outcome is None] for own in (records.points, records.drops)
    )
    lists: Sequence[Sequence[Any]] = (
        records.estimates, records.comparisons, records.gaps, records.curves, records.confusions,
        records.recalibrations, records.reclassifications, records.choices, points,
        differences, records.findings, records.meta_analyses, records.final_models,
        records.instabilities, records.evidence,
    )  # fmt: skip
    by_task: dict[str, list[list[Any]]] = {t.name: [[] for _ in lists] for t in records.tasks}
    for place, found in enumerate(lists):
        for record in found:
            by_task[record.task][place].append(record)
    words, named = Vocabulary.of_spec(records.spec), len(records.tasks) > 1
    specs = records.spec.get("tasks", {})

    def view(task: TaskSummary, horizon: float | None) -> TaskView:
        own = [_at(horizon, found) for found in by_task[task.name]]
        return _view(task, named, words, records.checks, specs.get(task.name) or records.spec, *own)

    def with_horizons(task: TaskSummary) -> TaskView:
        if task.follow_up is None:
            return view(task, None)
        horizons = [own.horizon for own in task.follow_up.horizons]
        each = [replace(view(task, horizon), horizon=horizon) for horizon in horizons]
        return replace(each[0], horizon=None, by_horizon=each)

    return list(map(with_horizons, records.tasks))


def _at(horizon: float | None, records: list[Any]) -> list[Any]:
    """Those of this horizon, and those that have none."""
    if horizon is None:
        return records
    return [record for record in records if getattr(record, "horizon", None) in (None, horizon)]


def _view(
    task: TaskSummary,
    named: bool,
    words: Vocabulary,
    checks: dict[str, CheckSummary],
    spec: dict[str, Any],
    estimates: list[Estimate],
    comparisons: list[Comparison],
    differences: list[SubgroupDifference],
    *others: list[Any],
) -> TaskView:
    # The report counts observations, and not the rows of a stacked table of imputations.
    update = {
        "n_read": task.n_read - sum(part.n for part in task.excluded if part.copies),
        "excluded": [part for part in task.excluded if not part.copies],
        "metrics": [words.relabelled(completed(metric)) for metric in task.metrics],
    }
    return TaskView(
        task.model_copy(update=update),
        named,
        words,
        checks,
        spec,
        {(e.split, e.model, e.metric, e.aggregation, e.subgroup): e for e in estimates},
        comparisons,
        {(d.split, d.model, d.metric, d.subgroup): d for d in differences},
        *others,
    )


def in_chunks(items: Sequence[Item], most: int) -> list[Sequence[Item]]:
    """As few as will do, and of about one size."""
    size = -(-len(items) // -(-len(items) // most)) if items else 1
    return [items[first : first + size] for first in range(0, len(items), size)]
