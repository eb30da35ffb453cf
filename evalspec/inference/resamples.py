"""Estimates all the estimands on the same rows from one pass of resampling."""

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite
from typing import NamedTuple

import numpy as np

from evalspec.axes.clustering import Clustering
from evalspec.core.arrays import Floats, Ints, renumber
from evalspec.core.messages import join_notes
from evalspec.core.weights import typical
from evalspec.inference.bootstrap import Bootstrap
from evalspec.inference.delong import DeLong
from evalspec.inference.differences import (
    PValue,
    detectable_difference,
    difference_interval,
    difference_test,
)
from evalspec.inference.estimands import Estimand
from evalspec.inference.intervals import (
    Side,
    allow_for_unseen_false_positives,
    allow_for_unseen_negatives,
    estimate_interval,
)
from evalspec.inference.method import ByModelAndMetric, Interval, Method
from evalspec.inference.multiway import cluster_jackknife, clustered, restricted
from evalspec.inference.notes import (
    BELOW_CHANCE,
    is_below_chance,
    ties_at_the_top,
    what_is_held_fixed,
)
from evalspec.inference.residuals import ResidualBootstrap
from evalspec.inference.rethreshold import ThresholdBootstrap, allow_for_choice
from evalspec.inference.rows import HeldOut, Rows
from evalspec.inference.sample import Settings
from evalspec.inference.support import Support, find_support
from evalspec.inference.training import ASSUMED_SHIFT, Versions, fold_shifts, moves_with_training
from evalspec.metrics.chance import chances
from evalspec.metrics.counts import all_ones
from evalspec.metrics.metric import Metric, PredictionType
from evalspec.metrics.within import tie_bias
from evalspec.results.records import TrainingVariance


class Batch(NamedTuple):
    """What estimands must have in common to share their resamples."""

    rows: Rows
    prediction_type: PredictionType
    method: str
    paired: bool
    ranks_unscored: bool


class SharedResamples:
    def __init__(
        self, held_out: HeldOut, batch: Batch, estimands: Sequence[Estimand], settings: Settings
    ) -> None:
        self.held_out, self.batch, self.settings = held_out, batch, settings
        self.positions = held_out.positions(batch.rows)
        self.sample = self.tested = held_out.sample(self.positions, batch.rows)
        if batch.method == "delong":
            self.sample = replace(self.sample, cluster=np.arange(len(self.sample.y)))
            if settings.test != "permutation":
                self.tested = self.sample
        self.metrics = list(dict.fromkeys(estimand.metric for estimand in estimands))
        self.scores: dict[str, Floats] = {}
        self.versions: dict[str, Versions] = {}
        for estimand in estimands:
            self._add_scores(estimand)
        self.method = self._method(batch.method)
        self.replicates = self.method.replicate(self.scores, self.metrics)
        self._sides: dict[tuple[str, Metric], Side] = {}
        self._biases: dict[tuple[str, Metric], float] = {}
        self._supports: dict[object, Support] = {}
        self._rechosen: dict[str, tuple[Method, ByModelAndMetric]] = {}
        self._chances: dict[object, dict[Metric, float]] = {}

    def _add_scores(self, estimand: Estimand) -> None:
        held_out, rows = self.held_out, self.positions
        each = [held_out.versions(model, rows) for model in estimand.models]
        if not self.batch.paired:
            for model, own in zip(estimand.models, each, strict=True):
                if model not in self.versions:
                    self.versions[model] = own
                    for name in own.names:
                        self.scores[name] = held_out.values(name, self.batch.prediction_type, rows)
        elif (key := _key(estimand)) not in self.versions:

            def moves(label: str, names: list[list[str]], total: int) -> list[str]:
                for k in range(total):
                    pair = [own[k % len(own)] for own in names]
                    self.scores[f"{key} {label} {k}"] = held_out.moves(estimand.metric, pair, rows)
                return [f"{key} {label} {k}" for k in range(total)]

            seeds, refits = [v.seeds for v in each], [[v.refit or v.seeds[0]] for v in each]
            # If either model was cross-validated without refits, the variance is inflated.
            refitted = any(v.refit for v in each) and all(v.refit or v.n_folds == 1 for v in each)
            self.versions[key] = Versions(
                moves("seed", seeds, max(map(len, seeds))),
                moves("refit", refits, 1)[0] if refitted else None,
                max(v.n_folds for v in each),
                any(v.halved for v in each),
            )

    def sides(self, estimand: Estimand) -> list[Side]:
        metric = estimand.metric
        if not metric.paired:
            sides = [self._side(model, metric, [model]) for model in estimand.models]
            if estimand.reference and metric.small_sample_bias:
                return [
                    self._with_tie_bias(*p, metric)
                    for p in zip(sides, estimand.models, strict=True)
                ]
            return sides
        # Half of the moves each way: to swap the models in a cluster then reverses its moves.
        moves = self._side(_key(estimand), metric, estimand.models)
        a, b = moves.times(0.5), moves.times(-0.5)
        return [replace(a, replicates=replace(a.replicates, by_seed=moves.replicates.by_seed)), b]

    def estimate(self, estimand: Estimand) -> dict[str, object]:
        sample, metric = self.sample, estimand.metric
        [side] = self.sides(estimand)
        value, seeds = side.replicates.value, side.replicates.by_seed
        interval = estimate_interval(self.method, metric, side, self.settings.level)
        if metric.prevalence and interval.low is not None:
            interval = self._at_deployment(metric, side, interval)
        if metric.small_sample_bias and interval.low is not None:
            interval = self._with_unseen_negative(metric, side, interval)
        if metric.takes == "risk" and not metric.within:
            interval = allow_for_unseen_false_positives(interval, metric, side, self.settings.level)
        if metric.prediction_type == "class" and self.held_out.outputs[estimand.model].choice:
            interval = self._with_threshold_choice(estimand, interval)
        chance = side.replicates.floor or self._chance(estimand.model, metric)
        below = is_below_chance(metric, value, interval.high, chance, sample.fold is not None)
        notes = [interval.note, BELOW_CHANCE if below else None]
        notes.append(ties_at_the_top(metric, side.score, sample))
        if interval.low is not None:
            chosen = self.held_out.outputs[estimand.model].choice is not None
            notes.append(what_is_held_fixed(metric, chosen))
        return self._common(estimand, [side], *notes) | {
            "value": _finite(value),
            "low": interval.low,
            "high": interval.high,
            "se": interval.se,
            "chance": _finite(chance),
            "n_positive": sample.n_positive,
            "n_effective": sample.n_effective,
            "n_seeds": 1 if seeds is None else len(seeds),
            "seed_sd": None if seeds is None else _finite(float(seeds.std(ddof=1))),
            "small": bool(side.support.why_no_interval or side.support.scarce_rows),
        }

    def compare(self, estimand: Estimand) -> dict[str, object]:
        metric = estimand.metric
        a, b = self.sides(estimand)
        interval = difference_interval(self.method, metric, a, b, self.settings.level)
        tested = PValue()
        if estimand.in_family:
            one_way = self.held_out.clustering.one_way
            tested = difference_test(self.tested, metric, [a, b], interval, self.settings, one_way)
        return self._common(estimand, [a, b], interval.note, tested.note) | {
            "difference": _finite(a.replicates.value - b.replicates.value),
            "low": interval.low,
            "high": interval.high,
            "p": tested.p,
            "test": tested.test,
            "detectable": detectable_difference(interval, self.settings.alpha),
        }

    def _with_threshold_choice(self, estimand: Estimand, interval: Interval) -> Interval:
        if estimand.metric.within or interval.low is None:
            return interval
        versions = self.versions[estimand.model]
        if estimand.model not in self._rechosen:
            method = self._method("threshold_bootstrap")
            scores = {name: self.scores[name] for name in versions.names}
            self._rechosen[estimand.model] = method, method.replicate(scores, self.metrics)
        method, found = self._rechosen[estimand.model]
        replicates = versions.replicates(found, estimand.metric)
        return allow_for_choice(interval, method, replicates, estimand.metric, self.settings.level)

    def _at_deployment(self, metric: Metric, side: Side, interval: Interval) -> Interval:
        # A net benefit cannot exceed the prevalence.
        if metric.topic == "utility":
            return replace(interval, high=min(interval.high or 0.0, metric.prevalence or 1.0))
        return interval

    def _with_unseen_negative(self, metric: Metric, side: Side, interval: Interval) -> Interval:
        """Where a negative counts for more than a positive: at deployment, or by its weight."""
        extra, y = float(bool(metric.prevalence)), self.sample.y
        if (weight := self.sample.weight) is not None and not metric.within:
            by_class = [typical(weight[y == k]) for k in np.unique(y)]
            if side.score.ndim == 2:
                by_class.sort(reverse=True)
            extra = by_class[0] - by_class[-1] * (not metric.prevalence)
        if extra <= 0 or not 0 < side.replicates.value < 1:
            return interval
        wary, one_block = replace(metric, extra_false=extra), np.zeros(len(side.score), np.intp)
        least = self.sample.statistic([wary], side.score, one_block)(all_ones(1))[metric.name][0]
        return allow_for_unseen_negatives(interval, side.replicates.value, float(least))

    def _method(self, name: str) -> Method:
        held_out, rows, settings = self.held_out, self.positions, self.settings

        def one_way(cluster: Ints) -> Method:
            own = self.sample
            if cluster is not held_out.clustering.of_rows:
                own = replace(own, cluster=renumber(cluster[rows]))
            if name == "threshold_bootstrap":
                return ThresholdBootstrap(
                    replace(held_out, clustering=Clustering(cluster)), rows, own, settings
                )
            return (Bootstrap if name == "bootstrap" else ResidualBootstrap)(own, settings)

        if name == "delong":
            return DeLong(self.sample, settings)
        if name != "jackknife":
            return clustered(held_out.clustering, one_way, settings)
        if held_out.jackknife:
            return restricted(held_out.jackknife, self.sample, rows)
        return cluster_jackknife(self.sample, held_out.clustering.take(rows), settings)

    def _side(self, name: str, metric: Metric, models: Sequence[str]) -> Side:
        if (name, metric) not in self._sides:
            self._sides[name, metric] = self._new_side(name, metric, models)
        return self._sides[name, metric]

    def _new_side(self, name: str, metric: Metric, models: Sequence[str]) -> Side:
        versions = self.versions[name]
        score, own = (
            self.scores[versions.seeds[0]],
            metric.among in ("predicted_positives", "predicted_negatives", "top"),
        )
        key = (metric, name) if own else metric.among
        if key not in self._supports:
            self._supports[key] = find_support(self.sample, metric, score)
        replicates = versions.replicates(self.replicates, metric)
        parts = (self.held_out.outputs[model].parts for model in models)
        fold = next((own for own in (self.held_out.fold, *parts) if own is not None), None)
        refit = versions.refit if replicates.refit_changes is not None else None
        # A threshold that is chosen by a rule follows the fit, and has its own resampling.
        chosen = not metric.paired and self.held_out.outputs[name].choice
        if refit and fold is not None and moves_with_training(metric) and not chosen:
            own_fold = fold[self.positions]
            shifts = fold_shifts(self.sample, own_fold, metric, score, self.scores[refit])
            replicates = replace(replicates, fold_shifts=shifts)
        one_class = metric.paired or metric.among in ("positives", "negatives")
        if replicates.inflation and one_class and moves_with_training(metric) and not chosen:
            replicates = replace(replicates, assumed_shift=ASSUMED_SHIFT)
        return Side(score, replicates, self._supports[key])

    def _with_tie_bias(self, side: Side, model: str, metric: Metric) -> Side:
        sample = self.sample
        if (model, metric) not in self._biases:
            data = sample.scored(side.score, sample.cluster)
            self._biases[model, metric] = tie_bias(metric, data, sample.group)
        return replace(side, replicates=replace(side.replicates, bias=self._biases[model, metric]))

    def _chance(self, model: str, metric: Metric) -> float:
        key = model if self.batch.prediction_type == "class" else None
        if key not in self._chances:
            score, sample = self.scores[model], self.sample
            self._chances[key] = chances(
                self.metrics, sample.scored(score, sample.cluster), sample.group
            )
        return self._chances[key][metric]

    def _training_variance(
        self, estimand: Estimand, sides: Sequence[Side]
    ) -> TrainingVariance | None:
        if self.held_out.all_fixed(estimand.models):
            return None
        if any(side.replicates.inflation for side in sides):
            return "inflated"
        if any(side.replicates.refit_changes is not None for side in sides):
            return "refits"
        trained = any(self.held_out.outputs[model].n_folds for model in estimand.models)
        return "conditional" if trained else None

    def _common(
        self, estimand: Estimand, sides: Sequence[Side], *notes: str | None
    ) -> dict[str, object]:
        sample, metric = self.sample, estimand.metric
        selection = self.held_out.select(metric, *estimand.models)
        return {
            "n": len(sample.y),
            "coverage": len(sample.y) / len(self.held_out.tested),
            "n_undefined": selection.n_undefined,
            "n_units": sample.n_clusters,
            "n_groups": None if sample.group is None else int(sample.group.max()) + 1,
            "training_variance": self._training_variance(estimand, sides),
            "note": join_notes(*notes, selection.note),
        }


def _key(estimand: Estimand) -> str:
    """A name for a pair's moves, which no model can have."""
    return f"{estimand.models} {estimand.metric.cuts}"


def _finite(value: float) -> float | None:
    return value if isfinite(value) else None
