"""Scores that were computed elsewhere, turned so that higher means more."""

from evalspec.arrays import Floats
from evalspec.data.cells import Cells
from evalspec.data.numbers import read_numbers
from evalspec.spec.models import Scores


def read_scores(cells: Cells, model: Scores) -> Floats:
    scores = read_numbers(cells)
    if model.output == "probability" and (outside := (scores < 0) | (scores > 1)).any():
        raise cells.refuse(outside, "is no probability", "Correct it, or set `output: score`.")
    return -scores if model.direction == "lower" else scores
