"""Everything that can be checked without reading a row."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

from evalspec.core.errors import EvalspecError, Key, Problem, Problems
from evalspec.core.prose import quote
from evalspec.data.tables import any_file, existing_file, is_file, matching_files
from evalspec.models.predictions import open_predictions
from evalspec.plan.claims import check_claimed_outcomes
from evalspec.plan.experiments import FeatureGroups, check_experiments
from evalspec.plan.family import compared_pairs, declared_tests
from evalspec.plan.headers import Columns, find_columns
from evalspec.plan.lint import lint_design
from evalspec.plan.resolve import resolve
from evalspec.plan.subgroups import region_of
from evalspec.results.records import StudyWarning
from evalspec.spec.document import Document, SpecInput, downloads
from evalspec.spec.fitted import ProbeModel, PwmModel, PythonModel
from evalspec.spec.models import Model, PredictionsModel
from evalspec.spec.report import BY_OUTCOME
from evalspec.spec.source import Source

if TYPE_CHECKING:
    import pandas as pd

MAX_TESTS = 2_000_000


@dataclass(frozen=True)
class Validated:
    document: Document
    columns: dict[str, Columns]
    warnings: list[StudyWarning]
    # Files of predictions that do not exist yet: they are made from the spec's own folds.
    awaited: dict[tuple[str, str], str]
    estimators: Mapping[str, Any]
    feature_groups: FeatureGroups


def validate(
    spec: SpecInput | Source,
    frame: "pd.DataFrame | None" = None,
    *,
    splits_only: bool = False,
    await_predictions: bool = False,
    allow_code: bool = False,
    estimators: Mapping[str, Any] | None = None,
) -> Validated:
    document = resolve(spec, splits_only, allow_code, estimators or ())
    if not (splits_only or document.problems):
        _limit_tests(document)
    folder, columns, awaited = document.source.folder, {}, {}
    if unfetched := [file for file in downloads(document) if not is_file(folder / file.path)]:
        command = f"evalspec fetch {spec if isinstance(spec, str | PathLike) else 'SPEC'}"
        for lacking in {file.path: file for file in unfetched}.values():
            message = f"there is no file {quote(lacking.path)} yet. `{command}` downloads it."
            document.add(lacking.task, [Problem(message, (*lacking.key, "path"))])
        document.raise_any()
    for name, task in document.tasks.items():
        problems = Problems()
        if found := find_columns(task, folder, frame, splits_only, problems):
            columns[name] = found
        for axis_name, axis in task.axes.items():
            for at, file in axis.files.items():
                with problems.gather():
                    existing_file(folder, file.path, ("axes", axis_name, *at))
        for index, part in enumerate(() if splits_only else task.subgroups):
            if part.overlap:
                with problems.gather():
                    region_of(task, part, ("subgroups", index))
                with problems.gather():
                    existing_file(folder, part.overlap.path, ("subgroups", index, "overlap"))
        for index, choice in enumerate(() if splits_only else task.metrics):
            if choice.file:
                with problems.gather():
                    existing_file(folder, choice.file, ("metrics", index, "function"))
        for entry, model in ({} if splits_only else task.entries).items():
            for index, file in enumerate(model.trained_on):
                with problems.gather():
                    at = (*task.key_of(entry), "trained_on", index)
                    for path in matching_files(folder, file.path, file, at):
                        existing_file(folder, path, at)
            files = _files_of(model)
            absent = [path for path in files.values() if not any_file(folder, path)]
            if await_predictions and absent and model.kind in ("predictions", "probe"):
                awaited[name, entry] = absent[0]
                continue
            if isinstance(model, PredictionsModel):
                with problems.gather():
                    open_predictions(
                        task, entry, model, folder, list(found.outcome_columns if found else ())
                    )
            else:
                for key, path in files.items():
                    with problems.gather():
                        if absent or key != "embeddings":
                            existing_file(folder, path, (*task.key_of(entry), key))
        document.add(name, problems)
    if not splits_only:
        _add_described_columns(document, columns)
        check_claimed_outcomes(
            document, {name: found.outcome_columns for name, found in columns.items()}
        )
    groups = {} if splits_only else check_experiments(document, columns)
    if splits_only and not document.tasks and not document.problems:
        document.add(
            "", [Problem("this spec has no `data` block, so there is nothing to split. Add one.")]
        )
    document.raise_any()
    warnings = [] if splits_only else lint_design(document)
    warnings += [
        StudyWarning(task=task, message=f"{path} does not exist yet, and `run` will need it.")
        for (task, _), path in awaited.items()
    ]
    return Validated(document, columns, warnings, awaited, estimators or {}, groups)


def _add_described_columns(document: Document, columns: Mapping[str, Columns]) -> None:
    """Each task reads those columns of Table 1 that it has, and some task must have each."""
    report = document.study.report
    wanted: dict[Key, str] = {("report", "variables", c): c for c in report.variables or ()}
    if report.table_by and report.table_by != BY_OUTCOME:
        wanted["report", "table_by"] = report.table_by
    problems = Problems()
    for key, column in wanted.items() if len(columns) == len(document.tasks) > 0 else ():
        with problems.gather():
            holders = [own for own in columns.values() if own.sources.find(column, key)]
            for own in holders or columns.values():
                own.sources.require(column, key)
                own.needed.append(column)
    document.add("", problems)


def _limit_tests(document: Document) -> None:
    """Counts the tests without listing them."""
    total = 0
    for name, task in document.tasks.items():
        one_pair = task.comparisons.model_copy(update={"pairs": [["", ""]]})
        each = len(declared_tests(task.model_copy(update={"comparisons": one_pair})))
        if (total := total + max(each, 1) * len(compared_pairs(task))) > MAX_TESTS:
            message = (
                f"the study has over {MAX_TESTS:,} tests. Compare the models with baselines only, "
                "or list fewer `pairs`."
            )
            raise EvalspecError([document.locate(Problem(message, ("comparisons",)), name)])


def _files_of(model: Model) -> dict[str, str]:
    match model:
        case PredictionsModel():
            return {"path": model.path}
        case ProbeModel():
            return {"embeddings": model.embeddings.path}
        case PwmModel() if model.path:
            return {"path": model.path.path}
        case PythonModel() if model.factory:
            return {"factory": model.factory.rpartition(":")[0]}
    return {}
