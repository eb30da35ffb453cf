"""Every column that a task names outright, by its place in the spec."""

from evalspec.errors import Key
from evalspec.outcomes import supports
from evalspec.spec.files import ColumnName
from evalspec.spec.fitted import Built, KmerModel, OnFeatures, PwmModel
from evalspec.spec.models import ColumnModel
from evalspec.spec.study import Task


def data_columns(task: Task) -> dict[Key, ColumnName]:
    """Those that the rows and the folds depend on."""
    data = task.data
    uses: dict[Key, ColumnName] = {}
    if data.outcome.column:
        uses["data", "outcome", "column"] = data.outcome.column
    uses |= {("data", "id", index): name for index, name in enumerate(data.id)}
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
            if isinstance(feature, Built):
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
            several = outcome.columns or not (
                supports(outcome.kind, "one_score") or model.output == "label"
            )
            if isinstance(model.column, dict) or (
                several and isinstance(model.column, str) and "*" in model.column
            ):
                found[name] = model.column
    return found
