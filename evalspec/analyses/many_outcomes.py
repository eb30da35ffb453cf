"""Combines the analyses of a task's outcomes, or of a time to event at each of its horizons."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, get_args

import numpy as np

from evalspec.analyses.evaluation import Analysis, Evaluation, record_key
from evalspec.checks.audit import Found
from evalspec.checks.registry import BUILT_IN
from evalspec.core.messages import Message, advise, prefixed
from evalspec.core.prose import count, listing, quote
from evalspec.core.threads import thread_map
from evalspec.inference.macro import Draws, mean_record
from evalspec.inference.support import Support
from evalspec.plan.groupings import groupings_of
from evalspec.plan.plan import TaskPlan
from evalspec.plan.steps import Step, task_steps
from evalspec.results.records import Severity

MAX_NAMED = 5
MAX_WARNINGS = 12
OnStep = Callable[[Step], None]


def for_each_outcome(
    task: TaskPlan, analyse: Callable[[TaskPlan, OnStep], Analysis], on_step: OnStep
) -> list[Analysis]:
    if task.horizons:
        return [analyse(own, on_step) for own in map(task.for_horizon, task.horizons)]
    if not task.has_many_outcomes:
        return [analyse(task, on_step)]
    on_step(next(task_steps(task)))

    def one(name: str) -> Analysis:
        analysis = analyse(task.for_outcome(name), Step.ignore)
        # Only claims need an outcome's observations again, and thousands would fill the memory.
        needed = name in task.claimed_outcomes or None in task.claimed_outcomes
        # So do later repeats, which are compared with the splits that have fewer.
        needed |= len(set(map(task.spec.repeats_of, task.splits))) > 1
        return analysis if needed else replace(analysis, task=task, held_out={})

    if any(model.predict_fold for model in task.models.values()):
        return task.executor.overlap(one, task.outcome_names)
    return thread_map(one, task.outcome_names, task.executor.jobs)


def combine_outcomes(task: TaskPlan, shared: Sequence[Found], each: Sequence[Analysis]) -> Analysis:
    """The means come first, and then each outcome's own records. Each check has one finding."""
    if task.horizons:
        return combine_horizons(each)
    if not task.has_many_outcomes:
        return each[0]
    whole = Analysis(task, mean_over_outcomes(task, [own.records for own in each]))
    whole.warnings = [*_warnings(task, each), *_different_outcomes(task, whole.records)]
    for own in each:
        whole.records.extend(replace(own.records, findings=[]))
    by_subject: dict[object, dict[str, Found]] = defaultdict(dict)
    for name, own in zip(task.outcome_names, each, strict=True):
        earlier = Counter[object]()
        for found in own.checks[len(shared) :]:
            finding = found.finding
            # A user's check may give several findings about one subject.
            earlier[subject := (finding.split, finding.check, finding.axis, finding.model)] += 1
            by_subject[subject, earlier[subject]][name] = found
    checks = [*shared, *(_one_finding(some, len(each)) for some in by_subject.values())]
    order = list(product(task.splits, task.checks))
    checks.sort(key=lambda found: order.index((str(found.finding.split), found.finding.check)))
    whole.add_checks(checks)
    whole.predictions = {
        key: np.column_stack([own.predictions.pop(key) for own in each])
        for key in list(each[0].predictions)
    }
    return whole


def mean_over_outcomes(task: TaskPlan, each: Sequence[Evaluation]) -> Evaluation:
    means, supports = Evaluation(), dict[object, Support]()
    subgroups = {
        (split, *grouping.describe(group)): (group, rows)
        for split in task.splits
        for grouping in groupings_of(task, split)
        for group, rows in grouping.rows.items()
    }
    for kind in ("estimates", "comparisons", "gaps", "points", "drops"):
        alike: dict[object, list[tuple[Any, Draws | None]]] = defaultdict(list)
        for own in each:
            for record in getattr(own, kind):
                key = record_key(record)
                alike[key].append((record, own.draws.get(key)))
        for outcomes in alike.values():
            first, draws = vars(outcomes[0][0]), next((d for _, d in outcomes if d), None)
            # An adjusted effect has no replicates, so it is given for each outcome only.
            if not draws and any(vars(record).get("value") is not None for record, _ in outcomes):
                continue
            place = first["split"], first.get("subgroup_by"), first.get("subgroup_level")
            group, rows = subgroups.get(place) or (None, np.arange(len(task.dataset)))
            jackknife = draws.jackknife if draws else task.jackknife(task.settings)
            if (key := (place, jackknife.sample.n_clusters)) not in supports:
                tested = rows[task.splits[first["split"]].tested[rows]]
                supports[key] = Support(jackknife.sample.take(tested), {})
            getattr(means, kind).append(mean_record(outcomes, len(each), group, supports[key]))
    return means


def _one_finding(by_outcome: dict[str, Found], n_outcomes: int) -> Found:
    """The outcome with the strongest evidence stands for all. Their bounds are simultaneous."""
    findings = {name: found.finding for name, found in by_outcome.items()}
    examined = [name for name, found in findings.items() if found.status != "not_assessable"]
    if not examined:
        return max(by_outcome.values(), key=lambda found: found.finding.applicable)
    flagged = [name for name in examined if findings[name].status == "flagged"]
    severity = min((findings[name].severity for name in examined), key=get_args(Severity).index)
    worst = [name for name in flagged or examined if findings[name].severity == severity]
    strengths = {
        name: strength
        for name in worst
        for strength in (by_outcome[name].strength, findings[name].bound)
        if strength is not None
    }
    if not strengths and len({(f.status, f.severity, f.message) for f in findings.values()}) == 1:
        return by_outcome[examined[0]]
    name = max(strengths, key=strengths.__getitem__, default=worst[0])
    text = f"Of {count(len(examined), 'outcome')} examined, "
    text += f"{len(flagged):,} {'was' if len(flagged) == 1 else 'were'}" if flagged else "none was"
    text += " flagged" + " after Bonferroni correction" * (findings[name].check in BUILT_IN)
    text += f": {listing(map(quote, flagged), most=MAX_NAMED)}." if flagged else "."
    sentences = [text]
    if rest := n_outcomes - len(examined):
        sentences.append(f"Another {rest:,} could not be examined.")
    if len(flagged) != 1:
        lead = "The evidence was strongest for" if strengths else "The following is for"
        sentences.append(f"{lead} {quote(name)}.")
    update = {
        "message": Message(*sentences, findings[name].message),
        "outcome": name,
        "n_outcomes": len(examined),
        "flagged_outcomes": flagged,
    }
    return replace(by_outcome[name], finding=findings[name].model_copy(update=update))


def _warnings(task: TaskPlan, each: Sequence[Analysis]) -> Iterator[str]:
    """Each once, with the outcomes that it concerns. The most frequent come first."""
    concerned: dict[str, dict[str, None]] = defaultdict(dict)
    for name, own in zip(task.outcome_names, each, strict=True):
        for message in own.warnings:
            concerned[message][quote(name)] = None
    ordered = sorted(concerned.items(), key=lambda item: -len(item[1]))
    for message, names in ordered[:MAX_WARNINGS]:
        some = f"For {count(len(names), 'outcome')} ({listing(names, most=MAX_NAMED)}): "
        yield prefixed(some * (len(names) < len(each)), message)
    if rest := {name: None for _, names in ordered[MAX_WARNINGS:] for name in names}:
        yield Message(
            f"Further warnings about {count(len(rest), 'outcome')} "
            f"({listing(rest, most=MAX_NAMED)}) are not listed.",
            advise("To see them, evaluate an outcome alone with `outcome.column`."),
        )


def _different_outcomes(task: TaskPlan, means: Evaluation) -> Iterator[str]:
    """Two sets of one size still differ if their comparison, which needs both, has fewer."""
    sizes: dict[tuple[str, str], set[int]] = defaultdict(set)
    for records in (means.estimates, means.comparisons):
        for found in records:
            if found.n_groups and found.subgroup is None and found.model in task.models:
                sizes[found.split, found.metric].add(found.n_groups)
    for split in task.splits:
        if labels := [m.label for m in task.metrics if len(sizes[split, m.name]) > 1]:
            yield (
                f"On split {split}, the models' means of {listing(labels)} are over different "
                "outcomes, so they cannot be ranked: use the paired comparisons."
            )


def combine_horizons(each: Sequence[Analysis]) -> Analysis:
    """Each record is marked with its horizon. Those that have none come from the first."""
    first = each[0]
    whole = Analysis(first.task, checks=first.checks, predictions=first.predictions)
    for own in each:
        whole.warnings += own.warnings
        for name, records in own.records.lists().items():
            getattr(whole.records, name).extend(
                record.model_copy(update={"horizon": own.task.horizon}) if timed else record
                for record in records
                if (timed := "horizon" in type(record).model_fields) or own is first
            )
    if each[1:]:
        whole.predictions = {
            key: np.column_stack([own.predictions[key] for own in each])
            for key in first.predictions
        }
    return whole
