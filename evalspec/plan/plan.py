"""A plan: the rows, the unit, the folds, the fits and the tests."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from evalspec.arrays import Floats, Ints
from evalspec.axes.axis import BoundAxis
from evalspec.axes.copies import Copies
from evalspec.axes.relation import Relation, connected_groups
from evalspec.axes.subgroups import Grouping, parts
from evalspec.axes.unit import Unit, find_unit
from evalspec.checks.check import Check, Workload
from evalspec.data.dataset import Dataset
from evalspec.metrics.metric import Metric, View
from evalspec.metrics.table import METRICS
from evalspec.models.binding import bind_model
from evalspec.models.bound import BoundModel
from evalspec.models.context import Context
from evalspec.models.features import Features
from evalspec.models.lessons import CROSS_FITS
from evalspec.models.lineage import features_without
from evalspec.models.out_of_fold import Fits, Training, fit_folds
from evalspec.models.views import Recipe
from evalspec.plan.experiments import FeatureGroups
from evalspec.plan.family import Test, declared_tests
from evalspec.plan.lint import dependence_axes
from evalspec.plan.metrics import task_metrics
from evalspec.plan.nearest import by_identity, nearest_identities
from evalspec.plan.people import small_cells
from evalspec.plan.small_cells import SmallCells
from evalspec.results.records import Caution
from evalspec.spec.document import Document
from evalspec.spec.experiments import FeatureFactorial
from evalspec.spec.fitted import Fitted
from evalspec.spec.models import Scores
from evalspec.spec.study import ROWS, Task
from evalspec.splits.folds import TRAIN, VALIDATION, Folds
from evalspec.splits.inner import InnerFolds
from evalspec.threads import Executor


@dataclass(frozen=True)
class Step:
    action: Literal["fit", "evaluate", "check", "experiment"]
    # An experiment on a table of runs has neither.
    task: str | None
    split: str | None
    model: str | None = None
    fits: int = 0
    # Of the leakage check or the experiment.
    name: str | None = None

    def __str__(self) -> str:
        what = " ".join(filter(None, [self.action, self.name, self.name and self.model and "of"]))
        doing = f"{what} {self.model}" if self.model else what
        return f"{self.task}, {self.split}: {doing}" if self.task else doing


@dataclass(frozen=True)
class SplitTask:
    """A task's rows and folds, which need no model."""

    name: str
    spec: Task
    dataset: Dataset
    axes: dict[str, BoundAxis]
    splits: dict[str, Folds]
    # Known once the models are, since rows are compared on their predictors.
    copies: Copies | None = field(default=None, kw_only=True)

    @property
    def relations(self) -> dict[str, Relation]:
        return {name: axis.relation for name, axis in self.axes.items()}

    def unit_without(self, constant: Collection[str] = ()) -> Unit:
        """Rows with one id, and copies of one record, are never independent, whatever the axes."""
        related = {a: self.axes[a].dependence for a in unit_axes(self.spec) if a not in constant}
        n_rows, same, repeats = len(self.dataset), self.dataset.same_id, {}
        if same is not None and same[-1] + 1 < n_rows:
            repeats["id"] = Relation.unnamed(same)
        if self.copies and self.copies.n_surplus:
            repeats["copies"] = Relation.unnamed(self.copies.of_rows)
        if not repeats or self.spec.inference.cluster == ROWS:
            return find_unit(related, n_rows)
        together = Relation.unnamed(connected_groups(list(repeats.values()), n_rows))
        unit = find_unit(related, n_rows, together)
        named = unit.summary.model_copy(update={"axes": list(repeats)[:1]})
        return unit if related else replace(unit, summary=named)


@dataclass(frozen=True)
class TaskPlan(SplitTask):
    unit: Unit
    # Of a multiclass outcome: its own, then any that only a model predicts.
    classes: list[str]
    context: Context
    min_cell: int
    executor: Executor
    groupings: list[Grouping] = field(default_factory=list)
    models: dict[str, BoundModel] = field(default_factory=dict)
    covariates: dict[str, Features] = field(default_factory=dict)
    # The pairs of models that claims compare.
    claimed_pairs: Sequence[tuple[str, str]] = ()
    checks: dict[str, Check] = field(default_factory=dict)
    # By check: what it read before any model was fitted.
    evidence: dict[str, Any] = field(default_factory=dict)
    # What the study calls its rows.
    observations: str = "observations"
    # `report.people`.
    people: str | None = None
    _shown: dict[str, list[Grouping]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def small_cells(self) -> SmallCells:
        same_id = self.dataset.same_id
        return small_cells(self.spec, self.min_cell, self.people, self.relations, same_id)

    @cached_property
    def metrics(self) -> list[Metric]:
        return task_metrics(self.spec)

    @property
    def skill_metric(self) -> Metric:
        """The first that needs only a ranking, for fits that learn no threshold."""
        usual = METRICS[self.dataset.outcome.ranking_metric]
        return next((m for m in self.metrics if m.view == "score" and not m.prevalence), usual)

    def for_track(self, track: str) -> "TaskPlan":
        """The same task for one of many outcomes, without the rows that lack it."""
        dataset = self.dataset.of_track(track)
        lacking = np.isnan(dataset.y)
        dataset = replace(dataset, outcome=replace(dataset.outcome, y=np.nan_to_num(dataset.y)))
        splits = {n: f.without("", lacking) if lacking.any() else f for n, f in self.splits.items()}
        context = replace(self.context, dataset=dataset, track=track)
        models = {name: bind_model(name, self.spec.entries[name], context) for name in self.models}
        return replace(self, dataset=dataset, splits=splits, context=context, models=models)

    def curve_shares(self, name: str, split: str) -> list[float]:
        """The smaller training sets of a learning curve, which only the primary split has."""
        model, primary = self.spec.entries[name], split == self.spec.split_names[0]
        return (
            sorted(set(model.learning_curve) - {1.0})
            if isinstance(model, Fitted) and primary
            else []
        )

    def recipe(self, name: str) -> Recipe:
        spec, model = self.spec, self.spec.entries[name]
        return Recipe(
            self.models[name].output,
            isinstance(model, Scores) and model.direction == "lower",
            spec.threshold_of(name),
            model.recalibrate,
            spec.deployment.prevalence if spec.deployment else None,
        )

    def views_wanted(self, name: str) -> set[View]:
        wanted = {metric.view for metric in self.metrics}
        calls = self.spec.threshold_of(name) is not None or bool(self.classes)
        return wanted | {"call"} if calls else wanted

    def learns_more(self, name: str) -> bool:
        """Whether something is learned from the model's predictions."""
        recipe = self.recipe(name)
        return bool(recipe.rule or recipe.recalibrate or name in self.covariates)

    @cached_property
    def nearest(self) -> dict[tuple[str, str], Floats]:
        """By split and homology axis: each test row's identity to its nearest training row."""
        return {
            (split, name): nearest_identities(axis.likeness, folds)
            for split, folds in self.splits.items()
            for name, axis in self.axes.items()
            if axis.likeness and len(folds.rows(0, TRAIN))
        }

    def groupings_of(self, split: str) -> list[Grouping]:
        """The split's groupings, without the groups that are withheld as small cells."""
        if split not in self._shown:
            every, tested = self._all_groupings(split), self.splits[split].tested
            shown = self.small_cells.shown_together([part.rows for part in every], tested)
            self._shown[split] = [
                part.keeping(rows, tested).named(self.grouping_name(part.name))
                for part, rows in zip(every, shown, strict=True)
            ]
        return self._shown[split]

    def grouping_name(self, column: str) -> str:
        """Results for one class are filed under `class=NAME`, which no subgroup may share."""
        return (
            "subgroup class" if column == "class" and self.dataset.outcome.score_names else column
        )

    def _all_groupings(self, split: str) -> list[Grouping]:
        """Beside the declared ones: the groups that it leaves out, and ranges of identity."""
        folds, own = self.splits[split], []
        labels = {name: axis.label or name for name, axis in self.spec.all_axes().items()}
        if folds.names:
            name = self.spec.splits[split].by[0]
            own.append(
                Grouping(
                    name, labels[name], parts(name, folds.test_fold, folds.names), (name,), True
                )
            )
        for name, axis in self.axes.items():
            if axis.likeness and (split, name) in self.nearest:
                own.append(
                    by_identity(
                        name, labels[name], self.nearest[split, name], axis.likeness.threshold
                    )
                )
        taken = {grouping.name for grouping in own}
        own += (grouping for grouping in self.groupings if grouping.name not in taken)
        return own

    @property
    def tests(self) -> list[Test]:
        return declared_tests(self.spec)

    def kept_together(self, split: str) -> Ints:
        """The groups of a fit's inner folds: those that the split deals, or else the units."""
        groups = self.splits[split].groups
        return self.unit.of_rows if groups is None else groups

    def training(self, split: str) -> Training:
        inner = InnerFolds.like(self.spec.splits[split], self.axes, self.kept_together(split))
        return Training(self.context, split, self.splits[split], inner, self.executor)

    def fit(self, split: str, name: str, warnings: list[str]) -> Fits:
        model, tuning = self.models[name], self.learns_more(name)
        return fit_folds(self.training(split), name, model, warnings, tuning, refit=True)

    def steps(self) -> Iterator[Step]:
        for split, folds in self.splits.items():
            for name, model in self.models.items():
                if model.fits_per_fold:
                    inner = self.learns_more(name) and not len(folds.rows(0, VALIDATION))
                    fits = (
                        model.fits_per_fold
                        * folds.n_folds
                        * (1 + inner * CROSS_FITS + len(self.curve_shares(name, split)))
                    )
                    fits = fits * len(model.seeds) + model.fits_per_fold * folds.n_refits
                    fits *= max(len(self.dataset.tracks), 1)
                    yield Step("fit", self.name, split, name, fits)
            yield Step("evaluate", self.name, split)
        if not self.dataset.tracks:
            yield from self._check_steps()

    def _check_steps(self) -> Iterator[Step]:
        waiting = dict(self.models)
        for split, folds in self.splits.items():
            # Each model is examined on the first split that it has scores for.
            examined = [name for name, model in waiting.items() if model.covers(split)]
            refits = {name: waiting.pop(name).fits_per_fold * folds.n_folds for name in examined}
            work = Workload(self.context, split, refits, self.unit.of_rows)
            for name, check in self.checks.items():
                for model, fits in check.fits(work) if check.fits else ():
                    yield Step("check", self.name, split, model, fits, name)


@dataclass(frozen=True)
class Plan:
    document: Document
    tasks: dict[str, TaskPlan]
    warnings: list[Caution]
    feature_groups: FeatureGroups

    @property
    def steps(self) -> list[Step]:
        experiments = map(self.experiment_step, self.document.study.experiments)
        return [*experiments, *(step for task in self.tasks.values() for step in task.steps())]

    def experiment_step(self, name: str) -> Step:
        spec = self.document.study.experiments[name]
        if not isinstance(spec, FeatureFactorial):
            return Step("experiment", None, None, name=name)
        task, groups = self.tasks[self.feature_groups[name][0]], self.feature_groups[name][1]
        split, grouped = task.spec.split_names[0], [c for cs in groups.values() for c in cs]
        # With no feature left there is nothing to fit.
        subsets = 2 ** len(groups) - (not features_without(task.context, spec.model, grouped))
        fits = subsets * task.models[spec.model].fits_per_fold * task.splits[split].n_folds
        return Step("experiment", task.name, split, spec.model, fits, name)

    @property
    def n_tests(self) -> int:
        return sum(len(task.tests) * (1 + len(task.dataset.tracks)) for task in self.tasks.values())


def unit_axes(task: Task) -> list[str]:
    cluster = task.inference.cluster
    if cluster is None:
        return dependence_axes(task)
    return [] if cluster == ROWS else [cluster]
