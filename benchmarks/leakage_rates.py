"""Error rates of the leakage checks, for the tables in docs/explanation/data-checks.md.

python -m benchmarks.leakage_rates copies|gusto|sequences|fitted|intervals [RUNS]
"""

import sys
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import ndtri
from sklearn.tree import DecisionTreeRegressor

from benchmarks.measure import row
from evalspec.checks import feature_ablation, label_sources, split_gap, temporal_drift, within_group
from evalspec.checks.scores import Scoring
from evalspec.homology.definition import Definition
from evalspec.homology.search import search
from evalspec.inference.discrimination import Ranking
from evalspec.outcomes import Binary
from tests.axes.homology.sequences import LETTERS, random_text
from tests.checks import tables, worlds
from tests.helpers import SHARED

LEARNERS = {
    "linear": lambda x, y, new: new @ np.linalg.lstsq(x, y - y.mean())[0],
    "tree": lambda x, y, new: DecisionTreeRegressor(random_state=0).fit(x, y).predict(new),
    "3 neighbours": lambda x, y, new: y[KDTree(x).query(new, 3)[1]].mean(axis=1),
}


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
    """Sound studies under 5-fold cross-validation, with a stable and two unstable learners.

    The learners are fitted here, since a whole run takes ten times as long.
    """
    for n in (200, 1000):
        flagged, made = Counter(), Counter()
        for seed in range(runs):
            table = worlds.table(seed, n=n)
            for name, learner in LEARNERS.items():
                for check, (excess, margin) in contrasts(table, learner).items():
                    made[check, name] += excess.known
                    flagged[check, name] += excess.lower > margin
        for check in dict.fromkeys(check for check, _ in made):
            cells = (f"{name}: {flagged[check, name]} of {made[check, name]}" for name in LEARNERS)
            row(str(n), check, *cells)


def contrasts(table, learner):
    x, y = table[["score", "noise", "af"]].to_numpy(), 1.0 * table.label.to_numpy()
    gene, early, everyone = table.gene.to_numpy(), table.day.to_numpy() < 500, y >= 0
    by_gene, at_random = gene % 5, np.arange(len(y)) % 5

    def ranking(x, fold):
        score = np.empty(len(y))
        for test in (fold == k for k in range(5)):
            score[test] = learner(x[~test], y[~test], x[test])
        return Ranking(Binary(y), score, [gene])

    own = ranking(x, by_gene)
    whole, first, last = (own.measure(rows, fold=by_gene) for rows in (everyone, early, ~early))
    loose = ranking(x, at_random).measure(everyone, fold=at_random)
    without = ranking(x[:, :2], by_gene).measure(everyone, fold=by_gene)
    return {
        "split_gap": (loose - whole, split_gap.MARGIN),
        "within_group": (whole - own.measure(everyone, gene, by_gene), within_group.MARGIN),
        "temporal_drift": (first - last, temporal_drift.MARGIN),
        "label_sources": (last - first, label_sources.MARGIN),
        "feature_ablation": (whole * (1 - feature_ablation.PROPORTION) - without, 0),
    }


def intervals(runs):
    """Coverage of the 95% confidence interval that a finding gives for an auROC."""
    row("auROC", "events", "others", "coverage", "mean width")
    scoring = Scoring(SimpleNamespace(outcome=Binary(np.zeros(0))), [], {}, {}, {}, (), 0, 1, "")
    random = np.random.default_rng(0)
    for auroc in (0.6, 0.85, 0.98):
        for sizes in ((10, 10), (15, 300), (200, 200)):
            y, limits = np.repeat([1.0, 0.0], sizes), []
            for _ in range(runs):
                score = random.normal(size=len(y)) + y * 2**0.5 * ndtri(auroc)
                estimate = Ranking(Binary(y), score, [np.arange(len(y))]).measure(y >= 0)
                limits.append(scoring.interval(estimate))
            low, high = np.transpose(limits)
            covered = np.mean((low <= auroc) & (auroc <= high))
            row(*map(str, (auroc, *sizes)), f"{covered:.1%}", f"{np.mean(high - low):.3f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (copies, gusto, sequences, fitted, intervals)}
    parts[sys.argv[1]](int(sys.argv[2]) if sys.argv[2:] else 300)
