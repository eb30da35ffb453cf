"""The effect of one standard deviation of a score, with covariates held fixed."""

import numpy as np

from evalspec.axes.clustering import Clustering
from evalspec.core.arrays import Floats, Ints
from evalspec.core.weights import or_ones
from evalspec.inference.intervals import Side, estimate_interval
from evalspec.inference.method import Interval, Replicates
from evalspec.inference.multiway import Multiway, cluster_jackknife
from evalspec.inference.sample import Sample, Settings
from evalspec.inference.support import find_support
from evalspec.metrics.logistic import STEEPEST
from evalspec.metrics.metric import Metric

# The least proportion of the score's variance that the covariates must leave unexplained.
OWN_VARIANCE = 1e-8
# Of the information about the score, after a cluster is deleted.
MIN_REMAINING = 0.1


def effect_per_sd(
    sample: Sample,
    clustering: Clustering,
    metric: Metric,
    design: Floats,
    fitted: Floats,
    settings: Settings,
    influence: Floats | None = None,
) -> tuple[float | None, Interval]:
    """The score is the design's first column. Each deletion takes one Newton step from the fit.

    For a Cox model, that step is the deleted rows' `influence` on the score's coefficient, divided
    by the proportion of the information that remains, most of which lies in the events.
    """
    score, (mean, weight) = design[:, 0], sample.outcome.glm_moments(design @ fitted)
    left = score - design[:, 1:] @ np.linalg.lstsq(design[:, 1:], score)[0]
    # A ratio has no finite estimate under separation.
    if left.var() < OWN_VARIANCE or (metric.link == "log" and abs(fitted[0]) > STEEPEST):
        return None, Interval(
            note="The effect is undefined, because the score is collinear with the covariates or "
            "predicts the outcome perfectly."
        )
    each = or_ones(sample.weight, len(score))
    weighted, residual = design * (each * weight)[:, None], each * (sample.y - mean)
    information, pull = weighted.T @ design, design.T @ residual
    powers = each * np.array([np.ones(len(score)), score, np.square(score)])
    moments = powers.sum(axis=1)
    leverage = each * np.square(left) * sample.outcome.informative_rows()

    def step(without: Ints) -> float:
        if influence is not None:
            remaining = 1 - leverage[without].sum() / leverage.sum()
            return -float(influence[without].sum() / max(remaining, MIN_REMAINING))
        part = design[without]
        inverse = np.linalg.pinv(information - weighted[without].T @ part, 1e-11, hermitian=True)
        return float(inverse[0] @ (pull - part.T @ residual[without]))

    def effect(without: Ints) -> float:
        slope = fitted[0] + step(without)
        n, total, squares = moments - powers[:, without].sum(axis=1)
        per_sd = float(slope * np.sqrt(max(squares - total**2 / n, 0) / max(n - 1, 1)))
        return sample.outcome.effect_size(per_sd)

    value, support = effect(np.arange(0)), find_support(sample, metric, score)
    if support.why_no_interval:
        return value, Interval(note=support.why_no_interval)
    jackknife = cluster_jackknife(sample, clustering, settings)
    parts = jackknife.parts if isinstance(jackknife, Multiway) else [jackknife]
    draws = np.array([effect(rows) for part in parts for rows in part.deleted_rows()])
    side = Side(score, Replicates(value, draws), support)
    return value, estimate_interval(jackknife, metric, side, settings.level)
