"""The gain of a score over covariates, and its effect with them held fixed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evalspec.analyses.evaluation import Evaluation, record_key
from evalspec.analyses.gain_limits import covering, every_type, linear_gains, logistic_gains
from evalspec.analyses.subgroups import add_grouping, partition, withholding
from evalspec.core.arrays import Floats, Ints, has_value
from evalspec.inference.association import effect_per_sd
from evalspec.inference.estimands import Estimand, Scope
from evalspec.inference.outputs import Outputs
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Settings
from evalspec.metrics.builtin import ADJUSTED_EFFECTS
from evalspec.metrics.metric import Metric
from evalspec.metrics.thresholds import CalibrationSet
from evalspec.models.adjustment import design_and_fit, held_out_fits, within_subgroup
from evalspec.models.cross_fitting import CrossFitter
from evalspec.models.families import family_of
from evalspec.models.features import Features
from evalspec.models.single_threaded import fit_warnings, single_threaded
from evalspec.plan.groupings import groupings_of
from evalspec.plan.plan import TaskPlan
from evalspec.results.records import Comparison, Estimate, adjusted_names

_TOO_SMALL = "The subgroup is too small for the regressions to be fitted within it."


def add_adjusted(
    task: TaskPlan,
    name: str,
    fitter: CrossFitter,
    held_out: HeldOut,
    settings: Settings,
    scope: Scope,
    into: Evaluation,
    warnings: list[str],
) -> None:
    if not fitter.calibration_sets:
        warnings.append(
            f"The added value of {name} could not be estimated, because the outcome does not vary "
            "among the observations available for fitting the regressions."
        )
        return
    covariates, names = task.covariates[name], adjusted_names(name)

    def with_fits(rows: HeldOut, calibration_sets: Sequence[CalibrationSet]) -> HeldOut:
        *predictions, fit = held_out_fits(covariates, fitter, calibration_sets)
        outputs = {
            model: Outputs(every_type(p)) for model, p in zip(names, predictions, strict=True)
        }
        return replace(rows, outputs=outputs, fold=fit, unscaled=None)

    warned_in_subgroups: set[str] = set()

    def refit(part: HeldOut, members: Ints) -> HeldOut:
        inside = np.zeros(len(part.y), np.bool_)
        inside[members] = True
        if calibration_sets := within_subgroup(covariates, fitter, inside):
            with single_threaded() as own:
                refitted = with_fits(part, calibration_sets)
            warned_in_subgroups.update(own)
            return refitted
        return withholding(part, names, _TOO_SMALL)

    found = Evaluation(draws=into.draws)
    with single_threaded() as warned:
        # A metric that takes covariates is itself a gain, and belongs to the score.
        if metrics := [metric for metric in task.metrics if not metric.takes_covariates]:
            fitted = with_fits(held_out, fitter.calibration_sets)
            metrics = [m for m in metrics if m.prediction_type in fitted.outputs[names[0]].by_type]
            estimands = [Estimand(m, model) for model in names for m in metrics if not m.paired]
            estimands += [Estimand(metric, *names) for metric in metrics]
            found.analyse(fitted, estimands, settings, scope)
            for grouping in groupings_of(task, scope.split):
                add_grouping(task, grouping, fitted, estimands, settings, scope, found, refit)
        for part, place in _parts(task, name, held_out, scope):
            effect = adjusted_effect(task, name, fitter.scores.score, part, settings, place)
            into.estimates.append(effect)
            _widen_gains(found, metrics, effect, covariates, fitter.scores.score, part)
    what = f"Adjusting {name} on split {scope.split}"
    warnings += fit_warnings(what, warned)
    warnings += fit_warnings(f"{what}, within a subgroup", warned_in_subgroups - warned)
    into.extend(found)


def _parts(
    task: TaskPlan, name: str, held_out: HeldOut, scope: Scope
) -> Iterator[tuple[HeldOut, Scope]]:
    """All test rows, and then each subgroup in which the model's results may be shown."""
    yield held_out, scope
    for grouping in groupings_of(task, scope.split):
        groups = partition(task, grouping, replace(held_out, fold=None), task.settings)
        for group, part, place in groups.parts(scope):
            if name not in groups.withheld[group]:
                yield part, place


def _widen_gains(
    found: Evaluation,
    metrics: list[Metric],
    effect: Estimate,
    covariates: Features,
    score: Floats,
    part: HeldOut,
) -> None:
    if effect.low is None or effect.high is None:
        return
    rows = part.tested[has_value(score)[part.tested]]
    design, fitted = design_and_fit(covariates, part.outcome, score, rows)
    outcome = part.outcome.take(rows)
    if ADJUSTED_EFFECTS[part.outcome.kind].in_outcome_units:
        place = effect.subgroup, adjusted_names(effect.model)[1]
        alone = {e.metric: e.value for e in found.estimates if (e.subgroup, e.model) == place}
        bases = {m: base for m in metrics if (base := alone.get(m.name)) is not None}
        gains = linear_gains((effect.low, effect.high), design, outcome.y, bases, outcome.weight)
    else:
        limits = effect.low, effect.high
        gains = logistic_gains(limits, design, fitted, metrics, family_of(outcome))
    for index, usual in enumerate(found.comparisons):
        if usual.subgroup == effect.subgroup:
            wide = found.comparisons[index] = covering(usual, gains)
            if draws := found.draws_of(usual):
                # The mean over many outcomes is extended by the mean of their extensions.
                sides = [
                    replace(draws.sides[0], bias=draws.sides[0].bias - _extension(usual, wide)),
                    draws.sides[1],
                ]
                found.draws[record_key(usual)] = replace(draws, sides=sides)


def _extension(usual: Comparison, wide: Comparison) -> float:
    """The change in whichever limit moved further."""
    below, above = (wide.low or 0.0) - (usual.low or 0.0), (wide.high or 0.0) - (usual.high or 0.0)
    return max(below, above, key=abs)


def adjusted_effect(
    task: TaskPlan, name: str, score: Floats, held_out: HeldOut, settings: Settings, scope: Scope
) -> Estimate:
    outcome, rows = held_out.outcome, held_out.tested[has_value(score)[held_out.tested]]
    metric = ADJUSTED_EFFECTS[outcome.kind]
    fields = vars(scope) | {"model": name, "metric": metric.name, "aggregation": "pooled"}
    if not outcome.varies(rows):
        return Estimate(
            **fields,
            method="jackknife",
            note="The effect is undefined, because the outcome is constant.",
        )
    design, fitted = design_and_fit(task.covariates[name], outcome, score, rows)
    sample, clustering = held_out.sample(rows), held_out.clustering.take(rows)
    influence = family_of(sample.outcome).first_influence(design)
    value, interval = effect_per_sd(sample, clustering, metric, design, fitted, settings, influence)
    return Estimate(
        **fields,
        value=value,
        low=interval.low,
        high=interval.high,
        chance=outcome.effect_size(0.0),
        n=len(rows),
        coverage=len(rows) / len(held_out.tested),
        n_positive=sample.n_positive,
        n_units=sample.n_clusters,
        n_effective=sample.n_effective,
        method="jackknife",
        note=interval.note,
    )
