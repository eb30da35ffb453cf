"""In the audit of a split: the overlap by class, and the result of every check."""

from collections.abc import Iterator

from evalspec.report import audit, formats
from evalspec.report.blocks import Block, Paragraph
from evalspec.report.exhibits import Cell, Table
from evalspec.report.findings import SERIOUS, verdict
from evalspec.report.sections import Report
from evalspec.report.study import task_heading
from evalspec.report.view import TaskView

MAX_CLASSES = 4


def blocks(report: Report) -> Iterator[Block]:
    for view in report.study.in_full:
        yield from task_heading(view)
        yield _overlap_table(view)
        yield from (Paragraph(axis.definition or "", "small") for axis in view.task.axes)
        yield _checks_table(view)


def _overlap_table(view: TaskView) -> Table:
    counted = [
        f for f in view.findings if view.overlap_of(f) in audit.BETWEEN_SETS and f.n is not None
    ]
    classes = list(dict.fromkeys(name for found in counted for name in found.n_by_class or ()))
    classes = classes if len(classes) <= MAX_CLASSES else []
    has_validation = any(fold.n_validation for split in view.task.splits for fold in split.folds)
    table = Table(
        view.titled(f"test {view.words.observations} that have a match in the training set"),
        "For a date, a match is a training record of the same or a later date. "
        * any(axis.kind == "time" for axis in view.task.axes)
        + "A match in the validation set only can bias model selection but not fitting."
        * has_validation,
        [
            "Matched by",
            "All",
            *(f"Outcome: {c}" for c in classes),
            *["Validation only"] * has_validation,
        ],
    )
    labels = {axis.name: axis.label for axis in view.task.axes}
    for split in view.task.splits:
        tested = split.n_tested
        for found in (found for found in counted if found.split == split.name):
            by_class = found.n_by_class or {}
            table.add(
                Cell(
                    labels.get(str(found.axis), "Exact copy"),
                    split.label * bool(view.task.splits[1:]),
                ),
                Cell(audit.with_percentage(found.n or 0, tested), strong=bool(found.n)),
                *(
                    audit.with_percentage(*by_class[c]) if c in by_class else formats.NOTHING
                    for c in classes
                ),
                *[f"{found.n_validation or 0:,}"] * has_validation,
            )
    return table


def _checks_table(view: TaskView) -> Table:
    table = Table(
        view.titled("results of the checks"),
        "A violation invalidates an estimate of performance on unrelated data, a warning casts "
        "doubt on it, and “info” describes the design.",
        ["Result", "Check", "Finding"],
        text_columns=3,
    )
    for found in audit.findings(view):
        if found.applicable:
            result = Cell(verdict(found), strong=verdict(found) in SERIOUS)
            table.add(result, view.checks[found.check].title, audit.statement(view, found))
    return table
