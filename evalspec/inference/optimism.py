"""Harrell's bootstrap correction for optimism, and confidence intervals for the final model.

A resample is to the data as the data are to the population. So the optimism in a resample imitates
the error of the apparent value: its mean is the bias, and its spread the standard error.
docs/explanation/internal-validation.md has the derivation and the measured coverage.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import copysign, hypot, inf, isfinite, sqrt
from typing import Any, NamedTuple

import numpy as np

from evalspec.core.arrays import Floats, Ints, Mask, renumber
from evalspec.core.messages import COUNT, counted, join_notes, prefixed
from evalspec.core.threads import thread_map
from evalspec.inference.bootstrap import bootstrap_spread
from evalspec.inference.differences import detectable_difference
from evalspec.inference.estimands import Estimand
from evalspec.inference.links import Link, link_of
from evalspec.inference.method import Interval, t_quantile, thread_count, two_sided_p
from evalspec.inference.outputs import Resampled
from evalspec.inference.rows import HeldOut, Rows
from evalspec.inference.sample import Sample, Settings
from evalspec.metrics.chance import chances
from evalspec.metrics.counts import LANES, Counts, Statistic, empty_counts
from evalspec.metrics.metric import Metric, PredictionType
from evalspec.metrics.separation import moves

# A model that memorises its data has a residual bias of 0.632 of the distance from its apparent to
# its out-of-bag value, and falls short of a regular model's out-of-bag value by 0.448 of it.
MEMORISING = 0.632 / 0.448
# Set by simulating predictors that are all noise, which is the least favourable case.
DOUBT = 1.3
# The most that the slope of a link may scale a standard error by.
MAX_SCALING = 4.0
Result = dict[str, Any]


@dataclass(frozen=True)
class Optimism:
    """One metric of the model of each resample. NaN where it is undefined."""

    metric: Metric
    # The final model's value on all the data.
    apparent: float
    in_resample: Floats
    in_original: Floats
    # Less the final model's change on the same observations, which removes most of its noise.
    out_of_bag: Floats
    # For a subgroup: how many of its observations each resample has. One that is a single cluster
    # has the same value in a resample as in the data, and is flattered by being drawn often.
    sizes: Floats
    chance: float
    fixed: bool = False
    # What each resample's values were multiplied by: see `_slope_factors`.
    factors: Floats | float = 1.0

    @cached_property
    def draws(self) -> Floats:
        with np.errstate(invalid="ignore"):
            draws = self.in_resample - self.in_original
        return np.where(np.isfinite(draws), draws, np.nan)

    @cached_property
    def defined(self) -> Mask:
        defined: Mask = ~np.isnan(self.draws)
        return defined

    @property
    def is_estimable(self) -> bool:
        return bool(self.defined.sum() >= max(np.count_nonzero(self.sizes) / 2, 2))

    @cached_property
    def mean(self) -> float:
        if self.fixed:
            return 0.0
        tested = self.defined | ((self.sizes == 0) & np.isfinite(self.in_original))
        own = np.average(self.in_resample[self.defined], weights=self.sizes[self.defined])
        return float(own - self.in_original[tested].mean())

    @cached_property
    def residual_bias(self) -> float:
        """What the correction may have left, as out-of-bag values show. It has the sign of a bias.

        For a regular model they lie beyond the corrected value by half of the optimism, or by all
        of it for a measure of calibration, which is not at a stationary point.
        """
        known = self.out_of_bag[np.isfinite(self.out_of_bag)]
        if self.fixed or len(known) < len(self.out_of_bag) / 4:
            return 0.0
        beyond = self.apparent - self.mean - float(known.mean())
        expected = self.mean * (1.0 if isinstance(self.metric.best, float) else 0.5)
        direction = {"higher": 1.0, "lower": -1.0}.get(str(self.metric.best), copysign(1, beyond))
        most, chance = max(direction * beyond, 0.0), self.chance
        if self.metric.by_fold or self.metric.needs_variation:
            # Fitting to all observations, and not to 63.2% of them, adds little to no signal.
            above = (
                max(direction * (float(known.mean()) - chance), 0.0) if isfinite(chance) else inf
            )
            expected = direction * min(direction * expected, above * (1 / 0.632 - 1))
        return float(direction * np.clip(MEMORISING * direction * (beyond - expected), 0, most))

    @property
    def doubt(self) -> float:
        """A further standard error, with the sign of the optimism, where there is little signal.

        Resamples take the chance associations in the data for real ones, and so vary too little.
        """
        above = self.apparent - self.chance
        if not self.metric.by_fold or not self.mean * above > 0:
            return 0.0
        return DOUBT * self.mean * min(self.mean / above, 1.0)

    def scaling(self, at: float) -> float:
        """Near a bound a metric varies less, and the resamples' values are nearer to it."""
        link = link_of(self.metric)
        among = self.in_original[self.defined].mean() + self.draws[self.defined].mean() / 2
        if not link.lowest < min(at, among) <= max(at, among) < link.highest:
            return 1.0
        return float(np.clip(link.slope(float(among)) / link.slope(at), 1, MAX_SCALING))


def correct(
    held_out: HeldOut, results: Mapping[Estimand, Result], settings: Settings
) -> dict[Estimand, Result]:
    """From the apparent results for fitted models, to those that are corrected for optimism.

    Those that cross-validation must replace are left out.
    """
    drawn = {name: own.resampled for name, own in held_out.outputs.items()}
    memorising = {name for name, own in drawn.items() if own and own.memorises}
    flexible = {name for name, own in drawn.items() if own and not own.is_regression}
    results = {q: own for q, own in results.items() if memorising.isdisjoint(q.models)}
    batches: dict[tuple[Rows, PredictionType, tuple[str, ...]], dict[Metric, None]] = defaultdict(
        dict
    )
    keys: dict[Estimand, list[tuple[Rows, PredictionType, tuple[str, ...]]]] = {}
    for estimand, result in results.items():
        metric, models, keys[estimand] = estimand.metric, estimand.models, []
        if result.get(_value_field(estimand)) is not None:
            rows = held_out.select(metric, *models).rows
            each = [models] if metric.paired else [(model,) for model in models]
            keys[estimand] = [(rows, metric.prediction_type, side) for side in each]
        for key in keys[estimand]:
            batches[key][metric] = None
    found = {
        (key, metric): own
        for key, metrics in batches.items()
        for metric, own in _evaluate(held_out, key[0], key[2], list(metrics), settings).items()
    }
    corrected = {}
    for estimand, result in results.items():
        result = result | {"aggregation": "optimism_corrected", "training_variance": None}
        if sides := [found[key, estimand.metric] for key in keys[estimand]]:
            sample = _sample(held_out, keys[estimand][0][0])[0]
            changes, is_biased = _corrected(estimand, result, sides, sample, settings)
            # A regression keeps the standard method, and a classification table keeps one method.
            stays = flexible.isdisjoint(estimand.models) or estimand.metric.reads == "class"
            if is_biased and not stays:
                continue
            result |= changes
        corrected[estimand] = result
    return corrected


def from_cross_validation(estimand: Estimand, result: Result, apparent: Result | None) -> Result:
    """In place of the bootstrap's. A metric that has no optimism has no `apparent` result."""
    fault = "inflate it"
    if apparent is not None:
        fault, result = "remove too little optimism", result | {"aggregation": "optimism_corrected"}
        if not estimand.reference:
            result |= {"apparent": apparent.get("value"), "cross_validated": True}
    note = f"This is from cross-validation, since the bootstrap would {fault}."
    return result | {"note": join_notes(note, result["note"])}


def _value_field(estimand: Estimand) -> str:
    return "difference" if estimand.reference else "value"


def _drawn(held_out: HeldOut) -> Resampled:
    """All models have the same resamples."""
    return next(own.resampled for own in held_out.outputs.values() if own.resampled)


def _sample(held_out: HeldOut, rows: Rows) -> tuple[Sample, Ints, Counts]:
    """The observations, their positions, and the counts of their clusters in each resample."""
    drawn, positions = _drawn(held_out), held_out.positions(rows)
    cluster = drawn.cluster[positions]
    sample = replace(held_out.sample(positions, rows), cluster=renumber(cluster))
    return sample, positions, drawn.counts[:, np.flatnonzero(np.bincount(cluster))]


def _evaluate(
    held_out: HeldOut, rows: Rows, models: Sequence[str], metrics: list[Metric], settings: Settings
) -> dict[Metric, Optimism]:
    refitted = [held_out.outputs[model].resampled for model in models]
    kept = refitted[0].evaluated if refitted[0] and len(models) == 1 else {}
    place = rows, held_out.tested.tobytes()
    new = [metric for metric in metrics if (place, metric) not in kept]
    # A paired metric is computed from the moves between its own risk categories.
    for some in [[metric] for metric in new] if models[1:] else [new] * bool(new):
        sample, positions, counts = _sample(held_out, rows)
        usual = [held_out.values(model, some[0].prediction_type, positions) for model in models]
        by_type = [own.by_type if own else None for own in refitted]
        scorer = _Scorer(sample, some, positions, usual, by_type)
        values = _values(scorer, counts, thread_count(len(positions), settings.jobs))
        is_part = len(held_out.tested) < np.count_nonzero(_drawn(held_out).cluster >= 0)
        sizes = 1.0 * (counts @ sample.sizes) if is_part else np.ones(len(counts))
        levels = chances(some, sample.scored(usual[0], sample.cluster), sample.group)
        for metric, own in values.items():
            factors: Floats | float = 1.0
            if metric.is_slope and any(refitted):
                factors = _slope_factors(held_out, models, metric, own, settings)
            with np.errstate(invalid="ignore"):
                out_of_bag = factors * own.out_of_bag - own.final_out_of_bag + own.apparent
            kept[place, metric] = Optimism(
                metric, own.apparent, factors * own.in_resample, factors * own.in_original,
                out_of_bag, sizes, levels[metric], not any(refitted), factors,
            )  # fmt: skip
    return {metric: kept[place, metric] for metric in metrics}


class _Values(NamedTuple):
    apparent: float
    in_resample: Floats
    in_original: Floats
    # In the observations that a resample lacks: of its own model, and of the final one.
    out_of_bag: Floats
    final_out_of_bag: Floats


def _slope_factors(
    held_out: HeldOut, models: Sequence[str], metric: Metric, own: _Values, settings: Settings
) -> Floats | float:
    """They give each resample's model the apparent slope of the final one.

    A model that tuning shrinks almost to a constant has a slope in the hundreds, and one such
    resample would decide the mean optimism. Under maximum likelihood every factor is 1.
    """
    everyone = np.flatnonzero(_drawn(held_out).cluster >= 0)
    if len(held_out.tested) < len(everyone):
        whole = replace(held_out, tested=everyone)
        rows = whole.select(metric, *models).rows
        return _evaluate(whole, rows, models, [metric], settings)[metric].factors
    with np.errstate(all="ignore"):
        factors = own.apparent / own.in_resample
    return np.where(np.isfinite(factors) & (factors > 0), factors, 1.0)


class _Scorer(NamedTuple):
    sample: Sample
    metrics: list[Metric]
    positions: Ints
    # For each model: the final one's predictions, and those of the resamples unless it is fixed.
    usual: list[Floats]
    refitted: list[Sequence[Mapping[PredictionType, Floats]] | None]

    def statistic(self, resample: int | None = None) -> Statistic | None:
        metric, scores = self.metrics[0], list(self.usual)
        for side, by_type in enumerate(self.refitted):
            if by_type is not None and resample is not None:
                if (own := by_type[resample].get(metric.prediction_type)) is None:
                    return None
                scores[side] = own if len(own) == len(self.positions) else own[self.positions]
        score = moves(scores[0], scores[1], metric.cuts) if metric.paired else scores[0]
        return self.sample.statistic(self.metrics, score, self.sample.cluster)


def _values(scorer: _Scorer, counts: Counts, jobs: int) -> dict[Metric, _Values]:
    metrics, final, ones = scorer.metrics, scorer.statistic(), np.ones_like(counts[0])

    def evaluate(statistic: Statistic | None, replicates: Sequence[Counts] | Counts) -> Floats:
        if statistic is None:
            return np.full((len(metrics), len(replicates)), np.nan)
        # A replicate without observations costs the kernels that fit a line nothing.
        lanes = empty_counts(len(ones))
        lanes.fill(0)
        lanes[:, : len(replicates)] = np.transpose(replicates)
        with np.errstate(all="ignore"):
            found = statistic(lanes)
        return np.array([found[metric.name][: len(replicates)] for metric in metrics])

    def of_final(replicates: Counts) -> Floats:
        firsts = range(0, len(replicates), LANES)
        return np.hstack([evaluate(final, replicates[k : k + LANES]) for k in firsts])

    def of_resample(k: int) -> Floats:
        return evaluate(scorer.statistic(k), [counts[k], ones, counts[k] == 0])

    apparent, left_out = evaluate(final, [ones]), of_final((counts == 0).view(np.uint8))
    if any(scorer.refitted):
        inside, original, outside = np.stack(
            thread_map(of_resample, range(len(counts)), jobs), 2
        ).swapaxes(0, 1)
    else:
        inside, original, outside = of_final(counts), apparent.repeat(len(counts), 1), left_out
    return {
        metric: _Values(float(apparent[k, 0]), inside[k], original[k], outside[k], left_out[k])
        for k, metric in enumerate(metrics)
    }


def _corrected(
    estimand: Estimand, result: Result, sides: list[Optimism], sample: Sample, settings: Settings
) -> tuple[Result, bool]:
    """Also whether out-of-bag predictions show that a bias of over one standard error remains."""
    field, link = _value_field(estimand), link_of(estimand.metric)
    link = link.of_difference() if estimand.reference else link
    apparent, total = result[field], np.count_nonzero(sides[0].sizes)
    undefined = total - min(int(side.defined.sum()) for side in sides)
    lost = counted(
        f"the model or the metric was undefined in {COUNT} of {COUNT} bootstrap resamples.",
        int(undefined),
        int(total),
    )
    nothing: Result = dict.fromkeys(("low", "high", "p", "test", "detectable"))
    known = {} if estimand.reference else {"apparent": apparent}
    if not all(side.is_estimable for side in sides):
        note = prefixed("The optimism could not be estimated, because ", lost)
        return nothing | known | {field: None, "note": note}, False
    signs = (1, -1)[: len(sides)]
    optimism = sum(sign * side.mean for sign, side in zip(signs, sides, strict=True))
    value = float(np.clip(apparent - optimism, link.lowest, link.highest))
    biases = [sign * side.residual_bias for sign, side in zip(signs, sides, strict=True)]
    ends = value - sum(max(b, 0) for b in biases), value - sum(min(b, 0) for b in biases)
    interval = _interval(result, apparent, ends, sides, sample, link, settings.level)
    notes = [
        result["note"],
        prefixed("Some resamples were left out: ", lost) if undefined else None,
    ]
    if is_biased := bool(interval.se and ends[1] - ends[0] > interval.se):
        notes.append(
            "Out-of-bag predictions show that the bootstrap underestimates the optimism here, so "
            "the confidence interval was extended to cover the bias that remains."
        )
    limits = {"low": interval.low, "high": interval.high}
    found = known | limits | {field: value, "note": join_notes(*notes)}
    if not estimand.reference:
        return found, is_biased
    found["detectable"] = detectable_difference(interval, settings.alpha)
    if estimand.in_family and interval.se:
        found |= {"p": _p_value(ends, interval, settings.level), "test": "bootstrap"}
    elif interval.low is None or optimism:
        found |= {"p": None, "test": None}
    return found, is_biased


def _interval(
    result: Result,
    apparent: float,
    ends: tuple[float, float],
    sides: list[Optimism],
    sample: Sample,
    link: Link,
    level: float,
) -> Interval:
    """Around both `ends`, and never narrower than the interval of the apparent value."""
    low, high = result.get("low"), result.get("high")
    # An apparent value at the end of its range has no interval of its own, and needs none.
    if low is None and (result.get("small", True) or link.lowest < apparent < link.highest):
        return Interval()
    usual = (0.0, 0.0) if low is None or high is None else (apparent - low, high - apparent)
    scaled = [s.draws * s.scaling(s.apparent - s.mean - s.residual_bias) for s in sides]
    draws = scaled[0] - scaled[1] if scaled[1:] else scaled[0]
    if (n := np.count_nonzero(~np.isnan(draws))) < 2:
        return Interval()
    se, df = bootstrap_spread(draws, sample)
    # The mean optimism has its own Monte Carlo error.
    se, df = se * sqrt(1 + 1 / n), min(df, float(n - 1))
    quantile = t_quantile((1 + level) / 2, df)
    doubts = [sign * side.doubt for sign, side in zip((1, -1), sides, strict=False)]
    limits = []
    for end, sign, least in zip(ends, (-1, 1), usual, strict=True):
        own = hypot(se, *(doubt for doubt in doubts if sign * doubt < 0))
        limits.append(_limit(link, end, sign * quantile * own, end + sign * least))
    return Interval(limits[0], limits[1], max(se, sum(usual) / 2 / quantile), df)


def _limit(link: Link, value: float, step: float, nearest: float) -> float:
    """A step on the scale of the link, which goes at most twice as far as a plain one."""
    further: Callable[..., float] = max if step > 0 else min
    limit = value + step
    if link.lowest < value < link.highest:
        with np.errstate(over="ignore"):
            skewed = float(link.back(link.forward(value) + step * link.slope(value)))
        limit = skewed if isfinite(skewed) and abs(skewed - value) < 2 * abs(step) else limit + step
    return float(np.clip(further(limit, nearest), link.lowest, link.highest))


def _p_value(ends: tuple[float, float], interval: Interval, level: float) -> float:
    """It agrees with the confidence limit on the side of 0."""
    if ends[0] <= 0 <= ends[1] or interval.low is None or interval.high is None:
        return 1.0
    nearest, limit = (ends[0], interval.low) if ends[0] > 0 else (ends[1], interval.high)
    se = abs(nearest - limit) / t_quantile((1 + level) / 2, interval.df)
    return two_sided_p(nearest, se or interval.se or 0.0, interval.df)
