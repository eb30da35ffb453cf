"""Simulated studies in which two learners are cross-validated.

The learners are written in NumPy, which makes a thousand studies take seconds.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.tree import DecisionTreeRegressor

from evalspec.axes.clustering import Clustering
from evalspec.inference.analysis import analyse
from evalspec.inference.estimands import Estimand, Scope
from evalspec.inference.outputs import Outputs
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Settings
from evalspec.inference.training import with_smoothed_classes
from evalspec.metrics.registry import find_metric
from evalspec.models.out_of_fold import refit_scores
from evalspec.outcomes import Binary, Continuous
from evalspec.splits.folds import DROPPED, TEST, TRAIN, Folds
from evalspec.splits.stratified import assign_folds


def regression(x, y, new, binary):
    x, new = (np.column_stack([np.ones(len(z)), z]) for z in (x, new))
    ridge, slopes = np.diag([0, *[1.0] * (x.shape[1] - 1)]), np.zeros(x.shape[1])
    for _ in range(4 if binary else 1):
        mean = expit(x @ slopes) if binary else x @ slopes
        weights = mean * (1 - mean) if binary else 1
        slopes += np.linalg.solve((x.T * weights) @ x + ridge, x.T @ (y - mean) - ridge @ slopes)
    return expit(new @ slopes) if binary else new @ slopes


def screening(x, y, new, binary):
    best = np.argsort(-np.abs((y - y.mean()) @ x))[:2]
    return regression(x[:, best], y, new[:, best], binary)


def neighbours(x, y, new, binary):
    nearest = np.argpartition((x * x).sum(axis=1) - 2 * new @ x.T, 7)[:, :7]
    return (y[nearest].sum(axis=1) + y.mean()) / 8


def tree(x, y, new, binary):
    x, new = x.astype(np.float32), new.astype(np.float32)
    fitted = DecisionTreeRegressor(min_samples_leaf=5, random_state=0).fit(x, y, check_input=False)
    return 0.9 * fitted.predict(new, check_input=False) + 0.1 * y.mean()


@dataclass(frozen=True)
class Design:
    """Each of two models has its own predictors, of which the first is informative."""

    learner: object = regression
    # "random", "grouped", or "forward" in time.
    split: str = "random"
    folds: int = 5
    n: int = 200
    predictors: int = 10
    signal: float = 0.0
    # The first model's informative predictor is stronger by this much.
    advantage: float = 0.0
    binary: bool = True
    sites: int = 25
    # "refits" as evalspec fits models, "inflated" for folds trained elsewhere, or "ignored".
    training: str = "refits"

    def draw(self, random):
        x, linear = random.normal(size=(2, self.n, self.predictors)), np.zeros(self.n)
        unit = np.arange(self.n)
        if self.split == "grouped":
            unit = unit % self.sites
            x += 0.5 * random.normal(size=(2, self.sites, self.predictors))[:, unit]
            linear += 0.7 * random.normal(size=self.sites)[unit]
        linear += (self.signal + self.advantage) * x[0, :, 0] + self.signal * x[1, :, 0]
        if self.binary:
            return x, 1.0 * (random.random(self.n) < expit(linear - 0.4)), unit
        return x, linear + random.normal(size=self.n), unit

    def split_of(self, y, unit, seed):
        if self.split != "forward":
            return Folds.testing(
                assign_folds(unit, (Binary if self.binary else Continuous)(y), self.folds, seed),
                self.folds,
            )
        period = np.arange(self.n) * (self.folds + 1) // self.n
        roles = np.array([TRAIN, TEST, DROPPED])
        return Folds.of_roles([roles[np.sign(period - k - 1) + 1] for k in range(self.folds)])

    def outputs(self, x, y, unit, folds):
        def predict(train, test):
            return self.learner(x[train], y[train], x[test], self.binary)

        def by_type(p):
            risks = (
                {"probability": p, "log_odds": logit(p), "class": 1.0 * (p >= 0.5)}
                if self.binary
                else {}
            )
            return {"score": p, "shape": p, "value": p} | risks

        score, refitted = np.full(self.n, np.nan), []
        for k in range(folds.n_folds):
            score[folds.rows(k, TEST)] = predict(folds.rows(k, TRAIN), folds.rows(k, TEST))
        for k in range(folds.n_refits if self.training == "refits" else 0):
            refitted.append(predict(*folds.refit_rows(k, unit)))
        refit = refit_scores(refitted, score, folds)
        refit = (
            None
            if refit is None
            else Outputs(with_smoothed_classes(by_type(score), by_type(refit)))
        )
        mutual = folds.cross_validates and self.training != "ignored"
        return Outputs(
            by_type(score),
            n_folds=folds.n_folds if mutual else 1,
            refit=refit,
            halved=not folds.refits_adjacent_folds,
        )


def fitted_rates(design, names, runs, seed=0):
    """For each metric: coverage, the rejection rate, and the relative width of the intervals.

    The true value is the learner's mean over the studies. The width is the median, divided by
    that which the standard deviation of the estimates calls for.
    """
    random, metrics, found = np.random.default_rng(seed), list(map(find_metric, names)), []
    asked = [Estimand(m, "a", other, in_family=True) for other in (None, "b") for m in metrics]
    for run in range(runs):
        x, y, unit = design.draw(random)
        folds = design.split_of(y, unit, run)
        outputs = {
            name: design.outputs(own, y, unit, folds) for name, own in zip("ab", x, strict=True)
        }
        outcome, tested = (Binary if design.binary else Continuous)(y), np.flatnonzero(folds.tested)
        rows = HeldOut(outcome, Clustering(unit), outputs, tested, folds.test_fold)
        answers = analyse(rows, asked, Settings(seed=run, resamples=500), Scope())
        found += [(e.metric, e.value, e.low, e.high, c.p) for e, c in zip(*answers, strict=True)]
    table = pd.DataFrame(found, columns=["metric", "value", "low", "high", "p"]).dropna(
        subset="low"
    )
    truth = table.groupby("metric").value.transform("mean")
    by_metric = table.assign(
        covered=(table.low <= truth) & (truth <= table.high),
        rejected=table.p <= 0.05,
        width=table.high - table.low,
    ).groupby("metric", sort=False)
    return pd.DataFrame(
        {
            "coverage": by_metric.covered.mean(),
            "rejected": by_metric.rejected.mean(),
            "width": by_metric.width.median() / (3.92 * by_metric.value.std()),
        }
    )
