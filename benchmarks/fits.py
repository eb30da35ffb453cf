"""The built-in estimators and baselines beside scripts that fit and tune the same, in CPU time.

python -m benchmarks.fits [MODEL or MULTIPLE OF THE USUAL SIZE]...

A run makes 8 sets of fits, of which 3 are for its confidence intervals. A script makes 5.
"""

import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn import ensemble, linear_model
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import evalspec
from benchmarks import sequence_sets
from benchmarks.measure import cpu_time, row
from benchmarks.studies import FEATURES, continuous, simulate

USUAL_ROWS = 2_000
PENALTIES = np.array([1e4, 1e3, 100, 10, 1, 0.1, 0.01])
# A tenth of the default, on both sides, to keep the benchmark short.
TREES = {"n_estimators": 20}


def with_follow_up(n):
    table, random = simulate(n), np.random.default_rng(0)
    time = random.exponential(np.exp(-0.3 * (table.m0 + table.m1)))
    end = random.exponential(2, n)
    return table.assign(time=np.minimum(time, end).round(3) + 0.001, label=1 * (time < end))


def with_dna(n):
    table, random = simulate(n, 0), np.random.default_rng(0)
    letters = sequence_sets.bases(random, (n, 200))
    letters[(table.label == 1) & (random.random(n) < 0.7), 50:58] = list("TGACGTCA")
    return table.assign(text=list(map("".join, letters.tolist())))


def with_peptides(n):
    return simulate(n, 0).assign(text=sequence_sets.peptides(np.random.default_rng(0), n))


def predictions(*steps, columns=FEATURES, method="predict_proba"):
    return lambda table: cross_val_predict(
        make_pipeline(*steps), table[columns], table.label, groups=table.gene, cv=GroupKFold(5),
        method=method,
    )  # fmt: skip


def searched(estimator, **grid):
    return predictions(GridSearchCV(estimator, grid, cv=3, scoring="neg_log_loss"))


def cox(table):
    """statsmodels has no quick ridge penalty, so this is one plain fit for each fold."""
    from statsmodels.duration.hazard_regression import PHReg

    for train, _ in GroupKFold(5).split(table, groups=table.gene):
        own = table.iloc[train]
        PHReg(own.time, own[FEATURES], own.label, ties="efron").fit()


def nearest(table):
    from rapidfuzz import distance, process

    for train, test in GroupKFold(5).split(table, groups=table.gene):
        texts = (table.text.iloc[rows].tolist() for rows in (test, train))
        apart = process.cdist(*texts, scorer=distance.Levenshtein.distance, dtype=np.uint8)
        table.label.to_numpy()[train][apart.argmin(axis=1)]


def estimator(name, **more):
    return {"kind": "estimator", "estimator": name, "features": FEATURES} | more


class Case(NamedTuple):
    model: dict
    script: Callable | None = None
    table: Callable = simulate
    outcome: object = "label"
    axes: tuple = ()

    def spec(self):
        return {
            "evalspec": 1,
            "data": {"id": "id", "outcome": self.outcome},
            "axes": {"gene": {"column": "gene"}} | dict(self.axes),
            "splits": {"genes": {"by": "gene", "folds": 5}},
            "models": {"fit": self.model},
        }


def logistic(scale=1):
    return linear_model.LogisticRegressionCV(
        Cs=scale / PENALTIES, cv=3, scoring="neg_log_loss", max_iter=1000
    )


SURVIVAL = {"kind": "time_to_event", "time": "time", "column": "label", "horizon": 1}
CASES = {
    "penalised logistic": Case(estimator("linear"), predictions(StandardScaler(), logistic())),
    "ridge": Case(
        estimator("linear"),
        predictions(StandardScaler(), linear_model.RidgeCV(PENALTIES), method="predict"),
        continuous,
        {"column": "label", "kind": "continuous"},
    ),
    "forest": Case(
        estimator("random_forest", params=TREES),
        searched(ensemble.RandomForestClassifier(**TREES), min_samples_leaf=[10, 2]),
    ),
    "boosting": Case(
        estimator("gradient_boosting"),
        searched(
            ensemble.HistGradientBoostingClassifier(early_stopping=False),
            max_leaf_nodes=[4, 12, 31],
        ),
    ),
    "cox": Case(estimator("cox"), cox, with_follow_up, SURVIVAL),
    "ridge cox": Case(estimator("linear"), cox, with_follow_up, SURVIVAL),
    "k-mers": Case(
        {"kind": "kmer", "column": "text"},
        predictions(
            TfidfVectorizer(analyzer="char", ngram_range=(5, 5), use_idf=False),
            logistic(100),
            columns="text",
        ),
        with_dna,
    ),
    "nearest neighbour": Case(
        {"kind": "nearest_neighbour", "by": "family"},
        nearest,
        with_peptides,
        axes=(("family", {"kind": "homology", "column": "text"}),),
    ),
}


def main(arguments):
    warnings.simplefilter("ignore", FutureWarning)
    multiples = [int(word) for word in arguments if word.isdigit()] or (1, 10)
    row("model", "rows", "evalspec, s", "the script, s", "ratio")
    row(*["---"] * 5)
    for name in [word for word in arguments if not word.isdigit()] or CASES:
        case = CASES[name]
        run = partial(evalspec.run, case.spec(), cache=False, jobs=1)
        # The first call loads the code, which is not what is timed.
        run(data=case.table(200))
        for table in (case.table(USUAL_ROWS * multiple) for multiple in multiples):
            ours, theirs = map(cpu_time, (partial(run, data=table), partial(case.script, table)))
            row(name, f"{len(table):,}", f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}")


if __name__ == "__main__":
    main(sys.argv[1:])
