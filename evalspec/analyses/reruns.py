"""Pools the records of a task's reruns: over repeats in each imputation, then over imputations."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import fmean, stdev
from typing import Any, NamedTuple, get_args

import numpy as np

from evalspec.analyses.evaluation import Analysis, Evaluation, record_key
from evalspec.analyses.pooled_records import (
    mean_counts,
    pool_curves,
    pool_final_models,
    pool_instabilities,
)
from evalspec.checks.audit import Found
from evalspec.core.messages import Message
from evalspec.inference.links import link_of
from evalspec.inference.pooling import (
    Limits,
    Over,
    missing_information,
    pool_limits,
    pool_test,
    total_variance,
)
from evalspec.metrics.builtin import ADJUSTED_EFFECTS
from evalspec.plan.plan import TaskPlan
from evalspec.results.averaging import averaged
from evalspec.results.development import FinalModel, Instability
from evalspec.results.pooled import Centre
from evalspec.results.records import (
    Choice,
    Comparison,
    Confusion,
    Curve,
    Estimate,
    Finding,
    Point,
    Recalibration,
    Reclassification,
    Severity,
    SplitDifference,
    SubgroupDifference,
)
from evalspec.results.summaries import Record

_FURTHER_KEY_FIELDS = ("subgroup", "outcome", "kind")


class Run(NamedTuple):
    """The analysis of one imputation and repeat: of all its outcomes together, and of each."""

    whole: Analysis
    each: Sequence[Analysis]


def borrow_splits(analysis: Analysis, first_repeat: Sequence[Analysis]) -> None:
    """A later repeat is compared with the splits that are not repeated, and does not refit them."""
    task = analysis.task
    if not (old := [split for split in task.splits if split not in task.new_splits]):
        return
    first = next(own for own in first_repeat if _subject(own.task) == _subject(task))
    analysis.held_out |= {split: own for split, own in first.held_out.items() if split in old}
    analysis.records.estimates += (e for e in first.records.estimates if e.split in old)
    analysis.records.findings += (f for f in first.records.findings if f.split in old)


def _subject(task: TaskPlan) -> tuple[str | None, float | None]:
    return task.context.outcome_name, task.horizon


def pool_analyses(task: TaskPlan, runs: Sequence[Analysis]) -> Analysis:
    if len(runs) == 1:
        return runs[0]
    each = [(run.task, replace(run.records, findings=[])) for run in runs]
    records = pool_records(each, task.settings.level)
    pooled = Analysis(task, records, [message for run in runs for message in run.warnings])
    pooled.add_checks([*map(_one_finding, _alike_checks(runs))])
    return pooled


def pool_findings(runs: Sequence[Analysis]) -> list[Finding]:
    return [_one_finding(some).finding for some in _alike_checks(runs)]


def pool_records(runs: Sequence[tuple[TaskPlan, Evaluation]], level: float) -> Evaluation:
    """`runs` are by imputation and then by repeat, and `level` is that of their intervals."""
    task, first = runs[0]
    if len(runs) == 1:
        return first
    imputations = [
        Pooler(task, "repeat", level).evaluations([_own(*run) for run in repeats])
        for _, repeats in groupby(runs, lambda run: run[0].dataset.imputation_name)
    ]
    return Pooler(task, "imputation", level).evaluations(imputations)


def _own(task: TaskPlan, found: Evaluation) -> Evaluation:
    """Without what it borrowed from the first repeat. A drop names a second split."""
    own, new = Evaluation(), set(task.new_splits)
    for name, records in found.lists().items():
        getattr(own, name).extend(
            record
            for record in records
            if vars(record).get("split", task.spec.split_names[0]) in new
            or (isinstance(record, SplitDifference) and record.reference in new)
        )
    return own


def _grouped(runs: Iterable[Iterable[tuple[object, Any]]]) -> list[list[Any]]:
    """The items with the same key, and the same place among those with that key in their run."""
    alike: dict[object, list[Any]] = defaultdict(list)
    for run in runs:
        earlier = Counter[object]()
        for key, item in run:
            earlier[key] += 1
            alike[key, earlier[key]].append(item)
    return list(alike.values())


@dataclass(frozen=True)
class Pooler:
    task: TaskPlan
    over: Over
    level: float

    def evaluations(self, each: Sequence[Evaluation]) -> Evaluation:
        pooled = Evaluation()
        for name, records in pooled.lists().items():
            keyed = (
                (((record_key(r), *map(vars(r).get, _FURTHER_KEY_FIELDS)), r) for r in own)
                for own in (getattr(run, name) for run in each)
            )
            records += map(self.records, _grouped(keyed))
        return pooled

    def records(self, parts: Sequence[Any]) -> Record:
        first: Record = parts[0]
        if all(part == first for part in parts[1:]):
            return first
        update: dict[str, Any] = {}
        match first:
            case Estimate() | Comparison() | SubgroupDifference() | SplitDifference() | Point():
                update = self._interval(parts)
            case Centre():
                update = self._centre(parts)
            case FinalModel():
                return pool_final_models(parts, self.level)
            case Curve():
                return pool_curves(parts, self.over, self.level, self.task.min_cell)
            case Instability():
                return pool_instabilities(parts)
            case Confusion():
                update["counts"] = mean_counts([part.counts for part in parts])
                update["thresholds"] = [value for part in parts for value in part.thresholds]
            case Reclassification():
                update["events"] = mean_counts([part.events for part in parts])
                update["nonevents"] = mean_counts([part.nonevents for part in parts])
            case Choice():
                update["by_fold"] = [chosen for part in parts for chosen in part.by_fold]
            case Recalibration():
                pass
            case _:
                # A plain mean of confidence limits would leave out the variance between reruns.
                raise NotImplementedError(f"no rule pools a {type(first).__name__}")
        mean: Record = averaged(parts)
        known = type(first).model_fields
        return mean.model_copy(update={name: v for name, v in update.items() if name in known})

    def _interval(self, parts: Sequence[Any]) -> dict[str, Any]:
        first, task = parts[0], self.task
        centre = "value" if hasattr(first, "value") else "difference"
        found = [Limits(getattr(part, centre), part.low, part.high) for part in parts]
        if lacking := [part for part in parts if getattr(part, centre) is None]:
            # A mean over the reruns that happen to have a value would be a selected one.
            return {"note": self._note("estimate", lacking, len(parts)), "test": None}
        effect = ADJUSTED_EFFECTS.get(task.dataset.outcome.kind)
        metrics = filter(None, (*task.metrics, effect, task.ranking_metric))
        link = link_of(next(metric for metric in metrics if metric.name == first.metric))
        if centre == "difference":
            link = link.of_difference()
        elif vars(first).get("method") == "delong":
            # DeLong's intervals are symmetric.
            link = link.untransformed()
        value, low, high = pool_limits(found, link, self.over, self.level)
        fields: dict[str, Any] = {centre: value, "low": low, "high": high}
        if low is None or high is None:
            lacking = [part for part in parts if part.low is None]
            fields["note"] = self._note("confidence interval", lacking or parts, len(parts))
        else:
            fields["note"] = Counter(vars(part).get("note") for part in parts).most_common()[0][0]
            if None not in (sizes := [vars(part).get("detectable") for part in parts]):
                width = fmean(part.high - part.low for part in parts)
                fields["detectable"] = averaged(sizes) and averaged(sizes) * (high - low) / width
            if self.over == "imputation":
                fields["missing_information"] = missing_information(found, link, self.level)
        if self.over == "repeat":
            fields["repeat_sd"] = stdev(own.value for own in found)
        if isinstance(first, Comparison) and None not in (ps := [part.p for part in parts]):
            fields["p"] = pool_test(found, ps, self.over, self.level)
        return fields

    def _note(self, what: str, lacking: Sequence[Record], total: int) -> str | None:
        why: str | None = vars(lacking[0]).get("note")
        if len(lacking) == total:
            return why
        which = f"{len(lacking):,} of the {total:,} {self.over}s"
        return Message(f"There is no pooled {what}, because it is lacking in {which}.", why)

    def _centre(self, parts: Sequence[Centre]) -> dict[str, Any]:
        """Centres are pooled over imputations first, and then with each other."""
        if any(part.variance is None for part in parts):
            return {}
        values, variances = np.array([(part.value, part.variance) for part in parts]).T
        return {"variance": total_variance(values, variances, self.over)[0]}


def _alike_checks(runs: Sequence[Analysis]) -> list[list[tuple[TaskPlan, Found]]]:
    def keyed(run: Analysis) -> Iterator[tuple[object, tuple[TaskPlan, Found]]]:
        for found in run.checks:
            own = found.finding
            yield (own.split, own.check, own.axis, own.model), (run.task, found)

    return _grouped(map(keyed, runs))


def _one_finding(some: Sequence[tuple[TaskPlan, Found]]) -> Found:
    """Overlap in any rerun is a fault. A statistical check is judged by its median rerun.

    To take the worst of several tests would raise their false-positive rate, and to correct for
    their number would lose power, since they share their observations.
    """
    findings = [found.finding for _, found in some]
    if all(finding == findings[0] for finding in findings):
        return some[0][1]

    def gravity(run: tuple[TaskPlan, Found]) -> tuple[bool, bool, int, float]:
        own = run[1].finding
        size = next((x for x in (own.bound, own.value, own.n) if x is not None), 0)
        severity = -get_args(Severity).index(own.severity)
        return own.status == "flagged", own.status == "not_assessable", severity, size

    ordered = sorted(some, key=gravity)
    tested = some[0][0].checks[findings[0].check].reads_outcome
    run, found = ordered[len(some) // 2 if tested else -1]
    n_flagged = sum(finding.status == "flagged" for finding in findings)
    message = Message(
        found.finding.message,
        f"These figures are for {run.run_name}, which gave the {'median' if tested else 'worst'} "
        "result.",
        f"The check flagged {n_flagged or 'none'} of the {len(some):,} analyses.",
    )
    update = {"message": message}
    return replace(found, finding=found.finding.model_copy(update=update))
