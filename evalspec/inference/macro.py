"""The unweighted mean over many outcomes, from draws that delete the same units from each."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from evalspec.arrays import Ints
from evalspec.inference.analysis import Answers, combine
from evalspec.inference.differences import detectable_difference
from evalspec.inference.intervals import join_notes
from evalspec.inference.jackknife import Jackknife
from evalspec.inference.links import link_of
from evalspec.inference.method import Interval, Replicates, two_sided_p
from evalspec.inference.questions import Question
from evalspec.inference.seeds import mean_of, with_seed_variance
from evalspec.inference.support import Support
from evalspec.prose import count
from evalspec.results.records import Comparison, Estimate

Kept = Mapping[Question, list[Replicates]]


def macro_answers(
    tracks: Sequence[Sequence[tuple[Answers, Kept]]],
    questions: Sequence[Question],
    jackknives: Sequence[Jackknife],
    tested: Ints,
) -> Answers:
    """Each outcome has answers for each of the crossed units, as `jackknives` has."""
    single = [question for question in questions if not question.reference]
    pairs = [question for question in questions if question.reference]
    # Judged over all units at once, so that their intervals are of one and the same mean.
    steady = {
        q: [all(_is_steady(kept.get(q, [])) for _, kept in t) for t in tracks] for q in questions
    }

    def by_unit(k: int, jackknife: Jackknife) -> Answers:
        support = Support(jackknife.sample.take(tested), {})

        def mean(side: int, index: int, q: Question) -> dict[str, Any]:
            found = [(t[k][0][side][index], t[k][1].get(q)) for t in tracks]
            return _mean(found, steady[q], q, jackknife, support)

        return (
            [Estimate(**mean(0, i, q)) for i, q in enumerate(single)],
            [Comparison(**mean(1, i, q)) for i, q in enumerate(pairs)],
        )

    return combine([by_unit(k, jackknife) for k, jackknife in enumerate(jackknives)])


def _is_steady(sides: Sequence[Replicates]) -> bool:
    """An outcome that rests on one unit has a variance that no deletion can show."""
    return not any(np.isnan(side.draws).any() for side in sides)


def _mean(
    tracks: Sequence[tuple[Estimate | Comparison, list[Replicates] | None]],
    steady: Sequence[bool],
    question: Question,
    jackknife: Jackknife,
    support: Support,
) -> dict[str, Any]:
    sample, settings, centre = (
        support.sample,
        jackknife.settings,
        "difference" if question.reference else "value",
    )
    valued = [
        (record, sides, sure)
        for (record, sides), sure in zip(tracks, steady, strict=True)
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
    }
    fields = (defined or tracks)[0][0].model_dump(include=shared)
    if not defined:
        return fields | {"note": tracks[0][0].note}
    sides = [mean_of([both[k] for _, both in defined]) for k in range(len(defined[0][1]))]
    found, link = sides[0], link_of(question.metric)
    if question.reference:
        found, link = sides[0] - sides[1], link.of_difference()
    if fields["method"] != "jackknife":
        interval = Interval(
            note="The mean has no interval for this metric. Each outcome has its own."
        )
    elif not usable:
        interval = Interval(note=support.obstacle or "No interval: no outcome can bear one.")
    elif (
        support.obstacle or found.never_varies(1.0) or not link.lowest < found.value < link.highest
    ):
        interval = Interval(note=support.obstacle or "No interval: no unit moves the value.")
    else:
        interval = jackknife.interval(found, link, question.metric)
        interval = with_seed_variance(interval, found.value, link, sides, settings.level)
    note = f"The mean over {len(defined):,} of {len(tracks):,} outcomes."
    if left_out := len(valued) - len(defined):
        note += f" It leaves out {count(left_out, 'outcome')} with too few units for an interval."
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
        p = two_sided_p(found.value, interval.se, interval.df) if interval.se else 1.0
        fields |= {"p": p, "test": "t"}
    return fields | {"detectable": detectable_difference(interval, settings.alpha)}
