"""The records that say what was evaluated: rows, axes, splits, models and metrics."""

from typing import Annotated, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    SerializationInfo,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from evalspec.core.messages import Message, statements
from evalspec.core.prose import in_sentence

# How a metric combines folds: by pooling the predictions, by a mean that is weighted by size or
# unweighted, or by pooling the within-fold percentiles of the scores.
FoldRule = Literal["pooled", "weighted", "unweighted", "percentiles"]
Aggregation = Literal["pooled", "within_folds", "apparent", "optimism_corrected"]
# By the outcome, by training and test set, or by the values of a column.
GroupedBy = Literal["outcome", "role", "column"]


def _with_structure(
    text: object, validate: ValidatorFunctionWrapHandler, info: ValidationInfo
) -> str:
    """When results are loaded, the context is a function that restores a stored message."""
    if isinstance(text, Message):
        return text
    plain: str = validate(text)
    return info.context(plain) if info.context else plain


def _stored(text: str, info: SerializationInfo) -> str:
    """When results are saved, the context is a dict that collects the messages."""
    if info.context is not None and (own := statements(text)) != statements(str(text)):
        info.context[text] = own
    return text


# A string in `results.json`, whose statements are stored once under `messages`.
Prose = Annotated[str, WrapValidator(_with_structure), PlainSerializer(_stored, when_used="json")]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)


class Exclusion(Record):
    reason: str
    n: int
    # The rows are further copies of observations, in a stacked table of imputations.
    copies: bool = False


class ImputationSummary(Record):
    column: str
    m: int
    # The rows of the whole stacked table, and those of its copy from before imputation.
    n_rows: int
    n_unimputed: int
    # Whether the characteristics are those before imputation, and not means over imputations.
    describes_unimputed: bool
    outcome_imputed: bool


class JoinSummary(Record):
    file: str
    n_matched: int
    n_unmatched: int
    # A join by key is counted in all rows, and the others in the included rows.
    matched_by: Literal["key", "variant", "substitution"] = "key"
    # Unmatched rows with no position or no explicit alleles, such as structural variants.
    n_unreadable: int = 0


class Coverage(Record):
    """How many of the included variants a score covers: in one class, or with None in all."""

    model: str
    outcome_class: str | None
    n: int
    n_scored: int


class AxisSummary(Record):
    name: str
    label: str
    kind: str
    column: str
    # It completes "rows are related when".
    meaning: str
    role: str
    # Time has no groups.
    n_groups: int | None
    n_missing: int
    largest: int | None
    note: Prose | None
    # For homology: what it means in full, its least identity, and how many groups have each size.
    definition: str | None = None
    threshold: float | None = None
    group_sizes: dict[int, int] | None = None


class Nearest(Record):
    """Test rows by their identity to the nearest training sequence, in equal bins from 0 to 1."""

    histogram: list[int]
    none_found: int


class GroupSize(Record):
    name: str | None
    n: int


class UnitSummary(Record):
    """What is resampled. With no axes, it is the row."""

    axes: list[str]
    n_units: int
    n_effective: float
    largest_share: float
    # Where axes cross, each is resampled on its own, and the fields above describe the coarsest.
    clustering: Literal["one_way", "multiway", "dyadic"] = "one_way"
    # The number of clusters on each of the axes that cross.
    clusters: dict[str, int] = {}
    note: Prose | None = None


class WeightSummary(Record):
    """Sampling weights. Nothing here depends on their scale."""

    column: str
    # Kish's effective sample size: of all observations, and of each class.
    n_effective: float
    n_effective_by_class: dict[str, float]
    # The largest weight divided by the smallest.
    largest_ratio: float
    # The weighted proportion in each class.
    proportions: dict[str, float]


class FoldSummary(Record):
    fold: int
    name: str | None
    n_train: int
    n_validation: int
    n_test: int
    n_dropped: int
    n_test_positive: int | None


class SubgroupsSummary(Record):
    name: str
    label: str
    groups: list[str]
    of_split: bool
    # Further groups, which are too small to describe, or would reveal one that is.
    n_withheld: int
    # The axes in which group sizes were counted. With none, they were counted in rows.
    counted_in: tuple[str, ...] = ()


class Characteristic(Record):
    """Each list has an item for each side, or only the first if the rest would expose few rows."""

    name: str
    quartiles: list[list[float] | list[str] | None] | None = None
    levels: dict[str, list[int]] | None = None
    missing: list[int]
    # For a column whose values may name people, only their number is given.
    n_values: int | None = None
    # With sampling weights: the weighted proportion of each level, and of missing values.
    proportions: dict[str, list[float]] | None = None
    missing_proportions: list[float] | None = None


class Characteristics(Record):
    # The number of rows on each.
    sides: dict[str, int]
    variables: list[Characteristic]
    n_unlisted: int
    # What divides the sides after the first.
    grouped_by: GroupedBy | None = None
    column: str | None = None


class MetricSummary(Record):
    name: str
    label: str
    topic: str
    # The better direction, or the ideal value.
    best: Literal["higher", "lower"] | float
    paired: bool
    form: Literal["listed", "deployed", "uncalibrated", "adjusted"]
    definition: str
    source: str
    fold_rule: FoldRule = "pooled"
    # What follows the @ in its name: a number of observations, a false positive rate or a risk.
    argument: Literal["k", "percent", "rate", "risk"] | None = None
    is_proportion: bool = False
    # It is computed from all classes at once, and not for each class against the rest.
    joint: bool = False
    excludes_certain_risks: bool = False
    chance_is_prevalence: bool = False
    # Without competing risks, it uses the events after the horizon too.
    spans_follow_up: bool = False
    # It is adjusted for the covariates of each model that has any.
    takes_covariates: bool = False
    population_prevalence: float | None = None
    # Its abbreviation in full, and a sentence on how to read it in a table.
    expansion: str = ""
    table_note: str = ""
    # What risks are if it is below, and if it is above, its ideal value.
    deviations: tuple[str, str] | None = None

    @property
    def words(self) -> str:
        return in_sentence(self.label)


class SplitSummary(Record):
    name: str
    label: str
    description: str
    # The aggregation on which the split's models are compared.
    aggregation: Aggregation
    largest: list[GroupSize]
    # By homology axis.
    nearest: dict[str, Nearest]
    dropped: list[Exclusion]
    subgroups: list[SubgroupsSummary]
    folds: list[FoldSummary]
    # What a refit leaves out: a pair of adjacent folds, or half of the training clusters.
    refits: Literal["pairs", "halves"] = "pairs"
    # The number of resamples of a bootstrap split. Its folds serve only its plots and checks.
    bootstrap: int | None = None
    # The other fields describe the first repeat.
    repeats: int = 1

    @property
    def n_tested(self) -> int:
        return sum(fold.n_test for fold in self.folds)

    @property
    def n_tested_events(self) -> int | None:
        by_fold = [fold.n_test_positive for fold in self.folds]
        return None if None in by_fold else sum(filter(None, by_fold))

    @property
    def combines_fits(self) -> bool:
        return self.aggregation == "within_folds" and len(self.folds) > 1


class ModelSummary(Record):
    name: str
    label: str
    role: Literal["model", "baseline"]
    description: str
    # Whether it was trained on the folds, and whether that or any training was by others.
    fitted: bool
    from_elsewhere: bool
    adjusted_for: list[str]
    regime: str | None


class StatusCounts(Record):
    """How follow-up had ended by a horizon, or with no horizon by the end of the study."""

    horizon: float | None
    events: int
    competing: int
    censored: int
    at_risk: int
    # The Kaplan-Meier or Aalen-Johansen estimate.
    risk: float | None


class FollowUp(Record):
    column: str
    unit: str | None
    # By the reverse Kaplan-Meier method. None if that curve does not reach one half.
    median: float | None
    # The statuses that are competing events.
    competing: list[str]
    overall: StatusCounts
    # The first is primary.
    horizons: list[StatusCounts]
    # The column of dates of entry, if `column` holds the dates on which follow-up ended.
    start: str | None = None


class TaskSummary(Record):
    """The first split and the first metric are primary."""

    name: str
    label: str
    outcome: str
    outcome_kind: Literal["none", "binary", "continuous", "multiclass", "time_to_event"]
    n_read: int
    excluded: list[Exclusion]
    n: int
    n_positive: int | None
    outcome_mean: float
    outcome_sd: float
    characteristics: Characteristics
    joins: list[JoinSummary]
    coverage: list[Coverage] = []
    axes: list[AxisSummary]
    unit: UnitSummary
    splits: list[SplitSummary]
    models: list[ModelSummary]
    metrics: list[MetricSummary]
    deployment_prevalence: float | None
    classes: dict[str, int]
    # The names of many outcomes.
    tracks: list[str]
    level: float
    resamples: int
    imputation: ImputationSummary | None = None
    # Of a time to event. `n_positive` then counts the events by the primary horizon.
    follow_up: FollowUp | None = None
    # If given, counts are unweighted, and the outcome's mean and SD are weighted.
    weights: WeightSummary | None = None
