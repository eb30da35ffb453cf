"""The gain of a score over covariates, and its effect with them held fixed."""

from dataclasses import replace

import numpy as np

from evalspec.arrays import Floats, has_value
from evalspec.execute.confined import confined, remarks
from evalspec.execute.evaluation import Evaluation
from evalspec.execute.outputs import NOTHING_TO_LEARN_FROM
from evalspec.execute.subgroups import add_subgroups, partition
from evalspec.inference.analysis import analyse
from evalspec.inference.association import effect_per_sd
from evalspec.inference.questions import Question, Scope
from evalspec.inference.rows import HeldOut, Outputs
from evalspec.inference.sample import Settings
from evalspec.metrics.table import ADJUSTED_ODDS, ADJUSTED_SLOPE
from evalspec.models.adjustment import design_and_fit, held_out_fits
from evalspec.models.lessons import Teacher
from evalspec.models.views import risk_views
from evalspec.plan.plan import TaskPlan
from evalspec.results.records import Estimate, adjusted_names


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
    with confined() as warned:
        *predictions, fit = held_out_fits(task.covariates[name], teacher)
        groupings = (
            partition(task, g, replace(held_out, fold=None)) for g in task.groupings_of(scope.split)
        )
        for part, place in [
            (held_out, scope),
            *(pair for g in groupings for pair in g.parts(scope)),
        ]:
            into.estimates.append(
                adjusted_effect(task, name, teacher.scores.score, part, settings, place)
            )
    said += remarks(f"Adjusting {name} on split {scope.split}", warned)
    names = adjusted_names(name)
    outputs = {
        model: Outputs({"score": p, "shape": p, "value": p} | risk_views(p))
        for model, p in zip(names, predictions, strict=True)
    }
    metrics = [m for m in task.metrics if m.view in outputs[names[0]].views]
    questions = [Question(m, model) for model in names for m in metrics if not m.paired]
    questions += [Question(metric, *names) for metric in metrics]
    fitted = replace(held_out, outputs=outputs, fold=fit)
    into.add(analyse(fitted, questions, settings, scope))
    first = [question for question in questions if question.metric == metrics[0]]
    add_subgroups(task, fitted, first, settings, scope, into)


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
