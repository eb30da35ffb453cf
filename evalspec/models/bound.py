"""A model that is bound to its data, and its out-of-fold predictions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from evalspec.core.arrays import Floats, Ints

# `evalspec validate` imports this file, and must not wait for numba.
if TYPE_CHECKING:
    from evalspec.models.families import Regression
    from evalspec.splits.inner import InnerFolds

ON_VALIDATION = "the validation set"


@dataclass(frozen=True)
class Tuning:
    """A fold's predictions for rows that it does not test, from fits that did not see them."""

    rows: Ints
    score: Floats
    source: str


@dataclass(frozen=True)
class HeldOutScores:
    """A model's scores on one split."""

    score: Floats
    tuning: Mapping[int, Tuning] = field(default_factory=dict)
    # The scores when part of each training set is left out: see `Folds.refit_rows`.
    refit: Floats | None = None


@dataclass(frozen=True)
class Fit:
    score: Floats
    # What inner folds chose.
    chosen: dict[str, str] = field(default_factory=dict)
    # A probe's scores from each layer.
    layers: dict[str, Floats] = field(default_factory=dict)


# Training rows, test rows, how inner folds are made, and a seed.
FoldPredictor = Callable[[Ints, Ints, "InnerFolds", int], Fit]


@dataclass(frozen=True)
class BoundModel:
    description: str
    output: str
    # The same scores whatever the split, so that folds can be pooled.
    fixed: bool = False
    # By split, with one for each seed.
    scores: Mapping[str, Sequence[HeldOutScores]] = field(default_factory=dict)
    predict_fold: FoldPredictor | None = None
    fits_per_fold: int = 0
    # Whether its folds are fitted on several threads.
    threaded: bool = True
    # Its fits depend on nothing but the values that `predict_fold` holds, so they may be cached.
    self_contained: bool = False
    # Fitting takes less time than sending the data to a worker would.
    trivial: bool = False
    seeds: Sequence[int] = (0,)
    # Of a probe.
    layers: Sequence[str] = ()
    # Set if it has coefficients to report.
    regression: "Regression | None" = None

    def for_many_fits(self) -> "BoundModel":
        """Newton's method gives a generalised linear model's fit in a fraction of the time."""
        if not self.regression or not self.regression.is_glm:
            return self
        # It is also quicker than the cache.
        return replace(self, predict_fold=self.regression.predict_fold, self_contained=False)

    def covers(self, split: str) -> bool:
        return self.predict_fold is not None or split in self.scores
