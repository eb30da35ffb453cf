"""The `data` block."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from evalspec.metrics.metric import OutcomeKind
from evalspec.spec.block import Block, Text, Texts, as_list, refuse, short_for
from evalspec.spec.files import Column, File, FileKeys


class Outcome(Block):
    column: Column = Field(description="The column that the models predict.")
    kind: OutcomeKind = "binary"
    positive: Texts = Field([], description="Values that count as positive. Default: 1 or true.")
    negative: Texts = Field([], description="Values that count as negative.")
    exclude: Texts = Field([], description="Values whose rows are left out and counted.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kind != "binary" and (self.positive or self.negative):
            message = f"only a binary outcome has this. Remove it, or `kind: {self.kind}`."
            raise refuse(message, at="positive" if self.positive else "negative")
        if self.negative and not self.positive:
            raise refuse("`negative` needs `positive` beside it. Add that.", at="negative")
        return self


class Condition(Block):
    """A row must meet every part. A value or a list is short for `one_of`."""

    one_of: Texts | None = None
    not_: Texts | None = Field(None, alias="not")
    at_least: float | None = None
    at_most: float | None = None
    present: bool | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if all(part is None for _, part in self):
            raise refuse("this is no condition. Give a value, a list, or {at_least: 1}.")
        return self


def _condition(value: Any) -> Any:
    return {} if value is None else short_for("one_of")(value)


Where = dict[
    Text,
    Annotated[Condition, BeforeValidator(_condition, json_schema_input_type=Texts | Condition)],
]


class Join(File):
    key: Texts = Field(min_length=1, description="The column or columns that both tables hold.")


class Data(FileKeys):
    path: Text | None = Field(None, description="The table, relative to the spec or absolute.")
    id: Texts = Field([], description="The columns that identify a row. Default: its number.")
    outcome: Annotated[
        Outcome, BeforeValidator(short_for("column"), json_schema_input_type=Text | Outcome)
    ] = Field(description="The column that the models predict.")
    where: Where = Field({}, description="Conditions that a row must meet to be kept.")
    join: Annotated[
        list[Join], BeforeValidator(as_list, json_schema_input_type=Join | list[Join])
    ] = Field([], description="Further tables, each with at most one row for a key.")
