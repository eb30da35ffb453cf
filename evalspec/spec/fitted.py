"""The models that evalspec fits on each fold's training rows."""

import math
import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    JsonValue,
    Tag,
    model_validator,
)

from evalspec.core.prose import closest
from evalspec.spec.block import Block, CodeReference, Text, Texts, as_list, refuse, tag
from evalspec.spec.entry import Entry
from evalspec.spec.estimators import why_not_an_estimator
from evalspec.spec.files import AnyFile
from evalspec.spec.source import Unquoted

MAX_SEEDS = 100
MAX_CANDIDATES = 200
MAX_KMER = 12
_CORE_SCHEMA_FLOAT = r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"


def _proportions(value: Any) -> Any:
    word = str(value).casefold()
    return [0.1, 0.25, 0.5] if word == "true" else [] if word == "false" else as_list(value)


class Fitted(Entry):
    output: Literal["score", "probability"] | None = Field(
        None, description="Default: probability, where the model has one."
    )
    learning_curve: Annotated[
        list[Annotated[float, Field(gt=0, le=1)]],
        Field(max_length=20),
        BeforeValidator(_proportions, json_schema_input_type=bool | float | list[float]),
    ] = Field([], description="Proportions of the training set to fit on, for a learning curve.")

    @property
    def fitted(self) -> bool:
        return True


def _typed(value: Any) -> Any:
    """YAML 1.2's types, because scikit-learn tells 1 from 1.0."""
    if isinstance(value, dict):
        return {str(key): _typed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_typed(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        # JSON has no such numbers, so the resolved spec keeps them as text.
        return re.sub("(inf|nan)", r".\1", str(value))
    if not isinstance(value, Unquoted):
        return value
    if re.fullmatch(r"[-+]?[0-9]{1,18}", value):
        return int(value)
    if re.fullmatch(r"0x[0-9a-fA-F]{1,15}|0o[0-7]{1,20}", value):
        return int(value, 0)
    if len(value) < 100 and re.fullmatch(_CORE_SCHEMA_FLOAT, value):
        return _typed(float(value))
    return {"true": True, "false": False, "none": None}.get(value.lower(), str(value))


class Built(Block):
    """Features that are made from one column, which their first key names."""

    @property
    def form(self) -> str:
        return self.keys()[0]

    @property
    def column(self) -> str:
        return str(getattr(self, self.form))


Strand = Annotated[
    Literal["forward", "both"] | None,
    Field(description="Whether the reverse complement is read too. Default: for DNA, not for RNA."),
]


class Kmers(Built):
    kmer: Text = Field(description="A column of sequences.")
    k: int = Field(4, ge=1, le=MAX_KMER, description="The length of the k-mers that are counted.")
    strand: Strand = None


class OneHot(Built):
    one_hot: Text = Field(description="A column of aligned sequences, or of mutants.")


class Substitution(Built):
    substitution: Text = Field(description="A column of protein mutants, such as A1P:D2N.")


class Spline(Built):
    spline: Text = Field(description="A numeric column, to model as a restricted cubic spline.")
    knots: Annotated[
        Annotated[int, Field(ge=3, le=7), Tag(tag("number"))]
        | Annotated[tuple[float, ...], Field(min_length=3, max_length=20), Tag(tag("places"))],
        Discriminator(lambda v: tag("places" if isinstance(v, list | tuple) else "number")),
    ] = Field(4, description="The number of knots, at Harrell's quantiles, or their positions.")

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if isinstance(self.knots, tuple) and list(self.knots) != sorted(set(self.knots)):
            raise refuse("list different positions, from the lowest to the highest.", at="knots")
        return self


def _feature_form(value: Any) -> str:
    if isinstance(value, dict):
        named = (closest(str(key), ["one_hot", "substitution", "spline"]) for key in value)
        return tag(next(filter(None, named), "kmer"))
    return tag(value.form if isinstance(value, Built) else "column")


Feature = Annotated[
    Annotated[Text, Tag(tag("column"))]
    | Annotated[Kmers, Tag(tag("kmer"))]
    | Annotated[OneHot, Tag(tag("one_hot"))]
    | Annotated[Substitution, Tag(tag("substitution"))]
    | Annotated[Spline, Tag(tag("spline"))],
    Discriminator(_feature_form),
]
Seeds = Annotated[
    list[Annotated[int, Field(ge=0, lt=2**32)]],
    Field(min_length=1, max_length=MAX_SEEDS),
    BeforeValidator(
        lambda v: (
            list(range(min(int(v), MAX_SEEDS + 1))) if re.fullmatch(r"[0-9]{1,9}", str(v)) else v
        ),
        json_schema_input_type=int | list[int],
    ),
    AfterValidator(lambda seeds: list(dict.fromkeys(seeds))),
]
Tune = Annotated[
    Annotated[bool, Tag(tag("switch"))]
    | Annotated[dict[str, Annotated[list[JsonValue], Field(min_length=1)]], Tag(tag("grid"))],
    Discriminator(lambda value: tag("grid" if isinstance(value, dict) else "switch")),
    BeforeValidator(_typed),
]
Params = Annotated[dict[str, JsonValue], BeforeValidator(_typed)]


class OnFeatures(Fitted):
    features: Annotated[
        list[Feature],
        Field(min_length=1),
        BeforeValidator(as_list, json_schema_input_type=Feature | list[Feature]),
    ] = Field(
        description='Columns, patterns such as "phylop_*", {spline: column}, {kmer: column}, '
        "{one_hot: column} or {substitution: column}."
    )
    scale: bool = Field(True, description="Whether numbers get mean 0 and variance 1.")
    params: Params = Field({}, description="Arguments of the estimator.")
    tune: Tune = Field(True, description="Values to try for each argument, or false for none.")
    seeds: Seeds | None = Field(None, description="How many times to fit, or with which seeds.")

    @model_validator(mode="after")
    def _check_grid(self) -> Self:
        grid = self.tune if isinstance(self.tune, dict) else {}
        if math.prod(map(len, grid.values())) > MAX_CANDIDATES:
            raise refuse(f"this makes over {MAX_CANDIDATES} candidates. Try fewer.", at="tune")
        if fixed := grid.keys() & self.params.keys():
            raise refuse(f"{min(fixed)} is also under `params`. Keep it in one place.", at="tune")
        given = (name for name, value in (self.params | grid).items() if value is not None)
        state = next((name for name in given if name.endswith("random_state")), None)
        if state and len(self.seeds or ()) > 1:
            raise refuse(
                f"with {state} set, every seed gives one fit. Remove one of the two.", at="seeds"
            )
        return self


def _check_estimator(name: str) -> str:
    if reason := why_not_an_estimator(name):
        raise refuse(reason)
    return name


class EstimatorModel(OnFeatures):
    kind: Literal["estimator"]
    estimator: Annotated[Text, AfterValidator(_check_estimator)] = Field(
        description="One of linear, glm, random_forest, gradient_boosting, cox, or a class."
    )


class PythonModel(OnFeatures):
    """An estimator from the user's own code."""

    kind: Literal["python"]
    factory: CodeReference | None = Field(
        None, description="file.py:function. Without it, pass the estimator to `evalspec.run`."
    )
    encode: bool = Field(
        True, description="If false, the estimator gets a DataFrame of the columns."
    )

    @model_validator(mode="after")
    def _check_raw(self) -> Self:
        built = next((f for f in self.features if isinstance(f, Built)), None)
        if built and not self.encode:
            raise refuse(f"`{built.form}` is an encoding. Name the column alone.", at="features")
        return self


class ConstantModel(Fitted):
    """The mean outcome of the training rows."""

    kind: Literal["constant"]


class GroupMeanModel(Fitted):
    """The mean outcome of the training rows in the same group."""

    kind: Literal["group_mean"]
    by: Text = Field(description="The axis or column that names the groups.")


class NeighbourModel(Fitted):
    """The outcome of the most similar training sequence."""

    kind: Literal["nearest_neighbour"]
    by: Text = Field(description="A homology axis.")


class KmerModel(Fitted):
    """A tuned linear model of k-mer counts."""

    kind: Literal["kmer"]
    column: Text = Field(description="The column of sequences.")
    k: int | None = Field(None, ge=1, le=MAX_KMER, description="Default: 5, or for proteins 2.")
    strand: Strand = None


class PwmModel(Fitted):
    """The best match to a position weight matrix, learned or from a file."""

    kind: Literal["pwm"]
    column: Text = Field(description="The column of sequences.")
    width: int = Field(12, ge=4, le=40, description="The width of a motif that is learned.")
    path: AnyFile | None = Field(None, description="A JASPAR or MEME file.")
    motif: Text | None = Field(None, description="Which of the file's motifs.")
    strand: Strand = None

    @property
    def fitted(self) -> bool:
        return self.path is None


class ProbeModel(Fitted):
    """A tuned linear model of frozen embeddings, on the layer that inner folds choose."""

    kind: Literal["probe"]
    embeddings: AnyFile = Field(
        description="An npz with `id` and an array for each layer, or a table."
    )
    layers: Texts = Field([], description="Default: all.")
    control: AnyFile | None = Field(
        None, description='Embeddings from random weights, or "noise", which is the default.'
    )
    role: Literal["probe", "control", "noise"] = Field(
        "probe", description="A control is a baseline that evalspec adds for each probe."
    )
