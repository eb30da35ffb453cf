"""Recognises a column of follow-up times beside a column of statuses."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalspec.core.arrays import Floats
from evalspec.core.prose import listing, quote
from evalspec.data.cells import plain
from evalspec.draft.columns import Column, names
from evalspec.draft.outcome import (
    OutcomeColumn,
    describe_outcome,
    is_prediction,
    name_evidence,
    rank_correlation,
)
from evalspec.draft.people import is_constant_within
from evalspec.draft.text import comment, confirm, entry, quoted
from evalspec.outcomes import TimeToEvent
from evalspec.spec.data import DAYS_IN, TimeUnit, unit_in_name

MAX_STATUSES = 4
MIN_TIMES, MIN_COMPLETE = 8, 0.95
# Proportions of rows, by which another endpoint's time and status are recognised.
MIN_SAME_TIME, MIN_AGREEMENT = 0.2, 0.85
_END = (
    r"(os|pfs|pfi|dfs|rfs|dss|s|surv|(overall )?survival|follow ?up|fu|event|death|relapse"
    r"|recurrence|obs|observed)"
)
_UNIT = "(days|weeks?|months|years|yrs)"
# As in dtime or TIMEDTH, beside a status called death.
_ABBREVIATED = r"([a-z]{1,4}) ?time|time ?([a-z]{2,7})"
_DURATION = (
    rf"({_END} ?)?({_UNIT}|time|duration)( to [\w ]+| {_END})?( in)?( {_UNIT})?"
    rf"|(follow ?up|fu|tte|survival|len ?fol)( {_UNIT})?"
)
_STATUS = r"\w*status\d?|fustat|event|death|died|dead|relapse|recurrence|cens\w*|os|pfs|dfs|rfs"
_ENDPOINT = (
    rf"({_END} )?(status\d?|event)|death|died|dead|relapse|recurrence|os|pfs|dfs|rfs"
    r"|[a-z][a-z]?time"
)
_OTHER_STATUS = r"smok\w*|marital|meno\w*|er|pr|her2|hiv|performance|ecog|nod(e|al)|mutation"
_CENSORED = r"0|censor(ed|ing)?|alive|living|no|none|false|no event|event ?free"
# Longer times are probably in days.
MAX_MONTHS = 1000
# In place of a status that cannot be told, so that the draft cannot run on a guess.
_UNKNOWN = ["FILL_THIS_IN"]
# A default horizon leaves at least this proportion at risk.
AT_RISK = 0.25


@dataclass(frozen=True)
class StatusColumn(OutcomeColumn):
    times: Sequence[Column]
    # The columns of risks, whose names may give the horizon.
    risks: Sequence[Column]
    # What else happened during follow-up, which must not be a predictor.
    later: Sequence[Column]

    kind = TimeToEvent.kind

    @cached_property
    def y(self) -> Floats:
        """Whether the event was seen, which is enough to tell the direction of a score."""
        found = self.column.cells.categories()
        sides = [found.among(self.sides.get(side, [])) for side in ("positive", "negative")]
        others = 1.0 if self.sides["positive"] == _UNKNOWN else np.nan
        return np.select(sides, [1.0, 0.0], others)[found.codes]

    def kind_lines(self) -> list[str]:
        time, others = self.times[0], names(self.times[1:])
        counts = listing(f"{quote(v)} ({n:,})" for v, n in self.column.counts.items())
        return [
            *entry("kind", self.kind),
            *confirm(
                "is this the time from the start of follow-up to the event or to censoring?"
                + (f" It could also be {quoted(others, 'or')}." if others else "")
            ),
            *entry("time", time.name),
            *self._unit_lines(),
            *confirm("by what time are risks predicted, in that column's unit? This is a guess."),
            *entry("horizon", self.horizon),
            *comment(counts),
            *confirm(
                "which status is the event (`positive`), which is censored (`negative`), and does "
                "any prevent the event (`competing`)?"
                + " The event was taken to be the one that the predictions rank best."
                * bool(self.sides.get("competing"))
            ),
        ]

    def _unit_lines(self) -> list[str]:
        if unit_in_name(self.times[0].name):
            return []
        if self._unit:
            return [*confirm("is this their unit? It is a guess."), *entry("time_unit", self._unit)]
        return confirm("in what unit are these times? Add `time_unit`, such as days or months.")

    def labels_match(self, values: set[str]) -> bool:
        return False

    def may_be_risk(self, column: Column) -> bool:
        return self._named_horizon(column) in (None, self.horizon)

    @cached_property
    def _unit(self) -> TimeUnit | None:
        time = self.times[0]
        in_days = time.numbers is not None and np.nanmax(time.numbers) > MAX_MONTHS
        return unit_in_name(time.name) or ("days" if in_days else None)

    @property
    def _year(self) -> float:
        """In the unit of the times, if that can be told."""
        return DAYS_IN["years"] / DAYS_IN[self._unit] if self._unit else np.inf

    def _named_horizon(self, column: Column) -> float | None:
        """As in risk_5y."""
        years = re.search(r"(\d+) ?(y|yrs?|years?)\b", column.words)
        return round(int(years[1]) * self._year) if years and self._year < np.inf else None

    @cached_property
    def horizon(self) -> float:
        """A round time that enough observations reach, and by which some have had the event."""
        time = self.times[0].numbers
        assert time is not None
        n = min(len(time), len(self.y))
        first = np.nanmin(time[:n][self.y[:n] == 1], initial=np.nanmax(time))
        latest = float(np.nanquantile(time, 1 - AT_RISK))
        named = sorted(filter(None, map(self._named_horizon, self.risks)), reverse=True)
        rounded = [horizon for horizon in named if first <= horizon < np.nanmax(time)]
        rounded += [
            round(k * self._year) for k in (5, 3, 2, 1) if first <= k * self._year <= latest
        ]
        digit = 10 ** np.floor(np.log10(latest or 1))
        horizon = rounded[0] if rounded else max(float(f"{latest // digit * digit:.1g}"), first)
        return int(horizon) if horizon % 1 == 0 else float(horizon)


def is_status(column: Column) -> bool:
    return 1 < column.n_values <= MAX_STATUSES and column.mentions(_STATUS)


def find_follow_up(
    columns: Sequence[Column], outcome: Column | None, named: bool, person: Column | None
) -> StatusColumn | None:
    """`outcome` is the likeliest outcome by the usual evidence, or the one `named` by the user."""
    times = [column for column in columns if _holds_durations(column, _DURATION)]
    abbreviated = [c for c in columns if c not in times and _holds_durations(c, _ABBREVIATED)]
    statuses = [c for c in columns if is_status(c) and not is_prediction(c)]
    statuses = [column for column in statuses if not column.mentions(_OTHER_STATUS)]
    if outcome is not None and outcome not in times:
        # A yes-or-no outcome with another name may be complete, whatever times stand beside it.
        has_statuses = is_status(outcome) or (named and outcome.n_values <= MAX_STATUSES)
        is_likelier = has_statuses or named or name_evidence(outcome) > 0
        statuses = [outcome] * has_statuses if is_likelier else statuses
    elif outcome is not None:
        times = [outcome]
    risks = list(filter(is_prediction, columns))
    if not statuses or not (sides := _sides(status := statuses[0], risks)):
        return None
    # Unless it is named after the status, a column such as protime may be a measurement.
    if outcome not in times:
        times += [time for time in abbreviated if _affinity(time, status) > 0]
    if person and is_constant_within(status, person):
        # Where the status is the participant's, a time that differs by row is that of a visit.
        times = [time for time in times if is_constant_within(time, person)] or times
    if not times:
        return None
    times.sort(key=lambda time: -_affinity(time, status))
    others = [column for column in columns if column not in (status, times[0])]
    return StatusColumn(status, sides, times, risks, _other_endpoints(others, times[0]))


def _other_endpoints(columns: Sequence[Column], follow_up: Column) -> list[Column]:
    """Other events during follow-up, and their times. Neither is known at the start."""
    found = [c for c in columns if c.is_called(_ENDPOINT) and not is_prediction(c)]
    end = follow_up.numbers
    assert end is not None
    flags = {c: c.numbers[: len(end)] for c in columns if c.n_values == 2 and c.numbers is not None}
    for column in columns:
        if column.numbers is None or column.n_values < MIN_TIMES:
            continue
        # The time to another event is the follow-up time in those who did not have that event.
        time = column.numbers[: len(end)]
        if np.mean(time == end) > MIN_SAME_TIME and np.mean(time > end) < 1 - MIN_COMPLETE:
            agreement = {c: np.mean((x == np.nanmax(x)) == (time < end)) for c, x in flags.items()}
            best = max(agreement, key=agreement.__getitem__, default=column)
            found += [column, best] if agreement.get(best, 0) > MIN_AGREEMENT else [column]
    return [column for column in columns if column in found]


def _affinity(time: Column, status: Column) -> int:
    """How well their names go together, as OS_MONTHS and OS_STATUS do."""
    short = re.fullmatch(_ABBREVIATED, time.words)
    if short and not time.is_called(_DURATION):
        letters, name = short[1] or short[2], status.words.replace(" ", "")
        return 1 if re.match(".*".join(letters), name) or name.endswith(letters) else -1
    return len(set(status.words.split()) & set(time.words.split()))


def _holds_durations(column: Column, pattern: str) -> bool:
    named = column.is_called(pattern) and not is_prediction(column)
    # A time to death that only the dead have is no follow-up time.
    complete = column.n_given >= MIN_COMPLETE * len(column.cells)
    return named and complete and column.n_values >= MIN_TIMES and column.lies_within(0, np.inf)


def _sides(column: Column, risks: Sequence[Column]) -> dict[str, list[str]]:
    values = sorted(column.counts, key=plain)
    censored = [v for v in values if re.fullmatch(_CENSORED, re.sub(r"^\d:", "", plain(v)))]
    if len(values) == 2 and len(censored) != 1:
        return describe_outcome(column).sides
    if not censored and column.numbers is not None:
        return {"positive": _UNKNOWN, "negative": _UNKNOWN}
    if not censored or not (events := [value for value in values if value not in censored]):
        return {}
    if len(events) == 1:
        marks_censoring = column.is_called("censor(ed)?") and column.numbers is not None
        event, no_event = (censored, events) if marks_censoring else (events, censored)
        return {"positive": event, "negative": no_event}
    if (predicted := _predicted_event(column, events, risks)) is None:
        return {"positive": _UNKNOWN, "negative": censored}
    others = [event for event in events if event != predicted]
    return {"positive": [predicted], "negative": censored, "competing": others}


def _predicted_event(status: Column, events: list[str], risks: Sequence[Column]) -> str | None:
    """The one that the first column of probabilities ranks highest, by two standard errors.

    Codes do not tell: in one cohort 1 is death and 2 a transplant, and in the next the reverse.
    """
    risk = next((own.numbers for own in risks if own.lies_within(0, 1)), None)
    if risk is None:
        return None
    found, n = status.cells.categories(), min(len(risk), len(status.cells))
    had = {event: found.among([event])[found.codes][:n].astype(np.float64) for event in events}
    z = {event: rank_correlation(risk[:n], y) * np.sqrt(n) for event, y in had.items()}
    best, second = sorted(z, key=lambda event: -z[event])[:2]
    return best if z[best] > max(z[second], 0) + 2 else None
