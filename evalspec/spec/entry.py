"""What every model and baseline may say."""

from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, Field

from evalspec.spec.block import Block, Text, Texts, as_list, one_of
from evalspec.spec.decisions import Threshold
from evalspec.spec.evidence import EvidenceOptions
from evalspec.spec.files import AnyFile

Recalibrate = Literal["platt", "isotonic", "temperature", "prevalence"]
Regime = Literal["zero_shot", "probe", "fine_tuned", "scratch"]
SelectedOn = Literal["train", "validation", "external", "test"]


class Entry(Block):
    label: Text | None = Field(None, description="The name shown in the report.")
    threshold: Threshold | None = Field(None, description="In place of the task's threshold.")
    recalibrate: (
        Annotated[Recalibrate, BeforeValidator(one_of(get_args(Recalibrate), "a recalibration"))]
        | None
    ) = Field(
        None,
        description="Recalibrates its output, without using the outcomes that it is tested on.",
    )
    adjust: Texts = Field(
        [], description="Covariates, to estimate the score's incremental value over them."
    )
    evidence: EvidenceOptions | None = Field(
        None, description="Derives or tests its thresholds for the ACMG/AMP criteria PP3 and BP4."
    )
    regime: Regime | None = Field(None, description="How a neural network was used or trained.")
    uses: Texts = Field([], description="Other predictors or evidence that it is built from.")
    trained_on: Annotated[
        list[AnyFile], BeforeValidator(as_list, json_schema_input_type=AnyFile | list[AnyFile])
    ] = Field([], description="Its training or pretraining data: ids, VCF, FASTA or BED.")
    trained_until: Text | None = Field(None, description="The last date of its training data.")
    selected_on: (
        Annotated[SelectedOn, BeforeValidator(one_of(get_args(SelectedOn), "a set of rows"))] | None
    ) = Field(None, description="The rows on which it, or its settings, were chosen.")

    @property
    def is_inverse(self) -> bool:
        """Whether lower scores mean a higher outcome."""
        return getattr(self, "direction", None) == "lower"
