"""The `metrics` block."""

import re
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from evalspec.metrics.metric import Metric
from evalspec.metrics.names import find_metric
from evalspec.metrics.table import METRICS
from evalspec.spec.block import Block, Text, as_list, refuse
from evalspec.spec.decisions import Risk, rising

MOST_METRICS = 100
_WITHIN = " within "
_SYNONYMS = {
    "c_statistic": "C statistic", "auc": "AUC", "roc_auc": "ROC AUC", "ap": "Average precision",
    "average_precision": "Average precision", "aupr": "AUPR", "pr_auc": "PR AUC",
    "recall": "Recall", "precision": "Precision", "tpr": "True positive rate",
    "tnr": "True negative rate", "true_positive_rate": "True positive rate",
    "true_negative_rate": "True negative rate", "cross_entropy": "Cross-entropy",
    "calibration_in_the_large": "Calibration-in-the-large", "citl": "Calibration-in-the-large",
    "dor": "Diagnostic odds ratio", "diagnostic_odds_ratio": "Diagnostic odds ratio",
}  # fmt: skip


def _canonical(name: str) -> str:
    try:
        return find_metric(name).name
    except ValueError as fault:
        raise refuse(str(fault)) from None


def _kind(name: str) -> str:
    kinds = [kind.removesuffix("@") for kind in METRICS]
    return name if name in kinds else _canonical(name).partition("@")[0]


# A metric's name without its cut-off.
MetricKind = Annotated[Text, AfterValidator(_kind)]


def written_labels(listed: Any) -> dict[str, str]:
    """Labels for those entries of a `metrics` block, as written, that use a synonym."""
    labels = {}
    for entry in as_list(listed):
        name = entry.get("name") if isinstance(entry, dict) else entry
        written = str(name).partition(_WITHIN)[0]
        if label := _SYNONYMS.get(re.sub("[- ]", "_", written.strip().casefold())):
            labels[find_metric(written).kind] = label
    return labels


class MetricChoice(Block):
    name: Annotated[Text, AfterValidator(_canonical)] = Field(
        description="Such as auroc, recall@20 or net_benefit@0.1."
    )
    within: Text | None = Field(
        None, description="An axis or column, for the mean over its groups."
    )
    min_rows: int | None = Field(None, ge=1, description="Smaller groups are left out.")
    weights: Literal["equal", "pairs"] | None = Field(
        None, description="How groups count in the mean. Default: equal."
    )
    bins: int | None = Field(None, ge=2, le=100, description="For ece: the number of bins.")
    binning: Literal["width", "mass"] | None = Field(
        None, description="For ece: bins of equal width, or equal numbers of rows."
    )
    cuts: Annotated[list[Risk], BeforeValidator(as_list), AfterValidator(rising)] | None = Field(
        None, description="For nri: the risks that part its categories."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        metric = find_metric(self.name)
        if self.within and not metric.groupable:
            message = f"{self.name} has no mean over groups. Use `subgroups` to see it in each."
            raise refuse(message, at="within")
        for option, _ in self:
            if option not in ("name", "within", *self._options(metric)) and getattr(self, option):
                needs = "`within`" if option in ("min_rows", "weights") else "another metric"
                raise refuse(f"this key goes with {needs}. Remove it.", at=option)
        if self.weights == "pairs" and metric.kind != "auroc":
            raise refuse("only auroc can be weighted by pairs. Remove this.", at="weights")
        return self

    def _options(self, metric: Metric) -> tuple[str, ...]:
        if self.within:
            return ("min_rows", "weights")
        return ("bins", "binning") if metric.kind == "ece" else ("cuts",) if metric.paired else ()

    @property
    def metric(self) -> Metric:
        chosen: dict[str, Any] = {key: value for key, value in self if value and key != "name"}
        chosen["cuts"] = tuple(self.cuts or ())
        return replace(find_metric(self.name), **chosen)

    @property
    def options(self) -> dict[str, Any]:
        """Those that apply, with their defaults."""
        metric = self.metric
        return {option: getattr(metric, option) for option in self._options(metric)}

    @model_serializer(mode="wrap")
    def _dump(self, handler: SerializerFunctionWrapHandler) -> Any:
        filled = handler(self) | {k: v for k, v in self.options.items() if k != "cuts"}
        return filled if any(value for key, value in filled.items() if key != "name") else self.name


def _spelled_out(value: Any) -> Any:
    if isinstance(value, dict | MetricChoice):
        return value
    name, _, axis = value.partition(_WITHIN) if isinstance(value, str) else (value, "", "")
    return {"name": name, "within": axis.strip()} if axis.strip() else {"name": name}


def _distinct(choices: list[MetricChoice]) -> list[MetricChoice]:
    return list({choice.metric: choice for choice in choices}.values())


MetricChoices = Annotated[
    list[
        Annotated[
            MetricChoice, BeforeValidator(_spelled_out, json_schema_input_type=str | MetricChoice)
        ]
    ],
    Field(min_length=1, max_length=MOST_METRICS),
    BeforeValidator(as_list),
    AfterValidator(_distinct),
]


def listed_metrics(choices: list[MetricChoice]) -> list[Metric]:
    """A metric that is listed again with other options takes those into its name."""
    metrics: dict[str, Metric] = {}
    for choice in choices:
        metric = choice.metric
        if metric.name in metrics:
            shown = {k: list(v) if k == "cuts" else v for k, v in choice.options.items()}
            metric = replace(metric, variant=", ".join(f"{k} {v}" for k, v in shown.items()))
        metrics[metric.name] = metric
    return list(metrics.values())


def result_name(name: str) -> str:
    """A reference to a metric, spelled as results spell it."""
    for joint in (_WITHIN, " (", " at deployment"):
        stem, found, rest = name.partition(joint)
        if found:
            return result_name(stem) + found + rest
    return _canonical(name)
