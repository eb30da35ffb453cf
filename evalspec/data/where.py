"""Conditions on rows."""

import numpy as np

from evalspec.arrays import Mask
from evalspec.data.cells import Cells
from evalspec.data.numbers import read_numbers
from evalspec.prose import listing, quote
from evalspec.spec.data import Condition


def meets(cells: Cells, condition: Condition) -> Mask:
    kept = np.ones(len(cells), np.bool_)
    if (condition.one_of, condition.not_, condition.present) != (None, None, None):
        found = cells.categories()
        allowed = ~found.among(condition.not_ or ())
        if condition.one_of is not None:
            allowed &= found.among(condition.one_of)
        if condition.present is not None:
            allowed &= found.among(cells.gaps) != condition.present
        kept = allowed[found.codes]
    if condition.at_least is not None or condition.at_most is not None:
        numbers = read_numbers(cells.take(np.flatnonzero(kept)))
        lowest = -np.inf if condition.at_least is None else cells.as_stored(condition.at_least)
        highest = np.inf if condition.at_most is None else cells.as_stored(condition.at_most)
        kept[kept] = (numbers >= lowest) & (numbers <= highest)
    return kept


def absent_values(cells: Cells, column: str, condition: Condition) -> list[str]:
    """A warning of values that the condition names and no row holds: most often a slip."""
    named = [*(condition.one_of or ()), *(condition.not_ or ())]
    found = cells.categories() if named else None
    absent = listing((quote(v) for v in named if found and not found.among([v]).any()), "or")
    return [f"No row has {absent} in {quote(column)}, which a condition names."] if absent else []


def describe(column: str, condition: Condition, verb: str = "must be") -> str:
    parts = []
    if condition.one_of is not None:
        parts.append(listing(map(quote, condition.one_of), "or"))
    if condition.not_ is not None:
        parts.append(f"other than {listing(map(quote, condition.not_))}")
    if condition.at_least is not None:
        parts.append(f"at least {condition.at_least:.15g}")
    if condition.at_most is not None:
        parts.append(f"at most {condition.at_most:.15g}")
    if condition.present is not None:
        parts.append("present" if condition.present else "absent")
    return f"{column} {verb} {' and '.join(parts)}"
