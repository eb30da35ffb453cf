"""The report as a Word document.

python-docx supplies the package, the styles and the images. The body comes from one template, as
the HTML does, because adding table cells through python-docx is many times slower.
"""

import io
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import qn
from docx.shared import Inches, Mm, Pt, RGBColor

from evalspec.core.prose import printable
from evalspec.report.blocks import Section
from evalspec.report.exhibits import Cell, Picture, Table
from evalspec.report.figures.canvas import letters
from evalspec.report.page import render
from evalspec.report.study import StudyView
from evalspec.report.widths import Widths

_PAPER = {"a4": (Mm(210), Mm(297)), "letter": (Inches(8.5), Inches(11))}
_TEXT_WIDTH = Inches(6.8)
# Letters that fit a line of a table.
_LINE = 112
_INK, _SOFT, _ACCENT = "1D232A", "56616C", "0B4F79"
_SANS, _SERIF, _MONO = "Arial", "Times New Roman", "Courier New"
# Each paragraph style's font, size, colour and weight, and its space before and after, in points.
_STYLES = {
    "Normal": (_SERIF, 11, _INK, False, 0, 6),
    "Title": (_SANS, 20, _INK, True, 0, 6),
    "Subtitle": (_SANS, 9, _SOFT, False, 0, 6),
    "Heading 1": (_SANS, 13, _ACCENT, True, 16, 6),
    "Heading 2": (_SANS, 10.5, _INK, True, 10, 4),
    "Caption": (_SANS, 8.5, _INK, False, 8, 6),
    "Footer": (_SANS, 8, _SOFT, False, 0, 0),
    "Table Text": (_SANS, 8.5, _INK, False, 1.5, 1.5),
    "Table Note": (_SANS, 8, _SOFT, False, 3, 3),
    "Small Text": (_SANS, 8.5, _INK, False, 3, 3),
    "Small Bullet": (_SANS, 8.5, _INK, False, 0, 3),
    "Figure": (_SERIF, 11, _INK, False, 10, 0),
    "Bibliography": (_SERIF, 9.5, _INK, False, 0, 2),
    "Listing": (_MONO, 7.5, _INK, False, 0, 0),
}


def to_docx(study: StudyView, sections: Sequence[Section]) -> bytes:
    document = docx.Document()
    _set_properties(document, study)
    _set_styles(document)
    page = document.sections[0]
    page.page_width, page.page_height = width, _ = _PAPER[study.options.paper]
    page.left_margin = page.right_margin = Inches((width.inches - _TEXT_WIDTH.inches) / 2)
    page.top_margin = page.bottom_margin = Mm(20)

    def embed(picture: Picture) -> dict[str, Any]:
        link, _ = document.part.get_or_add_image(io.BytesIO(picture.png))
        height = round(_TEXT_WIDTH * picture.height / picture.width)
        return {"link": link, "width": _TEXT_WIDTH, "height": height}

    body, footer = parse_xml(
        render(
            "word.xml",
            records=study.records,
            sections=sections,
            embed=embed,
            grid=_grid,
            plain=printable,
            spans=_spans,
            unbroken=_unbroken,
        )
    )
    document.element.body[0:0] = list(body)
    page.footer.paragraphs[0]._p[:] = list(footer)
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def _set_properties(document: Document, study: StudyView) -> None:
    properties, provenance = document.core_properties, study.records.provenance
    # Word allows no longer a title.
    properties.title = printable(study.records.title)[:255]
    properties.author = properties.comments = ""
    properties.created = properties.modified = datetime.fromisoformat(provenance.created)
    # The blank document is in an old format, which Word would open in compatibility mode.
    for setting in document.settings.element.iter(qn("w:compatSetting")):
        if setting.get(qn("w:name")) == "compatibilityMode":
            setting.set(qn("w:val"), "15")


def _set_styles(document: Document) -> None:
    styles = document.styles
    for name, (font, size, colour, bold, before, after) in _STYLES.items():
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        # This removes the theme's fonts, which would override those named here.
        style.element.get_or_add_rPr().clear()
        style.font.name, style.font.size, style.font.bold = font, Pt(size), bold
        style.font.color.rgb = RGBColor.from_string(colour)
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1
    styles["Bibliography"].paragraph_format.left_indent = Pt(14)
    styles["Bibliography"].paragraph_format.first_line_indent = Pt(-14)
    styles["Small Bullet"].base_style = styles["List Bullet"]
    styles.add_style("Code", WD_STYLE_TYPE.CHARACTER).font.name = _MONO


def _spans(text: str) -> list[tuple[str, bool]]:
    """Its parts, each with whether backticks marked it as a key of the spec."""
    parts = re.split(r"`([^`]+)`", text)
    return [(part, bool(index % 2)) for index, part in enumerate(parts) if part]


def _unbroken(interval: str) -> str:
    return interval.replace(" to ", "\xa0to\xa0")


def _grid(table: Table) -> list[int]:
    """The columns' widths, in twentieths of a point."""

    def as_printed(cell: Cell, is_number: bool) -> Cell:
        aside = _unbroken(cell.aside)
        if aside and is_number and table.stacked:
            return Cell(max(cell.text, f"({aside})", key=len))
        return replace(cell, aside=aside)

    rows = [
        replace(
            row, cells=[as_printed(c, k >= table.text_columns) for k, c in enumerate(row.cells)]
        )
        for row in table.shown
    ]
    proportions = Widths.of(replace(table, rows=rows), letters).proportions(_LINE)
    return [int(proportion * _TEXT_WIDTH.twips) for proportion in proportions]
