"""Metrics at thresholds that were fitted: each resample chooses its thresholds afresh."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from evalspec.core import weights
from evalspec.core.arrays import Floats, Ints
from evalspec.core.threads import thread_map
from evalspec.inference import bootstrap
from evalspec.inference.jackknife import assign_blocks
from evalspec.inference.links import Link, link_of
from evalspec.inference.method import (
    ByModelAndMetric,
    Interval,
    Method,
    Replicates,
    t_interval,
    t_quantile,
    thread_count,
)
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Sample, Settings
from evalspec.inference.training import with_training_variance
from evalspec.metrics.confusion import of_cells
from evalspec.metrics.counts import LANES, Counts, all_ones
from evalspec.metrics.metric import Metric
from evalspec.metrics.thresholds import Chooser, count_predicted

# Only a standard error is taken from them, and each costs a sweep of every fold's tuning rows.
RESAMPLES = 512


class ThresholdBootstrap:
    """Resamples the clusters of all rows, since those that chose a threshold may not be tested."""

    def __init__(self, held_out: HeldOut, rows: Ints, sample: Sample, settings: Settings) -> None:
        self.held_out, self.rows, self.sample, self.settings = held_out, rows, sample, settings
        everything = Sample(held_out.outcome, held_out.clustering.of_rows)
        block, _ = assign_blocks(everything, settings)
        self.resamples = bootstrap.draws(
            block[held_out.clustering.of_rows], replace(settings, resamples=RESAMPLES)
        )
        self.n_draws = RESAMPLES

    def spread(self, draws: Floats) -> tuple[float, float]:
        return bootstrap.bootstrap_spread(draws, self.sample)

    def replicate(
        self, scores: Mapping[str, Floats], metrics: Sequence[Metric]
    ) -> ByModelAndMetric:
        jobs = thread_count(len(self.held_out.y), self.settings.jobs)
        batches = list(self.resamples.batches())
        found = {}
        for model, predicted in scores.items():
            ones = all_ones(self.resamples.n_blocks)
            whole, *drawn = thread_map(self._cells(model, predicted), [ones, *batches], jobs)
            for metric in metrics:
                value = float(of_cells(metric, *whole)[0])
                draws = of_cells(metric, *np.hstack(drawn))
                found[model, metric] = Replicates(value, draws, swappable=False)
        return found

    def interval(self, replicates: Replicates, link: Link, metric: Metric) -> Interval:
        defined = replicates.draws[~np.isnan(replicates.draws)]
        if len(defined) < 0.9 * RESAMPLES:
            return Interval(
                note="There is no confidence interval, because the metric is undefined in many "
                "resamples."
            )
        interval = t_interval(replicates.value, *self.spread(defined), link, self.settings.level)
        return replace(interval, note="The thresholds were chosen again in each resample.")

    def _cells(self, model: str, predicted: Floats) -> Callable[[Counts], Floats]:
        y, block, rows = self.held_out.y, self.resamples.block, self.rows
        outputs, weight = self.held_out.output(model), self.held_out.outcome.weight
        classes = self.sample.scored(predicted, block[rows]).summed((1 - y[rows], y[rows]))
        parts: list[tuple[Ints, Floats, Callable[[Counts], Floats]]] = []
        if outputs.choice is None:
            parts.append((rows, predicted, lambda counts: np.ones(LANES)))
        else:
            for calibration in outputs.choice.calibration_sets:
                tested = np.intersect1d(calibration.applies_to, rows, assume_unique=True)
                if not len(tested):
                    continue
                chooser = Chooser(
                    outputs.choice.rule,
                    y[calibration.rows],
                    calibration.score,
                    block[calibration.rows],
                    weights.at(weight, calibration.rows),
                )
                parts.append((tested, outputs.by_type["value"][tested], chooser))
        each = weights.or_ones(weight, len(y))
        ready = [((y[own], score, block[own], each[own]), choose) for own, score, choose in parts]

        def cells(counts: Counts) -> Floats:
            positive = np.zeros((2, LANES))
            for arrays, choose in ready:
                thresholds = choose(counts)
                positive += count_predicted(*arrays, thresholds, counts)
                positive[:, np.isnan(thresholds)] = np.nan
            totals = classes(counts)
            rest = np.where(totals - positive < weights.ROUNDING * totals, 0.0, totals - positive)
            (fp, tp), (tn, fn) = positive, rest
            return np.array([tp, fp, fn, tn])

        return cells


def allow_for_choice(
    fixed: Interval, method: Method, replicates: Replicates, metric: Metric, level: float
) -> Interval:
    """Extend an estimate's interval, which holds the threshold fixed, to cover its choice.

    `method` chose the thresholds again in each resample. Neither interval suffices alone: the
    metric that the rule aims at hardly varies between resamples, although its true value at the
    chosen threshold is uncertain.
    """
    link, value = link_of(metric), replicates.value
    defined = np.isfinite(replicates.draws)
    if fixed.low is None or fixed.high is None or defined.mean() < 0.5:
        return fixed
    low, high = np.quantile(replicates.draws[defined], [(1 - level) / 2, (1 + level) / 2])
    if link.lowest < value < link.highest:
        # A ratio's resamples are too skewed for their standard deviation to describe them.
        with np.errstate(divide="ignore", invalid="ignore"):
            draws = replicates.draws
            draws = link.forward(draws) if metric.link == "log" else draws * link.slope(value)
        se, df = method.spread(np.where(np.isfinite(draws), draws, np.nan))
        half_width = t_quantile((1 + level) / 2, df) * se
        low, high = link.back(link.forward(value) + half_width * np.array([-1, 1]))
        sampled = Interval(low, high, se, df)
        total = with_training_variance(
            sampled, method, metric, replicates, link, [replicates], level
        )
        if total.low is not None and total.high is not None:
            low, high = total.low, total.high
    return replace(fixed, low=min(fixed.low, float(low)), high=max(fixed.high, float(high)))
