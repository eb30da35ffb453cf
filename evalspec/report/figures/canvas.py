"""The look that all figures share."""

import io
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.lines import Line2D
from matplotlib.text import Text

from evalspec.core.prose import count, listing, printable
from evalspec.report.exhibits import Picture

WIDTH = 6.9
DPI = 300
INK, FAINT, BAND = "#1d232a", "#8a939c", "#f3f5f7"
# Okabe and Ito's palette for colour-blind readers, then some of Paul Tol's.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#555555")
_DASHES = ("-", "--", ":", "-.")
_INCHES_A_LETTER = 0.06
_STYLE: Any = {
    "font.family": "sans-serif",
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.titleweight": "bold",
    "axes.linewidth": 0.6,
    "axes.edgecolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "text.color": INK,
    "legend.frameon": False,
    # Users' labels are text, never mathematics or TeX.
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "evalspec",
}


@dataclass(frozen=True)
class Pen:
    colour: str
    dashes: Any = "-"


def sample_line(colour: str, dashes: Any = "-", width: float = 1.3) -> Line2D:
    """For a legend."""
    return Line2D([], [], color=colour, linestyle=dashes, lw=width)


def pens(models: Iterable[str]) -> dict[str, Pen]:
    """One for each model, throughout the report."""
    return {
        model: Pen(_COLOURS[index % len(_COLOURS)], _DASHES[index // len(_COLOURS) % len(_DASHES)])
        for index, model in enumerate(dict.fromkeys(models))
    }


@contextmanager
def house_style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # The SVG holds text, which the reader's own fonts draw.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def letters(label: str) -> float:
    """Its width, in average Latin letters."""
    wide = (unicodedata.east_asian_width(letter) in "WF" for letter in label)
    return len(label) + sum(wide) + 0.3 * sum(letter.isupper() for letter in label)


def shorten(label: str, most: int = 36) -> str:
    label = printable(label)
    most = max(round(most * len(label) / max(letters(label), 1)), 4)
    # Long labels tend to differ at their ends.
    return label if len(label) <= most else f"{label[: most // 2]}…{label[1 - most // 2 :]}"


def shown_of(*parts: tuple[str, Sized, Sized]) -> str:
    """A sentence for a caption, from each noun with the items that are drawn and all its items."""
    cut = [
        f"{len(some)} of {count(len(every), noun)}"
        for noun, some, every in parts
        if len(some) < len(every)
    ]
    return f" The figure shows {listing(cut)}." if cut else ""


def text_width(labels: Iterable[str]) -> float:
    return _INCHES_A_LETTER * max(map(letters, labels), default=0)


class Canvas:
    """Laid out in inches from the top left, which is several times faster than a layout engine."""

    def __init__(self, height: float, legend: Sequence[tuple[str, Line2D]] = ()) -> None:
        """A legend adds its own height, below the rest."""
        labels = [label for label, _ in legend]
        columns = max(1, min(len(labels), int(WIDTH / (text_width(labels) + 0.6))))
        if sum(text_width([label]) + 0.6 for label in labels) <= WIDTH:
            columns = max(len(labels), 1)
        self.height = height + (0.18 * -(-len(labels) // columns) + 0.1 if labels else 0.0)
        self.figure = Figure((WIDTH, self.height))
        if legend:
            self.figure.legend(
                [handle for _, handle in legend],
                [f" {label}" for label in labels],
                loc="upper center",
                bbox_to_anchor=(0.5, 1 - height / self.height),
                ncols=columns,
                handletextpad=0.3,
                borderaxespad=0,
            )

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        bottom = 1 - (top + height) / self.height
        return self.figure.add_axes((left / WIDTH, bottom, width / WIDTH, height / self.height))

    def picture(self, alt: str) -> Picture:
        buffer = io.BytesIO()
        self.figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
        # WeasyPrint does not find a font whose name is in quotes.
        quoted = ", ".join(f"'{name}'" for name in _STYLE["font.sans-serif"])
        svg = buffer.getvalue().replace(quoted.encode(), quoted.replace("'", "").encode())
        return Picture(_ungrouped(svg), WIDTH, self.height, printable(alt), self._png)

    def _png(self) -> bytes:
        buffer, texts = io.BytesIO(), self.figure.findobj(Text)
        with house_style():
            families = ["sans-serif", *_fallback_fonts("".join(text.get_text() for text in texts))]
            for text in texts:
                text.set_fontfamily(families)
            self.figure.savefig(buffer, format="png", dpi=DPI, metadata={"Software": None})
        return buffer.getvalue()


def _ungrouped(svg: bytes) -> bytes:
    """Without the groups that only name their contents, each of which slows the PDF."""
    is_idle: list[bool] = []

    def kept(tag: re.Match[bytes]) -> bytes:
        if tag[0].endswith(b"/>"):
            return tag[0]
        if tag[0] != b"</g>":
            is_idle.append(bool(re.fullmatch(rb'<g( id="[^"]*")?>', tag[0])))
            return b"" if is_idle[-1] else tag[0]
        return b"" if is_idle.pop() else tag[0]

    return re.sub(rb"<g\b[^>]*>|</g>", kept, svg)


def _fallback_fonts(text: str) -> list[str]:
    """Installed fonts for the letters that the usual one lacks, which matplotlib does not seek."""
    usual = get_font(findfont(FontProperties()))
    lacking = {code for code in map(ord, text) if code > 127 and not usual.get_char_index(code)}
    families = []
    # The Last Resort font has a placeholder for every letter.
    fonts = (font for font in fontManager.ttflist if not font.name.startswith("Last Resort"))
    for font in sorted(fonts, key=lambda font: ("Sans" not in font.name, font.name)):
        if lacking and (held := set(filter(get_font(font.fname).get_char_index, lacking))):
            families.append(font.name)
            lacking -= held
    return families
