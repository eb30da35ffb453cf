"""The unit that intervals resample."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from evalspec.arrays import Ints, effective_number
from evalspec.axes.relation import Relation, connected_groups
from evalspec.prose import count, listing
from evalspec.results.summaries import UnitSummary

LEAST_MERGED_GROUPS = 5


@dataclass(frozen=True)
class Unit:
    of_rows: Ints
    summary: UnitSummary
    # The groups of the other axes, where the axes cross and so have no common unit.
    crossed: tuple[Ints, ...] = ()


def find_unit(
    dependence: Mapping[str, Relation], n_rows: int, copies: Relation | None = None
) -> Unit:
    """The connected groups of the dependence axes, or with none the rows."""
    names = sorted(dependence)
    merged = _unit(names, dependence, n_rows, copies)
    if len(names) < 2 or merged.summary.n_units >= LEAST_MERGED_GROUPS:
        return merged
    singles = [_unit([name], dependence, n_rows, copies) for name in names]
    coarsest = min(singles, key=lambda unit: unit.summary.n_effective)
    note = (
        f"The axes {listing(names)} merge into {count(merged.summary.n_units, 'group')}, so the "
        f"unit is {coarsest.summary.axes[0]}, the axis with the fewest effective units. "
        "Each interval is widened to cover those from the other axes."
    )
    others = tuple(unit.of_rows for unit in singles if unit is not coarsest)
    return Unit(coarsest.of_rows, coarsest.summary.model_copy(update={"note": note}), others)


def _unit(
    names: list[str], relations: Mapping[str, Relation], n_rows: int, copies: Relation | None
) -> Unit:
    groups = connected_groups(
        [*(relations[name] for name in names), *filter(None, [copies])], n_rows
    )
    sizes = np.bincount(groups)
    summary = UnitSummary(
        axes=names if names or not copies else ["id"],
        n_units=len(sizes),
        n_effective=effective_number(sizes),
        largest_share=float(sizes.max() / n_rows),
    )
    return Unit(groups, summary)
