"""Estimates and comparisons in each subgroup, and their gaps from the whole."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalspec.arrays import Ints
from evalspec.axes.subgroups import Grouping
from evalspec.execute.calibration_plots import calibration_plots
from evalspec.execute.evaluation import Evaluation
from evalspec.inference.analysis import analyse
from evalspec.inference.gaps import correlations, gap
from evalspec.inference.intervals import join_notes
from evalspec.inference.questions import Question, Scope
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import FEW_DELETIONS, Settings
from evalspec.inference.support import FEW_UNITS
from evalspec.metrics.metric import Metric
from evalspec.plan.plan import TaskPlan, unit_axes
from evalspec.prose import listing
from evalspec.results.records import Estimate

MOST_DIAGRAMS = 24


@dataclass(frozen=True)
class Partition:
    """A grouping's test rows, with the units and the scale on which they are evaluated."""

    whole: HeldOut
    rows: dict[str, Ints]
    # What the intervals are conditional on.
    note: str | None

    def parts(self, scope: Scope) -> Iterator[tuple[HeldOut, Scope]]:
        for name, rows in self.rows.items():
            yield replace(self.whole, tested=rows), replace(scope, subgroup=name)


def partition(task: TaskPlan, grouping: Grouping, held_out: HeldOut) -> Partition:
    # Inside one of its groups an axis relates all rows alike, so the other axes give the unit.
    constant = [axis for axis in unit_axes(task.spec) if axis in grouping.axes]
    note = None
    if constant:
        unit = task.unit_without(constant)
        held_out = replace(held_out, unit=unit.of_rows, crossed=unit.crossed)
        note = f"This describes this {listing(constant)} alone, and not a new one."
    is_tested = np.zeros(len(held_out.y), np.bool_)
    is_tested[held_out.tested] = True
    tested = {name: rows[is_tested[rows]] for name, rows in grouping.rows.items()}
    fold = held_out.fold
    if (
        held_out.classes
        and fold is not None
        and any(np.ptp(fold[rows]) for rows in tested.values())
    ):
        held_out = held_out.on_one_scale()
    return Partition(held_out, tested, note)


def add_subgroups(
    task: TaskPlan,
    held_out: HeldOut,
    questions: Sequence[Question],
    settings: Settings,
    scope: Scope,
    into: Evaluation,
) -> None:
    for grouping in task.groupings_of(scope.split):
        add_grouping(task, grouping, held_out, questions, settings, scope, into)


def add_grouping(
    task: TaskPlan,
    grouping: Grouping,
    held_out: HeldOut,
    questions: Sequence[Question],
    settings: Settings,
    scope: Scope,
    into: Evaluation,
) -> None:
    settings = replace(settings, most_deletions=FEW_DELETIONS)
    compared = {task.metrics[0].name, *(test.metric for test in task.tests)}
    single = [question for question in questions if not question.reference]
    pairs = [
        replace(q, in_family=False) for q in questions if q.reference and q.metric.name in compared
    ]
    fixed = [q for q in single if q.model in task.models and task.models[q.model].fixed]
    groups = partition(task, grouping, held_out)
    whole = analyse(groups.whole, single, settings, scope)[0]
    defined = [q for q, found in zip(single, whole, strict=True) if found.low is not None]
    related = correlations(groups.whole, groups.rows, defined, settings)
    for part, place in groups.parts(scope):
        estimates, comparisons = analyse(part, single + pairs, settings, place)
        into.comparisons += comparisons
        lacking = _lacks_a_class(part, groups.whole)
        for question, found, overall in zip(single, estimates, whole, strict=True):
            unlike = lacking and _averages_classes(question.metric)
            into.estimates.append(_noted(found, overall, groups.note, unlike))
            correlation = related.get((str(place.subgroup), found.model, found.metric), 0.0)
            into.gaps.append(gap(found, None if unlike else overall, correlation))
        if part.fold is not None:
            pooled = replace(part, fold=None, outputs=held_out.outputs, rescaled=False)
            into.add(analyse(pooled, fixed, settings, place))
        if len(groups.rows) <= MOST_DIAGRAMS:
            into.curves += calibration_plots(part, task.metrics, settings, place, task.small_cells)


def _lacks_a_class(part: HeldOut, whole: HeldOut) -> bool:
    held, overall = (
        len(np.unique(rows.y[rows.tested])) if len(rows.classes) > 2 else 0
        for rows in (part, whole)
    )
    return held < overall


def _averages_classes(metric: Metric) -> bool:
    return not metric.joint or metric.kind == "balanced_accuracy"


def _noted(found: Estimate, whole: Estimate, note: str | None, unlike: bool) -> Estimate:
    """Few units make a subgroup small only if the whole has many more."""
    few_units = found.n_units < min(FEW_UNITS, whole.n_units / 2)
    fewer = "The mean is over fewer classes than the whole's, so the two cannot be compared."
    note = join_notes(found.note, None if found.low is None else note, fewer if unlike else None)
    return found.model_copy(update={"note": note, "small": found.small or few_units})
