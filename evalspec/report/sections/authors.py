"""Advice on the spec, gathered from the other sections."""

from collections.abc import Iterator

from evalspec.core.prose import listing
from evalspec.report.audit import REVIEW_FILE, is_audit
from evalspec.report.blocks import Block, Paragraph, Points
from evalspec.report.manuscript import BIBTEX_FILE, METHODS_FILE, RESULTS_FILE
from evalspec.report.sections import Report
from evalspec.report.vocabulary import usual_words

_EXAMPLES = {
    "observations": "`report.observations` (such as “participants”)",
    "event": "`report.event` (such as “died within 30 days”)",
}


def blocks(report: Report) -> Iterator[Block]:
    study = report.study
    notes = [f"{reason} {advice}" for advice, reason in report.advice.reasons.items()]
    if is_audit(study.records):
        notes.append(
            f"The paragraph for a review is also in {REVIEW_FILE}, and the rows behind each "
            "violation and warning are in rows/leakage/flagged.csv. The command `evalspec verify` "
            "recomputes the results from the inputs."
        )
        yield Points([*map(Paragraph, notes)], "small")
        return
    chosen = study.records.spec.get("report", {})
    chosen = chosen | usual_words(study.records.spec)
    events = any(view.outcome.has_events for view in study.views)
    wanted = {"observations": bool(study.views), "event": events}
    if unset := [_EXAMPLES[key] for key in wanted if wanted[key] and not chosen.get(key)]:
        notes.append(f"To use your study's own terms, set {listing(unset)}.")
    notes.append(
        f"The Methods are also in {METHODS_FILE}, the Results in {RESULTS_FILE}, and the "
        f"references in {BIBTEX_FILE}. The command `evalspec verify` recomputes the results from "
        "the inputs."
    )
    yield Points([*map(Paragraph, notes)], "small")
