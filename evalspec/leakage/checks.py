"""Runs every check on a split."""

from collections.abc import Iterator
from dataclasses import replace

from evalspec.leakage import duplicates, related_rows
from evalspec.leakage.audit import Audit, Found

CHECKS = {duplicates.CHECK: duplicates.check, related_rows.CHECK: related_rows.check}


def run_checks(audit: Audit) -> Iterator[Found]:
    for found in (found for check in CHECKS.values() for found in check(audit)):
        finding = found.finding
        reasons = (
            entry.accepted
            for entry in audit.spec.leakage
            if entry.kind == finding.check
            and entry.split in (None, finding.split)
            and getattr(entry, "axis", None) in (None, finding.axis)
        )
        reason = next(filter(None, reasons), None) if finding.status == "flagged" else None
        yield replace(found, finding=finding.model_copy(update={"accepted": reason}))
