"""The table of how many variants each score covers."""

from pathlib import PurePath

from evalspec.report.exhibits import Table, proportion_cell
from evalspec.report.tables.data import side_heading
from evalspec.report.view import TaskView, in_chunks
from evalspec.report.vocabulary import sentence_case

MAX_CLASSES = 5
_MATCHED_BY = {
    "variant": "chromosome, position and alleles",
    "substitution": "protein and amino acid substitution",
}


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
        headings = [f"{_heading(view, name)} (n\xa0=\xa0{sizes[name]:,})" for name in classes]
        table = Table(title, " ".join(caption), ["Score", *headings])
        for model in dict.fromkeys(found.model for found in task.coverage):
            cells = (proportion_cell(scored[model, name], sizes[name]) for name in classes)
            table.add(view.label(model), *cells)
        tables.append(table)
    return tables


def _heading(view: TaskView, name: str | None) -> str:
    if name is None:
        return "All"
    return side_heading(view, sentence_case(name)) if view.task.n_positive is not None else name
