"""Pointwise confidence bands for observed risks under censoring, from their pseudo-values."""

from collections.abc import Iterable

import numpy as np

from evalspec.core.arrays import Floats, effective_number
from evalspec.core.weights import or_ones
from evalspec.inference.jackknife import Jackknife
from evalspec.inference.method import t_quantile
from evalspec.inference.proportions import wilson
from evalspec.inference.sample import Sample, Settings
from evalspec.inference.support import MIN_CLUSTERS
from evalspec.metrics.miscalibration import smooth
from evalspec.outcomes.life_table import COMPETING, LifeTable

# The estimate, and its lower and upper limits.
Band = tuple[Floats, Floats, Floats]
# A smooth curve needs this many events, and as many non-events.
MIN_EVENTS = 10


def incidence_band(sample: Sample, times: Iterable[float], settings: Settings) -> Band:
    """The Kaplan-Meier or Aalen-Johansen risk by each time. NaN after follow-up has ended.

    The limits are Wilson's, for the effective sample size that the clustered variance implies.
    """
    outcome = sample.outcome.follow_up
    assert outcome is not None
    table, weight = LifeTable(outcome), or_ones(sample.weight, len(outcome))
    total, clusters = weight.sum(), np.bincount(sample.cluster, weight)
    # Dividing by what is left turns a cluster's influence into the change that its deletion makes.
    scale = np.sqrt(1 - 1 / sample.n_clusters) / np.maximum(total - clusters, 0.1 * total)
    upper, df = (1 + settings.level) / 2, max(sample.n_effective - 1, 1)
    shrinkage = (t_quantile(upper, np.inf) / t_quantile(upper, df)) ** 2
    found = []
    for time in times:
        risk = float(np.clip(table.risk(time), 0, 1))
        influence = weight * (table.pseudo_values(time) - risk)
        clustered = np.square(np.bincount(sample.cluster, influence) * scale).sum()
        variance = max(clustered, np.square(influence / total).sum())
        if 1e-12 < risk < 1 - 1e-12:
            size = risk * (1 - risk) / variance * shrinkage
        else:
            # With no spread to go by, each cluster with a known outcome counts as one observation.
            known = (outcome.time >= time) | (outcome.status == COMPETING) | (risk > 0.5)
            size = max(effective_number(np.bincount(sample.cluster, weight * known)), 1)
        found.append((risk, size))
    risks, sizes = np.reshape(found, (-1, 2)).T
    return risks, *wilson(risks, sizes, settings.level)


def calibration_band(sample: Sample, risk: Floats, grid: Floats, settings: Settings) -> Band | None:
    """The smoother behind the ICI. Its limits are NaN if there are too few clusters."""
    outcome = sample.outcome.follow_up
    assert outcome is not None
    values, weight = outcome.pseudo_values(), or_ones(sample.weight, len(risk))
    fewest = min(outcome.n_positive, int(outcome.controls.sum()))
    if fewest < MIN_EVENTS or np.isnan(values).any() or len(np.unique(risk)) < 3:
        return None
    jackknife, order = Jackknife(sample, settings), np.argsort(risk, kind="stable")
    fitted, influence = smooth(
        risk[order], values[order], weight[order], jackknife.block[order], grid
    )
    if not np.isfinite(fitted).all():
        return None
    half_width = np.full(len(grid), np.nan)
    if sample.n_clusters >= MIN_CLUSTERS:
        left = np.maximum(1 - np.bincount(jackknife.block, weight) / weight.sum(), 0.1)
        spreads, upper = map(jackknife.spread, influence / left), (1 + settings.level) / 2
        half_width = np.array([se * t_quantile(upper, df) for se, df in spreads])
    observed, low, high = np.clip([fitted, fitted - half_width, fitted + half_width], 0, 1)
    return observed, low, high
