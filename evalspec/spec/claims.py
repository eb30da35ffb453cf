"""The `claims` block."""

from itertools import zip_longest
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from evalspec.metrics.registry import built_in
from evalspec.spec.block import Block, Text, Texts, as_list, kind_of, known_kind, refuse, tag
from evalspec.spec.decisions import Deployment
from evalspec.spec.inference import MetricName
from evalspec.spec.printed import Number, PValue, printed_parts, why_unfit, with_percent_sign

MAX_FOLDS, MAX_CLASSES = 1000, 100


class Quoted(Block):
    quote: Text | None = Field(None, description="The claim in its authors' words.")
    source: Text | None = Field(None, description="Where it is made.")


class OfModel(Quoted):
    model: Text = Field(description="A model, or a term of the experiment.")
    task: Text | None = Field(None, description="Needed where there are several.")
    experiment: Text | None = Field(
        None, description="The experiment that it is about, in place of a task."
    )
    split: Text | None = Field(None, description="Default: the primary split.")
    metric: MetricName | None = Field(None, description="Default: the primary metric.")
    outcome: Text | None = Field(None, description="One of many outcomes. Default: their mean.")
    horizon: float | None = Field(None, description="Of a time to event. Default: the first.")

    @property
    def models(self) -> list[str]:
        return [self.model]

    @model_validator(mode="after")
    def _check_place(self) -> Self:
        place = (self.task, self.split, self.metric, self.outcome, self.horizon)
        if self.experiment and any(part is not None for part in place):
            raise refuse(
                "an experiment has no `task`, `split`, `metric`, `outcome` or `horizon`. Remove "
                "those."
            )
        return self


def _as_label(value: Any) -> Any:
    """`{sex: F}` is `sex=F`."""
    if isinstance(value, dict) and len(value) == 1:
        return "=".join(map(str, *value.items()))
    return value


class OfValue(OfModel):
    kind: Literal["value", "at_least"]
    value: Number = Field(description="The number as it is printed.")
    subgroup: Annotated[Text | None, BeforeValidator(_as_label, json_schema_input_type=Any)] = (
        Field(None, description="The subgroup that it is about, such as `sex=F`.")
    )
    adjusted: bool = Field(
        False, description="It is about the effect per SD, with the model's `adjust` held fixed."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.subgroup and (self.adjusted or self.experiment):
            raise refuse("this takes no `adjusted` or `experiment`. Remove those.", at="subgroup")
        if self.adjusted and (self.metric or self.experiment):
            raise refuse("this takes no `metric` or `experiment`. Remove those.", at="adjusted")
        return self


class OfPair(OfModel):
    kind: Literal["better", "non_inferior"]
    than: Text = Field(description="The other model.")
    margin: float = Field(0, ge=0, description="The superiority or non-inferiority margin.")

    @property
    def models(self) -> list[str]:
        return [self.model, self.than]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kind == "non_inferior" and not self.margin:
            raise refuse(
                "this needs a `margin`: the largest decrease in performance that is acceptable. "
                "Add it."
            )
        if self.model == self.than:
            raise refuse("name two different models.", at="than")
        return self


class Across(OfModel):
    kind: Literal["generalises", "equitable"]
    across: Text = Field(description="The other split, or the subgroup's column.")
    margin: float = Field(
        0.05, gt=0, description="The largest decrease in performance that is acceptable."
    )


class Calibrated(OfModel):
    kind: Literal["calibrated"]
    tolerance: float = Field(
        1.25,
        gt=1,
        description="The factor by which the calibration slope and O/E ratio may differ from 1.",
    )


TestSet = list[Annotated[int, Field(ge=0, le=10**9)]]


class Reported(Quoted):
    kind: Literal["reported"]
    n: int | None = Field(
        None, ge=2, le=10**9, description="The number of test rows, over all folds."
    )
    n_positive: int | None = Field(None, ge=1, description="How many of them are positive.")
    classes: dict[Text, Annotated[int, Field(ge=1, le=10**9)]] | None = Field(
        None, min_length=2, max_length=MAX_CLASSES, description="The test rows of each class."
    )
    outcome_sd: Number | None = Field(
        None, description="For a continuous outcome: its standard deviation in the test rows."
    )
    folds: (
        Annotated[
            Annotated[int, Field(ge=1, le=MAX_FOLDS), Tag(tag("count"))]
            | Annotated[list[TestSet], Field(min_length=2, max_length=MAX_FOLDS), Tag(tag("list"))],
            Discriminator(lambda value: tag("list" if isinstance(value, list) else "count")),
        ]
        | None
    ) = Field(
        None,
        description="How many folds the values are means over, or each fold's or test set's rows "
        "by class, positives first.",
    )
    repeats: int | None = Field(
        None, ge=1, le=1000, description="How often the cross-validation was repeated."
    )
    strict: bool | None = Field(
        None, description="Tries only what is stated, with stratified folds and standard metrics."
    )
    values: dict[Text, dict[MetricName, Number]] = Field(
        max_length=50, description="Each model's printed metrics. The first is the paper's own."
    )
    p_values: Annotated[
        dict[Text, PValue],
        BeforeValidator(
            lambda v: v if isinstance(v, dict) else dict(enumerate(as_list(v), start=1)),
            json_schema_input_type=Any,
        ),
    ] = Field({}, max_length=1000, description='As printed, such as "<0.001": a list, or by name.')
    n_tests: int | None = Field(None, ge=1, le=10**6, description="All tests that were made.")
    split_by: Texts = Field([], description="What the split kept apart, or `random`.")
    n_groups: int | None = Field(None, ge=1, description="Genes or families among the test rows.")
    deployment: Deployment | None = Field(None, description="Default: the spec's own.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        for model, own in self.texts.items():
            if reason := next(filter(None, map(why_unfit, map(built_in, own), own.values())), None):
                raise refuse(f"for {model}, {reason}", at="values")
        self._check_sizes()
        if (self.n_groups or 0) > self.n_rows:
            raise refuse("this cannot exceed `n`. Check the two.", at="n_groups")
        if self.n_tests and self.n_tests < len(self.p_values):
            raise refuse("there are more `p_values` than this. Raise it.", at="n_tests")
        return self

    def _check_sizes(self) -> None:
        if not (self.n or self.classes):
            raise refuse("give the number of test rows as `n`, or by class as `classes`.")
        if self.classes and (self.n_positive or self.n not in (None, self.n_rows)):
            raise refuse("these give `n` and `n_positive`. Remove those two.", at="classes")
        if (self.n_positive or 0) >= self.n_rows:
            raise refuse("this must be below `n`. Check the two.", at="n_positive")
        metrics = [built_in(name) for own in self.values.values() for name in own]
        if not self.class_sizes and any(m and m.needs_classes for m in metrics):
            raise refuse("metrics of classes need `n_positive` or `classes`. Add one.", at="values")
        if self.outcome_sd and self.class_sizes:
            raise refuse("this is for a continuous outcome. Remove it.", at="outcome_sd")
        if isinstance(self.folds, int) and self.folds > self.n_rows:
            raise refuse("there cannot be more folds than test rows. Check `n`.", at="folds")
        sums = [sum(own) for own in zip_longest(*self.listed_folds, fillvalue=-(10**12))]
        if self.listed_folds and (sums != self.class_sizes or not all(map(sum, self.listed_folds))):
            message = "the folds must add up to the rows of each class, and none may be empty."
            raise refuse(f"{message} Write each as [positives, negatives].", at="folds")

    @property
    def n_rows(self) -> int:
        return sum(self.classes.values()) if self.classes else self.n or 0

    @property
    def class_sizes(self) -> list[int]:
        """Positives first. Empty for a continuous outcome."""
        if self.n_positive:
            return [self.n_positive, self.n_rows - self.n_positive]
        return list((self.classes or {}).values())

    @property
    def listed_folds(self) -> list[list[int]]:
        return self.folds if isinstance(self.folds, list) else []

    @property
    def texts(self) -> dict[str, dict[str, str]]:
        """The values, with the percent signs that a value such as 87.5 ± 1.4 shows to be absent."""
        signed = {
            model: {name: with_percent_sign(built_in(name), text) for name, text in own.items()}
            for model, own in self.values.items()
        }
        changed = (t for m, own in self.values.items() for k, t in own.items() if signed[m][k] != t)
        return signed if any(len(printed_parts(text)) > 1 for text in changed) else self.values


_FORMS = {
    "value": "value", "at_least": "value", "better": "pair", "non_inferior": "pair",
    "generalises": "across", "equitable": "across", "calibrated": "calibrated",
    "reported": "reported",
}  # fmt: skip
Testable = OfValue | OfPair | Across | Calibrated
ClaimSpec = Annotated[
    Annotated[OfValue, Tag(tag("value"))]
    | Annotated[OfPair, Tag(tag("pair"))]
    | Annotated[Across, Tag(tag("across"))]
    | Annotated[Calibrated, Tag(tag("calibrated"))]
    | Annotated[Reported, Tag(tag("reported"))],
    Discriminator(lambda value: tag(_FORMS[kind_of(value, "")])),
    BeforeValidator(known_kind(tuple(_FORMS), "a claim", "{kind: value}", has_default=False)),
]
