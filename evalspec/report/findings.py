"""The findings of the leakage checks, most serious first, with repeated ones stated once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from evalspec.core.messages import Message, statements
from evalspec.core.prose import count, listing
from evalspec.report.blocks import Paragraph
from evalspec.report.view import TaskView, task_views
from evalspec.results.records import Finding, Records

VERDICTS = ("violation", "warning", "accepted", "info", "not flagged", "not assessable")
SERIOUS = VERDICTS[:2]


def verdict(found: Finding) -> str:
    if found.status != "flagged":
        return found.status.replace("_", " ")
    return "accepted" if found.accepted else found.severity


def rank(findings: Iterable[Finding]) -> int:
    return min((VERDICTS.index(verdict(found)) for found in findings), default=len(VERDICTS))


def flagged_groups(view: TaskView) -> list[list[Finding]]:
    """Groups that differ only in their model: those under study first, then by the harm."""
    groups, leads = defaultdict(list), {model.name for model in view.leads}
    for f in view.findings:
        if f.status == "flagged":
            groups[f.check, f.split, f.axis, f.severity, f.accepted].append(f)
    ordered = [
        sorted(group, key=lambda f: (f.model not in leads, (f.after or 0) - (f.before or 0)))
        for group in groups.values()
    ]
    return sorted(ordered, key=rank)


def group_text(view: TaskView, group: Sequence[Finding], most: int) -> str:
    closing = statements(view.checks[group[0].check].advice)
    every = [own for found in group[:most] for own in statements(found.message)]
    # A statement that they have in common is made once, at the end.
    text = Message(*(own for own in list(dict.fromkeys(every[::-1]))[::-1] if own not in closing))
    stated_for = {found.model for found in group[:most] if found.before is not None}
    if any(found.n_seeds > 1 and found.model in stated_for for found in view.estimates.values()):
        text = Message(text, "These values are for the first random seed.")
    if others := [view.name(found.model) for found in group[most:] if found.model]:
        text = Message(text, f"The check also flagged {listing(others, most=6)}.")
    return Message(text, *closing)


def serious_points(views: Sequence[TaskView]) -> list[Paragraph]:
    """One for a problem, however many tasks have it."""
    problems = defaultdict(list)
    for view in views:
        for group in flagged_groups(view):
            if (first := group[0]).severity != "info":
                # What touches only baselines comes after the rest.
                aside = first.model not in (None, *(model.name for model in view.leads))
                order = rank(group), aside
                problems[order, first.check, first.split, first.axis].append((view, group))
    points = []
    for _, ((view, group), *others) in sorted(problems.items(), key=lambda item: item[0][0]):
        first, splits = group[0], view.task.splits
        place = [view.task.label] * view.named
        place += [f"split: {view.split_label(str(first.split))}"] * (len(splits) > 1)
        lead = f"Leakage {first.severity}: {view.checks[first.check].problem}"
        tasks = listing((other.task.label for other, _ in others), most=5)
        text = Message(
            group_text(view, group, 1),
            tasks and f"This was also found in {tasks}.",
            acceptance(first),
        )
        points.append(
            Paragraph(text, "warning", lead + f" ({', '.join(place)})" * bool(place) + ".")
        )
    return points


def acceptance(found: Finding) -> str | None:
    return found.accepted and f"The authors accepted this, stating: {found.accepted}"


def serious_lines(records: Records) -> list[str]:
    return [f"{point.lead} {point.text}" for point in serious_points(task_views(records))]


def checks_made(records: Records) -> set[str]:
    return {found.check for found in records.findings if found.status != "not_assessable"}


def scope(records: Records) -> str:
    made = len(checks_made(records))
    ran = f"We ran {count(made, 'check')} for it." if made else "No check for it could be run."
    return (
        "Data leakage is any use, in developing a model, of information about the test data or of "
        f"information that would not be available at the time of prediction. {ran} The checks rely "
        "on the information supplied about the data and models, and cannot rule leakage out."
    )


def is_open(found: Finding) -> bool:
    """Whether the check could not be run, although this design allows that kind of leakage."""
    return found.status == "not_assessable" and found.applicable


def unchecked(views: Sequence[TaskView]) -> str:
    findings = [found for view in views for found in view.findings]
    made = {found.check for found in findings if found.status != "not_assessable"}
    unknown = {found.check for found in findings if is_open(found)}
    text, described = [], views[0].checks if views else {}
    for checks, scope in ((unknown - made, ""), (unknown & made, " in every case")):
        if problems := [about.problem for name, about in described.items() if name in checks]:
            questions = clauses((f"whether {problem}" for problem in problems), "or")
            text.append(f"We could not check{scope} {questions}.")
    return " ".join(text)


def clauses(items: Iterable[str], conjunction: str = "and") -> str:
    *first, last = items
    separator = "; " if len(first) > 1 else ", "
    return separator.join([*first, f"{conjunction} " * bool(first) + last])
