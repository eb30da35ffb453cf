"""Orders a task's splits from the loosest to the strictest, and compares each model across them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from evalspec.analyses.evaluation import Analysis, Evaluation, record_key
from evalspec.inference.contrasts import difference_limits, split_differences
from evalspec.inference.macro import Draws
from evalspec.inference.method import Replicates
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Settings
from evalspec.metrics.metric import Metric
from evalspec.plan.plan import TaskPlan
from evalspec.results.records import Estimate, Finding

CORRECTED = "optimism_corrected"


def loosest_first(task: TaskPlan, findings: Sequence[Finding]) -> list[str]:
    """Random ones, then by the share of related test rows: on dependence axes, then on strata."""
    axes, proportions = task.spec.all_axes(), {name: [0.0, 0.0] for name in task.splits}
    for found in findings:
        if (
            found.task == task.name
            and found.axis
            and task.checks[found.check].overlap == "relative"
        ):
            proportions[str(found.split)][axes[found.axis].role == "stratum"] -= found.value or 0.0
    random = {name for name, split in task.spec.splits.items() if split.random}
    return sorted(proportions, key=lambda name: (name not in random, proportions[name]))


def compare_splits(analysis: Analysis) -> None:
    """In the first metric that the jackknife suits."""
    task, held_out, found = analysis.task, analysis.held_out, analysis.records
    suited = (m for m in task.metrics if not m.paired and not m.noise_floor)
    if len(task.splits) < 2 or not (metric := next(suited, None)):
        return
    own = [
        e
        for e in found.estimates
        if (e.metric, e.subgroup) == (metric.name, task.scope(e.split).subgroup)
        and e.model in task.models
        and e.aggregation
        in ("pooled" if task.models[e.model].fixed else held_out[e.split].aggregation, CORRECTED)
    ]
    ordered = {split: held_out[split] for split in loosest_first(task, found.findings)}
    add_drops(found, ordered, own, metric, task.settings)


def add_drops(
    into: Evaluation,
    splits: Mapping[str, HeldOut],
    estimates: Sequence[Estimate],
    metric: Metric,
    settings: Settings,
) -> None:
    """The difference between each estimate and the same model's on the first of `splits`."""
    by_split = {(split, e.model): e for split in splits for e in estimates if e.split == split}
    kept: dict[tuple[str, str], Replicates] = {}
    for change in split_differences(splits, by_split, metric, settings, kept):
        own, first = (by_split[split, change.model] for split in (change.split, change.reference))
        if CORRECTED in (own.aggregation, first.aggregation):
            # Their correlation is not negative, so taking it as 0 can only widen the interval.
            limits = difference_limits(own, first, 0.0) or (None, None)
            difference = (own.value or 0.0) - (first.value or 0.0)
            update = dict(zip(("difference", "low", "high"), (difference, *limits), strict=True))
            change = change.model_copy(update=update)
        into.drops.append(change)
        if jackknife := splits[change.split].jackknife:
            sides = [kept[split, change.model] for split in (change.split, change.reference)]
            if change.low is None and change.note:
                sides[0] = replace(sides[0], draws=np.full_like(sides[0].draws, np.nan))
            into.draws[record_key(change)] = Draws(metric, sides, jackknife)
