"""The widths of a table's columns, for formats that have no layout engine of their own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from evalspec.report.exhibits import Table

# In letters. A longer word, such as a checksum, is broken across lines.
_MAX_WORD = 19
_PADDING = 2


@dataclass(frozen=True)
class Widths:
    """In letters, for each column: with no line break, and with a break at every space."""

    natural: Sequence[float]
    minimum: Sequence[float]

    @classmethod
    def of(cls, table: Table, measure: Callable[[str], float]) -> "Widths":
        rows = (row.cells for row in table.rows if not row.is_heading)
        body = ([f"{c.words} ({c.aside})" if c.aside else c.words for c in cells] for cells in rows)
        columns = list(zip(table.columns, *body, strict=True))
        words = ([word for text in texts for word in text.split(" ")] for texts in columns)
        return cls(
            [max(map(measure, texts)) + _PADDING for texts in columns],
            [min(max(map(measure, own)), _MAX_WORD) + 1 + _PADDING for own in words],
        )

    def proportions(self, line: float) -> list[float]:
        """Each column gets its longest word, and the rest of the line in proportion to its need."""
        pairs = zip(self.natural, self.minimum, strict=True)
        needs = [max(min(natural, line) - low, 0) for natural, low in pairs]
        spare = min(max(line - sum(self.minimum), 0) / max(sum(needs), 1), 1)
        widths = [low + spare * need for low, need in zip(self.minimum, needs, strict=True)]
        padding = max(line - sum(widths), 0) / len(widths)
        widths = [width + padding for width in widths]
        return [width / sum(widths) for width in widths]
