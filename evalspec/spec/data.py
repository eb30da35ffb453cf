"""The `data` block."""

import datetime
import math
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from evalspec.core.errors import Key
from evalspec.core.prose import quote
from evalspec.metrics.metric import OutcomeKind
from evalspec.outcomes import KINDS
from evalspec.spec.block import Block, Text, Texts, as_list, refuse, short_for, tag
from evalspec.spec.files import AnyFile, Column, File, FileKeys

MAX_FILES = 1000
MAX_HORIZONS = 10
TimeUnit = Literal["hours", "days", "weeks", "months", "years"]
DAYS_IN: dict[TimeUnit, float] = {
    "hours": 1 / 24, "days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25,
}  # fmt: skip
_Horizon = Annotated[float, Field(gt=0, le=1e12)]
Horizons = Annotated[
    list[_Horizon],
    Field(min_length=1, max_length=MAX_HORIZONS),
    BeforeValidator(as_list, json_schema_input_type=_Horizon | list[_Horizon]),
]
SimilarNames = Literal["same", "different"] | None
# As mice and Stata stack imputations: the column that numbers them, with the person's identifier.
STACKING_COLUMNS = {".imp": ".id", "_mi_m": "_mi_id"}
BOOKKEEPING_COLUMNS = (*STACKING_COLUMNS, *STACKING_COLUMNS.values(), "_mi_miss")


def _bound(value: Any) -> float | str:
    """A number, or a date as text."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)):
        with suppress(ValueError):
            return datetime.date.fromisoformat(str(value)).isoformat()
    with suppress(ValueError, TypeError, OverflowError):
        if math.isfinite(number := float(value)):
            return number
    raise refuse(
        f"found {quote(value)}. Write a number such as 0.05, or a date such as 2022-01-31."
    )


Bound = Annotated[float | str, BeforeValidator(_bound, json_schema_input_type=float | str)]


class Condition(Block):
    """A row must meet every part. A value or a list is short for `one_of`."""

    one_of: Texts | None = Field(None, description="The values that pass.")
    not_: Texts | None = Field(None, alias="not", description="The values that fail.")
    contains: Texts | None = Field(
        None, description="Text that the cell must contain, in any case. Of several, any one."
    )
    at_least: Bound | None = Field(None, description="The lowest number or date that passes.")
    at_most: Bound | None = Field(None, description="The highest number or date that passes.")
    present: bool | None = Field(
        None, description="Whether the cell must have a value, or be missing."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if all(part is None for _, part in self):
            raise refuse("this is not a condition. Give a value, a list, or {at_least: 1}.")
        return self


# The keys that only some kinds of outcome take, and the error for any other kind.
_MISPLACED = {
    **dict.fromkeys(
        ("time", "start", "competing", "horizon", "time_unit"),
        "only a time-to-event outcome has this. Set `kind: time_to_event`, or remove it.",
    ),
    "columns": "many outcomes must be binary or continuous. Use `tasks`.",
    "positive": "only a binary outcome has this. Remove it, or `kind: {kind}`.",
    "negative": "only a binary outcome has this. Remove it, or `kind: {kind}`.",
    "positive_if": "this makes a binary outcome by itself. Remove `positive` and `kind`.",
    "preset": "a preset makes a binary outcome of one column. Remove it, or `kind`, `positive_if` "
    "and `columns`.",
}


class Outcome(Block):
    column: Column | None = Field(None, description="The column that the models predict.")
    columns: Texts = Field([], description="Columns or patterns, for many outcomes.")
    kind: OutcomeKind = Field(
        "binary", description="Two classes, a number, several classes, or a censored time."
    )
    preset: Literal["clinvar"] | None = Field(
        None,
        description="Pathogenic and likely pathogenic are positive, benign and likely benign are "
        "negative, and ClinVar's other classes are excluded. The lists below take precedence.",
    )
    positive: Texts = Field([], description="Values that count as positive. Default: 1 or true.")
    negative: Texts = Field([], description="Values that count as negative, or as censored.")
    time: Column | None = Field(None, description="The column of times to the event or censoring.")
    start: Column | None = Field(
        None, description="The column of dates on which follow-up starts, if `time` holds dates."
    )
    competing: Texts | None = Field(None, description="Values that are competing events.")
    horizon: Horizons | None = Field(
        None, description="The times by which risks are predicted. The first is primary."
    )
    time_unit: TimeUnit | None = Field(
        None, description="The unit of `time`. Default: the one in the column's name, if any."
    )
    positive_if: Condition | None = Field(
        None, description="Makes two classes of a column of numbers, such as {at_least: 0.5}."
    )
    exclude: Texts = Field([], description="Values whose rows are left out and counted.")
    informed_by: Texts = Field([], description="Predictors or evidence that the labellers saw.")
    informed_flag: Text | None = Field(
        None, description="A true/false column: the rows whose labels used a prediction."
    )

    @property
    def is_given(self) -> bool:
        return bool(KINDS[self.kind].capabilities)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.is_given:
            if any(value for key, value in self if key != "kind"):
                raise refuse("`kind: none` takes no other key. Remove it, or the others.", "kind")
            return self
        if bool(self.column) == bool(self.columns):
            raise refuse("give `column`, or for many outcomes `columns`, and not both.")
        taken = KINDS[self.kind].spec_keys
        if "time" in taken:
            self._check_follow_up()
        for key, message in _MISPLACED.items():
            if key not in taken and getattr(self, key) != Outcome.model_fields[key].default:
                raise refuse(message.format(kind=self.kind), at="kind" if key == "columns" else key)
        if self.positive_if and self.positive:
            raise refuse(_MISPLACED["positive_if"], at="positive_if")
        if self.preset and (self.positive_if or self.columns):
            raise refuse(_MISPLACED["preset"], at="preset")
        if (cut := self.positive_if) and (
            cut.one_of or cut.not_ or cut.contains or cut.present is not None
        ):
            raise refuse(
                "give `at_least` or `at_most`. List values under `positive`.", "positive_if"
            )
        if self.negative and not (self.positive or self.preset):
            raise refuse("`negative` needs `positive` beside it. Add that.", at="negative")
        return self

    def _check_follow_up(self) -> None:
        if self.time is None:
            raise refuse('"time" is missing. Add it: the column of follow-up times.')
        if self.time == self.column:
            raise refuse("this is also the column of statuses. Name the times.", at="time")
        if self.time == self.start:
            raise refuse("this is also `time`. Name the dates of entry.", at="start")
        if self.horizon is None:
            raise refuse(
                '"horizon" is missing. Add it: the time by which risks are predicted, in the '
                "unit of `time`, such as 1826 for five years in days."
            )
        if len(set(map(horizon_name, self.horizon))) < len(self.horizon):
            raise refuse("a horizon is listed twice. Keep one.", at="horizon")

    @property
    def horizon_names(self) -> list[str]:
        return [horizon_name(horizon) for horizon in self.horizon or ()]

    @property
    def unit_of_time(self) -> TimeUnit | None:
        return self.time_unit or ("days" if self.start else unit_in_name(str(self.time)))


def unit_in_name(column: str) -> TimeUnit | None:
    """As in OS_MONTHS. In time_5_years, the years are the length of the study, and not a unit."""
    name = re.sub("(?<=[a-z])(?=[A-Z])", " ", column).lower()
    words = set(re.findall("[a-z]+", re.sub(r"\d[\W_]?[a-z]+", " ", name)))
    short = {"hours": "hrs", "weeks": "wks", "months": "mos", "years": "yrs"}
    named = [unit for unit in DAYS_IN if {unit, unit[:-1], short.get(unit)} & words]
    return named[0] if len(named) == 1 else None


def horizon_name(horizon: float) -> str:
    """As in a model's `column`, and in the columns of a file of predictions."""
    return f"{horizon:.12g}"


def _condition(value: Any) -> Any:
    return {} if value is None else short_for("one_of")(value)


Where = dict[
    Text,
    Annotated[Condition, BeforeValidator(_condition, json_schema_input_type=Texts | Condition)],
]


def _list_or_mapping(value: Any) -> str:
    return tag("mapping" if isinstance(value, dict) else "list")


# Columns by name, or the study's names with the file's.
Renamed = Annotated[
    Annotated[Texts, Field(min_length=1), Tag(tag("list"))]
    | Annotated[dict[Text, Text], Field(min_length=1), Tag(tag("mapping"))],
    Discriminator(_list_or_mapping),
]


def _check_variant(columns: Collection[str] | None) -> None:
    if columns is not None and len(columns) not in (1, 2, 4):
        raise refuse(
            "name four columns (chromosome, position, reference and alternate allele), one that "
            "holds them all, or two (protein and substitution).",
            at="variant",
        )


class Join(File):
    key: Renamed | None = Field(
        None,
        description="The column or columns that both tables hold, or {study's name: file's name}.",
    )
    variant: Renamed | None = Field(
        None,
        description="In place of `key`: the file's columns that hold the variant, in a form of "
        "`data.variant`, or {study's name: file's name}.",
    )
    columns: Renamed | None = Field(  # type: ignore[assignment]
        None,
        description="{study's name: file's name}. A list is the header of a file without one.",
    )
    where: Where | None = Field(None, description="Conditions on the rows of this table.")
    reduce: Literal["max", "min", "mean", "median", "sum"] | None = Field(
        None, description="Combines the numbers of the rows that repeat a key."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.key and self.variant:
            raise refuse("a join has `key` or `variant`, and not both. Remove one.", at="variant")
        if not (self.key or self.variant):
            raise refuse(
                '"key" is missing. Add it: the columns that both tables hold, or `variant`.'
            )
        _check_variant(self.variant)
        if self.variant and self.reduce == "sum":
            message = "the scores of a variant's transcripts cannot be summed."
            raise refuse(f"{message} Choose max, min, mean or median.", at="reduce")
        return self

    @property
    def matched_by(self) -> str:
        return "variant" if self.variant else "key"

    @property
    def key_names(self) -> list[str]:
        """In the study, unless they are those of `data.variant`."""
        return list(self.key or (self.variant if isinstance(self.variant, dict) else ()))

    @property
    def file_key(self) -> list[str]:
        names = self.key or self.variant or []
        return list(names.values()) if isinstance(names, dict) else names

    @property
    def renamed(self) -> dict[str, str]:
        return self.columns if isinstance(self.columns, dict) else {}


class Extract(Block):
    column: Text = Field(description="The column of text.")
    pattern: Text = Field(description="A regular expression, whose first group is the new cell.")


def _path_form(value: Any) -> str:
    return tag(
        "named" if isinstance(value, dict) else "list" if isinstance(value, list | tuple) else "one"
    )


_Files = Annotated[list[AnyFile], Field(min_length=1, max_length=MAX_FILES)]
Paths = Annotated[
    Annotated[Text, Tag(tag("one"))]
    | Annotated[_Files, Tag(tag("list"))]
    | Annotated[
        dict[
            Text,
            Annotated[_Files, BeforeValidator(as_list, json_schema_input_type=AnyFile | _Files)],
        ],
        Field(min_length=1),
        Tag(tag("named")),
    ],
    Discriminator(_path_form),
]


class Data(FileKeys):
    path: Paths | None = Field(
        None, description="The table, or a list or mapping of files to stack."
    )
    id: Texts = Field([], description="The columns that identify a row. Default: its number.")
    variant: Texts | None = Field(
        None,
        description="The columns of chromosome, position, reference and alternate allele; one "
        "column in SPDI or a form such as chr1-100-A-G; or those of protein and substitution.",
    )
    similar_names: SimilarNames = Field(
        None,
        description="Whether identifiers that are similar but not equal, such as 007 and 7, are "
        "the same. Default: splits and checks assume so, and joins ask.",
    )
    outcome: Annotated[
        Outcome, BeforeValidator(short_for("column"), json_schema_input_type=Text | Outcome)
    ] = Field(
        default_factory=lambda: Outcome(kind="none"),
        description="The column that the models predict. Only a spec with no model may omit it.",
    )
    imputation: Text | None = Field(
        None,
        description="In a stacked table of multiple imputations, the column that numbers them. "
        "Number 0 is the data before imputation.",
    )
    weight: Column | None = Field(
        None, description="The column of sampling weights, for a survey or a case-cohort study."
    )
    where: Where = Field({}, description="Conditions that a row must meet to be kept.")
    categorical: Texts | None = Field(
        None, description="Columns of numbers that are codes for categories, as group axes are."
    )
    selected_by: Texts = Field([], description="Methods that chose which rows are in the table.")
    extract: dict[Text, Extract] = Field({}, description="New columns, from the text of others.")
    join: Annotated[
        list[Join], BeforeValidator(as_list, json_schema_input_type=Join | list[Join])
    ] = Field([], description="Further tables, whose rows are matched by a key or a variant.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_variant(self.variant)
        if self.imputation and (not self.id or self.imputation in self.id):
            raise refuse(
                "a person's imputations are matched by `id`. Set it to the columns that identify "
                "a person, such as `.id` or `_mi_id`, and not this one.",
                at="imputation",
            )
        if self.stacked and self.sha256:
            raise refuse("each stacked file has its own. Write {path: ..., sha256: ...}.", "sha256")
        for _, _, file in self.stacked:
            if file.decimal or file.date_format:
                message = "stacked files share `decimal` and `date_format`. Set them beside `path`."
                raise refuse(message, at="path")
        return self

    @property
    def stacked(self) -> list[tuple[Key, str, File]]:
        """Each file's place below `path`, and its source."""
        if isinstance(self.path, list):
            return [((index,), file.path, file) for index, file in enumerate(self.path)]
        named = self.path if isinstance(self.path, dict) else {}
        return [
            ((name, i), name, file) for name, files in named.items() for i, file in enumerate(files)
        ]
