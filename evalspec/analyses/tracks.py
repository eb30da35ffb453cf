"""Many outcomes: each one's estimates and tests, and their mean."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from evalspec.analyses.evaluation import Evaluation
from evalspec.analyses.performance import SplitEvaluator
from evalspec.analyses.predictions import prepare_models
from evalspec.arrays import Floats
from evalspec.errors import EvalspecError
from evalspec.inference.analysis import Answers, analyse
from evalspec.inference.macro import macro_answers
from evalspec.inference.method import Replicates
from evalspec.inference.multiway import Clustering, cluster_jackknife
from evalspec.inference.questions import Question, Scope
from evalspec.inference.sample import FEW_DELETIONS, Sample, Settings
from evalspec.models.held_out import HeldOutScores
from evalspec.plan.plan import TaskPlan
from evalspec.prose import count, listing, quote
from evalspec.results.records import Comparison, Estimate, track_name
from evalspec.splits.folds import TRAIN
from evalspec.threads import thread_map


@dataclass(frozen=True)
class _Track:
    # For each way to aggregate: the answers, and the draws behind them.
    rounds: list[tuple[Answers, dict[Question, list[Replicates]]]]
    questions: list[list[Question]]
    predictions: dict[str, list[Floats]]
    warnings: list[str]
    unfitted: list[str]


def evaluate_tracks(
    task: TaskPlan, split: str, settings: Settings, into: Evaluation, warnings: list[str]
) -> dict[str, list[Floats]]:
    """Returns the fitted models' predictions: for each seed, a column for each outcome."""
    scope, fitting = Scope(task.name, split), any(m.predict_fold for m in task.models.values())
    # The same units are deleted from every outcome, so that their draws can be averaged.
    serial = replace(settings, most_deletions=FEW_DELETIONS, jobs=1)
    clustering = Clustering(task.unit.of_rows, task.unit.crossed, task.unit.partners)
    jackknife = cluster_jackknife(Sample(task.dataset.outcome, clustering.unit), clustering, serial)

    def evaluate(track: str) -> _Track:
        own, warned = task.for_track(track), list[str]()
        tried = {n: _fit(own, split, n, warned) for n, m in own.models.items() if m.predict_fold}
        fits = {
            n: seeds
            or [HeldOutScores(np.full(len(own.dataset), np.nan))] * len(own.models[n].seeds)
            for n, seeds in tried.items()
        }
        models = prepare_models(own, split, fits, settings.seed)
        rounds, asked = [], SplitEvaluator(own, split, models, serial).rounds()
        for held_out, questions in asked:
            kept: dict[Question, list[Replicates]] = {}
            shared, place = (
                replace(held_out, jackknife=jackknife),
                replace(scope, subgroup=track_name(track)),
            )
            rounds.append((analyse(shared, questions, serial, place, kept), kept))
        predictions = {name: [seed.score for seed in seeds] for name, seeds in fits.items()}
        unfitted = [name for name, seeds in tried.items() if not seeds]
        return _Track(rounds, [questions for _, questions in asked], predictions, warned, unfitted)

    names = list(task.dataset.tracks)
    tracks = (
        task.executor.overlap(evaluate, names)
        if fitting
        else thread_map(evaluate, names, settings.jobs)
    )
    warnings += dict.fromkeys(message for track in tracks for message in track.warnings)
    warnings += _unfitted(dict(zip(task.dataset.tracks, tracks, strict=True)), task.models, split)
    tested = np.flatnonzero(task.splits[split].tested)
    for number, questions in enumerate(tracks[0].questions):
        by_track = [track.rounds[number] for track in tracks]
        into.add(means := macro_answers(by_track, questions, jackknife, tested))
        if number == len(tracks[0].questions) - 1:
            warnings += _different_outcomes(means, task, split)
        for answers, _ in by_track:
            into.add(answers)
    return {
        name: [np.column_stack([t.predictions[name][k] for t in tracks]) for k in range(len(seeds))]
        for name, seeds in tracks[0].predictions.items()
    }


def _fit(task: TaskPlan, split: str, name: str, warnings: list[str]) -> list[HeldOutScores] | None:
    """None where the fit fails for want of outcomes that vary, which must not end the others."""
    try:
        return task.fit(split, name, warnings).seeds
    except EvalspecError:
        folds = task.splits[split]
        trains = (task.dataset.y[folds.rows(fold, TRAIN)] for fold in range(folds.n_folds))
        if all(len(y) and np.ptp(y) > 0 for y in trains):
            raise
        return None


def _unfitted(tracks: Mapping[str, _Track], models: Iterable[str], split: str) -> Iterator[str]:
    for model in models:
        if names := [quote(name) for name, track in tracks.items() if model in track.unfitted]:
            yield (
                f"{model} has no result for {count(len(names), 'outcome')} on split {split}: "
                f"{listing(names, most=5)}. In some fold, the training rows hold one value or none."
            )


def _different_outcomes(means: Answers, task: TaskPlan, split: str) -> Iterator[str]:
    """Two sets of one size still differ if their comparison, which needs both, has fewer."""
    sizes: dict[str, set[int]] = {metric.name: set() for metric in task.metrics}
    records: list[Estimate | Comparison] = [*means[0], *means[1]]
    for found in records:
        if found.n_groups:
            sizes[found.metric].add(found.n_groups)
    if labels := [metric.label for metric in task.metrics if len(sizes[metric.name]) > 1]:
        yield (
            f"On split {split}, the models' means of {listing(labels)} are over different "
            "outcomes, so they cannot be ranked: use the paired comparisons."
        )
