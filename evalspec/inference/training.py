"""The variance that training adds to the sampling of test observations.

It has two sources. Fits with different seeds differ. And under cross-validation each fold's
observations train the models that score the other folds, so the folds' estimates are correlated.
docs/explanation/methods.md derives the term that bounds this covariance.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import isfinite, sqrt

import numpy as np
from scipy.special import expit, softmax

from evalspec.core.arrays import Floats, Ints, has_value, renumber
from evalspec.inference.jackknife import Jackknife
from evalspec.inference.links import Link
from evalspec.inference.method import ByModelAndMetric, Interval, Method, Replicates, satterthwaite
from evalspec.inference.pooling import added_variance, over_seeds
from evalspec.inference.sample import Sample, Settings
from evalspec.metrics.metric import Metric, PredictionType

# The bound on the covariance grows with the number of folds for an unstable learner, whereas the
# covariance itself does not. It is capped at this multiple of the sampling variance.
MAX_COVARIANCE = 2.0
# Likewise for the variation of the true value between training sets, in standard errors.
MAX_SHIFT = 1.5
# Its typical size in simulations of sensitivity, for models that cannot be refitted.
ASSUMED_SHIFT = 1.0
# In standard deviations of the score.
SMOOTHING = 0.2


def with_smoothed_classes(
    usual: Mapping[PredictionType, Floats],
    refit: Mapping[PredictionType, Floats],
    type_: PredictionType = "value",
) -> dict[PredictionType, Floats]:
    """A refit's outputs, in which predicted classes change by fractions.

    Which observations next to a threshold happen to cross it is noise that no other fold shares,
    and it would inflate the bound on the covariance. Only the expected change matters. The
    threshold applies to `type_`.
    """
    if not {"class", type_} <= usual.keys() & refit.keys():
        return dict(refit)
    predicted, before, after = usual["class"], usual[type_], refit[type_]
    finite = np.isfinite(before)
    if not finite.any() or not (width := SMOOTHING * before[finite].std()):
        return dict(refit)
    if before.ndim == 1:
        positive = predicted[has_value(predicted)].mean()
        if not 0 < positive < 1:
            return dict(refit)
        threshold = np.quantile(before[finite], 1 - positive)
        change = expit((after - threshold) / width) - expit((before - threshold) / width)
    else:
        change = softmax(after / width, axis=1) - softmax(before / width, axis=1)
    return {**refit, "class": predicted + change}


@dataclass(frozen=True)
class Versions:
    """The names of the scores behind one side of a result."""

    seeds: list[str]
    refit: str | None
    # How many folds train one another's models.
    n_folds: int = 1
    halved: bool = False

    @property
    def names(self) -> list[str]:
        return [*self.seeds, self.refit] if self.refit else self.seeds

    @property
    def refit_weight(self) -> float:
        """What the variance of the change in the refits is multiplied by."""
        if not self.halved:
            return self.n_folds - 1
        # Halving the training data changes a fit by as much as it varies between training sets.
        # That counts once for the fit's true performance, and again if folds train one another.
        return 1 if self.n_folds == 1 else 2

    def replicates(self, found: ByModelAndMetric, metric: Metric) -> Replicates:
        """The mean over the seeds, with what is needed to allow for training."""
        mean = over_seeds([found[seed, metric] for seed in self.seeds])
        if self.refit and self.refit_weight:
            with np.errstate(invalid="ignore"):
                changes = found[self.seeds[0], metric].draws - found[self.refit, metric].draws
            # A metric can be undefined for the refit alone, as a PPV is with no predicted positive.
            if np.isfinite(changes).sum() >= np.isfinite(mean.draws).sum():
                scaled = changes * sqrt(self.refit_weight)
                return replace(mean, refit_changes=scaled, halved=self.halved)
        if self.n_folds == 1:
            return mean
        return replace(mean, inflation=variance_inflation(self.n_folds))


def moves_with_training(metric: Metric) -> bool:
    """Whether a small change in a fit changes the metric's true value in proportion.

    A fit is near the optimum of accuracy, discrimination and loss. But it can trade sensitivity for
    specificity, shift all risks together, and decide which of two models gives the higher risk.
    """
    at_threshold = metric.prediction_type == "class" and metric.among != "rows"
    return (metric.paired or at_threshold or _in_the_large(metric)) and not metric.within


def _in_the_large(metric: Metric) -> bool:
    """Whether it measures the mean error of the predicted risks."""
    return isinstance(metric.best, float) and not metric.needs_variation


def fold_shifts(
    sample: Sample, fold: Ints, metric: Metric, usual: Floats, refit: Floats
) -> Floats | None:
    """The metric's change in the refits, without each fold in turn.

    Their spread shows how much the true value depends on the training set.
    """
    folds = Jackknife(replace(sample, cluster=renumber(fold)), Settings())
    if folds.n_draws < 2:
        return None
    found = folds.replicate({"usual": usual, "refit": refit}, [metric])
    with np.errstate(invalid="ignore"):
        shifts = found["usual", metric].draws - found["refit", metric].draws
    return shifts if np.isfinite(shifts).all() else None


def variance_inflation(n_folds: int) -> float:
    """Nadeau and Bengio's (2003) term, which stands in for the covariance without refits."""
    return n_folds / max(n_folds - 1, 1)


def with_training_variance(
    interval: Interval,
    method: Method,
    metric: Metric,
    replicates: Replicates,
    link: Link,
    sides: Sequence[Replicates],
    level: float,
) -> Interval:
    """`replicates` is an estimate, or the difference between two `sides`."""
    value, seeds = replicates.value, [side.by_seed for side in sides if side.by_seed is not None]
    trained = seeds or replicates.inflation or replicates.refit_changes is not None
    if not trained or not interval.se or not link.lowest < value < link.highest:
        return interval
    slope, sampling = link.slope(value), interval.se**2
    covariance = replicates.inflation * sampling
    if replicates.refit_changes is not None:
        covariance += (slope * method.spread(replicates.refit_changes)[0]) ** 2
    covariance = min(covariance, MAX_COVARIANCE * sampling) if isfinite(covariance) else sampling
    shift = min(slope * _shift_sd(method, replicates), MAX_SHIFT * interval.se)
    shift = max(shift, replicates.assumed_shift * interval.se)
    if _in_the_large(metric) and len(sides) == 1 and not replicates.halved:
        # Cross-validated risks follow the observed prevalence, so the shift cancels test error.
        shift = 0.0
    # Where the same observations train and test, the two errors may be fully correlated.
    shifted = shift**2 + (0 if replicates.halved else 2 * shift * sqrt(sampling + covariance))
    n_folds = 2 if replicates.fold_shifts is None else len(replicates.fold_shifts)
    variance, df = satterthwaite(
        [
            (sampling + covariance, interval.df),
            (shifted, max(n_folds - 1, 3)),
            *(added_variance(slope * values, "seed") for values in seeds),
        ]
    )
    return interval.rescaled(value, link, sqrt(variance), df, level)


def _shift_sd(method: Method, replicates: Replicates) -> float:
    """The standard deviation of the true value between training sets."""
    if replicates.fold_shifts is None or replicates.refit_changes is None:
        return 0.0
    k, noise = len(replicates.fold_shifts), method.spread(replicates.refit_changes)[0] ** 2
    if replicates.halved:
        # Each fold's own change is as large as its fit's deviation from the learner's mean.
        own = replicates.fold_shifts.sum() - (k - 1) * replicates.fold_shifts
        return sqrt(max(np.mean(own**2) - k * noise, 0.0))
    # The jackknife variance over folds, less half of what the sampling of test observations
    # explains. With so few folds, subtracting all of it would often leave nothing by chance.
    between = (k - 1) * replicates.fold_shifts.var() - noise / (k - 1) / 2
    return sqrt((k - 1) * (k - 2) * between) if between > 0 else 0.0
