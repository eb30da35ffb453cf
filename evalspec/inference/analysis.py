"""Estimates and paired comparisons for one set of test rows."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import isnan

import numpy as np

from evalspec.inference.bootstrap import Bootstrap
from evalspec.inference.crossed import widen
from evalspec.inference.delong import DeLong
from evalspec.inference.differences import (
    PValue,
    Side,
    detectable_difference,
    difference_interval,
    difference_test,
)
from evalspec.inference.intervals import estimate_interval, join_notes
from evalspec.inference.jackknife import Jackknife
from evalspec.inference.method import Method
from evalspec.inference.rows import HeldOut, Rows
from evalspec.inference.sample import Sample, Settings
from evalspec.metrics.table import Metric
from evalspec.results.records import Comparison, Estimate

METHODS: dict[str, Callable[[Sample, Settings], Method]] = {
    "jackknife": Jackknife,
    "bootstrap": Bootstrap,
    "delong": DeLong,
}
BELOW_CHANCE = "Below chance: the score's `direction` may be wrong."


@dataclass(frozen=True)
class Scope:
    task: str = "main"
    split: str = "all"
    subgroup: str | None = None


@dataclass(frozen=True)
class Question:
    """One model's metric, or with a `reference` the model's less the reference's."""

    metric: Metric
    model: str
    reference: str | None = None
    in_family: bool = False
    # Set if it is known beforehand that there is no answer.
    refusal: str | None = None

    @property
    def models(self) -> tuple[str, ...]:
        return (self.model,) if self.reference is None else (self.model, self.reference)


def analyse(
    held_out: HeldOut, questions: Sequence[Question], settings: Settings, scope: Scope
) -> tuple[list[Estimate], list[Comparison]]:
    estimates, comparisons = _analyse_by_unit(held_out, questions, settings, scope)
    for unit in held_out.crossed:
        others = _analyse_by_unit(replace(held_out, unit=unit), questions, settings, scope)
        estimates = list(map(widen, estimates, others[0]))
        comparisons = list(map(widen, comparisons, others[1]))
    return estimates, comparisons


def _analyse_by_unit(
    held_out: HeldOut, questions: Sequence[Question], settings: Settings, scope: Scope
) -> tuple[list[Estimate], list[Comparison]]:
    answers: dict[Question, Estimate | Comparison] = {}
    batches: dict[tuple[Rows, str], list[Question]] = defaultdict(list)
    for question in questions:
        # DeLong's variance exists for the auROC alone.
        unsuited = settings.method == "delong" and question.metric.name != "auroc"
        method = "jackknife" if unsuited else settings.method
        answers[question] = _unanswered(question, held_out, method, scope)
        if not question.refusal:
            batches[held_out.select(question.metric, *question.models).rows, method].append(
                question
            )
    for (rows, method), batch in batches.items():
        if rows.mask(held_out).any():
            shared = _SharedResamples(held_out, rows, batch, replace(settings, method=method))
            for question in batch:
                answer = shared.compare if question.reference else shared.estimate
                answers[question] = answers[question].model_copy(update=answer(question))
    return (
        [answer for answer in answers.values() if isinstance(answer, Estimate)],
        [answer for answer in answers.values() if isinstance(answer, Comparison)],
    )


def _unanswered(
    question: Question, held_out: HeldOut, method: str, scope: Scope
) -> Estimate | Comparison:
    who = "both models" if question.reference else "the model"
    fields = vars(scope) | {
        "model": question.model,
        "metric": question.metric.name,
        "aggregation": held_out.aggregation,
        "method": method,
        "note": question.refusal or f"Undefined: no test row is scored by {who}.",
    }
    if question.reference is None:
        return Estimate(**fields)
    return Comparison(**fields, reference=question.reference, in_family=question.in_family)


class _SharedResamples:
    """Answers all the questions about the same rows from one pass of resampling."""

    def __init__(
        self, held_out: HeldOut, rows: Rows, questions: Sequence[Question], settings: Settings
    ) -> None:
        self.held_out, self.settings = held_out, settings
        self.sample = self.tested = rows.sample(held_out)
        if settings.method == "delong":
            self.sample = replace(self.sample, unit=np.arange(len(self.sample.y)))
            if settings.test != "permutation":
                self.tested = self.sample
        models = dict.fromkeys(model for question in questions for model in question.models)
        metrics = list(dict.fromkeys(question.metric for question in questions))
        self.scores = {model: rows.score(held_out, model) for model in models}
        self.method = METHODS[settings.method](self.sample, settings)
        self.replicates = self.method.replicate(self.scores, metrics)
        self.chance = {metric: metric.chance(self.sample.y) for metric in metrics}

    def estimate(self, question: Question) -> dict[str, object]:
        sample, metric = self.sample, question.metric
        found = self.replicates[question.model, metric.name]
        interval = estimate_interval(sample, self.method, metric, found, self.settings.level)
        best_case = found.value if interval.high is None else interval.high
        reversed_ = metric.reads != "value" and best_case < self.chance[metric] - 1e-9
        reversed_ |= found.value == 0 and metric.name == "auroc"
        notes = [interval.note, BELOW_CHANCE if reversed_ else None]
        stratified = self.settings.method == "bootstrap" and sample.units_are_rows
        if stratified and metric.name == "auprc" and interval.low is not None:
            notes.append("The interval holds the share of positives fixed.")
        return self._common(question, *notes) | {
            "value": None if isnan(found.value) else found.value,
            "low": interval.low,
            "high": interval.high,
            "chance": self.chance[metric],
            "n_positive": sample.n_positive,
            "n_effective": sample.n_effective,
        }

    def compare(self, question: Question) -> dict[str, object]:
        sample, metric = self.sample, question.metric
        a, b = (Side(self.scores[m], self.replicates[m, metric.name]) for m in question.models)
        difference = a.replicates.value - b.replicates.value
        interval = difference_interval(sample, self.method, metric, a, b)
        tested = PValue()
        if question.in_family:
            tested = difference_test(self.tested, metric, a, b, interval, self.settings)
        return self._common(question, interval.note, tested.note) | {
            "difference": None if isnan(difference) else difference,
            "low": interval.low,
            "high": interval.high,
            "p": tested.p,
            "test": tested.test,
            "detectable": detectable_difference(interval, self.settings.alpha),
        }

    def _common(self, question: Question, *notes: str | None) -> dict[str, object]:
        selection = self.held_out.select(question.metric, *question.models)
        return {
            "n": len(self.sample.y),
            "coverage": len(self.sample.y) / len(self.held_out.y),
            "n_units": self.sample.n_units,
            "note": join_notes(*notes, selection.note),
        }
