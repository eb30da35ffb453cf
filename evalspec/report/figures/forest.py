"""Draws rows of points with their intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from evalspec.core.prose import listing
from evalspec.report import formats
from evalspec.report.exhibits import Picture
from evalspec.report.figures.canvas import BAND, FAINT, INK, WIDTH, Canvas, shorten, text_width

# In inches, so that a figure and its caption fit a page.
TALLEST = 6.8
MARKERS = "osD^vP"


@dataclass(frozen=True)
class Mark:
    """A value and its interval, on one of a row's lines."""

    row: int
    line: int
    record: formats.Valued
    colour: str
    filled: bool
    # Where the dashes pass its line.
    reference: float | None = 0.0
    shape: Literal["point", "diamond", "band", "line"] = "point"


def draw_forest(
    rows: Sequence[str],
    lines: Sequence[str],
    panels: Mapping[str, list[Mark]],
    longest: int = 30,
    one_scale: bool = False,
) -> Picture:
    alt = _in_words(rows, lines, panels)
    rows, lines = [shorten(row, longest) for row in rows], [shorten(line) for line in lines]
    n_lines = max(len(lines), 1)
    plot_height = min(max(len(rows) * (0.1 + 0.1 * n_lines), 0.45), TALLEST)
    legend = [
        (label, Line2D([], [], color=INK, linestyle="", **_marker(line, not line, INK)))
        for line, label in enumerate(lines)
    ]
    canvas = Canvas(plot_height + 0.55, legend)
    left, gap = text_width(rows) + 0.2, 0.32
    width = (WIDTH - left + gap - 0.2) / len(panels) - gap
    for index, (label, marks) in enumerate(panels.items()):
        axes = canvas.axes(left + index * (width + gap), 0.05, width, plot_height)
        _draw_marks(axes, marks, n_lines)
        axes.set_xlabel(label)
        if one_scale and index:
            axes.sharex(canvas.figure.axes[0])
            axes.autoscale()
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_yticks(range(len(rows)) if index == 0 else [], rows if index == 0 else [])
        for row in range(1, len(rows), 2):
            axes.axhspan(row - 0.5, row + 0.5, color=BAND, linewidth=0, zorder=0)
    return canvas.picture(alt)


def _in_words(rows: Sequence[str], lines: Sequence[str], panels: Mapping[str, list[Mark]]) -> str:
    label, marks = next(iter(panels.items()))
    values = (f"{rows[m.row]} {formats.with_limits(m.record)}" for m in marks if not m.line)
    which = f"{label.strip()}, {lines[0]}" if lines else label.strip()
    return f"Estimates with confidence intervals. {which}: {listing(values, most=8)}."


def _draw_marks(axes: Axes, marks: Sequence[Mark], n_lines: int) -> None:
    step, nulls = 1 / (n_lines + 1), []
    for mark in marks:
        record, y = mark.record, mark.row - 0.5 + step * (mark.line + 1)
        if (value := formats.centre(record)) is None:
            continue
        if mark.reference is not None:
            nulls.append((mark.reference, y))
        if mark.shape != "point":
            _draw_summary(axes, mark, value, y)
            continue
        if record.low is not None and record.high is not None:
            axes.add_line(Line2D([record.low, record.high], [y, y], color=mark.colour, lw=1.2))
        style = _marker(mark.line, mark.filled, mark.colour)
        point = axes.add_line(Line2D([value], [y], color=mark.colour, **style))
        # It may overhang the axes. `verify` takes whatever is clipped for data.
        point.set_clip_box(axes.figure.bbox)
    if nulls:
        # Chance differs between rows only where the models score different rows.
        xs = [x for x, _ in nulls for _ in range(2)]
        ys = [y + side * step for _, y in nulls for side in (-0.5, 0.5)]
        ys[0], ys[-1] = -0.5, marks[-1].row + 0.5
        axes.add_line(Line2D(xs, ys, color=FAINT, linestyle="--", lw=0.7, zorder=1))
    axes.autoscale_view()
    axes.locator_params(axis="x", nbins=5)
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)


def _draw_summary(axes: Axes, mark: Mark, value: float, y: float) -> None:
    low, high = mark.record.low, mark.record.high
    if low is None or high is None:
        return
    if mark.shape == "diamond":
        axes.fill([low, value, high, value], [y, y - 0.35, y, y + 0.35], color=mark.colour, lw=0)
    else:
        width = 4 if mark.shape == "band" else 1
        axes.add_line(Line2D([low, high], [y, y], color=FAINT, lw=width, solid_capstyle="butt"))


def _marker(line: int, filled: bool, colour: str) -> dict[str, Any]:
    face = colour if filled else "white"
    return {"marker": MARKERS[line], "markersize": 4.2, "markerfacecolor": face, "zorder": 3}
