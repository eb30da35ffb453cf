"""Orders a task's splits from the loosest to the strictest, and compares each model across them."""

from collections.abc import Mapping, Sequence

from evalspec.inference.drops import split_drops
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Settings
from evalspec.plan.plan import TaskPlan
from evalspec.results.records import Drop, Estimate, Finding


def loosest_first(task: TaskPlan, findings: Sequence[Finding]) -> list[str]:
    """Random ones, then by the share of related test rows: on dependence axes, then on strata."""
    axes, shares = task.spec.all_axes(), {name: [0.0, 0.0] for name in task.splits}
    for found in findings:
        if (found.task, found.check) == (task.name, "related_rows") and found.axis:
            shares[str(found.split)][axes[found.axis].role == "stratum"] -= found.value or 0.0
    random = {name for name, split in task.spec.splits.items() if split.random}
    return sorted(shares, key=lambda name: (name not in random, shares[name]))


def drops(
    task: TaskPlan,
    held_out: Mapping[str, HeldOut],
    findings: Sequence[Finding],
    estimates: Sequence[Estimate],
    settings: Settings,
) -> list[Drop]:
    """In the first metric that the jackknife suits."""
    suited = (m for m in task.metrics if not m.paired and m.kernel != "miscalibration")
    if len(task.splits) < 2 or not (metric := next(suited, None)):
        return []
    own = {
        (found.split, found.model): found
        for found in estimates
        if (found.task, found.metric, found.subgroup) == (task.name, metric.name, None)
        and found.model in task.models
        and found.aggregation
        == ("pooled" if task.models[found.model].fixed else held_out[found.split].aggregation)
    }
    ordered = {split: held_out[split] for split in loosest_first(task, findings)}
    return split_drops(
        ordered,
        {key: own[key] for split in ordered for key in own if key[0] == split},
        metric,
        settings,
    )
