"""How a model's metric differs between a subgroup and all test rows, or between two splits.

The two estimates are paired by deleting the same clusters from both.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import sqrt

import numpy as np

from evalspec.core.arrays import Floats, Ints
from evalspec.inference.differences import paired_interval
from evalspec.inference.estimands import Estimand
from evalspec.inference.jackknife import Jackknife
from evalspec.inference.method import Interval, Replicates, resample
from evalspec.inference.multiway import ClusterJackknife, cluster_jackknife, restricted
from evalspec.inference.rows import HeldOut, Rows
from evalspec.inference.sample import FEW_DELETIONS, Sample, Settings
from evalspec.inference.support import MIN_CLUSTERS
from evalspec.inference.training import ASSUMED_SHIFT, moves_with_training
from evalspec.metrics.metric import Metric, PredictionType
from evalspec.results.records import Estimate, SplitDifference, SubgroupDifference

# By subgroup, model and metric.
Correlations = dict[tuple[str, str, str], float]


def subgroup_difference(
    part: Estimate, whole: Estimate | None, correlation: float
) -> SubgroupDifference:
    fields = part.model_dump(include=set(SubgroupDifference.model_fields) - {"low", "high"})
    if whole is None or part.value is None or whole.value is None:
        return SubgroupDifference(**fields)
    difference = part.value - whole.value
    if part.n == whole.n or not (limits := difference_limits(part, whole, correlation)):
        return SubgroupDifference(**fields, difference=difference)
    return SubgroupDifference(**fields, difference=difference, low=limits[0], high=limits[1])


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
            same = replace(deletions, block=deletions.block[inside])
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


def split_differences(
    splits: Mapping[str, HeldOut],
    estimates: Mapping[tuple[str, str], Estimate],
    metric: Metric,
    settings: Settings,
    kept: dict[tuple[str, str], Replicates] | None = None,
) -> list[SplitDifference]:
    """Against the first split, each on its own test rows.

    `estimates` are by split and model, and `kept` is filled with the draws behind them.
    """
    first = next(iter(splits.values()))
    jackknife = first.jackknife or cluster_jackknife(
        Sample(first.outcome, first.clustering.of_rows), first.clustering, settings
    )
    replicates = {
        (split, model): _replicates(splits[split], model, metric, jackknife)
        for (split, model), found in estimates.items()
        if found.value is not None
    }
    if kept is not None:
        kept |= replicates
    return _against_first(list(splits), estimates, replicates, metric, jackknife)


def _replicates(
    held_out: HeldOut, model: str, metric: Metric, jackknife: ClusterJackknife
) -> Replicates:
    held_out = held_out.pooled if held_out.all_fixed([model]) else held_out
    selected = held_out.select(metric, model).rows
    rows = held_out.positions(selected)
    versions = held_out.versions(model, rows)
    scores = {n: held_out.values(n, metric.prediction_type, rows) for n in versions.names}
    method = restricted(jackknife, held_out.sample(rows, selected), rows)
    replicates = versions.replicates(method.replicate(scores, [metric]), metric)
    # Two cross-validations train on the same observations, so the shift that a training set gives
    # to a metric such as sensitivity cancels between them. Any other split has a shift of its own.
    if versions.n_folds == 1 and moves_with_training(metric):
        return replace(replicates, halved=True, assumed_shift=ASSUMED_SHIFT)
    return replicates


def _against_first(
    splits: list[str],
    estimates: Mapping[tuple[str, str], Estimate],
    replicates: Mapping[tuple[str, str], Replicates],
    metric: Metric,
    jackknife: ClusterJackknife,
) -> list[SplitDifference]:
    differences = []
    for split, model in replicates:
        if split == splits[0] or (splits[0], model) not in replicates:
            continue
        change = replicates[split, model] - replicates[splits[0], model]
        sides = estimates[split, model], estimates[splits[0], model]
        # A constant prediction has no interval, because its value is exact.
        steady = [
            replicates[side.split, model].never_varies(1.0) and side.n_units >= MIN_CLUSTERS
            for side in sides
        ]
        if change.never_varies(1.0):
            interval = Interval()
        elif any(side.low is None and not sure for side, sure in zip(sides, steady, strict=True)):
            interval = Interval(
                note="There is no confidence interval, because one of the two estimates has none."
            )
        else:
            own, first = (replicates[side.split, model] for side in sides)
            interval = paired_interval(jackknife, metric, own, first, jackknife.settings.level)
        differences.append(
            SplitDifference(
                task=sides[0].task,
                split=split,
                reference=splits[0],
                model=model,
                metric=metric.name,
                difference=float(np.round(change.value, 15)),
                low=interval.low,
                high=interval.high,
                note=interval.note,
                outcome=sides[0].outcome,
            )
        )
    return differences
