"""Estimates and comparisons in each subgroup, and their gaps from the whole."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalspec.axes.subgroups import Grouping
from evalspec.axes.unit import find_unit
from evalspec.execute import curves
from evalspec.execute.evaluation import Evaluation
from evalspec.inference.analysis import analyse
from evalspec.inference.gaps import correlations, gap
from evalspec.inference.intervals import join_notes
from evalspec.inference.questions import Question, Scope
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Settings
from evalspec.inference.support import FEW_UNITS
from evalspec.plan.plan import TaskPlan, unit_axes
from evalspec.prose import listing
from evalspec.results.records import Estimate

# Fewer than for the whole, as there may be hundreds of subgroups.
MOST_DELETIONS = 256
MOST_DIAGRAMS = 24


def add_subgroups(
    task: TaskPlan,
    held_out: HeldOut,
    questions: Sequence[Question],
    settings: Settings,
    scope: Scope,
    into: Evaluation,
) -> None:
    settings = replace(settings, most_deletions=MOST_DELETIONS)
    compared = {task.metrics[0].name, *(test.metric for test in task.tests)}
    untested = [
        replace(question, in_family=False)
        for question in questions
        if not question.reference or question.metric.name in compared
    ]
    for grouping in task.groupings_of(scope.split):
        _add(task, grouping, held_out, untested, settings, scope, into)


def _add(
    task: TaskPlan,
    grouping: Grouping,
    held_out: HeldOut,
    questions: Sequence[Question],
    settings: Settings,
    scope: Scope,
    into: Evaluation,
) -> None:
    # Inside one of its groups an axis relates all rows alike, so the other axes give the unit.
    constant = [axis for axis in unit_axes(task.spec) if axis in grouping.axes]
    conditional = None
    if constant:
        others = {a: task.relations[a] for a in unit_axes(task.spec) if a not in constant}
        unit = find_unit(others, len(task.dataset))
        held_out = replace(held_out, unit=unit.of_rows, crossed=unit.crossed)
        conditional = f"This describes this {listing(constant)} alone, and not a new one."
    is_tested = np.zeros(len(held_out.y), np.bool_)
    is_tested[held_out.tested] = True
    tested = {name: rows[is_tested[rows]] for name, rows in grouping.rows.items()}
    tested = {name: rows for name, rows in tested.items() if len(rows)}

    single = [question for question in questions if not question.reference]
    whole = {(e.model, e.metric): e for e in analyse(held_out, single, settings, scope)[0]}
    defined = [q for q in single if whole[q.model, q.metric.name].low is not None]
    related = correlations(held_out, tested, defined, settings)
    for name, rows in tested.items():
        part, place = replace(held_out, tested=rows), replace(scope, subgroup=name)
        estimates, comparisons = analyse(part, questions, settings, place)
        estimates = [_noted(e, whole[e.model, e.metric], conditional) for e in estimates]
        into.add((estimates, comparisons))
        into.gaps += [
            gap(e, whole[e.model, e.metric], related.get((name, e.model, e.metric), 0.0))
            for e in estimates
        ]
        if len(tested) <= MOST_DIAGRAMS:
            into.curves += curves.reliability(part, task.metrics, settings.level, place)


def _noted(found: Estimate, whole: Estimate, note: str | None) -> Estimate:
    """Few units make a subgroup small only if the whole has many more."""
    few_units = found.n_units < min(FEW_UNITS, whole.n_units / 2)
    note = join_notes(found.note, None if found.low is None else note)
    return found.model_copy(update={"note": note, "small": found.small or few_units})
