"""Binds the arguments of `evalspec.estimate`, which has arrays in place of a spec and a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field, ValidationError

from evalspec.axes.group import group_relation
from evalspec.axes.relation import connected_groups
from evalspec.core import weights
from evalspec.core.arrays import Floats, Ints, Mask, renumber
from evalspec.core.errors import EvalspecError, Problem, Problems, error
from evalspec.core.messages import join_notes
from evalspec.core.prose import count, listing
from evalspec.data.cells import Cells
from evalspec.data.codes import show_code, suspected_codes
from evalspec.data.follow_up import check_horizons, read_durations
from evalspec.data.frame import Frame
from evalspec.data.numbers import numbers_as_written
from evalspec.data.weights import read_weights
from evalspec.inference.sample import Settings
from evalspec.metrics.function import bind
from evalspec.metrics.metric import Metric
from evalspec.metrics.registry import METRICS
from evalspec.models.inverted import why_like_survival
from evalspec.models.prediction_types import Recipe
from evalspec.outcomes import Binary, Continuous, Outcome, TimeToEvent
from evalspec.outcomes.time_to_event import CENSORED, COMPETING, EVENT
from evalspec.plan.weights import NO_DELONG, unweightable
from evalspec.results.records import Estimate
from evalspec.spec.data import Horizons
from evalspec.spec.decisions import Threshold
from evalspec.spec.files import FileKeys
from evalspec.spec.inference import Inference
from evalspec.spec.metrics import MetricChoices, listed_metrics

CLUSTER = "cluster"

_STATUSES = "Use 0 for censored, 1 for the event and 2 for a competing event"


class _Options(Inference):
    metrics: MetricChoices | None
    threshold: Threshold | None
    seed: int = Field(ge=0)
    not_missing: list[float]
    horizon: Horizons | None = None


@dataclass(frozen=True)
class ArrayTask:
    """Fixed scores, all of which are evaluated. Observations with no outcome have been removed."""

    outcome: Outcome
    cluster: Ints
    scores: dict[str, tuple[Recipe, Floats]]
    metrics: list[Metric]
    settings: Settings
    n_missing: int
    has_clusters: bool
    n_zero_weights: int = 0
    horizons: Sequence[float] = ()

    def at_horizons(self) -> list["ArrayTask"]:
        return [replace(self, outcome=self.outcome.at(h)) for h in self.horizons] or [self]

    @cached_property
    def _censoring_notes(self) -> dict[str, str | None]:
        """By model."""
        if (outcome := self.outcome.follow_up) is None:
            return {}
        few, notes = list(check_horizons(outcome, [outcome.horizon], ("horizon",))), {}
        for name, (_, score) in self.scores.items():
            are_risks = not ((score < 0) | (score > 1)).any()
            inverted = why_like_survival(name, outcome, score) if are_risks else None
            if inverted and any(metric.reads == "probability" for metric in self.metrics):
                remedy = (
                    "Pass 1 minus them. If they are risks, use a spec with `direction: higher`."
                )
                raise error(f"{inverted[0].lower()}{inverted[1:]} {remedy}", (name,))
            notes[name] = join_notes(*few, inverted and f"{inverted} If so, pass 1 minus them.")
        return notes

    def note(self, found: Estimate) -> str | None:
        """An estimate's note, with the warnings that a run would give beside it."""
        lost = f"Left out with no outcome: {count(self.n_missing, 'row')}." * bool(self.n_missing)
        if self.n_zero_weights:
            lost += f" Left out with a weight of zero: {count(self.n_zero_weights, 'row')}."
        ignored = "DeLong's method ignores the clusters, so the confidence interval is too narrow."
        ignored *= self.has_clusters and found.method == "delong"
        return join_notes(found.note, lost.strip(), ignored, self._censoring_notes.get(found.model))


def bind_arrays(
    y: ArrayLike,
    scores: Mapping[str, ArrayLike],
    cluster: ArrayLike | None,
    jobs: int,
    weight: ArrayLike | None = None,
    time: ArrayLike | None = None,
    **options: Any,
) -> ArrayTask:
    try:
        chosen = _Options(**options)
    except ValidationError as found:
        raise EvalspecError(Problem(e["msg"], e["loc"]) for e in found.errors()) from None
    _refuse_misaligned([y, cluster, weight, time, *scores.values()])
    if time is not None:
        numbers_as_written(_cells("y", y), _STATUSES)
    outcome = _numbers("y", y, chosen.not_missing)
    known = ~np.isnan(outcome)
    n_missing, each = len(outcome) - int(known.sum()), None
    if weight is not None:
        each = read_weights(_cells("weight", weight, len(outcome)).take(np.flatnonzero(known)))
        if known.any() and not each.any():
            raise error("every weight is zero. Give some rows a positive weight.", ("weight",))
        known[known], each = each > 0, each[each > 0]
    if not known.any() or not scores:
        raise error("there is nothing to estimate. Give outcomes and at least one model's scores.")
    kept: Any = slice(None) if known.all() else known
    if time is None and chosen.horizon is None:
        kinds = _kinds(chosen, outcome[kept])
    else:
        kinds = [_follow_up(chosen, _cells("y", y), time, known)]
    observed, metrics = _metrics(chosen, kinds, weight is not None)
    if each is not None:
        observed = replace(observed, weight=weights.rescaled(each))
    of_rows = renumber(_clusters(cluster, len(outcome))[kept])
    bound = {}
    for name, given in scores.items():
        score = _numbers(name, given, chosen.not_missing, len(outcome))[kept]
        bound[name] = _recipe(name, score, metrics, chosen), score
    settings = Settings(
        chosen.method, "t", chosen.level, chosen.resamples, seed=chosen.seed, jobs=jobs
    )
    n_zero = len(outcome) - len(observed) - n_missing
    clustered, horizons = cluster is not None, chosen.horizon or ()
    return ArrayTask(
        observed, of_rows, bound, metrics, settings, n_missing, clustered, n_zero, horizons
    )


def _refuse_misaligned(arrays: Sequence[Any]) -> None:
    """Values are paired by position, which may be wrong for Series with other indexes."""
    for first, index in pairwise(a.index for a in arrays if isinstance(a, pd.Series)):
        if not index.equals(first):
            raise error(
                "the Series have different indexes. Align them with `reindex`, or pass arrays "
                "if they do match by position."
            )


def _numbers(name: str, values: ArrayLike, real: list[float], length: int | None = None) -> Floats:
    numbers = numbers_as_written(_cells(name, values, length))
    if codes := [show_code(code) for code in suspected_codes(numbers) if code not in real]:
        raise error(
            f"{codes[0]} looks like a code for a missing value, because it lies far from the other "
            "values. If it is one, replace it with NaN. If it is a real value, pass "
            f"`not_missing=[{', '.join(codes)}]`.",
            (name,),
        )
    return numbers


def _cells(name: str, values: ArrayLike, length: int | None = None) -> Cells:
    """Arrays are read as a table's columns are, by the same rules and with the same errors."""
    column: Any = values
    if not isinstance(column, pd.Series | pd.Categorical | pd.Index | np.ndarray | list | tuple):
        column = np.asarray(column)
    if np.ndim(column[:1] if isinstance(column, list | tuple) else column) != 1:
        raise error("give one value for each row, in one dimension.", (name,))
    if length not in (None, len(column)):
        raise error(f"found {len(column):,} values for {length:,} outcomes. Match them.", (name,))
    frame = Frame(pd.Series(column).to_frame(name).reset_index(drop=True), FileKeys())
    frame.name = name
    return Cells(frame, 0, frame.read([0])[0])


def _clusters(cluster: ArrayLike | None, n: int) -> Ints:
    relations = [] if cluster is None else [group_relation(_cells("cluster", cluster, n))]
    return connected_groups(relations, n)


def _recipe(name: str, score: Floats, metrics: list[Metric], chosen: _Options) -> Recipe:
    wanted = {metric.prediction_type for metric in metrics}
    calibrating = any(metric.reads == "probability" for metric in metrics)
    risks = calibrating or ("class" in wanted and chosen.threshold is None)
    if risks and ((score < 0) | (score > 1)).any():
        need = "probabilities" if calibrating else "probabilities, or a `threshold`"
        message = f"these metrics need {need}, and some scores are not between 0 and 1."
        raise error(f"{message} A spec can `recalibrate` them.", (name,))
    return Recipe("probability" if risks else "score", threshold=chosen.threshold)


def _follow_up(
    chosen: _Options, statuses: Cells, time: ArrayLike | None, known: Mask
) -> TimeToEvent:
    if time is None or chosen.horizon is None:
        raise error("a time-to-event outcome needs both `time` and `horizon`. Pass both.")
    times, status = _cells("time", time, len(known)), numbers_as_written(statuses)
    if (unlisted := known & ~np.isin(status, (CENSORED, EVENT, COMPETING))).any():
        raise statuses.refuse(unlisted, "is not a status", f"{_STATUSES}.")
    durations = read_durations(times.take(np.flatnonzero(known)))
    _numbers("time", durations, chosen.not_missing)
    outcome = TimeToEvent.of(durations, status[known], chosen.horizon[0])
    list(check_horizons(outcome, chosen.horizon, ("horizon",)))
    if chosen.threshold is not None:
        raise error("a time-to-event outcome has no threshold. Remove it.", ("threshold",))
    if chosen.method == "delong":
        raise error("DeLong's method does not allow for censoring. Use jackknife.", ("method",))
    metrics = listed_metrics(chosen.metrics or [])
    if unsuited := listing(m.name for m in metrics if outcome.kind not in m.outcomes):
        raise error(f"{unsuited} cannot be estimated from censored times.", ("metrics",))
    if chosen.horizon[1:] and any(metric.reads == "probability" for metric in metrics):
        message = "a risk applies to one horizon. Pass each horizon with its own risks."
        raise error(message, ("horizon",))
    return outcome


def _kinds(chosen: _Options, y: Floats) -> list[Outcome]:
    """Those that the values allow."""
    kinds: list[Outcome] = [Continuous(y)]
    if ((y == 0) | (y == 1)).all():
        kinds.insert(0, Binary(y))
    elif np.isin(y, (y.min(), y.max())).all() and all(
        Binary.kind in choice.metric.outcomes for choice in chosen.metrics or ()
    ):
        raise error("y has two values that are not 0 and 1. Recode it as 0 and 1.")
    if needy := listing(c.metric.name for c in chosen.metrics or () if c.metric.needs_follow_up):
        raise error(f"for {needy}, pass the follow-up `time` and a `horizon`.", ("metrics",))
    return kinds


def _metrics(
    chosen: _Options, kinds: list[Outcome], weighted: bool
) -> tuple[Outcome, list[Metric]]:
    """The kind of outcome is the first that all the metrics allow."""
    defaults = [METRICS[name] for name in kinds[0].default_metrics]
    metrics = listed_metrics(chosen.metrics) if chosen.metrics else defaults
    outcome = next((o for o in kinds if all(o.kind in m.outcomes for m in metrics)), None)
    if outcome is not None and outcome is not kinds[0]:
        # The calibration slope of 0 and 1 must not turn into a linear one because R² is beside it.
        outcome = None if any(outcome.kind in m.forms for m in metrics) else outcome
    if outcome is None and len(kinds) > 1:
        raise error("these metrics are for two kinds of outcome. Ask for each kind on its own.")
    if outcome is None:
        unsuited = listing(m.name for m in metrics if kinds[0].kind not in m.outcomes)
        raise error(f"for {unsuited}, y must be 0 and 1, or true and false. Recode it.")
    if any(choice.file for choice in chosen.metrics or ()):
        raise error("pass the function itself, and not the name of its file.", ("metrics",))
    if any(metric.paired for metric in metrics):
        raise error("the NRI compares two models. Use `evalspec.run`, whose results hold pairs.")
    for metric in (metric for metric in metrics if metric.needs_population_prevalence):
        example = {"name": metric.name, "population_prevalence": 0.01}
        raise error(f"{metric.name} needs the prevalence in the population. Pass {example}.")
    if any(metric.levels not in ((), (CLUSTER,)) for metric in metrics):
        raise error(f'the only groups here are those of `cluster`. Write "within {CLUSTER}".')
    if weighted:
        delong = [Problem(NO_DELONG, ("method",))] * (chosen.method == "delong")
        Problems([*unweightable(metrics), *delong]).raise_any()
    metrics = [metric.for_outcome(outcome.kind) for metric in metrics]
    # Estimates and their differences name no better model, so a function needs no direction.
    n_classes = len(outcome.classes)
    return outcome, [bind(m, n_classes, weighted=weighted, needs_direction=False) for m in metrics]
