"""A right-censored time to an event, assessed at one horizon."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from evalspec.core.arrays import Floats, Ints, Mask, renumber
from evalspec.outcomes.life_table import CENSORED, COMPETING, EVENT, LifeTable
from evalspec.outcomes.outcome import Event
from evalspec.outcomes.wording import Wording

__all__ = ["CENSORED", "COMPETING", "EVENT", "TimeToEvent"]


@dataclass(frozen=True, eq=False)
class TimeToEvent(Event):
    """A model gives one score, which is higher for an earlier event, or the risk by the horizon.

    `y` is 1 where the event was observed by the horizon. Its zeros include the observations that
    were censored earlier, so it is not a binary outcome and its mean is not the risk.
    """

    time: Floats
    status: Ints
    horizon: float = field()
    # A property of the study, so that a subset without competing events has the same estimands.
    has_competing_risks: bool = field()
    # All of the study's, of which the first is primary.
    horizons: tuple[float, ...]

    kind = "time_to_event"
    capabilities = frozenset({"one_score", "censoring"})
    wording = Wording(
        has_events=True,
        ranking_metric="time-dependent AUC",
        by_when=" by the horizon",
        mean="observed risk by the horizon in",
        regression="Cox",
        recalibrations={
            "platt": "re-estimating the slope and the baseline risk at the horizon",
            "isotonic": "censoring-weighted isotonic regression at the horizon",
            "prevalence": "rescaling the cumulative hazard to match the observed risk at the "
            "horizon",
        },
        smoother="a local linear regression of pseudo-values of the observed risk on the predicted "
        "risk",
        group_intervals="confidence intervals for an observed risk that allows for censoring",
        recalibration_scale="complementary log-log risks",
    )
    spec_keys = frozenset(
        {"positive", "negative", "time", "start", "competing", "horizon", "time_unit"}
    )
    recalibrations = ("platt", "isotonic", "prevalence")
    link = "cox"
    default_metrics = ("harrell_c", "auroc")
    drafted_metrics = (*default_metrics, "calibration_slope", "oe_ratio")
    ranking_metric = "auroc"
    estimator_type = "survival"

    @classmethod
    def of(cls, time: Floats, status: Ints | Floats, horizon: float) -> Self:
        time, codes = np.asarray(time, np.float64), np.asarray(status, np.int8)
        y = 1.0 * ((codes == EVENT) & (time <= horizon))
        return cls(y, time, codes, float(horizon), bool(np.any(codes == COMPETING)), (horizon,))

    def at(self, horizon: float) -> Self:
        return replace(self, y=self.of(self.time, self.status, horizon).y, horizon=float(horizon))

    def take(self, rows: Ints | Mask | slice) -> Self:
        return replace(super().take(rows), time=self.time[rows], status=self.status[rows])

    @property
    def follow_up(self) -> Self:
        return self

    @property
    def reaches_horizon(self) -> bool:
        return bool(self.time.max() >= self.horizon)

    @property
    def controls(self) -> Mask:
        """The observations that are known not to have had the event by the horizon."""
        known: Mask = self._followed | (self.status == COMPETING)
        return known

    @property
    def _followed(self) -> Mask:
        """Past the horizon, or event-free up to it if the study ended there."""
        if (beyond := self.time > self.horizon).any():
            return beyond
        ended: Mask = (self.time == self.horizon) & (self.status == CENSORED)
        return ended

    def censored_at(self, limit: Floats | None) -> Self:
        if limit is None:
            return self
        seen = ~(self.time > limit)
        status = np.where(seen, self.status, CENSORED).astype(np.int8)
        return replace(self, y=self.y * seen, time=np.fmin(self.time, limit), status=status)

    def varies(self, rows: Ints | Mask | slice = slice(None)) -> bool:
        """Whether there is an event by the horizon, and follow-up that lasts so long."""
        return bool(self.y[rows].any() and self.take(rows)._followed.any())

    @property
    def has_risks(self) -> bool:
        return True

    @property
    def identity(self) -> Floats:
        return 3.0 * np.unique(self.time, return_inverse=True)[1] + self.status

    def strata(self) -> Ints:
        """Events by the horizon, later events, competing events and censored observations."""
        return renumber(np.where(self.is_high(), COMPETING + 1, self.status).astype(np.intp))

    def needed_classes(self) -> dict[str, Mask]:
        return {"event by the horizon": self.is_high()}

    def table_columns(self) -> dict[str, Mask]:
        """Over the whole of follow-up."""
        columns = {"Event": self.status == EVENT, "Competing event": self.status == COMPETING}
        columns["Censored"] = self.status == CENSORED
        return {name: rows for name, rows in columns.items() if rows.any()}

    def table_levels(self) -> dict[str, Mask]:
        return {name.lower(): rows for name, rows in self.table_columns().items()}

    def as_scores(self) -> Floats:
        """The probability of the event by the horizon, given what was observed of each.

        Those who were censored earlier get the mean of those who were followed for longer (Efron's
        redistribution to the right), so the mean is the Kaplan-Meier or Aalen-Johansen estimate.
        """
        return LifeTable(self).expected_events()

    def observed_risk(self) -> float:
        """The risk of the event by the horizon. NaN if follow-up ends before it."""
        return LifeTable(self).risk(self.horizon)

    def censoring_weights(self) -> Floats:
        """The weights with which `y` is a binary outcome: 0 where its value is unknown.

        All are 0 if follow-up ends before the horizon. Sampling weights enter the censoring
        distribution, but the result is not multiplied by them.
        """
        return LifeTable(self).censoring_weights()

    def pseudo_values(self) -> Floats:
        """The infinitesimal jackknife pseudo-values of the observed risk, as in survival::pseudo.

        Their mean is the observed risk, and without censoring they equal `y`.
        """
        return LifeTable(self).pseudo_values(self.horizon)

    def median_follow_up(self) -> float:
        """By the reverse Kaplan-Meier method. NaN if that curve does not fall to a half."""
        table = LifeTable(self)
        reached = np.flatnonzero(table.uncensored[1:] <= 0.5 + 1e-12)
        return float(table.times[reached[0]]) if len(reached) else np.nan

    def as_recorded(self) -> Floats:
        return self.time

    def as_observed(self) -> Floats:
        return np.where(self.is_high() | self.controls, self.y, np.nan)

    def class_rows(self) -> dict[str, Mask]:
        """Observations that were censored by the horizon are in neither class."""
        return {"event": self.is_high(), "non-event": self.controls}

    def informative_rows(self) -> Mask:
        """A Cox model learns from the events after the horizon too."""
        events: Mask = self.status == EVENT
        return events

    def limiting_counts(self) -> tuple[int, int]:
        events = int(np.count_nonzero(self.informative_rows()))
        return events, events

    def why_constant(self) -> str:
        held = "only events" if self.y[0] else "no event"
        return f"these observations include {held} by the horizon"
