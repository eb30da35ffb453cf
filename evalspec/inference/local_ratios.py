"""Thresholds of evidence from local likelihood ratios (Pejaver et al. 2022).

The published method resamples variants. This resamples their clusters, which are usually genes.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np

from evalspec.core.arrays import Floats, Ints, Mask
from evalspec.core.weights import or_ones
from evalspec.inference.bootstrap import draws
from evalspec.inference.sample import Sample, Settings
from evalspec.metrics.counts import LANES, Counts, all_ones, binned

MIN_WINDOW = 100
MAX_CANDIDATES = 2000
# The strengths that the guidelines name, in points.
DERIVED_POINTS = (1, 2, 4, 8)
# Likely pathogenic, which takes six points, means a posterior of 0.900 to three decimals.
_LIKELY_PATHOGENIC = 0.8995


def required_ratio(points: int, prior: float) -> float:
    """The likelihood ratio of so many points (Tavtigian et al. 2018). Eight are very strong."""
    six_points = _LIKELY_PATHOGENIC / (1 - _LIKELY_PATHOGENIC) * (1 - prior) / prior
    return float(ceil(six_points ** (8 / 6)) ** (points / 8))


@dataclass(frozen=True)
class LocalRatios:
    """At each candidate threshold, from the lowest up."""

    scores: Floats
    # In the data, and with a column for each resample.
    ratio: Floats
    resampled: Floats
    # For the scores at or below it, and at or above it: their ratio if one more observation, of
    # the contrary class, were among them.
    cautious: tuple[Floats, Floats]

    def thresholds(self, prior: float, level: float) -> dict[int, tuple[float, float]]:
        """By points: the one-sided confidence bound of the threshold, and its point estimate."""
        found = {}
        for sign in (-1, 1):
            # From the most extreme score inwards.
            inwards, stronger = slice(None, None, -sign), 0
            for points in (sign * size for size in reversed(DERIVED_POINTS)):
                needed = sign * required_ratio(points, prior)
                point = int(_leading(sign * self.ratio[inwards] >= needed))
                each = _leading(sign * self.resampled[inwards] >= needed)
                bound = min(point, int(np.quantile(each, 1 - level, method="lower")))
                # No resample can hold a contrary observation if the data have none.
                if (
                    bound > stronger
                    and sign * self.cautious[sign > 0][inwards][bound - 1] >= needed
                ):
                    own = self.scores[inwards]
                    found[points], stronger = (float(own[bound - 1]), float(own[point - 1])), bound
        return found

    def bounds(self, level: float) -> Floats:
        """The one-sided lower and upper bounds of the ratio. An empty window widens both."""
        empty = np.isnan(self.resampled)
        sides = ((0.0, 1 - level, "lower"), (np.inf, level, "higher"))
        return np.array(
            [
                np.quantile(np.where(empty, worst, self.resampled), q, axis=1, method=method)  # type: ignore[call-overload]
                for worst, q, method in sides
            ]
        )


def _leading(met: Mask) -> Ints:
    """How many candidates pass before the first that fails."""
    return np.asarray(np.logical_and.accumulate(met, axis=0).sum(axis=0))


def local_ratios(sample: Sample, score: Floats, settings: Settings) -> LocalRatios:
    """The sample must hold both classes. Windows are chosen once, and are kept in each resample."""
    ordered = np.sort(score)
    candidates = np.unique(ordered)
    if len(candidates) > MAX_CANDIDATES:
        candidates = np.unique(ordered[np.linspace(0, len(score) - 1, MAX_CANDIDATES).astype(int)])
    start, end = _windows(ordered, candidates)
    # The observations between two edges of windows always count together.
    edges = np.unique(np.concatenate([[0, len(score)], start, end]))
    cell = np.searchsorted(edges, np.searchsorted(ordered, score), side="right")
    start, end = np.searchsorted(edges, start), np.searchsorted(edges, end)
    sums = binned(
        sample.cluster, 2 * cell + sample.y.astype(np.intp), 2 * len(edges), sample.weight
    )

    def ratios(counts: Counts) -> Floats:
        through = np.cumsum(sums(counts).reshape(len(edges), 2, LANES), axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):
            proportions = (through[end] - through[start]) / through[-1]
            found: Floats = proportions[:, 1] / proportions[:, 0]
        return found

    resamples = draws(sample.cluster, settings)
    return LocalRatios(
        candidates,
        ratios(all_ones(sample.n_clusters))[:, 0],
        np.hstack([*map(ratios, resamples.batches())])[:, : resamples.total],
        (_cautious(sample, -score, -candidates, 0) ** -1, _cautious(sample, score, candidates, 1)),
    )


def _windows(ordered: Floats, centres: Floats) -> tuple[Ints, Ints]:
    """The narrowest around each centre that holds enough scores, as positions among them.

    One that extends beyond the range of the scores needs fewer, in proportion.
    """
    # Infinite scores are held as huge numbers, which must not set the range.
    finite = ordered[np.abs(ordered) < 1e100]
    lowest, highest = (finite[0], finite[-1]) if len(finite) else (0.0, 0.0)
    ordered, centres = ordered.clip(lowest, highest), centres.clip(lowest, highest)
    least = max(MIN_WINDOW, 2 * len(ordered) / MAX_CANDIDATES)

    def window(half: Floats) -> tuple[Ints, Ints]:
        # With decimal scores, rounding must not decide which of two equally distant ones is in.
        half = half * (1 + 1e-9)
        return ordered.searchsorted(centres - half), ordered.searchsorted(centres + half, "right")

    narrow, wide = np.zeros(len(centres)), np.full(len(centres), (highest - lowest) or 1.0)
    for _ in range(60):
        half = (narrow + wide) / 2
        start, end = window(half)
        inside = np.minimum(half, highest - centres) + np.minimum(half, centres - lowest)
        enough = end - start >= least * np.maximum(inside / (2 * half), 0.5)
        narrow, wide = np.where(enough, narrow, half), np.where(enough, half, wide)
    return window(wide)


def _cautious(sample: Sample, score: Floats, candidates: Floats, favoured: int) -> Floats:
    weight, proportions = or_ones(sample.weight, len(score)), []
    for contrary in (False, True):
        rows = (sample.y == favoured) != contrary
        order = np.argsort(-score[rows])
        through = np.append(0, np.cumsum(weight[rows][order])) / weight[rows].sum()
        beyond = through[np.searchsorted(-score[rows][order], -candidates, side="right")]
        proportions.append(beyond + contrary / np.count_nonzero(rows))
    ratios: Floats = proportions[0] / proportions[1]
    return np.maximum(ratios, 1e-300)
