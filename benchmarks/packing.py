"""Folds of skewed groups, beside scikit-learn's StratifiedGroupKFold.

python -m benchmarks.packing
"""

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from benchmarks.measure import row, seconds
from evalspec.outcomes import Binary
from evalspec.splits.stratified import assign_folds

FOLDS = 5


def simulate(n, n_groups, seed):
    random = np.random.default_rng(seed)
    weights = random.lognormal(0, 1.5, n_groups)
    groups = np.append(
        np.arange(n_groups), random.choice(n_groups, n - n_groups, p=weights / weights.sum())
    )
    return groups, 1.0 * (random.random(n) < random.beta(0.5, 1.5, n_groups)[groups])


def theirs(groups, y):
    return [test for _, test in StratifiedGroupKFold(FOLDS).split(y, y, groups)]


def ours(groups, y):
    part = assign_folds(groups, Binary(y), FOLDS, 0)
    return [np.flatnonzero(part == fold) for fold in range(FOLDS)]


def spreads(tests, y):
    """Of the folds' sizes and of their shares of positives, relative to the mean."""
    return [np.std(x) / np.mean(x) for x in ([len(t) for t in tests], [y[t].mean() for t in tests])]


if __name__ == "__main__":
    row("rows", "groups", "spread of sizes (%)", "of positive shares (%)", "seconds", "ratio")
    row(*["---"] * 6)
    for n, n_groups, studies in ((2000, 30, 50), (20_000, 300, 30), (1_000_000, 20_000, 2)):
        data = [simulate(n, n_groups, seed) for seed in range(studies)]
        spread = [
            100 * np.mean([spreads(split(*d), d[1]) for d in data], axis=0)
            for split in (ours, theirs)
        ]
        a, b = (seconds(lambda split=split, d=data[0]: split(*d), 2) for split in (ours, theirs))
        cells = (f"{mine:.2g}; {other:.2g}" for mine, other in zip(*spread, strict=True))
        row(f"{n:,}", f"{n_groups:,}", *cells, f"{a:.2g}; {b:.2g}", f"{b / a:.1f}×")
