"""DeLong's variance of the auROC, which takes rows to be independent."""

from collections.abc import Mapping, Sequence

import numpy as np

from evalspec.core.arrays import Floats, percentiles
from evalspec.inference.links import Link
from evalspec.inference.method import (
    ByModelAndMetric,
    Interval,
    Replicates,
    Resamples,
    resample,
    t_interval,
)
from evalspec.inference.sample import Sample, Settings
from evalspec.metrics.counts import all_ones
from evalspec.metrics.folds import fold_rows
from evalspec.metrics.metric import Metric


class DeLong:
    """Its draws are one term a row, whose squares sum to the variance."""

    def __init__(self, sample: Sample, settings: Settings) -> None:
        self.sample, self.settings, self.n_draws = sample, settings, len(sample.y)

    def spread(self, draws: Floats) -> tuple[float, float]:
        return float(np.sqrt(np.square(draws).sum())), np.inf

    def replicate(
        self, scores: Mapping[str, Floats], metrics: Sequence[Metric]
    ) -> ByModelAndMetric:
        none = Resamples(np.zeros(len(self.sample.y), np.intp), 1, 0, all_ones)
        values = resample(self.sample, scores, metrics, none, self.settings.jobs)
        return {
            (model, metric): Replicates(found.value, self._terms(scores[model]))
            for (model, metric), found in values.items()
        }

    def interval(self, replicates: Replicates, link: Link, metric: Metric) -> Interval:
        se, _ = self.spread(replicates.draws)
        if np.isnan(se):
            return Interval(
                note="There is no confidence interval, because DeLong's method needs two "
                "observations of each class in every fold."
            )
        return t_interval(replicates.value, se, np.inf, link, self.settings.level)

    def _terms(self, score: Floats) -> Floats:
        y, fold = self.sample.y, self.sample.fold
        terms = np.empty(len(y))
        for rows in [np.arange(len(y))] if fold is None else fold_rows(fold):
            terms[rows] = len(rows) / len(y) * _placement_terms(y[rows], score[rows])
        return terms


def _placement_terms(y: Floats, score: Floats) -> Floats:
    terms = np.full(len(y), np.nan)
    below = percentiles(score) * len(y)
    for own in (y == 1, y == 0):
        size = int(own.sum())
        if 2 <= size < len(y):
            placement = (below[own] - percentiles(score[own]) * size) / (len(y) - size)
            terms[own] = (placement - placement.mean()) / np.sqrt(size * (size - 1.0))
    return terms
