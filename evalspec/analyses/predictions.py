"""What each model gives on a split, once its thresholds and recalibration are learned."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from evalspec.core.arrays import has_value
from evalspec.core.messages import Message, advise
from evalspec.core.seeds import derive_seed
from evalspec.core.sorting import keep_ranks
from evalspec.inference.outputs import Outputs
from evalspec.inference.training import with_smoothed_classes
from evalspec.metrics.metric import PredictionType
from evalspec.models.bound import HeldOutScores, Tuning
from evalspec.models.cross_fitting import CrossFitter
from evalspec.models.prediction_types import Derived, Recipe, derive_predictions
from evalspec.models.scale import why_off_scale
from evalspec.models.scores import widened
from evalspec.plan.metrics import why_no_prediction
from evalspec.plan.plan import TaskPlan
from evalspec.splits.folds import DROPPED

NOTHING_TO_LEARN_FROM = (
    "No threshold or recalibration could be fitted for {model}, because the observations outside "
    "its test set do not include both classes."
)
NOTHING_EARLIER = (
    "No threshold or recalibration could be fitted for {model}, because it has no predictions for "
    "both classes before the test period."
)
ADD_VALIDATION = advise("Add a `validation` period to the split and predict it.")


@dataclass(frozen=True)
class Prepared:
    recipe: Recipe
    fitter: CrossFitter
    derived: Derived
    outputs: Outputs
    # Why its prediction errors are withheld, if its scores are not in the outcome's units.
    off_scale: str | None = None


def prepare_models(
    task: TaskPlan, split: str, fits: Mapping[str, Sequence[HeldOutScores]], seed: int
) -> dict[str, Prepared]:
    """Each model that has scores for the split: its own, or those of `fits`."""
    return {
        name: prepare_model(task, split, name, model.scores.get(split) or fits[name], seed)
        for name, model in task.models.items()
        if model.covers(split)
    }


def prepare_model(
    task: TaskPlan,
    split: str,
    name: str,
    seeds: Sequence[HeldOutScores],
    seed: int,
    bare: bool = False,
) -> Prepared:
    """With `bare`, no threshold or recalibration is learned. Other fields are of the first seed."""
    recipe = task.recipe(name)
    if bare:
        recipe = Recipe(recipe.output, recipe.lower)
    if len(seeds) > 1:
        lacking = ~np.logical_and.reduce([has_value(scores.score) for scores in seeds])
        seeds = [replace(s, score=np.where(lacking, np.nan, s.score.T).T) for s in seeds]
    first, *others = (_prepare(task, split, name, recipe, scores, seed) for scores in seeds)
    lacks = {type_: why for part in (*others, first) for type_, why in part.outputs.lacks.items()}
    folds, fixed = task.splits[split], task.models[name].fixed
    n_folds = 0 if fixed else folds.n_folds if folds.cross_validates else 1
    refit, parts, score = None, None, seeds[0].refit
    # The recalibration of a fixed score is itself a cross-validated model.
    if fixed and recipe.recalibrate and first.fitter.has_adjacent_refits:
        n_folds, score = len(first.fitter.calibration_sets), seeds[0].score
        parts = np.zeros(len(score), np.intp)
        for number, fitted_on in enumerate(first.fitter.calibration_sets):
            parts[fitted_on.applies_to] = number
    if score is not None:
        # A refit keeps the thresholds of the usual fit.
        scores = replace(seeds[0], score=score)
        refit = _prepare(task, split, name, recipe, scores, seed, refit=True).outputs
        cut: PredictionType = "probability" if recipe.recalibrate and not recipe.rule else "value"
        refit = replace(
            refit, by_type=with_smoothed_classes(first.outputs.by_type, refit.by_type, cut)
        )
    # The metrics, the curves and the checks all rank these.
    for values in (first.outputs.by_type.get("score"), task.dataset.y):
        if values is not None:
            keep_ranks(values)
    outputs = replace(
        first.outputs,
        lacks=lacks,
        others=[other.outputs for other in others],
        fixed=fixed,
        n_folds=n_folds,
        refit=refit,
        parts=parts,
        halved=seeds[0].refit is not None and not folds.refits_adjacent_folds,
    )
    return replace(first, outputs=outputs)


def _prepare(
    task: TaskPlan,
    split: str,
    name: str,
    recipe: Recipe,
    scores: HeldOutScores,
    seed: int,
    refit: bool = False,
) -> Prepared:
    dataset, bound, width = task.dataset, task.models[name], len(task.classes)
    # With many outcomes, a row may have a prediction and lack this one.
    used = {
        fold: task.splits[split].roles(fold)[part.rows] != DROPPED
        for fold, part in scores.tuning.items()
    }
    tuning = {
        fold: Tuning(
            part.rows[used[fold]], widened(part.score[used[fold]], width, bound.output), part.source
        )
        for fold, part in scores.tuning.items()
    }
    fitter = CrossFitter(
        dataset.outcome,
        task.clustering.of_rows,
        task.splits[split],
        HeldOutScores(widened(scores.score, width, bound.output), tuning),
        bound.fixed,
        derive_seed(seed, "cross-fit", split),
        refit=refit,
    )
    by, model = (
        task.spec.splits[split].by if split in task.spec.splits else (),
        task.spec.entries[name],
    )
    reasons = {
        type_: why_no_prediction(task.spec, name, type_, bound.output)
        for type_ in get_args(PredictionType)
    }
    return prepare_scores(
        name,
        recipe,
        fitter,
        task.types_wanted(name),
        {type_: reason for type_, reason in reasons.items() if reason},
        forward=any(task.axes[axis].times for axis in by),
        # A regression that evalspec fits is on the outcome's scale, however poor it is.
        on_scale=model.fitted and model.kind != "pwm",
    )


def prepare_scores(
    name: str,
    recipe: Recipe,
    fitter: CrossFitter,
    wanted: set[PredictionType],
    refused: Mapping[PredictionType, str],
    forward: bool = False,
    on_scale: bool = False,
) -> Prepared:
    """The `wanted` types of prediction from one set of scores, and the reason for any absent."""
    # An adjustment describes the test period, and may be cross-fitted there. A threshold may not.
    derived = derive_predictions(
        recipe, replace(fitter, forward=True) if forward else fitter, wanted
    )
    reason = NOTHING_TO_LEARN_FROM.format(model=name)
    if forward:
        reason = Message(NOTHING_EARLIER.format(model=name), ADD_VALIDATION)
    lacks = {type_: reason for type_ in get_args(PredictionType) if type_ not in derived.of} | dict(
        refused
    )
    off_scale, outcome, tested = None, fitter.outcome, fitter.folds.tested
    if "value" in wanted - set(lacks) and not (outcome.has_risks or on_scale):
        off_scale = why_off_scale(name, outcome.y[tested], derived.of["value"][tested])
    if off_scale:
        lacks["value"] = off_scale
    return Prepared(recipe, fitter, derived, Outputs(derived.of, lacks, derived.choice), off_scale)
