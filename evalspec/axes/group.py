"""The group axis: rows are related when they share a value."""

import re

import numpy as np

from evalspec.axes.relation import Relation
from evalspec.data.cells import NO_NAME, Cells, natural_order
from evalspec.prose import count, listing, quote

MANY_GAPS = 0.05
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_SPREADSHEET_DATE = re.compile(rf"\d\d?-({_MONTHS})|({_MONTHS})-\d\d?")
_WORDS_FOR_GAPS = ("na", "n/a", "#n/a", "nan", "none", "null", "unknown")


def group_relation(cells: Cells) -> tuple[Relation, list[str]]:
    """The relation, and warnings about its values.

    Letter case is ignored: to split BRCA1 from brca1 would leak, and to join two names never can.
    """
    found = cells.categories()
    gaps = {*NO_NAME, *(gap.casefold() for gap in cells.table.keys.missing)}
    spellings: dict[str, list[str]] = {}
    for value in found.values:
        spellings.setdefault(value.casefold(), []).append(value)
    number = {
        key: index for index, key in enumerate(sorted(spellings.keys() - gaps, key=natural_order))
    }
    keys = np.array([number.get(value.casefold(), -1) for value in found.values])[found.codes]
    rows = np.flatnonzero(keys >= 0)
    relation = Relation(len(cells), rows, keys[rows], [min(spellings[key]) for key in number])

    column, warnings = quote(cells.name), []
    if (unnamed := len(cells) - len(rows)) > MANY_GAPS * len(cells):
        warnings.append(
            f"Column {column} is empty in {unnamed:,} of {len(cells):,} rows, which are taken to "
            "be related to no other."
        )
    if varied := sum(len(spellings[key]) > 1 for key in number):
        warnings.append(
            f"Column {column} spells {count(varied, 'name')} in more than one letter case. "
            "Each is taken as one group."
        )
    if dates := [min(spellings[key]) for key in number if _SPREADSHEET_DATE.fullmatch(key)]:
        warnings.append(
            f"Column {column} holds {listing(map(quote, dates), most=3)}: a spreadsheet may have "
            "turned gene names into dates. Restore them, or one gene may count as two groups."
        )
    if words := [min(spellings[key]) for key in _WORDS_FOR_GAPS if key in number]:
        warnings.append(
            f"Column {column} holds {listing(map(quote, words))}, taken as the name of a group. "
            "If it marks a gap, list it under `missing`."
        )
    return relation, warnings
