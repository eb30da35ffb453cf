"""False-alarm and detection rates of the leakage checks, for the tables in docs/leakage.md.

python -m benchmarks.leakage_rates copies|gusto|sequences|fitted|intervals [RUNS]
"""

import sys
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from benchmarks.measure import row
from evalspec.axes.homology.definition import Definition
from evalspec.axes.homology.search import search
from evalspec.inference.skill import Ranking
from evalspec.leakage.scores import Scoring
from tests.axes.homology.sequences import LETTERS, random_text
from tests.helpers import SHARED
from tests.leakage import tables, worlds


def copy_rates(name, samples):
    flags = []
    for seed, (x, y) in enumerate(samples):
        n = len(y)
        versions = slice(None), *(tables.with_copies(n, p, seed) for p in (0.05, 1))
        versions += (np.tile(np.arange(n), 2),)
        flags.append([tables.copies_among(x, y, rows).n_surplus > 0 for rows in versions])
    row(name, *(f"{rate:.1%}" for rate in np.mean(flags, axis=0)))


def copies(runs):
    row("predictors", "false alarms", "5% copied", "100% copied", "stacked twice")
    for kind in tables.KINDS:
        copy_rates(kind, (tables.independent_rows(kind, seed) for seed in range(runs)))


def gusto(runs):
    """Random sets of predictors, in random samples of patients."""
    table = pd.read_csv(SHARED / "data/gusto/gusto.csv.gz")
    y = 1.0 * table.pop("day30").to_numpy()
    table = table.assign(age=table.age.round()).rank(method="dense")

    def sample(seed, fewest, most):
        random = np.random.default_rng(seed)
        rows = random.permutation(len(y))[: random.choice([500, 2000, 10_000, len(y)])]
        columns = random.permutation(table.shape[1])[: random.integers(fewest, most + 1)]
        return table.to_numpy()[np.ix_(rows, columns)], y[rows]

    for sizes in ((2, 7), (8, 15), (16, 28)):
        name = f"GUSTO-I, {sizes[0]} to {sizes[1]} predictors"
        copy_rates(name, (sample(seed, *sizes) for seed in range(runs)))


def sequences(runs):
    """Test sequences against 5,000 random training sequences, at identity 0.8."""
    row("sequences", "unrelated", "1 substitution", "2 substitutions")
    random = np.random.default_rng(0)
    lengths = {"protein": (7, 9, 11, 15, 30), "dna": (15, 20, 23, 36, 50)}
    for alphabet, length in ((a, n) for a, sizes in lengths.items() for n in sizes):
        train = [random_text(random, length, alphabet) for _ in range(5000)]
        test = [random_text(random, length, alphabet) for _ in range(runs)]
        for changes in (1, 2):
            for letters in map(list, train[:runs]):
                for at in random.choice(length, changes, replace=False):
                    letters[at] = random.choice(list(LETTERS[alphabet].replace(letters[at], "")))
                test.append("".join(letters))
        pairs = search(test, train, Definition(alphabet, 0.8))
        related = np.isin(pairs.queries, pairs.first[pairs.related]).reshape(3, -1)
        row(f"{alphabet}, {length}", *(f"{rate:.1%}" for rate in related.mean(axis=1)))


def fitted(runs):
    """Sound studies with a stable and two unstable learners, under cross-validation."""
    learners = {
        "glm": {"estimator": "glm"},
        "tree": {"kind": "python"},
        "neighbours": {"kind": "python"},
    }
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.tree import DecisionTreeClassifier

    passed = {"tree": DecisionTreeClassifier(), "neighbours": KNeighborsClassifier(3)}
    features = {"kind": "estimator", "features": ["score", "af", "noise"]}
    blocks = {
        "models": {name: features | keys for name, keys in learners.items()},
        "splits": {"genes": {"by": "gene", "folds": 5}, "random": {"folds": 5}},
        "leakage": [
            {"kind": k, "features": "af"} for k in ("feature_baseline", "feature_ablation")
        ],
    }
    for n in (200, 1000):
        made, flagged = Counter(), Counter()
        for seed in range(runs):
            for found in worlds.findings(worlds.table(seed, n=n), blocks, passed):
                if found.check in worlds.CHECKS and found.status != "not_assessable":
                    made[found.check, found.model] += 1
                    flagged[found.check, found.model] += found.status == "flagged"
        for key, total in made.items():
            row(str(n), *map(str, key), f"{flagged[key]} of {total}")


def intervals(runs):
    """Coverage of the 95% confidence interval that a finding gives for an auROC."""
    row("auROC", "events", "others", "coverage", "mean width")
    scoring = Scoring(SimpleNamespace(categorical=True), [], {}, {}, {}, (), 0, 1, "")
    random = np.random.default_rng(0)
    for auroc in (0.6, 0.85, 0.98):
        for sizes in ((10, 10), (15, 300), (200, 200)):
            y, limits = np.repeat([1.0, 0.0], sizes), []
            for _ in range(runs):
                score = random.normal(size=len(y)) + y * 2**0.5 * ndtri(auroc)
                skill = Ranking(y, score, True, [np.arange(len(y))]).skill(y >= 0)
                limits.append(scoring.interval(skill))
            low, high = np.transpose(limits)
            covered = np.mean((low <= auroc) & (auroc <= high))
            row(*map(str, (auroc, *sizes)), f"{covered:.1%}", f"{np.mean(high - low):.3f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (copies, gusto, sequences, fitted, intervals)}
    parts[sys.argv[1]](int(sys.argv[2]) if sys.argv[2:] else 300)
