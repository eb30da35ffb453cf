"""Tables of counts: predicted against observed classes, and two models' risk categories."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from evalspec.analyses.predictions import Prepared
from evalspec.core import weights
from evalspec.core.arrays import Floats, Ints
from evalspec.core.messages import Message, advise
from evalspec.core.prose import listing
from evalspec.inference.estimands import Estimand, Scope
from evalspec.inference.rows import HeldOut
from evalspec.metrics.counts import negative_weight, ratio
from evalspec.metrics.registry import METRICS
from evalspec.metrics.separation import risk_category
from evalspec.models.prediction_types import updated_line
from evalspec.results.records import Confusion, Recalibration, Reclassification
from evalspec.results.thresholds import ThresholdRule


def confusions(
    held_out: HeldOut, models: Mapping[str, Prepared], scope: Scope
) -> Iterator[Confusion]:
    for name, model in models.items():
        if "class" not in model.derived.of:
            continue
        rows = held_out.positions(held_out.select(METRICS["accuracy"], name).rows)
        predicted, size = held_out.values(name, "class", rows), len(held_out.outcome.classes)
        sides = held_out.y[rows], predicted if predicted.ndim == 1 else predicted.argmax(axis=1)
        counts = _crossed(*sides, size)
        proportions = _proportions(*sides, size, weights.at(held_out.outcome.weight, rows))
        alarms = {}
        if predicted.ndim == 1:
            (tn, fp), (fn, tp) = np.array(proportions or counts, np.float64)
            alarms["false_alarms_per_true_call"] = ratio(fp, tp)
            if prevalence := model.recipe.prevalence:
                weight = negative_weight(tp + fn, fp + tn, prevalence)
                alarms["false_alarms_at_deployment"] = ratio(weight * fp, tp)
        rule = _threshold_rule(model)
        yield Confusion(
            task=scope.task,
            split=scope.split,
            model=name,
            rule=str(rule),
            threshold_rule=rule,
            thresholds=model.derived.thresholds,
            classes=list(held_out.outcome.classes),
            counts=counts.tolist(),
            proportions=proportions,
            **{key: float(value) for key, value in alarms.items() if np.isfinite(value)},
        )


def _threshold_rule(model: Prepared) -> ThresholdRule:
    recipe, rule = model.recipe, model.recipe.rule
    if recipe.output == "label":
        return ThresholdRule(aim="label")
    if not model.derived.thresholds:
        return ThresholdRule(aim="highest_score")
    if rule is None:
        return ThresholdRule(aim="default" if recipe.threshold is None else "fixed")
    return ThresholdRule(
        aim=rule.aim,
        target=None if rule.aim == "youden" else rule.target,
        chosen_on=listing(model.fitter.sources),
        at_deployment=rule.at_deployment,
    )


def idle_thresholds(found: Sequence[Confusion], scope: Scope) -> Iterator[str]:
    for confusion in found:
        where = f" in split {scope.split}" * (scope.split != "all")
        predicted = np.sum(confusion.counts, axis=0)
        if None in confusion.thresholds:
            yield (
                f"No threshold of {confusion.model} met the target in some folds{where}, so all "
                "observations in those folds were classified as negative."
            )
        elif confusion.threshold_rule == ThresholdRule(aim="fixed") and not predicted.all():
            yield Message(
                f"At the threshold of {confusion.thresholds[0]:g}, {confusion.model} "
                f"classified all observations{where} as "
                f"{'negative' if predicted[0] else 'positive'}.",
                advise("Check that `threshold` is on the scale of that model's predictions."),
            )


def recalibrations(models: Mapping[str, Prepared], scope: Scope) -> Iterator[Recalibration]:
    for name, model in models.items():
        if model.recipe.recalibrate and "probability" in model.derived.of:
            intercept, slope = updated_line(model.recipe, model.fitter) or (None, None)
            yield Recalibration(
                task=scope.task,
                split=scope.split,
                model=name,
                method=model.recipe.recalibrate,
                fitted_on=listing(model.fitter.sources),
                intercept=intercept,
                slope=slope,
            )


def reclassifications(
    held_out: HeldOut, estimands: Sequence[Estimand], scope: Scope
) -> Iterator[Reclassification]:
    for estimand in estimands:
        metric, models = estimand.metric, estimand.models
        if not (metric.parts and metric.cuts):
            continue
        if not all(
            m in held_out.outputs and metric.prediction_type in held_out.outputs[m].by_type
            for m in models
        ):
            continue
        rows = held_out.positions(held_out.select(metric, *models).rows)
        new, old = (
            risk_category(held_out.values(m, metric.prediction_type, rows), metric.cuts)
            for m in models
        )
        event, size = held_out.y[rows] == 1, len(metric.cuts) + 1
        events, others = (
            _proportions(old[own], new[own], size, weights.at(held_out.outcome.weight, rows[own]))
            for own in (event, ~event)
        )
        yield Reclassification(
            task=scope.task,
            split=scope.split,
            model=models[0],
            reference=models[1],
            cuts=list(metric.cuts),
            events=_crossed(old[event], new[event], size).tolist(),
            nonevents=_crossed(old[~event], new[~event], size).tolist(),
            event_proportions=events,
            nonevent_proportions=others,
        )


def _crossed(
    down: Floats | Ints, across: Floats | Ints, size: int, weight: Floats | None = None
) -> Ints:
    cells = (down * size + across).astype(np.intp)
    return np.bincount(cells, weight, size * size).reshape(size, size)


def _proportions(
    down: Floats | Ints, across: Floats | Ints, size: int, weight: Floats | None
) -> list[list[float]] | None:
    """Of the total weight, which unlike weighted counts do not depend on its scale."""
    if weight is None or not len(weight):
        return None
    proportions: list[list[float]] = (_crossed(down, across, size, weight) / weight.sum()).tolist()
    return proportions
