"""Everything that can be checked without reading a row."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from evalspec.data.tables import existing_file, is_file
from evalspec.errors import Problems
from evalspec.models.predictions import open_predictions
from evalspec.plan.headers import Columns, find_columns
from evalspec.plan.lint import lint_design
from evalspec.plan.resolve import resolve
from evalspec.results.records import Caution
from evalspec.spec.document import Document, SpecInput
from evalspec.spec.models import PredictionsModel

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Validated:
    document: Document
    columns: dict[str, Columns]
    warnings: list[Caution]
    # Files of predictions that do not exist yet: they are made from the spec's own folds.
    awaited: dict[tuple[str, str], str]


def validate(
    spec: SpecInput,
    frame: "pd.DataFrame | None" = None,
    *,
    splits_only: bool = False,
    await_predictions: bool = False,
) -> Validated:
    document = resolve(spec, splits_only)
    folder, columns, awaited = document.source.folder, {}, {}
    for name, task in document.tasks.items():
        problems = Problems()
        if found := find_columns(task, folder, frame, splits_only, problems):
            columns[name] = found
        for axis_name, axis in task.axes.items():
            for at, file in axis.files.items():
                with problems.gather():
                    existing_file(folder, file.path, ("axes", axis_name, *at))
        for entry, model in ({} if splits_only else task.entries).items():
            if isinstance(model, PredictionsModel):
                if await_predictions and not is_file(folder / model.path):
                    awaited[name, entry] = model.path
                    continue
                with problems.gather():
                    open_predictions(task, entry, model, folder)
        document.add(name, problems)
    document.raise_any()
    warnings = [] if splits_only else lint_design(document)
    warnings += [
        Caution(task=task, message=f"{path} does not exist yet, and `run` will need it.")
        for (task, _), path in awaited.items()
    ]
    return Validated(document, columns, warnings, awaited)
