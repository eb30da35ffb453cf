"""A plan as plain data: for `evalspec plan`, and for the results."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from evalspec.axes.subgroups import parts
from evalspec.core.arrays import Mask
from evalspec.core.prose import listing, quote
from evalspec.data.sources import files_of
from evalspec.data.vcf import Vcf
from evalspec.data.where import describe
from evalspec.metrics.builtin import ADJUSTED_EFFECTS
from evalspec.metrics.summary import summarise
from evalspec.plan.characteristics import characterise
from evalspec.plan.follow_up import summarise_follow_up
from evalspec.plan.groupings import groupings_of
from evalspec.plan.models import regime_of
from evalspec.plan.plan import Plan, TaskPlan
from evalspec.plan.resolve import plan_hash, resolved_spec
from evalspec.plan.steps import plan_steps
from evalspec.plan.subgroups import histogram
from evalspec.plan.weights import summarise_weights
from evalspec.results.averaging import averaged
from evalspec.results.summaries import (
    Aggregation,
    AxisSummary,
    Coverage,
    Exclusion,
    FoldSummary,
    GroupSize,
    ImputationSummary,
    JoinSummary,
    ModelSummary,
    Nearest,
    SplitSummary,
    SubgroupsSummary,
    TaskSummary,
)
from evalspec.spec.data import Outcome
from evalspec.spec.models import ColumnModel
from evalspec.spec.report import Report
from evalspec.splits.folds import DROPPED

MAX_GROUPS = 5
_SUPPRESSED = {"name": None, "n_test_positive": None}


def describe_plan(plan: Plan) -> dict[str, Any]:
    return {
        "hash": plan_hash(plan.document),
        "spec": resolved_spec(plan.document),
        "unit": {name: task.clustering.summary.model_dump() for name, task in plan.tasks.items()},
        "steps": [vars(step) for step in plan_steps(plan)],
        "fits": sum(step.fits for step in plan_steps(plan)),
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


def summarise_task(task: TaskPlan, report: Report) -> TaskSummary:
    """With imputations, a count that differs between them is their rounded mean."""
    if not (imputation := task.dataset.imputation):
        return _summarise(task, report)
    runs = [run for run in task.runs if not run.context.repeat]
    each = [_summarise(run, report) for run in runs]
    sides = each[0].characteristics.sides.keys()
    tables = [own.characteristics for own in each if own.characteristics.sides.keys() == sides]
    about = ImputationSummary(
        column=str(task.spec.data.imputation),
        m=len(runs),
        n_rows=task.dataset.provenance.n_read,
        n_unimputed=imputation.n_unimputed,
        describes_unimputed=imputation.unimputed is not None,
        outcome_imputed=any(not np.array_equal(run.dataset.y, task.dataset.y) for run in runs),
    )
    update = {"imputation": about, "characteristics": averaged(tables)}
    return averaged(each).model_copy(update=update)


def _as_observed(task: TaskPlan) -> TaskPlan:
    """Table 1 describes the values before imputation, and counts those that were missing."""
    imputation = task.dataset.imputation
    if not imputation or imputation.unimputed is None:
        return task
    return replace(task, dataset=replace(task.dataset, rows=imputation.unimputed))


def _summarise(task: TaskPlan, report: Report) -> TaskSummary:
    spec, dataset, provenance = task.spec, task.dataset, task.dataset.provenance
    adjusted = [ADJUSTED_EFFECTS[spec.data.outcome.kind]] if task.covariates else []
    follow_up = summarise_follow_up(task)
    competing = bool(follow_up and follow_up.competing)
    return TaskSummary(
        name=task.name,
        label=spec.label or task.name,
        outcome=_describe_outcome(spec.data.outcome),
        outcome_kind=spec.data.outcome.kind,
        n_read=provenance.n_read,
        excluded=provenance.excluded,
        n=len(dataset),
        **dataset.outcome.describe(),
        characteristics=characterise(_as_observed(task), report),
        weights=summarise_weights(spec, dataset),
        follow_up=follow_up,
        joins=summarise_joins(task),
        coverage=score_coverage(task),
        axes=[_summarise_axis(task, name) for name in task.relations],
        unit=task.clustering.summary,
        splits=[_summarise_split(task, name) for name in task.splits],
        models=[
            ModelSummary(
                name=name,
                label=spec.label_of(name),
                role="model" if name in spec.models else "baseline",
                description=model.description,
                fitted=not model.fixed,
                from_elsewhere=not spec.entries[name].fitted,
                regime=regime_of(spec.entries[name]),
                adjusted_for=spec.entries[name].adjust,
            )
            for name, model in task.models.items()
        ],
        metrics=[summarise(metric, competing) for metric in (*task.metrics, *adjusted)],
        tracks=list(dataset.outcome_columns),
        deployment_prevalence=spec.deployment.prevalence if spec.deployment else None,
        level=spec.inference.level,
        resamples=spec.inference.resamples,
    )


def _describe_outcome(outcome: Outcome) -> str:
    if outcome.columns:
        return f"over the columns {listing(outcome.columns, most=3)}"
    if outcome.preset:
        named = ["pathogenic", "likely pathogenic", *map(quote, outcome.positive)]
        return f"{outcome.column} = {listing(named, 'or')}"
    if outcome.positive_if:
        return describe(str(outcome.column), outcome.positive_if, "is")
    if outcome.positive:
        return f"{outcome.column} = {listing(map(quote, outcome.positive), 'or')}"
    return str(outcome.column)


def _summarise_axis(task: TaskPlan, name: str) -> AxisSummary:
    axis, bound = task.spec.all_axes()[name], task.axes[name]
    group = bound.relation.group_of_rows()
    sizes = np.bincount(group[group >= 0], minlength=1)
    return AxisSummary(
        name=name,
        label=axis.label or name,
        kind=axis.kind,
        column=listing(map(str, axis.columns.values())),
        meaning=bound.meaning,
        role=str(axis.role),
        n_groups=None if bound.times else int(np.count_nonzero(sizes)),
        n_missing=int(np.count_nonzero(group < 0)),
        largest=None if bound.times else int(sizes.max()),
        note=bound.note,
        definition=bound.similarity.definition if bound.similarity else None,
        threshold=bound.similarity.threshold if bound.similarity else None,
        group_sizes=dict(sorted(Counter(sizes[sizes > 0].tolist()).items()))
        if bound.homology
        else None,
    )


def _largest_groups(task: TaskPlan, split: str) -> list[GroupSize]:
    """A group's name might be a person's, so results hold it only if the spec says so."""
    spec, folds = task.spec.splits.get(split), task.splits[split]
    if not spec or not spec.by or folds.groups is None:
        return []
    used, axes = folds.tested | (folds.roles(0) != DROPPED), task.spec.all_axes()
    sizes, largest = np.bincount(folds.groups[used]), []
    named = [
        task.axes[axis].relation
        for axis in spec.by
        if getattr(axes[axis], "show_names", axes[axis].kind == "chromosome")
    ]
    for group in np.argsort(-sizes, kind="stable")[:MAX_GROUPS]:
        name = None
        for relation in named[:1]:
            keys = np.bincount(relation.keys[folds.groups[relation.rows] == group], minlength=1)
            if keys.max() >= task.min_cell:
                others = np.count_nonzero(keys) - 1
                name = relation.names[int(keys.argmax())] + f" and {others:,} more" * bool(others)
        largest.append(GroupSize(name=name, n=int(sizes[group])))
    return largest


def _summarise_split(task: TaskPlan, name: str) -> SplitSummary:
    folds, resamples = task.splits[name], task.spec.resamples_of(name)
    repeats = task.spec.repeats_of(name)
    return SplitSummary(
        name=name,
        label=task.spec.split_label(name),
        description=folds.description + f", repeated {repeats:,} times" * (repeats > 1),
        repeats=repeats,
        refits="pairs" if folds.refits_adjacent_folds else "halves",
        nearest={
            axis: Nearest(histogram=histogram(found), none_found=int(np.sum(found == 0)))
            for (split, axis), found in task.nearest.items()
            if split == name
        },
        largest=_largest_groups(task, name),
        dropped=[Exclusion(reason=reason, n=n) for reason, n in folds.excluded.items()],
        aggregation="optimism_corrected" if resamples else aggregation(task, name),
        bootstrap=resamples or None,
        subgroups=[
            SubgroupsSummary(
                name=part.name,
                label=part.label,
                groups=list(part.rows),
                of_split=part.of_split,
                n_withheld=part.n_withheld,
                counted_in=tuple(task.small_cells.axes),
            )
            for part in groupings_of(task, name)
        ],
        folds=_summarise_folds(task, name),
    )


def _summarise_folds(task: TaskPlan, split: str) -> list[FoldSummary]:
    folds = task.splits[split]
    if folds.names:
        shown = groupings_of(task, split)[0].rows
    else:
        shown = task.small_cells.shown(
            parts("fold", folds.test_fold, list(map(str, range(folds.n_folds)))), folds.tested
        )
    numbers = {int(folds.test_fold[rows[0]]) for rows in shown.values()}
    return [
        fold if fold.fold in numbers else fold.model_copy(update=_SUPPRESSED)
        for fold in folds.summarise(task.dataset.outcome)
    ]


def summarise_joins(task: TaskPlan) -> list[JoinSummary]:
    """A join by variant is counted among the variants that are included."""
    dataset = task.dataset
    joins = list(dataset.provenance.joins)
    for number, (readable, matched) in dataset.provenance.variant_matches.items():
        n_matched = int(matched[dataset.rows].sum())
        joins[number] = JoinSummary(
            file=joins[number].file,
            n_matched=n_matched,
            n_unmatched=len(dataset) - n_matched,
            matched_by="substitution"
            if len(task.spec.data.join[number].file_key) == 2
            else "variant",
            n_unreadable=int((~readable[dataset.rows]).sum()),
        )
    return joins


def score_coverage(task: TaskPlan) -> list[Coverage]:
    """Only in a study of variants, whose counts disclose nothing about people."""
    data, dataset = task.spec.data, task.dataset
    is_vcf = any(isinstance(file, Vcf) for file in files_of(dataset.sources.tables[0]))
    of_variants = is_vcf or data.variant or data.outcome.preset or any(j.variant for j in data.join)
    if not of_variants or dataset.outcome_columns:
        return []
    classes: dict[str | None, Mask] = {None: dataset.observed}
    classes |= dataset.outcome.class_rows().items()
    found = []
    for name, model in task.models.items():
        if isinstance(task.spec.entries[name], ColumnModel) and model.scores:
            score = next(iter(model.scores.values()))[0].score
            scored = np.isnan(score.reshape(len(dataset), -1)).sum(axis=1) == 0
            found += [
                Coverage(
                    model=name,
                    outcome_class=label,
                    n=int(rows.sum()),
                    n_scored=int(scored[rows].sum()),
                )
                for label, rows in classes.items()
            ]
    return found
