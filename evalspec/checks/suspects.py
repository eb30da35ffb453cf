"""The code common to the checks of suspect features."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from pydantic import Field

from evalspec.checks import wording
from evalspec.checks.audit import Audit, Found
from evalspec.checks.wording import TOO_FEW
from evalspec.core.messages import Message, advise
from evalspec.spec.block import Texts
from evalspec.spec.leakage import OfModels, WithMargin

if TYPE_CHECKING:
    from evalspec.inference.discrimination import Discrimination

NONE_SUSPECTED = Message(
    "No predictor was named as a possible leak.", advise("Name any in this check's `features`.")
)


class SuspectFeatures(OfModels, WithMargin):
    features: Texts = Field(min_length=1, description="The suspect columns, or patterns.")

    @property
    def subjects(self) -> list[str]:
        return [", ".join(self.features)]

    @property
    def predictors(self) -> list[str]:
        return self.features


class Suspects(NamedTuple):
    name: str
    columns: list[str]
    proportion: float


def declared(audit: Audit, default_proportion: float) -> Iterator[Suspects]:
    for key, entry in audit.spec.check_entries(SuspectFeatures):
        if entry.kind == audit.check:
            proportion = default_proportion if entry.margin is None else entry.margin
            yield Suspects(entry.subjects[0], audit.context.suspects[key], proportion)


def judged(
    audit: Audit,
    model: str,
    name: str,
    own: "Discrimination",
    other: "Discrimination",
    excess: "Discrimination",
    where: str,
) -> Found:
    """`excess` is above 0 where `other`, as a proportion of `own`, is past the margin."""
    if not excess.known:
        return audit.cannot(TOO_FEW, model=model, axis=name)
    found = audit.found(
        own.lower > 0 and excess.lower > 0,
        wording.describe(audit, model, ("", where), own, other),
        model=model,
        axis=name,
        value=other.value / own.value if own.lower > 0 else None,
        **audit.scoring.sides(own, other),
    )
    return replace(found, strength=min(own.lower, excess.lower))
