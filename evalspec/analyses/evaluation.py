"""The records that a run gathers."""

from dataclasses import dataclass, field

from evalspec.results.claims import Claim
from evalspec.results.records import (
    Choice,
    Comparison,
    Confusion,
    Curve,
    Drop,
    Estimate,
    Finding,
    Gap,
    Point,
    Recalibration,
    Reclassification,
)


@dataclass
class Evaluation:
    estimates: list[Estimate] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    curves: list[Curve] = field(default_factory=list)
    confusions: list[Confusion] = field(default_factory=list)
    recalibrations: list[Recalibration] = field(default_factory=list)
    reclassifications: list[Reclassification] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)
    drops: list[Drop] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)

    def add(self, answers: tuple[list[Estimate], list[Comparison]]) -> None:
        self.estimates += answers[0]
        self.comparisons += answers[1]
