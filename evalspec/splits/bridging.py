"""Breaks a family that is too large for a fold, by dropping the sequences that bridge it."""

from dataclasses import replace

import numpy as np

from evalspec.axes.axis import BoundAxis
from evalspec.core.arrays import Mask
from evalspec.splits.request import Request

# A component may overfill its fold by this much before any row is dropped.
TOLERANCE = 1.05
# To drop more would no longer be to cut bridges, but to thin a family.
MAX_DROPPED = 0.2


def without_bridges(request: Request) -> tuple[Request, dict[str, Mask]]:
    """The request with those sequences unlinked, and their rows by the reason."""
    split, n = request.split, int(request.usable.sum())
    proportion = (
        max(split.test, 1 - split.test)
        if isinstance(split.test, float)
        else 1 / int(split.folds or 1)
    )
    largest, axes, dropped = int(proportion * n), dict(request.axes), {}
    for name, axis in request.apart.items():
        group = axis.relation.group_of_rows()[request.usable]
        if (
            axis.homology
            and np.bincount(group[group >= 0], minlength=1).max() > TOLERANCE * largest
        ):
            cut, rows = _cut(axis, request.usable, largest)
            if 0 < rows.sum() <= MAX_DROPPED * n:
                dropped[f"that bridge families by {name}"] = rows
                axes[name] = replace(cut, dropped=axis.dropped | {"bridges": rows})
    return replace(request, axes=axes), dropped


def _cut(axis: BoundAxis, usable: Mask, largest: int) -> tuple[BoundAxis, Mask]:
    from evalspec.homology.bridges import bridges

    relation = axis.relation
    weights = np.bincount(relation.keys[usable[relation.rows]], minlength=len(relation.names))
    first, second = relation.links
    # One sequence's own rows cannot be parted, however many they are.
    cut = bridges(first, second, np.minimum(weights, largest), largest)
    rows = np.zeros(relation.n_rows, np.bool_)
    rows[relation.rows] = cut[relation.keys]
    unlinked = replace(relation, links=relation.links[:, ~(cut[first] | cut[second])])
    return replace(axis, relation=unlinked), rows & usable
