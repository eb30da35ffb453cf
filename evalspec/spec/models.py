"""The entries of `models` and `baselines`."""

import math
import re
from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, JsonValue, Tag

from evalspec.spec.block import Block, Name, Text, Texts, kind_of, known_kind, one_of, refuse, tag
from evalspec.spec.decisions import Threshold
from evalspec.spec.estimators import why_not_an_estimator
from evalspec.spec.files import Column, File
from evalspec.spec.source import Unquoted

_CORE_SCHEMA_FLOAT = r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]{1,2})?"


Recalibrate = Literal["platt", "isotonic", "temperature", "prevalence"]


class Entry(Block):
    label: Text | None = Field(None, description="The name shown in the report.")
    threshold: Threshold | None = Field(None, description="In place of the task's threshold.")
    recalibrate: (
        Annotated[Recalibrate, BeforeValidator(one_of(get_args(Recalibrate), "a recalibration"))]
        | None
    ) = None
    adjust: Texts = Field([], description="Covariates, for the score's gain over them.")


class Fitted(Entry):
    """A model that evalspec fits on each fold's training rows."""

    output: Literal["score", "probability"] | None = Field(
        None, description="Default: probability, where the model has one."
    )

    @property
    def fitted(self) -> bool:
        return True


class Scores(Entry):
    """Scores that were computed elsewhere."""

    output: Literal["score", "probability", "logit", "label"] = "score"
    direction: Literal["higher", "lower"] = Field(
        "higher", description="Which scores mean positive, or a higher outcome. Never guessed."
    )

    @property
    def fitted(self) -> bool:
        return False


def _columns_form(value: Any) -> str:
    by_class = isinstance(value, dict) and not {"name", "after"} & set(value)
    return tag("classes" if by_class else "one")


ScoreColumns = Annotated[
    Annotated[Column, Tag(tag("one"))]
    | Annotated[dict[Text, Text], Field(min_length=2), Tag(tag("classes"))],
    Discriminator(_columns_form),
]


class ColumnModel(Scores):
    misplaced: ClassVar = {
        "path": "For a file of predictions, add `kind: predictions`.",
        "estimator": "To fit a model, add `kind: estimator`.",
        "features": "To fit a model, add `kind: estimator`.",
        "by": "For the mean outcome of each group, add `kind: group_mean`.",
    }
    kind: Literal["column"] = "column"
    column: ScoreColumns = Field(description="The column of scores, or one for each class.")
    trained_in: Name | None = Field(
        None, description="The split on whose folds these scores were held out."
    )


class PredictionsModel(Scores, File):
    kind: Literal["predictions"]


def _typed(value: Any) -> Any:
    """YAML 1.2's types, because scikit-learn tells 1 from 1.0."""
    if isinstance(value, dict):
        return {str(key): _typed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_typed(item) for item in value]
    if isinstance(value, float) and value == math.inf:
        return ".inf"
    if not isinstance(value, Unquoted):
        return value
    if re.fullmatch(r"[-+]?[0-9]{1,18}", value):
        return int(value)
    if len(value) < 100 and re.fullmatch(_CORE_SCHEMA_FLOAT, value):
        return float(value)
    return {"true": True, "false": False, "none": None}.get(value.lower(), str(value))


def _check_estimator(name: str) -> str:
    if reason := why_not_an_estimator(name):
        raise refuse(reason)
    return name


class EstimatorModel(Fitted):
    kind: Literal["estimator"]
    estimator: Annotated[Text, AfterValidator(_check_estimator)] = Field(
        description="One of linear, glm, random_forest, gradient_boosting, or a scikit-learn class."
    )
    features: Texts = Field(min_length=1, description='Columns, or patterns such as "phylop_*".')
    scale: bool = Field(True, description="Whether numbers get mean 0 and variance 1.")
    params: Annotated[dict[str, JsonValue], BeforeValidator(_typed)] = Field(
        {}, description="Arguments of the scikit-learn class."
    )


class ConstantModel(Fitted):
    """The mean outcome of the training rows."""

    kind: Literal["constant"]


class GroupMeanModel(Fitted):
    """The mean outcome of the training rows in the same group."""

    kind: Literal["group_mean"]
    by: Text = Field(description="The axis or column that names the groups.")


KINDS = ("column", "predictions", "estimator", "constant", "group_mean")


Model = Annotated[
    Annotated[ColumnModel, Tag(tag("column"))]
    | Annotated[PredictionsModel, Tag(tag("predictions"))]
    | Annotated[EstimatorModel, Tag(tag("estimator"))]
    | Annotated[ConstantModel, Tag(tag("constant"))]
    | Annotated[GroupMeanModel, Tag(tag("group_mean"))],
    Discriminator(lambda value: tag(kind_of(value, "column"))),
    BeforeValidator(known_kind(KINDS, "a model", "{column: score}")),
]
