"""Simulated studies in which evalspec fits two equally good learners, end to end."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

import evalspec

LEARNERS = {
    "regression": {"estimator": "glm"},
    "tree": {"estimator": "sklearn.tree.DecisionTree{}", "params": {"min_samples_leaf": 5}},
    "neighbours": {"estimator": "sklearn.neighbors.KNeighbors{}", "params": {"n_neighbors": 7}},
}
SPLITS = {
    "2 folds": {"folds": 2},
    "5 folds": {"folds": 5},
    "10 folds": {"folds": 10},
    "grouped": {"by": "site", "folds": 5},
    "each site": {"by": "site", "folds": "each"},
    "forward": {"by": "day", "folds": 4},
}


@dataclass(frozen=True)
class Design:
    """Model A gets the predictors a0, a1, ..., and model B gets b0, b1, ..."""

    learner: str = "regression"
    split: str = "5 folds"
    n: int = 200
    predictors: int = 10
    # The effect of the first predictor of each model, in standard deviations.
    signal: float = 0.0
    # Model A's effect is larger by this much.
    advantage: float = 0.0
    binary: bool = True
    sites: int = 25

    def table(self, random):
        names = [f"{model}{k}" for model in "ab" for k in range(self.predictors)]
        x, site = random.normal(size=(self.n, len(names))), np.arange(self.n) % self.sites
        linear = np.zeros(self.n)
        if self.clustered:
            x += 0.5 * random.normal(size=(self.sites, len(names)))[site]
            linear += 0.7 * random.normal(size=self.sites)[site]
        linear += (self.signal + self.advantage) * x[:, 0] + self.signal * x[:, self.predictors]
        if self.binary:
            y = (random.random(self.n) < expit(linear - 0.4)).astype(int)
        else:
            y = linear + random.normal(size=self.n)
        day = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(self.n), "D")
        return pd.DataFrame(x, columns=names).assign(y=y, site=site, day=day)

    @property
    def clustered(self):
        return SPLITS[self.split].get("by") == "site"

    def spec(self, metrics):
        learner = dict(LEARNERS[self.learner], kind="estimator")
        learner["estimator"] = learner["estimator"].format(
            "Classifier" if self.binary else "Regressor"
        )
        axes = {"site": {"column": "site"}, "day": {"kind": "time", "column": "day"}}
        outcome = {"column": "y", "kind": "binary" if self.binary else "continuous"}
        return {
            "evalspec": 1,
            "data": {"outcome": outcome},
            "axes": {k: v for k, v in axes.items() if k == SPLITS[self.split].get("by")},
            "splits": {"cv": SPLITS[self.split]},
            "models": {m.upper(): learner | {"features": [f"{m}*"]} for m in "ab"},
            "metrics": list(metrics),
            "comparisons": {"metrics": "all"},
        }


def fitted_rates(design, metrics, runs, seed=0):
    """For each metric: coverage, the rejection rate, and the relative width of the intervals.

    The true value is the learner's mean over the studies. The width is the median, divided by
    that which the estimates' standard deviation calls for.
    """
    random, spec, estimates, comparisons = np.random.default_rng(seed), design.spec(metrics), [], []
    for _ in range(runs):
        results = evalspec.run(spec, data=design.table(random), jobs=1, cache=False)
        estimates.append(results.estimates.query("subgroup.isna() and model == 'A'"))
        comparisons.append(results.comparisons.query("subgroup.isna()"))
    estimates = pd.concat(estimates).dropna(subset="low")
    truth = estimates.groupby("metric").value.transform("mean")
    estimates["covered"] = (estimates.low <= truth) & (truth <= estimates.high)
    estimates["width"] = estimates.high - estimates.low
    by_metric, comparisons = estimates.groupby("metric"), pd.concat(comparisons)
    return pd.DataFrame(
        {
            "coverage": by_metric.covered.mean(),
            "rejected": (comparisons.p <= 0.05).groupby(comparisons.metric).mean(),
            "width": by_metric.width.median() / (3.92 * by_metric.value.std()),
        }
    )
