"""What every model and baseline may say."""

from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, Field

from evalspec.spec.block import Block, Text, Texts, one_of
from evalspec.spec.decisions import Threshold

Recalibrate = Literal["platt", "isotonic", "temperature", "prevalence"]
Regime = Literal["zero_shot", "probe", "fine_tuned", "scratch"]


class Entry(Block):
    label: Text | None = Field(None, description="The name shown in the report.")
    threshold: Threshold | None = Field(None, description="In place of the task's threshold.")
    recalibrate: (
        Annotated[Recalibrate, BeforeValidator(one_of(get_args(Recalibrate), "a recalibration"))]
        | None
    ) = None
    adjust: Texts = Field([], description="Covariates, for the score's gain over them.")
    regime: Regime | None = Field(None, description="How a neural network was used or trained.")
