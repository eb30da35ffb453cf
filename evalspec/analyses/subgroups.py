"""Estimates and comparisons in each subgroup, and their differences from the overall results."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import get_args

import numpy as np

from evalspec.analyses.calibration_plots import calibration_plots
from evalspec.analyses.evaluation import Evaluation, record_key
from evalspec.axes.subgroups import Grouping
from evalspec.core.arrays import Ints
from evalspec.core.messages import join_notes
from evalspec.core.prose import listing
from evalspec.inference.contrasts import correlations, subgroup_difference
from evalspec.inference.estimands import Estimand, Scope
from evalspec.inference.outputs import Outputs
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import FEW_DELETIONS, Settings
from evalspec.inference.support import RELIABLE_CLUSTERS
from evalspec.metrics.metric import PredictionType
from evalspec.plan.plan import TaskPlan, clustering_axes
from evalspec.results.records import Estimate

MAX_CALIBRATION_PLOTS = 24
_WITHHELD = "The result is withheld, because it would reveal data on a small number of people."
# From a subgroup's test rows and all its rows, to the test rows with new predictions.
Refit = Callable[[HeldOut, Ints], HeldOut]


@dataclass(frozen=True)
class Partition:
    """A grouping's test rows, with the clusters and the scale on which they are evaluated."""

    grouping: Grouping
    whole: HeldOut
    rows: dict[str, Ints]
    # What the intervals are conditional on.
    note: str | None
    # By subgroup: the models whose results are withheld in it, as they score too few people.
    withheld: dict[str, list[str]]
    # By subgroup: its test rows with the predictions of fits to that subgroup alone, if any.
    refitted: dict[str, HeldOut] = field(default_factory=dict)

    def parts(self, scope: Scope) -> Iterator[tuple[str, HeldOut, Scope]]:
        for name, rows in self.rows.items():
            part = self.refitted.get(name) or replace(self.whole, tested=rows)
            place = scope.in_subgroup(name, *self.grouping.describe(name))
            yield name, withholding(part, self.withheld[name], _WITHHELD), place


def withholding(part: HeldOut, models: Collection[str], reason: str) -> HeldOut:
    """The same rows, on which every estimand of these models is refused for this reason."""

    def changed(outputs: Mapping[str, Outputs]) -> dict[str, Outputs]:
        lacks = dict.fromkeys(get_args(PredictionType), reason)
        return {**outputs, **{name: replace(outputs[name], lacks=lacks) for name in models}}

    unscaled = part.unscaled and changed(part.unscaled)
    return replace(part, outputs=changed(part.outputs), unscaled=unscaled)


def partition(
    task: TaskPlan, grouping: Grouping, held_out: HeldOut, settings: Settings
) -> Partition:
    # Inside one of its groups an axis relates all rows alike, so the other axes give clusters.
    constant = [axis for axis in clustering_axes(task.spec) if axis in grouping.axes]
    note = None
    if constant:
        held_out = replace(
            held_out,
            clustering=task.clustering_without(constant),
            jackknife=task.shared_jackknife(settings, constant),
        )
        note = f"The confidence interval describes this {listing(constant)}, and not a new one."
    is_tested = np.zeros(len(held_out.y), np.bool_)
    is_tested[held_out.tested] = True
    tested = {name: rows[is_tested[rows]] for name, rows in grouping.rows.items()}
    withheld: dict[str, list[str]] = {name: [] for name in tested}
    for model, outputs in held_out.outputs.items():
        if not outputs.scored[held_out.tested].all():
            shown = task.small_cells.shown(tested, is_tested & outputs.scored)
            for name, rows in tested.items():
                if name not in shown and outputs.scored[rows].any():
                    withheld[name].append(model)
    fold = held_out.fold
    if (
        held_out.outcome.has_risks
        and fold is not None
        and any(np.ptp(fold[rows]) for rows in tested.values())
    ):
        held_out = held_out.on_one_scale()
    return Partition(grouping, held_out, tested, note, withheld)


def add_grouping(
    task: TaskPlan,
    grouping: Grouping,
    held_out: HeldOut,
    estimands: Sequence[Estimand],
    settings: Settings,
    scope: Scope,
    into: Evaluation,
    refit: Refit | None = None,
) -> None:
    settings = replace(settings, max_deletions=FEW_DELETIONS)
    compared = {task.metrics[0].name, *(test.metric for test in task.tests)}
    single = [estimand for estimand in estimands if not estimand.reference]
    pairs = [
        replace(q, in_family=False)
        for q in estimands
        if q.reference and (refit or q.metric.name in compared)
    ]
    groups = partition(task, grouping, held_out, settings)
    if refit:
        for name, rows in groups.rows.items():
            groups.refitted[name] = refit(replace(groups.whole, tested=rows), grouping.rows[name])
    # A fixed score is pooled over folds, as it would be with no fitted model beside it.
    fixed = [q for q in single if held_out.fold is not None and held_out.all_fixed(q.models)]
    if fixed:
        _add_estimates(replace(groups, whole=groups.whole.pooled), fixed, settings, scope, into)
    _add_estimates(groups, [q for q in single if q not in fixed], settings, scope, into)
    for _, part, place in groups.parts(scope):
        into.analyse(part, fixed + pairs, settings, place)
        if task.stores_curves and len(groups.rows) <= MAX_CALIBRATION_PLOTS:
            shown = {n: own for n, own in part.outputs.items() if "probability" not in own.lacks}
            into.curves += calibration_plots(
                replace(part, outputs=shown), task.metrics, settings, place, task.small_cells
            )


def _add_estimates(
    groups: Partition, asked: Sequence[Estimand], settings: Settings, scope: Scope, into: Evaluation
) -> None:
    """Each subgroup's estimates, and their differences from those of all test observations."""
    of_whole = Evaluation()
    whole = of_whole.analyse(groups.whole, asked, settings, scope)[0]
    defined = [q for q, found in zip(asked, whole, strict=True) if found.low is not None]
    related = correlations(groups.whole, groups.rows, defined, settings)
    for name, part, place in groups.parts(scope):
        # The draws are kept as they are, and the estimates once they have their notes.
        estimates = Evaluation(draws=into.draws).analyse(part, asked, settings, place)[0]
        lacking = _lacks_a_class(part, groups.whole)
        for estimand, found, overall in zip(asked, estimates, whole, strict=True):
            unlike = lacking and estimand.metric.averages_classes
            into.estimates.append(_noted(found, overall, groups.note, unlike))
            correlation = related.get((name, found.model, found.metric), 0.0)
            into.gaps.append(subgroup_difference(found, None if unlike else overall, correlation))
            if (own := into.draws_of(found)) and (other := of_whole.draws_of(overall)):
                into.draws[record_key(into.gaps[-1])] = replace(
                    own, sides=[*own.sides, *other.sides]
                )


def _lacks_a_class(part: HeldOut, whole: HeldOut) -> bool:
    held, overall = (
        len(np.unique(rows.y[rows.tested])) if len(rows.outcome.classes) > 2 else 0
        for rows in (part, whole)
    )
    return held < overall


def _noted(found: Estimate, whole: Estimate, note: str | None, unlike: bool) -> Estimate:
    """Few clusters make a subgroup small only if the whole has many more."""
    few_clusters = found.n_units < min(RELIABLE_CLUSTERS, whole.n_units / 2)
    fewer = "This subgroup lacks a class, so its mean over classes is not comparable."
    note = join_notes(found.note, None if found.low is None else note, fewer if unlike else None)
    return found.model_copy(update={"note": note, "small": found.small or few_clusters})
