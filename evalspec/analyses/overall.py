"""What holds across many outcomes or tasks: mean values, and wins, ties and losses."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from evalspec.results.records import Average, Comparison, Estimate, Tally, is_track
from evalspec.results.summaries import TaskSummary


def tallies(tasks: Sequence[TaskSummary], comparisons: Sequence[Comparison]) -> Iterator[Tally]:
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
        if found.task in {t.name for t in tasks if t.tracks} and is_track(found.subgroup):
            contests[found.task, found.split, *pair].append(result)
        elif found.split == primary[found.task]:
            contests[None, None, *pair].append(result)
            tested_in[found.model, found.reference].add(found.task)
    for (task, split, metric, model, reference), results in contests.items():
        total = len(results if task else tested_in[model, reference])
        if task or total > 1:
            wins, ties, losses = map(results.count, (1, 0, -1))
            yield Tally(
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


def averages(tasks: Sequence[TaskSummary], estimates: Sequence[Estimate]) -> Iterator[Average]:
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
