"""A model's predictions on one split."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from evalspec.arrays import Floats, Ints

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
