"""A table's footnotes. Each sentence is printed once, and needs no mark if it holds throughout."""

import re
from collections.abc import Iterable, Sequence
from string import ascii_lowercase

from evalspec.report.advice import sentences
from evalspec.report.exhibits import Cell, Row

MAX_VARIANTS = 3
_COUNT = re.compile(r"(?<= )(\d+(?:,\d{3})*(?:\.\d+)?)(?= [a-z])")


class Notes:
    def __init__(self, rows: Sequence[Row]) -> None:
        cells = [cell for row in rows if not row.is_heading for cell in row.cells]
        split = {cell.note: sentences(cell.note) for cell in cells if cell.note}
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


def _merged(texts: Iterable[str]) -> dict[str, str]:
    """Many sentences that differ only in their counts become one, with the range of each count."""
    pieces = {text: _COUNT.split(text) for text in texts}
    alike: dict[tuple[str, ...], list[list[str]]] = {}
    for parts in pieces.values():
        alike.setdefault(tuple(parts[::2]), []).append(parts)
    merged = {}
    for text, parts in pieces.items():
        variants = alike[tuple(parts[::2])]
        many = len(variants) > MAX_VARIANTS
        merged[text] = "".join(map(_range, zip(*variants, strict=True))) if many else text
    return merged


def _range(values: Sequence[str]) -> str:
    if len(set(values)) == 1:
        return values[0]
    ordered = sorted(values, key=lambda value: float(value.replace(",", "")))
    return f"{ordered[0]} to {ordered[-1]}"
