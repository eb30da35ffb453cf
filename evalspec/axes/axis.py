"""An axis with its data."""

from collections.abc import Callable
from dataclasses import dataclass, field

from evalspec.arrays import Ints, Mask
from evalspec.axes.relation import Relation
from evalspec.data.dates import Times


@dataclass(frozen=True)
class BoundAxis:
    # It completes "rows are related when".
    meaning: str
    relation: Relation
    # How a value in the spec is spelled to match the relation's names, if it can name one.
    spell: Callable[[str], str] | None = None
    # Stretches in their order, for a split to deal where related rows chain without end.
    tiles: Relation | None = None
    # For each tile, the protein or chromosome that it is on.
    tile_lines: Ints | None = None
    # Splits deal tiles even where whole groups would do.
    always_tiled: bool = False
    times: Times | None = None
    # Rows that no split uses, by the reason.
    dropped: dict[str, Mask] = field(default_factory=dict)
    # The same number for rows that are the same variant or sequence, or -1.
    identity: Ints | None = None
    note: str | None = None
