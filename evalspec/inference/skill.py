"""Ranking skill above chance within strata, with its variance from one pass over the rows.

The leakage checks make many contrasts, so this uses influence values and no resampling.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalspec.arrays import Floats, Ints, Mask, has_value
from evalspec.compiled import kernel
from evalspec.inference.jackknife import spread_of
from evalspec.inference.method import t_quantile
from evalspec.inference.support import LEAST_UNITS

CONFIDENCE = 0.99


@dataclass(frozen=True)
class Skill:
    """auROC − 0.5, or Spearman's correlation. NaN where the rows cannot show it."""

    value: float
    # For each way to form units: what deleting each unit would take from the value.
    influence: Sequence[Floats]

    def __add__(self, other: "Skill") -> "Skill":
        pairs = zip(self.influence, other.influence, strict=True)
        return Skill(self.value + other.value, [a + b for a, b in pairs])

    def __mul__(self, factor: float) -> "Skill":
        return Skill(factor * self.value, [factor * part for part in self.influence])

    def __sub__(self, other: "Skill") -> "Skill":
        return self + other * -1

    @property
    def known(self) -> bool:
        return not np.isnan(self.value)

    @cached_property
    def lower(self) -> float:
        """The one-sided bound, by the units that make it lowest."""
        if not self.known:
            return np.nan
        parts = (part[part != 0] for part in self.influence)
        spreads = [spread_of(part - part.mean()) for part in parts if len(part) > 1]
        return self.value - max((t_quantile(CONFIDENCE, df) * se for se, df in spreads), default=0)


def mean_skill(parts: Sequence[Skill]) -> Skill:
    return sum(parts[1:], parts[0]) * (1 / len(parts))


class Ranking:
    """One model's scores, sorted once for all the questions asked of them."""

    def __init__(self, y: Floats, score: Floats, categorical: bool, units: Sequence[Ints]) -> None:
        self.scored = has_value(score)
        self._columns = (
            [_Sorted(y, score, categorical, units)]
            if score.ndim == 1
            else [_Sorted(1.0 * (y == k), score[:, int(k)], True, units) for k in np.unique(y)]
        )

    def skill(self, rows: Mask, strata: Ints | None = None) -> Skill:
        """With several classes, the mean of each against the rest."""
        parts = [column.skill(rows, strata) for column in self._columns]
        return mean_skill([part for part in parts if part.known] or parts)


class _Sorted:
    def __init__(self, y: Floats, score: Floats, binary: bool, units: Sequence[Ints]) -> None:
        known = np.flatnonzero(~np.isnan(score))
        self.order = np.argsort(score) if len(known) == len(y) else known[np.argsort(score[known])]
        self.y, self.score, self.binary = y[self.order], score[self.order], binary
        self.units = [(unit[self.order], int(unit.max()) + 1) for unit in units]

    def skill(self, rows: Mask, strata: Ints | None) -> Skill:
        kept = slice(None) if rows.all() else np.flatnonzero(rows[self.order])
        y, score = self.y[kept], self.score[kept]
        stratum = np.zeros(len(y), np.intp) if strata is None else strata[self.order[kept]]
        unknown = Skill(np.nan, [np.zeros(n) for _, n in self.units])
        if not len(y):
            return unknown
        value, influence, leverage = (_auroc if self.binary else _spearman)(y, score, stratum)
        by_units = []
        for unit, n in self.units:
            share = np.bincount(unit[kept], leverage, n)
            if np.isnan(value) or np.count_nonzero(share > 1e-12) < LEAST_UNITS:
                return unknown
            # Dividing by what is left makes this the jackknife's change, and not its tangent.
            by_units.append(np.bincount(unit[kept], influence, n) / np.maximum(1 - share, 0.1))
        return Skill(value, by_units)


@kernel
def _signed_sums(score: Floats, stratum: Ints, values: Floats) -> Floats:
    """Half the sum of `values` below each row in its stratum, less half of that above it."""
    found, running = np.empty(len(score)), np.zeros(stratum.max() + 1)
    first = 0
    while first < len(score):
        end = first + 1
        while end < len(score) and score[end] == score[first]:
            end += 1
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


@kernel
def _auroc(y: Floats, score: Floats, stratum: Ints) -> tuple[float, Floats, Floats]:
    """Strata weigh positives × negatives / size. Also gives each row's influence and leverage."""
    sizes, positives, wins = np.zeros((3, stratum.max() + 1))
    influence, leverage = _signed_sums(score, stratum, 1 - y), _signed_sums(score, stratum, y)
    for row in range(len(y)):
        influence[row] = influence[row] if y[row] else -leverage[row]
        sizes[stratum[row]] += 1
        positives[stratum[row]] += y[row]
        wins[stratum[row]] += y[row] * influence[row]
    inverse = 1 / np.maximum(sizes, 1)
    wins, weights = wins * inverse, positives * (sizes - positives) * inverse
    total = weights.sum()
    value = wins.sum() / total
    for row in range(len(y)):
        s = stratum[row]
        others = sizes[s] - positives[s] if y[row] else positives[s]
        leverage[row] = (others - weights[s]) * inverse[s] / total
        influence[row] = (influence[row] - wins[s]) * inverse[s] / total - value * leverage[row]
    return value, influence, leverage


def _spearman(y: Floats, score: Floats, stratum: Ints) -> tuple[float, Floats, Floats]:
    """The correlation of percentiles that are taken within strata."""
    sizes, order = np.bincount(stratum)[stratum], np.argsort(y)
    by_outcome = y[order], stratum[order]

    def along_score(values: Floats) -> Floats:
        return _signed_sums(score, stratum, values) / sizes

    def along_outcome(values: Floats) -> Floats:
        found = np.empty(len(y))
        found[order] = _signed_sums(*by_outcome, values[order])
        return found / sizes

    def derivative(products: Floats, through_ranks: Floats) -> Floats:
        return products - through_ranks - 2 * np.bincount(stratum, products)[stratum] / sizes

    a, b = along_score(np.ones(len(y))), along_outcome(np.ones(len(y)))
    aa, bb = float(np.sum(a * a)), float(np.sum(b * b))
    if bb == 0:
        return np.nan, b, b
    leverage = derivative(b * b, 2 * along_outcome(b)) / bb
    if aa == 0:
        return 0.0, a, leverage
    value = float(np.sum(a * b) / np.sqrt(aa * bb))
    influence = derivative(a * b, along_score(b) + along_outcome(a)) / np.sqrt(aa * bb)
    influence -= value / 2 * (derivative(a * a, 2 * along_score(a)) / aa + leverage)
    return value, influence, leverage
