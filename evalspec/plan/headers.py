"""Finds every column that a task names, and checks it against the headers. No row is read."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from evalspec.core.errors import EvalspecError, Key, Problem, Problems, error
from evalspec.core.prose import count, quote, suggest
from evalspec.data.identifiers import canonical_name
from evalspec.data.names import by_wildcard, loose, matching
from evalspec.data.sources import Address, Sources, open_sources
from evalspec.data.stacked import ORIGINS
from evalspec.outcomes import supports
from evalspec.spec.data import BOOKKEEPING_COLUMNS, Outcome
from evalspec.spec.files import ColumnName
from evalspec.spec.fitted import Built, KmerModel, OnFeatures, PwmModel, Spline
from evalspec.spec.models import ColumnModel, EquationModel
from evalspec.spec.study import Task

if TYPE_CHECKING:
    import pandas as pd

MAX_OUTCOMES = 10_000


@dataclass
class Columns:
    """A task's tables, all the columns to read from them, and those of each model."""

    sources: Sources
    # What the folds depend on comes first: see `load_dataset`.
    needed: list[ColumnName] = field(default_factory=list)
    outcome_columns: dict[str, str] = field(default_factory=dict)
    features: dict[str, list[str]] = field(default_factory=dict)
    covariates: dict[str, list[str]] = field(default_factory=dict)
    class_columns: dict[str, dict[str, str]] = field(default_factory=dict)
    # By the place of their entry under `leakage`.
    suspects: dict[Key, list[str]] = field(default_factory=dict)


def find_columns(
    task: Task, folder: Path, frame: "pd.DataFrame | None", splits_only: bool, problems: Problems
) -> Columns | None:
    uses, inputs = data_columns(task), model_columns(task)
    bare_axes = [(axis, key) for axis, key in task.axis_uses() if axis not in task.axes]
    expected = [*uses.values(), *inputs.values(), *(axis for axis, _ in bare_axes)]
    expected += [pattern for _, patterns in _feature_lists(task) for pattern in patterns.values()]
    try:
        sources = open_sources(task.data, folder, [str(name) for name in expected], frame)
    except EvalspecError as refused:
        problems += refused.problems
        return None

    found, before = Columns(sources), len(problems)
    for key, column in uses.items():
        with problems.gather():
            # A join's key comes from the tables before it.
            sources.require(column, key, int(key[2]) + 1 if key[:2] == ("data", "join") else None)
    with problems.gather():
        taken = [given for given in patterns_by_class(task).values() if isinstance(given, str)]
        found.outcome_columns = find_outcomes(task.data.outcome, sources, taken)
    found.needed += [*uses.values(), *found.outcome_columns.values()]
    for axis, key in bare_axes:
        if key[0] == "splits" or not splits_only:
            found.needed.append(axis)
            with problems.gather():
                _require_axis(task, sources, axis, key, problems)
    if not splits_only:
        _add_models(task, found, inputs, problems)
    # A refused join may be where a missing column was.
    problems[before:] = [
        replace(p, relies_on=p.relies_on or ("data", "join")) for p in problems[before:]
    ]
    return found


def _add_models(
    task: Task, found: Columns, inputs: dict[Key, ColumnName], problems: Problems
) -> None:
    sources = found.sources
    for name, given in patterns_by_class(task).items():
        key = (*task.key_of(name), "column")
        with problems.gather():
            offered = given if isinstance(given, dict) else by_wildcard(given, sources.header)
            if not offered:
                raise error(f"no column matches {quote(given)}. Check the header.", key)
            found.class_columns[name] = (
                scores_by_outcome(offered, found.outcome_columns, key)
                or scores_by_horizon(offered, task.data.outcome, key)
                or offered
            )
            inputs |= {(*key, label): column for label, column in found.class_columns[name].items()}
    outcome = [column for column in (task.data.outcome.column, task.data.outcome.time) if column]
    outcomes = {_address(sources, column) for column in outcome or found.outcome_columns.values()}
    for key, column in inputs.items():
        with problems.gather():
            if sources.require(column, key) in outcomes and key[0] != "subgroups":
                raise error(
                    "this column is the outcome, so it cannot also be used here. Name another "
                    "column.",
                    key,
                )
    found.needed += inputs.values()
    for (name, block), patterns in _feature_lists(task):
        columns = _features(
            task, (*task.key_of(name), block), patterns, sources, outcomes, problems
        )
        (found.covariates if block == "adjust" else found.features)[name] = columns
        found.needed += columns
    for number, entry in enumerate(task.leakage):
        key, patterns = ("leakage", number), dict(enumerate(entry.predictors))
        if patterns:
            columns = _features(task, (*key, "features"), patterns, sources, outcomes, problems)
            found.suspects[key] = columns
            found.needed += columns


def _feature_lists(task: Task) -> Iterator[tuple[tuple[str, str], dict[int, str]]]:
    for name, model in task.entries.items():
        if isinstance(model, OnFeatures):
            plain = (f.column if isinstance(f, Spline) else f for f in model.features)
            yield (name, "features"), {i: f for i, f in enumerate(plain) if isinstance(f, str)}
        if isinstance(model, EquationModel):
            yield (name, "linear_predictor"), dict(enumerate(model.tree.columns))
        if model.adjust:
            yield (name, "adjust"), dict(enumerate(model.adjust))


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
    task: Task,
    at: Key,
    patterns: dict[int, str],
    sources: Sources,
    outcomes: set[Address | None],
    problems: Problems,
) -> list[str]:
    """A pattern never takes an outcome, the id, the weight or a given split, which would leak."""
    data = task.data
    leaky = [*data.id, *(split.given for split in task.splits.values() if split.given)]
    leaky += [data.weight] if data.weight else []
    leaky += [data.imputation, *BOOKKEEPING_COLUMNS] if data.imputation else ()
    leaky += ORIGINS if sources.n_stacked else ()
    leaky += [
        extract.column
        for name, extract in data.extract.items()
        if name in (data.outcome.column, data.outcome.time)
    ]
    barred = outcomes | {_address(sources, column) for column in leaky}
    chosen: dict[Address, str] = {}
    in_equation = at[-1] == "linear_predictor"
    for index, feature in patterns.items():
        key = at if in_equation else (*at, index)
        with problems.gather():
            if in_equation or not sources.is_pattern(feature, key):
                address = sources.require(feature, key)
                if address in outcomes:
                    raise error(
                        "this column is the outcome, so it cannot be a predictor. Remove it from "
                        "the list.",
                        key,
                    )
                chosen.setdefault(address, feature)
                continue
            found = {sources.require(c, key): c for c in sorted(matching(feature, sources.header))}
            if not found.keys() - barred:
                message = f"no column matches {quote(feature)}. Check it against the header."
                raise error(message, key)
            chosen |= {address: c for address, c in found.items() if address not in barred}
    return list(chosen.values())


def data_columns(task: Task) -> dict[Key, ColumnName]:
    """Those that the rows and the folds depend on."""
    data = task.data
    uses: dict[Key, ColumnName] = {}
    if data.outcome.column:
        uses["data", "outcome", "column"] = data.outcome.column
    if data.outcome.time:
        uses["data", "outcome", "time"] = data.outcome.time
    if data.outcome.start:
        uses["data", "outcome", "start"] = data.outcome.start
    if data.weight:
        uses["data", "weight"] = data.weight
    uses |= {("data", "id", index): name for index, name in enumerate(data.id)}
    if data.imputation:
        uses["data", "imputation"] = data.imputation
    uses |= {("data", "where", name): name for name in data.where}
    for number, join in enumerate(data.join):
        uses |= {("data", "join", number, "key", i): name for i, name in enumerate(join.key_names)}
    for name, axis in task.axes.items():
        uses |= {("axes", name, key): column for key, column in axis.columns.items()}
    for name, split in task.splits.items():
        for side, part in split.parts.items():
            uses |= {("splits", name, side, c): c for c in (part if isinstance(part, dict) else ())}
        for index, column in enumerate(split.stratify):
            uses["splits", name, "stratify", index] = task.column_of(column)
    return uses | {("splits", name, "given"): s.given for name, s in task.splits.items() if s.given}


def model_columns(task: Task) -> dict[Key, ColumnName]:
    """Those that only the evaluation needs."""
    uses: dict[Key, ColumnName] = {}
    by_class = patterns_by_class(task)
    for name, model in task.entries.items():
        key = task.key_of(name)
        if isinstance(model, ColumnModel | KmerModel | PwmModel) and name not in by_class:
            if isinstance(model.column, list):
                uses |= {(*key, "column", index): c for index, c in enumerate(model.column)}
            elif not isinstance(model.column, dict):
                uses[*key, "column"] = model.column
        for index, feature in enumerate(model.features if isinstance(model, OnFeatures) else ()):
            if isinstance(feature, Built) and not isinstance(feature, Spline):
                uses[*key, "features", index, feature.form] = feature.column
    for index, part in enumerate(task.subgroups):
        if part.column and part.column not in task.axes:
            uses["subgroups", index, "column"] = part.column
    for index, name in enumerate(task.data.categorical or ()):
        uses["data", "categorical", index] = name
    if flag := task.data.outcome.informed_flag:
        uses["data", "outcome", "informed_flag"] = flag
    for number, entry in enumerate(task.leakage):
        uses |= {("leakage", number, *at): c for at, c in entry.needed_columns(task).items()}
    return uses


def patterns_by_class(task: Task) -> dict[str, str | dict[str, str]]:
    """The models that have a column for each class or outcome."""
    outcome, found = task.data.outcome, dict[str, str | dict[str, str]]()
    for name, model in task.entries.items():
        if isinstance(model, ColumnModel):
            several = (
                outcome.columns
                or outcome.horizon
                or not (supports(outcome.kind, "one_score") or model.output == "label")
            )
            if isinstance(model.column, dict) or (
                several and isinstance(model.column, str) and "*" in model.column
            ):
                found[name] = model.column
    return found


def find_outcomes(outcome: Outcome, sources: Sources, taken: list[str]) -> dict[str, str]:
    """Each outcome's column, by its name. `taken` are the patterns of the models' own columns."""
    key, outcomes = ("data", "outcome", "columns"), {}
    scores = {
        column for pattern in taken for column in by_wildcard(pattern, sources.header).values()
    }
    for index, pattern in enumerate(outcome.columns):
        if not sources.is_pattern(pattern, (*key, index)):
            sources.require(pattern, (*key, index))
            outcomes[pattern] = pattern
            continue
        named = (
            by_wildcard(pattern, sources.header)
            if len(outcome.columns) == pattern.count("*") == 1
            else {}
        )
        found = named or {column: column for column in matching(pattern, sources.header)}
        if not (found := {name: column for name, column in found.items() if column not in scores}):
            raise error(f"no column matches {quote(pattern)}. Check the header.", (*key, index))
        outcomes |= found
    if len(outcomes) > MAX_OUTCOMES:
        raise error(
            f"these are {len(outcomes):,} outcomes, and {MAX_OUTCOMES:,} is the limit. List fewer.",
            key,
        )
    return outcomes


def scores_by_horizon(offered: dict[str, str], outcome: Outcome, key: Key) -> dict[str, str]:
    known = {canonical_name(name): column for name, column in offered.items()}
    for name in outcome.horizon_names:
        if canonical_name(name) not in known:
            example = ", ".join(f"{horizon}: COLUMN" for horizon in outcome.horizon_names)
            message = f"there is no column for the horizon {name}."
            raise error(f"{message} Give one for each: `column: {{{example}}}`.", key)
    return {name: known[canonical_name(name)] for name in outcome.horizon_names}


def scores_by_outcome(
    offered: dict[str, str], outcomes: dict[str, str], key: Key
) -> dict[str, str]:
    """A score's column may be known by the outcome's name, or by that of its whole column."""
    known = {loose(name): column for name, column in offered.items()}
    found = {
        name: known.get(loose(name)) or known.get(loose(own)) for name, own in outcomes.items()
    }
    if absent := [name for name, column in found.items() if column is None]:
        message = f"there are no scores for {count(len(absent), 'outcome')}, such as "
        own = loose(outcomes[absent[0]])
        alike = [column for name, column in known.items() if own.endswith(name)]
        guess = quote(alike[0]) if len(alike) == 1 else "COLUMN"
        example = f"{{{quote(absent[0])}: {guess}, ...}}" if len(outcomes) > 1 else guess
        remedy = f"Give a column for each, by name if necessary: `column: {example}`."
        raise error(f"{message}{quote(absent[0])}. {remedy}", key)
    return {name: str(column) for name, column in found.items()}
