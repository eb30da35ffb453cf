"""A model's ranking skill along a series: a probe's layers, or sizes of the training set."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from evalspec.analyses.predictions import prepare_model
from evalspec.arrays import Floats, Ints
from evalspec.inference.analysis import analyse
from evalspec.inference.questions import Question, Scope
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Settings
from evalspec.metrics.metric import Metric
from evalspec.models.embeddings import depth
from evalspec.models.held_out import HeldOutScores
from evalspec.models.out_of_fold import Fits, fit_folds
from evalspec.plan.plan import TaskPlan
from evalspec.results.records import Point, Series
from evalspec.seeds import derive_seed
from evalspec.splits.folds import TRAIN


def series_points(
    task: TaskPlan,
    name: str,
    fits: Fits,
    held_out: HeldOut,
    settings: Settings,
    scope: Scope,
    warnings: list[str],
) -> Iterator[Point]:
    def points(
        series: Series, steps: Mapping[str, tuple[float, Sequence[HeldOutScores]]]
    ) -> Iterator[Point]:
        metric: Metric = task.skill_metric
        outputs = {
            step: prepare_model(task, scope.split, name, scores, settings.seed, bare=True).outputs
            for step, (_, scores) in steps.items()
        }
        asked = [Question(metric, step) for step in steps]
        for found in analyse(replace(held_out, outputs=outputs), asked, settings, scope)[0]:
            fields = found.model_dump(
                include={"task", "split", "metric", "value", "low", "high", "chance"}
            )
            yield Point(
                **fields,
                label=metric.label,
                model=name,
                series=series,
                step=found.model,
                x=steps[found.model][0],
            )

    # Probes share one axis. One of a single layer is a level line, and takes no place on it.
    deep = {layer for m in task.models.values() if len(m.layers) > 1 for layer in m.layers}
    place = {layer: x for x, layer in enumerate(sorted(deep, key=depth))}
    yield from points(
        "layer", {n: (place.get(n, 0), [HeldOutScores(s)]) for n, s in fits.layers.items()}
    )
    if shares := task.curve_shares(name, scope.split):
        folds, steps = task.splits[scope.split], {}
        trains = [folds.rows(fold, TRAIN) for fold in range(folds.n_folds)]
        for share in [*shares, 1.0]:
            thin = partial(
                _whole_groups, task.kept_together(scope.split), task.dataset.y, share, settings.seed
            )
            fit = partial(
                fit_folds, task.training(scope.split), name, task.models[name], warnings, thin=thin
            )
            size = float(np.mean([len(thin(train, fold)) for fold, train in enumerate(trains)]))
            steps[f"{share:g}"] = size, fits.seeds if share == 1 else fit().seeds
        yield from points("learning_curve", steps)


def _whole_groups(groups: Ints, y: Floats, share: float, seed: int, train: Ints, fold: int) -> Ints:
    """The first groups of one order, so that each size holds the smaller. Outcomes must vary."""
    random = np.random.default_rng(derive_seed(seed, "learning curve", fold))
    turn = random.permutation(groups.max() + 1)[groups[train]]
    order = np.argsort(turn, kind="stable")
    varied = int(np.argmax(y[train][order] != y[train][order[0]]))
    last = turn[order[max(int(np.ceil(share * len(train))) - 1, varied)]]
    kept: Ints = train[turn <= last]
    return kept
