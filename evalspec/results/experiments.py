"""What experiments give."""

from typing import Literal

from pydantic import Field

from evalspec.results.summaries import Prose, Record


class Effect(Record):
    experiment: str
    term: str
    value: float | None = None
    low: float | None = None
    high: float | None = None
    se: float | None = None
    df: float | None = None
    p: float | None = None
    p_adjusted: float | None = None
    significant: bool | None = None
    # The terms that the design cannot tell from this one.
    aliases: str | None = None
    # In a benchmark, whose p-values are those of the gap.
    n_tasks: int | None = None
    gap: float | None = None
    gap_low: float | None = None
    gap_high: float | None = None
    gap_se: float | None = None
    # The gap over the SD of the paired differences between units.
    gap_d: float | None = None
    rank: int | None = None
    rank_low: int | None = None
    rank_high: int | None = None
    note: Prose | None = None


class Setting(Record):
    """The runs that share their levels."""

    levels: list[str]
    mean: float
    sd: float | None = None
    n: int


class ExperimentSummary(Record):
    name: str
    label: str
    kind: Literal["factorial", "sensitivity", "learning_curve", "benchmark"]
    response: str
    direction: Literal["higher", "lower"] = "higher"
    # What each of a setting's levels is of, and its values in order.
    factors: dict[str, list[str]] = Field({})
    settings: list[Setting] = Field([])
    against: str | None = None
    headline: str
    # The method, and what it cannot show.
    notes: list[str]
