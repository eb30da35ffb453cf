"""Discrimination above chance within strata, with its variance from one pass over the rows.

The leakage checks make many contrasts, so this uses influence values and no resampling.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import hypot, sqrt
from typing import Any

import numpy as np

from evalspec.core import weights
from evalspec.core.arrays import Floats, Ints, Mask, distinct, effective_number, has_value
from evalspec.core.sorting import column, ranks
from evalspec.inference.jackknife import spread_of
from evalspec.inference.method import satterthwaite, t_quantile
from evalspec.inference.rank_influence import auroc, spearman, sums_by
from evalspec.inference.support import MIN_CLUSTERS
from evalspec.metrics import METRICS
from evalspec.outcomes import Outcome

ALPHA = 0.01
# With fewer rows, or fewer of either class, a metric is not quoted and nothing is concluded.
MIN_ROWS, MIN_EVENTS = 20, 10


@dataclass(frozen=True)
class Discrimination:
    """auROC − 0.5, or Spearman's correlation. NaN where the rows cannot show it."""

    value: float
    # For each way to form clusters: what deleting each cluster would take from the value.
    influence: Sequence[Floats]
    # The rows, events and clusters that contribute. A sum keeps those of its larger term.
    n: int = 0
    events: int | None = None
    n_clusters: int = 0
    # What the variance is multiplied by, for the dependence between the fits of cross-validation.
    inflation: float = 1.0
    # The error rate of the one-sided bound.
    alpha: float = ALPHA
    # The confidence limits of the metric, where the main analysis has estimated the same quantity.
    limits: tuple[float, float] | None = None
    # The effective number of rows, or of rows of the rarer class.
    fewest: float = 0.0

    def __add__(self, other: "Discrimination") -> "Discrimination":
        pairs = zip(self.influence, other.influence, strict=True)
        larger = self if self.n >= other.n else other
        return replace(
            larger,
            value=self.value + other.value,
            influence=[a + b for a, b in pairs],
            inflation=max(self.inflation, other.inflation),
            limits=None,
        )

    def __mul__(self, factor: float) -> "Discrimination":
        influence = [factor * part for part in self.influence]
        return replace(self, value=factor * self.value, influence=influence, limits=None)

    def __sub__(self, other: "Discrimination") -> "Discrimination":
        return self + other * -1

    @property
    def known(self) -> bool:
        return not np.isnan(self.value)

    @cached_property
    def lower(self) -> float:
        """The one-sided bound, given the fitted models. Crossed axes add their variances."""
        if not self.known:
            return np.nan
        return self.value - hypot(*(_half_width(part, self.alpha) for part in self._deviations()))

    @property
    def spread(self) -> tuple[float, float]:
        """The standard error, and its degrees of freedom."""
        terms = [(se**2, df) for se, df in map(spread_of, self._deviations()) if se]
        if not terms:
            return 0.0, 1.0
        return sqrt(self.inflation * sum(term for term, _ in terms)), satterthwaite(terms)[1]

    def _deviations(self) -> list[Floats]:
        parts = (part[part != 0] for part in self.influence)
        return [part - part.mean() for part in parts if len(part) > 1]


def _half_width(deviations: Floats, alpha: float) -> float:
    """A t bound, lowered by Hall's correction where a few clusters pull the value down."""
    se, df = spread_of(deviations)
    if not se:
        return 0.0
    # Few clusters seldom include the rare one that would show how heavy the tail is.
    t = t_quantile(1 - alpha, min(df, (len(deviations) + 1) / 3))
    skew = float(np.sum(deviations**2 * deviations)) / se**3
    return se * (t + max(-skew, 0) * (2 * t**2 + 1) / 6)


def mean_discrimination(parts: Sequence[Discrimination]) -> Discrimination:
    return sum(parts[1:], parts[0]) * (1 / len(parts))


class Ranking:
    """One model's scores, sorted once for all the questions asked of them."""

    def __init__(self, outcome: Outcome, score: Floats, clusterings: Sequence[Ints]) -> None:
        self.scored = has_value(score)
        self._columns = [
            _Sorted(own, score if score.ndim == 1 else column(score, k), clusterings)
            for k, own in enumerate(outcome.per_score()[: score[0].size])
        ]

    def measure(
        self, rows: Mask, groups: Ints | None = None, fold: Ints | None = None
    ) -> Discrimination:
        """Within groups and folds. With several classes, the mean of each against the rest."""
        if groups is not None and groups.min(initial=0) < 0:
            # The observations in no group form one of their own.
            groups = groups + 1
        if fold is not None and groups is not None:
            groups = distinct(groups * (fold.max() + 1) + fold)[1]
        strata = fold if groups is None else groups
        parts = [own.measure(rows, strata, fold) for own in self._columns]
        mean = mean_discrimination([part for part in parts if part.known] or parts)
        return replace(mean, events=None) if parts[1:] else mean


class _Sorted:
    def __init__(self, outcome: Outcome, score: Floats, clusterings: Sequence[Ints]) -> None:
        y, self.by_auroc = outcome.y, METRICS[outcome.ranking_metric].concordance
        self.order, self.run = ranks(score)
        # Classes are needed in the order of the scores. Of other outcomes, only the ranks are.
        self.y: Any = y.astype(np.int8).take(self.order) if self.by_auroc else y
        self.weight = weights.at(outcome.weight, self.order)
        self.follow_up = outcome.follow_up
        # Narrow codes are gathered in half the time.
        self.clusterings = [
            (cluster.astype(np.int32).take(self.order), int(cluster.max()) + 1)
            for cluster in clusterings
        ]

    def measure(self, rows: Mask, strata: Ints | None, fold: Ints | None) -> Discrimination:
        kept = slice(None) if rows.all() else np.flatnonzero(rows.take(self.order))
        weight = weights.at(self.weight, kept)
        if self.follow_up is not None:
            # The time-dependent AUC. Holding its weights fixed barely changes its variance.
            censoring = self.follow_up.take(self.order[kept]).censoring_weights()
            kept = np.arange(len(self.order))[kept][censoring > 0]
            weight = weights.times(censoring, weight)[censoring > 0]
        order, run = self.order[kept], self.run[kept]

        def own(codes: Ints | None) -> Ints | None:
            return None if codes is None else codes.astype(np.int32).take(order)

        unknown = Discrimination(np.nan, [np.zeros(n) for _, n in self.clusterings])
        if not len(order):
            return unknown
        if self.by_auroc:
            value, influence, leverage = auroc(y := self.y[kept], run, own(strata), weight)
        else:
            by_outcome = ranks(self.y).among(order, len(self.y))
            value, influence, leverage = spearman(by_outcome, run, own(fold), own(strata), weight)
        informative = leverage > 0
        size = int(np.count_nonzero(informative))
        events = int(np.count_nonzero(informative & (y > 0))) if self.by_auroc else None
        if size < MIN_ROWS or (events is not None and min(events, size - events) < MIN_EVENTS):
            return unknown
        fewest = float(size if events is None else min(events, size - events))
        if weight is not None:
            kinds = [informative] if events is None else [informative & (y == k) for k in (0, 1)]
            fewest = min(effective_number(weight[rows]) for rows in kinds)
            if fewest < (MIN_ROWS if events is None else MIN_EVENTS) - 0.5:
                return unknown
        by_cluster, counts = [], []
        for cluster, n in self.clusterings:
            proportion, change = (
                sums_by(cluster[kept], n, values, None) for values in (leverage, influence)
            )
            counts.append(int(np.count_nonzero(proportion > 1e-12)))
            if np.isnan(value) or counts[-1] < MIN_CLUSTERS:
                return unknown
            # Dividing by what is left makes this the jackknife's change, and not its tangent.
            by_cluster.append(change / np.maximum(1 - proportion, 0.1))
        return Discrimination(value, by_cluster, size, events, min(counts), fewest=fewest)
