"""Discrimination that falls from the earlier test rows to the later."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from evalspec.checks import wording
from evalspec.checks.audit import Audit, Found, time_axis
from evalspec.checks.check import Check
from evalspec.core.messages import Message, advise
from evalspec.data.dates import show_cut
from evalspec.spec.leakage import OfModels, WithMargin

MARGIN = 0.02


class TemporalDrift(OfModels, WithMargin):
    kind: Literal["temporal_drift"]


def run(audit: Audit) -> Iterator[Found]:
    if not (axis := time_axis(audit.context)):
        yield from audit.lacking(
            Message(
                "The study declares no dates.", advise("Declare any as an axis with `kind: time`.")
            ),
            applicable=False,
        )
        return
    name, times = axis

    def examine(model: str) -> list[Found]:
        scored = audit.scoring.of(audit.split, model)
        moments, sizes = np.unique(
            times.values[scored.rows & ~np.isnan(times.values)], return_counts=True
        )
        if len(moments) < 2:
            message = "The test set has fewer than two distinct dates."
            return [audit.cannot(message, model=model, axis=name, applicable=False)]
        # The date that parts the rows most evenly.
        cut = moments[1 + np.argmin(np.abs(np.cumsum(sizes)[:-1] - sizes.sum() / 2))]
        early, late = scored.measure(times.values < cut), scored.measure(times.values >= cut)
        where = f"before {show_cut(cut, times.are_dates)}", "from then on"
        return [wording.contrast(audit, model, early, late, MARGIN, where, axis=name)]

    yield from audit.for_each_model(examine)


CHECK = Check(
    title="Performance over time",
    leakage="temporal",
    problem="discrimination is lower in later data",
    advice=Message(
        "Earlier data may have been used to develop the model, or the case mix may have changed.",
        "The later estimate is the better guide to future performance.",
    ),
    sides=("Earlier half", "Later half"),
    routine=True,
    options=TemporalDrift,
    run=run,
)
