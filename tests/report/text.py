"""A report as plain text, for reading and for comparing."""

import textwrap

from evalspec.report.blocks import Box, Heading, Listing, Paragraph, Points
from evalspec.report.exhibits import Figure, Table
from evalspec.report.notes import Notes
from evalspec.report.sections import build_sections
from evalspec.report.study import StudyView


def report_text(records, figures=None, skip=()):
    """By section. Without `figures`, nothing is drawn."""
    sections = build_sections(StudyView(records), figures or {})
    return {
        section.anchor: "\n".join([f"# {section.title}", *_lines(section.blocks)])
        for section in sections
        if section.anchor not in skip
    }


def wrapped(text):
    lines = (textwrap.fill(line, 120, subsequent_indent="  ") for line in text.splitlines())
    return "\n".join(lines) + "\n"


def _lines(blocks):
    for block in blocks:
        match block:
            case Heading():
                yield f"## {block.text}"
            case Paragraph():
                yield f"{block.lead} {block.text}".strip()
            case Points():
                yield from (f"- {line}" for line in _lines(block.items))
            case Box():
                yield from _lines(block.blocks)
            case Listing():
                yield block.text
            case Figure():
                yield f"Figure {block.number}. {block.title}. {block.caption}"
            case Table():
                yield from _table(block)


def _table(table):
    notes = Notes(table.shown)
    yield f"Table {table.number}. {table.title}. {table.caption}"
    yield "| " + " | ".join(table.columns)
    for row in table.shown:
        yield "| " + " | ".join(
            cell.words
            + f" [{notes.mark(cell)}]" * bool(notes.mark(cell))
            + f" ({cell.aside})" * bool(cell.aside)
            for cell in row.cells
        )
    yield from (f"[{letter}] {note}" for letter, note in notes.lines)
