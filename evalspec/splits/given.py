"""Somebody's split, read from a column."""

import numpy as np

from evalspec.data.cells import Cells, plain
from evalspec.spec.splits import MOST_FOLDS
from evalspec.splits.folds import DROPPED, TEST, TRAIN, VALIDATION, Folds

_ROLE_WORDS = (
    dict.fromkeys(("train", "training"), TRAIN)
    | dict.fromkeys(("validation", "valid", "val", "dev"), VALIDATION)
    | dict.fromkeys(("test", "testing"), TEST)
    | {"dropped": DROPPED}
)


def given_folds(cells: Cells) -> Folds:
    """Fold numbers are renumbered from 0 in their order. A row with no value is dropped."""
    found = cells.categories()
    gap, words = found.among(cells.gaps), [plain(value) for value in found.values]
    is_role = np.array([word in _ROLE_WORDS for word in words]) & ~gap
    is_number = np.array([word.isdecimal() and len(word) < 10 for word in words]) & ~gap
    understood = is_role if is_role.any() else is_number
    if not (understood | gap).all() or gap.all():
        raise cells.refuse(
            ~(understood | gap & understood.any())[found.codes],
            "gives its row no place in the split",
            "Use fold numbers from 0 or 1 alone, or the words train, validation and test alone.",
        )
    if is_role.any():
        roles = np.where(gap, DROPPED, [_ROLE_WORDS.get(word, DROPPED) for word in words])
        return Folds.holding_out(roles[found.codes])
    numbers = np.array(
        [int(w) if usable else -1 for w, usable in zip(words, is_number, strict=True)]
    )
    distinct = np.unique(numbers[is_number])
    fold = np.where(is_number, np.searchsorted(distinct, numbers), -1)[found.codes]
    if len(distinct) > MOST_FOLDS:
        complaint = f"is past the limit of {MOST_FOLDS} folds"
        raise cells.refuse(fold >= MOST_FOLDS, complaint, "Check that this is the split's column.")
    return Folds.testing(fold)
