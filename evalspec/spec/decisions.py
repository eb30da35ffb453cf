"""The `threshold` and `deployment` blocks."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from evalspec.core.prose import quote
from evalspec.spec.block import Block, refuse, tag

MAX_CUTS = 20
Risk = Annotated[float, Field(gt=0, lt=1)]
_Proportion = Annotated[float, Field(gt=0, le=1)]


def rising(cuts: list[Any]) -> list[Any]:
    if not 1 <= len(cuts) <= MAX_CUTS or any(a >= b for a, b in pairwise(cuts)):
        raise refuse(f"give 1 to {MAX_CUTS} different cuts, from the lowest to the highest.")
    return cuts


class Target(Block):
    """The target for which a threshold is chosen, outside the test rows."""

    sensitivity: _Proportion | None = Field(
        None, description="The threshold with the highest PPV that reaches this."
    )
    specificity: _Proportion | None = Field(
        None, description="The most sensitive threshold that reaches this."
    )
    ppv: _Proportion | None = Field(
        None, description="The most sensitive threshold that reaches this."
    )
    cost_ratio: float | None = Field(
        None,
        gt=0,
        le=1e12,
        description="How many false positives cost as much as one false negative.",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise refuse("give one of sensitivity, specificity, ppv and cost_ratio.")
        return self


def _check_form(value: Any) -> Any:
    if isinstance(value, dict | Target):
        return value
    if str(value).casefold() == "youden":
        return "youden"
    try:
        float(value)
    except (TypeError, ValueError):
        remedy = 'Write a number, "youden", or a target such as {sensitivity: 0.9}.'
        raise refuse(f"{quote(value)} is not a threshold. {remedy}") from None
    return value


def _form(value: Any) -> str:
    word = "youden" if value == "youden" else "number"
    return tag("target" if isinstance(value, dict | Target) else word)


Threshold = Annotated[
    Annotated[float, Tag(tag("number"))]
    | Annotated[Literal["youden"], Tag(tag("youden"))]
    | Annotated[Target, Tag(tag("target"))],
    Discriminator(_form),
    BeforeValidator(_check_form),
]


class Deployment(Block):
    prevalence: float = Field(
        ge=1e-9, lt=1, description="The proportion of positives where the model would be used."
    )
