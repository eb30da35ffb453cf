"""A model that was developed anew in each bootstrap resample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from evalspec.core.arrays import Floats, Ints
from evalspec.metrics.counts import Counts
from evalspec.metrics.metric import PredictionType

if TYPE_CHECKING:
    from evalspec.inference.rows import Outputs


@dataclass(frozen=True, eq=False)
class Resampled:
    # Each observation's cluster, and for each resample how often each cluster is in it.
    cluster: Ints
    counts: Counts
    # Each resample's predictions for all observations. They are empty where the fit failed.
    by_type: Sequence[Mapping[PredictionType, Floats]]
    # For plots and checks, which have no correction for optimism.
    cross_validated: "Outputs"
    # The final model's classification threshold, if it has one.
    threshold: float | None = None
    # The bootstrap cannot correct such a model, so its values are the cross-validated ones.
    memorises: bool = False
    # Subgroups and claims ask again for what was already evaluated.
    evaluated: dict[object, Any] = field(default_factory=dict, repr=False)
