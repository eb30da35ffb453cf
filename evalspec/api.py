"""The Python interface."""

import warnings
from collections.abc import Mapping, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from evalspec.analyses.arrays import estimate_arrays
from evalspec.analyses.row_files import RowFiles
from evalspec.cache import Cache
from evalspec.crossvalidation import Splitter, make_splitter
from evalspec.data.frame import ArrowTable, as_pandas
from evalspec.errors import error
from evalspec.output import write_results
from evalspec.pipeline import execute
from evalspec.plan.validate import validate
from evalspec.report.page import render_notebook
from evalspec.results.claims import Claim
from evalspec.results.experiments import Effect
from evalspec.results.folder import read_results
from evalspec.results.records import Comparison, Estimate, Finding, Gap, Records
from evalspec.results.summaries import Record
from evalspec.spec.document import SpecInput
from evalspec.threads import Executor, available_cores
from evalspec.workers import connect


class Results:
    """What a run found. `records` is the content of `results.json`."""

    def __init__(
        self, records: Records, row_files: Sequence[RowFiles] = (), spec_folder: Path | None = None
    ) -> None:
        self.records = records
        self._row_files, self._spec_folder = row_files, spec_folder

    @property
    def estimates(self) -> pd.DataFrame:
        return _frame(Estimate, self.records.estimates)

    @property
    def comparisons(self) -> pd.DataFrame:
        return _frame(Comparison, self.records.comparisons)

    @property
    def findings(self) -> pd.DataFrame:
        return _frame(Finding, self.records.findings)

    @property
    def gaps(self) -> pd.DataFrame:
        """Each subgroup's value less that of all test rows."""
        return _frame(Gap, self.records.gaps)

    @property
    def claims(self) -> pd.DataFrame:
        return _frame(Claim, self.records.claims)

    @property
    def effects(self) -> pd.DataFrame:
        """The terms of each experiment."""
        return _frame(Effect, self.records.effects)

    @property
    def warnings(self) -> list[str]:
        return self.records.warning_lines()

    def write(self, folder: str | PathLike[str], *, pdf: bool = True, docx: bool = False) -> None:
        """Write the results, the report, and for a fresh run the folds and predictions.

        With `docx`, the report is also written for Word, with its figures as 300 dpi PNG files.
        """
        if no_pdf := write_results(
            self.records, self._row_files, Path(folder), pdf, self._spec_folder, docx
        ):
            warnings.warn(no_pdf, stacklevel=2)

    def _repr_html_(self) -> str:
        return render_notebook(self.records)

    def __repr__(self) -> str:
        found = self.records
        sizes = f"{len(found.estimates)} estimates, {len(found.comparisons)} comparisons"
        return f"<evalspec.Results {found.title!r}: {sizes}>"


def run(
    spec: SpecInput,
    *,
    data: pd.DataFrame | ArrowTable | None = None,
    models: Mapping[str, Any] | None = None,
    allow_code: bool = False,
    jobs: int | None = None,
    cache: bool = True,
    scheduler: str | None = None,
) -> Results:
    """Evaluate a spec, given as a path or a dict.

    `data` takes the place of `data.path`, and `models` holds estimators for the entries it names.
    `scheduler` is the address of a Dask cluster to work on.
    """
    if models is not None and not isinstance(models, Mapping):
        raise error('`models` maps names to estimators. Write {"name": estimator}.')
    threads = _threads(jobs)
    validated = validate(spec, _checked(data), allow_code=allow_code, estimators=models)
    with connect(scheduler) as cluster:
        executor = Executor(threads, cache=Cache() if cache else None, cluster=cluster)
        return Results(*execute(validated, executor), validated.document.source.folder.resolve())


def splitter(
    spec: SpecInput,
    split: str | None = None,
    *,
    task: str | None = None,
    data: pd.DataFrame | ArrowTable | None = None,
    cache: bool = True,
) -> Splitter:
    """A split of the spec, by default the first, to pass as `cv=` in scikit-learn."""
    return make_splitter(
        spec, split, task, _checked(data), Executor(cache=Cache() if cache else None)
    )


def _checked(data: Any) -> pd.DataFrame | None:
    frame = as_pandas(data)
    if frame is None and data is not None:
        raise error(
            "`data` must be a pandas DataFrame, a polars DataFrame or an Arrow table. "
            "Name a file in the spec's `data.path`."
        )
    return frame


def load_results(folder: str | PathLike[str]) -> Results:
    return Results(read_results(Path(folder)))


def estimate(
    y: ArrayLike,
    scores: Mapping[str, ArrayLike] | pd.DataFrame | ArrayLike,
    *,
    metrics: Sequence[str | Mapping[str, Any]] | str | None = None,
    threshold: float | str | Mapping[str, float] | None = None,
    cluster: ArrayLike | None = None,
    method: str = "jackknife",
    level: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
    jobs: int | None = None,
) -> pd.DataFrame:
    """The estimates table for fixed scores. Rows that share a `cluster` are resampled together."""
    if (table := as_pandas(scores)) is not None:
        scores = table
    by_model = scores.items() if isinstance(scores, Mapping | pd.DataFrame) else [("model", scores)]
    named = [(str(name), score) for name, score in by_model]
    if len(dict(named)) < len(named):
        raise error("two models have the same name. Rename one.")
    found = estimate_arrays(
        y,
        dict(named),
        cluster,
        _threads(jobs),
        metrics=metrics,
        threshold=threshold,
        method=method,
        level=level,
        resamples=resamples,
        seed=seed,
    )
    return _frame(Estimate, found)


def _threads(jobs: int | None) -> int:
    if jobs is not None and not (isinstance(jobs, Integral) and jobs >= 1):
        raise error("`jobs` is a number of threads. Give 1 or more, or None for all cores.")
    return jobs or available_cores()


def _frame(kind: type[Record], records: Sequence[Record]) -> pd.DataFrame:
    frame = pd.DataFrame([vars(record) for record in records], columns=list(kind.model_fields))
    numeric = [
        name for name, field in kind.model_fields.items() if field.annotation == float | None
    ]
    return frame.astype(dict.fromkeys(numeric, float))
