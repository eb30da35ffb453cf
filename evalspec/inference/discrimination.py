"""Discrimination above chance within strata, with its variance from one pass over the rows.

The leakage checks make many contrasts, so this uses influence values and no resampling.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import hypot, sqrt
from typing import Any

import numpy as np

from evalspec.core import weights
from evalspec.core.arrays import Floats, Ints, Mask, distinct, effective_number, has_value
from evalspec.core.compiled import inlined, kernel
from evalspec.core.sorting import ordered
from evalspec.inference.jackknife import spread_of
from evalspec.inference.method import satterthwaite, t_quantile
from evalspec.inference.support import MIN_CLUSTERS
from evalspec.metrics import METRICS
from evalspec.metrics.incidence import censoring_weights
from evalspec.outcomes import Outcome

ALPHA = 0.01
# With fewer rows, or fewer of either class, a metric is not quoted and nothing is concluded.
MIN_ROWS, MIN_EVENTS = 20, 10
_ROUNDING = 1e-16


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
        columns = zip(outcome.per_score(), score.reshape(len(score), -1).T, strict=False)
        self._columns = [_Sorted(own, column, clusterings) for own, column in columns]

    def measure(
        self, rows: Mask, groups: Ints | None = None, fold: Ints | None = None
    ) -> Discrimination:
        """Within groups and folds. With several classes, the mean of each against the rest."""
        if fold is not None and groups is not None:
            groups = distinct((groups + 1) * (fold.max() + 1) + fold)[1]
        strata = fold if groups is None else groups
        parts = [column.measure(rows, strata, fold) for column in self._columns]
        mean = mean_discrimination([part for part in parts if part.known] or parts)
        return replace(mean, events=None) if parts[1:] else mean


class _Sorted:
    def __init__(self, outcome: Outcome, score: Floats, clusterings: Sequence[Ints]) -> None:
        y, self.by_auroc = outcome.y, METRICS[outcome.ranking_metric].concordance
        known = ~np.isnan(score)
        order, self.score = ordered(score if known.all() else score[known])
        self.order = order if known.all() else np.flatnonzero(known)[order]
        self.y = (y.astype(np.int8) if self.by_auroc else y)[self.order]
        self.weight = weights.at(outcome.weight, self.order)
        self.follow_up = outcome.follow_up
        # Narrow codes are gathered in half the time.
        self.clusterings = [
            (cluster.astype(np.int32)[self.order], int(cluster.max()) + 1)
            for cluster in clusterings
        ]

    def measure(self, rows: Mask, strata: Ints | None, fold: Ints | None) -> Discrimination:
        kept = slice(None) if rows.all() else np.flatnonzero(rows[self.order])
        weight = weights.at(self.weight, kept)
        if self.follow_up is not None:
            # The time-dependent AUC. Holding its weights fixed barely changes its variance.
            censoring = censoring_weights(self.follow_up.take(self.order[kept]))
            kept = np.arange(len(self.y))[kept][censoring > 0]
            weight = weights.times(censoring, weight)[censoring > 0]
        y, score = self.y[kept], self.score[kept]

        def own(codes: Ints | None) -> Ints:
            if codes is None:
                return np.zeros(len(y), np.int32)
            return codes.astype(np.int32)[self.order[kept]]

        unknown = Discrimination(np.nan, [np.zeros(n) for _, n in self.clusterings])
        if not len(y):
            return unknown
        value, influence, leverage = (
            _auroc(y, score, own(strata), weight)
            if self.by_auroc
            else _spearman(y, score, own(fold), own(strata), weight)
        )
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
            proportion, change = _by_cluster(cluster[kept], n, leverage, influence)
            counts.append(int(np.count_nonzero(proportion > 1e-12)))
            if np.isnan(value) or counts[-1] < MIN_CLUSTERS:
                return unknown
            # Dividing by what is left makes this the jackknife's change, and not its tangent.
            by_cluster.append(change / np.maximum(1 - proportion, 0.1))
        return Discrimination(value, by_cluster, size, events, min(counts), fewest=fewest)


@kernel
def _by_cluster(
    cluster: Ints, n_clusters: int, first: Floats, second: Floats
) -> tuple[Floats, Floats]:
    """Two bincounts in one pass, which unlike NumPy's lets other threads run."""
    sums = np.zeros((n_clusters, 2))
    for row in range(len(cluster)):
        sums[cluster[row], 0] += first[row]
        sums[cluster[row], 1] += second[row]
    return sums[:, 0], sums[:, 1]


@inlined
def _end_of_ties(score: Floats, first: int) -> int:
    end = first + 1
    while end < len(score) and score[end] == score[first]:
        end += 1
    return end


@kernel
def _signed_sums(score: Floats, stratum: Ints, values: Floats) -> Floats:
    """Half the sum of `values` below each row in its stratum, less half of that above it."""
    found, running = np.empty(len(score)), np.zeros(stratum.max() + 1)
    first = 0
    while first < len(score):
        end = _end_of_ties(score, first)
        for row in range(first, end):
            found[row] = running[stratum[row]]
        for row in range(first, end):
            running[stratum[row]] += values[row]
        for row in range(first, end):
            found[row] += running[stratum[row]]
        first = end
    for row in range(len(score)):
        found[row] = (found[row] - running[stratum[row]]) / 2
    return found


def _auroc(
    y: Any, score: Floats, stratum: Ints, weight: Floats | None
) -> tuple[float, Floats, Floats]:
    """Strata weigh positives × negatives / size. Also gives each row's influence and leverage."""
    # Only the loops over rows are compiled, since array expressions take seconds to compile.
    counts, wins = np.zeros((n_strata := stratum.max() + 1, 2)), np.zeros(n_strata)
    influence, leverage = np.empty(len(y)), np.empty(len(y))
    _count_wins(y, score, stratum, weight, counts, wins, influence)
    inverse = 1 / np.maximum(counts[:, 0] + counts[:, 1], 1)
    wins, pairs = wins * inverse, counts[:, 0] * counts[:, 1] * inverse
    with np.errstate(divide="ignore", invalid="ignore"):
        value, scale = float(wins.sum() / pairs.sum()), inverse / pairs.sum()
        by_class = (counts[:, ::-1] - pairs[:, None]) * scale[:, None]
    _centre(y, stratum, wins, scale, by_class, value, influence, leverage)
    return value, weights.times(influence, weight), weights.times(leverage, weight)


@kernel
def _count_wins(
    y: Any,
    score: Floats,
    stratum: Ints,
    weight: Floats | None,
    counts: Floats,
    wins: Floats,
    own: Floats,
) -> None:
    """Fill each stratum's `counts` by class, and the `wins` beyond chance of it and of each row."""
    first = 0
    while first < len(y):
        end = _end_of_ties(score, first)
        for row in range(first, end):
            own[row] = counts[stratum[row], 1 - y[row]]
        for row in range(first, end):
            counts[stratum[row], y[row]] += 1.0 if weight is None else weight[row]
        for row in range(first, end):
            own[row] += counts[stratum[row], 1 - y[row]]
        first = end
    for row in range(len(y)):
        own[row] = (own[row] - counts[stratum[row], 1 - y[row]]) * (y[row] - 0.5)
        wins[stratum[row]] += y[row] * own[row] * (1.0 if weight is None else weight[row])


@kernel
def _centre(
    y: Any,
    stratum: Ints,
    wins: Floats,
    scale: Floats,
    by_class: Floats,
    value: float,
    influence: Floats,
    leverage: Floats,
) -> None:
    """Turn each row's wins into its influence, and fill its leverage."""
    for row in range(len(y)):
        s = stratum[row]
        leverage[row] = by_class[s, y[row]]
        influence[row] = (influence[row] - wins[s]) * scale[s] - value * leverage[row]


def _totals(codes: Ints, values: Floats | None) -> Any:
    """For each row, the sum or count over those with its code. One number if all codes are 0."""
    if codes.any():
        return np.bincount(codes, values)[codes]
    return len(codes) if values is None else values.sum()


def _spearman(
    y: Any, score: Floats, fold: Ints, group: Ints, weight: Floats | None
) -> tuple[float, Floats, Floats]:
    """The partial correlation: ranks are taken in whole folds, and centred within groups.

    To rank within groups would lower it in small ones, even if they meant nothing.
    """
    sizes, (order, ascending) = _totals(fold, weight), ordered(y)
    by_outcome, held = (ascending, fold[order] if fold.any() else fold), _totals(group, weight)
    weighted, each = partial(weights.times, weight=weight), 1.0 if weight is None else weight

    def along_score(values: Floats) -> Floats:
        found = _signed_sums(score, fold, weighted(values))
        found /= sizes
        return found

    def along_outcome(values: Floats) -> Floats:
        found = np.empty(len(y))
        found[order] = _signed_sums(*by_outcome, weighted(values)[order])
        found /= sizes
        return found

    ranks = along_score(np.ones(len(y))), along_outcome(np.ones(len(y)))
    a, b = (side - _totals(group, weighted(side)) / held for side in ranks)
    aa, bb = float(np.sum(weighted(a * a))), float(np.sum(weighted(b * b)))
    if bb < _ROUNDING:
        return np.nan, b, b
    leverage = np.full(len(y), (_totals(group, b * b) > _ROUNDING) * each * (1 - each / held))
    leverage /= leverage.sum()
    if aa < _ROUNDING:
        return 0.0, 0 * a, leverage
    value = float(np.sum(weighted(a * b)) / np.sqrt(aa * bb))
    # The derivatives of the value with respect to each row's two ranks.
    by_a, by_b = b / np.sqrt(aa * bb) - value / aa * a, a / np.sqrt(aa * bb) - value / bb * b
    direct = (a * by_a + b * by_b) / 2
    through_ranks = along_score(by_a) + along_outcome(by_b)
    through_sizes = 2 * _totals(fold, weighted(direct)) / sizes
    return value, weighted(direct - through_ranks - through_sizes), leverage
