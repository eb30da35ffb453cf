"""The verdict on a claim."""

from typing import Literal

from pydantic import Field

from evalspec.results.summaries import Prose, Record

Verdict = Literal["supported", "contradicted", "inconclusive", "not_assessable"]


class Claim(Record):
    claim: str
    kind: str
    # What is claimed, in evalspec's words.
    statement: str
    quote: str | None = None
    source: str | None = None
    verdict: Verdict
    value: float | None = None
    low: float | None = None
    high: float | None = None
    level: float | None = None
    # Where the verdict rests on the test of a difference: its p-value, and that in its family.
    p: float | None = None
    p_adjusted: float | None = None
    message: Prose
    # Whether it held where the model has predictions, but not with random ones for the rest.
    fails_where_missing: bool = False
    caveats: list[Prose] = Field([])
    # The leakage checks whose findings are among the caveats.
    caveat_checks: list[str] = Field([])
    # For a trained model: the verdict on each stricter split.
    on_stricter_splits: dict[str, Verdict] = Field({})
    # From printed numbers: what else they show, and what to ask their authors.
    details: list[str] = Field([])
    questions: list[str] = Field([])
    horizon: float | None = None
