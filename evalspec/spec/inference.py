"""The `inference`, `comparisons` and `multiple_testing` blocks."""

from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag

from evalspec.spec.block import Block, Text, as_list, one_of, tag
from evalspec.spec.metrics import result_name

Method = Literal["jackknife", "bootstrap", "delong"]
Correction = Literal["holm", "bonferroni", "bh", "by", "none"]


MetricName = Annotated[Text, AfterValidator(result_name)]


class Inference(Block):
    method: Annotated[Method, BeforeValidator(one_of(get_args(Method), "a method"))] = Field(
        "jackknife", description="How intervals are made."
    )
    cluster: Text | None = Field(
        None, description='The axis or column to resample, or "rows". Default: all dependence axes.'
    )
    level: float = Field(0.95, ge=0.5, lt=1, description="The level of the confidence intervals.")
    resamples: int = Field(
        2000, ge=100, le=1_000_000, description="For the bootstrap and the permutation test."
    )
    test: Literal["t", "permutation"] = Field("t", description="The test of a paired difference.")


def _keyword_or_list(value: Any) -> str:
    return tag("list" if isinstance(value, list | tuple) else "keyword")


def _listed_unless_keyword(value: Any) -> Any:
    return value if value in ("primary", "all") else as_list(value)


Scope = Annotated[Literal["primary", "all"], Tag(tag("keyword"))]
Pair = Annotated[list[Text], Field(min_length=2, max_length=2)]


class Comparisons(Block):
    """Declares the family of tests."""

    pairs: Annotated[
        Annotated[Literal["baselines", "all"], Tag(tag("keyword"))]
        | Annotated[list[Pair], Tag(tag("list"))],
        Discriminator(_keyword_or_list),
    ] = Field(
        "baselines", description="Each model against each baseline, all pairs, or a list of pairs."
    )
    metrics: Annotated[
        Scope | Annotated[list[MetricName], Tag(tag("list"))],
        Discriminator(_keyword_or_list),
        BeforeValidator(_listed_unless_keyword, json_schema_input_type=str | list[str]),
    ] = Field("primary", description="The metrics that are tested.")
    splits: Annotated[
        Scope | Annotated[list[Text], Tag(tag("list"))],
        Discriminator(_keyword_or_list),
        BeforeValidator(_listed_unless_keyword, json_schema_input_type=Text | list[Text]),
    ] = Field("primary", description="The splits that are tested.")
    margin: float | None = Field(
        None, gt=0, description="The smallest difference in the primary metric that matters."
    )


class MultipleTesting(Block):
    method: Annotated[Correction, BeforeValidator(one_of(get_args(Correction), "a correction"))] = (
        Field("holm", description="The correction, across all tasks.")
    )
    alpha: float = Field(
        0.05, gt=0, lt=1, description="The significance level for the whole family of tests."
    )
