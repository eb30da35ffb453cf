"""Any column as strata."""

import numpy as np

from evalspec.arrays import Ints, quartile_codes
from evalspec.axes.group import group_relation
from evalspec.data.cells import Cells
from evalspec.data.numbers import parse_numbers
from evalspec.models.features import MAX_NUMERIC_CATEGORIES


def strata_of(cells: Cells) -> Ints:
    """A column's values, or the quartiles of one with many numbers. A gap is -1."""
    relation = group_relation(cells)
    if len(relation.names) > MAX_NUMERIC_CATEGORIES:
        numbers, is_text = parse_numbers(cells)
        if not is_text.any():
            codes = quartile_codes(np.nan_to_num(numbers, nan=np.inf))
            return np.where(np.isnan(numbers), -1, codes)
    return relation.key_of_rows()
