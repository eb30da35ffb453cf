"""The records of `results.json`. They hold aggregates only, never a row."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, Final, Literal

from pydantic import Field

from evalspec.core.messages import prefixed
from evalspec.core.prose import listing
from evalspec.results.checks import CheckSummary
from evalspec.results.claims import Claim
from evalspec.results.development import FinalModel, Instability
from evalspec.results.evidence import Evidence
from evalspec.results.experiments import Effect, ExperimentSummary
from evalspec.results.pooled import MetaAnalysis
from evalspec.results.summaries import Aggregation, Prose, Record, TaskSummary
from evalspec.results.thresholds import ThresholdRule

FORMAT: Final = 1
METHODS_REVISION: Final = 2
UNTITLED = "Model evaluation"
Series = Literal["layer", "learning_curve"]
Severity = Literal["violation", "warning", "info"]
# How a confidence interval allows for the training of a model: by refits without adjacent folds,
# by an inflated variance, or not at all, so that it describes the models that were fitted.
TrainingVariance = Literal["refits", "inflated", "conditional"]
CurveKind = Literal[
    "roc",
    "precision_recall",
    "trend",
    "reliability",
    "reliability_before",
    "calibration",
    "calibration_before",
    "risk_distribution",
    "decision",
    "decision_at_deployment",
    "incidence",
    "auc_over_time",
    "likelihood_ratio",
]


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
    # Observations that have a prediction, but for which the metric is undefined.
    n_undefined: int = 0
    n_positive: int | None = None
    n_units: int = 0
    n_effective: float = 0.0
    n_groups: int | None = None
    # Too few clusters, or rows of a class, for a reliable confidence interval.
    small: bool = False
    n_seeds: int = 1
    seed_sd: float | None = None
    # For an optimism-corrected value: the value before the correction, and whether
    # cross-validation took the place of the bootstrap.
    apparent: float | None = None
    cross_validated: bool = False
    # The SD between repeats of the cross-validation.
    repeat_sd: float | None = None
    # With multiple imputation: the proportion of the variance that is due to missing values.
    missing_information: float | None = None
    training_variance: TrainingVariance | None = None
    method: str
    note: Prose | None = None
    # What `subgroup` names: one of many outcomes, a class, and a variable with one of its levels.
    outcome: str | None = None
    outcome_class: str | None = None
    subgroup_by: str | None = None
    subgroup_level: str | None = None
    # Of a time-to-event outcome.
    horizon: float | None = None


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
    # Against `comparisons.margin`, if that is given.
    underpowered: bool | None = None
    n: int = 0
    coverage: float = 0.0
    n_undefined: int = 0
    n_units: int = 0
    n_groups: int | None = None
    training_variance: TrainingVariance | None = None
    method: str
    test: str | None = None
    note: Prose | None = None
    outcome: str | None = None
    subgroup_by: str | None = None
    subgroup_level: str | None = None
    horizon: float | None = None


class SubgroupDifference(Record):
    """A subgroup's value less that of all test rows."""

    task: str
    split: str
    model: str
    metric: str
    subgroup: str
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    outcome: str | None = None
    subgroup_by: str | None = None
    subgroup_level: str | None = None
    horizon: float | None = None


class SplitDifference(Record):
    """A model's value on a split less that on the loosest split."""

    task: str
    split: str
    reference: str
    model: str
    metric: str
    difference: float
    low: float | None = None
    high: float | None = None
    note: Prose | None = None
    outcome: str | None = None
    horizon: float | None = None


class Choice(Record):
    """What inner folds chose."""

    task: str
    split: str
    model: str
    by_fold: list[dict[str, str]]
    horizon: float | None = None


class Point(Record):
    task: str
    split: str
    model: str
    series: Series
    # A layer's name, or a proportion of the training rows.
    step: str
    # The layer's place, or the mean number of training rows.
    x: float
    metric: str
    label: str
    value: float | None
    low: float | None
    high: float | None
    chance: float | None
    outcome: str | None = None
    horizon: float | None = None


class WinsAndLosses(Record):
    """Across a task's outcomes, or with no task across the tasks."""

    task: str | None
    split: str | None
    metric: str
    model: str
    reference: str
    wins: int
    ties: int
    losses: int
    # Declared tests that could not be made.
    untestable: int
    # All outcomes, or all tasks that test this pair on any metric.
    total: int


class Average(Record):
    model: str
    metric: str
    n_tasks: int
    value: float
    low: float | None = None
    high: float | None = None


def slice_name(
    group: str | None = None, outcome: str | None = None, outcome_class: str | None = None
) -> str | None:
    """A record's `subgroup`, such as `sex=F`, `class=B` or `sex=F, outcome=CTCF`."""
    parts = {"": group, "outcome=": outcome, "class=": outcome_class}
    return ", ".join(key + part for key, part in parts.items() if part is not None) or None


class Finding(Record):
    task: str
    split: str | None = None
    check: str
    axis: str | None = None
    model: str | None = None
    status: Literal["flagged", "not_flagged", "not_assessable"]
    # False where the design gives the check nothing to examine, as a check of dates in a study
    # with none. True with `not_assessable` means that this kind of leakage remains possible.
    applicable: bool = True
    severity: Severity
    value: float | None = None
    # The rows behind the value. For overlap, the test rows that overlap training rows.
    n: int | None = None
    # The test rows that overlap validation rows, and no training row.
    n_validation: int | None = None
    # For each class of the outcome: how many of the `n` rows it has, and how many test rows.
    n_by_class: dict[str, tuple[int, int]] | None = None
    # Where the value is a metric: the events among the `n` rows, and its 95% confidence interval.
    n_events: int | None = None
    low: float | None = None
    high: float | None = None
    # For a statistical check: the one-sided 99% bound on the value.
    bound: float | None = None
    # The harm, as the ranking metric with the suspected leak and without it.
    metric: str | None = None
    before: float | None = None
    after: float | None = None
    # The sample size, events and 95% confidence interval of each.
    before_n: int | None = None
    before_events: int | None = None
    before_low: float | None = None
    before_high: float | None = None
    after_n: int | None = None
    after_events: int | None = None
    after_low: float | None = None
    after_high: float | None = None
    message: Prose
    accepted: str | None = None
    # With many outcomes: the one that the numbers describe, how many could be examined, and all
    # those that were flagged.
    outcome: str | None = None
    n_outcomes: int | None = None
    flagged_outcomes: list[str] | None = None

    @property
    def fails_strict(self) -> bool:
        return (self.status, self.severity, self.accepted) == ("flagged", "violation", None)


class Confusion(Record):
    task: str
    split: str
    model: str
    # In words, and as data.
    rule: str
    threshold_rule: ThresholdRule | None = None
    # One for each fold or part that chose its own. With None, no row is classified as positive.
    thresholds: list[float | None]
    # In a bootstrap split: that of the model fitted to all the data.
    final_threshold: float | None = None
    classes: list[str]
    # A list for each true class, of its rows in each predicted class.
    counts: list[list[int]]
    # With sampling weights: each cell's weighted proportion. The ratios below are then weighted.
    proportions: list[list[float]] | None = None
    false_alarms_per_true_call: float | None = None
    false_alarms_at_deployment: float | None = None


class Recalibration(Record):
    task: str
    split: str
    model: str
    method: str
    fitted_on: str
    # The intercept and slope that give the updated log odds, if one line describes the update.
    intercept: float | None = None
    slope: float | None = None
    horizon: float | None = None


class Reclassification(Record):
    task: str
    split: str
    model: str
    reference: str
    cuts: list[float]
    # A list for each of the reference's risk categories, of its rows in each of the model's.
    events: list[list[int]]
    nonevents: list[list[int]]
    # With sampling weights: each cell's weighted proportion of the events, or of the non-events.
    event_proportions: list[list[float]] | None = None
    nonevent_proportions: list[list[float]] | None = None


def adjusted_names(model: str) -> tuple[str, str]:
    """For the fits with and without a model's score. No model's own name has a space."""
    return f"{model} with covariates", f"covariates of {model}"


class Family(Record):
    method: str
    alpha: float
    n_tests: int


class Curve(Record):
    task: str
    split: str
    model: str
    subgroup: str | None = None
    kind: CurveKind
    # Of the ranking metric that the curve shows, or else the prevalence.
    chance: float
    x: list[float]
    y: list[float]
    low: tuple[float | None, ...] = ()
    high: tuple[float | None, ...] = ()
    n: tuple[int, ...] = ()
    subgroup_by: str | None = None
    subgroup_level: str | None = None
    horizon: float | None = None


def rounded(points: Iterable[float]) -> list[float]:
    """To the six digits with which curves are stored."""
    return list(_rounded(tuple(map(float, points))))


# All models' curves have one grid.
@lru_cache(maxsize=4)
def _rounded(points: tuple[float, ...]) -> tuple[float, ...]:
    return tuple(map(float, ("%.6g " * len(points) % points).split()))


class StudyWarning(Record):
    task: str | None
    message: Prose


class Input(Record):
    path: str
    sha256: str
    n_rows: int
    read_as: str


class Provenance(Record):
    plan_hash: str
    registered_plan: str | None = None
    seed: int
    created: str
    inputs: list[Input]
    versions: dict[str, str]
    # Raised when the statistical methods change, so that a report describes those that were used.
    methods_revision: int = 1


class Records(Record):
    """All of `results.json`."""

    format: Literal[1]
    title: str
    spec: dict[str, Any]
    provenance: Provenance
    tasks: list[TaskSummary]
    family: Family
    warnings: list[StudyWarning]
    estimates: list[Estimate]
    comparisons: list[Comparison]
    gaps: list[SubgroupDifference]
    curves: list[Curve]
    confusions: list[Confusion]
    recalibrations: list[Recalibration]
    reclassifications: list[Reclassification]
    choices: list[Choice]
    points: list[Point]
    tallies: list[WinsAndLosses]
    averages: list[Average]
    drops: list[SplitDifference]
    checks: dict[str, CheckSummary] = Field({})
    findings: list[Finding]
    experiments: list[ExperimentSummary]
    effects: list[Effect]
    claims: list[Claim]
    final_models: list[FinalModel] = Field([])
    instabilities: list[Instability] = Field([])
    meta_analyses: list[MetaAnalysis] = Field([])
    evidence: list[Evidence] = Field([])

    def warning_lines(self) -> list[str]:
        return warning_lines(self.warnings, [task.name for task in self.tasks])


def warning_lines(warnings: Sequence[StudyWarning], tasks: Sequence[str]) -> list[str]:
    """Each message once, naming its tasks unless it holds for all."""
    by_message: dict[str, dict[str, None]] = {}
    for warning in warnings:
        held = by_message.setdefault(warning.message, {})
        held |= dict.fromkeys([warning.task] if warning.task else tasks)
    return [
        message if len(held) == len(tasks) else prefixed(f"{listing(held, most=5)}: ", message)
        for message, held in by_message.items()
    ]


def unscored(found: Estimate | Comparison) -> float:
    """The proportion of the test set that was left out for lack of a prediction."""
    return round(1 - found.coverage * (1 + found.n_undefined / found.n), 12) if found.n else 0.0
