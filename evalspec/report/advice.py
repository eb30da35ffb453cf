"""Moves advice on the spec out of the report's blocks, for the notes to the authors."""

from dataclasses import dataclass, field, replace
from itertools import groupby

from evalspec.core.messages import Message, facts
from evalspec.report.blocks import Block, Box, Paragraph, Points
from evalspec.report.exhibits import Cell, Figure, Row, Table


@dataclass
class Advice:
    # Each piece of advice, with the first fact that prompted it.
    reasons: dict[str, str] = field(default_factory=dict)

    def take(self, text: str, in_caption: bool = False) -> str:
        """Keeps the advice in `text`, and returns the rest."""
        if not isinstance(text, Message):
            return text
        reason = ""
        for is_advice, run in groupby(text.statements, lambda own: own.is_advice):
            sentences = [*map(str, run)]
            if is_advice:
                self.reasons.setdefault(" ".join(sentences), reason)
            else:
                # A message leads with its fact, and a caption has several.
                reason = sentences[-1] if in_caption else reason or sentences[0]
        return facts(text)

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
        return replace(paragraph, text=self.take(paragraph.text))

    def _cell(self, cell: Cell) -> Cell:
        if not (cell.has_keys or cell.note):
            return cell
        return replace(cell, text=self.take(cell.text), note=cell.note and self.take(cell.note))
