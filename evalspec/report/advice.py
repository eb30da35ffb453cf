"""Separates advice to the authors from the facts that a reader of the report needs.

A message states its facts first. A later sentence that names a key of the spec, which is marked
with backticks, is advice.
"""

import re
from dataclasses import dataclass, field, replace
from itertools import groupby

from evalspec.report.blocks import Block, Box, Paragraph, Points
from evalspec.report.exhibits import Cell, Figure, Row, Table

_SENTENCE_END = re.compile(r"(?:(?<=[.?])|(?<=[.?][”\"]))(?<!\bal\.)(?<!e\.g\.) (?=[A-Z`“])")


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


def facts(text: str) -> str:
    return Advice().take(text)


@dataclass
class Advice:
    # Each piece of advice, with the first fact that prompted it.
    reasons: dict[str, str] = field(default_factory=dict)

    def take(self, text: str, in_caption: bool = False) -> str:
        """Keeps the advice in `text`, and returns the rest."""
        if "`" not in text:
            return text
        first, *later = sentences(text)
        kept, reason = [first], first
        for is_advice, run in groupby(later, lambda sentence: "`" in sentence):
            if is_advice:
                self.reasons.setdefault(" ".join(run), reason)
            else:
                kept += run
                # A message leads with its fact, and a caption has several.
                reason = kept[-1] if in_caption else first
        return " ".join(kept)

    def take_from(self, block: Block) -> Block:
        match block:
            case Paragraph():
                return self._paragraph(block)
            case Points():
                return replace(block, items=[*map(self._paragraph, block.items)])
            case Box():
                return replace(block, blocks=[*map(self.take_from, block.blocks)])
            case Figure():
                return replace(block, caption=self.take(block.caption, in_caption=True))
            case Table():
                rows = [Row([*map(self._cell, row.cells)], row.is_heading) for row in block.rows]
                caption = self.take(block.caption, in_caption=True)
                return replace(block, caption=caption, rows=rows)
        return block

    def _paragraph(self, paragraph: Paragraph) -> Paragraph:
        if paragraph.style == "quoted":
            return paragraph
        return replace(paragraph, text=self.take(paragraph.text))

    def _cell(self, cell: Cell) -> Cell:
        if not (cell.has_keys or cell.note):
            return cell
        text = self.take(cell.text) if cell.has_keys else cell.text
        return replace(cell, text=text, note=cell.note and self.take(cell.note))
