"""The rule that statistical checks share: flag a difference whose bound exceeds a margin."""

from collections.abc import Callable
from typing import Any

from evalspec.checks.audit import Audit, Found
from evalspec.checks.scores import TOO_FEW
from evalspec.inference.skill import Skill
from evalspec.results.records import Severity
from evalspec.threads import thread_map


def contrast(
    audit: Audit,
    model: str,
    before: Skill,
    after: Skill,
    margin: float,
    says: tuple[str, str],
    severity: Severity = "warning",
    **fields: Any,
) -> Found:
    """Flags a fall from `before` to `after`. `says` has the words that follow each."""
    scoring, difference = audit.scoring, before - after
    if not difference.known:
        return audit.cannot(TOO_FEW, model=model, **fields)
    return audit.found(
        before.lower > 0 and difference.lower > audit.margin(margin, fields.get("axis"), model),
        describe(audit, model, says, before, after),
        severity,
        model=model,
        value=difference.value,
        bound=difference.lower,
        **scoring.sides(before, after),
        **fields,
    )


def describe(audit: Audit, model: str, says: tuple[str, str], before: Skill, after: Skill) -> str:
    scoring = audit.scoring
    first = f"{scoring.show(before)} {says[0]}".strip()
    second = f"{scoring.show(after)} {says[1]}"
    return f"The {scoring.metric} of {audit.label(model)} was {first}, and {second}."


def for_each_model(audit: Audit, examine: Callable[[str], list[Found]]) -> list[Found]:
    parts = thread_map(examine, audit.models, audit.scoring.jobs)
    return [found for part in parts for found in part]
