"""The `metrics` block."""

import re
from contextlib import suppress
from dataclasses import replace
from math import inf, isfinite
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    PlainSerializer,
    SerializerFunctionWrapHandler,
    Tag,
    ValidationInfo,
    WrapValidator,
    model_serializer,
    model_validator,
)

from evalspec.core.prose import quote
from evalspec.metrics.builtin import SYNONYMS
from evalspec.metrics.metric import Metric
from evalspec.metrics.registry import (
    METRICS,
    Better,
    Input,
    built_in,
    find_metric,
    from_function,
    function_name,
)
from evalspec.spec.block import Block, CodeReference, Text, as_list, refuse, tag
from evalspec.spec.decisions import Risk, rising

MAX_METRICS = 100
MAX_LEVELS = 6
_WITHIN = " within "
_DECLARING = ("function", "range", "better", "reads", "chance", "label")


def _direction_or_ideal(value: Any) -> Any:
    if value in ("higher", "lower"):
        return value
    with suppress(TypeError, ValueError):
        if not isinstance(value, bool) and isfinite(ideal := float(value)):
            return ideal
    raise refuse(f"{quote(value)} is no direction. Write higher, lower, or the ideal value.")


def _canonical(name: str) -> str:
    try:
        return find_metric(name).name
    except ValueError as fault:
        raise refuse(str(fault)) from None


def _kind(name: str, info: ValidationInfo) -> str:
    stems = [*(metric.stem for metric in METRICS.values()), *_own(info)]
    return name if name in stems else _canonical(name).partition("@")[0]


# A metric's name without its cut-off.
MetricKind = Annotated[Text, AfterValidator(_kind)]


def written_labels(listed: Any) -> dict[str, str]:
    """Labels for those entries of a `metrics` block, as written, that use a synonym."""
    labels = {}
    for entry in (entry for entry in as_list(listed) if not _function_of(entry)):
        name = entry.get("name") if isinstance(entry, dict) else entry
        written = str(name).partition(_WITHIN)[0]
        if label := SYNONYMS.get(re.sub("[- ]", "_", written.strip().casefold())):
            labels[find_metric(written).kind] = label
    return labels


def _function_of(entry: Any) -> Any:
    return entry.get("function") if isinstance(entry, dict) else callable(entry) and entry


def own_metrics(content: dict[str, Any]) -> set[str]:
    """The names that a spec, as written, gives to its own functions. Any block may cite them."""
    tasks = content.get("tasks")
    blocks = [content, *(tasks.values() if isinstance(tasks, dict) else ())]
    listed = (as_list(block.get("metrics")) for block in blocks if isinstance(block, dict))
    return {str(_spelled_out(e)["name"]) for own in listed for e in own if _function_of(e)}


def _own(info: ValidationInfo) -> set[str]:
    return info.context["metrics"] if info.context else set()


def _checked_name(name: str, info: ValidationInfo) -> str:
    # The key is absent if it was refused.
    if (function := info.data.get("function", "")) is None:
        return _canonical(name)
    if callable(function) and name == function_name(function):
        return name
    if built_in(name):
        raise refuse(f"there is already a metric {quote(name)}. Choose another name.")
    if not re.fullmatch(r"[^\W\d][\w-]{0,63}", name):
        raise refuse("write a name of letters, digits and underscores. `label` takes any text.")
    return name


def _open_ended(bounds: Any) -> Any:
    if not isinstance(bounds, list | tuple) or len(bounds) != 2:
        raise refuse("write the lowest and the highest value, such as [0, 1] or [0, null].")
    ends = zip(bounds, ((-inf, "-.inf", "-inf"), (inf, ".inf", "inf")), strict=True)
    return [None if bound in infinite else bound for bound, infinite in ends]


def _levels(names: str | list[str]) -> str | list[str]:
    if isinstance(names, list) and len(set(names)) < len(names):
        raise refuse("name each level once, from the innermost to the outermost.")
    return names[0] if isinstance(names, list) and len(names) == 1 else names


_Levels = Annotated[
    Annotated[Text, Tag(tag("one"))]
    | Annotated[list[Text], Field(min_length=1, max_length=MAX_LEVELS), Tag(tag("list"))],
    Discriminator(lambda value: tag("list" if isinstance(value, list | tuple) else "one")),
    AfterValidator(_levels),
]


class MetricChoice(Block):
    function: (
        Annotated[
            CodeReference,
            WrapValidator(lambda value, check: value if callable(value) else check(value)),
            PlainSerializer(lambda code: code if isinstance(code, str) else function_name(code)),
        ]
        | None
    ) = Field(None, description="file.py:function, for a metric of your own. It runs code.")
    name: Annotated[Text, AfterValidator(_checked_name)] = Field(
        description="Such as auroc, recall@20 or net_benefit@0.1."
    )
    range: Annotated[list[float | None], BeforeValidator(_open_ended)] | None = Field(
        None, description="For a function: its lowest and highest values, or null for no bound."
    )
    better: Annotated[Better, BeforeValidator(_direction_or_ideal)] | None = Field(
        None,
        description="For a function: the better direction, or the ideal value. Default: inferred.",
    )
    reads: Input | None = Field(
        None, description="For a function: what its second argument holds. Default: inferred."
    )
    chance: float | None = Field(None, description="For a function: its chance level.")
    label: Text | None = Field(None, description="For a function: its name in the report.")
    within: _Levels | None = Field(
        None,
        description="An axis or column, for the mean over its groups. A list is averaged from the "
        "inside out.",
    )
    min_rows: int | None = Field(None, ge=1, description="Smaller groups are left out.")
    weights: Literal["equal", "pairs", "rows"] | None = Field(
        None, description="How groups count in the mean. Default: equal."
    )
    bins: int | None = Field(None, ge=2, le=100, description="For ece: the number of bins.")
    binning: Literal["width", "mass"] | None = Field(
        None, description="For ece: bins of equal width, or equal numbers of rows."
    )
    cuts: Annotated[list[Risk], BeforeValidator(as_list), AfterValidator(rising)] | None = Field(
        None, description="For nri: the risks that separate its categories."
    )
    population_prevalence: Risk | None = Field(
        None, description="For liability_r2. Default: `deployment.prevalence`."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        metric = self._declared
        if not metric.bounds[0] < metric.bounds[1] and self.range:
            raise refuse("the lowest value comes first, and must be below the highest.", at="range")
        if self.within and not metric.groupable:
            message = f"{self.name} has no mean over groups. Use `subgroups` to see it in each."
            raise refuse(message, at="within")
        allowed = ("name", "within", *self._options(metric), *_DECLARING * bool(self.function))
        for option, value in self:
            if option not in allowed and value not in (None, []):
                needs = "`within`" if option in ("min_rows", "weights") else "another metric"
                needs = "`function`" if option in _DECLARING else needs
                raise refuse(f"this key goes with {needs}. Remove it.", at=option)
        if self.weights == "pairs" and not metric.concordance:
            raise refuse("only auroc can be weighted by pairs. Remove this.", at="weights")
        return self

    def _options(self, metric: Metric) -> tuple[str, ...]:
        return ("min_rows", "weights") if self.within else metric.options

    @property
    def file(self) -> str | None:
        """The file of code that it runs."""
        return self.function.rpartition(":")[0] if isinstance(self.function, str) else None

    @property
    def _declared(self) -> Metric:
        if self.function is None:
            return find_metric(self.name)
        return from_function(name=self.name, **{key: getattr(self, key) for key in _DECLARING})

    @property
    def metric(self) -> Metric:
        chosen: dict[str, Any] = {k: v for k, v in self if v and k not in ("name", *_DECLARING)}
        chosen["cuts"] = tuple(self.cuts or ())
        if isinstance(self.within, list):
            chosen |= {"within": self.within[0], "outer": tuple(self.within[1:])}
        declared = self._declared
        changes = {key: value for key, value in chosen.items() if value != getattr(declared, key)}
        return replace(declared, **changes) if changes else declared

    @property
    def options(self) -> dict[str, Any]:
        """Those that apply, with their defaults."""
        metric = self.metric
        return {option: getattr(metric, option) for option in self._options(metric)}

    @model_serializer(mode="wrap")
    def _dump(self, handler: SerializerFunctionWrapHandler) -> Any:
        filled = handler(self) | {k: v for k, v in self.options.items() if v and k != "cuts"}
        return filled if any(value for key, value in filled.items() if key != "name") else self.name


def _spelled_out(value: Any) -> Any:
    if function := _function_of(value):
        entry = value if isinstance(value, dict) else {"function": function}
        return {"name": function_name(function)} | entry
    if isinstance(value, dict | MetricChoice):
        return value
    name, _, axis = value.partition(_WITHIN) if isinstance(value, str) else (value, "", "")
    levels = [level.strip() for level in axis.split(_WITHIN)]
    return {"name": name, "within": levels} if axis.strip() else {"name": name}


def _distinct(choices: list[MetricChoice]) -> list[MetricChoice]:
    functions: dict[str, Any] = {}
    for choice in choices:
        if functions.setdefault(choice.name, choice.function) != choice.function:
            raise refuse(f"two different metrics are named {quote(choice.name)}. Rename one.")
    return list({choice.metric: choice for choice in choices}.values())


MetricChoices = Annotated[
    list[
        Annotated[
            MetricChoice, BeforeValidator(_spelled_out, json_schema_input_type=str | MetricChoice)
        ]
    ],
    Field(min_length=1, max_length=MAX_METRICS),
    BeforeValidator(as_list),
    AfterValidator(_distinct),
]


def listed_metrics(choices: list[MetricChoice]) -> list[Metric]:
    """A metric that is listed again with other options takes those into its name."""
    metrics: dict[str, Metric] = {}
    for index, choice in enumerate(choices):
        metric = choice.metric
        if metric.function:
            metric = replace(metric, function=replace(metric.function, key=("metrics", index)))
        if metric.name in metrics:
            shown = {k: list(v) if k == "cuts" else v for k, v in choice.options.items()}
            metric = replace(metric, variant=", ".join(f"{k} {v}" for k, v in shown.items()))
        metrics[metric.name] = metric
    return list(metrics.values())


def result_name(name: str, info: ValidationInfo) -> str:
    """A reference to a metric, spelled as results spell it."""
    for joint in (_WITHIN, " (", " at deployment"):
        stem, found, rest = name.partition(joint)
        if found:
            return result_name(stem, info) + found + rest
    return name if name in _own(info) else _canonical(name)
