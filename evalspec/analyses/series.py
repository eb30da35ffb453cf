"""A model's discrimination along a series: a probe's layers, or sizes of the training set."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from evalspec.analyses.evaluation import Analysis, Evaluation, record_key
from evalspec.analyses.predictions import prepare_model
from evalspec.core.arrays import Floats, Ints
from evalspec.core.seeds import derive_seed
from evalspec.inference.estimands import Estimand
from evalspec.models.bound import HeldOutScores
from evalspec.models.embeddings import depth
from evalspec.models.out_of_fold import Fits, fit_folds
from evalspec.results.records import Point, Series
from evalspec.splits.folds import TRAIN


def add_series(analysis: Analysis, split: str, name: str, fits: Fits) -> None:
    task, into, settings = analysis.task, analysis.records, analysis.task.settings

    def add(series: Series, steps: Mapping[str, tuple[float, Sequence[HeldOutScores]]]) -> None:
        metric, own = task.ranking_metric, Evaluation()
        outputs = {
            step: prepare_model(task, split, name, scores, settings.seed, bare=True).outputs
            for step, (_, scores) in steps.items()
        }
        rows = replace(analysis.held_out[split], outputs=outputs)
        own.analyse(rows, [Estimand(metric, step) for step in steps], settings, task.scope(split))
        for found in own.estimates:
            place = {"model": name, "series": series, "step": found.model}
            point = Point(**vars(found) | place, label=metric.label, x=steps[found.model][0])
            into.points.append(point)
            if draws := own.draws_of(found):
                into.draws[record_key(point)] = draws

    # Probes share one axis. One of a single layer is a level line, and takes no place on it.
    deep = {layer for m in task.models.values() if len(m.layers) > 1 for layer in m.layers}
    place = {layer: x for x, layer in enumerate(sorted(deep, key=depth))}
    add("layer", {n: (place.get(n, 0), [HeldOutScores(s)]) for n, s in fits.layers.items()})
    if (proportions := task.curve_proportions(name, split)) and fits.succeeded:
        folds, groups, steps = task.splits[split], task.kept_together(split), {}
        trains = [folds.rows(fold, TRAIN) for fold in range(folds.n_folds)]
        fit = partial(fit_folds, task.training(split), name, task.models[name], analysis.warnings)
        for proportion in [*proportions, 1.0]:
            thin = partial(_whole_groups, groups, task.dataset.y, proportion, settings.seed)
            size = float(np.mean([len(thin(train, fold)) for fold, train in enumerate(trains)]))
            steps[f"{proportion:g}"] = size, (fits if proportion == 1 else fit(thin=thin)).seeds
        add("learning_curve", steps)


def _whole_groups(
    groups: Ints, y: Floats, proportion: float, seed: int, train: Ints, fold: int
) -> Ints:
    """The first groups of one order, so that each size holds the smaller. Outcomes must vary."""
    if not len(train):
        return train
    random = np.random.default_rng(derive_seed(seed, "learning curve", fold))
    turn = random.permutation(groups.max() + 1)[groups[train]]
    order = np.argsort(turn, kind="stable")
    varied = int(np.argmax(y[train][order] != y[train][order[0]]))
    last = turn[order[max(int(np.ceil(proportion * len(train))) - 1, varied)]]
    kept: Ints = train[turn <= last]
    return kept
