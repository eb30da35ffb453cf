"""Models that are, or use, evidence that the labellers saw."""

from collections.abc import Iterator
from typing import Any

from evalspec.checks.audit import Audit, Found
from evalspec.checks.contrast import describe
from evalspec.models.lineage import drawn_from
from evalspec.prose import listing
from evalspec.results.checks import CAVEAT

MARGIN = 0.02


def check(audit: Audit) -> Iterator[Found]:
    sources, informed = audit.spec.data.outcome.informed_by, audit.evidence.informed
    if not sources and not informed:
        yield from audit.lacking(
            "The study does not state what information was used to assign the outcome. "
            "Set `outcome.informed_by` or `informed_flag`.",
            applicable=bool(audit.spec.entries),
        )
        return
    for model in audit.models:
        shared = drawn_from(audit.context, model, sources)
        flagged, sentences, fields = bool(shared), [], dict[str, Any]()
        if shared:
            sentences.append(
                f"{audit.label(model)} is or uses {listing(shared)}, "
                "which informed the outcome labels."
            )
        elif sources:
            sentences.append(
                f"{audit.label(model)} is not declared to use {listing(sources, 'or')}, "
                "which informed the outcome labels."
            )
        if informed and (audit.split, model) in audit.scoring.scores:
            scored = audit.scoring.of(audit.split, model)
            cited, other = scored.skill(informed.yes), scored.skill(informed.no)
            difference = cited - other
            says = "where a prediction informed the label", "where none did"
            flagged |= cited.lower > 0 and difference.lower > audit.margin(MARGIN, model=model)
            sentences += [describe(audit, model, says, cited, other), CAVEAT] * difference.known
            fields = audit.scoring.sides(cited, other) | {
                "value": difference.value,
                "bound": difference.lower,
            }
            if not difference.known and not sources:
                yield audit.cannot(
                    "Too few labels were assigned with a prediction, or too few without one, "
                    "to compare the two.",
                    model=model,
                )
                continue
        if not sentences:
            yield audit.cannot(
                "With several outcomes, labels cannot be compared in this way. Set `informed_by`.",
                model=model,
            )
            continue
        rows = informed.yes & audit.folds.tested if informed else None
        yield audit.found(flagged, " ".join(sentences), rows=rows, model=model, **fields)
