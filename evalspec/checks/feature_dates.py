"""Features that were recorded after the moment that the prediction is meant for."""

from collections.abc import Iterator

import numpy as np

from evalspec.checks.audit import Audit, Found
from evalspec.models.evidence import time_axis


def check(audit: Audit) -> Iterator[Found]:
    if not audit.evidence.late:
        yield from audit.lacking(
            "The study does not state when the predictors were measured. Give this check `dates` "
            "and `prediction_time`.",
            applicable=time_axis(audit.context) is not None,
        )
    for column, marks in audit.evidence.late.items() if audit.primary else ():
        late, tested, model = marks.yes, audit.folds.tested, next(iter(audit.models), "")
        same_day = np.zeros_like(late) if marks.undecided is None else marks.undecided
        message = f"For {audit.tally(late & tested)}, {column} is after the time of prediction."
        if others := int((late & ~tested).sum()):
            message += f" This also holds for {others:,} outside the test set."
        reasons = {
            f"{column} or the time of prediction is missing": ~(late | marks.no | same_day),
            f"{column} is on the day of prediction and one of the two has no time of day": same_day,
        }
        unchecked = " ".join(
            f"For {rows.sum():,} of {len(rows):,} {audit.noun} the order cannot be checked, "
            f"because {reason}."
            for reason, rows in reasons.items()
            if rows.any()
        )
        if not late.any() and (same_day.any() or not marks.no.any()):
            yield audit.cannot(unchecked, axis=column)
            continue
        message = f"{message} {unchecked}".strip()
        harm, sides = audit.harm(model, ~late, "without them")
        hit = bool((late & tested).any())
        yield audit.found(
            bool(late.any()),
            message + harm * hit,
            "violation",
            late,
            axis=column,
            value=float(late[tested].mean()),
            n=int((late & tested).sum()),
            **(sides if hit else {}),
        )
