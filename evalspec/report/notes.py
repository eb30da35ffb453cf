"""A table's footnotes. Each sentence is printed once, and needs no mark if it holds throughout."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from string import ascii_lowercase

from evalspec.core.messages import Statement, statements
from evalspec.report.exhibits import Cell, Row

MAX_VARIANTS = 3


class Notes:
    def __init__(self, rows: Sequence[Row]) -> None:
        cells = [cell for row in rows if not row.is_heading for cell in row.cells]
        split = {cell.note: statements(cell.note) for cell in cells if cell.note}
        merged = _merged(sentence for own in split.values() for sentence in own)
        self._own = {note: [merged[sentence] for sentence in own] for note, own in split.items()}
        with_interval = [self._own.get(cell.note or "", []) for cell in cells if cell.has_interval]
        common = [
            sentence
            for sentence in (with_interval[0] if len(with_interval) > 2 else ())
            if all(sentence in own for own in with_interval)
        ]
        # Sentences that always occur together share a letter.
        by_notes: dict[tuple[str, ...], list[str]] = {}
        for sentence in dict.fromkeys(merged.values()):
            if sentence not in common:
                notes = tuple(note for note, own in self._own.items() if sentence in own)
                by_notes.setdefault(notes, []).append(sentence)
        self._marks: dict[str, list[str]] = {}
        # Each with its letter, if it has one.
        self.lines = [("", f"All estimates: {' '.join(common)}")] * bool(common)
        for index, (notes, text) in enumerate(by_notes.items()):
            letter = ascii_lowercase[index % 26] + str(index // 26 or "")
            self.lines.append((letter, " ".join(text)))
            for note in notes:
                self._marks.setdefault(note, []).append(letter)

    def mark(self, cell: Cell) -> str:
        return ",".join(self._marks.get(cell.note or "", ()))


def _merged(every: Iterable[Statement]) -> dict[Statement, str]:
    """Many statements that differ only in their counts become one, with the range of each count."""
    distinct, alike = dict.fromkeys(every), defaultdict(list)
    for own in distinct:
        alike[own.pattern].append(own.counts)
    return {
        own: own.filled(map(_range, zip(*alike[own.pattern], strict=True)))
        if len(alike[own.pattern]) > MAX_VARIANTS
        else str(own)
        for own in distinct
    }


def _range(counts: Sequence[float]) -> str:
    return " to ".join(f"{n:,}" for n in dict.fromkeys((min(counts), max(counts))))
