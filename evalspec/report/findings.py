"""The findings of the leakage checks, worst first, with those that repeat told once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from evalspec.prose import listing
from evalspec.report import formats
from evalspec.report.exhibits import FINDINGS_CSV, Cell, Table
from evalspec.report.view import TaskView, in_chunks
from evalspec.results.checks import CATALOGUE, CAVEAT
from evalspec.results.records import Finding, Records

# Of findings that differ only in their model, this many are spelled out.
MOST_TOLD = 3
_VERDICTS = ("violation", "warning", "accepted", "info", "not flagged", "not assessable")
_SERIOUS = _VERDICTS[:2]


def verdict(found: Finding) -> str:
    if found.status != "flagged":
        return found.status.replace("_", " ")
    return "accepted" if found.accepted else found.severity


def _rank(findings: Iterable[Finding]) -> int:
    return min((_VERDICTS.index(verdict(found)) for found in findings), default=len(_VERDICTS))


def _flagged(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Groups that differ only in their model, each with its largest harm first."""
    groups = defaultdict(list)
    for f in findings:
        if f.status == "flagged":
            groups[f.task, f.check, f.split, f.axis, f.severity, f.accepted].append(f)
    by_harm = [sorted(g, key=lambda f: (f.after or 0) - (f.before or 0)) for g in groups.values()]
    return sorted(by_harm, key=_rank)


def _told(group: Sequence[Finding], most: int) -> str:
    advice = CATALOGUE[group[0].check].advice
    facts = [found.message.removesuffix(advice).strip() for found in group[:most]]
    # A caveat that they share is said once, at the end.
    sentences = reversed(". ".join(fact.removesuffix(".") for fact in facts).split(". "))
    text = ". ".join(reversed(dict.fromkeys(sentences))) + "."
    if others := [str(found.model) for found in group[most:]]:
        text += f" Also flagged: {listing(others)}."
    return f"{text} {advice}".strip()


def serious_lines(records: Records) -> list[str]:
    """For the summary and the terminal: one line for a problem, however many tasks have it."""
    problems = defaultdict(list)
    for group in _flagged(records.findings):
        if (first := group[0]).severity != "info":
            problems[first.check, first.split, first.axis, _rank(group)].append(group)
    lines = []
    for group, *others in problems.values():
        first, task = group[0], f"{group[0].task}, " * (len(records.tasks) > 1)
        line = f"{first.severity.capitalize()} ({task}split {first.split}): {_told(group, 1)}"
        if others:
            line += f" Also in {listing(other[0].task for other in others)}."
        lines.append(line + f" Accepted: {first.accepted}" * bool(first.accepted))
    return lines


def scope(records: Records) -> str:
    made = {found.check for found in records.findings if found.status != "not_assessable"}
    return (
        f"Of {len(CATALOGUE)} leakage checks, {len(made)} could be made. They see only what the "
        "spec declares: scores from elsewhere may have been trained on these rows or their labels."
    )


def overview_tables(views: Sequence[TaskView]) -> list[Table]:
    """Every check, under its type of leakage, with a column for each task."""
    tables = []
    for some in in_chunks(list(views), 4):
        table = Table(
            "Leakage checks at a glance",
            "The worst result of each check, and how many models have it. "
            "A violation is a fact that invalidates a primary "
            "result, and a warning is a reason for doubt. Not flagged does not mean absent.",
            [
                "Check",
                "Looks for",
                "Strategy",
                *(v.task.label if v.named else "Result" for v in some),
            ],
            text_columns=3 + len(some),
        )
        found = {
            check: [[f for f in view.findings if f.check == check] for view in some]
            for check in CATALOGUE
        }
        order = sorted(found, key=lambda check: min(map(_rank, found[check])))
        for leakage in dict.fromkeys(CATALOGUE[check].leakage for check in order):
            table.add_heading(f"{leakage.capitalize()} leakage")
            for check in (c for c in order if CATALOGUE[c].leakage == leakage):
                about = CATALOGUE[check]
                table.add(check, about.problem, about.strategy, *map(_worst_cell, found[check]))
        tables.append(table)
    return tables


def _worst_cell(findings: Sequence[Finding]) -> Cell:
    if not findings:
        return Cell(formats.NOTHING)
    worst = _VERDICTS[_rank(findings)]
    models = {f.model for f in findings if f.model and verdict(f) == worst}
    serious = worst in _SERIOUS
    if worst == "not flagged" and any(f.model and f.status == "not_assessable" for f in findings):
        return Cell(worst, "some unchecked")
    return Cell(
        worst,
        str(len(models)) if serious and models else "",
        strong=serious,
        faint=worst == "not assessable",
        heat={"violation": 1.0, "warning": 0.2}.get(worst, 0.0),
    )


def findings_table(view: TaskView) -> Table:
    table = Table(
        view.titled("what was flagged"),
        "Overlap on a stratum, or in a split kept for contrast, is only information, and is left "
        "to the table of splits.",
        ["Result", "Check", "Split", "What was found"],
        text_columns=4,
        csv=FINDINGS_CSV,
    )
    for group in _flagged(view.findings):
        if (first := group[0]).severity != "info" or first.check != "related_rows":
            accepted = f"Accepted: {first.accepted}" if first.accepted else None
            result = Cell(first.severity, note=accepted, strong=verdict(first) in _SERIOUS)
            split = view.split_label(str(first.split))
            table.add(result, first.check, split, _told(group, MOST_TOLD))
    return table


def harm_table(view: TaskView) -> Table:
    """Of each check that flagged a model, and of what the spec asked to have measured."""
    groups = defaultdict(list)
    for found in view.findings:
        if found.before is not None:
            groups[found.check, found.axis, found.split].append(found)
    metric = next((str(group[0].metric) for group in groups.values()), "")
    table = Table(
        view.titled(f"the {metric} with each suspected leak, and without"),
        "A trained model's rows are compared only within a fold, and its first seed is used, so "
        "figures may differ a little from those under Estimates.",
        ["Model", "Result", "With", "Without", "Fall", "At least (99%)"],
        text_columns=2,
        csv=FINDINGS_CSV,
    )
    labels = {model.name: model.label for model in view.task.models}
    for (check, axis, split), group in sorted(groups.items(), key=lambda item: _rank(item[1])):
        automatic = check in ("within_group", "split_gap", "temporal_drift")
        if automatic and all(found.status != "flagged" for found in group):
            continue
        sides = " against ".join(CATALOGUE[check].sides).lower()
        table.add_heading(
            ": ".join(filter(None, (check, axis))),
            sides + f", {view.split_label(str(split))}" * (len(view.task.splits) > 1),
        )
        for f in sorted(group, key=lambda f: (_rank([f]), (f.after or 0) - (f.before or 0))):
            fall = None if f.after is None or f.before is None else f.before - f.after
            bound = None if check == "shuffled_labels" else f.bound
            note = CAVEAT if check == "label_sources" else None
            table.add(
                labels.get(str(f.model), view.task.models[0].label),
                Cell(verdict(f), note=note, strong=verdict(f) in _SERIOUS),
                *map(formats.number, (f.before, f.after, fall, bound)),
            )
    return table


def unchecked_table(views: Sequence[TaskView]) -> Table:
    table = Table(
        "What could not be checked",
        "Each line says what would let the check run.",
        ["Check", "Why not"],
        text_columns=2,
        csv=FINDINGS_CSV,
    )
    reasons = defaultdict(list)
    for view in views:
        for found in view.findings:
            if found.status == "not_assessable":
                reasons[found.check, found.message, found.axis].append((view, found))
    for (check, message, axis), cases in reasons.items():
        tasks = dict.fromkeys(view.task.label for view, _ in cases)
        splits = dict.fromkeys(
            v.split_label(str(f.split)) for v, f in cases if axis and v.task.splits[1:]
        )
        models = dict.fromkeys(found.model for _, found in cases if found.model)
        about = [
            axis or "",
            *map(listing, (tasks if len(tasks) < len(views) else (), splits, models)),
        ]
        table.add(check, Cell(message, "; ".join(filter(None, about))))
    return table
