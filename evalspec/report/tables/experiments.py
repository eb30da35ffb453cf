"""Tables of effects, settings and leaderboards."""

from collections.abc import Sequence

from evalspec.report import formats
from evalspec.report.exhibits import Cell, Table
from evalspec.results.experiments import Effect, ExperimentSummary
from evalspec.results.records import Family, Records

MAX_LEVEL_COLUMNS = 5
MAX_SETTINGS = 32


def effects_of(records: Records, experiment: ExperimentSummary) -> list[Effect]:
    return [effect for effect in records.effects if effect.experiment == experiment.name]


def tables(records: Records, experiment: ExperimentSummary) -> list[Table]:
    effects = effects_of(records, experiment)
    if experiment.kind == "benchmark":
        return [_leaderboard(experiment, effects, records.family)]
    if experiment.kind == "factorial":
        return [_effects(experiment, effects, records.family), _settings(experiment)]
    return [_values(experiment, effects, records.family), _settings(experiment)]


def _places(values: Sequence[float | None]) -> int:
    """Three digits of the largest."""
    return formats.places_for(max((abs(value or 0) for value in values), default=0), of_zero=3)


def _interval(value: float | None, ends: Sequence[float | None], places: int, signed: bool) -> Cell:
    return Cell(formats.number(value, places, signed), formats.between(ends, places))


def _correction(family: Family) -> str:
    how = formats.CORRECTIONS.get(family.method)
    adjusted = f"adjusted within this table by {how}" if how else "not adjusted"
    level = formats.level(1 - family.alpha)
    return (
        f"P values are {adjusted}. Values in parentheses are unadjusted {level} confidence "
        "intervals."
    )


def _effects(experiment: ExperimentSummary, effects: Sequence[Effect], family: Family) -> Table:
    table = Table(
        f"{experiment.label}: effects on {experiment.response}",
        "A main effect is the mean change from a factor's first level to its second. An "
        "interaction a:b is half the difference in the effect of a between the levels of b. "
        + _correction(family),
        ["Term", "Levels", "Effect", "p", "Adjusted p"],
        text_columns=2,
    )
    places = _places([effect.value for effect in effects])
    places += any(0 < (e.se or 0) < 10**-places for e in effects)
    for e in effects:
        table.add(
            Cell(e.term, note=e.note, strong=bool(e.significant)),
            " → ".join(experiment.factors.get(e.term, ())),
            _interval(e.value, (e.low, e.high), places, signed=True),
            *(formats.p_value(p, family.alpha) for p in (e.p, e.p_adjusted)),
        )
    return table


def _values(experiment: ExperimentSummary, effects: Sequence[Effect], family: Family) -> Table:
    ratios = experiment.kind == "learning_curve"
    table = Table(
        f"{experiment.label}: "
        f"{'sample efficiency' if ratios else 'the best setting and the others'}",
        f"The training sample size that {experiment.against} needs to reach its final performance, "
        "divided by the size that each model needs, with its "
        f"{formats.level(1 - family.alpha)} confidence interval."
        if ratios
        else "Values summarise the mean result of each setting.",
        ["Model", "Ratio"] if ratios else ["Setting", experiment.response],
    )
    places = _places([effect.value for effect in effects])
    for e in effects:
        term = e.term if ratios else e.term.replace("_", " ")
        table.add(
            Cell(term, note=e.note), _interval(e.value, (e.low, e.high), places, signed=False)
        )
    return table


def _settings(experiment: ExperimentSummary) -> Table:
    names, shown = list(experiment.factors), experiment.settings
    joined = len(names) > MAX_LEVEL_COLUMNS
    table = Table(
        f"{experiment.label}: results for each setting",
        "Values are means ± SD over runs." + f" Levels are those of {', '.join(names)}." * joined,
        [*(["Levels"] if joined else names), experiment.response, "Runs"],
        text_columns=1 if joined else len(names),
        max_rows=MAX_SETTINGS,
    )
    places = _places([setting.mean for setting in shown])
    for setting in shown:
        spread = f" ± {formats.number(setting.sd, places)}" if setting.sd is not None else ""
        levels = [", ".join(setting.levels)] if joined else setting.levels
        table.add(*levels, formats.number(setting.mean, places) + spread, f"{setting.n:,}")
    return table


def _leaderboard(experiment: ExperimentSummary, effects: Sequence[Effect], family: Family) -> Table:
    table = Table(
        f"{experiment.label}: mean performance and ranks",
        f"Differences from {experiment.against} are paired by task, and d is the difference "
        "divided by its SD between tasks or groups of tasks. Values in parentheses are "
        f"{formats.level(1 - family.alpha)} confidence intervals, which are simultaneous for "
        "ranks and unadjusted for means. Models that could rank first are in bold.",
        ["Model", "Rank", "Tasks", "Mean", "Difference", "d", "Adjusted p"],
    )
    places = _places([effect.value for effect in effects])
    for e in effects:
        table.add(
            Cell(e.term, note=e.note, strong=e.rank_low == 1),
            Cell(str(e.rank), f"{e.rank_low} to {e.rank_high}") if e.rank else formats.NOTHING,
            f"{e.n_tasks:,}",
            _interval(e.value, (e.low, e.high), places, signed=False),
            _interval(e.gap, (e.gap_low, e.gap_high), places, signed=True),
            formats.number(e.gap_d, 2, signed=True),
            formats.p_value(e.p_adjusted, family.alpha),
        )
    return table
