"""Predicted risks of exactly 0 or 1, whose log odds are infinite."""

from collections.abc import Sequence

import numpy as np

from evalspec.core.arrays import Floats, Mask
from evalspec.core.messages import COUNT, counted, some
from evalspec.core.prose import count
from evalspec.metrics.probability import outcome_log_odds
from evalspec.outcomes import Outcome


def without_certain_risks(
    outcome: Outcome, models: Sequence[Floats], rows: Mask
) -> tuple[Mask, list[str]]:
    """The rows to which a calibration line is fitted, and a note that counts the others."""
    y = outcome.y
    certain = rows & np.any([np.isinf(m).reshape(len(y), -1).any(axis=1) for m in models], axis=0)
    if not certain.any():
        return rows, []
    wrong = rows & np.any([outcome_log_odds(y, m) == -np.inf for m in models], axis=0)
    wrong &= ~np.isnan(outcome.as_observed())
    several = models[0].ndim == 2
    n = int(certain.sum())
    note = counted(
        f"The fit{' for each class' * several} excludes predicted risks of exactly 0 or 1 "
        f"({some(n, 'prediction')}, of which {COUNT} gave the "
        "observed outcome a probability of 0).",
        n,
        int(wrong.sum()),
    )
    # With several classes, the kernel excludes them class by class. With none left, the rows stay
    # to show why the value is undefined.
    return rows if several or (certain == rows).all() else rows & ~certain, [note]


def why_infinite_loss(model: str, y: Floats, log_odds: Floats) -> str | None:
    if wrong := int(np.count_nonzero(outcome_log_odds(y, log_odds) == -np.inf)):
        return (
            f"The log loss of {model} is infinite, because {count(wrong, 'prediction')} gave the "
            "observed outcome a probability of 0."
        )
    return None
