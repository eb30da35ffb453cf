"""The gain of a score over covariates, and its effect with them held fixed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evalspec.arrays import Floats, Ints, has_value
from evalspec.execute.confined import confined, remarks
from evalspec.execute.evaluation import Evaluation
from evalspec.execute.gain_limits import allow_for_gain, largest_r2_gain
from evalspec.execute.outputs import NOTHING_TO_LEARN_FROM
from evalspec.execute.subgroups import add_subgroups, partition, withholding
from evalspec.inference.analysis import analyse
from evalspec.inference.association import effect_per_sd
from evalspec.inference.questions import Question, Scope
from evalspec.inference.rows import HeldOut, Outputs
from evalspec.inference.sample import Settings
from evalspec.metrics.table import ADJUSTED_ODDS, ADJUSTED_SLOPE
from evalspec.metrics.thresholds import Lesson
from evalspec.models.adjustment import design_and_fit, held_out_fits, within_subgroup
from evalspec.models.features import Features
from evalspec.models.lessons import Teacher
from evalspec.models.views import risk_views
from evalspec.plan.plan import TaskPlan
from evalspec.results.records import Estimate, adjusted_names

_TOO_SMALL = "The subgroup is too small for the regressions to be fitted within it."


def add_adjusted(
    task: TaskPlan,
    name: str,
    teacher: Teacher,
    held_out: HeldOut,
    settings: Settings,
    scope: Scope,
    into: Evaluation,
    said: list[str],
) -> None:
    if not teacher.lessons:
        said.append(NOTHING_TO_LEARN_FROM.format(model=name))
        return
    covariates, names = task.covariates[name], adjusted_names(name)

    def with_fits(rows: HeldOut, lessons: Sequence[Lesson]) -> HeldOut:
        *predictions, fit = held_out_fits(covariates, teacher, lessons)
        outputs = {
            model: Outputs({"score": p, "shape": p, "value": p, **risk_views(p)})
            for model, p in zip(names, predictions, strict=True)
        }
        return replace(rows, outputs=outputs, fold=fit, unscaled=None)

    def refit(part: HeldOut, members: Ints) -> HeldOut:
        inside = np.zeros(len(part.y), np.bool_)
        inside[members] = True
        if lessons := within_subgroup(covariates, teacher, inside):
            return with_fits(part, lessons)
        return withholding(part, names, _TOO_SMALL)

    found = Evaluation()
    with confined() as warned:
        fitted = with_fits(held_out, teacher.lessons)
        metrics = [m for m in task.metrics if m.view in fitted.outputs[names[0]].views]
        questions = [Question(m, model) for model in names for m in metrics if not m.paired]
        questions += [Question(metric, *names) for metric in metrics]
        found.add(analyse(fitted, questions, settings, scope))
        add_subgroups(task, fitted, questions, settings, scope, found, refit)
        for part, place in _parts(task, name, held_out, scope):
            effect = adjusted_effect(task, name, teacher.scores.score, part, settings, place)
            into.estimates.append(effect)
            if not task.dataset.binary and effect.low is not None:
                _widen_gains(found, effect, covariates, teacher.scores.score, part)
    said += remarks(f"Adjusting {name} on split {scope.split}", warned)
    for field, records in vars(found).items():
        getattr(into, field).extend(records)


def _parts(
    task: TaskPlan, name: str, held_out: HeldOut, scope: Scope
) -> Iterator[tuple[HeldOut, Scope]]:
    """All test rows, and then each subgroup in which the model's results may be shown."""
    yield held_out, scope
    for grouping in task.groupings_of(scope.split):
        groups = partition(task, grouping, replace(held_out, fold=None))
        for part, place in groups.parts(scope):
            if name not in groups.withheld[str(place.subgroup)]:
                yield part, place


def _widen_gains(
    found: Evaluation, effect: Estimate, covariates: Features, score: Floats, part: HeldOut
) -> None:
    rows = part.tested[has_value(score)[part.tested]]
    y, design = part.y[rows], design_and_fit(covariates, part.y, False, score, rows)[0]
    gain, place = (
        largest_r2_gain(effect, design, y),
        (effect.subgroup, adjusted_names(effect.model)[1]),
    )
    bases = {e.metric: e.value for e in found.estimates if (e.subgroup, e.model) == place}
    found.comparisons = [
        allow_for_gain(c, bases.get(c.metric), gain, y) if c.subgroup == effect.subgroup else c
        for c in found.comparisons
    ]


def adjusted_effect(
    task: TaskPlan, name: str, score: Floats, held_out: HeldOut, settings: Settings, scope: Scope
) -> Estimate:
    binary, rows = task.dataset.binary, held_out.tested[has_value(score)[held_out.tested]]
    metric = ADJUSTED_ODDS if binary else ADJUSTED_SLOPE
    fields = vars(scope) | {"model": name, "metric": metric.name, "aggregation": "pooled"}
    if not len(rows) or np.ptp(held_out.y[rows]) == 0:
        return Estimate(
            **fields,
            method="jackknife",
            note="The effect is undefined, because the outcome is constant.",
        )
    design, fitted = design_and_fit(task.covariates[name], held_out.y, binary, score, rows)
    sample, clustering = held_out.sample(rows), held_out.clustering.take(rows)
    value, interval = effect_per_sd(sample, clustering, metric, design, fitted, settings)
    return Estimate(
        **fields,
        value=value,
        low=interval.low,
        high=interval.high,
        chance=float(binary),
        n=len(rows),
        coverage=len(rows) / len(held_out.tested),
        n_positive=sample.n_positive,
        n_units=sample.n_units,
        n_effective=sample.n_effective,
        method="jackknife",
        note=interval.note,
    )
