"""The unweighted mean over many outcomes, from draws that delete the same clusters from each."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, TypeVar

import numpy as np

from evalspec.core.messages import COUNT, Message, counted, join_notes, some
from evalspec.core.prose import count
from evalspec.inference.differences import detectable_difference, paired_interval, t_test
from evalspec.inference.intervals import bounded_interval
from evalspec.inference.links import link_of
from evalspec.inference.method import NO_VARIATION, Interval, Replicates, mean_of
from evalspec.inference.multiway import ClusterJackknife
from evalspec.inference.support import Support
from evalspec.metrics.metric import Metric
from evalspec.results.records import (
    Comparison,
    Estimate,
    Point,
    SplitDifference,
    SubgroupDifference,
)

Averaged = TypeVar(
    "Averaged", bound=Estimate | Comparison | SubgroupDifference | SplitDifference | Point
)
# The fields that a mean takes from any of its outcomes.
_SHARED = {
    "task", "split", "subgroup_by", "subgroup_level", "model", "reference", "metric",
    "aggregation", "in_family", "method", "n_seeds", "training_variance", "series", "step", "x",
    "label",
}  # fmt: skip
_NO_VALUE = dict.fromkeys(("value", "low", "high", "chance"))


@dataclass(frozen=True)
class Draws:
    """The replicates of one outcome's estimate, or of the two sides of its difference."""

    metric: Metric
    sides: Sequence[Replicates]
    jackknife: ClusterJackknife
    method: str = "jackknife"

    @property
    def usable(self) -> bool:
        """An outcome that rests on one cluster has a variance that no deletion can show.

        Other methods give the mean no confidence interval, so there it can hold every outcome.
        """
        return self.method != "jackknife" or not any(np.isnan(s.draws).any() for s in self.sides)


def mean_record(
    outcomes: Sequence[tuple[Averaged, Draws | None]],
    n_outcomes: int,
    group: str | None,
    support: Support,
) -> Averaged:
    """Average one estimand over the outcomes in which it is defined.

    `group` names the subgroup, if there is one, and `support` describes its test observations.
    """
    first = outcomes[0][0]
    centre = "value" if hasattr(first, "value") else "difference"
    valued = [(r, draws) for r, draws in outcomes if draws and getattr(r, centre) is not None]
    defined = [(record, draws) for record, draws in valued if draws.usable] or valued
    fields = _NO_VALUE | (defined[0][0] if defined else first).model_dump(include=_SHARED)
    if not defined:
        fields["note"] = getattr(first, "note", None)
    # To leave out an outcome whose loss is infinite would reward the worst predictions.
    elif defined[0][1].metric.can_be_infinite and len(valued) < len(outcomes):
        lacking = count(len(outcomes) - len(valued), "outcome")
        fields["note"] = (
            f"There is no mean, because the log loss is infinite or undefined for {lacking}."
        )
    else:
        note = counted(
            f"This is the mean over {COUNT} of {COUNT} outcomes.", len(defined), n_outcomes
        )
        if left_out := len(valued) - len(defined):
            note = Message(
                note,
                counted(
                    f"It leaves out {some(left_out, 'outcome')} with too few clusters for a "
                    "confidence interval.",
                    left_out,
                ),
            )
        records = [vars(record) for record, _ in defined]
        fields |= {
            name: fmean(record.get(name) or 0.0 for record in records)
            for name in ("coverage", "chance", "x")
        }
        fields |= {
            "n": max(record.get("n", 0) for record in records),
            "small": bool(group) and all(record.get("small") for record in records),
        }
        fields |= _pooled([draws for _, draws in defined], support, note, fields.get("in_family"))
    # Each kind of record takes the fields that it has.
    return type(first)(**fields, subgroup=group)


def _pooled(outcomes: Sequence[Draws], support: Support, note: str, test: Any) -> dict[str, Any]:
    first, level = outcomes[0], outcomes[0].jackknife.settings.level
    sides = [mean_of(side) for side in zip(*(draws.sides for draws in outcomes), strict=True)]
    found, link, paired = sides[0], link_of(first.metric), len(sides) == 2
    if paired:
        found, link = sides[0] - sides[1], link.of_difference()
    if first.method != "jackknife":
        interval = Interval(
            note=Message(
                "The mean has no confidence interval for this metric.", "Each outcome has its own."
            )
        )
    elif not first.usable:
        reason = "There is no confidence interval, because no outcome has one."
        interval = Interval(note=support.why_no_interval or reason)
    elif (
        support.why_no_interval
        or found.never_varies(1.0)
        or not link.lowest < found.value < link.highest
    ):
        interval = Interval(note=support.why_no_interval or NO_VARIATION)
    elif paired:
        interval = paired_interval(first.jackknife, first.metric, sides[0], sides[1], level)
    else:
        interval = bounded_interval(first.jackknife, first.metric, found, level)
    fields = {
        "difference" if paired else "value": found.value,
        "low": interval.low,
        "high": interval.high,
        "n_units": support.sample.n_clusters,
        "n_effective": support.sample.n_effective,
        "n_groups": len(outcomes),
        "seed_sd": None if found.by_seed is None else float(found.by_seed.std(ddof=1)),
        "detectable": detectable_difference(interval, first.jackknife.settings.alpha),
        "note": join_notes(note, interval.note, support.warning),
    }
    if test and first.usable and (interval.se or found.value == 0):
        fields |= {"p": t_test(found, interval, level) if interval.se else 1.0, "test": "t"}
    return fields
