"""Test labels that already existed when a model was trained."""

from collections.abc import Iterator

from evalspec.leakage.audit import Audit, Found
from evalspec.models.evidence import time_axis


def check(audit: Audit) -> Iterator[Found]:
    if not audit.evidence.early:
        yield from audit.lacking(
            "This needs a model's `trained_until`, and an axis with `kind: time`."
        )
    yield from audit.undeclared(audit.evidence.early, "trained_until")
    axis = time_axis(audit.context)
    for model, marks in audit.evidence.early.items() if axis and audit.tests_new_rows else ():
        assert axis is not None
        early, cutoff = marks.yes & audit.folds.tested, marks.source
        message = (
            f"{audit.tally(early)} are dated up to {cutoff}, the cutoff of {audit.label(model)}."
        )
        if undated := int((audit.folds.tested & ~marks.yes & ~marks.no).sum()):
            message += f" {undated:,} have no date, and could not be checked."
        harm, sides = audit.harm(model, marks.no, "after the cutoff")
        yield audit.found(
            bool(early.any()),
            message + harm * bool(early.any()),
            # An earlier label need not have been seen, but it breaks a split by time.
            "violation" if audit.primary and axis[0] in audit.by else "warning",
            early,
            model=model,
            axis=axis[0],
            value=float(early[audit.folds.tested].mean()),
            n=int(early.sum()),
            **(sides if early.any() else {}),
        )
