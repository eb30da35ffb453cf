"""How a column agrees with the outcome: too well to be a prediction, or the wrong way round."""

from collections.abc import Sequence

import numpy as np

from evalspec.arrays import Floats, percentiles
from evalspec.draft.columns import FEW_VALUES, Column
from evalspec.draft.outcome import Outcome, is_prediction
from evalspec.outcomes import supports

# With fewer rows on a side, an honest score may separate the classes by luck.
_LEAST_FOR_COPY = 20


def runs_against(scores: Floats, outcome: Outcome) -> bool:
    """By more than two standard errors."""
    scores, y = scores[: len(outcome.y)], outcome.y[: len(scores)]
    return bool(_rank_correlation(scores, y) * np.sqrt(np.sum(~np.isnan(scores + y))) < -2)


def _rank_correlation(scores: Floats, y: Floats) -> float:
    """0 where too little is known."""
    both = ~np.isnan(scores + y)
    if both.sum() < _LEAST_FOR_COPY or not (np.ptp(scores[both]) and np.ptp(y[both])):
        return 0.0
    return float(np.corrcoef(percentiles(scores[both]), percentiles(y[both]))[0, 1])


def gives_away(column: Column, outcome: Outcome) -> bool:
    """Whether it is the outcome in other words, or a replicate of it."""
    if not is_prediction(column) and column.words.startswith(f"{outcome.column.words} "):
        return True
    # Some columns were read in full, and others only at the top.
    y = outcome.y[: len(column.cells)]
    cells, known = column.cells.take(np.arange(len(y))), ~np.isnan(y)
    if column.n_values <= FEW_VALUES:
        found = cells.categories()
        known &= found.among(column.counts)[found.codes]
        groups = [y[known & (found.codes == code)] for code in range(len(found.values))]
        if not supports(outcome.kind, "classes"):
            return _are_apart(groups)
        wrong = sum(len(group) - _commonest(group) for group in groups)
        blind = int(known.sum()) - _commonest(y[known])
        return blind >= _LEAST_FOR_COPY and wrong <= (0 if is_prediction(column) else blind / 50)
    if column.numbers is None:
        return False
    numbers = column.numbers[: len(y)]
    if not supports(outcome.kind, "classes"):
        return abs(_rank_correlation(numbers, y)) > 0.999
    return _are_apart([numbers[(y == k) & ~np.isnan(numbers)] for k in np.unique(y[known])])


def _commonest(values: Floats) -> int:
    return int(np.unique(values, return_counts=True)[1].max(initial=0))


def _are_apart(groups: Sequence[Floats]) -> bool:
    spans = sorted((group.min(), group.max()) for group in groups if len(group) >= _LEAST_FOR_COPY)
    return len(spans) > 1 and all(spans[k][1] < spans[k + 1][0] for k in range(len(spans) - 1))
