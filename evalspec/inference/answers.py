"""Answers all the questions about the same rows from one pass of resampling."""

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite
from typing import NamedTuple

import numpy as np

from evalspec.arrays import Floats
from evalspec.inference import remarks
from evalspec.inference.bootstrap import Bootstrap
from evalspec.inference.delong import DeLong
from evalspec.inference.differences import (
    PValue,
    detectable_difference,
    difference_interval,
    difference_test,
)
from evalspec.inference.intervals import (
    Side,
    allow_for_unseen_negatives,
    estimate_interval,
    join_notes,
)
from evalspec.inference.jackknife import Jackknife
from evalspec.inference.links import link_of
from evalspec.inference.method import ByModelAndMetric, Interval, Method
from evalspec.inference.questions import Question
from evalspec.inference.residuals import ResidualBootstrap
from evalspec.inference.rethreshold import ThresholdBootstrap
from evalspec.inference.rows import HeldOut, Rows
from evalspec.inference.sample import Settings
from evalspec.inference.seeds import over_seeds, with_seed_variance
from evalspec.inference.support import Support, find_support
from evalspec.metrics.chance import chances
from evalspec.metrics.counts import all_ones
from evalspec.metrics.metric import Metric, View


class Batch(NamedTuple):
    """What questions must have in common to share their resamples."""

    rows: Rows
    view: View
    method: str
    stratified: bool
    paired: bool
    ranks_unscored: bool


class SharedResamples:
    def __init__(
        self, held_out: HeldOut, batch: Batch, questions: Sequence[Question], settings: Settings
    ) -> None:
        self.held_out, self.batch, self.settings = held_out, batch, settings
        self.positions = held_out.positions(batch.rows)
        self.sample = self.tested = held_out.sample(self.positions, batch.rows.within)
        if batch.method == "delong":
            self.sample = replace(self.sample, unit=np.arange(len(self.sample.y)))
            if settings.test != "permutation":
                self.tested = self.sample
        self.metrics = list(dict.fromkeys(question.metric for question in questions))
        self.scores: dict[str, Floats] = {}
        # The names of each side's scores, with one for each seed.
        self.seeds: dict[str, list[str]] = {}
        for question in questions:
            self._add_scores(question)
        self.method = self._method()
        self.replicates = self.method.replicate(self.scores, self.metrics)
        self._supports: dict[object, Support] = {}
        self._rechosen: dict[str, tuple[ThresholdBootstrap, ByModelAndMetric]] = {}
        self._chances: dict[object, dict[Metric, float]] = {}

    def _add_scores(self, question: Question) -> None:
        held_out, rows = self.held_out, self.positions
        each = [held_out.seeds_of(model) for model in question.models]
        if not self.batch.paired:
            for model, seeds in zip(question.models, each, strict=True):
                if model not in self.seeds:
                    self.seeds[model] = seeds
                    self.scores |= {s: held_out.values(s, self.batch.view, rows) for s in seeds}
        elif (key := _key(question)) not in self.seeds:
            self.seeds[key] = [f"{key} {k}" for k in range(max(map(len, each)))]
            for k, name in enumerate(self.seeds[key]):
                self.scores[name] = held_out.moves(
                    question.metric, [s[k % len(s)] for s in each], rows
                )

    def sides(self, question: Question) -> list[Side]:
        metric = question.metric
        if not metric.paired:
            return [self._side(model, metric) for model in question.models]
        # Half of the moves each way: to swap the models on a unit then reverses its moves.
        moves = self._side(_key(question), metric)
        a, b = moves.times(0.5), moves.times(-0.5)
        return [replace(a, replicates=replace(a.replicates, by_seed=moves.replicates.by_seed)), b]

    def estimate(self, question: Question) -> dict[str, object]:
        sample, metric = self.sample, question.metric
        [side] = self.sides(question)
        value, seeds = side.replicates.value, side.replicates.by_seed
        interval = estimate_interval(self.method, metric, side, self.settings.level)
        interval = with_seed_variance(
            interval, value, link_of(metric), [side.replicates], self.settings.level
        )
        if metric.prevalence and interval.low is not None:
            interval = self._at_deployment(metric, side, interval)
        if metric.view == "call" and self.held_out.outputs[question.model].choice:
            interval = self._with_threshold_choice(question, interval)
        chance = side.replicates.floor or self._chance(question.model, metric)
        notes = [interval.note, remarks.below_chance(metric, value, interval, chance)]
        if interval.low is not None:
            chosen = self.held_out.outputs[question.model].choice is not None
            fixed_share = self.batch.stratified and sample.units_are_rows
            notes.append(remarks.what_is_held_fixed(metric, chosen, fixed_share))
        return self._common(question, [side], *notes) | {
            "value": _finite(value),
            "low": interval.low,
            "high": interval.high,
            "chance": _finite(chance),
            "n_positive": sample.n_positive,
            "n_effective": sample.n_effective,
            "n_seeds": 1 if seeds is None else len(seeds),
            "seed_sd": None if seeds is None else _finite(float(seeds.std(ddof=1))),
            "small": bool(side.support.obstacle or side.support.scarce_rows),
        }

    def compare(self, question: Question) -> dict[str, object]:
        metric = question.metric
        a, b = self.sides(question)
        interval = difference_interval(self.method, metric, a, b, self.settings.level)
        tested = PValue()
        if question.in_family:
            tested = difference_test(self.tested, metric, a, b, interval, self.settings)
        return self._common(question, [a, b], interval.note, tested.note) | {
            "difference": _finite(a.replicates.value - b.replicates.value),
            "low": interval.low,
            "high": interval.high,
            "p": tested.p,
            "test": tested.test,
            "detectable": detectable_difference(interval, self.settings.alpha),
        }

    def _with_threshold_choice(self, question: Question, interval: Interval) -> Interval:
        if question.metric.within or interval.low is None:
            return interval
        if question.model not in self._rechosen:
            method = ThresholdBootstrap(self.held_out, self.positions, self.sample, self.settings)
            scores = {seed: self.scores[seed] for seed in self.seeds[question.model]}
            self._rechosen[question.model] = method, method.replicate(scores, self.metrics)
        method, found = self._rechosen[question.model]
        seeds = [found[seed, question.metric] for seed in self.seeds[question.model]]
        return method.widen(interval, over_seeds(seeds), question.metric)

    def _at_deployment(self, metric: Metric, side: Side, interval: Interval) -> Interval:
        if metric.kernel == "benefit":
            return replace(interval, high=min(interval.high or 0.0, metric.prevalence or 1.0))
        if metric.kind != "auprc":
            return interval
        wary, one_slot = replace(metric, extra_false=1.0), np.zeros(len(side.score), np.intp)
        least = self.sample.statistic([wary], side.score, one_slot)(all_ones(1))[metric.name][0]
        return allow_for_unseen_negatives(interval, side.replicates.value, float(least))

    def _method(self) -> Method:
        sample, settings = self.sample, self.settings
        match self.batch.method:
            case "bootstrap":
                return Bootstrap(sample, settings, self.batch.stratified)
            case "delong":
                return DeLong(sample, settings)
            case "residual_bootstrap":
                return ResidualBootstrap(sample, settings)
            case "threshold_bootstrap":
                return ThresholdBootstrap(self.held_out, self.positions, sample, settings)
        common = self.held_out.jackknife
        return common.within(sample, self.positions) if common else Jackknife(sample, settings)

    def _side(self, name: str, metric: Metric) -> Side:
        score, own = self.scores[self.seeds[name][0]], metric.among in ("called", "uncalled", "top")
        key = (metric, name) if own else metric.among
        if key not in self._supports:
            self._supports[key] = find_support(self.sample, metric, score)
        replicates = over_seeds([self.replicates[seed, metric] for seed in self.seeds[name]])
        return Side(score, replicates, self._supports[key])

    def _chance(self, model: str, metric: Metric) -> float:
        key = model if self.batch.view == "call" else None
        if key not in self._chances:
            score, sample = self.scores[model], self.sample
            self._chances[key] = chances(self.metrics, sample.y, score, sample.group)
        return self._chances[key][metric]

    def _common(
        self, question: Question, sides: Sequence[Side], *notes: str | None
    ) -> dict[str, object]:
        sample, metric = self.sample, question.metric
        selection = self.held_out.select(metric, *question.models)
        return {
            "n": len(sample.y),
            "coverage": len(sample.y) / len(self.held_out.tested),
            "n_units": sample.n_units,
            "n_groups": None if sample.group is None else int(sample.group.max()) + 1,
            "note": join_notes(
                *notes, *(remarks.on_scores(metric, side.score) for side in sides), selection.note
            ),
        }


def _key(question: Question) -> str:
    """A name for a pair's moves, which no model can have."""
    return f"{question.models} {question.metric.cuts}"


def _finite(value: float) -> float | None:
    return value if isfinite(value) else None
