"""Tables of the observations: their characteristics, scores, numbers analysed and clusters."""

import re
from collections.abc import Iterator
from math import floor, log10
from pathlib import PurePath

from evalspec.core.prose import count, the
from evalspec.report import formats, reruns, weights
from evalspec.report.analysed import analysed
from evalspec.report.exhibits import Cell, Table, count_cell, proportion_cell
from evalspec.report.view import TaskView, in_chunks
from evalspec.report.vocabulary import PATHOGENIC, Vocabulary, sentence_case
from evalspec.results.summaries import Characteristic

MAX_LETTERS = 72
MAX_GROUPS = 6
_SUPPRESSED = Cell(formats.NOTHING, note="Suppressed, because this would describe a small group.")
# The levels of a variable that needs only one row: absent, then present.
_INDICATORS = (["0", "1"], ["0.0", "1.0"], ["no", "yes"], ["false", "true"], ["n", "y"])
MAX_CLASSES = 5
_MATCHED_BY = {
    "variant": "chromosome, position and alleles",
    "substitution": "protein and amino acid substitution",
}


def characteristics_tables(view: TaskView) -> Iterator[Table]:
    """Table 1. Many centres continue in further tables."""
    found, words = view.task.characteristics, view.words
    sizes, rows = list(found.sides.values()), list(_characteristics(view))
    headings = [f"{side_heading(view, side)} (n\xa0=\xa0{n:,})" for side, n in found.sides.items()]
    title = (
        f"characteristics of the {words.observations}"
        + {
            None: "",
            "outcome": ", by outcome",
            "role": " in the training and test sets",
            "column": f", by {words.variable(found.column or '')}",
        }[found.grouped_by]
    )
    forms = {
        "median (interquartile range)": any(v.quartiles for v in found.variables),
        "number (percentage of the column)": any(v.levels or v.missing[0] for v in found.variables),
    }
    caption = f"Values are {' or '.join(f for f in forms if forms[f]) or 'counts'}."
    caption += weights.caption(view, weights.CHARACTERISTICS)
    if any(_indicator(variable) in ("1", "1.0") for variable in found.variables):
        caption += " For variables coded 0 or 1, the count is of those coded 1."
    if imputed := reruns.characteristics(view):
        caption += imputed
    elif rows and not any(variable.missing[0] for variable in found.variables):
        caption += " None of these variables had missing values."
    if found.n_unlisted:
        caption += f" The table omits {count(found.n_unlisted, 'further variable')}."
    for number, shown in enumerate(in_chunks(range(len(sizes)), MAX_GROUPS)):
        table = Table(
            view.titled(title + " (continued)" * bool(number)),
            caption,
            ["Characteristic", *(headings[side] for side in shown)],
        )
        for label, cells in rows:
            table.add(label, *(cells[side] for side in shown))
        widest = max((len(c.text + c.aside) for r in table.rows for c in r.cells[1:]), default=0)
        table.stacked = widest * len(shown) > MAX_LETTERS
        yield table


def side_heading(view: TaskView, side: str) -> str:
    found, event = view.task.characteristics, view.words.event
    if side in ("Positive", "Negative"):
        if event == Vocabulary.event:
            return "With the outcome" if side == "Positive" else "Without the outcome"
        if event == PATHOGENIC and not view.spec["data"]["outcome"].get("negative"):
            return "Pathogenic" if side == "Positive" else "Benign"
        if event.startswith("were "):
            return sentence_case("not " * (side == "Negative") + event.removeprefix("were "))
        return f"{sentence_case(event)}: {'yes' if side == 'Positive' else 'no'}"
    if found.grouped_by is None:
        # Results may hold one fold of a cross-validation, which the report numbers from 1.
        return re.sub(r"\d+$", lambda fold: str(int(fold[0]) + 1), side)
    value = side.removeprefix(f"{found.column or 'class'}=")
    # A number alone would not say what it counts.
    name = view.words.variable(found.column) if found.column else "Class"
    return f"{name} {value}" if value.isdigit() else value


def _characteristics(view: TaskView) -> Iterator[tuple[Cell, list[Cell]]]:
    found, words = view.task.characteristics, view.words
    sizes = list(found.sides.values())
    for variable in (v for v in found.variables if v.quartiles or v.levels is not None):
        label, levels = words.variable(variable.name), variable.levels or {}
        weighted = variable.proportions or {}
        if variable.name == "Outcome" and list(levels) == ["positive"]:
            yield (
                Cell(sentence_case(words.event.removeprefix("were "))),
                _counts(levels["positive"], sizes, weighted.get("positive")),
            )
        elif present := _indicator(variable):
            yield Cell(label), _counts(levels[present], sizes, weighted.get(present))
        elif variable.quartiles is not None:
            yield Cell(label), _quartiles(variable)
        elif variable.n_values is not None:
            others = [Cell("")] * (len(sizes) - 1)
            yield Cell(f"{label}, distinct values"), [Cell(f"{variable.n_values:,}"), *others]
        else:
            yield Cell(label), [_SUPPRESSED if variable.levels == {} else Cell("")] * len(sizes)
            for level, counts in levels.items():
                yield Cell(level, indented=True), _counts(counts, sizes, weighted.get(level))
        if variable.missing[0]:
            lacking = _counts(variable.missing, sizes, variable.missing_proportions)
            yield Cell("Missing", indented=True, faint=True), lacking


def _indicator(variable: Characteristic) -> str | None:
    """The level that means present, if the variable has just that and absent."""
    levels = list(variable.levels or ())
    return levels[1] if [level.casefold() for level in levels] in _INDICATORS else None


def _counts(counts: list[int], sizes: list[int], weighted: list[float] | None) -> list[Cell]:
    cells = map(count_cell, counts, weighted) if weighted else map(proportion_cell, counts, sizes)
    return [*cells, *[_SUPPRESSED] * (len(sizes) - len(counts))]


def _quartiles(variable: Characteristic) -> list[Cell]:
    sides = variable.quartiles or []
    numbers = [value for side in sides for value in side or () if not isinstance(value, str)]
    places = 0
    if not all(value.is_integer() for value in numbers):
        # Three digits, or two of the spread.
        scale = min(max(map(abs, numbers)) / 10, (max(numbers) - min(numbers)) or abs(numbers[0]))
        places = max(1 - floor(log10(scale)), 0)
    texts = (
        [v if isinstance(v, str) else formats.number(v, places) for v in side or ()]
        for side in sides
    )
    return [Cell(t[1], f"{t[0]} to {t[2]}") if t else _SUPPRESSED for t in texts]


def analysed_table(view: TaskView) -> Table:
    """Empty if every model was evaluated in every test observation."""
    task, noun = view.task, view.words.observations
    binary, found = task.n_positive is not None, analysed(view, task.splits[0])
    reasons = sorted({own.reason for own in found.values() if own.n_lost})
    covered = {own.model: own.n_scored for own in task.coverage if own.outcome_class is None}
    # The table of coverage may have said the same.
    if all(own.n == covered.get(model) for model, own in found.items() if own.n_lost):
        reasons = []
    table = Table(
        view.titled(f"{noun} analysed for each model", task.splits[0]),
        f"Counts are for {the(view.primary.words)}"
        f"{view.at_horizons[0].period([view.primary])}. Reason for not being analysed: "
        f"{''.join(reasons[-1:])}.",
        ["Model", "Analysed", "Not analysed"] + ["Events analysed", "Events not analysed"] * binary,
    )
    for model, own in found.items() if reasons else ():
        cells = [Cell(f"{own.n:,}"), proportion_cell(own.n_lost, own.n + own.n_lost)]
        if binary:
            events, lost = own.events or 0, own.events_lost
            cells.append(Cell(f"{events:,}"))
            cells.append(
                Cell(formats.NOTHING) if lost is None else proportion_cell(lost, lost + events)
            )
        table.add(view.label(model), *cells)
    return table


def axes_table(view: TaskView) -> Table:
    axes, heading = view.task.axes, view.words.heading
    roles = {axis.role for axis in axes}
    sentences = {
        f"{heading} in the same cluster are not independent.": "dependence" in roles,
        "A stratum is a population that is held out or reported separately.": "stratum" in roles,
        f"{heading} with a missing value were treated as unrelated to all others.": any(
            axis.n_missing for axis in axes
        ),
    }
    table = Table(
        view.titled(f"groupings of the {view.words.observations}"),
        " ".join(sentence for sentence, applies in sentences.items() if applies),
        ["Grouping", "Related when", "Role", "Groups", "Size of the largest", "Missing"],
        text_columns=3,
    )
    for axis in view.task.axes:
        name = Cell(axis.label, axis.column if axis.column != axis.label else "", axis.note)
        sizes: list[Cell | str] = [formats.NOTHING, formats.NOTHING]
        if axis.largest is not None:
            sizes = [f"{axis.n_groups:,}", proportion_cell(axis.largest, view.task.n)]
        role = "cluster" if axis.role == "dependence" else axis.role
        table.add(name, axis.meaning, role, *sizes, f"{axis.n_missing:,}")
    return table


def coverage_tables(view: TaskView) -> list[Table]:
    task, noun = view.task, view.words.observations
    sizes = {found.outcome_class: found.n for found in task.coverage}
    scored = {(found.model, found.outcome_class): found.n_scored for found in task.coverage}
    caption = [f"Values are the number (percentage) of the included {noun} that have a score."]
    for join in task.joins:
        if join.matched_by in _MATCHED_BY:
            unreadable = f"; {join.n_unreadable:,} had no position or no explicit alleles"
            unreadable *= bool(join.n_unreadable)
            caption.append(
                f"Matching by {_MATCHED_BY[join.matched_by]} found {join.n_matched:,} of the "
                f"{task.n:,} {noun} in {PurePath(join.file).name}{unreadable}."
            )
    tables = []
    for number, classes in enumerate(in_chunks(list(sizes), MAX_CLASSES)):
        title = view.titled("coverage of each score" + " (continued)" * bool(number))
        headings = [f"{_class_heading(view, name)} (n\xa0=\xa0{sizes[name]:,})" for name in classes]
        table = Table(title, " ".join(caption), ["Score", *headings])
        for model in dict.fromkeys(found.model for found in task.coverage):
            cells = (proportion_cell(scored[model, name], sizes[name]) for name in classes)
            table.add(view.label(model), *cells)
        tables.append(table)
    return tables


def _class_heading(view: TaskView, name: str | None) -> str:
    if name is None:
        return "All"
    return side_heading(view, sentence_case(name)) if view.task.n_positive is not None else name
