"""Binds a validated spec to its data: the rows, the unit, the folds, the fits and the tests."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from evalspec.arrays import Ints
from evalspec.axes.group import group_relation
from evalspec.axes.relation import Relation, connected_groups
from evalspec.axes.unit import Unit, find_unit
from evalspec.data.dataset import Dataset, load_dataset
from evalspec.errors import Problems, error
from evalspec.inference.sample import FEW_UNITS, LEAST_UNITS
from evalspec.models.bound import Binder, BoundModel
from evalspec.plan.family import Test, declared_tests
from evalspec.plan.lint import dependence_axes
from evalspec.plan.validate import Validated
from evalspec.prose import count, listing, quote
from evalspec.results.records import Caution
from evalspec.spec.document import Document
from evalspec.spec.study import ROWS, WHOLE_TABLE, Task
from evalspec.splits.build import build_folds, whole_table
from evalspec.splits.folds import DROPPED, TRAIN, Folds


@dataclass(frozen=True)
class Step:
    action: Literal["fit", "evaluate"]
    task: str
    split: str
    model: str | None = None
    fits: int = 0

    def __str__(self) -> str:
        what = f"fit {self.model}" if self.model else "estimate and compare"
        return f"{self.task}, {self.split}: {what}"


@dataclass(frozen=True)
class SplitTask:
    """A task's rows and folds, which need no model."""

    name: str
    spec: Task
    dataset: Dataset
    relations: dict[str, Relation]
    splits: dict[str, Folds]


@dataclass(frozen=True)
class TaskPlan(SplitTask):
    unit: Unit
    models: dict[str, BoundModel] = field(default_factory=dict)

    @property
    def tests(self) -> list[Test]:
        return declared_tests(self.spec)

    def kept_together(self, split: str) -> Ints:
        """The groups of a fit's inner folds: the split's own, or for a given split the units."""
        spec = self.spec.splits[split]
        if spec.given:
            return self.unit.of_rows
        return connected_groups([self.relations[a] for a in sorted(spec.by)], len(self.dataset))

    def steps(self) -> Iterator[Step]:
        for split, folds in self.splits.items():
            for name, model in self.models.items():
                if model.fits_per_fold:
                    yield Step("fit", self.name, split, name, model.fits_per_fold * folds.n_folds)
            yield Step("evaluate", self.name, split)


@dataclass(frozen=True)
class Plan:
    document: Document
    tasks: dict[str, TaskPlan]
    warnings: list[Caution]

    @property
    def steps(self) -> list[Step]:
        return [step for task in self.tasks.values() for step in task.steps()]

    @property
    def n_tests(self) -> int:
        return sum(len(task.tests) for task in self.tasks.values())


def bind(validated: Validated) -> Plan:
    tasks, problems = {}, Problems()
    for name in validated.document.tasks:
        with problems.gather(), validated.document.locating(name):
            tasks[name] = _bind_task(validated, split_task(validated, name))
    problems.raise_any()
    warnings = [
        Caution(task=name, message=message)
        for name, task in tasks.items()
        for message in (*task.dataset.ledger.warnings, *_lint_unit(task.unit))
    ]
    return Plan(validated.document, tasks, validated.warnings + warnings)


def split_task(validated: Validated, name: str) -> SplitTask:
    task, columns = validated.document.tasks[name], validated.columns[name]
    dataset = load_dataset(columns.sources, columns.needed)
    relations = {}
    for axis_name, axis in task.all_axes().items():
        if axis.column in columns.needed:
            relations[axis_name], warnings = group_relation(dataset.cells(axis.column))
            dataset.ledger.warnings += warnings
    splits, problems = {}, Problems()
    for split, spec in task.splits.items():
        with problems.gather():
            seed = validated.document.study.seed
            splits[split] = build_folds(split, spec, dataset, relations, seed)
            dataset.ledger.warnings += _lint_folds(split, splits[split])
    problems.raise_any()
    splits = splits or {WHOLE_TABLE: whole_table(len(dataset))}
    return SplitTask(name, task, dataset, relations, splits)


def unit_axes(task: Task) -> list[str]:
    cluster = task.inference.cluster
    if cluster is None:
        return dependence_axes(task)
    return [] if cluster == ROWS else [cluster]


def _bind_task(validated: Validated, split: SplitTask) -> TaskPlan:
    task, dataset = split.spec, split.dataset
    unit = find_unit({axis: split.relations[axis] for axis in unit_axes(task)}, len(dataset))
    plan = TaskPlan(**vars(split), unit=unit)
    folder, features = validated.document.source.folder, validated.columns[split.name].features
    binder = Binder(task, folder, dataset, split.relations, split.splits, features)
    problems = Problems()
    for name in task.entries:
        if (split.name, name) not in validated.awaited:
            with problems.gather():
                plan.models[name] = binder.bind(name)
    for name in task.splits if any(model.fitted for model in task.entries.values()) else ():
        with problems.gather():
            _check_training_rows(name, split.splits[name], dataset)
    problems.raise_any()
    return plan


def _check_training_rows(split: str, folds: Folds, dataset: Dataset) -> None:
    for fold in range(folds.n_folds):
        y = dataset.y[folds.roles(fold) == TRAIN]
        if not len(y) or (dataset.binary and y.min() == y.max()):
            which = quote(folds.names[fold]) if folds.names else fold
            held = "training rows of one class only" if len(y) else "no training rows"
            message = f"fold {which} has {held}, so no model can be fitted. Split another way."
            raise error(message, ("splits", split))


def _lint_folds(split: str, folds: Folds) -> Iterator[str]:
    if dropped := int(np.count_nonzero(folds.otherwise == DROPPED)):
        yield f"Split {split} drops {count(dropped, 'row')} with no value in its column."
    sizes = np.bincount(folds.test_fold[folds.tested])
    if not folds.names and sizes.max() > 3 * sizes.min():
        yield (
            f"The folds of split {split} are uneven: they test {sizes.min():,} to "
            f"{sizes.max():,} rows."
        )


def _lint_unit(unit: Unit) -> Iterator[str]:
    summary = unit.summary
    if summary.note:
        yield summary.note
    if not summary.axes:
        return
    units = f"{count(summary.n_units, 'unit')} by {listing(summary.axes)}"
    if summary.n_units < LEAST_UNITS:
        yield (
            f"The rows form only {units}, too few for an interval. If these are populations to "
            "report on, and not a source of dependence, declare the axis with `role: stratum`."
        )
    elif summary.n_effective < FEW_UNITS:
        yield (
            f"The rows form {units}, which weigh like {summary.n_effective:.1f} of equal size: "
            "intervals are wide and approximate."
        )
