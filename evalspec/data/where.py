"""Conditions on rows."""

import re

import numpy as np
import pyarrow.compute as pc

from evalspec.core.arrays import Floats, Mask
from evalspec.core.messages import Message, advise
from evalspec.core.prose import count, listing, quote
from evalspec.data.cells import Categories, Cells, plain
from evalspec.data.codes import refuse_codes
from evalspec.data.dates import read_moment, read_times
from evalspec.data.identifiers import as_mask
from evalspec.data.numbers import numbers_as_written
from evalspec.spec.data import Condition

_LISTED = re.compile("[;&|]")


def meets(cells: Cells, condition: Condition) -> Mask:
    kept = np.ones(len(cells), np.bool_)
    if (condition.one_of, condition.not_, condition.present) != (None, None, None):
        found = cells.categories()
        allowed = ~found.among(condition.not_ or ())
        if condition.one_of is not None:
            allowed &= found.among(condition.one_of)
        if condition.present is not None:
            allowed &= found.among(cells.missing_values) != condition.present
        kept = allowed[found.codes]
    if condition.contains is not None:
        text = pc.utf8_lower(cells.text())
        kept &= np.logical_or.reduce(
            [as_mask(pc.match_substring(text, part.lower())) for part in condition.contains]
        )
    bounds = [(condition.at_least, np.greater_equal), (condition.at_most, np.less_equal)]
    tested = np.flatnonzero(kept)
    some, numbers = cells.take(tested), None
    for bound, compare in bounds if len(tested) else ():
        if isinstance(bound, str):
            kept[tested] &= compare(_days(some, bound), read_moment(bound, True))
        elif bound is not None:
            numbers = numbers_as_written(some) if numbers is None else numbers
            kept[tested] &= compare(numbers, cells.as_stored(bound))
    if numbers is not None:
        # A condition may serve to exclude a missing-value code, but must not let one pass.
        refuse_codes(some, numbers, used=kept[tested])
    return kept


def _days(cells: Cells, bound: str) -> Floats:
    times = read_times(cells, None)
    if not times.are_dates and (given := ~np.isnan(times.values)).any():
        remedy = "Compare it with a number, or give the `date_format` of its table."
        raise cells.refuse(given, f"is not a date, so it cannot be compared with {bound}", remedy)
    # A bound includes the whole of its day.
    return np.floor(times.values)


def absent_values(cells: Cells, column: str, condition: Condition) -> list[str]:
    """A warning of values that the condition names and no row holds: most often a slip."""
    named = [*(condition.one_of or ()), *(condition.not_ or ())]
    found = cells.categories() if named else None
    absent = listing((quote(v) for v in named if found and not found.among([v]).any()), "or")
    warnings = [f"No row has {absent} in {quote(column)}, which a condition names."] * bool(absent)
    if found and condition.one_of and not condition.contains:
        warnings += _in_lists(found, column, condition.one_of)
    if found:
        numbers = set(map(plain, named))
        equal = np.array([plain(value) in numbers for value in found.values], np.bool_)
        if others := [quote(found.values[i]) for i in np.flatnonzero(equal & ~found.among(named))]:
            warnings.append(
                f"In column {quote(column)}, {listing(others)} was read as a different code from "
                "the one that a condition names. If it is the same number, list both spellings."
            )
    return warnings


def _in_lists(found: Categories, column: str, wanted: list[str]) -> list[str]:
    """Such as missense_variant&splice_region_variant, or one value for each transcript."""
    names = set(map(plain, wanted))
    lists = [k for k, value in enumerate(found.values) if _LISTED.search(value)]
    passed = found.among(wanted)
    lists = [
        k for k in lists if not passed[k] and names & {*map(plain, _LISTED.split(found.values[k]))}
    ]
    if not lists:
        return []
    return [
        Message(
            f"In {count(int(found.sizes()[lists].sum()), 'row')}, column {quote(column)} lists a "
            f"required value among others, as in {quote(min(found.values[k] for k in lists))}, "
            "so the condition is not met.",
            advise("To keep such rows, use `contains`."),
        )
    ]


def describe(column: str, condition: Condition, verb: str = "must be") -> str:
    parts = []
    if condition.one_of is not None:
        parts.append(listing(map(quote, condition.one_of), "or"))
    if condition.not_ is not None:
        parts.append(f"other than {listing(map(quote, condition.not_))}")
    if condition.contains is not None:
        parts.append(f"text that contains {listing(map(quote, condition.contains), 'or')}")
    if (low := condition.at_least) is not None:
        parts.append(f"on or after {low}" if isinstance(low, str) else f"at least {low:.15g}")
    if (high := condition.at_most) is not None:
        parts.append(f"on or before {high}" if isinstance(high, str) else f"at most {high:.15g}")
    if condition.present is not None:
        parts.append("present" if condition.present else "absent")
    return f"{column} {verb} {' and '.join(parts)}"
