"""Bootstrap validation: the coverage of its intervals in simulations, and its speed.

python -m benchmarks.internal_validation coverage [--studies 400] [SETTING ...]
python -m benchmarks.internal_validation speed [--rscript Rscript]
"""

import argparse
import subprocess
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

import evalspec
from evalspec.analyses.evaluation import Analysis
from evalspec.analyses.final_models import add_final_models
from evalspec.analyses.internal_validation import bootstrapped
from evalspec.analyses.performance import _held_out
from evalspec.analyses.predictions import prepare_models
from evalspec.core.threads import Executor
from evalspec.inference.analysis import analyse
from evalspec.inference.estimands import Estimand, Scope
from evalspec.inference.sample import Sample
from evalspec.metrics.counts import LANES
from evalspec.models.prediction_types import from_risks
from evalspec.plan.bind import bind
from evalspec.plan.validate import validate

POPULATION = 40_000
METRICS = {
    "binary": ["auroc", "calibration_slope", "oe_ratio", "brier"],
    "continuous": ["r2", "rmse"],
    "time_to_event": ["harrell_c", "calibration_slope", "oe_ratio"],
}
OUTCOMES = {
    "binary": "y",
    "continuous": {"column": "y", "kind": "continuous"},
    "time_to_event": {"kind": "time_to_event", "time": "time", "column": "y", "horizon": 1},
}


@dataclass(frozen=True)
class Setting:
    n: int
    p: int
    # The standard deviation of the true linear predictor, and its mean.
    signal: float = 1.2
    mean: float = -1.0
    kind: str = "binary"
    clusters: int = 0
    estimator: str = "glm"
    tune: bool = False
    # The proportion of non-events that is sampled, with weights to match.
    sampled: float = 1.0

    @property
    def coefficients(self):
        falling = 1 / np.arange(1, self.p + 1)
        return self.signal * falling / np.linalg.norm(falling)

    def draw(self, n, clusters, random):
        x, centre = random.normal(size=(n, self.p)), np.arange(n) % (clusters or n)
        shift = 0.0
        if clusters:
            x = 0.9 * x + np.sqrt(0.19) * random.normal(size=(clusters, self.p))[centre]
            shift = 0.5 * random.normal(size=clusters)[centre]
        linear = self.mean + x @ self.coefficients + shift
        event, censoring = random.exponential(np.exp(-linear)), random.exponential(3, n)
        y = {
            "binary": 1 * (random.random(n) < expit(linear)),
            "continuous": linear + random.normal(size=n),
            "time_to_event": 1 * (event < censoring),
        }[self.kind]
        columns = {"y": y, "time": np.minimum(event, censoring), "centre": centre}
        return pd.DataFrame(x).add_prefix("x").assign(**columns)

    def study(self, random):
        table = self.draw(self.n, self.clusters, random)
        if self.sampled == 1:
            return table
        chance = np.where(table.y == 1, 1, self.sampled)
        return table.assign(weight=1 / chance)[random.random(self.n) < chance]

    def spec(self, resamples, weighted=False):
        model = {"kind": "estimator", "estimator": self.estimator, "features": "x*"}
        return {
            "evalspec": 1,
            "data": {"outcome": OUTCOMES[self.kind], "weight": "weight" if weighted else None},
            "splits": {"b": {"bootstrap": resamples, "by": ["centre"] * bool(self.clusters)}},
            "models": {"m": model | {"tune": self.tune}},
            "baselines": {"x0": {"column": "x0"}},
            "metrics": METRICS[self.kind],
        }


SETTINGS = {
    "usual": Setting(400, 8),
    "overfitted": Setting(150, 10),
    "strong": Setting(200, 9, signal=3),
    "null": Setting(150, 10, signal=0),
    "rare": Setting(800, 6, mean=-3.5),
    "clustered": Setting(480, 6, clusters=16),
    "weighted": Setting(2000, 6, mean=-3.5, sampled=0.1),
    "tuned": Setting(150, 10, estimator="linear", tune=True),
    "continuous": Setting(80, 10, kind="continuous"),
    "survival": Setting(200, 6, signal=0.8, kind="time_to_event"),
    "neighbours": Setting(200, 4, estimator="sklearn.neighbors.KNeighborsClassifier"),
    "tree": Setting(200, 4, estimator="sklearn.tree.DecisionTreeClassifier"),
}


def corrected(task):
    """The estimates, then the difference from the first predictor, without the rest of a run."""
    fits = {"m": task.fit("b", "m", []).seeds}
    held_out = _held_out(task, "b", prepare_models(task, "b", fits, task.settings.seed))
    estimands = [Estimand(metric, "m") for metric in task.metrics]
    estimands += [Estimand(m, "m", "x0") for m in task.metrics if m.prediction_type == "score"]
    found = analyse(bootstrapped(Analysis(task), "b", held_out), estimands, task.settings, Scope())
    return zip(estimands, [*found[0], *found[1]], strict=True)


def predictors(task):
    return task.models["m"].predict_fold.__self__.features.numbers


def bound(spec, table):
    return bind(validate(spec, table), Executor(jobs=1)).tasks["main"]


def predictions(task, final, x):
    """The final model's, for new observations."""
    if final is None:
        fit = task.models["m"].predict_fold.__self__
        own, y = fit.features.numbers, task.dataset.y
        estimator = fit._fresh({}, 0).fit((own - own.mean(0)) / own.std(0), y)
        return estimator.predict_proba((x - own.mean(0)) / own.std(0))[:, 1]
    (*intercept,) = (term.value for term in final.coefficients if term.form == "intercept")
    slopes = [term.value for term in final.coefficients if term.form == "linear"]
    linear = (intercept or [final.centring])[0] + x @ slopes
    if final.link == "cox":
        return np.minimum(1 - final.baseline_survival ** np.exp(linear), 1 - 1e-15)
    return expit(linear) if final.link == "logit" else linear


def coverage(name, studies, resamples):
    setting, random = SETTINGS[name], np.random.default_rng(1)
    spec = setting.spec(resamples, weighted=setting.sampled < 1)
    everyone = setting.draw(POPULATION, setting.clusters and POPULATION // 4, random)
    world = bound(setting.spec(resamples), everyone)
    x, sample = predictors(world), Sample(world.dataset.outcome, np.zeros(POPULATION, np.intp))
    once, errors = np.eye(1, LANES, dtype=np.uint8), defaultdict(list)
    # With clusters, the coefficients estimate those that fit the population best.
    best = (
        LogisticRegression(C=np.inf).fit(x, sample.y).coef_[0]
        if setting.clusters
        else setting.coefficients
    )

    def truth(metric, score):
        return sample.statistic([metric], score, sample.cluster)(once)[metric.name][0]

    def note(what, found, value, true):
        if found.low is not None:
            misses = true < found.low, true > found.high
            replaced = getattr(found, "cross_validated", False)
            errors[what].append([*misses, value - true, found.high - found.low, replaced])

    for study in range(studies):
        task = bound(spec | {"seed": study}, setting.study(random))
        add_final_models(analysis := Analysis(task))
        final = next(iter(analysis.records.final_models), None)
        score = predictions(task, final, x)
        by_type = {"score": score, "value": score, "shape": score}
        by_type |= from_risks(score) if task.dataset.outcome.has_risks else {}
        for estimand, found in corrected(task):
            true = truth(metric := estimand.metric, by_type[estimand.metric.prediction_type])
            if estimand.reference:
                note("difference", found, found.difference, true - truth(metric, x[:, 0].copy()))
            else:
                note(metric.name, found, found.value, true)
        for term in final.coefficients if final else ():
            if term.column:
                note("coefficients", term, term.value, best[int(term.column[1:])])
    for what, found in errors.items():
        above, below, bias, width, replaced = np.mean(found, axis=0)
        print(
            f"{name:11} {what:18} covered {1 - above - below:.1%} (too high {above:.1%}), bias "
            f"{bias:+.3f}, width {width / (3.92 * np.std(found, axis=0)[2]):.2f} of the least, "
            f"cross-validated {replaced:.0%}, n = {len(found)}",
            flush=True,
        )


def scikit_learn_loop(x, y, resamples):
    def metrics(fit, rows):
        linear = fit.decision_function(x[rows])
        slope = LogisticRegression(C=np.inf).fit(linear[:, None], y[rows]).coef_[0, 0]
        return roc_auc_score(y[rows], linear), slope, brier_score_loss(y[rows], expit(linear))

    random, optimism = np.random.default_rng(0), []
    for rows in random.integers(len(y), size=(resamples, len(y))):
        fit = LogisticRegression(C=np.inf, max_iter=1000).fit(x[rows], y[rows])
        optimism.append(np.subtract(metrics(fit, rows), metrics(fit, slice(None))))
    return np.mean(optimism, axis=0)


def rms_seconds(table, rscript):
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder) / "table.csv", index=False)
        script = (
            "suppressMessages(library(rms)); d <- read.csv('table.csv');"
            "f <- lrm(y ~ ., d, x = TRUE, y = TRUE); t <- system.time(validate(f, B = 200));"
            "cat(t[[1]] + t[[2]])"
        )
        return float(subprocess.check_output([rscript, "-e", script], cwd=folder))


def speed(rscript):
    def seconds(work):
        start = time.process_time()
        work()
        return time.process_time() - start

    for n, p in ((200, 9), (2000, 10), (10_000, 15)):
        setting = Setting(n, p)
        table = setting.draw(n, 0, np.random.default_rng(0)).drop(columns=["time", "centre"])
        spec = setting.spec(200) | {
            "metrics": ["auroc", "calibration_slope", "brier"],
            "baselines": {},
        }
        evalspec.run(spec | {"splits": {"b": {"bootstrap": 20}}}, data=table[:200], cache=False)
        ours = seconds(lambda s=spec, t=table: evalspec.run(s, data=t, jobs=1, cache=False))
        x, y = table.filter(like="x").to_numpy(), table.y.to_numpy()
        peers = {"scikit-learn": seconds(lambda x=x, y=y: scikit_learn_loop(x, y, 200))}
        peers |= {"rms": rms_seconds(table, rscript)} if rscript else {}
        ratios = ", ".join(f"{name} {own / ours:.1f} times that" for name, own in peers.items())
        print(f"{n:,} rows, {p} predictors: a whole run {ours:.2f} CPU s, {ratios}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("what", choices=["coverage", "speed"])
    parser.add_argument("settings", nargs="*", default=list(SETTINGS))
    parser.add_argument("--studies", type=int, default=400)
    parser.add_argument("--resamples", type=int, default=50)
    parser.add_argument("--rscript")
    given = parser.parse_intermixed_args()
    for chosen in given.settings if given.what == "coverage" else ():
        coverage(chosen, given.studies, given.resamples)
    if given.what == "speed":
        speed(given.rscript)
