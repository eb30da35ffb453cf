"""Discrimination that falls from the earlier test rows to the later."""

from collections.abc import Iterator

import numpy as np

from evalspec.checks.audit import Audit, Found
from evalspec.checks.contrast import contrast, for_each_model
from evalspec.data.dates import show_cut
from evalspec.models.evidence import time_axis

MARGIN = 0.02


def check(audit: Audit) -> Iterator[Found]:
    if not (axis := time_axis(audit.context)):
        yield from audit.lacking(
            "The study declares no dates. Declare any as an axis with `kind: time`.",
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
        early, late = scored.skill(times.values < cut), scored.skill(times.values >= cut)
        says = f"before {show_cut(cut, times.are_dates)}", "from then on"
        return [contrast(audit, model, early, late, MARGIN, says, axis=name)]

    yield from for_each_model(audit, examine)
