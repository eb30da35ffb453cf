"""The records of `results.json`. They hold aggregates only, never a row."""

from collections.abc import Sequence
from typing import Any, Final, Literal

from pydantic import BaseModel, ConfigDict

FORMAT: Final = 1
Aggregation = Literal["pooled", "within_folds"]
CurveKind = Literal["roc", "precision_recall", "trend"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)


class Estimate(Record):
    task: str
    split: str
    model: str
    metric: str
    subgroup: str | None = None
    aggregation: Aggregation
    value: float | None = None
    low: float | None = None
    high: float | None = None
    chance: float | None = None
    n: int = 0
    coverage: float = 0.0
    n_positive: int | None = None
    n_units: int = 0
    n_effective: float = 0.0
    method: str
    note: str | None = None


class Comparison(Record):
    task: str
    split: str
    metric: str
    subgroup: str | None = None
    model: str
    reference: str
    aggregation: Aggregation
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    in_family: bool
    p: float | None = None
    p_adjusted: float | None = None
    significant: bool | None = None
    detectable: float | None = None
    n: int = 0
    coverage: float = 0.0
    n_units: int = 0
    method: str
    test: str | None = None
    note: str | None = None


class Family(Record):
    method: str
    alpha: float
    n_tests: int


class Curve(Record):
    task: str
    split: str
    model: str
    kind: CurveKind
    # Of the metric that the curve shows, on the rows that the model scores.
    chance: float
    x: list[float]
    y: list[float]


class Exclusion(Record):
    reason: str
    n: int


class JoinSummary(Record):
    file: str
    n_matched: int
    n_unmatched: int


class AxisSummary(Record):
    name: str
    label: str
    column: str
    role: str
    n_groups: int
    n_missing: int
    largest: int


class UnitSummary(Record):
    """What is resampled. With no axes, it is the row."""

    axes: list[str]
    n_units: int
    n_effective: float
    largest_share: float
    note: str | None = None


class FoldSummary(Record):
    fold: int
    name: str | None
    n_train: int
    n_validation: int
    n_test: int
    n_dropped: int
    n_test_positive: int | None


class SplitSummary(Record):
    name: str
    label: str
    description: str
    # The aggregation on which the split's models are compared.
    aggregation: Aggregation
    folds: list[FoldSummary]

    @property
    def combines_fits(self) -> bool:
        return self.aggregation == "within_folds" and len(self.folds) > 1


class ModelSummary(Record):
    name: str
    label: str
    role: Literal["model", "baseline"]
    description: str
    fitted: bool


class TaskSummary(Record):
    """The first split and the first metric are primary."""

    name: str
    label: str
    outcome: str
    outcome_kind: Literal["binary", "continuous"]
    n_read: int
    excluded: list[Exclusion]
    n: int
    n_positive: int | None
    outcome_mean: float
    outcome_sd: float
    joins: list[JoinSummary]
    axes: list[AxisSummary]
    unit: UnitSummary
    splits: list[SplitSummary]
    models: list[ModelSummary]
    metrics: list[str]
    level: float
    resamples: int


class Caution(Record):
    task: str | None
    message: str


class Input(Record):
    path: str
    sha256: str
    n_rows: int
    read_as: str


class Provenance(Record):
    plan_hash: str
    seed: int
    created: str
    inputs: list[Input]
    versions: dict[str, str]


class Records(Record):
    """All of `results.json`."""

    format: Literal[1]
    title: str
    spec: dict[str, Any]
    provenance: Provenance
    tasks: list[TaskSummary]
    family: Family
    warnings: list[Caution]
    estimates: list[Estimate]
    comparisons: list[Comparison]
    curves: list[Curve]
    # Part of the format. No spec key fills them.
    findings: tuple[()] = ()
    claims: tuple[()] = ()
    effects: tuple[()] = ()

    def warning_lines(self) -> list[str]:
        return warning_lines(self.warnings, [task.name for task in self.tasks])


def warning_lines(warnings: Sequence[Caution], tasks: Sequence[str]) -> list[str]:
    """Each message once, naming its tasks unless it holds for all."""
    by_message: dict[str, dict[str, None]] = {}
    for warning in warnings:
        held = by_message.setdefault(warning.message, {})
        held |= dict.fromkeys([warning.task] if warning.task else tasks)
    return [
        message if len(held) == len(tasks) else f"{', '.join(held)}: {message}"
        for message, held in by_message.items()
    ]
