"""How a model's metric changes from one split to another, paired by deleting the same clusters."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from evalspec.inference.differences import paired_interval
from evalspec.inference.method import Interval, Replicates
from evalspec.inference.multiway import ClusterJackknife, cluster_jackknife, restricted
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Sample, Settings
from evalspec.inference.support import MIN_CLUSTERS
from evalspec.inference.training import ASSUMED_SHIFT, moves_with_training
from evalspec.metrics.metric import Metric
from evalspec.results.records import Drop, Estimate


def split_drops(
    splits: Mapping[str, HeldOut],
    estimates: Mapping[tuple[str, str], Estimate],
    metric: Metric,
    settings: Settings,
    kept: dict[tuple[str, str], Replicates] | None = None,
) -> list[Drop]:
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
) -> list[Drop]:
    drops = []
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
        drops.append(
            Drop(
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
    return drops
