"""The `leakage` block: options for the checks, and the checks that are asked for."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator, Field, Tag

from evalspec.results.checks import CATALOGUE
from evalspec.spec.block import Block, Text, Texts, as_list, kind_of, known_kind, short_for, tag

# How often `shuffled_labels` refits, and the folds of a check on a split with no training rows.
SHUFFLES = 10
CROSS_FOLDS = 10


class BaseCheck(Block):
    split: Text | None = Field(None, description="The one split that this entry is about.")
    accepted: Text | None = Field(
        None, description="A reason to accept the findings. The report shows both."
    )

    @property
    def subjects(self) -> list[str]:
        """The values of a finding's `axis` that this entry is about. None means all."""
        return []


class OfModels(BaseCheck):
    model: Text | None = Field(None, description="The one model that this entry is about.")


class WithMargin(BaseCheck):
    margin: float | None = Field(None, ge=0, le=1, description="What the bound must clear.")


class Duplicates(BaseCheck):
    kind: Literal["duplicates"]
    column: Texts = Field([], description="Further columns that each identify a row.")


class OnAxis(BaseCheck):
    axis: Text | None = Field(None, description="The one axis that this entry is about.")

    @property
    def subjects(self) -> list[str]:
        return [self.axis] if self.axis else []


class RelatedRows(OnAxis):
    kind: Literal["related_rows"]


class GroupPrior(OnAxis, WithMargin):
    kind: Literal["group_prior"]


class WithinGroup(OnAxis, OfModels, WithMargin):
    kind: Literal["within_group"]
    by: Texts = Field([], description="Further confounders: columns such as a batch.")

    @property
    def subjects(self) -> list[str]:
        return super().subjects or self.by


class SuspectFeatures(OfModels, WithMargin):
    kind: Literal["feature_baseline", "feature_ablation"]
    features: Texts = Field(min_length=1, description="The suspect columns, or patterns.")

    @property
    def subjects(self) -> list[str]:
        return [", ".join(self.features)]


class FeatureDates(BaseCheck):
    kind: Literal["feature_dates"]
    dates: Texts = Field(min_length=1, description="Columns that say when features were known.")
    prediction_time: Text = Field(description="The column or time axis of the prediction's date.")

    @property
    def subjects(self) -> list[str]:
        return self.dates


class TrainingOverlap(OfModels):
    kind: Literal["training_overlap"]
    reference: Text | None = Field(None, description="A model that saw none of the rows.")


class Declared(OfModels):
    kind: Literal["training_cutoff", "benchmark_selection"]


class Statistical(OfModels, WithMargin):
    kind: Literal[
        "split_gap", "single_feature", "label_sources", "temporal_drift", "shuffled_labels"
    ]


def _form(value: Any) -> str:
    kind = kind_of(value, "")
    if kind in ("feature_baseline", "feature_ablation"):
        return tag("features")
    if kind in ("training_cutoff", "benchmark_selection"):
        return tag("declared")
    own = ("duplicates", "related_rows", "group_prior", "within_group", "feature_dates")
    return tag(kind if kind in (*own, "training_overlap") else "statistical")


_AnyCheck = (
    Annotated[Duplicates, Tag(tag("duplicates"))]
    | Annotated[RelatedRows, Tag(tag("related_rows"))]
    | Annotated[GroupPrior, Tag(tag("group_prior"))]
    | Annotated[WithinGroup, Tag(tag("within_group"))]
    | Annotated[SuspectFeatures, Tag(tag("features"))]
    | Annotated[FeatureDates, Tag(tag("feature_dates"))]
    | Annotated[TrainingOverlap, Tag(tag("training_overlap"))]
    | Annotated[Declared, Tag(tag("declared"))]
    | Annotated[Statistical, Tag(tag("statistical"))]
)
Check = Annotated[
    _AnyCheck,
    Discriminator(_form),
    BeforeValidator(
        known_kind(tuple(CATALOGUE), "a check", "{kind: duplicates}", has_default=False)
    ),
    BeforeValidator(short_for("kind"), json_schema_input_type=str | _AnyCheck),
]
Checks = Annotated[list[Check], BeforeValidator(as_list)]
