"""How many pairs, rows or groups a comparison needs, and what a given number can detect."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri, owens_t

from evalspec.analyses.experiments.effects import figure
from evalspec.core.errors import error
from evalspec.core.prose import count
from evalspec.inference.differences import POWER
from evalspec.inference.support import RELIABLE_CLUSTERS
from evalspec.results.records import Comparison, Records

LARGEST_D = 10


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
    if _spare_power(d, 2, goal, paired) >= 0:
        return 2.0
    enough = 4 * (goal.standard_errors / d) ** 2 + 50
    return float(brentq(lambda n: _spare_power(d, n, goal, paired), 2, enough))


def d_for_size(n: int, goal: Goal, paired: bool = True) -> float | None:
    if _spare_power(LARGEST_D, n, goal, paired) < 0:
        return None
    return float(brentq(lambda d: _spare_power(d, n, goal, paired), 0, LARGEST_D))


def _spare_power(d: float, n: float, goal: Goal, paired: bool) -> float:
    from scipy.stats import nct, t  # slow to import

    df, shift = (n - 1, abs(d) * n**0.5) if paired else (2 * n - 2, abs(d) * (n / 2) ** 0.5)
    # Both are upper tails: far out, the lower tail of the noncentral t gives NaN.
    return float(nct.sf(t.isf(goal.alpha / 2, df), df, [shift, -shift]).sum()) - goal.power


def rows_for_auroc(
    auroc: float, difference: float, prevalence: float, correlation: float, goal: Goal
) -> float:
    """For scores that are normal within each class, with this correlation between two models."""
    if not 0.5 <= auroc + difference < 1:
        raise error("--auroc plus --difference must be at least 0.5 and under 1.")
    a, b = ndtri([auroc, auroc + difference])
    variance = _placements(a, a, 1) + _placements(b, b, 1) - 2 * _placements(a, b, correlation)
    return variance / (prevalence * (1 - prevalence)) * (goal.standard_errors / difference) ** 2


def gain_for_rows(
    auroc: float, rows: float, prevalence: float, correlation: float, goal: Goal
) -> float | None:
    """None if even a perfect model could be missed."""

    def spare(gain: float) -> float:
        return rows - rows_for_auroc(auroc, gain, prevalence, correlation, goal)

    largest = 1 - auroc - 1e-9
    return float(brentq(spare, 1e-12, largest)) if spare(largest) >= 0 else None


def _placements(a: float, b: float, correlation: float) -> float:
    """The covariance of a row's placements by two models: Φ₂(a, b; r/2) − Φ(a)Φ(b), after Owen."""
    a, b, r = max(a, 1e-9), max(b, 1e-9), correlation / 2
    tails = sum(owens_t(x, (y - r * x) / (x * np.sqrt(1 - r * r))) for x, y in ((a, b), (b, a)))
    return float((ndtr(a) + ndtr(b)) / 2 - tails - ndtr(a) * ndtr(b))


def sizes_from_pilot(records: Records, difference: float, goal: Goal) -> Iterator[str]:
    """A standard error falls with the root of the number of clusters."""
    for name, test, detectable in _pilot_tests(records, goal):
        factor = (detectable / difference) ** 2
        needed = count(ceil(test.n * factor), "row")
        if test.n_units < test.n:
            needed = f"{count(ceil(test.n_units * factor), 'cluster')} (about {needed})"
        yield f"{name}: {needed}, which is {factor:,.2f} times the pilot."


def differences_from_pilot(records: Records, rows: int, goal: Goal) -> Iterator[str]:
    for name, test, detectable in _pilot_tests(records, goal):
        size, n_units = count(rows, "row"), round(test.n_units * rows / test.n)
        if n_units < 2:
            raise error(f"{size} make under two clusters of the pilot's size. Give --n in rows.")
        if test.n_units < test.n:
            size += f" in about {count(n_units, 'cluster')} of the pilot's size"
        rough = f" This is approximate, with under {RELIABLE_CLUSTERS} clusters." * (
            n_units < RELIABLE_CLUSTERS
        )
        difference = figure(detectable * (test.n / rows) ** 0.5)
        yield f"{name}: a difference of {difference}, with {size}.{rough}"


def _pilot_tests(records: Records, goal: Goal) -> Iterator[tuple[str, Comparison, float]]:
    """Each with its name, and the difference that the pilot itself detects at this goal."""
    tests = [c for c in records.comparisons if c.in_family and c.detectable and not c.subgroup]
    if not tests:
        raise error("the pilot has no test with a standard error. Compare a model with a baseline.")
    scale = goal.standard_errors / Goal(records.family.alpha).standard_errors
    for test in tests:
        name = f"{test.task}, {test.split}, {test.metric}, {test.model} against {test.reference}"
        name += f", at the horizon {test.horizon:g}" if test.horizon else ""
        yield name, test, scale * (test.detectable or 0)
