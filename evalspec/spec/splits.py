"""The `splits` block."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from evalspec.prose import listing, quote
from evalspec.spec.block import Block, Text, Texts, refuse
from evalspec.spec.files import Column

MOST_FOLDS = 200
DEFAULT_FOLDS = 5
_FORMS = ("folds", "test", "given")


def _check_folds(value: Any) -> Any:
    text = str(value).casefold()
    if text == "each":
        return text
    if text.isdecimal() and len(text) < 10 and 2 <= int(text) <= MOST_FOLDS:
        return int(text)
    raise refuse(f'found {quote(value)}. Write a number from 2 to {MOST_FOLDS}, or "each".')


class Split(Block):
    by: Texts = Field([], description="Axes or columns whose groups stay whole. Default: none.")
    folds: Annotated[int | Literal["each"], BeforeValidator(_check_folds)] | None = None
    test: float | None = Field(None, gt=0, lt=1, description="The share of rows to hold out.")
    given: Column | None = Field(
        None, description="A column of fold numbers, or of train, validation and test."
    )
    label: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _default_to_folds(cls, value: Any) -> Any:
        if isinstance(value, dict) and all(value.get(form) is None for form in _FORMS):
            return value | {"folds": DEFAULT_FOLDS}
        return value

    @model_validator(mode="after")
    def _check(self) -> Self:
        forms = [form for form in _FORMS if getattr(self, form) is not None]
        if len(forms) > 1:
            message = f"{listing(f'`{form}`' for form in forms)} exclude each other. Keep one."
            raise refuse(message, at=forms[-1])
        if self.folds == "each" and len(self.by) != 1:
            raise refuse("`each` leaves out one group at a time. Name one axis in `by`.", "folds")
        if self.given and self.by:
            raise refuse("a given split is taken as it is. Remove `by`.", at="by")
        return self
