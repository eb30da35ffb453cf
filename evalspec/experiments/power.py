"""How many pairs, rows or groups a comparison needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy.special import ndtr, ndtri, owens_t

from evalspec.errors import error
from evalspec.inference.differences import POWER
from evalspec.prose import count
from evalspec.results.records import Records


@dataclass(frozen=True)
class Goal:
    """For a two-sided test."""

    alpha: float = 0.05
    power: float = POWER

    @property
    def standard_errors(self) -> float:
        """How many of them the true difference must span."""
        return float(ndtri(1 - self.alpha / 2) + ndtri(self.power))


def size_for_d(d: float, goal: Goal, paired: bool = True) -> float:
    """Pairs, or the size of each of two samples, for a t test."""
    from scipy.optimize import brentq
    from statsmodels.stats.power import TTestIndPower, TTestPower  # slow to import

    test = TTestPower() if paired else TTestIndPower()

    def shortfall(n: float) -> float:
        # Far in the tail, the noncentral t gives NaN for a power of 1.
        return float(np.nan_to_num(test.power(abs(d), n, goal.alpha), nan=1)) - goal.power

    enough = 4 * (goal.standard_errors / d) ** 2 + 50
    return 2.0 if shortfall(2) >= 0 else float(brentq(shortfall, 2, enough))


def rows_for_auroc(
    auroc: float, difference: float, prevalence: float, correlation: float, goal: Goal
) -> float:
    """For scores that are normal within each class, with this correlation between two models."""
    if not 0.5 <= auroc + difference < 1:
        raise error("--auroc plus --difference must be at least 0.5 and under 1.")
    a, b = ndtri([auroc, auroc + difference])
    variance = _placements(a, a, 1) + _placements(b, b, 1) - 2 * _placements(a, b, correlation)
    return variance / (prevalence * (1 - prevalence)) * (goal.standard_errors / difference) ** 2


def _placements(a: float, b: float, correlation: float) -> float:
    """The covariance of a row's placements by two models: Φ₂(a, b; r/2) − Φ(a)Φ(b), after Owen."""
    a, b, r = max(a, 1e-9), max(b, 1e-9), correlation / 2
    tails = sum(owens_t(x, (y - r * x) / (x * np.sqrt(1 - r * r))) for x, y in ((a, b), (b, a)))
    return float((ndtr(a) + ndtr(b)) / 2 - tails - ndtr(a) * ndtr(b))


def sizes_from_pilot(records: Records, difference: float, goal: Goal) -> Iterator[str]:
    """A standard error falls with the root of the number of units."""
    tests = [c for c in records.comparisons if c.in_family and c.detectable and not c.subgroup]
    if not tests:
        raise error("the pilot has no test with a standard error. Compare a model with a baseline.")
    scale = goal.standard_errors / Goal(records.family.alpha).standard_errors
    for test in tests:
        factor = (scale * (test.detectable or 0) / difference) ** 2
        needed = count(ceil(test.n * factor), "row")
        if test.n_units < test.n:
            needed = f"{count(ceil(test.n_units * factor), 'unit')} (about {needed})"
        yield (
            f"{test.task}, {test.split}, {test.metric}, {test.model} against {test.reference}: "
            f"{needed}, which is {factor:,.2f} times the pilot."
        )
