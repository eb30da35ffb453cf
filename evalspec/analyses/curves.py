"""The points of a split's curves."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from evalspec.analyses.calibration_plots import calibration_plots
from evalspec.core import weights
from evalspec.core.arrays import Ints
from evalspec.core.threads import thread_map
from evalspec.inference.analysis import analyse
from evalspec.inference.estimands import Estimand, Scope
from evalspec.inference.method import thread_count
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Sample, Settings
from evalspec.metrics import curves
from evalspec.metrics.metric import Metric, PredictionType
from evalspec.metrics.registry import METRICS
from evalspec.plan.small_cells import SmallCells
from evalspec.results.records import Curve, CurveKind, rounded

DECISION_POINTS = 40


def trace_all(
    held_out: HeldOut,
    metrics: Sequence[Metric],
    settings: Settings,
    scope: Scope,
    small: SmallCells,
) -> Iterator[Curve]:
    yield from _ranking(held_out, settings.jobs, scope)
    yield from calibration_plots(held_out, metrics, settings, scope, small)
    yield from _decision(held_out, metrics, settings, scope)


def _ranking(held_out: HeldOut, jobs: int, scope: Scope) -> Iterator[Curve]:
    drawn = curves.CURVES.get(held_out.outcome.kind, {})

    def trace(model: str, kind: CurveKind) -> Curve | None:
        rows = held_out.positions(held_out.select(METRICS[drawn[kind]], model).rows)
        fold = None if held_out.fold is None else held_out.fold[rows]
        data = Sample(held_out.outcome_at(rows), rows, fold).scored(
            held_out.values(model, "score", rows), rows
        )
        if not len(rows) or not (points := curves.trace(kind, data)):
            return None
        chance = {"roc": 0.5, "precision_recall": _prevalence(held_out, rows)}.get(kind, 0.0)
        x, heights = (rounded(own.tolist()) for own in points)
        return Curve(**vars(scope), model=model, kind=kind, chance=chance, x=x, y=heights)

    wanted = list(product(_giving(held_out, "score"), drawn))
    jobs = thread_count(len(held_out.tested), jobs)
    yield from filter(None, thread_map(lambda pair: trace(*pair), wanted, jobs))


def _decision(
    held_out: HeldOut, metrics: Sequence[Metric], settings: Settings, scope: Scope
) -> Iterator[Curve]:
    risks = [risk for m in metrics if m.topic == "utility" for risk in (m.at, *m.cuts)]
    if not risks:
        return
    observed = _prevalence(held_out, held_out.tested)
    for prevalence in dict.fromkeys(m.prevalence for m in metrics if m.topic == "utility"):
        highest = min(max(4 * (prevalence or observed), 2 * max(risks), 0.01), 0.95)
        grid = rounded(np.linspace(0, highest, DECISION_POINTS + 1)[1:])
        net_benefit = METRICS["net_benefit@"].for_outcome(held_out.outcome.kind)
        points = [replace(net_benefit, at=at, prevalence=prevalence) for at in grid]
        for model in _giving(held_out, "probability"):
            found = analyse(held_out, [Estimand(m, model) for m in points], settings, scope)[0]
            if found[0].value is not None:
                rows = held_out.positions(held_out.select(points[0], model).rows)
                yield Curve(
                    **vars(scope),
                    model=model,
                    kind="decision_at_deployment" if prevalence else "decision",
                    chance=prevalence or _prevalence(held_out, rows),
                    x=grid,
                    y=rounded(point.value or 0.0 for point in found),
                    low=[point.low for point in found],
                    high=[point.high for point in found],
                )


def _prevalence(held_out: HeldOut, rows: Ints) -> float:
    outcome = held_out.outcome_at(rows)
    return float(weights.mean(outcome.as_scores(), outcome.weight))


def _giving(held_out: HeldOut, type_: PredictionType) -> list[str]:
    return [name for name, outputs in held_out.outputs.items() if type_ in outputs.by_type]
