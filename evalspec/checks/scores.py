"""The models' held-out scores, as the checks measure them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from evalspec.checks.audit import CROSS_FOLDS, figure
from evalspec.core.arrays import Floats, Ints, Mask, renumber
from evalspec.core.seeds import derive_seed
from evalspec.core.threads import thread_map
from evalspec.data.dataset import Dataset
from evalspec.inference.discrimination import ALPHA, Discrimination, Ranking
from evalspec.inference.method import t_quantile
from evalspec.inference.training import variance_inflation
from evalspec.metrics import METRICS
from evalspec.models.baselines import group_mean, over_partners
from evalspec.results.records import Estimate
from evalspec.splits.folds import TEST, TRAIN, Folds

# Sorted scores take 25 bytes a row. Past this, each check sorts them anew.
MAX_ROWS_KEPT = 10_000_000
# Near a perfect ranking a few rows carry the variance, which Wilson's form already allows for.
MIN_DF = 5
# An auROC is about as precise as a proportion of 3 rows for each one of the rarer class.
ROWS_PER_EVENT = 6
SAME_AS_PRINTED = 5e-4


def scoring_threads(n_rows: int, jobs: int) -> int:
    """Each thread holds one model's sorted scores, so the largest tables get fewer."""
    return max(1, min(jobs, MAX_ROWS_KEPT // n_rows))


class Refits(Protocol):
    """Further fits, each giving held-out scores."""

    def on_features(self, columns: Sequence[str], folds: Folds) -> Floats: ...

    def without(self, model: str, columns: Sequence[str]) -> Floats | None:
        """None if the model has none of them."""

    def shuffled(self, model: str, repeat: int) -> Floats: ...


@dataclass(frozen=True)
class Scored:
    """Scores on a split's test rows. Those of different fits are never compared."""

    ranking: Ranking
    tested: Mask
    fold: Ints | None
    inflation: float
    alpha: float
    # The main analysis's estimate above chance, and its 95% confidence limits.
    reported: tuple[float, float, float] | None = None

    @cached_property
    def rows(self) -> Mask:
        return self.tested & self.ranking.scored

    @cached_property
    def whole(self) -> Discrimination:
        found = self._measure(self.tested, None)
        # They differ for a mean over seeds, for example, whose limits do not belong to this value.
        if self.reported and abs(self.reported[0] - found.value) < SAME_AS_PRINTED:
            return replace(found, limits=self.reported[1:])
        return found

    def measure(self, rows: Mask, strata: Ints | None = None) -> Discrimination:
        rows = rows & self.tested
        same = strata is None and not (self.rows & ~rows).any()
        return self.whole if same else self._measure(rows, strata)

    def _measure(self, rows: Mask, strata: Ints | None) -> Discrimination:
        found = self.ranking.measure(rows, strata, self.fold)
        return replace(found, inflation=self.inflation, alpha=self.alpha)


@dataclass(frozen=True)
class Scoring:
    dataset: Dataset
    clusters: Sequence[Ints]
    splits: Mapping[str, Folds]
    # By split and model. Empty with many outcomes.
    scores: Mapping[tuple[str, str], Floats]
    first_split: Mapping[str, str]
    fixed: Collection[str]
    seed: int
    jobs: int
    # What the study calls its rows.
    noun: str
    # The one-sided error rate of every check's confidence bound.
    alpha: float = ALPHA
    # Those of the ranking metric in the whole test set, with 95% confidence intervals.
    estimates: Sequence[Estimate] = ()
    _kept: dict[tuple[str, str], Scored] = field(default_factory=dict)

    def of(self, split: str, model: str) -> Scored:
        if found := self._kept.get((split, model)):
            return found
        found = self.ranked(self.scores[split, model], self.splits[split], model in self.fixed)
        wanted = split, model, "pooled" if found.fold is None else "within_folds"
        for e in (e for e in self.estimates if (e.split, e.model, e.aggregation) == wanted):
            if e.value is not None and e.low is not None and e.high is not None:
                found = replace(found, reported=(e.value - self.chance, e.low, e.high))
        if (len(self._kept) + 1) * len(self.dataset) < MAX_ROWS_KEPT:
            self._kept[split, model] = found
        return found

    def ranked(self, score: Floats, folds: Folds, pooled: bool = False) -> Scored:
        ranking = Ranking(self.dataset.outcome, score, self.clusters)
        by_fold = None if pooled or folds.n_folds == 1 else np.maximum(folds.test_fold, 0)
        refitted = by_fold is not None and folds.cross_validates
        inflation = 1 + variance_inflation(folds.n_folds) if refitted else 1.0
        return Scored(ranking, folds.tested, by_fold, inflation, self.alpha)

    def cross_folds(self, rows: Mask, groups: Ints | None = None) -> Folds:
        """For a split with no training rows: `rows`, assigned singly or in whole groups."""
        groups = np.arange(len(rows)) if groups is None else groups
        random = np.random.default_rng(derive_seed(self.seed, "leakage folds"))
        own, fold = renumber(groups[rows]), np.full(len(rows), -1, np.int8)
        fold[rows] = (random.permutation(own.max() + 1) % CROSS_FOLDS)[own]
        return Folds.testing(fold, int(fold.max()) + 1)

    def group_means(self, group: Ints, folds: Folds) -> Scored:
        """Each test row is scored by the mean outcome of its group's training rows.

        For pairs, `group` has a row for each partner.
        """
        dataset = self.dataset
        # Each class's column is read by itself.
        y = np.asfortranarray(dataset.outcome.as_scores())
        # A row in no group is in one of its own.
        if (alone := group < 0).any():
            group = np.where(alone, group.max() + np.cumsum(alone, -1), group)
        sides = np.atleast_2d(group)
        score = np.full(y.shape, np.nan)

        def fill(fold: int) -> None:
            train, test = folds.rows(fold, TRAIN), folds.rows(fold, TEST)
            if len(train):
                score[test] = over_partners(
                    group_mean, y, sides, train, test, dataset.outcome.weight
                )

        thread_map(fill, range(folds.n_folds), self.jobs)
        return self.ranked(score, folds)

    def either_way(self, values: Floats) -> Discrimination:
        """Of a predictor, in its better direction, and for the class that it separates best."""
        outcomes, rows = self.dataset.outcome.per_score(), self.dataset.observed
        estimates = (Ranking(outcome, values, self.clusters).measure(rows) for outcome in outcomes)
        best = max(
            estimates, key=lambda estimate: float(np.nan_to_num(abs(estimate.value), nan=-1))
        )
        return replace(best * -1 if best.value < 0 else best, alpha=self.alpha)

    @property
    def metric(self) -> str:
        return self.dataset.outcome.wording.ranking_metric

    @property
    def chance(self) -> float:
        """It is the middle of the metric's range."""
        return sum(METRICS[self.dataset.outcome.ranking_metric].bounds) / 2

    def interval(self, estimate: Discrimination) -> tuple[float, float]:
        """Wilson's 95% interval at the effective sample size that the standard error implies.

        It stays within the metric's range, and keeps a width where the ranking is perfect. The
        main analysis's interval takes its place, so that a report gives one for each quantity.
        """
        if estimate.limits:
            return estimate.limits
        least = 2 * self.chance - 1
        span, (se, df) = 1 - least, estimate.spread
        p = min(max((estimate.value + self.chance - least) / span, 0), 1)
        fewest = estimate.fewest
        if se < 1e-12 or not 0 < p < 1:
            size, df = float(min(fewest, estimate.n_clusters)), np.inf
        else:
            size = p * (1 - p) / (se / span) ** 2
            # A few events that all happen to rank high understate the standard error.
            size = size if estimate.events is None else min(size, ROWS_PER_EVENT * fewest)
        k = t_quantile(0.975, min(max(df, MIN_DF), estimate.n_clusters - 1)) ** 2 / size
        half_width = np.sqrt(k * p * (1 - p) + k**2 / 4)
        low, high = ((p + k / 2 + side * half_width) / (1 + k) for side in (-1, 1))
        return float(least + span * low), float(least + span * high)

    def show(self, estimate: Discrimination) -> str:
        if not estimate.known:
            return "not estimable"
        low, high = map(figure, self.interval(estimate))
        events = "" if estimate.events is None else f", {estimate.events:,} events"
        size = f"n = {estimate.n:,}{events}"
        return f"{figure(estimate.value + self.chance)} (95% CI {low} to {high}; {size})"

    def estimate(self, estimate: Discrimination) -> dict[str, Any]:
        """The fields of a finding whose value is a metric."""
        low, high = self.interval(estimate)
        value, bound = estimate.value + self.chance, estimate.lower + self.chance
        sizes = {"n": estimate.n, "n_events": estimate.events}
        return {
            "metric": self.metric,
            "value": value,
            "bound": bound,
            "low": low,
            "high": high,
        } | sizes

    def sides(self, before: Discrimination, after: Discrimination) -> dict[str, Any]:
        """The fields of a finding that give the size of the harm."""
        fields: dict[str, Any] = {"metric": self.metric}
        for side, estimate in (("before", before), ("after", after)):
            if estimate.known:
                low, high = self.interval(estimate)
                parts = {"n": estimate.n, "events": estimate.events, "low": low, "high": high}
                fields[side] = estimate.value + self.chance
                fields |= {f"{side}_{name}": value for name, value in parts.items()}
        return fields
