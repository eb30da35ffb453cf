"""A model's predictions, with those of its further seeds, refits and resamples."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from evalspec.core.arrays import Floats, Ints, Mask, has_value
from evalspec.metrics.counts import Counts
from evalspec.metrics.metric import PredictionType
from evalspec.metrics.thresholds import Choice


@dataclass(frozen=True, eq=False)
class Resampled:
    """A model that was developed anew in each bootstrap resample."""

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
    is_regression: bool = False
    # Subgroups and claims ask again for what was already evaluated.
    evaluated: dict[object, Any] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Outputs:
    """One model's predictions for every row of the data: NaN for a row that it does not score."""

    by_type: Mapping[PredictionType, Floats]
    # Why it has no other type.
    lacks: Mapping[PredictionType, str] = field(default_factory=dict)
    # How its thresholds were chosen, if they were.
    choice: Choice | None = None
    # The same from its further seeds, which score the same rows.
    others: Sequence["Outputs"] = ()
    # The scores do not depend on the split, so they can be pooled over folds.
    fixed: bool = False
    # For a trained model: how many folds train one another's models, or 1 if none do.
    n_folds: int = 0
    # The first seed's outputs when part of each training set is left out.
    refit: "Outputs | None" = None
    # That part is half of the training set, rather than an adjacent fold.
    halved: bool = False
    # For a recalibrated fixed score: the part of the cross-fitting that each observation is in.
    parts: Ints | None = None
    # Set if `by_type` are those of a fit to the observations themselves, and so are optimistic.
    resampled: Resampled | None = None

    @property
    def out_of_sample(self) -> "Outputs":
        """For whatever is not corrected for optimism."""
        if self.resampled is None:
            return self
        usual = self.resampled.cross_validated
        return replace(usual, lacks={**usual.lacks, **self.lacks})

    def changed(self, change: Callable[["Outputs"], Mapping[PredictionType, Floats]]) -> "Outputs":
        others, refit = [o.changed(change) for o in self.others], self.refit
        refit, drawn = refit and refit.changed(change), self.resampled
        if drawn is not None:
            by_type = [own and change(Outputs(own)) for own in drawn.by_type]
            usual = self.out_of_sample.changed(change)
            drawn = replace(
                drawn, by_type=by_type, cross_validated=usual, threshold=None, evaluated={}
            )
        return replace(self, by_type=change(self), others=others, refit=refit, resampled=drawn)

    @cached_property
    def scored(self) -> Mask:
        return has_value(next(iter(self.by_type.values())))

    @cached_property
    def scored_bitmask(self) -> bytes:
        return np.packbits(self.scored).tobytes()

    @cached_property
    def scores_all(self) -> bool:
        return bool(self.scored.all())

    @cached_property
    def has_infinite_values(self) -> bool:
        return any(np.isinf(values).any() for values in self.by_type.values())
