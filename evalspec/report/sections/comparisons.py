"""Paired differences between models."""

from collections.abc import Iterator
from itertools import groupby

from evalspec.report import comparators, formats, weights, wording
from evalspec.report.blocks import Block, Paragraph
from evalspec.report.exhibits import MAX_COLUMNS, Cell, Table, value_cell
from evalspec.report.sections import Report
from evalspec.report.study import task_heading
from evalspec.report.tables import tasks
from evalspec.report.view import TaskView, in_chunks
from evalspec.results.records import Comparison, Family
from evalspec.results.summaries import MetricSummary


def blocks(report: Report) -> Iterator[Block]:
    study, family = report.study, report.study.records.family
    if any(view.comparisons for view in study.views):
        paired = (
            f"Models were compared by paired differences, on the same {study.words.observations}."
        )
        yield Paragraph(f"{paired} {wording.describe_family(family)}", "lead-in")
    yield tasks.wins_table(study.records, study.views)
    for view in study.at_horizons:
        yield from task_heading(view)
        yield from report.drawn(view, "differences")
        yield tests_table(view, family)
        yield from difference_tables(view)


def _metrics(view: TaskView, comparisons: list[Comparison]) -> list[MetricSummary]:
    return [view.metric(name) for name in dict.fromkeys(found.metric for found in comparisons)]


def tests_table(view: TaskView, family: Family) -> Table:
    tested = [found for found in view.comparisons if found.in_family]
    tests = wording.describe_tests(tested)
    adjusted = family.n_tests > 1 and family.method != "none"
    table = Table(
        view.titled("planned tests of paired differences", of=_metrics(view, tested)),
        f"{_differences(view)} {f'P values are two-sided, from {tests}. ' if tests else ''}"
        "The detectable difference is the smallest that an unadjusted test would detect with 80% "
        "power." + _UNDERPOWERED * any(found.underpowered for found in tested),
        [
            "Comparator",
            "n",
            f"Difference ({view.level} CI)",
            "Detectable difference",
            "p",
            *["Adjusted p"] * adjusted,
            "Result",
        ],
    )
    for heading, block in groupby(tested, lambda found: _comparison_heading(view, found)):
        table.add_heading(*heading)
        for found in block:
            table.add(
                view.label(found.reference),
                f"{found.n:,}",
                value_cell(found),
                formats.number(found.detectable, formats.decimals(found)),
                formats.p_value(found.p, family.alpha),
                *[formats.p_value(found.p_adjusted, family.alpha)] * adjusted,
                Cell(
                    comparators.verdict(view, found),
                    "underpowered" * bool(found.underpowered),
                    strong=bool(found.significant),
                ),
            )
    return table


def difference_tables(view: TaskView) -> list[Table]:
    """The longer of the two lists, references or metrics, runs down the page."""
    found = [c for c in view.comparisons if not view.metric(c.metric).paired]
    with_news = {c.metric for c in found if _is_news(c)}
    found = [c for c in found if c.metric in with_news]
    metrics = {c.metric: view.metric(c.metric).label for c in found}
    references = {c.reference: view.label(c.reference) for c in found}
    by_metric = len(metrics) > max(len(references), MAX_COLUMNS)
    across, down = (references, metrics) if by_metric else (metrics, references)
    blocks: dict[tuple[str, str], dict[tuple[str, str], Comparison]] = {}
    for c in found:
        place = (c.metric, c.reference) if by_metric else (c.reference, c.metric)
        blocks.setdefault((c.split, c.model), {})[place] = c
    tables = []
    for columns in in_chunks(list(across), MAX_COLUMNS):
        table = Table(
            view.titled("other paired differences", of=_metrics(view, found)),
            f"{_differences(view)} No test of these differences was planned.",
            ["Measure" if by_metric else "Comparator", *(across[column] for column in columns)],
            stacked=len(columns) > 3,
        )
        for (split, model), block in blocks.items():
            rows = {name: [block.get((name, column)) for column in columns] for name in down}
            rows = {name: row for name, row in rows.items() if any(map(_is_news, row))}
            if rows:
                table.add_heading(
                    f"{view.label(model)} minus comparator",
                    view.split_label(split) * (len(view.task.splits) > 1),
                )
            for name, row in rows.items():
                cells = (
                    Cell("", "planned test") if c and c.in_family else value_cell(c) for c in row
                )
                table.add(down[name], *cells)
        tables.append(table)
    return tables


def _is_news(found: Comparison | None) -> bool:
    return found is not None and not found.in_family and found.difference is not None


_UNDERPOWERED = " A test is underpowered if this exceeds the stated smallest important difference."


def _differences(view: TaskView) -> str:
    return (
        f"Each difference is the model minus the comparator, in the {view.words.observations} with "
        f"predictions from both. The {view.level} confidence intervals are not "
        "adjusted for multiplicity."
    ) + weights.caption(view)


def _comparison_heading(view: TaskView, found: Comparison) -> tuple[str, str]:
    several = len(view.task.splits) > 1
    where = view.metric(found.metric).label + f", {view.split_label(found.split)}" * several
    return f"{view.label(found.model)} minus comparator", where
