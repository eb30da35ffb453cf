"""The records that the analyses gather, for an outcome and for a task."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evalspec.analyses.claims.family import Provisional
from evalspec.analyses.row_files import Predictions, RowFiles
from evalspec.checks.audit import Found
from evalspec.inference.analysis import Estimates, analyse
from evalspec.inference.estimands import Estimand, Scope
from evalspec.inference.macro import Draws
from evalspec.inference.method import Replicates
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Settings
from evalspec.plan.plan import TaskPlan
from evalspec.results.development import FinalModel, Instability
from evalspec.results.evidence import Evidence
from evalspec.results.pooled import Centre, MetaAnalysis
from evalspec.results.records import (
    Choice,
    Comparison,
    Confusion,
    Curve,
    Estimate,
    Finding,
    Point,
    Recalibration,
    Reclassification,
    SplitDifference,
    SubgroupDifference,
)
from evalspec.results.summaries import Record

_KEY_FIELDS = (
    "split", "subgroup_by", "subgroup_level", "model", "reference", "metric", "aggregation",
    "series", "step", "horizon",
)  # fmt: skip


def record_key(record: Record) -> tuple[object, ...]:
    """What a record estimates, whichever outcome it is for."""
    return type(record), *map(vars(record).get, _KEY_FIELDS)


@dataclass
class Evaluation:
    estimates: list[Estimate] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    gaps: list[SubgroupDifference] = field(default_factory=list)
    curves: list[Curve] = field(default_factory=list)
    confusions: list[Confusion] = field(default_factory=list)
    recalibrations: list[Recalibration] = field(default_factory=list)
    reclassifications: list[Reclassification] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)
    drops: list[SplitDifference] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    final_models: list[FinalModel] = field(default_factory=list)
    instabilities: list[Instability] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    # They are pooled over reruns, and then replaced by their meta-analyses.
    centres: list[Centre] = field(default_factory=list)
    meta_analyses: list[MetaAnalysis] = field(default_factory=list)
    # For one of many outcomes: the replicates behind each record, by its `record_key`.
    draws: dict[tuple[object, ...], Draws] = field(default_factory=dict)

    def analyse(
        self, rows: HeldOut, estimands: Sequence[Estimand], settings: Settings, scope: Scope
    ) -> Estimates:
        """Add the estimates and comparisons that `estimands` ask for, and return them."""
        kept: dict[Estimand, list[Replicates]] = {}
        results = analyse(rows, estimands, settings, scope, kept if rows.jackknife else None)
        self.estimates += results[0]
        self.comparisons += results[1]
        if rows.jackknife:
            asked = sorted(dict.fromkeys(estimands), key=lambda q: q.reference is not None)
            records: list[Estimate | Comparison] = [*results[0], *results[1]]
            for estimand, record in zip(asked, records, strict=True):
                if sides := kept.get(estimand):
                    draws = Draws(estimand.metric, sides, rows.jackknife, record.method)
                    self.draws[record_key(record)] = draws
        return results

    def draws_of(self, record: Record) -> Draws | None:
        return self.draws.get(record_key(record)) if self.draws else None

    def lists(self) -> dict[str, list[Any]]:
        return {name: records for name, records in vars(self).items() if name != "draws"}

    def extend(self, other: "Evaluation") -> None:
        for name, records in other.lists().items():
            getattr(self, name).extend(records)


@dataclass
class Analysis:
    """All that is known so far about one outcome, or about a task's outcomes together."""

    task: TaskPlan
    records: Evaluation = field(default_factory=Evaluation)
    warnings: list[str] = field(default_factory=list)
    checks: list[Found] = field(default_factory=list)
    # By split.
    held_out: dict[str, HeldOut] = field(default_factory=dict)
    predictions: Predictions = field(default_factory=dict)

    def add_checks(self, checks: Sequence[Found]) -> None:
        self.checks += checks
        self.records.findings += (found.finding for found in checks)


class TaskResults(NamedTuple):
    """What is left of a task's analysis, which is small enough for a worker to send back."""

    records: Evaluation
    warnings: list[str]
    claims: list[Provisional]
    files: RowFiles
