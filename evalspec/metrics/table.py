"""Former names, until their last importers have moved."""

from evalspec.metrics.builtin import ADJUSTED_EFFECTS, DEFAULT_FOR_LABELS
from evalspec.metrics.registry import METRICS

ADJUSTED_SLOPE = ADJUSTED_EFFECTS["continuous"]
DEFAULT_METRICS = {
    "binary": ["auroc", "auprc"],
    "continuous": ["spearman", "pearson"],
    "multiclass": ["mcc", "auroc"],
}
__all__ = ["ADJUSTED_EFFECTS", "ADJUSTED_SLOPE", "DEFAULT_FOR_LABELS", "DEFAULT_METRICS", "METRICS"]
