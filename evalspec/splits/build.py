"""From a split's spec to its folds, or to the reason why there can be none."""

from collections.abc import Mapping

import numpy as np

from evalspec.arrays import Ints
from evalspec.axes.relation import Relation, connected_groups
from evalspec.data.dataset import Dataset
from evalspec.errors import Key, error
from evalspec.prose import count, listing, quote
from evalspec.seeds import derive_seed
from evalspec.spec.splits import MOST_FOLDS, Split
from evalspec.splits.folds import TEST, TRAIN, Folds
from evalspec.splits.given import given_folds
from evalspec.splits.packing import pack

# A hold-out may miss its share by this much of the smaller side.
SHARE_TOLERANCE = 0.5
_CLASSES = {1: "positive", 0: "negative"}


def whole_table(n_rows: int) -> Folds:
    return Folds.holding_out(np.full(n_rows, TEST))


def build_folds(
    name: str, split: Split, dataset: Dataset, relations: Mapping[str, Relation], seed: int
) -> Folds:
    key: Key = ("splits", name)
    if split.given:
        folds = given_folds(dataset.cells(split.given))
        if not folds.tested.any():
            raise error("no row is marked test. Check the column.", (*key, "given"))
        return folds
    if split.folds == "each":
        return _leave_each_out(relations[split.by[0]], (*key, "folds"))

    used = [relations[axis] for axis in sorted(split.by)]
    groups = connected_groups(used, len(dataset))
    n_parts = split.folds or 2
    shares = np.array([split.test, 1 - split.test] if split.test else [1 / n_parts] * n_parts)
    key = (*key, "test" if split.test else "folds")
    part = pack(groups, dataset.y, dataset.categorical, shares, derive_seed(seed, "split", name))
    if split.test:
        _check_share(split.test, part == 0, groups, used, key)
    _check_parts(part, n_parts, groups, dataset, "group" if used else "row", key)
    return (
        Folds.holding_out(np.where(part == 0, TEST, TRAIN)) if split.test else Folds.testing(part)
    )


def describe_split(split: Split | None, folds: Folds) -> str:
    if split is None:
        return "the whole table"
    if split.given:
        shape = count(folds.n_folds, "fold") if folds.n_folds > 1 else "a hold-out"
        return f"{shape}, as given in column {quote(split.given)}"
    if split.folds == "each":
        return f"{count(folds.n_folds, 'fold')}, each leaving out one {split.by[0]}"
    shape = f"a {folds.tested.mean():.0%} hold-out" if split.test else f"{split.folds} folds"
    if split.by:
        balance = "as even in size and outcome as the groups allow"
        return f"{shape} of whole groups by {listing(split.by)}, {balance}"
    return f"{shape} of random rows, stratified by outcome"


def _leave_each_out(relation: Relation, key: Key) -> Folds:
    if not 2 <= len(relation.names) <= MOST_FOLDS:
        raise error(
            f"`each` takes 2 to {MOST_FOLDS} groups, and this axis has {len(relation.names):,}. "
            "Give a number of folds, or another axis.",
            key,
        )
    return Folds.testing(relation.key_of_rows(), relation.names)


def _check_share(
    wanted: float, tested: Ints, groups: Ints, relations: list[Relation], key: Key
) -> None:
    achieved = float(tested.mean())
    if abs(achieved - wanted) <= SHARE_TOLERANCE * min(wanted, 1 - wanted):
        return
    sizes = np.bincount(groups)
    n, largest = len(groups), int(sizes.max())
    message = f"no test set near {wanted:.1%} of {n:,} rows was found: the best is {achieved:.1%}. "
    if relations:
        within = [r.keys[groups[r.rows] == sizes.argmax()] for r in relations]
        names = [r.names[k] for r, keys in zip(relations, within, strict=True) for k in set(keys)]
        name = listing(map(quote, sorted(names)), most=3)
        message += f"The largest group ({name}) holds {count(largest, 'row')}. "
        if largest < n:
            message += (
                f"Without it a test set can have {sizes.min():,} to {n - largest:,} rows, and "
                f"with it {largest:,} to {n - sizes.min():,}. "
            )
    raise error(message + "Choose another share, or another split.", key)


def _check_parts(
    part: Ints, n_parts: int, groups: Ints, dataset: Dataset, noun: str, key: Key
) -> None:
    needs = {noun: np.ones(len(part), np.bool_)}
    if dataset.binary:
        needs |= {name: dataset.y == value for value, name in _CLASSES.items()}
    for need, rows in needs.items():
        if np.bincount(part[rows], minlength=n_parts).all():
            continue
        holders = len(np.unique(groups[rows]))
        have = f"there are {holders:,}" if need == noun else f"they lie in {count(holders, noun)}"
        most = min(holders, n_parts - 1)
        remedy = f"Use at most {most} folds" if most >= 2 else "Add data"
        where = "a fold" if key[-1] == "folds" else "one side of the split"
        raise error(f"{where} would have no {need}: {have}. {remedy}, or split another way.", key)
