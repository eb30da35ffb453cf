"""The curves of a time to event: cumulative incidence by risk group, and the AUC over time.

They are stored on a regular grid, so no point gives away one person's time.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from evalspec.core.arrays import Floats, Ints, members, percentiles, renumber
from evalspec.inference.analysis import analyse
from evalspec.inference.estimands import Estimand, Scope
from evalspec.inference.incidence import incidence_band
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import FEW_DELETIONS, Sample, Settings
from evalspec.metrics.registry import METRICS
from evalspec.outcomes import TimeToEvent
from evalspec.plan.plan import TaskPlan
from evalspec.plan.small_cells import SmallCells
from evalspec.results.records import Curve, rounded

RISK_GROUPS = 4
MAX_MODELS = 4
AUC_TIMES = 10
# The curves end where fewer than this proportion are still at risk, unless a horizon is later.
LAST_AT_RISK = 0.1
STEPS_PER_TICK, MAX_TICKS = 10, 6
RISK_GROUP = "risk group"
Band = tuple[Floats, Floats, Floats]
_ROUND_STEPS = np.array([1, 2, 2.5, 5, 10])
# Whole years are round numbers too.
_A_YEAR = {"days": 365.25, "months": 12.0}


def follow_up_curves(task: TaskPlan, held_out: HeldOut, scope: Scope) -> Iterator[Curve]:
    """They span all the horizons, so they are drawn once, from the first one's predictions."""
    outcome = held_out.outcome.follow_up
    if outcome is None or task.horizon != task.horizons[0]:
        return
    settings = replace(task.settings, max_deletions=FEW_DELETIONS)
    models = [name for name, own in held_out.outputs.items() if "score" in own.by_type]
    tested = outcome.time[held_out.tested]
    end = min(max(np.quantile(tested, 1 - LAST_AT_RISK), *task.horizons), tested.max())
    times = time_grid(float(end), task.spec.data.outcome.unit_of_time)
    for model in models[:MAX_MODELS]:
        yield from _by_risk_group(
            held_out, outcome, model, times, settings, scope, task.small_cells
        )
    yield from _auc_over_time(held_out, outcome, models, max(task.horizons), settings, scope)


def time_grid(end: float, unit: str | None) -> Floats:
    """From 0. Every tenth time is a round number, at which the numbers at risk are given."""
    year = _A_YEAR.get(str(unit), 1.0)
    year = year if end >= 3 * year else 1.0
    least = end / year / MAX_TICKS
    steps = _ROUND_STEPS * 10 ** np.floor(np.log10(least))
    steps = steps if year == 1 else np.ceil(steps[steps % 1 == 0] if least > 1 else np.ones(1))
    step = year * steps[steps >= least][0] / STEPS_PER_TICK
    return np.array(rounded(np.arange(int(end / step + 1e-9) + 1) * step))


def _by_risk_group(
    held_out: HeldOut,
    outcome: TimeToEvent,
    model: str,
    times: Floats,
    settings: Settings,
    scope: Scope,
    small: SmallCells,
) -> Iterator[Curve]:
    rows = held_out.tested[held_out.outputs[model].scored[held_out.tested]]
    if not len(rows) or small.is_small(rows):
        return
    group = small.merged_bins(renumber(_quantile_groups(held_out, model, rows)), rows)
    if not group.any():
        return
    for number, places in enumerate(members(group), start=1):
        own = rows[places]
        at_risk = [own[outcome.time[own] >= time] for time in times]
        shown = times[: sum(len(some) > 0 and not small.is_small(some) for some in at_risk)]
        clusters = [column[own] for column in held_out.clustering.columns]
        risk, low, high = observed_band(outcome.take(own), clusters, shown, settings)
        yield Curve(
            **vars(scope) | {"subgroup_by": RISK_GROUP, "subgroup_level": str(number)},
            model=model,
            kind="incidence",
            chance=0.0,
            x=shown.tolist(),
            y=rounded(risk),
            low=limits(low),
            high=limits(high),
            n=tuple(len(some) for some in at_risk[: len(shown) : STEPS_PER_TICK]),
        )


def _quantile_groups(held_out: HeldOut, model: str, rows: Ints) -> Ints:
    """Within folds, where each fit has its own scale. Tied scores stay together."""
    score, rank = held_out.values(model, "score", rows), np.empty(len(rows))
    fold = None if held_out.outputs[model].fixed else held_out.fold
    for some in [np.arange(len(rows))] if fold is None else members(renumber(fold[rows])):
        rank[some] = (
            percentiles(score[some], held_out.outcome.take(rows[some]).weight)
            if np.ptp(score[some])
            else 0.5
        )
    return np.minimum(rank * RISK_GROUPS, RISK_GROUPS - 1).astype(np.intp)


def observed_band(
    outcome: TimeToEvent, clusters: Sequence[Ints], times: Floats, settings: Settings
) -> Band:
    """The risk by each time, with its confidence limits."""
    samples = (Sample(outcome, renumber(own)) for own in clusters)
    return widest([incidence_band(sample, times, settings) for sample in samples])


def widest(bands: Sequence[Band]) -> Band:
    """Of the bands that crossed axes of clusters give."""
    risks, lows, highs = zip(*bands, strict=True)
    return risks[0], np.min(lows, axis=0), np.max(highs, axis=0)


def limits(values: Iterable[float]) -> tuple[float | None, ...]:
    return tuple(None if np.isnan(value) else value for value in rounded(values))


def _auc_over_time(
    held_out: HeldOut,
    outcome: TimeToEvent,
    models: list[str],
    end: float,
    settings: Settings,
    scope: Scope,
) -> Iterator[Curve]:
    metric = METRICS["auroc"].for_outcome(outcome.kind)
    points: dict[str, list[tuple[float, float, float | None, float | None]]] = {}
    for time in rounded(np.linspace(0, end, AUC_TIMES + 1)[1:]):
        rows = replace(held_out, outcome=outcome.at(time))
        for model in models:
            own = rows.pooled if rows.outputs[model].fixed else rows
            found = analyse(own, [Estimand(metric, model)], settings, scope)[0][0]
            # With few events or none at risk, an estimate has no interval and would mislead.
            if found.value is not None and found.low is not None and not found.small:
                points.setdefault(model, []).append((time, found.value, found.low, found.high))
    for model, found_points in points.items():
        x, y, low, high = zip(*found_points, strict=True)
        if len(x) > 1:
            band = {"low": tuple(rounded(low)), "high": tuple(rounded(high))}
            yield Curve(
                **vars(scope),
                model=model,
                kind="auc_over_time",
                chance=0.5,
                x=x,
                y=rounded(y),
                **band,
            )
