"""Binds a validated spec to its data, which makes it a plan."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import prod

from evalspec.axes.build import bind_axes
from evalspec.checks.registry import gather_evidence, load_checks
from evalspec.core.arrays import Ints
from evalspec.core.errors import Key, Problems, error
from evalspec.core.messages import prefixed
from evalspec.core.prose import listing, quote
from evalspec.core.seeds import derive_seed
from evalspec.core.threads import Executor
from evalspec.data.cells import Cells
from evalspec.data.dataset import Dataset, release_memory
from evalspec.data.imputations import load_imputations
from evalspec.data.sources import Address
from evalspec.models.binding import bind_model
from evalspec.models.categories import read_predictors, strata_of
from evalspec.models.context import Context
from evalspec.models.features import Features
from evalspec.models.scores import ScoreReader
from evalspec.plan.claims import check_claimed_plugins
from evalspec.plan.copies import with_copies
from evalspec.plan.follow_up import check_follow_up, check_test_follow_up, lint_predictions
from evalspec.plan.headers import model_columns
from evalspec.plan.lint_data import lint_clustering, lint_folds, lint_rare, lint_seeds
from evalspec.plan.metrics import bind_metrics
from evalspec.plan.plan import Plan, SplitTask, TaskPlan
from evalspec.plan.reruns import further_imputation, with_reruns
from evalspec.plan.subgroups import bind_subgroups, lone_populations
from evalspec.plan.validate import Validated
from evalspec.plan.weights import lint_weights
from evalspec.results.records import StudyWarning
from evalspec.spec.claims import OfModel, OfPair
from evalspec.spec.files import ColumnName
from evalspec.spec.models import ColumnModel
from evalspec.spec.study import WHOLE_TABLE, Task
from evalspec.splits.bootstrap import bootstrap_folds
from evalspec.splits.build import build_folds, whole_table, without_unusable
from evalspec.splits.folds import TRAIN, Folds
from evalspec.splits.request import Request

MAX_COVARIATES = 200
MAX_STRATA = 1000
# Each resample's predictions for all observations are kept, for subgroups and claims.
MAX_PREDICTIONS = 250_000_000


def bind(validated: Validated, executor: Executor) -> Plan:
    tasks, problems = {}, Problems()
    for name in validated.document.tasks:
        with problems.gather(), validated.document.locating(name):
            each = split_imputations(validated, name, executor)
            tasks[name] = with_reruns([_bind_task(validated, own, executor) for own in each])
    problems.raise_any()
    warnings = [
        StudyWarning(task=name, message=message)
        for name, task in tasks.items()
        for message in (
            *dict.fromkeys(w for run in task.runs for w in run.dataset.provenance.warnings),
            *lint_clustering(task.clustering),
            *lint_rare(task),
            *lint_weights(task.dataset),
            *lint_seeds(task),
        )
    ]
    return Plan(validated.document, tasks, warnings + validated.warnings, validated.feature_groups)


def split_task(validated: Validated, name: str, executor: Executor) -> SplitTask:
    return split_imputations(validated, name, executor)[0]


def split_imputations(validated: Validated, name: str, executor: Executor) -> list[SplitTask]:
    """The task in each imputation, or the one task if its data were not imputed."""
    columns, folder = validated.columns[name], validated.document.source.folder
    dataset, *others = load_imputations(
        columns.sources, columns.needed, columns.outcome_columns, executor
    )
    first = _split(validated, name, dataset, executor)
    return [first, *(further_imputation(first, own, folder, executor) for own in others)]


def _split(validated: Validated, name: str, dataset: Dataset, executor: Executor) -> SplitTask:
    task, columns = validated.document.tasks[name], validated.columns[name]
    folder, seed = validated.document.source.folder, validated.document.study.seed
    declared = {
        axis_name: axis
        for axis_name, axis in task.all_axes().items()
        if all(column in columns.needed for column in axis.columns.values())
    }
    release_memory()
    axes, splits, problems = bind_axes(declared, dataset, folder, executor), {}, Problems()
    release_memory()
    dataset.provenance.warnings += [
        prefixed(f"Axis {key}: ", axis.note) for key, axis in axes.items() if axis.note
    ]
    repeats: dict[str, list[Folds]] = {}
    for split, spec in task.splits.items():
        with problems.gather():
            strata = [
                _balanced(dataset.cells(task.column_of(column)), ("splits", split, "stratify", i))
                for i, column in enumerate(spec.stratify)
            ]
            request = Request(split, spec, dataset, axes, strata, seed)
            if spec.bootstrap:
                clustering = SplitTask(name, task, dataset, axes, {}).clustering_without()
                splits[split] = bootstrap_folds(request, clustering)
            else:
                splits[split] = build_folds(request)
            for repeat in range(1, task.repeats_of(split)):
                own = replace(request, seed=derive_seed(seed, "repeat", repeat))
                repeats.setdefault(split, [splits[split]]).append(build_folds(own))
    problems.raise_any()
    splits = splits or {WHOLE_TABLE: without_unusable(whole_table(len(dataset)), axes)}
    for split, folds in splits.items():
        if not folds.tested.any():
            raise error(
                "no observation is left to test after these exclusions: "
                f"{listing(folds.excluded)}. "
                "Check the axes.",
                ("axes",),
            )
        dataset.provenance.warnings += lint_folds(split, folds, dataset)
    return SplitTask(name, task, dataset, axes, splits, repeats=repeats)


def _balanced(cells: Cells, key: Key) -> Ints:
    strata = strata_of(cells)
    if strata.max() >= MAX_STRATA:
        message = (
            f"this column has {strata.max() + 1:,} distinct values, and the limit for "
            f"stratification is {MAX_STRATA:,}."
        )
        raise error(f"{message} Use a column with fewer categories.", key)
    return strata + 1


def _bind_task(validated: Validated, split: SplitTask, executor: Executor) -> TaskPlan:
    task, dataset = split.spec, split.dataset
    clustering = split.clustering_without()
    document, columns = validated.document, validated.columns[split.name]
    reader = ScoreReader(dataset, list(dataset.outcome.score_names))
    context = Context(
        task, document.source.folder, dataset, split.axes, split.splits, columns.features,
        columns.class_columns, reader, validated.estimators, document.study.seed, columns.suspects,
    )  # fmt: skip
    every = document.study.claims.values()
    claims = [claim for claim in every if isinstance(claim, OfModel) and claim.task == split.name]
    pairs = [(claim.model, claim.than) for claim in claims if isinstance(claim, OfPair)]
    first = (
        dataset.of_outcome(outcome_name)
        if (outcome_name := next(iter(dataset.outcome_columns), None))
        else dataset
    )
    plan = TaskPlan(
        **vars(split), clustering=clustering, classes=reader.classes, context=context,
        executor=executor, claimed_pairs=pairs,
        claimed_outcomes={claim.outcome for claim in claims},
        alpha=document.study.multiple_testing.alpha, min_cell=document.study.report.min_cell,
        observations=document.study.report.observations
        or ("variants" if task.data.outcome.preset else TaskPlan.observations),
        people=document.study.report.people,
        metrics=bind_metrics(task, len(first.outcome.classes), document.source.folder),
    )  # fmt: skip
    check_claimed_plugins(document, plan.name, plan.metrics)
    if outcome_name:
        context = replace(context, dataset=first, outcome_name=outcome_name)
    problems = Problems()
    with problems.gather():
        plan.groupings.extend(bind_subgroups(task, dataset, split.axes))
        dataset.provenance.warnings += lone_populations(task, plan.groupings, split.relations)
    for name, names in columns.covariates.items():
        with problems.gather():
            plan.covariates[name] = _covariates(
                task, dataset, names, (*task.key_of(name), "adjust")
            )
    read_again = bool(dataset.outcome_columns or plan.horizons[1:])
    last_read = {} if read_again else _last_read(task, dataset, columns.needed)
    for name in task.entries:
        if (split.name, name) not in validated.awaited:
            with problems.gather():
                plan.models[name] = bind_model(name, task.entries[name], context)
        # Its scores are numbers by now, and their cells would take twice as much again.
        dataset.forget({column for column, reader in last_read.items() if reader == name})
    for name in task.splits if any(model.fitted for model in task.entries.values()) else ():
        with problems.gather():
            for folds in split.repeats.get(name) or [split.splits[name]]:
                _check_training_rows(name, folds, dataset)
            check_follow_up(plan, name)
    for name in task.splits if task.entries else ():
        with problems.gather():
            check_test_follow_up(plan, name)
    with problems.gather():
        checks = load_checks(task, document.source.folder)
        plan = replace(plan, checks=checks, evidence=gather_evidence(checks, plan.context))
    problems.raise_any()
    plan = with_copies(plan)
    bind_bootstrap(plan)
    dataset.provenance.warnings += lint_predictions(plan)
    return plan


def _last_read(task: Task, dataset: Dataset, needed: Sequence[ColumnName]) -> dict[Address, str]:
    """Each column that is used only for scores, with the last model that reads it."""
    address, columns = dataset.sources.require, model_columns(task)
    scores = [
        (address(column), name)
        for name, model in task.entries.items()
        for key, column in columns.items()
        if isinstance(model, ColumnModel) and key[:2] == task.key_of(name)
    ]
    other_uses = Counter(map(address, needed)) - Counter(column for column, _ in scores)
    return {column: name for column, name in scores if column not in other_uses}


def _covariates(task: Task, dataset: Dataset, names: list[str], key: Key) -> Features:
    features = read_predictors(task, dataset, names, key, adjusting=True)
    if features.width > MAX_COVARIATES:
        raise error(
            f"these covariates are encoded as up to {features.width:,} columns, and the limit is "
            f"{MAX_COVARIATES}. Remove categorical columns with many values.",
            key,
        )
    return features


def _check_training_rows(split: str, folds: Folds, dataset: Dataset) -> None:
    for fold in range(folds.n_folds):
        training = dataset.outcome.take(folds.roles(fold) == TRAIN)
        if not len(training) or (training.classes and not training.varies()):
            which = quote(folds.names[fold]) if folds.names else fold
            held = "training rows of one class only" if len(training) else "no training rows"
            message = (
                f"fold {which} has {held}, so no model can be fitted. Use fewer folds, or another "
                "split."
            )
            raise error(message, ("splits", split))


def bind_bootstrap(task: TaskPlan) -> None:
    for split in filter(task.spec.resamples_of, task.splits):
        for name, model in task.models.items():
            if split in model.scores and not model.fixed:
                raise error(
                    f"these predictions are for the bootstrap split {quote(split)}, which must "
                    "refit each model. Give them for a split with folds.",
                    task.spec.key_of(name),
                )
        fitted = sum(model.predict_fold is not None for model in task.models.values())
        each = max(fitted, 1) * len(task.dataset) * prod(task.dataset.outcome.score_shape)
        if (total := each * task.spec.resamples_of(split)) > MAX_PREDICTIONS:
            raise error(
                f"the resamples would hold {total:,} predictions, and the limit is "
                f"{MAX_PREDICTIONS:,}. Use at most {MAX_PREDICTIONS // each:,} resamples, or "
                "cross-validation, which is as precise with so many observations.",
                ("splits", split, "bootstrap"),
            )
        if task.copies and task.copies.n_surplus:
            # Copies of one record are known only now, and are resampled together.
            spec = task.spec.splits[split]
            request = Request(split, spec, task.dataset, task.axes, [], task.context.seed)
            task.splits[split] = bootstrap_folds(request, task.clustering)
