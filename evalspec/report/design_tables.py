"""Tables of what was evaluated: rows, axes, splits and models."""

from collections.abc import Sequence

from evalspec.prose import count
from evalspec.report import formats
from evalspec.report.exhibits import Cell, Table
from evalspec.report.view import TaskView
from evalspec.results.summaries import FoldSummary

MOST_FOLDS_LISTED = 6


def rows_table(views: Sequence[TaskView]) -> Table:
    caption = "Each row that is left out is counted once, under the first reason that applies."
    table = Table("Rows read and evaluated", caption, ["", "Rows"])
    for view in views:
        task = view.task
        _name(table, view)
        table.add("Read", f"{task.n_read:,}")
        for join in task.joins:
            table.add(f"Kept with no match in {join.file}", f"{join.n_unmatched:,}")
        for exclusion in task.excluded:
            table.add(f"Left out: {exclusion.reason}", f"−{exclusion.n:,}")
        table.add(Cell("Evaluated", strong=True), Cell(f"{task.n:,}", strong=True))
        if task.tracks:
            table.add(f"Outcomes, each {task.outcome_kind}", f"{len(task.tracks):,}")
        elif task.classes:
            for name, size in task.classes.items():
                table.add(f"{task.outcome}: {name}", _share(size, task.n))
        elif task.n_positive is None:
            moments = f"{task.outcome_mean:.3g}".replace("-", "−"), f"{task.outcome_sd:.3g}"
            table.add(f"Mean (SD) of the outcome, {task.outcome}", Cell(*moments))
        else:
            table.add(f"Positive: {task.outcome}", _share(task.n_positive, task.n))
    return table


def axes_table(views: Sequence[TaskView]) -> Table:
    table = Table(
        "How the rows are related",
        "Intervals resample whole groups of the dependence axes, and ignore strata. "
        "A row with no value is a group of its own.",
        [
            "Axis",
            "Rows are related when",
            "Role",
            "Groups",
            "Rows in the largest",
            "Rows with no value",
        ],
        text_columns=3,
    )
    for view in views:
        if view.task.axes:
            _name(table, view)
        for axis in view.task.axes:
            name = Cell(axis.label, axis.column if axis.column != axis.label else "", axis.note)
            sizes: list[Cell | str] = [formats.NOTHING, formats.NOTHING]
            if axis.largest is not None:
                sizes = [f"{axis.n_groups:,}", _share(axis.largest, view.task.n)]
            table.add(name, axis.meaning, axis.role, *sizes, f"{axis.n_missing:,}")
    return table


def splits_table(view: TaskView) -> Table:
    splits = view.task.splits
    folds = [fold for split in splits for fold in split.folds]
    roles = {"Training": "n_train", "Validation": "n_validation", "Test": "n_test",
             "Dropped": "n_dropped"}  # fmt: skip
    used = {name: key for name, key in roles.items() if any(getattr(f, key) for f in folds)}
    binary = view.task.n_positive is not None
    table = Table(
        view.titled("rows in each fold"),
        "The first split is primary.",
        ["Fold", *used, *(["Positive in test"] if binary else [])],
    )
    for split in splits:
        table.add_heading(split.label, split.description)
        if len(split.folds) > MOST_FOLDS_LISTED:
            keys = [*used.values(), *(["n_test_positive"] if binary else [])]
            table.add(count(len(split.folds), "fold"), *(_span(split.folds, key) for key in keys))
            continue
        for fold in split.folds:
            cells: list[Cell | str] = [f"{getattr(fold, key):,}" for key in used.values()]
            if fold.n_test_positive is not None:
                cells.append(_share(fold.n_test_positive, fold.n_test))
            table.add(f"{fold.fold}: {fold.name}" if fold.name else str(fold.fold), *cells)
    return table


def models_table(views: Sequence[TaskView]) -> Table:
    table = Table(
        "Models and baselines",
        "For fitted estimators, imputation, scaling and tuning use each fold's training rows "
        "alone. How scores from elsewhere were trained is not known to evalspec.",
        ["Name", "Role", "Source of the predictions"],
        text_columns=3,
    )
    alike = all(view.task.models == views[0].task.models for view in views)
    for view in views[:1] if alike else views:
        if not alike:
            _name(table, view)
        for model in view.task.models:
            table.add(model.label, model.role, model.description)
    return table


def metrics_table(views: Sequence[TaskView]) -> Table:
    table = Table(
        "The metrics",
        "y is the outcome and p a predicted probability. TP, FP, FN and TN count true and false "
        "positive and negative calls.",
        ["Metric", "Definition", "Source"],
        text_columns=3,
    )
    metrics = (m for view in views for m in view.task.metrics if m.form != "uncalibrated")
    for row in dict.fromkeys(
        (metric.label, metric.definition, metric.source) for metric in metrics
    ):
        table.add(*row)
    return table


def _name(table: Table, view: TaskView) -> None:
    if view.named:
        table.add_heading(view.task.label)


def _share(part: int, whole: int) -> Cell:
    return Cell(f"{part:,}", formats.percent(part / whole))


def _span(folds: Sequence[FoldSummary], key: str) -> str:
    sizes = [getattr(fold, key) for fold in folds]
    return f"{min(sizes):,} to {max(sizes):,}"
