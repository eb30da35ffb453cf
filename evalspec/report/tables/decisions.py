"""Tables of classification, of reclassification, and of the value added to covariates."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from evalspec.core.prose import listing
from evalspec.report import development, formats, weights, wording
from evalspec.report.exhibits import MAX_ROWS, Cell, Table, count_cell, value_cell
from evalspec.report.tables.subgroups import short_name
from evalspec.report.tables.training import MAX_OUTCOMES
from evalspec.report.view import TaskView
from evalspec.results.records import Comparison, Confusion, adjusted_names, slice_name
from evalspec.results.summaries import ModelSummary

MAX_MATRICES = 4
MAX_CLASSES = 12
MAX_CATEGORIES = 8
_ONE_REGRESSION = (
    "The effect per standard deviation (SD) comes from one regression on all test data. "
)


def confusion_tables(view: TaskView) -> list[Table]:
    task = view.task
    if task.classes:
        first = [found for found in view.confusions if found.split == task.splits[0].name]
        return [_matrix(view, c) for c in first[:MAX_MATRICES] if len(c.classes) <= MAX_CLASSES]
    there = task.deployment_prevalence is not None
    table = Table(
        view.titled("predicted classes against observed outcomes"),
        "A prediction equal to the threshold is classified as positive. Where the threshold was "
        "chosen separately in each fold, its range is shown."
        + development.cross_validation_note(view)
        + weights.caption(view, f"{_cells(view)} Ratios are weighted."),
        ["Model", "Threshold", "True positives", "False positives", "False negatives",
         "True negatives", "False per true positive",
         *["False per true positive at deployment"] * there],
    )  # fmt: skip
    for split in task.splits:
        found = [confusion for confusion in view.confusions if confusion.split == split.name]
        if found and len(task.splits) > 1:
            table.add_heading(split.label)
        for confusion in found:
            (tn, fp), (fn, tp) = _count_cells(confusion.counts, confusion.proportions)
            ratios = [confusion.false_alarms_per_true_call]
            ratios += [confusion.false_alarms_at_deployment] * there
            chosen = [value for value in confusion.thresholds if value is not None]
            table.add(
                view.label(confusion.model),
                Cell(formats.thresholds(chosen), note=_rule(confusion)),
                *(tp, fp, fn, tn),
                *(formats.number(value, 2 if (value or 0) < 10 else 0) for value in ratios),
            )
    return [table]


def _cells(view: TaskView) -> str:
    return weights.CELLS.format(f"all {view.words.observations}")


def _count_cells(
    counts: list[list[int]], proportions: list[list[float]] | None
) -> list[list[Cell]]:
    return [
        [count_cell(n, proportions[i][k] if proportions else None) for k, n in enumerate(row)]
        for i, row in enumerate(counts)
    ]


def _rule(confusion: Confusion) -> str:
    return str(confusion.threshold_rule or confusion.rule)


def _matrix(view: TaskView, confusion: Confusion) -> Table:
    numbered = sum(map(len, confusion.classes)) > 60
    heads = [str(n + 1) for n in range(len(confusion.classes))] if numbered else confusion.classes
    table = Table(
        view.titled(f"confusion matrix of {view.name(confusion.model)}"),
        f"{_rule(confusion)} Rows are observed classes, and columns are predicted classes."
        + weights.caption(view, _cells(view)),
        ["Observed class", *heads],
    )
    cells = _count_cells(confusion.counts, confusion.proportions)
    for index, (name, row) in enumerate(zip(confusion.classes, cells, strict=True)):
        label = f"{index + 1}. {name}" if numbered else name
        table.add(label, *(replace(cell, strong=place == index) for place, cell in enumerate(row)))
    return table


def nri_table(view: TaskView) -> Table:
    metrics = [metric for metric in view.task.metrics if metric.paired]
    table = Table(
        view.titled("net reclassification improvement"),
        "The overall NRI is the sum of its event and non-event components, and is not a "
        "proportion. Miscalibration can inflate it." + weights.caption(view),
        ["Model", "Comparator", "Measure", f"Estimate ({view.level} CI)"],
        text_columns=3,
    )
    order = {metric.name: index for index, metric in enumerate(metrics)}
    for split in view.task.splits:
        found = [c for c in view.comparisons if c.split == split.name and c.metric in order]
        if found and len(view.task.splits) > 1:
            table.add_heading(split.label)
        for c in sorted(found, key=lambda c: (c.model, c.reference, order[c.metric])):
            if c.difference is not None:
                labels = view.label(c.model), view.label(c.reference), view.metric(c.metric).label
                table.add(*labels, value_cell(c))
    return table


def reclassification_tables(view: TaskView) -> list[Table]:
    split, tables = view.task.splits[0], []
    for found in [r for r in view.reclassifications if r.split == split.name][:MAX_MATRICES]:
        cuts = [formats.level(cut) for cut in found.cuts]
        names = [f"< {cuts[0]}", *(f"{a} to {b}" for a, b in pairwise(cuts)), f"≥ {cuts[-1]}"]
        new, old = view.name(found.model), view.name(found.reference)
        table = Table(
            view.titled(f"reclassification by {new} compared with {old}", split),
            f"Rows are the risk categories of {old}, and columns those of {new}. "
            "Reclassification in the correct direction is in bold."
            + weights.caption(view, weights.CELLS.format("the events, or of the non-events")),
            ["Predicted risk", *names],
        )
        for heading, sign, rows in (
            ("Events", 1, _count_cells(found.events, found.event_proportions)),
            ("Non-events", -1, _count_cells(found.nonevents, found.nonevent_proportions)),
        ):
            table.add_heading(heading)
            for before, row in enumerate(rows):
                cells = (replace(c, strong=sign * (k - before) > 0) for k, c in enumerate(row))
                table.add(names[before], *cells)
        tables += [table] * (len(names) <= MAX_CATEGORIES)
    return tables


def adjustment_tables(view: TaskView) -> list[Table]:
    tables = []
    for model in (model for model in view.task.models if model.adjusted_for):
        both, alone = adjusted_names(model.name)
        covariates = listing(map(view.words.term, model.adjusted_for), most=6)
        table = Table(
            view.titled(f"added value of {view.name(model.name)} over {covariates}"),
            "Regressions with and without the score were evaluated on data not used to fit them. "
            * any(view.gains(split.name, model.name) for split in view.task.splits)
            + ("Values are means over outcomes. " if view.task.tracks else _ONE_REGRESSION)
            + wording.describe_methods(view, view.task.metrics),
            ["Measure", "Covariates", "Covariates and score", "Difference"],
        )
        for split in view.task.splits:
            gains = view.gains(split.name, model.name)
            if gains and len(view.task.splits) > 1:
                table.add_heading(split.label)
            for gain in gains:
                keys = ((split.name, m, gain.metric, gain.aggregation, None) for m in (alone, both))
                cells = (value_cell(view.estimates.get(key)) for key in keys)
                table.add(view.metric(gain.metric).label, *cells, value_cell(gain))
            for metric in (metric for metric in view.task.metrics if metric.form == "adjusted"):
                if effect := view.estimates.get(
                    (split.name, model.name, metric.name, "pooled", None)
                ):
                    table.add(metric.label, "", value_cell(effect), "")
        tables += [table, *_adjusted_in_parts(view, model)]
    return tables


def _adjusted_in_parts(view: TaskView, model: ModelSummary) -> Iterator[Table]:
    """By subgroup, and for each of many outcomes. Effects are not averaged over outcomes."""
    effect = next(metric for metric in view.task.metrics if metric.form == "adjusted")
    both, outcomes = adjusted_names(model.name)[0], view.task.tracks
    gains: dict[tuple[str, str | None], Comparison] = {}
    for found in view.all_comparisons:
        if found.model == both and found.subgroup:
            gains.setdefault((found.split, found.subgroup), found)
    gained = view.metric(next(iter(gains.values())).metric).words if gains else view.primary.words
    parts: dict[str, list[tuple[str, str, str | None]]] = {
        "subgroup": [
            (f"{view.words.variable(part.label)}: {short_name(part, group)}", split.name, group)
            for split, part, groups in view.subgroups()
            for group in groups
        ],
        "outcome": [(n, view.task.splits[0].name, slice_name(outcome=n)) for n in outcomes],
    }
    for kind, rows in parts.items():
        averaged = bool(outcomes) and kind == "subgroup"
        shown = slice(0 if gains else 1, 2 - averaged)
        headings = [f"Difference in {gained}", effect.label]
        detail = (
            "It is averaged over outcomes."
            if averaged
            else f"The effect was estimated {'for' if outcomes else 'in'} each {kind}, per "
            f"standard deviation (SD) of the score{'' if outcomes else ' in that subgroup'}."
        )
        table = Table(
            view.titled(f"added value of {view.name(model.name)} by {kind}"),
            "The difference is between the regressions with and without the score. " * bool(gains)
            + detail,
            [kind.capitalize(), *headings[shown]],
            max_rows=MAX_OUTCOMES if kind == "outcome" else MAX_ROWS,
        )
        for name, split, group in rows:
            own = view.estimates.get((split, model.name, effect.name, "pooled", group))
            cells = [value_cell(gains.get((split, group))), value_cell(own)]
            table.add(name, *cells[shown])
        yield table
