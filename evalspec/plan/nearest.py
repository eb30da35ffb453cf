"""How alike each test sequence is to the nearest one that its fold trains on."""

from itertools import pairwise

import numpy as np

from evalspec.arrays import Floats
from evalspec.axes.axis import Likeness
from evalspec.axes.subgroups import Grouping, parts
from evalspec.splits.folds import TEST, TRAIN, Folds

NONE_FOUND = "none found"
BINS = 20
_CUTS = (0.5, 0.7, 0.9)


def nearest_identities(likeness: Likeness, folds: Folds) -> Floats:
    """0 for a test row with no significant alignment, and NaN for any other row."""
    relation, nearest = likeness.relation, np.full(likeness.relation.n_rows, np.nan)
    for fold in range(folds.n_folds):
        roles = folds.roles(fold)[relation.rows]
        seen = np.zeros(len(relation.names), np.bool_)
        seen[relation.keys[roles == TRAIN]] = True
        best = seen.astype(np.float64)
        for one, other in (likeness.links, likeness.links[::-1]):
            np.maximum.at(best, one[seen[other]], likeness.identity[seen[other]])
        nearest[relation.rows[roles == TEST]] = best[relation.keys[roles == TEST]]
    return nearest


def histogram(nearest: Floats) -> list[int]:
    bins = np.minimum(nearest[nearest > 0] * BINS + 1e-9, BINS - 1).astype(np.intp)
    return [int(size) for size in np.bincount(bins, minlength=BINS)]


def by_identity(axis: str, label: str, nearest: Floats, threshold: float) -> Grouping:
    cuts = [threshold, *(cut for cut in _CUTS if cut > threshold + 0.05)]
    texts = [f"{100 * cut:g}%" for cut in cuts]
    names = [f"under {texts[0]}", *(f"{a} to under {b}" for a, b in pairwise(texts))]
    codes = np.where(nearest > 0, 1 + np.searchsorted(cuts, nearest, side="right"), 0)
    name = f"{axis} identity"
    rows = parts(
        name, np.where(np.isnan(nearest), -1, codes), [NONE_FOUND, *names, f"{texts[-1]} or more"]
    )
    return Grouping(name, f"nearest training identity ({label})", rows, of_split=True)
