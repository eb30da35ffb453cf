"""The code common to the checks of suspect features."""

from collections.abc import Iterator
from typing import NamedTuple

from evalspec.checks.audit import Audit, Found
from evalspec.checks.contrast import describe
from evalspec.checks.scores import TOO_FEW
from evalspec.inference.skill import Skill
from evalspec.spec.leakage import SuspectFeatures

NONE_SUSPECTED = "No predictor was named as a possible leak. Name any in this check's `features`."


class Suspects(NamedTuple):
    name: str
    columns: list[str]
    proportion: float


def declared(audit: Audit, default_proportion: float) -> Iterator[Suspects]:
    for number, entry in enumerate(audit.spec.leakage):
        if isinstance(entry, SuspectFeatures) and entry.kind == audit.check:
            proportion = default_proportion if entry.margin is None else entry.margin
            yield Suspects(entry.subjects[0], audit.evidence.suspects[number], proportion)


def judged(
    audit: Audit, model: str, name: str, own: Skill, other: Skill, excess: Skill, says: str
) -> Found:
    """`excess` is above 0 where the other's proportion of the model's skill is past the margin."""
    if not excess.known:
        return audit.cannot(TOO_FEW, model=model, axis=name)
    return audit.found(
        own.lower > 0 and excess.lower > 0,
        describe(audit, model, ("", says), own, other),
        model=model,
        axis=name,
        value=other.value / own.value if own.lower > 0 else None,
        **audit.scoring.sides(own, other),
    )
