"""A time-to-event outcome: its times and statuses, and whether they reach the horizons."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evalspec.core.arrays import Floats, Mask
from evalspec.core.errors import Key, error
from evalspec.core.messages import Message, advise
from evalspec.core.prose import count, quote
from evalspec.data.cells import Cells
from evalspec.data.dates import read_times
from evalspec.data.numbers import numbers_as_written, read_numbers
from evalspec.data.outcome import read_statuses
from evalspec.outcomes import TimeToEvent
from evalspec.outcomes.time_to_event import CENSORED, EVENT
from evalspec.spec.data import DAYS_IN, Outcome

# Fewer than either, still at risk at the horizon, make the censoring weights unstable.
FEW_AT_RISK, LOW_PROPORTION_AT_RISK = 20, 0.05
_DURATION = (
    "Give the time from the start of follow-up, as a number. If these are dates, name the dates of "
    "entry as the outcome's `start`"
)
_IF_MISSING = (
    "Give the time of the event or, for a censored row, of the last contact. If only a few are "
    "unknown, leave their rows out, as with `where: {COLUMN: {present: true}}`."
)
# Where such a column is 1, the event was not seen. `cens` and `censor` are used in both senses.
_MARKS_CENSORING = re.compile(r"(?i)(is[\W_]?)?(censored|cnsr)")


def read_follow_up(
    times: Cells, statuses: Cells, starts: Cells | None, outcome: Outcome
) -> tuple[TimeToEvent, Mask]:
    """At the first horizon. `y` is NaN where the status is missing or excluded."""
    if not outcome.positive and _MARKS_CENSORING.fullmatch(statuses.name):
        raise error(
            f"by default 1 is the event, but the name {quote(statuses.name)} suggests that 1 is "
            "censoring. Give the status of the event as `positive`, such as `positive: 0`.",
            ("data", "outcome", "column"),
        )
    status, excluded = read_statuses(statuses, outcome)
    known, time = np.flatnonzero(~np.isnan(status)), np.zeros(len(status))
    if starts is None:
        time[known] = read_durations(times.take(known))
        # This refuses codes for missing values, such as 9999.
        read_numbers(times.take(known))
    else:
        days = _days_between(starts.take(known), times.take(known))
        time[known] = days / DAYS_IN[outcome.time_unit or "days"]
    assert outcome.horizon
    found = TimeToEvent.of(time, np.nan_to_num(status), outcome.horizon[0])
    found.y[np.isnan(status)] = np.nan
    return replace(found, horizons=tuple(outcome.horizon)), excluded


def _days_between(starts: Cells, ends: Cells) -> Floats:
    first, last = map(_read_dates, (starts, ends))
    if (last < first).any():
        fault = f"is before the start of follow-up in {quote(starts.name)}"
        raise ends.refuse(last < first, fault, "Correct it, or leave its row out.")
    return last - first


def _read_dates(cells: Cells) -> Floats:
    dates = read_times(cells, None)
    missing = np.isnan(dates.values)
    if missing.any():
        raise cells.refuse(missing, "is a missing date, in a row that has a status", _IF_MISSING)
    if not dates.are_dates or dates.are_years:
        remedy = "With `start`, both columns hold dates. Otherwise give durations as `time`."
        raise cells.refuse(~missing, "is not a full date", remedy)
    return dates.values


def read_durations(cells: Cells) -> Floats:
    time = numbers_as_written(cells, _DURATION)
    if (time < 0).any():
        remedy = "Correct it, or leave its row out."
        raise cells.refuse(time < 0, "is a negative follow-up time", remedy)
    if np.isnan(time).any():
        fault = "is a missing follow-up time, in a row that has a status"
        raise cells.refuse(np.isnan(time), fault, _IF_MISSING)
    return time


def check_horizons(outcome: TimeToEvent, horizons: Sequence[float], key: Key) -> Iterator[str]:
    """Refuses a horizon at which nothing can be estimated, and warns of one that few reach."""
    longest, events = outcome.time.max(), outcome.time[outcome.status == EVENT]
    if not len(events):
        raise error("no observation has the event. Check which status denotes it.", key)
    if outcome.has_competing_risks and not np.any(outcome.status == CENSORED):
        yield Message(
            "No observation was censored: each had the event or a competing event.",
            "If the statuses are coded as in R, with 1 for censored and 2 for the event, the "
            "results are wrong.",
            advise("In that case, give `positive: 2` and no `competing`, or subtract 1 from them."),
        )
    for horizon in horizons:
        if not outcome.at(horizon).varies() and horizon >= longest:
            where = "beyond" if horizon > longest else "at"
            raise error(
                f"the horizon {horizon:g} is {where} the end of follow-up, whose longest time is "
                f"{longest:g}. The risk by a horizon can be assessed only if some observations are "
                "still event-free and followed then. Choose an earlier horizon, in the unit of "
                "the times.",
                key,
            )
        if horizon < events.min():
            raise error(
                f"there is no event by the horizon {horizon:g}: the first is at {events.min():g}. "
                "Choose a later horizon, in the unit of the times.",
                key,
            )
        at_risk = int(np.count_nonzero(outcome.time >= horizon))
        if at_risk < max(FEW_AT_RISK, LOW_PROPORTION_AT_RISK * len(outcome)):
            yield (
                f"Only {at_risk:,} of {count(len(outcome), 'observation')} remained at risk at the "
                f"horizon of {horizon:g}, so estimates at that horizon rest heavily on a few."
            )
