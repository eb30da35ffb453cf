"""What all blocks of a spec share: strict keys, short forms, and messages with a remedy."""

import datetime
import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from evalspec.core.prose import closest, listing, quote, suggest

NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_.+-]*"
MAX_NAME_LENGTH = 100

_EXPECTED = {
    "model_type": "keys and values, such as {{key: value}}",
    "dict_type": "keys and values, such as {{key: value}}",
    "list_type": "a list, such as [a, b]",
    "string_type": "one piece of text; put quotes around text that holds : , or a bracket",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "float_type": "a number, such as 0.05",
    "float_parsing": "a number, such as 0.05",
    "finite_number": "a finite number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "greater_than": "a number above {gt:g}",
    "greater_than_equal": "a number of at least {ge:,}",
    "less_than": "a number below {lt:g}",
    "less_than_equal": "a number of at most {le:,}",
    "literal_error": "{expected}",
    "too_short": "at least {min_length} item(s)",
    "too_long": "at most {max_length} items",
    "string_too_short": "some text",
}


def refuse(message: str, at: str | None = None, kind: str = "refused") -> PydanticCustomError:
    """An error for a validator to raise. `at` is the key within the value that is at fault."""
    return PydanticCustomError(kind, "{message}", {"message": message, "at": at})


class Block(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)
    # Remedies for keys that users are likely to put in the wrong place.
    misplaced: ClassVar[Mapping[str, str]] = {}
    # Keys that may stand beside this block's own.
    neighbours: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="wrap")
    @classmethod
    def _explain(cls, value: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            return handler(value)
        except ValidationError as found:
            errors = found.errors()
        keys = cls.keys()
        own = [(e["type"], str(e["loc"][0])) for e in errors if len(e["loc"]) == 1]
        misspelt = {(closest(key, keys),) for kind, key in own if kind == "extra_forbidden"}
        errors = [e for e in errors if not (e["type"] == "missing" and e["loc"] in misspelt)]
        raise ValidationError.from_exception_data(cls.__name__, [cls._reword(e) for e in errors])

    @classmethod
    def keys(cls) -> list[str]:
        return [*(field.alias or name for name, field in cls.model_fields.items()), *cls.neighbours]

    @classmethod
    def _reword(cls, found: ErrorDetails) -> InitErrorDetails:
        kind, location, context = found["type"], found["loc"], found.get("ctx", {})
        if "message" in context:
            message = context["message"]
            location += (context["at"],) if context["at"] else ()
        elif kind == "extra_forbidden":
            key, kind = str(location[-1]), "bad_name"
            remedy = cls.misplaced.get(key) or suggest(key, cls.keys())
            message = f"unknown key {quote(key)}. {remedy}"
        elif kind == "missing":
            message = f"{quote(location[-1])} is missing. Add it."
            fields = {field.alias or name: field for name, field in cls.model_fields.items()}
            if meaning := fields[str(location[-1])].description:
                message = f"{message[:-1]}: {meaning[0].lower()}{meaning[1:]}"
        elif kind in _EXPECTED:
            expected = _EXPECTED[kind].format(**context).replace("'", '"')
            message = f"found {_describe(found['input'])}. Write {expected}."
        else:
            message = f"{found['msg']}."
        return {"type": refuse(message, kind=kind), "loc": location, "input": found["input"]}


def _describe(value: Any) -> str:
    if value is None:
        return "nothing"
    if isinstance(value, list | dict):
        shape = "list" if isinstance(value, list) else "mapping"
        return f"a {shape}" if value else f"an empty {shape}"
    return quote(value)


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float | os.PathLike | datetime.date) else value


def _check_name(name: str) -> str:
    if not re.fullmatch(NAME_PATTERN, name) or len(name) > MAX_NAME_LENGTH:
        raise refuse(
            f"{quote(name)} cannot be a name. Use up to {MAX_NAME_LENGTH} letters, digits and "
            "_ . + -, starting with a letter or digit, and put the display name in `label`.",
            kind="bad_name",
        )
    return name


Text = Annotated[
    str,
    Field(min_length=1),
    BeforeValidator(_as_text, json_schema_input_type=str | float | bool),
]
Name = Annotated[str, BeforeValidator(_as_text), AfterValidator(_check_name)]


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Texts = Annotated[list[Text], BeforeValidator(as_list, json_schema_input_type=Text | list[Text])]


def short_for(key: str) -> Callable[[Any], Any]:
    """A value that is no mapping stands for `{key: value}`."""
    return lambda value: value if isinstance(value, dict | BaseModel) else {key: value}


def one_of(choices: Iterable[str], what: str) -> Callable[[Any], Any]:
    """Accepts a keyword in any letter case."""
    words = list(choices)

    def check(value: Any) -> Any:
        if isinstance(value, str) and value.casefold() in words:
            return value.casefold()
        options = listing(map(quote, words), "or")
        raise refuse(f"{_describe(value)} is not {what}. Choose {options}.")

    return check


def kind_of(value: Any, default: str) -> Any:
    return value.get("kind", default) if isinstance(value, dict) else getattr(value, "kind", None)


def known_kind(
    kinds: tuple[str, ...], what: str, example: str, has_default: bool = True
) -> Callable[[Any], Any]:
    """Checks the `kind` of a block with variants. The first is the default."""

    def check(value: Any) -> Any:
        if not isinstance(value, dict | Block):
            raise refuse(f"{what} takes keys and values. Write, for example, {example}.")
        if (kind := kind_of(value, kinds[0] if has_default else "")) not in kinds:
            raise refuse(f"there is no kind {quote(kind)}. {suggest(str(kind), kinds)}", at="kind")
        return value

    return check


def tag(name: str) -> str:
    """The name of a union's variant, which no key of a spec can be mistaken for."""
    return f"<{name}>"


def _check_code(reference: str) -> str:
    if not re.fullmatch(r".+\.py:[^\W\d]\w*", reference):
        raise refuse("name a file and a function in it, such as mine.py:my_function.")
    return reference


CodeReference = Annotated[Text, AfterValidator(_check_code)]
