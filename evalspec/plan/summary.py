"""A plan as plain data: for `evalspec plan`, and for the results."""

from typing import Any

import numpy as np

from evalspec.plan.bind import Plan, TaskPlan
from evalspec.plan.resolve import plan_hash, resolved_spec
from evalspec.prose import listing, quote
from evalspec.results.records import (
    Aggregation,
    AxisSummary,
    ModelSummary,
    SplitSummary,
    TaskSummary,
)
from evalspec.spec.data import Outcome
from evalspec.splits.build import describe_split


def describe_plan(plan: Plan) -> dict[str, Any]:
    return {
        "hash": plan_hash(plan.document),
        "spec": resolved_spec(plan.document),
        "unit": {name: task.unit.summary.model_dump() for name, task in plan.tasks.items()},
        "steps": [vars(step) for step in plan.steps],
        "fits": sum(step.fits for step in plan.steps),
        "tests": plan.n_tests,
        "family": [
            {"task": name, **test._asdict()}
            for name, task in plan.tasks.items()
            for test in task.tests
        ],
        "warnings": [warning.model_dump() for warning in plan.warnings],
    }


def aggregation(task: TaskPlan, split: str) -> Aggregation:
    trained = any(model.covers(split) and not model.fixed for model in task.models.values())
    return "within_folds" if trained else "pooled"


def summarise_task(task: TaskPlan) -> TaskSummary:
    spec, dataset, ledger = task.spec, task.dataset, task.dataset.ledger
    return TaskSummary(
        name=task.name,
        label=spec.label or task.name,
        outcome=_describe_outcome(spec.data.outcome),
        outcome_kind=spec.data.outcome.kind,
        n_read=ledger.n_read,
        excluded=ledger.excluded,
        n=len(dataset),
        n_positive=int(dataset.y.sum()) if dataset.binary else None,
        outcome_mean=float(dataset.y.mean()),
        outcome_sd=float(dataset.y.std(ddof=1)),
        joins=ledger.joins,
        axes=[_summarise_axis(task, name) for name in task.relations],
        unit=task.unit.summary,
        splits=[_summarise_split(task, name) for name in task.splits],
        models=[
            ModelSummary(
                name=name,
                label=spec.entries[name].label or name,
                role="model" if name in spec.models else "baseline",
                description=model.description,
                fitted=not model.fixed,
            )
            for name, model in task.models.items()
        ],
        metrics=spec.metrics,
        level=spec.inference.level,
        resamples=spec.inference.resamples,
    )


def _describe_outcome(outcome: Outcome) -> str:
    if outcome.positive:
        return f"{outcome.column} = {listing(map(quote, outcome.positive), 'or')}"
    return str(outcome.column)


def _summarise_axis(task: TaskPlan, name: str) -> AxisSummary:
    axis, relation = task.spec.all_axes()[name], task.relations[name]
    return AxisSummary(
        name=name,
        label=axis.label or name,
        column=str(axis.column),
        role=axis.role,
        n_groups=len(relation.names),
        n_missing=int(np.count_nonzero(relation.key_of_rows() < 0)),
        largest=int(np.bincount(relation.keys).max(initial=0)),
    )


def _summarise_split(task: TaskPlan, name: str) -> SplitSummary:
    spec, folds = task.spec.splits.get(name), task.splits[name]
    return SplitSummary(
        name=name,
        label=(spec and spec.label) or name,
        description=describe_split(spec, folds),
        aggregation=aggregation(task, name),
        folds=folds.summarise(task.dataset.y, task.dataset.binary),
    )
