"""Checks that the parts of a task fit each other. No file is opened."""

from collections.abc import Iterable, Iterator, Mapping

from evalspec.errors import Key, Problem
from evalspec.plan.decisions import check_decisions
from evalspec.plan.metrics import check_metrics, task_metrics
from evalspec.plan.splits import check_axis_uses, check_splits
from evalspec.prose import quote, suggest
from evalspec.spec.report import Report
from evalspec.spec.study import ROWS, Task

# Columns of the files under rows/, which stand beside the id's.
_RESERVED_IDS = ("fold", "role", "split", "prediction", "finding", "seed")


def check_data(task: Task) -> Iterator[Problem]:
    for index, column in enumerate(task.data.id):
        if column.casefold() in _RESERVED_IDS:
            message = f"{quote(column)} is a column of the split files. Rename it in the table."
            yield Problem(message, ("data", "id", index))
    yield from check_splits(task)
    yield from _check_pair_axes(task)
    for block in ("splits", "models", "baselines"):
        yield from check_distinct_files(list(getattr(task, block)), (block,))


def _check_pair_axes(task: Task) -> Iterator[Problem]:
    """Subgroups and strata need one value for each row."""
    uses: dict[Key, str | None] = {
        ("subgroups", index): part.column for index, part in enumerate(task.subgroups)
    }
    for name, split in task.splits.items():
        uses |= {("splits", name, "stratify", i): c for i, c in enumerate(split.stratify)}
    for key, used in uses.items():
        if used in task.axes and isinstance(getattr(task.axes[used], "column", None), list):
            yield Problem(f"the axis {quote(used)} has several columns. Name one of them.", key)


def check_distinct_files(names: list[str], key: Key) -> Iterator[Problem]:
    """Names become file names, and some file systems ignore letter case."""
    first: dict[str, str] = {}
    for name in names:
        if (other := first.setdefault(name.casefold(), name)) != name:
            message = f"{quote(name)} differs from {quote(other)} only in case. Rename one."
            yield Problem(message, (*key, name), on_name=True)


def check_report(report: Report, tasks: Mapping[str, Task]) -> Iterator[Problem]:
    axes = [
        name
        for task in tasks.values()
        for name, axis in task.all_axes().items()
        if axis.kind in ("group", "kinship")
    ]
    if report.people and report.people not in (ROWS, *axes):
        message = (
            f"there is no group axis {quote(report.people)}. Declare it under `axes`, or write "
            f"`{ROWS}` to count each row as a person. {suggest(report.people, axes)}"
        )
        yield Problem(message, ("report", "people"), relies_on=("axes",))
    for index, name in enumerate(report.tasks):
        if name not in tasks:
            yield _unknown("task", name, tasks, ("report", "tasks", index))


def check_evaluation(task: Task) -> Iterator[Problem]:
    yield from check_metrics(task)
    yield from check_decisions(task)
    yield from check_axis_uses(task)
    yield from _check_comparisons(task)


def _check_comparisons(task: Task) -> Iterator[Problem]:
    declared = task.comparisons
    for index, pair in enumerate(declared.pairs if isinstance(declared.pairs, list) else []):
        for side, name in enumerate(pair):
            if name not in task.entries:
                yield _unknown("model", name, task.entries, ("comparisons", "pairs", index, side))
        if pair[0] == pair[1]:
            yield Problem("name two different models.", ("comparisons", "pairs", index))
    metrics = [metric.name for metric in task_metrics(task) if not metric.uncalibrated]
    for noun, known in (("metric", metrics), ("split", task.split_names)):
        listed = getattr(declared, f"{noun}s")
        for index, name in enumerate(listed if isinstance(listed, list) else []):
            if name not in known:
                yield _unknown(noun, name, known, ("comparisons", f"{noun}s", index))


def _unknown(noun: str, name: str, known: Iterable[str], key: Key) -> Problem:
    message = f"there is no {noun} {quote(name)} under `{noun}s`. {suggest(name, known)}"
    return Problem(message, key, relies_on=("metrics",) if noun == "metric" else (f"{noun}s", name))
