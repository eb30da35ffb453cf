"""Somebody's split, read from a column."""

from dataclasses import replace

import numpy as np

from evalspec.arrays import Mask
from evalspec.data.cells import Cells, plain
from evalspec.prose import count, quote
from evalspec.spec.splits import MOST_FOLDS
from evalspec.splits.folds import DROPPED, TEST, TRAIN, VALIDATION, Folds

_ROLE_WORDS = (
    dict.fromkeys(("train", "training"), TRAIN)
    | dict.fromkeys(("validation", "valid", "val", "dev"), VALIDATION)
    | dict.fromkeys(("test", "testing"), TEST)
    | {"dropped": DROPPED}
)


def given_folds(cells: Cells) -> Folds:
    """Fold numbers are renumbered from 0 in their order. A row with no value is dropped.

    Fold -1 always trains, as in scikit-learn's PredefinedSplit.
    """
    found = cells.categories()
    gap, words = found.among(cells.gaps), [plain(value) for value in found.values]
    is_role = np.array([word in _ROLE_WORDS for word in words]) & ~gap
    is_number = np.array([word.isdecimal() and len(word) < 10 for word in words]) & ~gap
    only_trains = np.array([word == "-1" for word in words]) & ~gap & is_number.any()
    understood = is_role if is_role.any() else is_number | only_trains
    if not (understood | gap).all() or gap.all():
        raise cells.refuse(
            ~(understood | gap & understood.any())[found.codes],
            "is not a fold number or a role",
            "Use either fold numbers or the words train, validation and test.",
        )
    if is_role.any():
        roles = np.where(gap, DROPPED, [_ROLE_WORDS.get(word, DROPPED) for word in words])
        folds = Folds.holding_out(roles[found.codes])
        return _described(
            folds, "a predefined hold-out test set", cells, roles[found.codes] == DROPPED
        )
    numbers = np.array(
        [int(w) if usable else -1 for w, usable in zip(words, is_number, strict=True)]
    )
    distinct = np.unique(numbers[is_number])
    fold = np.where(is_number, np.searchsorted(distinct, numbers), -1)[found.codes]
    if len(distinct) > MOST_FOLDS:
        complaint = f"exceeds the limit of {MOST_FOLDS} folds"
        raise cells.refuse(fold >= MOST_FOLDS, complaint, "Check that this is the split's column.")
    shape = f"cross-validation with {count(len(distinct), 'predefined fold')}"
    otherwise = np.where(gap, DROPPED, TRAIN).astype(np.int8)[found.codes]
    return _described(Folds(len(distinct), fold, otherwise), shape, cells, gap[found.codes])


def _described(folds: Folds, shape: str, cells: Cells, dropped: Mask) -> Folds:
    folds = replace(folds, description=f"{shape} (column {quote(cells.name)})")
    return folds.counted("with no assigned fold", dropped)
