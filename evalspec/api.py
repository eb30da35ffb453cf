"""The Python interface."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from evalspec.analyses.performance import evaluate_arrays
from evalspec.analyses.row_files import RowFiles
from evalspec.core.cache import Cache
from evalspec.core.errors import error
from evalspec.core.threads import Executor, available_cores
from evalspec.core.workers import connect
from evalspec.crossvalidation import Splitter, make_splitter
from evalspec.data.frame import ArrowTable, as_pandas
from evalspec.output import write_results
from evalspec.pipeline import execute
from evalspec.plan.arrays import bind_arrays
from evalspec.plan.validate import validate
from evalspec.report.page import render_notebook
from evalspec.results.claims import Claim
from evalspec.results.development import FinalModel
from evalspec.results.evidence import Evidence
from evalspec.results.experiments import Effect
from evalspec.results.folder import read_results
from evalspec.results.pooled import MetaAnalysis
from evalspec.results.records import Comparison, Estimate, Finding, Records, SubgroupDifference
from evalspec.results.store import using_stored
from evalspec.results.summaries import Record
from evalspec.spec.document import SpecInput


class Results:
    """The results of an evaluation, as returned by `run` and `load_results`.

    Its tables are pandas DataFrames, whose columns docs/reference/results.md describes. In a
    notebook it is displayed as the report.

    Attributes
    ----------
    records : Records
        The whole content of `results.json`.

    Examples
    --------
    >>> spec = {"evalspec": 1, "data": {"outcome": "y"}, "models": {"m": {"column": "score"}}}
    >>> table = pd.DataFrame({"y": [0, 0, 1, 1], "score": [0.1, 0.4, 0.35, 0.8]})
    >>> run(spec, data=table).estimates.query("metric == 'auroc'").value.item()
    0.75
    """

    def __init__(
        self, records: Records, row_files: Sequence[RowFiles] = (), spec_folder: Path | None = None
    ) -> None:
        self.records = records
        self._row_files, self._spec_folder = row_files, spec_folder
        # Of a spec that `check` drafted, which is saved with the results.
        self._spec_text: str | None = None
        self._loaded_from: Path | None = None

    @property
    def estimates(self) -> pd.DataFrame:
        """Each model's metrics with confidence intervals, by split and subgroup."""
        return _frame(Estimate, self.records.estimates)

    @property
    def comparisons(self) -> pd.DataFrame:
        """Paired differences between models, with p-values for the declared tests."""
        return _frame(Comparison, self.records.comparisons)

    @property
    def findings(self) -> pd.DataFrame:
        """The results of the leakage checks, including those that could not be made."""
        return _frame(Finding, self.records.findings)

    @property
    def gaps(self) -> pd.DataFrame:
        """The difference between each subgroup's estimate and the overall estimate."""
        return _frame(SubgroupDifference, self.records.gaps)

    @property
    def meta_analyses(self) -> pd.DataFrame:
        """Random-effects summaries over centres, with prediction intervals."""
        return _frame(MetaAnalysis, self.records.meta_analyses)

    @property
    def evidence(self) -> pd.DataFrame:
        """The bands of scores for the ACMG/AMP criteria, with their likelihood ratios."""
        return _frame(Evidence, self.records.evidence)

    @property
    def claims(self) -> pd.DataFrame:
        """The verdict on each claim."""
        return _frame(Claim, self.records.claims)

    @property
    def effects(self) -> pd.DataFrame:
        """The terms of each experiment."""
        return _frame(Effect, self.records.effects)

    @property
    def final_models(self) -> pd.DataFrame:
        """Each regression refitted to all the data, with its coefficients and its equation."""
        return _frame(FinalModel, self.records.final_models)

    @property
    def warnings(self) -> list[str]:
        """Warnings about the data and the analysis, which the report also prints."""
        return self.records.warning_lines()

    def write(self, folder: str | PathLike[str], *, pdf: bool = True, docx: bool = False) -> None:
        """Write the results, the report, and for a fresh run the folds and predictions.

        Parameters
        ----------
        folder : str or path
            Created if necessary. Earlier results in it are replaced.
        pdf : bool
            Whether to write `report.pdf`. If that is not possible, a warning gives the reason.
        docx : bool
            Whether to write the report for Word, with its figures as 300 dpi PNG files.

        Examples
        --------
        >>> run("study.yaml").write("results", docx=True)  # doctest: +SKIP
        """
        with self._reporting():
            no_pdf = write_results(
                self.records,
                self._row_files,
                Path(folder),
                pdf,
                self._spec_folder,
                docx,
                self._spec_text,
            )
        if no_pdf:
            warnings.warn(no_pdf, stacklevel=2)

    def _reporting(self) -> AbstractContextManager[None]:
        return using_stored(self._loaded_from) if self._loaded_from else nullcontext()

    def _repr_html_(self) -> str:
        with self._reporting():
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
    """Run the evaluation that a spec describes.

    The results do not depend on `jobs`, `cache` or `scheduler`.

    Parameters
    ----------
    spec : str, path or dict
        A YAML file, or its content as a dict.
    data : pandas or polars DataFrame, or Arrow table, optional
        The data, in place of the file at `data.path`.
    models : dict, optional
        A scikit-learn estimator for each of the spec's models that it names.
    allow_code : bool
        Whether Python code that the spec names may be imported and run.
    jobs : int, optional
        The number of cores to use. By default, all are used.
    cache : bool
        Whether to reuse fits and sequence searches from earlier runs, and to store new ones.
    scheduler : str, optional
        The address of a Dask cluster to work on.

    Returns
    -------
    Results
        Nothing is written to an output folder until its `write` method is called.

    Raises
    ------
    EvalspecError
        If the spec or the data are invalid.

    Examples
    --------
    >>> spec = {"evalspec": 1, "data": {"outcome": "y"}, "models": {"m": {"column": "score"}}}
    >>> table = pd.DataFrame({"y": [0, 0, 1, 1], "score": [0.1, 0.4, 0.35, 0.8]})
    >>> run(spec | {"metrics": ["auroc"]}, data=table).estimates[["model", "metric", "value"]]
      model metric  value
    0     m  auroc   0.75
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
    """The folds of one of a spec's splits, as a scikit-learn cross-validator.

    They are the same folds that `run` uses.

    Parameters
    ----------
    spec : str, path or dict
        A YAML file, or its content as a dict.
    split : str, optional
        The name of the split. By default, the first.
    task : str, optional
        The name of the task, if the spec has several.
    data : pandas or polars DataFrame, or Arrow table, optional
        The data, in place of the file at `data.path`.
    cache : bool
        Whether to reuse sequence searches from earlier runs, and to store new ones.

    Returns
    -------
    Splitter
        To pass as `cv=`. Its indices are positions in the table as it is stored.

    Examples
    --------
    >>> spec = {"evalspec": 1, "data": {"outcome": "y"}, "splits": {"cv": {"folds": 2}}}
    >>> spec["baselines"] = {"prevalence": {"kind": "constant"}}
    >>> cv = splitter(spec, data=pd.DataFrame({"y": [0, 1] * 10}))
    >>> [(len(train), len(test)) for train, test in cv.split()]
    [(10, 10), (10, 10)]
    """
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
    """Open stored results, from this or an earlier version. The data are not needed.

    Parameters
    ----------
    folder : str or path
        A folder that `evalspec run` or `Results.write` wrote.

    Returns
    -------
    Results

    Examples
    --------
    >>> load_results("results").write("copy", docx=True)  # doctest: +SKIP
    """
    results = Results(read_results(Path(folder)))
    results._loaded_from = Path(folder)
    return results


def estimate(
    y: ArrayLike,
    scores: Mapping[str, ArrayLike] | pd.DataFrame | ArrayLike,
    *,
    time: ArrayLike | None = None,
    horizon: float | Sequence[float] | None = None,
    metrics: Sequence[str | Mapping[str, Any] | Callable[..., Any]] | str | None = None,
    threshold: float | str | Mapping[str, float] | None = None,
    cluster: ArrayLike | None = None,
    weight: ArrayLike | None = None,
    method: str = "jackknife",
    level: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
    not_missing: Sequence[float] = (),
    jobs: int | None = None,
) -> pd.DataFrame:
    """Estimate metrics and their confidence intervals from arrays, without a spec.

    The numbers are those that `run` gives for the same scores. No leakage check is made.

    Parameters
    ----------
    y : array-like
        Binary (0 and 1) or continuous outcomes. Missing values are excluded and counted in `note`.
        With `time`, the statuses: 0 (censored), 1 (the event) or 2 (a competing event).
    scores : array-like, dict of array-like, or DataFrame
        The predictions of one model, or of several by name, in the order of `y`.
    time : array-like, optional
        For a time-to-event outcome, each observation's time to the event or to censoring.
    horizon : float or list of float, optional
        The time by which risks are predicted. A list suits only metrics of discrimination.
    metrics : str or list, optional
        As under `metrics` in a spec. By default, those for the kind of outcome. An entry may be
        a function `f(y_true, y_score)`, or a mapping such as `{"function": f, "range": [0, 1]}`.
    threshold : float, str or dict, optional
        As `threshold` in a spec, for metrics of classification.
    cluster : array-like, optional
        Each observation's cluster, such as its patient or gene. Clusters are resampled whole.
    weight : array-like, optional
        Each observation's sampling weight, on any scale. Confidence intervals are then
        design-based. Observations with a weight of zero are excluded and counted in `note`.
    method : {"jackknife", "bootstrap", "delong"}
        How confidence intervals are computed.
    level : float
        The confidence level.
    resamples : int
        The number of bootstrap resamples.
    seed : int
        The seed for resampling.
    not_missing : list of float
        Real values that resemble codes for a missing value, such as -9. Others are refused.
    jobs : int, optional
        The number of cores to use. By default, all are used.

    Returns
    -------
    DataFrame
        One row for each model and metric, with the columns of `Results.estimates`.

    Examples
    --------
    >>> estimate([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], metrics="auroc").value.item()
    0.75
    """
    if (table := as_pandas(scores)) is not None:
        scores = table
    by_model = scores.items() if isinstance(scores, Mapping | pd.DataFrame) else [("model", scores)]
    named = [(str(name), score) for name, score in by_model]
    if len(dict(named)) < len(named):
        raise error("two models have the same name. Rename one.")
    task = bind_arrays(
        y,
        dict(named),
        cluster,
        _threads(jobs),
        weight=weight,
        time=time,
        horizon=horizon,
        metrics=metrics,
        threshold=threshold,
        method=method,
        level=level,
        resamples=resamples,
        seed=seed,
        not_missing=not_missing,
    )
    return _frame(Estimate, [found for own in task.at_horizons() for found in evaluate_arrays(own)])


def _threads(jobs: int | None) -> int:
    if jobs is not None and not (isinstance(jobs, Integral) and jobs >= 1):
        raise error("`jobs` is a number of cores. Give 1 or more, or None for all.")
    return jobs or available_cores()


def _frame(kind: type[Record], records: Sequence[Record]) -> pd.DataFrame:
    frame = pd.DataFrame([vars(record) for record in records], columns=list(kind.model_fields))
    numeric = [
        name for name, field in kind.model_fields.items() if field.annotation == float | None
    ]
    return frame.astype(dict.fromkeys(numeric, float))
