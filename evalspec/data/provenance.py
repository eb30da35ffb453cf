"""What was read, and what became of the rows."""

from dataclasses import dataclass, field

from evalspec.results.records import Input
from evalspec.results.summaries import Exclusion, JoinSummary


@dataclass
class DataProvenance:
    n_read: int = 0
    inputs: list[Input] = field(default_factory=list)
    joins: list[JoinSummary] = field(default_factory=list)
    excluded: list[Exclusion] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
