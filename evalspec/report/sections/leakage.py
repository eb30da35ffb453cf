"""What the leakage checks found, and what could not be checked."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from evalspec.core.messages import Message, facts
from evalspec.core.prose import count, listing
from evalspec.report import findings, formats
from evalspec.report.blocks import Block, Heading, Paragraph
from evalspec.report.exhibits import Cell, Table
from evalspec.report.findings import (
    SERIOUS,
    VERDICTS,
    flagged_groups,
    group_text,
    is_open,
    rank,
    verdict,
)
from evalspec.report.sections import Report
from evalspec.report.study import task_heading
from evalspec.report.tables import design, estimates
from evalspec.report.view import TaskView
from evalspec.results.records import Finding

# Of findings that differ only in their model, this many are spelled out.
MAX_STATED = 3
MAX_TASKS = 3
_STRONGEST_OUTCOME = (
    " Each row shows the outcome with the strongest evidence, whose difference is therefore likely "
    "to be overstated. The lower bound is Bonferroni-corrected for the number of outcomes."
)


def blocks(report: Report) -> Iterator[Block]:
    study = report.study
    if study.views:
        yield Paragraph(findings.scope(study.records), "lead-in")
        yield overview_table(study.views)
    for view in study.in_full:
        yield from task_heading(view)
        yield findings_table(view)
        yield harm_table(view)
        yield from design.overlap_tables(view)
        yield from design.component_tables(view)
        yield from report.drawn(view, "identities")
        for own in view.at_horizons:
            yield from report.drawn(own, "drops")
            yield from estimates.split_difference_tables(own)
    if len(study.views) > 1:
        yield Heading("All tasks")
    yield unchecked_table(study.views)


def overview_table(views: Sequence[TaskView]) -> Table:
    """The checks that could be made, under their type of leakage."""
    side_by_side = len(views) <= MAX_TASKS
    results = [v.task.label if v.named else "Result" for v in views] if side_by_side else ["Tasks"]
    table = Table(
        "Results of the leakage checks",
        "The most serious result of each check is shown. A violation invalidates a primary result, "
        "a warning casts doubt on one, and “info” does not affect the primary results.",
        ["Check", "Tests whether", *results],
        text_columns=2 + len(results),
    )
    checks = views[0].checks
    found = {
        check: [[f for f in view.findings if f.check == check] for view in views]
        for check in checks
    }
    worst = {check: min(map(rank, by_task)) for check, by_task in found.items()}
    order = [
        check for check in sorted(found, key=worst.__getitem__) if worst[check] < len(VERDICTS) - 1
    ]
    for leakage in dict.fromkeys(checks[check].leakage for check in order):
        table.add_heading(f"{leakage.capitalize()} leakage")
        for check in (c for c in order if checks[c].leakage == leakage):
            about, by_task = checks[check], found[check]
            cells = map(_worst_cell, by_task) if side_by_side else [_tasks_cell(by_task)]
            table.add(about.title, about.problem, *cells)
    return table


def _shaded(text: str, aside: str, worst: str) -> Cell:
    heat = {"violation": 1.0, "warning": 0.2}.get(worst, 0.0)
    return Cell(text, aside, strong=worst in SERIOUS, faint=worst == VERDICTS[-1], heat=heat)


def _worst_cell(findings: Sequence[Finding]) -> Cell:
    if not findings:
        return Cell(formats.NOTHING)
    worst = VERDICTS[rank(findings)]
    models = {f.model for f in findings if f.model and verdict(f) == worst}
    if worst == "not flagged" and any(f.model and f.status == "not_assessable" for f in findings):
        return Cell(worst, "not run for every model")
    return _shaded(worst, count(len(models), "model") if worst in SERIOUS and models else "", worst)


def _tasks_cell(by_task: Sequence[Sequence[Finding]]) -> Cell:
    times = sorted(Counter(rank(findings) for findings in by_task if findings).items())
    first, *others = (f"{VERDICTS[place]} in {n:,}" for place, n in times)
    return _shaded(first, ", ".join(others), VERDICTS[times[0][0]])


def findings_table(view: TaskView) -> Table:
    several = len(view.task.splits) > 1
    table = Table(
        view.titled("findings of the leakage checks"),
        "Overlap that the design intends, such as a population present in both training and test "
        "data, is not listed.",
        ["Result", "Check", *["Split"] * several, "Finding"],
        text_columns=3 + several,
    )
    for group in flagged_groups(view):
        if (first := group[0]).severity != "info" or view.overlap_of(first) != "relative":
            accepted = f"Accepted by the authors: {first.accepted}" if first.accepted else None
            result = Cell(first.severity, note=accepted, strong=verdict(first) in SERIOUS)
            split = view.split_label(str(first.split))
            table.add(
                result,
                view.checks[first.check].title,
                *[split] * several,
                Cell(group_text(view, group, MAX_STATED), has_keys=True),
            )
    return table


def harm_table(view: TaskView) -> Table:
    """Of each check that flagged a model, and of what the spec asked to have measured."""
    groups = defaultdict(list)
    for found in view.findings:
        if found.before is not None:
            groups[found.check, found.axis, found.split].append(found)
    metric = next((str(group[0].metric) for group in groups.values()), "")
    table = Table(
        view.titled(f"{metric} with and without each suspected source of leakage"),
        "Values in parentheses are 95% confidence intervals. The lower bound is the one-sided 99% "
        "confidence bound of the difference. The checks use their own variance estimates and a "
        "model's first random seed, so values can differ from the main results."
        + _STRONGEST_OUTCOME
        * bool(view.task.tracks),
        ["Model", "Result", "With", "Without", "Difference", "Lower bound"],
        text_columns=2,
    )
    for (check, axis, split), group in sorted(groups.items(), key=lambda item: rank(item[1])):
        about = view.checks[check]
        if about.routine and all(found.status != "flagged" for found in group):
            continue
        sides = " versus ".join(about.sides).lower()
        table.add_heading(
            ": ".join(filter(None, (about.title, axis))),
            sides + f", {view.split_label(str(split))}" * (len(view.task.splits) > 1),
        )
        for f in sorted(group, key=lambda f: (rank([f]), (f.after or 0) - (f.before or 0))):
            difference = None if f.after is None or f.before is None else f.before - f.after
            bound = f.bound if about.bounds_difference else None
            table.add(
                Cell(view.label(f.model or view.task.models[0].name), f.outcome or ""),
                Cell(verdict(f), note=about.note, strong=verdict(f) in SERIOUS),
                _with_interval(f.before, f.before_low, f.before_high),
                _with_interval(f.after, f.after_low, f.after_high),
                *map(formats.number, (difference, bound)),
            )
    return table


def _with_interval(value: float | None, low: float | None, high: float | None) -> Cell:
    return Cell(formats.number(value), formats.between((low, high)))


def unchecked_table(views: Sequence[TaskView]) -> Table:
    table = Table(
        "Leakage checks that could not be run",
        "Only kinds of leakage that are possible in this study design are listed.",
        ["Check", "Unknown whether", "Reason"],
        text_columns=3,
    )
    reasons = defaultdict(list)
    for view in views:
        for found in view.findings:
            if is_open(found):
                reasons[found.check, found.message, found.axis].append((view, found))
    for (check, message, axis), cases in reasons.items():
        tasks = dict.fromkeys(view.task.label for view, _ in cases)
        splits = dict.fromkeys(
            v.split_label(str(f.split)) for v, f in cases if axis and v.task.splits[1:]
        )
        models = dict.fromkeys(view.label(found.model) for view, found in cases if found.model)
        lists = (tasks if len(tasks) < len(views) else (), splits, models)
        about = [axis or "", *(listing(names, most=5) for names in lists)]
        # The advice moves to the authors' notes, and must leave a reason behind.
        reason = Message("The information needed was not supplied." * (not facts(message)), message)
        why = Cell(reason, "; ".join(filter(None, about)), has_keys=True)
        table.add(views[0].checks[check].title, views[0].checks[check].problem, why)
    return table
