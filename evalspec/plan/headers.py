"""Checks every column that a task names against its tables' headers. No row is read."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from evalspec.data.names import by_wildcard, matching
from evalspec.data.sources import Address, Sources, open_sources
from evalspec.data.stacked import ORIGINS
from evalspec.errors import EvalspecError, Key, Problem, Problems, error
from evalspec.prose import quote, suggest
from evalspec.spec.files import ColumnName
from evalspec.spec.leakage import Duplicates
from evalspec.spec.models import ColumnModel, EstimatorModel
from evalspec.spec.study import Task

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Columns:
    """A task's tables, all the columns to read from them, and those of each model."""

    sources: Sources
    needed: list[ColumnName]
    features: dict[str, list[str]]
    covariates: dict[str, list[str]]
    class_columns: dict[str, dict[str, str]]


def find_columns(
    task: Task, folder: Path, frame: "pd.DataFrame | None", splits_only: bool, problems: Problems
) -> Columns | None:
    uses = _data_columns(task)
    scores: dict[Key, ColumnName] = {}
    by_class: dict[str, str | dict[str, str]] = {}
    for name, model in task.entries.items():
        if isinstance(model, ColumnModel):
            several = task.data.outcome.kind == "multiclass" and model.output != "label"
            if isinstance(model.column, dict) or (several and "*" in str(model.column)):
                by_class[name] = (
                    model.column if isinstance(model.column, dict) else str(model.column)
                )
            else:
                scores[(*task.key_of(name), "column")] = model.column
    adjusted = {name: model.adjust for name, model in task.entries.items() if model.adjust}
    strata: dict[Key, ColumnName] = {
        ("subgroups", index, "column"): part.column
        for index, part in enumerate(task.subgroups)
        if part.column and part.column not in task.axes
    }
    estimators = {n: m for n, m in task.entries.items() if isinstance(m, EstimatorModel)}
    bare_axes = [(axis, key) for axis, key in task.axis_uses() if axis not in task.axes]
    expected = [*uses.values(), *scores.values(), *(axis for axis, _ in bare_axes)]
    expected += [feature for model in estimators.values() for feature in model.features]
    try:
        sources = open_sources(task.data, folder, [str(name) for name in expected], frame)
    except EvalspecError as refused:
        problems += refused.problems
        return None
    if splits_only:
        scores, estimators, by_class, adjusted, strata = {}, {}, {}, {}, {}
        bare_axes = [(axis, key) for axis, key in bare_axes if key[0] == "splits"]

    before, class_columns = len(problems), {}
    for name, given in by_class.items():
        key = (*task.key_of(name), "column")
        class_columns[name] = (
            given if isinstance(given, dict) else by_wildcard(given, sources.header)
        )
        scores |= {(*key, label): column for label, column in class_columns[name].items()}
        if not class_columns[name]:
            problems.append(Problem(f"no column matches {quote(given)}. Check the header.", key))
    for key, column in (uses | scores | strata).items():
        with problems.gather():
            # A join's key comes from the tables before it.
            sources.require(column, key, int(key[2]) + 1 if key[:2] == ("data", "join") else None)
    for axis, key in bare_axes:
        with problems.gather():
            _require_axis(task, sources, axis, key, problems)
    outcome = _address(sources, task.data.outcome.column)
    for key, column in scores.items():
        if outcome and _address(sources, column) == outcome:
            problems.append(Problem("this is the outcome itself. Name the scores' column.", key))
    features = {
        name: _features(task, (*task.key_of(name), "features"), m.features, sources, problems)
        for name, m in estimators.items()
    }
    covariates = {
        name: _features(task, (*task.key_of(name), "adjust"), names, sources, problems)
        for name, names in adjusted.items()
    }
    # A refused join may be where a missing column was.
    problems[before:] = [
        replace(p, relies_on=p.relies_on or ("data", "join")) for p in problems[before:]
    ]

    # What the folds depend on comes first: see `load_dataset`.
    needed = [*uses.values(), *(axis for axis, _ in bare_axes), *scores.values()]
    needed += [c for names in (*features.values(), *covariates.values()) for c in names]
    return Columns(sources, [*needed, *strata.values()], features, covariates, class_columns)


def _data_columns(task: Task) -> dict[Key, ColumnName]:
    data = task.data
    uses: dict[Key, ColumnName] = {("data", "outcome", "column"): data.outcome.column}
    uses |= {("data", "id", index): name for index, name in enumerate(data.id)}
    uses |= {("data", "where", name): name for name in data.where}
    for number, join in enumerate(data.join):
        uses |= {("data", "join", number, "key", i): name for i, name in enumerate(join.key)}
    for name, axis in task.axes.items():
        uses |= {("axes", name, key): column for key, column in axis.columns.items()}
    for name, split in task.splits.items():
        for side, part in split.parts.items():
            uses |= {("splits", name, side, c): c for c in (part if isinstance(part, dict) else ())}
        for index, column in enumerate(split.stratify):
            uses["splits", name, "stratify", index] = task.column_of(column)
    for number, entry in enumerate(task.leakage):
        columns = entry.column if isinstance(entry, Duplicates) else []
        uses |= {("leakage", number, "column", index): c for index, c in enumerate(columns)}
    uses |= {("splits", name, "given"): s.given for name, s in task.splits.items() if s.given}
    return uses


def _require_axis(task: Task, sources: Sources, axis: str, key: Key, problems: Problems) -> None:
    if sources.find(axis, key) is None:
        remedy = suggest(axis, [*task.axes, *sources.header])
        message = f"there is no axis or column {quote(axis)}. {remedy}"
        problems.append(Problem(message, key, relies_on=("axes", axis)))


def _address(sources: Sources, column: ColumnName) -> Address | None:
    """For a column whose faults are reported elsewhere."""
    try:
        return sources.find(column)
    except EvalspecError:
        return None


def _features(
    task: Task, at: Key, patterns: list[str], sources: Sources, problems: Problems
) -> list[str]:
    """A pattern never takes the outcome, the id or a given split, which would leak."""
    given = [split.given for split in task.splits.values() if split.given]
    outcome = _address(sources, task.data.outcome.column)
    given += ORIGINS if task.data.stacked else ()
    given += [e.column for name, e in task.data.extract.items() if name == task.data.outcome.column]
    barred = {outcome, *(_address(sources, column) for column in (*task.data.id, *given))}
    chosen: dict[Address, str] = {}
    for index, feature in enumerate(patterns):
        key = (*at, index)
        with problems.gather():
            if sources.find(feature, key) or not set(feature) & set("*?["):
                address = sources.require(feature, key)
                if address == outcome:
                    raise error("this is the outcome itself. Remove it from the features.", key)
                chosen.setdefault(address, feature)
                continue
            found = {sources.require(c, key): c for c in sorted(matching(feature, sources.header))}
            if not found.keys() - barred:
                message = f"no column matches {quote(feature)}. Check it against the header."
                raise error(message, key)
            chosen |= {address: c for address, c in found.items() if address not in barred}
    return list(chosen.values())
