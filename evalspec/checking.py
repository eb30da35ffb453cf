"""`evalspec.check`: the audit of a released split, from Python."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from evalspec.api import Results
from evalspec.core.cache import Cache
from evalspec.core.threads import Executor
from evalspec.data.frame import ArrowTable
from evalspec.draft.audit import Choices
from evalspec.report.audit import review
from evalspec.report.study import StudyView
from evalspec.split_audit import Audited, draft_audit, run_audit

OneSet = str | PathLike[str] | Sequence[str | PathLike[str]] | pd.DataFrame | ArrowTable


class CheckResults(Results):
    """The results of `check`.

    Attributes
    ----------
    spec : str
        The YAML of the spec that was run, which `write` saves as `spec.yaml`.
    """

    def __init__(self, audited: Audited, spec_folder: Path) -> None:
        super().__init__(audited.records, audited.row_files, spec_folder)
        self.spec = self._spec_text = audited.spec

    @property
    def review(self) -> str:
        """A paragraph for a referee's report."""
        return review(StudyView(self.records))


def check(
    train: OneSet,
    test: OneSet,
    *,
    validation: OneSet | None = None,
    outcome: str | None = None,
    identity: float | None = None,
    cohort: int | None = None,
    cache: bool = True,
) -> CheckResults:
    """Check a training and a test set for leakage, with no spec, model or outcome.

    Parameters
    ----------
    train, test : path, list of paths, or DataFrame
        A path may hold a wildcard.
    validation : path, list of paths, or DataFrame, optional
        Overlap with it is counted apart from overlap with the training set.
    outcome : str, optional
        The outcome's column. By default it is guessed, and the report says how.
    identity : float, optional
        The least identity of similar sequences. By default 0.3, or for DNA 0.8.
    cohort : int, optional
        The number of records in the cohort that the data are said to come from.
    cache : bool
        Whether to reuse sequence searches from earlier runs, and to store new ones.

    Returns
    -------
    CheckResults
        As from `run`, with the `spec` that was run and a paragraph for a `review`.

    Raises
    ------
    EvalspecError
        If the files cannot be read, or have no column in common.

    Examples
    --------
    >>> train = pd.DataFrame({"patient": ["a", "a", "b", "c"], "age": [61, 62, 48, 70]})
    >>> test = pd.DataFrame({"patient": ["c", "d"], "age": [71, 55]})
    >>> int(check(train, test).findings.query("check == 'related_rows'").n.item())
    1
    """
    drafted = draft_audit(train, test, validation, Choices(outcome, identity, cohort), None)
    executor = Executor(cache=Cache() if cache else None)
    return CheckResults(run_audit(drafted, executor), drafted.folder)
