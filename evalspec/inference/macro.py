"""The unweighted mean over many outcomes, from draws that delete the same units from each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evalspec.arrays import Ints
from evalspec.inference.analysis import Answers
from evalspec.inference.differences import detectable_difference
from evalspec.inference.intervals import join_notes
from evalspec.inference.jackknife import Jackknife
from evalspec.inference.links import link_of
from evalspec.inference.method import Interval, Replicates, two_sided_p
from evalspec.inference.questions import Question
from evalspec.inference.seeds import mean_of, with_seed_variance
from evalspec.inference.support import Support
from evalspec.results.records import Comparison, Estimate

Kept = Mapping[Question, list[Replicates]]


def macro_answers(
    tracks: Sequence[tuple[Answers, Kept]],
    questions: Sequence[Question],
    jackknife: Jackknife,
    tested: Ints,
) -> Answers:
    support = Support(jackknife.sample.take(tested), {})
    single = [question for question in questions if not question.reference]
    pairs = [question for question in questions if question.reference]
    estimates = [
        Estimate(
            **_mean(
                [(answers[0][i], kept.get(q)) for answers, kept in tracks], q, jackknife, support
            )
        )
        for i, q in enumerate(single)
    ]
    comparisons = [
        Comparison(
            **_mean(
                [(answers[1][i], kept.get(q)) for answers, kept in tracks], q, jackknife, support
            )
        )
        for i, q in enumerate(pairs)
    ]
    return estimates, comparisons


def _mean(
    tracks: Sequence[tuple[Estimate | Comparison, list[Replicates] | None]],
    question: Question,
    jackknife: Jackknife,
    support: Support,
) -> dict[str, Any]:
    sample, settings, centre = (
        support.sample,
        jackknife.settings,
        "difference" if question.reference else "value",
    )
    defined = [
        (record, sides) for record, sides in tracks if sides and getattr(record, centre) is not None
    ]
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
    }
    fields = (defined or tracks)[0][0].model_dump(include=shared)
    if not defined:
        return fields | {"note": tracks[0][0].note}
    sides = [
        mean_of([_steadied(both[k]) for _, both in defined]) for k in range(len(defined[0][1]))
    ]
    found, link = sides[0], link_of(question.metric)
    if question.reference:
        found, link = sides[0] - sides[1], link.of_difference()
    if fields["method"] != "jackknife":
        interval = Interval(
            note="The mean has no interval for this metric. Each outcome has its own."
        )
    elif (
        support.obstacle or found.never_varies(1.0) or not link.lowest < found.value < link.highest
    ):
        interval = Interval(note=support.obstacle or "No interval: no unit moves the value.")
    else:
        interval = jackknife.interval(found, link, question.metric)
        interval = with_seed_variance(interval, found.value, link, sides, settings.level)
    note = f"The mean over {len(defined):,} of {len(tracks):,} outcomes."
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
    if question.in_family and (interval.se or found.value == 0):
        p = two_sided_p(found.value, interval.se, interval.df) if interval.se else 1.0
        fields |= {"p": p, "test": "t"}
    return fields | {"detectable": detectable_difference(interval, settings.alpha)}


def _steadied(side: Replicates) -> Replicates:
    """An outcome that a deletion leaves undefined keeps its value, and so stays in the mean."""
    return replace(side, draws=np.where(np.isnan(side.draws), side.value, side.draws))
