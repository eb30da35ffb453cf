"""Every metric, declared once. Light to import: kernels are named here, not loaded."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evalspec.arrays import Floats

OutcomeKind = Literal["binary", "continuous"]
LinkName = Literal["logit", "atanh", "log", "unexplained"]
# How folds with differently fitted models make one number: see `metrics.folds`.
FoldRule = Literal["pool", "mean", "ranks"]


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    outcome: OutcomeKind
    kernel: Literal["ranking", "spearman", "moments"]
    link: LinkName
    # The part of a score that the metric reads: its order, its shape up to a line, or its value.
    reads: Literal["order", "shape", "value"]
    chance: Callable[[Floats], float]
    higher_is_better: bool = True
    # Noise earns more than chance on few rows: see `metrics.luck`.
    inflated_in_small_folds: bool = False
    aliases: tuple[str, ...] = ()


_DECLARED = (
    Metric(
        "auroc", "auROC", "binary", "ranking", "logit", "order",
        chance=lambda y: 0.5,
        aliases=("auc", "roc_auc", "c_statistic"),
    ),
    Metric(
        "auprc", "auPRC", "binary", "ranking", "logit", "order",
        chance=lambda y: float(y.mean()),
        inflated_in_small_folds=True,
        aliases=("average_precision", "ap", "aupr", "pr_auc"),
    ),
    Metric(
        "spearman", "Spearman ρ", "continuous", "spearman", "atanh", "order",
        chance=lambda y: 0.0,
    ),
    Metric(
        "pearson", "Pearson r", "continuous", "moments", "atanh", "shape",
        chance=lambda y: 0.0,
    ),
    Metric(
        "r2", "R²", "continuous", "moments", "unexplained", "value",
        chance=lambda y: 0.0,
        aliases=("r_squared",),
    ),
    Metric(
        "rmse", "RMSE", "continuous", "moments", "log", "value",
        chance=lambda y: float(y.std()),
        higher_is_better=False,
        aliases=("root_mean_squared_error",),
    ),
    Metric(
        "mae", "MAE", "continuous", "moments", "log", "value",
        chance=lambda y: float(np.abs(y - np.median(y)).mean()),
        higher_is_better=False,
        aliases=("mean_absolute_error",),
    ),
)  # fmt: skip

METRICS = {metric.name: metric for metric in _DECLARED}
DEFAULT_METRICS: dict[OutcomeKind, list[str]] = {
    "binary": ["auroc", "auprc"],
    "continuous": ["spearman", "pearson"],
}
_BY_ANY_NAME = {name: metric for metric in _DECLARED for name in (metric.name, *metric.aliases)}


def find_metric(name: str) -> Metric | None:
    return _BY_ANY_NAME.get(name.strip().casefold().replace("-", "_").replace(" ", "_"))
