"""A plan: the rows, the clusters, the folds, the fits and the tests."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from evalspec.axes.axis import BoundAxis
from evalspec.axes.clustering import DescribedClustering, find_clustering
from evalspec.axes.copies import Copies
from evalspec.axes.relation import Relation, connected_groups
from evalspec.axes.subgroups import Grouping
from evalspec.checks.check import Check
from evalspec.core.arrays import Floats, Ints
from evalspec.core.threads import Executor
from evalspec.data.dataset import Dataset
from evalspec.inference.estimands import Scope
from evalspec.inference.multiway import ClusterJackknife, cluster_jackknife
from evalspec.inference.sample import FEW_DELETIONS, Sample, Settings
from evalspec.metrics.metric import Metric, PredictionType
from evalspec.metrics.registry import METRICS
from evalspec.models.binding import bind_model
from evalspec.models.bound import BoundModel
from evalspec.models.context import Context
from evalspec.models.features import Features
from evalspec.models.out_of_fold import Fits, Training, fit_folds
from evalspec.models.prediction_types import Recipe
from evalspec.plan.experiments import FeatureGroups
from evalspec.plan.family import Test, declared_tests
from evalspec.plan.lint import dependence_axes
from evalspec.plan.small_cells import SmallCells, small_cells
from evalspec.plan.subgroups import nearest_identities
from evalspec.results.records import StudyWarning
from evalspec.spec.document import Document
from evalspec.spec.fitted import Fitted
from evalspec.spec.study import ROWS, Task
from evalspec.splits.folds import TRAIN, Folds
from evalspec.splits.inner import InnerFolds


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
    # The folds of every repeat, for the splits that have several. `splits` holds one of each.
    repeats: dict[str, list[Folds]] = field(default_factory=dict, kw_only=True)

    @property
    def relations(self) -> dict[str, Relation]:
        return {name: axis.relation for name, axis in self.axes.items()}

    def clustering_without(self, constant: Collection[str] = ()) -> DescribedClustering:
        """Rows with one id, and copies of one record, are never independent, whatever the axes."""
        related = {
            a: self.axes[a].dependence for a in clustering_axes(self.spec) if a not in constant
        }
        n_rows, same, repeats = len(self.dataset), self.dataset.same_id, {}
        if same is not None and same[-1] + 1 < n_rows:
            repeats["id"] = Relation.unnamed(same)
        if self.copies and self.copies.n_surplus:
            repeats["copies"] = Relation.unnamed(self.copies.of_rows)
        if not repeats or self.spec.inference.cluster == ROWS:
            return find_clustering(related, n_rows)
        together = Relation.unnamed(connected_groups(list(repeats.values()), n_rows))
        clustering = find_clustering(related, n_rows, together)
        named = clustering.summary.model_copy(update={"axes": list(repeats)[:1]})
        return clustering if related else replace(clustering, summary=named)


@dataclass(frozen=True)
class TaskPlan(SplitTask):
    clustering: DescribedClustering
    # Of a multiclass outcome: its own, then any that only a model predicts.
    classes: list[str]
    context: Context
    metrics: list[Metric]
    min_cell: int
    # Of the family of tests.
    alpha: float
    executor: Executor
    groupings: list[Grouping] = field(default_factory=list)
    models: dict[str, BoundModel] = field(default_factory=dict)
    covariates: dict[str, Features] = field(default_factory=dict)
    # The pairs of models that claims compare.
    claimed_pairs: Sequence[tuple[str, str]] = ()
    # The outcomes that claims name. None is the only outcome, or the mean of many.
    claimed_outcomes: Collection[str | None] = ()
    # For one of many outcomes: the task that has them all.
    parent: "TaskPlan | None" = None
    checks: dict[str, Check] = field(default_factory=dict)
    # By check: what it read before any model was fitted.
    evidence: dict[str, Any] = field(default_factory=dict)
    # What the study calls its rows.
    observations: str = "observations"
    # `report.people`.
    people: str | None = None
    # In the plan of the first imputation and repeat: those of all the others.
    reruns: Sequence["TaskPlan"] = ()
    # With reruns, by split: the subgroups that all of them may show.
    pooled_groups: Mapping[str, Collection[str]] | None = None
    # What `groupings_of` has found, by split.
    shown: dict[str, list[Grouping]] = field(default_factory=dict, init=False, repr=False)

    @property
    def runs(self) -> list["TaskPlan"]:
        """By imputation, and then by repeat."""
        return [self, *self.reruns]

    @property
    def run_name(self) -> str:
        imputation, repeat = self.dataset.imputation_name, self.context.repeat + 1
        names = [f"imputation {imputation}"] * bool(imputation)
        return " and ".join(names + [f"repeat {repeat}"] * bool(self.repeats))

    @property
    def new_splits(self) -> list[str]:
        """A split with fewer repeats than another is not evaluated again in the later ones."""
        return [name for name in self.splits if self.context.repeat < self.spec.repeats_of(name)]

    def n_runs(self, split: str) -> int:
        return len(self.dataset.stacked_rows) * self.spec.repeats_of(split)

    @cached_property
    def small_cells(self) -> SmallCells:
        if self.parent:
            return self.parent.small_cells
        same_id = self.dataset.same_id
        return small_cells(self.spec, self.min_cell, self.people, self.relations, same_id)

    @property
    def settings(self) -> Settings:
        if self.parent:
            # Outcomes are analysed side by side, and each keeps its draws for the mean.
            return replace(self.parent.settings, max_deletions=FEW_DELETIONS, jobs=1)
        chosen = self.spec.inference.model_dump(exclude={"cluster"})
        return Settings(**chosen, alpha=self.alpha, seed=self.context.seed, jobs=self.executor.jobs)

    def scope(self, split: str) -> Scope:
        return Scope(self.name, split).of_outcome(self.context.outcome_name)

    @property
    def ranking_metric(self) -> Metric:
        """The first that needs only a ranking, for fits that learn no threshold."""
        usual = METRICS[self.dataset.outcome.ranking_metric]
        ranking = (m for m in self.metrics if m.prediction_type == "score" and m.best == "higher")
        return next((m for m in ranking if not m.prevalence), usual)

    @property
    def has_many_outcomes(self) -> bool:
        return bool(self.dataset.outcome_columns) and self.parent is None

    @property
    def outcome_names(self) -> list[str]:
        return list(self.dataset.outcome_columns)

    @property
    def n_outcomes(self) -> int:
        return 1 if self.parent else max(len(self.dataset.outcome_columns), 1)

    @property
    def stores_curves(self) -> bool:
        """With many outcomes, curves and tables of counts would be too many to store or read."""
        return self.parent is None

    def for_outcome(self, name: str) -> "TaskPlan":
        """The same task for one of many outcomes, without the observations that lack it."""
        dataset, splits = self.dataset.of_outcome(name), self.splits
        if not dataset.observed.all():
            splits = {n: folds.without("", ~dataset.observed) for n, folds in splits.items()}
        context = replace(self.context, dataset=dataset, splits=splits, outcome_name=name)
        models = {n: bind_model(n, self.spec.entries[n], context) for n in self.models}
        return replace(
            self, dataset=dataset, splits=splits, context=context, models=models, parent=self
        )

    @property
    def horizon(self) -> float | None:
        return self.dataset.outcome.horizon

    @property
    def horizons(self) -> list[float]:
        return self.spec.data.outcome.horizon or []

    def for_horizon(self, horizon: float) -> "TaskPlan":
        """The same task and folds, with the models' predictions for this horizon."""
        if horizon == self.horizon:
            return self
        dataset = self.dataset.at_horizon(horizon)
        context = replace(self.context, dataset=dataset)
        models = {n: bind_model(n, self.spec.entries[n], context) for n in self.models}
        return replace(self, dataset=dataset, context=context, models=models)

    def jackknife(self, settings: Settings, constant: Sequence[str] = ()) -> ClusterJackknife:
        """Over all observations, clustered by every axis that is not `constant`."""
        settings = replace(settings, max_deletions=FEW_DELETIONS, jobs=1)

        def build() -> ClusterJackknife:
            clustering = self.clustering_without(constant) if constant else self.clustering
            sample = Sample(self.dataset.outcome, clustering.of_rows)
            return cluster_jackknife(sample, clustering, settings)

        return self.context.once((settings, *constant), build)

    def shared_jackknife(
        self, settings: Settings, constant: Sequence[str] = ()
    ) -> ClusterJackknife | None:
        """The same clusters are deleted from each of many outcomes, so draws can be averaged."""
        return self.parent.jackknife(settings, constant) if self.parent else None

    def curve_proportions(self, name: str, split: str) -> list[float]:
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
            model.is_inverse,
            spec.threshold_of(name),
            model.recalibrate,
            spec.deployment.prevalence if spec.deployment else None,
        )

    def types_wanted(self, name: str) -> set[PredictionType]:
        wanted = {metric.prediction_type for metric in self.metrics}
        classifies = self.spec.threshold_of(name) is not None or bool(self.classes)
        return wanted | {"class"} if classifies else wanted

    def learns_more(self, name: str) -> bool:
        """Whether something is learned from the model's predictions."""
        recipe = self.recipe(name)
        return bool(recipe.rule or recipe.recalibrate or name in self.covariates)

    @cached_property
    def nearest(self) -> dict[tuple[str, str], Floats]:
        """By split and homology axis: each test row's identity to its nearest training row."""
        return {
            (split, name): nearest_identities(axis.similarity, folds)
            for split, folds in self.splits.items()
            for name, axis in self.axes.items()
            if axis.similarity and len(folds.rows(0, TRAIN))
        }

    @cached_property
    def tests(self) -> list[Test]:
        return self.parent.tests if self.parent else declared_tests(self.spec)

    def kept_together(self, split: str) -> Ints:
        """The groups of a fit's inner folds: those that the split assigns, or else the clusters."""
        groups = self.splits[split].groups
        return self.clustering.of_rows if groups is None else groups

    def training(self, split: str) -> Training:
        groups, spec = self.kept_together(split), self.spec.splits.get(split)
        inner = InnerFolds.like(spec, self.axes, groups) if spec else InnerFolds(groups)
        return Training(self.context, split, self.splits[split], inner, self.executor)

    def fit(self, split: str, name: str, warnings: list[str]) -> Fits:
        model, tuning = self.models[name], self.learns_more(name)
        model = model.for_many_fits() if self.spec.resamples_of(split) else model
        return fit_folds(self.training(split), name, model, warnings, tuning, refit=True)


@dataclass(frozen=True)
class Plan:
    document: Document
    tasks: dict[str, TaskPlan]
    warnings: list[StudyWarning]
    feature_groups: FeatureGroups

    @property
    def n_tests(self) -> int:
        return sum(
            len(task.tests) * (len(task.horizons) or 1 + len(task.dataset.outcome_columns))
            for task in self.tasks.values()
        )


def clustering_axes(task: Task) -> list[str]:
    cluster = task.inference.cluster
    if cluster is None:
        return dependence_axes(task)
    return [] if cluster == ROWS else [cluster]
