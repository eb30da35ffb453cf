"""Tables of estimates and comparisons."""

from collections.abc import Sequence
from itertools import groupby

from evalspec.metrics.table import METRICS
from evalspec.prose import listing
from evalspec.report import formats, wording
from evalspec.report.exhibits import Cell, Table
from evalspec.report.view import TaskView
from evalspec.results.records import Comparison, Estimate, Family

ESTIMATES_CSV = "tables/estimates.csv"
COMPARISONS_CSV = "tables/comparisons.csv"
MOST_SPLITS_IN_SUMMARY = 4


def summary_table(view: TaskView) -> Table:
    task = view.task
    metric, splits = METRICS[task.metrics[0]], task.splits[:MOST_SPLITS_IN_SUMMARY]
    caption = wording.describe_methods(view)
    if any(split.combines_fits for split in splits):
        caption += f" {wording.WITHIN_FOLDS}"
    if any(map(view.on_different_rows, splits)):
        caption += f" {wording.DIFFERENT_ROWS}"
    headings = [split.label for split in splits]
    if len(splits) > 1:
        headings[0] += " (primary)"
    title = f"the primary metric, {metric.label}{', on each split' if len(splits) > 1 else ''}"
    table = Table(
        view.titled(title),
        caption,
        ["Model", "Role", *(headings if len(splits) > 1 else [metric.label])],
        text_columns=2,
        stacked=len(splits) > 3,
        csv=ESTIMATES_CSV,
    )
    for model in task.models:
        cells = (_cell(view.estimate(split, model.name, metric.name)) for split in splits)
        table.add(model.label, model.role, *cells)
    return table


def estimates_table(view: TaskView) -> Table:
    task = view.task
    caption = wording.describe_methods(view)
    if any(split.combines_fits for split in task.splits):
        caption += (
            " Each fold has its own fit, so ranking metrics and correlations are computed within "
            "folds and averaged by size, for every model alike; errors are pooled."
        )
        if "auprc" in task.metrics:
            caption += " Averaged auPRCs are discounted by what a random ranking would earn."
    if any(map(view.on_different_rows, task.splits)):
        caption += f" {wording.DIFFERENT_ROWS}"
    table = _metrics_table(view, "estimates", caption)
    fixed = [model for model in task.models if not model.fitted]
    shown: list[list[list[Cell]]] = []
    for split in task.splits:
        folded = split.combines_fits
        if len(task.splits) > 1 or folded:
            table.add_heading(split.label, "Within folds" if folded else "")
        for model in task.models:
            found = [view.estimate(split, model.name, metric) for metric in task.metrics]
            table.add(model.label, *_metric_cells(found))
        if not folded or not fixed:
            continue
        pooled = [
            [view.estimates[split.name, model.name, metric, "pooled"] for metric in task.metrics]
            for model in fixed
        ]
        if (block := [_metric_cells(found) for found in pooled]) not in shown:
            shown.append(block)
            table.add_heading(split.label, "Fixed scores, with all test rows pooled")
            for model, cells in zip(fixed, block, strict=True):
                table.add(model.label, *cells)
    return table


def group_tables(view: TaskView) -> list[Table]:
    tables = []
    for split, estimates in view.by_group.items():
        title = f"estimates in each group left out by {view.split_label(split)}"
        table = _metrics_table(view, title, "These intervals are not adjusted for their number.")
        for group, of_group in groupby(estimates, lambda found: found.subgroup):
            table.add_heading(str(group))
            for model, found in groupby(of_group, lambda found: found.model):
                table.add(view.label(model), *_metric_cells(list(found)))
        tables.append(table)
    return tables


def tests_table(view: TaskView, family: Family) -> Table:
    tested = [found for found in view.comparisons if found.in_family]
    names = {
        "t": "a t test on the same standard error",
        "z": "DeLong's test",
        "permutation": "a permutation test that swaps whole units",
        "exact": "exact sign flips of whole units",
    }
    tests = listing(text for name, text in names.items() if any(c.test == name for c in tested))
    table = Table(
        view.titled("declared tests"),
        f"{_DIFFERENCES} {f'P-values are two-sided, from {tests}. ' if tests else ''}"
        "Detectable is the smallest true difference that one unadjusted test would find with "
        "80% power.",
        ["Reference", "Rows", _difference_heading(view), "Detectable", "p", "Adjusted p", "Result"],
        csv=COMPARISONS_CSV,
    )
    for heading, block in groupby(tested, lambda found: _comparison_heading(view, found)):
        table.add_heading(*heading)
        for found in block:
            table.add(
                view.label(found.reference),
                f"{found.n:,}",
                _cell(found),
                formats.number(found.detectable, formats.decimals(found)),
                formats.p_value(found.p, family.alpha),
                formats.p_value(found.p_adjusted, family.alpha),
                Cell(wording.verdict(found), strong=bool(found.significant)),
            )
    return table


def differences_table(view: TaskView) -> Table:
    metrics = view.task.metrics
    table = Table(
        view.titled("other differences"),
        f"{_DIFFERENCES} They are outside the declared family, so they have no p-value.",
        ["Reference", *(METRICS[metric].label for metric in metrics)],
        stacked=len(metrics) > 3,
        csv=COMPARISONS_CSV,
    )
    blocks: dict[tuple[str, str], dict[str, dict[str, Cell]]] = {}
    for found in view.comparisons:
        if not found.in_family:
            block = blocks.setdefault((found.split, found.model), {})
            block.setdefault(found.reference, {})[found.metric] = _cell(found)
    for (split, model), block in blocks.items():
        table.add_heading(f"{view.label(model)} minus each reference", view.split_label(split))
        for reference, cells in block.items():
            row = (cells.get(metric, Cell("", "declared test")) for metric in metrics)
            table.add(view.label(reference), *row)
    return table


_DIFFERENCES = (
    "Each difference is the model's value minus the reference's, on the rows that both score. "
    "Intervals are not adjusted for their number."
)


def _difference_heading(view: TaskView) -> str:
    return f"Difference ({formats.level(view.task.level)} CI)"


def _comparison_heading(view: TaskView, found: Comparison) -> tuple[str, str]:
    where = f"{METRICS[found.metric].label}, {view.split_label(found.split)}"
    return f"{view.label(found.model)} minus each reference", where


def _metrics_table(view: TaskView, title: str, caption: str) -> Table:
    labels = [METRICS[metric].label for metric in view.task.metrics]
    columns = ["Model", "Rows", "Units", *labels]
    return Table(view.titled(title), caption, columns, stacked=len(labels) > 2, csv=ESTIMATES_CSV)


def _metric_cells(estimates: Sequence[Estimate]) -> list[Cell]:
    most = max(estimates, key=lambda found: found.n)
    rows = Cell(f"{most.n:,}", formats.percent(most.coverage) if most.coverage < 1 else "")
    return [rows, Cell(f"{most.n_units:,}"), *map(_cell, estimates)]


def _cell(record: Estimate | Comparison) -> Cell:
    return Cell(formats.point(record), formats.limits(record), record.note)
