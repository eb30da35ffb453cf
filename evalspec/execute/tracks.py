"""Many outcomes: each one's estimates and tests, and their mean."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalspec.arrays import Floats
from evalspec.execute.evaluate import SplitEvaluator
from evalspec.execute.evaluation import Evaluation
from evalspec.execute.fits import fit_model
from evalspec.execute.outputs import prepare_model
from evalspec.inference.analysis import Answers, analyse, combine
from evalspec.inference.jackknife import Jackknife
from evalspec.inference.macro import macro_answers
from evalspec.inference.method import Replicates
from evalspec.inference.questions import Question, Scope
from evalspec.inference.sample import Sample, Settings
from evalspec.plan.plan import TaskPlan
from evalspec.results.records import track_name
from evalspec.threads import thread_map

DELETIONS = 256


@dataclass(frozen=True)
class _Track:
    # For each way to aggregate and each unit: the answers, and the draws behind them.
    rounds: list[list[tuple[Answers, dict[Question, list[Replicates]]]]]
    questions: list[list[Question]]
    predictions: dict[str, list[Floats]]
    said: list[str]


def evaluate_tracks(
    task: TaskPlan, split: str, settings: Settings, into: Evaluation, said: list[str]
) -> dict[str, list[Floats]]:
    """Returns the fitted models' predictions: for each seed, a column for each outcome."""
    scope, fitting = Scope(task.name, split), any(m.predict_fold for m in task.models.values())
    # The same units are deleted from every outcome, so that their draws can be averaged.
    serial = replace(settings, most_deletions=DELETIONS, jobs=1)
    units = (task.unit.of_rows, *task.unit.crossed)
    jackknives = [Jackknife(Sample(task.dataset.y, (), unit), serial) for unit in units]

    def evaluate(track: str) -> _Track:
        own, warned = task.for_track(track), list[str]()
        fits = {
            n: fit_model(own, split, n, settings.seed, settings.jobs, warned).seeds
            for n, m in own.models.items()
            if m.predict_fold
        }
        models = {
            name: prepare_model(
                own, split, name, model.scores.get(split) or fits[name], settings.seed
            )
            for name, model in own.models.items()
            if model.covers(split)
        }
        rounds, asked = [], SplitEvaluator(own, split, models, serial).rounds()
        for held_out, questions in asked:
            by_unit = []
            for jackknife in jackknives:
                kept: dict[Question, list[Replicates]] = {}
                alone = replace(
                    held_out, unit=jackknife.sample.unit, crossed=(), jackknife=jackknife
                )
                place = replace(scope, subgroup=track_name(track))
                by_unit.append((analyse(alone, questions, serial, place, kept), kept))
            rounds.append(by_unit)
        predictions = {name: [seed.score for seed in seeds] for name, seeds in fits.items()}
        return _Track(rounds, [questions for _, questions in asked], predictions, warned)

    tracks = thread_map(evaluate, list(task.dataset.tracks), 1 if fitting else settings.jobs)
    said += dict.fromkeys(message for track in tracks for message in track.said)
    for number, questions in enumerate(tracks[0].questions):
        by_track = [track.rounds[number] for track in tracks]
        into.add(_macro(by_track, questions, jackknives, task, split))
        for by_unit in by_track:
            into.add(combine([answers for answers, _ in by_unit]))
    return {
        name: [np.column_stack([t.predictions[name][k] for t in tracks]) for k in range(len(seeds))]
        for name, seeds in tracks[0].predictions.items()
    }


def _macro(
    by_track: Sequence[Sequence[tuple[Answers, dict[Question, list[Replicates]]]]],
    questions: Sequence[Question],
    jackknives: Sequence[Jackknife],
    task: TaskPlan,
    split: str,
) -> Answers:
    tested = np.flatnonzero(task.splits[split].tested)
    return combine(
        [
            macro_answers([track[k] for track in by_track], questions, jackknife, tested)
            for k, jackknife in enumerate(jackknives)
        ]
    )
