"""The `subgroups` block."""

from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from evalspec.spec.block import Block, Text, as_list, refuse, short_for
from evalspec.spec.decisions import MOST_CUTS, rising


class Subgroups(Block):
    column: Text | None = Field(None, description="A column, or a declared axis.")
    cuts: Annotated[list[float], BeforeValidator(as_list), AfterValidator(rising)] | None = None
    quantiles: int | None = Field(None, ge=2, le=MOST_CUTS)
    purity: Text | None = Field(
        None, description="An axis, whose groups are pure if all their rows have one outcome."
    )
    label: Text | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.column is None) == (self.purity is None):
            raise refuse("give either `column` or `purity`.")
        if self.cuts and self.quantiles:
            raise refuse("`cuts` and `quantiles` exclude each other. Keep one.", at="quantiles")
        if self.purity and (self.cuts or self.quantiles):
            raise refuse("groups are pure or mixed. Remove `cuts` and `quantiles`.", at="purity")
        return self

    @property
    def name(self) -> str:
        return self.column or f"{self.purity} purity"


SubgroupList = Annotated[
    list[
        Annotated[
            Subgroups, BeforeValidator(short_for("column"), json_schema_input_type=Text | Subgroups)
        ]
    ],
    BeforeValidator(as_list),
]
