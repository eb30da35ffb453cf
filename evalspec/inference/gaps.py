"""How far a subgroup's metric lies from that of all test rows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import sqrt

import numpy as np

from evalspec.core.arrays import Floats, Ints
from evalspec.inference.estimands import Estimand
from evalspec.inference.jackknife import Jackknife
from evalspec.inference.method import resample
from evalspec.inference.rows import HeldOut, Rows
from evalspec.inference.sample import FEW_DELETIONS, Settings
from evalspec.metrics.metric import PredictionType
from evalspec.results.records import Estimate, Gap

# By subgroup, model and metric.
Correlations = dict[tuple[str, str, str], float]


def gap(part: Estimate, whole: Estimate | None, correlation: float) -> Gap:
    fields = part.model_dump(include=set(Gap.model_fields) - {"low", "high"})
    if whole is None or part.value is None or whole.value is None:
        return Gap(**fields)
    difference = part.value - whole.value
    if part.n == whole.n or not (limits := difference_limits(part, whole, correlation)):
        return Gap(**fields, difference=difference)
    return Gap(**fields, difference=difference, low=limits[0], high=limits[1])


def difference_limits(
    part: Estimate, whole: Estimate, correlation: float
) -> tuple[float, float] | None:
    """Zou's interval for a difference, which keeps the skew of each side's own interval."""
    if part.low is None or part.high is None or whole.low is None or whole.high is None:
        return None
    assert part.value is not None
    assert whole.value is not None
    difference = part.value - whole.value

    def half_width(a: float, b: float) -> float:
        return sqrt(max(a * a + b * b - 2 * correlation * a * b, 0))

    low = difference - half_width(part.value - part.low, whole.high - whole.value)
    high = difference + half_width(part.high - part.value, whole.value - whole.low)
    return low, high


def correlations(
    held_out: HeldOut, subgroups: Mapping[str, Ints], asked: Sequence[Estimand], settings: Settings
) -> Correlations:
    """Of each subgroup's estimate with the whole's, as the same clusters are deleted from both."""
    batches: dict[tuple[Rows, PredictionType], list[Estimand]] = defaultdict(list)
    for estimand in asked:
        if not estimand.metric.noise_floor:
            rows = held_out.select(estimand.metric, estimand.model).rows
            batches[rows, estimand.metric.prediction_type].append(estimand)
    settings = replace(settings, max_deletions=FEW_DELETIONS)
    return {
        key: value
        for (rows, type_), batch in batches.items()
        for key, value in _on_same_rows(held_out, rows, type_, subgroups, batch, settings)
    }


def _on_same_rows(
    held_out: HeldOut,
    rows: Rows,
    type_: PredictionType,
    subgroups: Mapping[str, Ints],
    asked: Sequence[Estimand],
    settings: Settings,
) -> Iterator[tuple[tuple[str, str, str], float]]:
    positions = held_out.positions(rows)
    sample = held_out.sample(positions, rows)
    metrics = list(dict.fromkeys(estimand.metric for estimand in asked))
    scores = {q.model: held_out.values(q.model, type_, positions) for q in asked}
    deletions = Jackknife(sample, settings).deletions()
    whole = resample(sample, scores, metrics, deletions, settings.jobs)
    place = np.full(len(held_out.y), -1)
    place[positions] = np.arange(len(positions))
    for name, members in subgroups.items():
        if len(inside := place[members][place[members] >= 0]):
            some = {model: score[inside] for model, score in scores.items()}
            same = replace(deletions, slot=deletions.slot[inside])
            part = resample(sample.take(inside), some, metrics, same, settings.jobs)
            for (model, metric), found in part.items():
                yield (
                    (name, model, metric.name),
                    _correlation(found.draws, whole[model, metric].draws),
                )


def _correlation(a: Floats, b: Floats) -> float:
    a, b = a - a.mean(), b - b.mean()
    spread = np.sqrt(np.square(a).sum() * np.square(b).sum())
    return float((a * b).sum() / spread) if spread > 1e-24 else 0.0
