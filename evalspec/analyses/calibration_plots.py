"""The parts of a calibration plot: groups of risk, a smooth curve and the distribution of risks.

They are stored, so no point, bar or end of a curve may describe only a few people.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from evalspec.analyses.follow_up_curves import limits, observed_band, widest
from evalspec.core import weights
from evalspec.core.arrays import Floats, Ints, members, renumber
from evalspec.core.sorting import bins_of
from evalspec.inference.calibration_curve import CalibrationCurve
from evalspec.inference.estimands import Scope
from evalspec.inference.incidence import calibration_band
from evalspec.inference.jackknife import Jackknife
from evalspec.inference.proportions import effective_sizes, wilson
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Sample, Settings
from evalspec.metrics.metric import Metric, PredictionType
from evalspec.metrics.miscalibration import risk_bins
from evalspec.metrics.registry import METRICS
from evalspec.outcomes import Binary, TimeToEvent
from evalspec.plan.small_cells import SmallCells
from evalspec.results.records import Curve, CurveKind, rounded

_DECILES = replace(METRICS["ece"], binning="mass")
_AXIS_LIMITS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)
# In fractions of the axis, with more points at the ends, where the log odds change fastest.
_GRID = np.concatenate([[0.002, 0.005, 0.01], np.arange(1, 50) / 50, [0.99, 0.995, 0.998]])
# Over a narrower range of risks, a curve would be mostly extrapolation.
_MIN_POINTS = 6
_HISTOGRAM_BINS = (50, 20, 10, 5)
# A histogram is made coarser until its bars hold this proportion of the observations.
_MIN_SHOWN = 0.95


def calibration_plots(
    held_out: HeldOut,
    metrics: Sequence[Metric],
    settings: Settings,
    scope: Scope,
    small: SmallCells,
) -> Iterator[Curve]:
    """With several classes, the risk is the probability of the most probable class."""
    if not any(metric.topic in ("calibration", "utility") for metric in metrics):
        return
    held_out = held_out.out_of_sample
    binning = next((m for m in metrics if "bins" in m.options and not scope.subgroup), _DECILES)
    for model, outputs in held_out.outputs.items():
        if "probability" not in outputs.by_type:
            continue
        rows = held_out.positions(held_out.select(binning, model).rows)
        if not len(rows) or small.is_small(rows):
            continue
        clusters = [own[rows] for own in held_out.clustering.columns]
        weight = weights.at(held_out.outcome.weight, rows)
        by_type: dict[PredictionType, tuple[CurveKind, CurveKind]] = {
            "probability": ("reliability", "calibration")
        }
        if (
            outputs.by_type.get("uncalibrated", final := outputs.by_type["probability"])
            is not final
        ):
            by_type["uncalibrated"] = "reliability_before", "calibration_before"
        for type_, (grouped, smooth) in by_type.items():
            y, p = held_out.y[rows], held_out.values(model, type_, rows)
            if p.ndim == 2:
                y, p = 1.0 * (p.argmax(axis=1) == y), p.max(axis=1)
            risks = _Risks(y, p, rows, clusters, settings, small, weight)
            if (follow_up := held_out.outcome.follow_up) is not None:
                risks = _CensoredRisks(**vars(risks), outcome=follow_up.take(rows))
                y = risks.outcome.as_scores()
            parts: dict[CurveKind, dict[str, Any]] = {
                grouped: risks.groups(binning),
                smooth: risks.curve(),
                "risk_distribution": risks.histogram() if type_ == "probability" else {},
            }
            risk = weights.mean(y, weight)
            for kind, points in parts.items():
                if points and parts[grouped]:
                    yield Curve(**vars(scope), model=model, kind=kind, chance=risk, **points)


@dataclass(frozen=True)
class _Risks:
    y: Floats
    p: Floats
    rows: Ints
    # The cluster of each observation, on each crossed axis.
    clusters: Sequence[Ints]
    settings: Settings
    small: SmallCells
    weight: Floats | None

    def groups(self, binning: Metric) -> dict[str, Any]:
        bins = self._bins(binning)
        sizes, totals = np.bincount(bins), np.bincount(bins, self.weight)
        observed, predicted = (
            np.bincount(bins, weights.times(v, self.weight)) / totals for v in (self.y, self.p)
        )
        effective = np.min(
            [effective_sizes(self.y, bins, own, self.weight) for own in self.clusters], axis=0
        )
        low, high = wilson(observed, effective, self.settings.level)
        points = {"x": predicted, "y": observed, "low": low, "high": high}
        return {key: rounded(values) for key, values in points.items()} | {"n": sizes.tolist()}

    def _bins(self, binning: Metric) -> Ints:
        return self.small.merged_bins(renumber(risk_bins(binning, self.p, self.weight)), self.rows)

    def curve(self) -> dict[str, Any]:
        """Risks of 0 and 1 have no log odds, so they count only in the groups and the histogram."""
        inside: Any = (self.p > 0) & (self.p < 1)
        inside = slice(None) if inside.all() else inside
        y, p, weight = self.y[inside], self.p[inside], weights.at(self.weight, inside)
        if self.small.is_small(self.rows[inside]):
            return {}
        if not (fitted := CalibrationCurve.fit(y, p, weight)):
            return {}
        if len(grid := self._grid()) < _MIN_POINTS:
            return {}
        samples = (Sample(Binary(y, weight=weight), renumber(own[inside])) for own in self.clusters)
        clusterings = [
            Jackknife(s, self.settings)
            for s in samples
            if s.n_clusters < len(y) or weight is not None
        ]
        observed, low, high = fitted.at(grid, self.settings.level, clusterings)
        band = {} if np.isnan(low).any() else {"low": rounded(low), "high": rounded(high)}
        return {"x": rounded(grid), "y": rounded(observed), "n": [len(y)]} | band

    def _grid(self) -> Floats:
        lowest, highest = self._range
        grid: Floats = _axis_limit(highest) * _GRID
        first, last = np.searchsorted(grid, lowest, "right") - 1, np.searchsorted(grid, highest)
        return grid[max(first, 0) : last + 1]

    def histogram(self) -> dict[str, Any]:
        """`x` holds the edges of the bins, and `y` their counts, with small counts set to 0.

        Weighted counts are scaled to the number of observations.
        """
        limit = _axis_limit(self._range[1])
        for n_bins in _HISTOGRAM_BINS:
            edges = np.array(rounded(np.linspace(0, limit, n_bins + 1)))
            # As in the groups, a bin holds its upper edge.
            bins = bins_of(edges[1:], self.p)
            counts = np.bincount(bins, minlength=n_bins)
            counts[np.flatnonzero(self.small.small_bins(bins, self.rows))] = 0
            counts = counts[:n_bins]
            if counts.sum() >= _MIN_SHOWN * len(self.p):
                break
        if (weight := weights.with_mean_one(self.weight)) is None:
            return {"x": rounded(edges), "y": counts.tolist()}
        totals = np.bincount(bins, weight, n_bins)[:n_bins]
        return {"x": rounded(edges), "y": rounded(totals * (counts > 0))}

    @cached_property
    def _range(self) -> tuple[float, float]:
        """Each end is reached by enough people, so neither is one person's risk."""
        return self._extreme(self.p), -self._extreme(-self.p)

    def _extreme(self, values: Floats) -> float:
        n = self.small.min_cell
        while self.small.is_small(self.rows[values <= (end := np.partition(values, n - 1)[n - 1])]):
            n = min(2 * n, len(values))
        return float(end)


@dataclass(frozen=True)
class _CensoredRisks(_Risks):
    """Risks by a horizon, beside estimates of the observed risk that allow for censoring."""

    outcome: TimeToEvent

    def groups(self, binning: Metric) -> dict[str, Any]:
        """A group whose follow-up ends before the horizon has no observed risk, and no point."""
        points, horizon = [], np.array([self.outcome.horizon])
        for some in members(self._bins(binning)):
            known, clusters = self.outcome.take(some), [own[some] for own in self.clusters]
            observed, low, high = np.ravel(observed_band(known, clusters, horizon, self.settings))
            if not np.isnan(observed):
                points.append(
                    (weights.mean(self.p[some], known.weight), observed, low, high, len(some))
                )
        if not points:
            return {}
        x, y, lows, highs, n = zip(*points, strict=True)
        return {
            "x": rounded(x),
            "y": rounded(y),
            "low": limits(lows),
            "high": limits(highs),
            "n": n,
        }

    def curve(self) -> dict[str, Any]:
        inside = (self.p > 0) & (self.p < 1)
        if self.small.is_small(self.rows[inside]) or len(grid := self._grid()) < _MIN_POINTS:
            return {}
        known = self.outcome.take(inside)
        samples = (Sample(known, renumber(own[inside])) for own in self.clusters)
        bands = [calibration_band(s, self.p[inside], grid, self.settings) for s in samples]
        if not (fitted := [band for band in bands if band is not None]):
            return {}
        observed, low, high = widest(fitted)
        band = {} if np.isnan(low).any() else {"low": rounded(low), "high": rounded(high)}
        return {"x": rounded(grid), "y": rounded(observed), "n": [len(known)]} | band


def _axis_limit(risk: float) -> float:
    return next(limit for limit in _AXIS_LIMITS if risk <= limit)
