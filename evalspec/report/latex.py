"""Tables as LaTeX with booktabs. Users' text stays text."""

import re
import unicodedata
from dataclasses import replace
from itertools import groupby

from evalspec.core.prose import printable
from evalspec.report.exhibits import Cell, Table
from evalspec.report.notes import Notes
from evalspec.report.widths import Widths

# Letters that fit a line of the narrowest standard class at \footnotesize.
LINE = 80
MAX_ROWS_ON_A_PAGE = 36
_SPAN = r">{\raggedright\arraybackslash}p{\dimexpr\linewidth-2\tabcolsep\relax}"
_SIGNS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}", "\xa0": "~", "–": "--", "—": "---", "“": "``", "”": "''", "‘": "`",
    "’": "'", "…": r"\dots{}", "§": r"\S{}", "†": r"\dag{}", "°": r"$^\circ$", "²": "$^2$",
    "−": "$-$", "±": r"$\pm$", "×": r"$\times$", "≥": r"$\geq$", "≤": r"$\leq$", "·": r"$\cdot$",
    "→": r"$\rightarrow$", "√": r"$\surd$", "µ": r"$\mu$", "λ": r"$\lambda$",
    **{c: f"$\\{unicodedata.name(c).split()[-1].lower()}$" for c in "αβγδεζηθικμνξπρστυφχψω"},
    **{c: f"$\\{unicodedata.name(c).split()[-1].title()}$" for c in "ΓΔΘΞΠΣΦΨΩ"},
}  # fmt: skip
# The accented letters that pdfLaTeX sets with no package.
_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"


def escape(text: str) -> str:
    parts: list[str] = []
    for known, run in groupby(printable(text), _is_known):
        letters = "".join(run)
        if known:
            parts += (_SIGNS.get(letter, letter) for letter in re.sub("-(?=-)", "-\0", letters))
        else:
            # XeLaTeX and LuaLaTeX take any script. pdfLaTeX would stop, so it gets the numbers.
            numbers = " ".join(f"U+{ord(letter):04X}" for letter in letters)
            parts.append(rf"\ifdefined\Umathcode{{}}{letters}\else\allowbreak({numbers})\fi{{}}")
    return "".join(parts).replace("\0", "{}").replace(r"\Umathcode{}", r"\Umathcode ")


def _is_known(letter: str) -> bool:
    parts = unicodedata.normalize("NFD", letter)
    accented = letter < "\u0180" and parts[0].isascii() and set(parts[1:]) <= set(_ACCENTS)
    return accented or letter in _SIGNS or letter in "ßæÆœŒøØłŁ"


def _with_code(text: str) -> str:
    parts = re.split(r"`([^`]+)`", text)
    return "".join(
        rf"\texttt{{{_breakable(part)}}}" if index % 2 else _breakable(part)
        for index, part in enumerate(parts)
    )


def _breakable(text: str) -> str:
    """A checksum or a path has no space to break a line at."""
    return r"\allowbreak{}".join(
        map(escape, re.sub(r"(\S{16})(?=\S{8})", "\\1\n", printable(text)).split("\n"))
    )


def _cell(cell: Cell, notes: Notes) -> str:
    text = (_with_code if cell.has_keys else _breakable)(cell.words)
    text = rf"\textbf{{{text}}}" if cell.strong else text
    text += rf"\textsuperscript{{{notes.mark(cell)}}}" if notes.mark(cell) else ""
    text += f" ({escape(cell.aside)})" if cell.aside else ""
    return r"\quad{}" * cell.indented + text


def _width(text: str) -> int:
    return len(text) + 7 * (0 if text.isascii() else sum(not _is_known(letter) for letter in text))


def _with_whole_intervals(table: Table) -> Table:
    """With no break of a line inside one, if there is room for that."""

    def tied(cell: Cell) -> Cell:
        return replace(cell, aside=cell.aside.replace(" to ", "\xa0to\xa0"))

    whole = replace(table, rows=[replace(r, cells=[*map(tied, r.cells)]) for r in table.rows])
    return whole if sum(Widths.of(whole, _width).minimum) <= LINE else table


def _column_types(table: Table) -> list[str]:
    """Natural widths if they fit, and otherwise columns that wrap."""
    widths = Widths.of(table, _width)
    numeric = [index >= table.text_columns for index in range(len(table.columns))]
    if sum(widths.natural) <= LINE:
        return ["r" if is_number else "l" for is_number in numeric]
    return [
        rf">{{\ragged{'left' if is_number else 'right'}\arraybackslash}}"
        rf"p{{\dimexpr{proportion - 0.0005:.3f}\linewidth-2\tabcolsep\relax}}"
        for proportion, is_number in zip(widths.proportions(LINE), numeric, strict=True)
    ]


def to_latex(table: Table) -> str:
    table = _with_whole_intervals(table)
    notes, types = Notes(table.rows), _column_types(table)
    head = [r"\toprule", " & ".join(map(_breakable, table.columns)) + r" \\", r"\midrule"]
    body: list[str] = []
    for row in table.rows:
        if row.is_heading:
            wide = _width(row.cells[0].text + row.cells[0].aside) > LINE / 2
            text = _cell(Cell(row.cells[0].text, row.cells[0].aside, strong=True), notes)
            kind = _SPAN if wide else "l"
            body.append(r"\addlinespace" * bool(body))
            body.append(rf"\multicolumn{{{len(types)}}}{{{kind}}}{{{text}}} \\")
        else:
            body.append(" & ".join(_cell(cell, notes) for cell in row.cells) + r" \\")
    caption = rf"\caption{{\textbf{{{escape(table.title)}.}} {_with_code(table.caption)}}}"
    footnotes = [rf"\par\noindent\textsuperscript{{{v}}} {_with_code(k)}" for v, k in notes.lines]
    setup, columns = r"\footnotesize\setlength{\tabcolsep}{4pt}", "".join(types)
    height = sum(1 + max(len(c.words) for c in row.cells) // 40 for row in table.rows)
    if height > MAX_ROWS_ON_A_PAGE:
        lines = [
            rf"\begingroup{setup}", rf"\begin{{longtable}}{{{columns}}}", rf"{caption} \\", *head,
            r"\endfirsthead", *head, r"\endhead", *body, r"\bottomrule", r"\end{longtable}",
            *footnotes, r"\par\endgroup",
        ]  # fmt: skip
    else:
        lines = [
            r"\begin{table}[htbp]", caption, rf"\medskip\centering{setup}",
            rf"\begin{{tabular}}{{{columns}}}", *head, *body, r"\bottomrule", r"\end{tabular}",
            r"\par\smallskip\raggedright", *footnotes, r"\end{table}",
        ]  # fmt: skip
    return "\n".join([r"% Needs \usepackage{array,booktabs,longtable}.", *filter(None, lines), ""])
