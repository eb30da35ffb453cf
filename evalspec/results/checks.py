"""What the report says about each leakage check, stored so that it needs no check's code."""

from typing import Literal

from pydantic import Field

from evalspec.results.summaries import Prose, Record

# In the order of the report.
LeakageType = Literal["label", "feature", "temporal", "benchmark"]


class CheckSummary(Record):
    title: str = Field(min_length=1)
    leakage: LeakageType
    # What a flagged finding means, as a clause.
    problem: str = Field(min_length=1)
    # It ends the message of a flagged finding.
    advice: Prose = ""
    # What a finding's `before` and `after` were measured on, and a note on their difference.
    sides: tuple[str, str] = ("", "")
    note: str | None = None
    # It makes this comparison unasked for every model, which is tabulated only if one is flagged.
    routine: bool = False
