"""Tables whose rows are finished runs or tasks, and not cases with an outcome."""

from collections.abc import Mapping, Sequence

from evalspec.core.errors import Place, error
from evalspec.draft import vocabulary
from evalspec.draft.columns import Column, called, names
from evalspec.draft.text import Value, block, confirm, entries, entry, quoted

_MAX_TASKS = 2000


def refuse_pairs(columns: Sequence[Column], file: str) -> None:
    if called(columns, "i?id1") and called(columns, "i?id2"):
        raise error(
            "each row is a pair of people, so there is no outcome to evaluate. Draft a spec from "
            "the table of people, and add this file to its `axes`: "
            "relatives: {kind: kinship, column: COLUMN, pairs: FILE}.",
            place=Place(file),
        )


def experiment_lines(columns: Sequence[Column], file_keys: Mapping[str, Value]) -> list[str]:
    """Empty for a table of cases."""
    if called(columns, vocabulary.OUTCOME) and not called(columns, "seed"):
        return []
    keys = _long_table(columns) or _wide_table(columns)
    return block("experiments", block("results", [*entries(file_keys), *keys] if keys else []))


def _long_table(columns: Sequence[Column]) -> list[str]:
    numeric = [column for column in columns if column.has_fractions]
    model, task, seed = (
        called(columns, name) for name in (vocabulary.MODEL, vocabulary.TASK, "seed")
    )
    response = called(numeric, vocabulary.METRIC)
    if not (response and (model or seed)):
        return []
    settings = [
        column
        for column in columns
        if 1 < column.n_values < column.n_given and column is not seed
        if not (column.is_called(vocabulary.METRIC) or column.mentions(vocabulary.BOOKKEEPING))
    ]
    keys: dict[str, Value]
    if model and task:
        keys = {"kind": "benchmark", "task": task.name, "model": model.name}
    elif model and model.n_values == model.n_given:
        raise error(
            "each row summarises one model, so the uncertainty of the ranking cannot be "
            "estimated. Give a table with a result for each model on each task, or a table of "
            "predictions for each observation.",
            place=Place(model.cells.table.name),
        )
    elif model and (
        size := called([c for c in settings if c.numbers is not None], vocabulary.SIZE)
    ):
        keys = {"kind": "learning_curve", "size": size.name, "model": model.name}
    elif all(column.n_values == 2 for column in settings):
        keys = {"kind": "factorial", "factors": names(settings)}
    else:
        keys = {"kind": "sensitivity", "parameters": names(settings)}
    keys |= {"seed": seed.name} if seed and keys["kind"] != "benchmark" else {}
    return [
        *entries(keys),
        *confirm("is this the performance metric, and is `better` its direction?"),
        *entry("response", response.name),
        *entry("direction", "lower" if response.mentions(vocabulary.LOSS) else "higher"),
    ]


def _wide_table(columns: Sequence[Column]) -> list[str]:
    task = called(columns, vocabulary.TASK)
    models = [column for column in columns if column.has_fractions]
    if not task or len(models) < 2 or not task.n_values == len(task.cells) <= _MAX_TASKS:
        return []
    others = [column for column in columns if column is not task and column not in models]
    groups = names(c for c in others if c.numbers is None and 1 < c.n_values < c.n_given)
    nested = f"To weight groups of tasks equally, add `average` with some of {quoted(groups)}."
    by_exception = others and len(columns) == len(task.cells.table.header)
    return [
        "kind: benchmark",
        *entry("task", task.name),
        *confirm(
            f"{len(models):,} columns are taken to be models' results. {nested * bool(groups)}"
        ),
        *(entry("ignore", names(others)) if by_exception else entry("models", names(models))),
        *confirm("write `lower` if the results are errors or losses."),
        "direction: higher",
    ]
