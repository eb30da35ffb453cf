"""Sentences and a table on a time-to-event outcome: its follow-up, censoring and horizons."""

from collections.abc import Callable, Iterator

from evalspec.core.prose import count, duration, listing, quote
from evalspec.report import formats
from evalspec.report.exhibits import Table, proportion_cell
from evalspec.report.view import TaskView
from evalspec.results.summaries import FollowUp


def estimator(follow_up: FollowUp) -> str:
    return "Aalen–Johansen" if follow_up.competing else "Kaplan–Meier"


def horizons(follow_up: FollowUp) -> str:
    return listing(duration(own.horizon or 0, follow_up.unit) for own in follow_up.horizons)


def by_horizon(view: TaskView) -> str:
    """Follows a count of events, which for a time to event are those by the horizon."""
    if (follow_up := view.task.follow_up) is None:
        return ""
    return f" by {duration(view.horizon or follow_up.horizons[0].horizon or 0, follow_up.unit)}"


def median(follow_up: FollowUp) -> str | None:
    if follow_up.median is None:
        return None
    time = round(follow_up.median) if follow_up.median >= 100 else float(f"{follow_up.median:.3g}")
    return duration(time, follow_up.unit or "time units")


def ends(view: TaskView, follow_up: FollowUp) -> list[str]:
    """How follow-up ended, as clauses that each begin with a count."""
    ended, n = follow_up.overall, view.task.n
    parts = {view.words.event: ended.events, "had a competing event": ended.competing}
    parts[f"{'was' if ended.censored == 1 else 'were'} censored"] = ended.censored
    return [f"{k:,} ({formats.percent(k / n)}) {what}" for what, k in parts.items() if k]


def sample(view: TaskView, follow_up: FollowUp, included: str) -> Iterator[str]:
    yield f"Of {included}, {listing(ends(view, follow_up))}."
    if followed := median(follow_up):
        yield f"Median follow-up was {followed}."
    risks = (
        f"{formats.percent(own.risk or 0)} by {duration(own.horizon or 0, follow_up.unit)} "
        f"({count(own.events, 'event')})"
        for own in follow_up.horizons
    )
    what = "cumulative incidence" if follow_up.competing else "Kaplan–Meier risk"
    yield f"The {what} was {listing(risks)}."


def outcome_methods(view: TaskView, follow_up: FollowUp, cite: Callable[..., str]) -> str:
    how = f"from “{view.words.term(follow_up.start)}” to" if follow_up.start else "by"
    text = (
        f"The outcome was the time to the event ({view.task.outcome}), measured {how} "
        f"“{view.words.term(follow_up.column)}” and subject to right censoring. Predictions were "
        f"assessed at {horizons(follow_up)}"
        f"{', of which the first was primary' * (len(follow_up.horizons) > 1)}."
    )
    if follow_up.competing:
        text += (
            f" Status {listing(map(quote, follow_up.competing), 'or')} was a competing event, and "
            "risks were cumulative incidences."
        )
    if follow_up.median is not None:
        source = cite("Schemper and Smith 1996")
        text += f" Median follow-up was estimated by the reverse Kaplan–Meier method {source}."
    return text


def cox_methods(follow_up: FollowUp, cite: Callable[..., str]) -> Iterator[str]:
    yield (
        f"Cox models {cite('Cox 1972')} used the whole of the training follow-up and Efron's "
        f"method for tied times {cite('Efron 1977')}, and assumed proportional hazards."
    )
    if follow_up.competing:
        yield (
            "One was fitted to the event and one to the competing event, and their cause-specific "
            "hazards were combined into a cumulative incidence."
        )


def censoring_methods(view: TaskView, follow_up: FollowUp) -> Iterator[str]:
    yield (
        f"Observed risks were {estimator(follow_up)} estimates. Inverse probability of censoring "
        "weights, where a measure uses them, came from the reverse Kaplan–Meier curve without "
        "covariates, and were estimated again in every resample and subgroup."
    )
    if follow_up.competing:
        yield f"{view.words.heading} with a competing event counted as not having the event."
    if view.has_curves("calibration"):
        yield f"Calibration curves were estimated by {view.outcome.smoother}."
    if follow_up.horizons[1:]:
        yield "Leakage checks used the primary horizon."


def limitation(view: TaskView, follow_up: FollowUp) -> Iterator[str]:
    last = max(follow_up.horizons, key=lambda own: own.horizon or 0)
    if last.censored:
        yield (
            f"Follow-up was censored by {duration(last.horizon or 0, follow_up.unit)} for "
            f"{formats.percent(last.censored / view.task.n)} of {view.words.observations}. The "
            "estimates assume that censoring is independent of the event and of the predictions."
        )


def status_table(view: TaskView, follow_up: FollowUp) -> Table:
    competing = ["Competing events"] * bool(follow_up.competing)
    table = Table(
        view.titled("events and censoring during follow-up"),
        f"Counts are cumulative, among all {view.words.count(view.task.n)}. The observed risk is "
        f"the {estimator(follow_up)} estimate, which allows for censoring.",
        ["Time", "Events", *competing, "Censored", "Still at risk", "Observed risk"],
    )
    for own in (*sorted(follow_up.horizons, key=lambda own: own.horizon or 0), follow_up.overall):
        counts = [own.events, *[own.competing] * len(competing), own.censored, own.at_risk]
        table.add(
            duration(own.horizon, follow_up.unit) if own.horizon else "End of follow-up",
            *(proportion_cell(number, view.task.n) for number in counts),
            "" if own.risk is None else formats.percent(own.risk),
        )
    return table
