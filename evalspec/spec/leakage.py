"""The `leakage` block: options for the checks."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator, Field, Tag

from evalspec.spec.block import Block, Text, Texts, as_list, kind_of, known_kind, short_for, tag


class BaseCheck(Block):
    split: Text | None = Field(None, description="The one split that `accepted` is about.")
    accepted: Text | None = Field(
        None, description="A reason to bear the findings. They stay in the report, with it."
    )


class Duplicates(BaseCheck):
    kind: Literal["duplicates"]
    column: Texts = Field([], description="Further columns that each identify a row.")


class RelatedRows(BaseCheck):
    kind: Literal["related_rows"]
    axis: Text | None = Field(None, description="The one axis that `accepted` is about.")


KINDS = ("duplicates", "related_rows")
Check = Annotated[
    Annotated[Duplicates, Tag(tag("duplicates"))]
    | Annotated[RelatedRows, Tag(tag("related_rows"))],
    Discriminator(lambda value: tag(kind_of(value, ""))),
    BeforeValidator(known_kind(KINDS, "a check", "{kind: duplicates}", has_default=False)),
    BeforeValidator(short_for("kind"), json_schema_input_type=Any),
]
Checks = Annotated[list[Check], BeforeValidator(as_list)]
