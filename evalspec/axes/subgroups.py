"""Subgroups: parts of the rows that each get their own estimates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from evalspec.axes.relation import Relation
from evalspec.core import weights
from evalspec.core.arrays import Floats, Ints, Mask, members, renumber
from evalspec.core.errors import Key, error
from evalspec.data.cells import Cells
from evalspec.data.dates import Times, read_moment, show_cut, show_moment
from evalspec.data.numbers import read_numbers
from evalspec.metrics.folds import in_varying_folds

MAX_SUBGROUPS = 200
NO_VALUE = "(no value)"


@dataclass(frozen=True)
class Grouping:
    name: str
    label: str
    # The rows of each subgroup, by its full name, such as `ancestry=AFR`.
    rows: dict[str, Ints]
    # The axes that are constant in a subgroup, and so give it no clusters.
    axes: tuple[str, ...] = ()
    # It comes from one split, and is not declared for all.
    of_split: bool = False
    n_withheld: int = 0
    # Its name in the spec, if results call it by another.
    declared_as: str | None = None

    def describe(self, group: str) -> tuple[str, str]:
        """The variable and its level, such as `ancestry` and `AFR`."""
        return self.declared_as or self.name, group.removeprefix(f"{self.name}=")

    def keeping(self, shown: dict[str, Ints], tested: Mask) -> "Grouping":
        """The other groups are counted, and lose their names as well as their results."""
        withheld = sum(tested[rows].any() for name, rows in self.rows.items() if name not in shown)
        return replace(self, rows=shown, n_withheld=int(withheld))

    def named(self, name: str) -> "Grouping":
        rows = {name + group.removeprefix(self.name): own for group, own in self.rows.items()}
        return replace(self, name=name, rows=rows, declared_as=self.declared_as or self.name)


def parts(name: str, codes: Ints, values: Sequence[str]) -> dict[str, Ints]:
    """Rows with the code −1 are a subgroup too: none is passed over."""
    codes = np.where(codes < 0, len(values), codes)
    named = zip([*values, NO_VALUE], members(codes), strict=False)
    return {f"{name}={value}": rows for value, rows in named if len(rows)}


def by_value(name: str, relation: Relation, key: Key) -> dict[str, Ints]:
    """A row with several values is in the subgroup of each."""
    if len(relation.names) > MAX_SUBGROUPS:
        raise error(
            f"this column has {len(relation.names):,} values, and at most {MAX_SUBGROUPS} "
            "subgroups can be reported. Give `cuts` or `quantiles`, or compute a metric `within` "
            "it.",
            key,
        )
    rows = np.append(relation.rows, np.flatnonzero(~relation.has_key))
    codes = np.append(relation.keys, np.full(len(rows) - len(relation.keys), -1))
    return {group: rows[places] for group, places in parts(name, codes, relation.names).items()}


def by_range(
    cells: Cells,
    cuts: Sequence[float],
    quantiles: int,
    weight: Floats | None = None,
    stacked: Cells | None = None,
) -> tuple[Ints, list[str]]:
    """Quantiles are those of the `stacked` imputations, if given, so that all share their cuts."""
    numbers = read_numbers(cells)
    cuts = cuts or _quantile_cuts(
        numbers if stacked is None else read_numbers(stacked), quantiles, weight
    )
    digits = next(d for d in range(4, 18) if len({f"{cut:.{d}g}" for cut in cuts}) == len(cuts))
    texts = [f"{cut:.{digits if quantiles else 15}g}" for cut in cuts]
    return _between(numbers, [cells.as_stored(cut) for cut in cuts], texts, "under", "or more")


def by_period(
    times: Times, cuts: Sequence[str], quantiles: int, key: Key, weight: Floats | None = None
) -> tuple[Ints, list[str]]:
    moments = [read_moment(cut, times.are_dates) for cut in cuts]
    if np.isnan(moments).any():
        held = "dates like 2022-01-31" if times.are_dates else "numbers, as the column does"
        raise error(
            f"these cuts are not on the scale of the time axis. Give {held}.", (*key, "cuts")
        )
    moments = moments or _quantile_cuts(
        np.floor(times.values) if times.are_dates else times.values, quantiles, weight
    )
    texts = [show_cut(moment, times.are_dates) for moment in moments]
    # Periods within one month need their days to have distinct names.
    if cuts or len(set(texts)) < len(texts):
        texts = [show_moment(moment, times.are_dates) for moment in moments]
    return _between(times.values, moments, texts, "before", "or later")


def _quantile_cuts(numbers: Floats, quantiles: int, weight: Floats | None) -> list[float]:
    known = numbers[~np.isnan(numbers)]
    if not len(known) or not len(above := known[known > known.min()]):
        return []
    probabilities = np.arange(1, quantiles) / quantiles
    if weight is None:
        found = np.quantile(known, probabilities, method="higher")
    else:
        between = weights.quantiles(known, probabilities, weight[~np.isnan(numbers)])
        found = np.array([known[known >= cut].min() for cut in between])
    # A cut at the lowest value would part nothing, so it moves to the next one.
    return sorted(set(np.maximum(found, above.min()).tolist()))


def _between(
    values: Floats, cuts: Sequence[float], texts: Sequence[str], below: str, onward: str
) -> tuple[Ints, list[str]]:
    """A value that equals a cut is in the range above it."""
    codes = np.where(np.isnan(values), -1, np.searchsorted(cuts, values, side="right"))
    if not texts:
        return codes, ["all"]
    inner = (f"{a} to {below} {b}" for a, b in pairwise(texts))
    return codes, [f"{below} {texts[0]}", *inner, f"{texts[-1]} {onward}"]


def by_purity(relation: Relation, y: Floats) -> tuple[Ints, list[str]]:
    key = relation.group_of_rows()
    mixed = in_varying_folds(y, renumber(key + 1), key >= 0)
    return np.where(key < 0, -1, mixed), ["pure", "mixed"]
