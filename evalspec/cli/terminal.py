"""What the commands print."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from evalspec.core.prose import count, printable
from evalspec.plan.steps import Step
from evalspec.report import audit, claims, formats, wording
from evalspec.report.findings import serious_lines, verdict
from evalspec.report.narrative import Narrative
from evalspec.report.rewording import in_own_words
from evalspec.report.study import StudyView
from evalspec.report.view import TaskView, task_views
from evalspec.results.records import Family, Records
from evalspec.results.summaries import UnitSummary

MAX_MODELS = 20
MAX_SPLITS = 3


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Yields a function that takes what is being done and the proportion completed."""
    console = Console(stderr=True)
    columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("reading the data", total=1)
        yield lambda doing, done: bar.update(task, description=doing, completed=done)


def print_summary(records: Records) -> None:
    if audit.is_audit(records):
        _print_audit(StudyView(records))
        return
    console, records = Console(highlight=False), in_own_words(records)
    console.print(Text(printable(records.title), style="bold"))
    for view in task_views(records):
        task, narrative = view.task, Narrative(view, records.family, brief=True)
        sample, *results = (f"{lead}: {' '.join(text)}" for lead, text in narrative.parts().items())
        _say(console, "", *[task.label] * view.named, sample, wording.clustering(view))
        console.print(_primary_table(view))
        if any(map(view.on_different_rows, task.splits)):
            _say(console, wording.DIFFERENT_ROWS)
        _say(console, *results)
    if records.tasks:
        untested = wording.untested(records.comparisons, records.family)
        tests = " ".join([wording.describe_family(records.family), *untested])
        _say(console, "", tests, *serious_lines(records))
    for experiment in records.experiments:
        _say(console, "", f"{experiment.label}: {experiment.headline}", *experiment.notes)
    for claim in records.claims:
        _say(console, "", *claims.lines(claim))
    _say(console, *filter(None, [claims.registration(records.provenance)]))


def _print_audit(study: StudyView) -> None:
    console = Console(highlight=False)
    console.print(Text(printable(study.records.title), style="bold"))
    for view in study.views:
        _say(console, "", *[view.task.label] * view.named, *audit.sizes(view), "")
        for found in (f for f in audit.findings(view) if f.status != "not_assessable"):
            lead = f"{view.checks[found.check].title} ({verdict(found)})"
            _say(console, f"- {lead}: {audit.statement(view, found)}")
        _say(console, *(f"- {sentence}" for sentence in audit.baselines(view)))
    for claim in study.worded.claims:
        _say(console, "", *claims.lines(claim))
    for title, notes in audit.notes(study).items():
        console.print(Text(f"\n{title}", style="bold"))
        _say(console, *(f"- {note}" for note in notes))
    console.print(Text(f"\n{audit.REVIEW_TITLE}", style="bold"))
    _say(console, audit.review(study))


def plan_lines(plan: dict[str, Any]) -> Iterable[str]:
    """Comments, to follow the resolved spec: the whole output is then itself a spec."""
    for task, unit in plan["unit"].items():
        yield f"sample ({task}): {wording.describe_clustering(UnitSummary(**unit))}"
    yield "steps:"
    for number, step in enumerate(plan["steps"], start=1):
        fits = f", {count(step['fits'], 'fit')}" if step["fits"] else ""
        yield f"  {number}. {Step(**step)}{fits}"
    yield f"fits: {plan['fits']}"
    family = Family(**plan["spec"]["multiple_testing"], n_tests=plan["tests"])
    yield f"tests: {wording.describe_family(family)}"
    yield f"hash: {plan['hash']}"


def _primary_table(view: TaskView) -> Table:
    task = view.task
    metric, splits = view.primary, task.splits[:MAX_SPLITS]
    table = Table(box=None, padding=(0, 1))
    table.add_column(f"{metric.label} ({view.level} CI)", overflow="fold")
    for split in splits:
        table.add_column(Text(printable(split.label)), overflow="fold")
    for model in task.models[:MAX_MODELS]:
        found = (view.estimate(split, model.name, metric.name) for split in splits)
        table.add_row(Text(printable(model.label)), *map(formats.with_limits, found))
    if len(task.models) > MAX_MODELS:
        table.add_row(f"and {len(task.models) - MAX_MODELS} more")
    return table


def _say(console: Console, *lines: str) -> None:
    for line in lines:
        console.print(Text(printable(line)), soft_wrap=True)
