"""Why a split cannot be made, and what would be possible."""

import numpy as np

from evalspec.axes.relation import connected_groups
from evalspec.core.arrays import Ints, Mask
from evalspec.core.errors import Key, error
from evalspec.core.prose import count, listing, quote
from evalspec.splits.folds import ROLES, TRAIN, Folds
from evalspec.splits.request import Request

# A hold-out set may miss its proportion by this much of the smaller side.
SIZE_TOLERANCE = 0.5
# The least that a fold may hold, as a proportion of an even one.
MIN_FOLD = 0.2


def check_assignment(request: Request, part: Ints, groups: Ints, proportions: list[float]) -> None:
    """`part` is -1 for rows that are dropped."""
    held_out = isinstance(request.split.test, float)
    key, kept = (*request.key, "test" if held_out else "folds"), part >= 0
    sizes = np.bincount(part[kept], minlength=len(proportions))
    # Rows that cross between tiles thin a small part most, so their loss is not held against it.
    thinned = kept.sum() < request.usable.sum()
    achieved = sizes[0] / max(sizes.sum(), 1)
    missed = abs(achieved - proportions[0]) > SIZE_TOLERANCE * min(proportions)
    if held_out and missed and (achieved > proportions[0] or not thinned):
        raise error(
            f"no test set near {proportions[0]:.1%} of {sizes.sum():,} rows was found: the "
            f"closest is {achieved:.1%}. {_largest(request, groups)}"
            f"{_possible_sizes(request, groups)}Choose another proportion, or another split.",
            key,
        )
    _check_contents(request, part, groups, len(proportions), key)
    if not held_out and not request.split.scheme and sizes.min() < MIN_FOLD * sizes.mean():
        raise error(
            f"the test folds would hold {sizes.min():,} to {sizes.max():,} rows. "
            f"{_largest(request, groups)}{_fewer_folds(groups[kept], len(proportions))}",
            key,
        )


def check_pair_folds(request: Request, folds: Folds) -> None:
    classes = request.dataset.outcome.needed_classes()
    for need, rows in ({"pair": request.usable} | classes).items():
        if not np.bincount(folds.test_fold[rows & folds.tested], minlength=folds.n_folds).all():
            remedy = "Use fewer folds" if folds.n_folds > 1 else "Raise the proportion"
            raise error(
                f"a test set would have no {need}, because few pairs have new partners. {remedy}, "
                "or hold out one side only with `unseen`.",
                (*request.key, "unseen"),
            )


def _check_contents(request: Request, part: Ints, groups: Ints, n_parts: int, key: Key) -> None:
    noun, kept = "group" if request.apart else "row", part >= 0
    classes = request.dataset.outcome.needed_classes()
    needs = {noun: kept} | {name: kept & rows for name, rows in classes.items()}
    where = "a fold" if key[-1] == "folds" else "one side of the split"
    for need, rows in needs.items():
        if np.bincount(part[rows], minlength=n_parts).all():
            continue
        holders = np.unique(groups[rows])
        have = (
            f"the rows form {count(len(holders), noun)}"
            if need == noun
            else f"they lie in {count(len(holders), noun)}"
        )
        most = min(len(holders), n_parts - 1)
        remedy = f"Use at most {most} folds" if most >= 2 else "Add other groups"
        if request.apart and need != noun and len(holders):
            have += f" ({_names(request, np.isin(groups, holders))})"
        dominant = np.bincount(groups).max() > len(groups) / 2
        cause = _largest(request, groups) if need == noun or dominant else ""
        raise error(
            f"{where} would have no {need}: {have}. {cause}{remedy}, or split another way.", key
        )


def _names(request: Request, rows: Mask) -> str:
    """The keys that most of these rows hold: in a chain of groups, those that link it."""
    held = []
    for axis in request.apart.values():
        relation = axis.relation
        sizes = np.bincount(relation.keys[rows[relation.rows]], minlength=len(relation.names))
        weights = sizes + (sizes > 0) * np.bincount(relation.links.ravel(), minlength=len(sizes))
        held += [
            (-int(weights[key]), relation.names[key]) for key in np.flatnonzero(sizes).tolist()
        ]
    return listing((quote(name) for _, name in sorted(held)), most=4) or "rows with no value"


def _largest(request: Request, groups: Ints) -> str:
    if not request.apart or not request.usable.any():
        return ""
    sizes = np.bincount(groups[request.usable])
    names = _names(request, groups == sizes.argmax())
    text = f"The largest group ({names}) holds {count(int(sizes.max()), 'row')}. "
    if len(request.apart) > 1:
        alone = (
            f"{np.bincount(connected_groups([axis.relation], len(groups))).max():,} by {name}"
            for name, axis in request.apart.items()
        )
        text += f"The axes join groups together: the largest on each is {listing(alone)}. "
    if sum(len(axis.relation.sides) for axis in request.apart.values()) == 2:
        text += (
            "If the rows are pairs, add `unseen: both`, which leaves out the pairs that link a "
            "test set to its training set, or `unseen: one`. "
        )
    return text


def _possible_sizes(request: Request, groups: Ints) -> str:
    sizes = np.unique(groups[request.usable], return_counts=True)[1]
    if not request.apart or len(sizes) < 2:
        return ""
    n, least, most = sizes.sum(), sizes.min(), sizes.max()
    return (
        f"Without it a test set can have {least:,} to {n - most:,} rows, and with it {most:,} to "
        f"{n - least:,}. "
    )


def _fewer_folds(groups: Ints, n_folds: int) -> str:
    """As many folds as the rows outside the largest groups can fill."""
    sizes = np.sort(np.bincount(groups))[::-1]
    beyond = sizes.sum() - np.cumsum(sizes) + sizes
    for folds in range(n_folds - 1, 1, -1):
        taken = np.arange(folds)
        if (beyond[taken] / (folds - taken)).min() >= 1.5 * MIN_FOLD * sizes.sum() / folds:
            return f"Use at most {folds} folds, or split another way."
    return (
        "No number of folds would be balanced. Split another way, or exclude that group with "
        "`where`."
    )


def check_sides(request: Request, folds: Folds, needed: list[int]) -> None:
    """For any split, once all its rows are dropped."""
    why = "".join(
        f" It excludes {count(n, 'row')} {reason}." for reason, n in folds.excluded.items()
    )
    for fold in range(folds.n_folds):
        roles = folds.roles(fold)
        for role in needed:
            side = "training" if role == TRAIN else ROLES[role]
            if not (roles == role).any():
                which = (
                    f"fold {quote(folds.names[fold]) if folds.names else fold}"
                    if folds.n_folds > 1
                    else "the split"
                )
                remedy = "Check its column." if request.split.given else "Split another way."
                raise error(f"{which} would have no {side} row.{why} {remedy}", request.key)
