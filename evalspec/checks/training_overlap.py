"""Test rows that are in a model's training data, or have a homolog or an overlap there."""

from collections.abc import Iterator

from evalspec.checks.audit import Audit, Found
from evalspec.checks.scores import figure
from evalspec.models.evidence import Marks
from evalspec.spec.leakage import TrainingOverlap


def check(audit: Audit) -> Iterator[Found]:
    if not audit.evidence.seen:
        yield from audit.lacking(
            "The training data of the models were not available for comparison with the test set. "
            "Give each model's `trained_on`.",
            applicable=audit.has_external_model,
        )
    yield from audit.undeclared(audit.evidence.seen, "training data are", "trained_on")
    tested = audit.folds.tested
    for model, marks in audit.evidence.seen.items() if audit.tests_new_rows else ():
        seen = marks.yes & tested
        possible = tested & (False if marks.undecided is None else marks.undecided)
        message = (
            f"For {audit.tally(seen)}, there is a match in the training data of "
            f"{audit.label(model)}, {marks.source}."
        )
        if possible.any():
            message += (
                f" For {audit.tally(possible)}, the training data hold an identifier that is "
                "written differently but may be the same."
            )
        if (unchecked := tested & ~(marks.yes | marks.no | possible)).any():
            message += " " + audit.unchecked(unchecked, "the sequence or position is missing")
        harm, sides = audit.harm(model, marks.no, "without them")
        yield audit.found(
            bool((seen | possible).any()),
            message + (harm + _beyond_reference(audit, model, marks) if seen.any() else ""),
            "violation" if audit.primary and seen.any() else "warning",
            seen | possible,
            model=model,
            value=float(seen[tested].mean()),
            n=int(seen.sum()),
            **(sides if seen.any() else {}),
        )


def _beyond_reference(audit: Audit, model: str, marks: Marks) -> str:
    """Seen rows are often just easier, which a model that never saw them shows too."""
    scoring, seen = audit.scoring, audit.evidence.seen
    named = (entry.reference for entry in audit.spec.leakage if isinstance(entry, TrainingOverlap))
    untrained = (
        n for n in audit.spec.baselines if n in scoring.fixed and n not in audit.evidence.seen
    )
    usable = (
        n
        for n in (*named, *untrained)
        if not (n in seen and seen[n].yes.any()) and (audit.split, n) in scoring.scores
    )
    if not (reference := next(usable, None)) or (audit.split, model) not in scoring.scores:
        return ""
    ours, theirs = (scoring.of(audit.split, name) for name in (model, reference))
    both = ours.rows & theirs.rows
    own, other = (s.skill(both & marks.yes) - s.skill(both & marks.no) for s in (ours, theirs))
    if not (excess := own - other).known:
        return ""
    verdict = "suggests memorisation" if excess.lower > 0 else "is no evidence of memorisation"
    return (
        f" The difference in {scoring.metric} between matched and unmatched {audit.noun} was "
        f"{figure(own.value)} for {audit.label(model)} and {figure(other.value)} for "
        f"{audit.label(reference)}, which is assumed to have been trained on neither. The excess "
        f"of {figure(excess.value)} (one-sided 99% lower bound {figure(excess.lower)}) {verdict}."
    )
