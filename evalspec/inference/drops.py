"""How a model's metric changes from one split to another, paired by deleting the same units."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from evalspec.inference.crossed import widen
from evalspec.inference.jackknife import Jackknife
from evalspec.inference.links import link_of
from evalspec.inference.method import Interval, Replicates
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Sample, Settings
from evalspec.inference.seeds import over_seeds, with_seed_variance
from evalspec.inference.support import LEAST_UNITS
from evalspec.metrics.metric import Metric
from evalspec.results.records import Drop, Estimate


def split_drops(
    splits: Mapping[str, HeldOut],
    estimates: Mapping[tuple[str, str], Estimate],
    metric: Metric,
    settings: Settings,
) -> list[Drop]:
    """Against the first split, each on its own test rows. `estimates` are by split and model."""
    first = next(iter(splits.values()))
    drops: list[Drop] = []
    for unit in (first.unit, *first.crossed):
        jackknife = Jackknife(Sample(first.y, first.classes, unit), settings)
        replicates = {
            (split, model): _replicates(replace(splits[split], unit=unit), model, metric, jackknife)
            for (split, model), found in estimates.items()
            if found.value is not None
        }
        found = _against_first(list(splits), estimates, replicates, metric, jackknife)
        drops = list(map(widen, drops, found)) if drops else found
    return drops


def _replicates(held_out: HeldOut, model: str, metric: Metric, jackknife: Jackknife) -> Replicates:
    rows = held_out.positions(held_out.select(metric, model).rows)
    scores = {seed: held_out.values(seed, metric.view, rows) for seed in held_out.seeds_of(model)}
    found = jackknife.within(held_out.sample(rows, metric.within), rows).replicate(scores, [metric])
    return over_seeds(list(found.values()))


def _against_first(
    splits: list[str],
    estimates: Mapping[tuple[str, str], Estimate],
    replicates: Mapping[tuple[str, str], Replicates],
    metric: Metric,
    jackknife: Jackknife,
) -> list[Drop]:
    drops = []
    for split, model in replicates:
        if split == splits[0] or (splits[0], model) not in replicates:
            continue
        change = replicates[split, model] - replicates[splits[0], model]
        sides = estimates[split, model], estimates[splits[0], model]
        # A constant prediction has no interval, and yet its value is sure.
        steady = [
            replicates[side.split, model].never_varies(1.0) and side.n_units >= LEAST_UNITS
            for side in sides
        ]
        if change.never_varies(1.0):
            interval = Interval()
        elif any(side.low is None and not sure for side, sure in zip(sides, steady, strict=True)):
            interval = Interval(note="No interval, as one of the two estimates has none.")
        else:
            link, both = (
                link_of(metric).of_difference(),
                [replicates[s.split, model] for s in sides],
            )
            interval = jackknife.interval(change, link, metric)
            interval = with_seed_variance(
                interval, change.value, link, both, jackknife.settings.level
            )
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
            )
        )
    return drops
