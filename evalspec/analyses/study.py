"""What holds across tasks: the family of tests, mean values, wins and losses, and provenance."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime

import numpy as np

from evalspec.analyses.claims.family import settle
from evalspec.analyses.evaluation import Evaluation, TaskResults
from evalspec.analyses.experiments.results import Experiments
from evalspec.checks.registry import summarise
from evalspec.core.messages import Message, advise
from evalspec.core.prose import listing
from evalspec.core.software import versions
from evalspec.data.provenance import DataProvenance
from evalspec.inference.multiplicity import adjust_family
from evalspec.inference.notes import is_below_chance
from evalspec.plan.plan import Plan, TaskPlan
from evalspec.plan.resolve import plan_hash, resolved_spec
from evalspec.plan.summary import summarise_task
from evalspec.results.records import (
    FORMAT,
    METHODS_REVISION,
    Average,
    Comparison,
    Estimate,
    Family,
    Provenance,
    Records,
    StudyWarning,
    WinsAndLosses,
)
from evalspec.results.summaries import TaskSummary


def assemble_records(
    plan: Plan, experiments: Experiments, tasks: Mapping[str, TaskResults]
) -> Records:
    study, found = plan.document.study, Evaluation()
    policy, warnings = study.multiple_testing, list(plan.warnings)
    warnings += (
        StudyWarning(task=None, message=message) for message in experiments.provenance.warnings
    )
    for name, task in tasks.items():
        found.extend(task.records)
        warnings += (StudyWarning(task=name, message=message) for message in task.warnings)
    adjusted = adjust_family(found.comparisons, policy.method, policy.alpha)
    found.comparisons = [_with_power(c, plan.tasks[c.task]) for c in adjusted]
    claims = [settle(c, found.comparisons, policy) for task in tasks.values() for c in task.claims]
    summaries = [summarise_task(task, study.report) for task in plan.tasks.values()]
    primary = {name: task.horizon for name, task in plan.tasks.items()}
    return Records(
        format=FORMAT,
        title=study.title,
        spec=resolved_spec(plan.document),
        provenance=_provenance(plan, experiments.provenance),
        experiments=[summary for summary, _ in experiments.results.values()],
        effects=[effect for _, effects in experiments.results.values() for effect in effects],
        tasks=summaries,
        checks=summarise({n: c for task in plan.tasks.values() for n, c in task.checks.items()}),
        claims=sorted(experiments.claims + claims, key=lambda c: list(study.claims).index(c.claim)),
        tallies=list(
            _wins_and_losses(
                summaries, [c for c in found.comparisons if c.horizon == primary[c.task]]
            )
        ),
        averages=list(
            _averages(summaries, [e for e in found.estimates if e.horizon == primary[e.task]])
        ),
        family=Family(method=policy.method, alpha=policy.alpha, n_tests=plan.n_tests),
        warnings=list(
            dict.fromkeys(
                [*_below_chance([] if study.report.audit else found.estimates, plan), *warnings]
            )
        ),
        **found.lists(),
    )


def _with_power(comparison: Comparison, task: TaskPlan) -> Comparison:
    margin, detectable = task.spec.comparisons.margin, comparison.detectable
    if margin is None or detectable is None or comparison.metric != task.metrics[0].name:
        return comparison
    return comparison.model_copy(update={"underpowered": detectable > margin})


def _below_chance(estimates: list[Estimate], plan: Plan) -> Iterator[StudyWarning]:
    metrics = {(name, m.name): m for name, task in plan.tasks.items() for m in task.metrics}
    models: dict[str, dict[str, None]] = {}
    for e in (e for e in estimates if e.subgroup is None and (e.task, e.metric) in metrics):
        metric, has_folds = metrics[e.task, e.metric], e.aggregation == "within_folds"
        if e.value is None or e.chance is None:
            continue
        if is_below_chance(metric, e.value, e.high, e.chance, has_folds):
            models.setdefault(e.task, {})[e.model] = None
    for task, names in models.items():
        yield StudyWarning(
            task=task,
            message=Message(
                f"Below chance: {listing(names)}.",
                advise("Check `direction`; a score is never flipped."),
            ),
        )


def _provenance(plan: Plan, experiments: DataProvenance) -> Provenance:
    inputs = [read for task in plan.tasks.values() for read in task.dataset.provenance.inputs]
    return Provenance(
        plan_hash=plan_hash(plan.document),
        registered_plan=plan.document.study.report.registered_plan,
        seed=plan.document.study.seed,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        inputs=list(dict.fromkeys(inputs + experiments.inputs)),
        versions=versions(),
        methods_revision=METHODS_REVISION,
    )


def _wins_and_losses(
    tasks: Sequence[TaskSummary], comparisons: Sequence[Comparison]
) -> Iterator[WinsAndLosses]:
    """A win or a loss is a declared test that stays significant after the correction."""
    best = {(task.name, metric.name): metric.best for task in tasks for metric in task.metrics}
    primary = {task.name: task.splits[0].name for task in tasks}
    contests: dict[tuple[str | None, str | None, str, str, str], list[int | None]] = defaultdict(
        list
    )
    tested_in: dict[tuple[str, str], set[str]] = defaultdict(set)
    for found in comparisons:
        direction = best[found.task, found.metric]
        if not found.in_family or isinstance(direction, float):
            continue
        sign = np.sign(found.difference or 0) * (1 if direction == "higher" else -1)
        pair, result = (
            (found.metric, found.model, found.reference),
            None if found.significant is None else int(sign * found.significant),
        )
        if found.outcome is not None:
            contests[found.task, found.split, *pair].append(result)
        elif found.split == primary[found.task]:
            contests[None, None, *pair].append(result)
            tested_in[found.model, found.reference].add(found.task)
    for (task, split, metric, model, reference), results in contests.items():
        total = len(results if task else tested_in[model, reference])
        if task or total > 1:
            wins, ties, losses = map(results.count, (1, 0, -1))
            yield WinsAndLosses(
                task=task,
                split=split,
                metric=metric,
                model=model,
                reference=reference,
                wins=wins,
                ties=ties,
                losses=losses,
                untestable=results.count(None),
                total=total,
            )


def _averages(tasks: Sequence[TaskSummary], estimates: Sequence[Estimate]) -> Iterator[Average]:
    """Over the primary splits of the tasks that have a metric, for the models that all of them do.

    Tasks may share rows, so the limits are the means of their own, which holds even then.
    """
    primary = {(task.name, task.splits[0].name) for task in tasks}
    by_task: dict[tuple[str, str, str], Estimate] = {}
    # A fixed score beside fitted models has two estimates, of which the pooled one stands.
    for e in sorted(estimates, key=lambda e: e.aggregation == "pooled"):
        if e.subgroup is None and e.value is not None and (e.task, e.split) in primary:
            by_task[e.metric, e.model, e.task] = e
    found: dict[tuple[str, str], list[Estimate]] = defaultdict(list)
    for (metric, model, _), e in by_task.items():
        found[metric, model].append(e)
    for (metric, model), some in found.items():
        having = sum(any(own.name == metric for own in task.metrics) for task in tasks)
        if 1 < len(some) == having:
            value, low, high = (
                [getattr(e, part) for e in some] for part in ("value", "low", "high")
            )
            limits = (
                {} if None in low else {"low": float(np.mean(low)), "high": float(np.mean(high))}
            )
            yield Average(
                model=model, metric=metric, n_tasks=len(some), value=float(np.mean(value)), **limits
            )
