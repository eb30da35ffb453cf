"""One outcome on one split: fits its models, and gives their estimates, comparisons and curves."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from evalspec.analyses import classification, curves
from evalspec.analyses.added_value import add_adjusted
from evalspec.analyses.centres import estimate_centres
from evalspec.analyses.evaluation import Analysis, Evaluation
from evalspec.analyses.evidence import add_evidence
from evalspec.analyses.follow_up_curves import follow_up_curves
from evalspec.analyses.internal_validation import add_apparent, bootstrapped
from evalspec.analyses.predictions import Prepared, prepare_models, prepare_scores
from evalspec.analyses.series import add_series
from evalspec.analyses.subgroups import add_grouping
from evalspec.axes.clustering import Clustering
from evalspec.core.seeds import derive_seed
from evalspec.inference.estimands import Estimand, Scope
from evalspec.inference.rows import HeldOut
from evalspec.models.bound import HeldOutScores
from evalspec.models.cross_fitting import CrossFitter
from evalspec.models.out_of_fold import Fits
from evalspec.plan.arrays import CLUSTER, ArrayTask
from evalspec.plan.family import Test, reported_pairs
from evalspec.plan.groupings import groupings_of
from evalspec.plan.plan import TaskPlan
from evalspec.plan.steps import Step, fit_steps
from evalspec.plan.summary import aggregation
from evalspec.results.records import Choice, Estimate
from evalspec.spec.study import WHOLE_TABLE
from evalspec.splits.build import whole_table


def fit_models(analysis: Analysis, split: str, on_step: Callable[[Step], None]) -> dict[str, Fits]:
    task, fitted = analysis.task, {}

    def fit(step: Step) -> tuple[str, Fits, list[str]]:
        on_step(step)
        name, warnings = str(step.model), list[str]()
        return name, task.fit(split, name, warnings), warnings

    for name, fits, warnings in task.executor.overlap(fit, list(fit_steps(task, split))):
        fitted[name] = fits
        analysis.warnings += warnings
        for seed, scores in zip(task.models[name].seeds, fits.seeds, strict=True):
            analysis.predictions[name, split, seed] = scores.score
    for name, model in task.models.items():
        # An equation's predictions were made here too, and a user will want to check them.
        if task.spec.entries[name].kind == "equation" and not task.dataset.outcome_columns:
            score = model.scores[split][0].score
            analysis.predictions[name, split, 0] = task.recipe(name).probabilities(score)
    return fitted


def evaluate_split(analysis: Analysis, split: str, fitted: Mapping[str, Fits]) -> None:
    task, into, warnings = analysis.task, analysis.records, analysis.warnings
    settings, scope = task.settings, task.scope(split)
    models = prepare_models(task, split, {n: f.seeds for n, f in fitted.items()}, settings.seed)
    held_out = analysis.held_out[split] = _held_out(task, split, models)
    # In a bootstrap split, cross-validation serves only what has no correction for optimism.
    assessed = (
        bootstrapped(analysis, split, held_out) if task.spec.resamples_of(split) else held_out
    )
    if assessed.fold is not None:
        # Beside fitted models, fixed scores are also pooled over the folds.
        fixed = _estimands(task, (name for name, model in task.models.items() if model.fixed))
        into.analyse(held_out.pooled, fixed, settings, scope)
    single = _estimands(task, task.models)
    estimands = single + _differences(task, split)
    into.analyse(assessed, estimands, settings, scope)
    for number, name in enumerate(task.dataset.outcome.score_names):
        into.analyse(assessed.one_against_rest(number), single, settings, scope.of_class(name))
    if task.stores_curves:
        into.curves += curves.trace_all(held_out, task.metrics, settings, scope, task.small_cells)
        into.curves += follow_up_curves(task, held_out, scope)
        confusions = list(classification.confusions(held_out, models, scope))
        into.confusions += confusions
        warnings += classification.idle_thresholds(confusions, scope)
        into.recalibrations += classification.recalibrations(models, scope)
        into.reclassifications += classification.reclassifications(held_out, estimands, scope)
        into.choices += (
            Choice(task=task.name, split=split, model=name, by_fold=fits.chosen)
            for name, fits in fitted.items()
            if fits.chosen[0]
        )
    for grouping in groupings_of(task, split):
        add_grouping(task, grouping, assessed, estimands, settings, scope, into)
    add_evidence(analysis, split, held_out)
    into.centres += estimate_centres(task, held_out, single, scope)
    for name, model in models.items():
        if name in task.covariates:
            if model.outputs.others:
                warnings.append(
                    f"The added value of {name} was estimated from its first seed only."
                )
            add_adjusted(task, name, model.fitter, held_out, settings, scope, into, warnings)
        elif model.off_scale:
            warnings.append(model.off_scale)
    for name, fits in fitted.items():
        add_series(analysis, split, name, fits)
    if assessed is not held_out:
        analysis.held_out[split] = assessed
        add_apparent(analysis, split)


def evaluate_arrays(task: ArrayTask) -> list[Estimate]:
    """The estimates of a split that tests every observation, with none of its other analyses."""
    n, wanted, outputs = len(task.outcome), {metric.prediction_type for metric in task.metrics}, {}
    folds, seed = whole_table(n), derive_seed(task.settings.seed, "cross-fit", WHOLE_TABLE)
    for name, (recipe, score) in task.scores.items():
        fitter = CrossFitter(task.outcome, task.cluster, folds, HeldOutScores(score), True, seed)
        outputs[name] = prepare_scores(name, recipe, fitter, wanted, {}).outputs
    rows = HeldOut(
        task.outcome,
        Clustering(task.cluster),
        outputs,
        np.arange(n),
        groups={CLUSTER: task.cluster},
    )
    estimands = [Estimand(metric, model) for model in outputs for metric in task.metrics]
    found = Evaluation().analyse(rows, estimands, task.settings, Scope())[0]
    horizon = task.outcome.horizon
    return [e.model_copy(update={"note": task.note(e), "horizon": horizon}) for e in found]


def _held_out(task: TaskPlan, split: str, models: Mapping[str, Prepared]) -> HeldOut:
    folds, axes = task.splits[split], {axis for metric in task.metrics for axis in metric.levels}
    tested = np.flatnonzero(folds.tested)
    adjusts = any(metric.takes_covariates for metric in task.metrics)
    names = {m: tuple(sorted(task.spec.entries[m].adjust)) for m in task.covariates if adjusts}
    everyone = np.arange(len(task.dataset))
    return HeldOut(
        task.dataset.outcome.with_score_names(task.classes),
        task.clustering,
        {name: model.outputs for name, model in models.items()},
        tested,
        folds.test_fold if aggregation(task, split) == "within_folds" else None,
        {axis: task.relations[axis].group_of_rows() for axis in axes},
        jackknife=task.shared_jackknife(task.settings),
        adjusted_for=names,
        covariates={
            own: task.covariates[model].encode(tested, everyone, allow_sparse=False)[1]
            for own, model in {own: model for model, own in names.items()}.items()
        },
    )


def _estimands(task: TaskPlan, models: Iterable[str]) -> list[Estimand]:
    return [
        Estimand(metric, model)
        for model in models
        for metric in task.metrics
        if not metric.paired and (task.spec.entries[model].recalibrate or not metric.uncalibrated)
    ]


def _differences(task: TaskPlan, split: str) -> list[Estimand]:
    family, pairs = set(task.tests), [*reported_pairs(task.spec), *task.claimed_pairs]
    return [
        Estimand(metric, *pair, in_family=Test(split, metric.name, *pair) in family)
        for metric in task.metrics
        if not metric.uncalibrated
        for pair in dict.fromkeys(pairs)
    ]
