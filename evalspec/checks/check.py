"""The definition of a leakage check."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from evalspec.results.checks import CheckSummary, LeakageType, Overlap, Subject
from evalspec.spec.leakage import CheckOptions, UserCheck

if TYPE_CHECKING:
    from evalspec.checks.audit import Found
    from evalspec.core.arrays import Ints
    from evalspec.models.context import Context


class Workload(NamedTuple):
    """What a check needs in order to count its fits on one split."""

    context: "Context"
    split: str
    # The models that are examined on this split, with the fits that it takes to refit each.
    models: Mapping[str, int]
    cluster: "Ints"


@dataclass(frozen=True, kw_only=True)
class Check:
    """A leakage check. Its name is the one under which it is registered.

    Parameters
    ----------
    run : callable
        Takes an `Audit` of one split, and yields `audit.found(...)` or `audit.cannot(...)`.
    title : str
        The check's name in the report.
    problem : str
        What a flagged finding means, as a clause that can follow "we checked whether".
    leakage : {"label", "feature", "temporal", "benchmark"}
        The heading under which the report lists the check.
    advice : str
        Sentences that end the message of every flagged finding.

    Examples
    --------
    >>> def run(audit):
    ...     n = int((audit.column("pilot")[audit.tested] == 1).sum())
    ...     yield audit.found(n > 0, f"{n} test {audit.noun} were in the pilot study.", n=n)
    >>> pilot = Check(run=run, title="Pilot study", problem="the test set includes pilot data")
    """

    run: Callable[..., Iterable["Found"]]
    title: str
    problem: str
    leakage: LeakageType = "feature"
    advice: str = ""
    # These are described in `CheckSummary`.
    sides: tuple[str, str] = ("", "")
    note: str | None = None
    routine: bool = False
    sources: tuple[str, ...] = ()
    examines: Subject = "models"
    overlap: Overlap | None = None
    bounds_difference: bool = True
    repeats_baseline: bool = False
    question: str = ""
    # Whether a flag casts doubt on a claim even in a split that is only kept for contrast.
    bears_on_any_split: bool = False
    # Whether `prepare` gives, for each model, the `Marks` of the rows that it may have seen.
    marks_seen_rows: bool = False
    # Whether it measures a model or a predictor against the outcome, one outcome at a time.
    reads_outcome: bool = True
    # The keys of its entries under `leakage`, which also say which columns it needs.
    options: type[CheckOptions] = UserCheck
    # Reads `Audit.evidence` before any model is fitted, so that a fault in it costs no time.
    prepare: Callable[["Context"], object] | None = None
    # For the plan: the model, if any, and the number of fits of each refitting that it asks for.
    fits: Callable[[Workload], Iterable[tuple[str | None, int]]] | None = None

    def summary(self) -> CheckSummary:
        return CheckSummary.model_validate(self, from_attributes=True)
