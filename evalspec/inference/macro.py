"""The unweighted mean over many outcomes, from draws that delete the same clusters from each."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from evalspec.arrays import Ints
from evalspec.inference.analysis import Answers
from evalspec.inference.differences import detectable_difference, paired_interval, t_test
from evalspec.inference.intervals import bounded_interval, join_notes
from evalspec.inference.links import link_of
from evalspec.inference.method import NO_VARIATION, Interval, Replicates, mean_of
from evalspec.inference.multiway import ClusterJackknife
from evalspec.inference.questions import Question
from evalspec.inference.support import Support
from evalspec.prose import count
from evalspec.results.records import Comparison, Estimate

Kept = Mapping[Question, list[Replicates]]


def macro_answers(
    outcomes: Sequence[tuple[Answers, Kept]],
    questions: Sequence[Question],
    jackknife: ClusterJackknife,
    tested: Ints,
) -> Answers:
    support = Support(jackknife.sample.take(tested), {})

    def means(side: int, asked: Sequence[Question]) -> Iterator[dict[str, Any]]:
        for index, question in enumerate(asked):
            found = [(answers[side][index], kept.get(question)) for answers, kept in outcomes]
            yield _mean(found, question, jackknife, support)

    return (
        [Estimate(**mean) for mean in means(0, [q for q in questions if not q.reference])],
        [Comparison(**mean) for mean in means(1, [q for q in questions if q.reference])],
    )


def _is_steady(sides: Sequence[Replicates]) -> bool:
    """An outcome that rests on one unit has a variance that no deletion can show."""
    return not any(np.isnan(side.draws).any() for side in sides)


def _mean(
    tracks: Sequence[tuple[Estimate | Comparison, list[Replicates] | None]],
    question: Question,
    jackknife: ClusterJackknife,
    support: Support,
) -> dict[str, Any]:
    sample, settings, centre = (
        support.sample,
        jackknife.settings,
        "difference" if question.reference else "value",
    )
    valued = [
        (record, sides, _is_steady(sides))
        for record, sides in tracks
        if sides and getattr(record, centre) is not None
    ]
    # Other methods give the mean no interval, so there it can hold every outcome.
    usable = [(r, sides) for r, sides, sure in valued if sure or r.method != "jackknife"]
    defined = usable or [(record, sides) for record, sides, _ in valued]
    shared = {
        "task",
        "split",
        "model",
        "reference",
        "metric",
        "aggregation",
        "in_family",
        "method",
        "n_seeds",
        "training_variance",
    }
    fields = (defined or tracks)[0][0].model_dump(include=shared)
    if not defined:
        return fields | {"note": tracks[0][0].note}
    # To leave out an outcome whose loss is infinite would reward the worst predictions.
    if question.metric.kind == "log_loss" and len(valued) < len(tracks):
        lacking = count(len(tracks) - len(valued), "outcome")
        note = f"There is no mean, because the log loss is infinite or undefined for {lacking}."
        return fields | {"note": note}
    sides = [mean_of([both[k] for _, both in defined]) for k in range(len(defined[0][1]))]
    found, link = sides[0], link_of(question.metric)
    if question.reference:
        found, link = sides[0] - sides[1], link.of_difference()
    if fields["method"] != "jackknife":
        interval = Interval(
            note="The mean has no confidence interval for this metric. Each outcome has its own."
        )
    elif not usable:
        reason = "There is no confidence interval, because no outcome has one."
        interval = Interval(note=support.obstacle or reason)
    elif (
        support.obstacle or found.never_varies(1.0) or not link.lowest < found.value < link.highest
    ):
        interval = Interval(note=support.obstacle or NO_VARIATION)
    elif question.reference:
        interval = paired_interval(jackknife, question.metric, sides[0], sides[1], settings.level)
    else:
        interval = bounded_interval(jackknife, question.metric, found, settings.level)
    note = f"This is the mean over {len(defined):,} of {len(tracks):,} outcomes."
    if left_out := len(valued) - len(defined):
        note += (
            f" It leaves out {count(left_out, 'outcome')} with too few clusters for a confidence "
            "interval."
        )
    fields |= {
        centre: found.value,
        "low": interval.low,
        "high": interval.high,
        "n": max(record.n for record, _ in defined),
        "coverage": float(np.mean([record.coverage for record, _ in defined])),
        "n_units": sample.n_units,
        "n_groups": len(defined),
        "note": join_notes(note, interval.note, support.caution),
    }
    if not question.reference:
        chances = [getattr(record, "chance", None) or 0.0 for record, _ in defined]
        spread = None if found.by_seed is None else float(found.by_seed.std(ddof=1))
        return fields | {
            "chance": float(np.mean(chances)),
            "n_effective": sample.n_effective,
            "seed_sd": spread,
        }
    if question.in_family and usable and (interval.se or found.value == 0):
        p = t_test(found, interval, settings.level) if interval.se else 1.0
        fields |= {"p": p, "test": "t"}
    return fields | {"detectable": detectable_difference(interval, settings.alpha)}
