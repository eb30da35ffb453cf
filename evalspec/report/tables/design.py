"""Tables of what was evaluated: splits, models and metrics."""

from collections.abc import Sequence
from math import inf

from evalspec.core.prose import count
from evalspec.report import follow_up, formats
from evalspec.report.exhibits import Cell, Table, proportion_cell
from evalspec.report.view import TaskView, in_chunks
from evalspec.results.records import Finding
from evalspec.results.summaries import FoldSummary

MAX_FOLDS_LISTED = 6
MAX_MODELS_LISTED = 40
_SIZES = ((1, 1), (2, 2), (3, 5), (6, 20), (21, 100), (101, inf))


_TRAINING = {
    True: "Models fitted in this study were preprocessed and tuned on training data only.",
    False: "Existing predictions were evaluated as supplied, and their training was not verified.",
}


def splits_table(view: TaskView) -> Table:
    splits = view.task.splits
    folds = [fold for split in splits for fold in split.folds]
    used = {name: key for name, key in formats.ROLES.items() if any(getattr(f, key) for f in folds)}
    binary = view.task.n_positive is not None
    table = Table(
        view.titled(f"number of {view.words.observations} in each fold"),
        "In each fold, models are fitted to the training set and evaluated on the test set."
        + " The first split is the primary analysis." * (len(splits) > 1)
        + " Of a repeated split, the first repeat is shown." * any(s.repeats > 1 for s in splits)
        + f" {view.words.heading} excluded from one fold may be used in another."
        * any(fold.n_dropped for split in splits if split.folds[1:] for fold in split.folds),
        [
            "Fold",
            *used,
            *([f"Events{follow_up.by_horizon(view)} in the test set"] if binary else []),
        ],
    )
    for split in splits:
        folded = "; these folds were used only where the bootstrap could not be" * bool(
            split.bootstrap
        )
        table.add_heading(split.label, split.description + folded)
        if len(split.folds) > MAX_FOLDS_LISTED:
            keys = [*used.values(), *(["n_test_positive"] if binary else [])]
            table.add(count(len(split.folds), "fold"), *(_span(split.folds, key) for key in keys))
            continue
        for fold in split.folds:
            cells: list[Cell | str] = [f"{getattr(fold, key):,}" for key in used.values()]
            if binary:
                few = fold.n_test_positive is None
                cells.append(
                    "suppressed" if few else proportion_cell(fold.n_test_positive or 0, fold.n_test)
                )
            table.add(f"{fold.fold + 1}{f' ({fold.name})' * bool(fold.name)}", *cells)
    return table


def models_table(views: Sequence[TaskView]) -> Table:
    table = Table(
        "Models and baselines",
        " ".join(
            dict.fromkeys(
                _TRAINING[not m.from_elsewhere] for view in views for m in view.task.models
            )
        ),
        ["Name", "Role", "Source of the predictions"],
        max_rows=MAX_MODELS_LISTED,
        text_columns=3,
    )
    alike = all(view.task.models == views[0].task.models for view in views)
    for view in views[:1] if alike else views:
        if not alike:
            table.add_heading(view.task.label)
        updates = {r.model: view.outcome.recalibrations[r.method] for r in view.recalibrations}
        for model in view.task.models:
            update = f" Updated by {updates[model.name]}." if model.name in updates else ""
            table.add(
                Cell(model.label, model.name * (model.name != model.label)),
                model.role,
                model.description + update,
            )
    return table


def metrics_table(views: Sequence[TaskView]) -> Table:
    table = Table(
        "Definitions of the performance measures",
        "In the formulas, y is the outcome and p is the predicted probability."
        + " TP, FP, FN and TN are the numbers of true and false positives and negatives."
        * any(view.on_topic("threshold", "utility") for view in views),
        ["Measure", "Definition", "Source"],
        text_columns=3,
    )
    metrics = (m for view in views for m in view.task.metrics if m.form != "uncalibrated")
    for row in dict.fromkeys(
        (metric.label, metric.definition, metric.source) for metric in metrics
    ):
        table.add(*row)
    return table


def _span(folds: Sequence[FoldSummary], key: str) -> str:
    sizes = [getattr(fold, key) for fold in folds]
    return "suppressed" if None in sizes else formats.span(sizes)


def overlap_tables(view: TaskView) -> list[Table]:
    found = {
        (f.split, f.axis): f
        for f in view.findings
        if view.overlap_of(f) == "relative" and f.value is not None
    }
    tables = []
    for axes in in_chunks(view.task.axes if found else [], 6):
        caption = (
            f"The percentage of test {view.words.observations} that are related to one used in "
            "model development, by each grouping variable."
        )
        if any(axis.kind == "time" for axis in axes):
            caption += (
                " For time, it is the percentage dated no later than one used in development."
            )
        if any(split.bootstrap for split in view.task.splits):
            caption += " A bootstrap split is described by the folds used for its plots and checks."
        table = Table(
            view.titled("overlap between test and training data"),
            caption,
            ["Split", *(axis.label for axis in axes)],
        )
        for split in view.task.splits:
            table.add(
                split.label, *(_overlap_cell(found.get((split.name, axis.name))) for axis in axes)
            )
        tables.append(table)
    return tables


def _overlap_cell(found: Finding | None) -> Cell:
    if found is None or found.value is None:
        return Cell(formats.NOTHING)
    serious = found.severity if found.severity != "info" else ""
    return Cell(formats.percent(found.value), serious, strong=bool(serious), heat=found.value)


def composition_table(view: TaskView) -> Table:
    table = Table(
        view.titled(f"largest groups and excluded {view.words.observations} in each split"),
        "Each group was kept whole, on one side of the split.",
        ["Split", "Sizes of the largest groups", "Excluded from at least one fold"],
        text_columns=3,
    )
    for split in view.task.splits:
        largest = "; ".join(f"{g.n:,}{f' ({g.name})' * bool(g.name)}" for g in split.largest)
        dropped = "; ".join(f"{part.n:,} {part.reason}" for part in split.dropped)
        if largest or dropped:
            table.add(split.label, largest or formats.NOTHING, dropped or "none")
    return table


def component_tables(view: TaskView) -> list[Table]:
    tables = []
    for axis in (axis for axis in view.task.axes if axis.group_sizes):
        table = Table(
            view.titled(f"sizes of sequence clusters ({axis.label})"),
            f"{axis.definition or ''} Clusters were formed by single linkage.",
            [
                "Cluster size",
                *(f"{low}" if low == high else f"{low} to {high}" for low, high in _SIZES[:-1]),
                f"over {_SIZES[-2][1]}",
            ],
        )
        held = [
            {s: n for s, n in (axis.group_sizes or {}).items() if low <= s <= high}
            for low, high in _SIZES
        ]
        table.add("Clusters", *(f"{sum(some.values()):,}" for some in held))
        table.add(
            view.words.heading, *(f"{sum(size * n for size, n in some.items()):,}" for some in held)
        )
        tables.append(table)
    return tables
