"""Reruns of a task: one for each further imputation, and each further repeat of its folds.

A rerun is a whole plan, and takes the same steps as the first. All have the same observations in
the same order, and every imputation has the same folds.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from evalspec.axes.axis import BoundAxis
from evalspec.axes.build import bind_axes
from evalspec.core.errors import Key, error
from evalspec.core.prose import count, quote
from evalspec.core.threads import Executor
from evalspec.core.weights import or_ones, rescaled
from evalspec.data.cells import Cells, plain
from evalspec.data.dataset import Dataset
from evalspec.models.binding import bind_model
from evalspec.plan.groupings import groupings_of
from evalspec.plan.plan import SplitTask, TaskPlan
from evalspec.spec.files import ColumnName
from evalspec.spec.models import PredictionsModel
from evalspec.spec.study import Task


def further_imputation(
    first: SplitTask, dataset: Dataset, folder: Path, executor: Executor
) -> SplitTask:
    """With the folds of the first, so that a person's copies are always in the same fold."""

    def n_differing(column: ColumnName) -> int:
        return _n_differing(first.dataset.cells(column), dataset.cells(column))

    declared = first.spec.all_axes()
    for key, column in _columns_of_design(first.spec, first.axes):
        if n := n_differing(column):
            raise error(
                f"the column {quote(column)} differs between imputations, in "
                f"{count(n, 'observation')}. It decides the folds or the clusters, which must be "
                "the same in every imputation. Use a column that was not imputed.",
                key,
            )
    imputed = {
        name: declared[name]
        for name in first.axes
        if any(map(n_differing, declared[name].columns.values()))
    }
    axes = first.axes | bind_axes(imputed, dataset, folder, executor)
    return replace(first, dataset=dataset, axes=axes)


def _columns_of_design(
    task: Task, bound: Mapping[str, BoundAxis]
) -> Iterator[tuple[Key, ColumnName]]:
    places = dict(reversed(task.axis_uses()))
    splitting = {axis for split in task.splits.values() for axis in split.by}
    for name, axis in task.all_axes().items():
        clusters = axis.role == "dependence" or name == task.inference.cluster
        if name in bound and (clusters or name in splitting):
            key = ("axes", name) if name in task.axes else places[name]
            yield from ((key, column) for column in axis.columns.values())
    for name, split in task.splits.items():
        if split.given:
            yield ("splits", name, "given"), split.given
        for side, part in split.parts.items():
            yield from ((("splits", name, side, c), c) for c in part) if type(part) is dict else ()


def _n_differing(a: Cells, b: Cells) -> int:
    """A column that had missing values is often written as 1.0 in one table and 1 in another."""
    if a.text().equals(b.text()):
        return 0
    first, second = (
        np.array([plain(value) for value in found.values], object)[found.codes]
        for found in (a.categories(), b.categories())
    )
    return int(np.count_nonzero(first != second))


def with_reruns(imputations: Sequence[TaskPlan]) -> TaskPlan:
    """The plan of the first imputation and repeat, holding those of all the others."""
    plans = [rerun for plan in imputations for rerun in (plan, *_further_repeats(plan))]
    if len(plans) == 1:
        return plans[0]
    _share_knots(imputations)
    # A subgroup's result is pooled over all reruns, so it is shown only if each may show it.
    pooled = {
        split: frozenset.intersection(
            *(frozenset(g for part in groupings_of(p, split) for g in part.rows) for p in plans)
        )
        for split in plans[0].splits
    }
    first, *others = (replace(plan, pooled_groups=pooled) for plan in plans)
    return replace(first, reruns=others)


def _share_knots(imputations: Sequence[TaskPlan]) -> None:
    """Coefficients can be pooled only if every imputation's final spline has the same knots."""
    for name, model in imputations[0].models.items():
        if model.regression and model.regression.features.splines and imputations[1:]:
            each = [own.features for p in imputations if (own := p.models[name].regression)]
            if all(own.numeric_names == each[0].numeric_names for own in each):
                numbers = np.vstack([own.numbers for own in each])
                weight = np.concatenate([or_ones(own.weight, len(own.numbers)) for own in each])
                stacked = replace(each[0], numbers=numbers, weight=rescaled(weight))
                knots = stacked.prepare(np.arange(len(numbers))).knots
                places = {stacked.numeric_names[k]: own.tolist() for k, own in knots.items()}
                for plan in imputations:
                    plan.context.kept[name, "final knots"] = places


def _further_repeats(plan: TaskPlan) -> Iterator[TaskPlan]:
    for repeat in range(1, max(map(len, plan.repeats.values()), default=1)):
        own = {name: folds[repeat] for name, folds in plan.repeats.items() if repeat < len(folds)}
        context = replace(plan.context, splits=plan.splits | own, repeat=repeat)
        # Only predictions from a file differ between repeats. Many outcomes each bind their own.
        read = {
            name: bind_model(name, model, context)
            for name, model in plan.spec.entries.items()
            if isinstance(model, PredictionsModel)
            and name in plan.models
            and not plan.outcome_names
        }
        yield replace(plan, splits=plan.splits | own, context=context, models=plan.models | read)
