"""Test labels that already existed when a model was trained."""

from collections.abc import Iterator

from evalspec.checks.audit import Audit, Found
from evalspec.models.evidence import time_axis


def check(audit: Audit) -> Iterator[Found]:
    axis = time_axis(audit.context)
    if not audit.evidence.early:
        declared = any(model.trained_until for model in audit.spec.entries.values())
        yield from audit.lacking(
            "The test dates could not be compared with the date up to which each model was "
            "trained. Set the model's `trained_until`, and declare an axis with `kind: time`.",
            applicable=declared or (audit.has_external_model and axis is not None),
        )
    yield from audit.undeclared(audit.evidence.early, "training cutoff is", "trained_until")
    for model, marks in audit.evidence.early.items() if axis and audit.tests_new_rows else ():
        assert axis is not None
        early = marks.yes & audit.folds.tested
        message = (
            f"For {audit.tally(early)}, the date is no later than the training cutoff of "
            f"{audit.label(model)} ({marks.source})."
        )
        if (undated := audit.folds.tested & ~marks.yes & ~marks.no).any():
            message += " " + audit.unchecked(undated, "the date is missing")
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
