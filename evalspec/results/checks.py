"""What the report says about each leakage check, stored so that it needs no check's code."""

from typing import Literal

from pydantic import Field

from evalspec.results.summaries import Prose, Record

# In the order of the report.
LeakageType = Literal["label", "feature", "temporal", "benchmark"]
Subject = Literal["models", "predictors", "declarations"]
# A copy of itself, a relative on one of the study's axes, or a match in a model's training data.
Overlap = Literal["copy", "relative", "training_data"]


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
    # The works that the Methods cite for it, by their keys in `references.yaml`.
    sources: tuple[str, ...] = ()
    # What it examines. An audit of a split has no model of its own, so it leaves out findings on
    # `models`, and does not list the authors' `declarations` as unknown one by one.
    examines: Subject = "models"
    # Where its `n` and `value` count test observations: what each of those has in the other set.
    overlap: Overlap | None = None
    # Whether `bound` is that of `before` less `after`.
    bounds_difference: bool = True
    # Whether a baseline of an audit measures the same thing.
    repeats_baseline: bool = False
    # What a review asks about a serious finding. It follows "how the observations".
    question: str = ""
