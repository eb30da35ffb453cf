"""Figures of a metric by layer, by training size, and across many outcomes."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter, ScalarFormatter

from evalspec.core.prose import listing, the
from evalspec.report import development
from evalspec.report.exhibits import Figure
from evalspec.report.figures.canvas import FAINT, WIDTH, Canvas, Pen, sample_line, shorten
from evalspec.report.view import TaskView
from evalspec.results.records import Point, slice_name

MAX_LINES = 8
MAX_PANELS = 3
_TITLES = {"layer": "performance of probes by layer", "learning_curve": "learning curves"}
_CAPTIONS = {
    "layer": "Each model's layer was chosen by inner cross-validation, and not from this figure. "
    "A model with a single layer is drawn as a horizontal line.",
    "learning_curve": "Each smaller training set is a subset of the larger ones, with clusters "
    "kept intact.",
}


def series_figures(view: TaskView, pens: Mapping[str, Pen]) -> Iterator[Figure]:
    split = view.task.splits[0]
    for series, title in _TITLES.items():
        lines: dict[str, list[Point]] = {}
        for point in view.points:
            if (point.split, point.series) == (split.name, series) and point.value is not None:
                lines.setdefault(point.model, []).append(point)
        lines = dict(list(lines.items())[:MAX_LINES])
        if not lines:
            continue
        labels = [shorten(view.label(model)) for model in lines]
        handles = [sample_line(pens[model].colour) for model in lines]
        canvas = Canvas(2.75, list(zip(labels, handles, strict=True)))
        axes = canvas.axes(1.2, 0.1, WIDTH - 2.2, 2.1)
        for model, points in lines.items():
            _line(axes, points, pens[model].colour, level=series == "layer" and len(points) == 1)
        ticks = max(lines.values(), key=len)
        if series == "layer" and len(ticks) > 1:
            placed = {p.x: p for points in lines.values() if len(points) > 1 for p in points}
            ticks = [placed[x] for x in sorted(placed)]
        _frame(axes, series, ticks)
        caption = (
            f"Shading shows {view.level} confidence intervals, and the dashed "
            f"line marks the performance expected by chance. {_CAPTIONS[series]}"
            + " Values are means over outcomes."
            * bool(view.task.tracks)
        )
        caption += development.cross_validation_note(view, split)
        alt = f"The {ticks[0].label} in {title}, with a line for each of {listing(labels)}."
        yield Figure(
            view.file_name(series), view.titled(title, split), caption, canvas.picture(alt)
        )


def _line(axes: Axes, points: Sequence[Point], colour: str, level: bool) -> None:
    x, value, low, high = np.array([(p.x, p.value, p.low, p.high) for p in points], np.float64).T
    if level:
        axes.axhline(value[0], color=colour, lw=1.1)
        axes.axhspan(
            *np.where(np.isnan(low[0]), value[0], [low[0], high[0]]), color=colour, alpha=0.12, lw=0
        )
        return
    axes.fill_between(x, low, high, color=colour, alpha=0.15, lw=0)
    axes.plot(x, value, "o-", color=colour, lw=1.1, markersize=3)


def _frame(axes: Axes, series: str, points: Sequence[Point]) -> None:
    axes.axhline(points[0].chance or 0, color=FAINT, linestyle="--", lw=0.7)
    axes.set_ylabel(points[0].label)
    if series == "layer":
        shown = points[:: -(-len(points) // 8)]
        axes.set_xticks([p.x for p in shown], [shorten(p.step, 12) for p in shown])
        axes.set(xlabel="Layer", xlim=(points[0].x - 0.3, points[-1].x + 0.3))
        return
    axes.set(xscale="log", xlabel="Training set size")
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xticks([p.x for p in points], [f"{p.x:,.0f}" for p in points])


def outcome_figures(view: TaskView, pens: Mapping[str, Pen]) -> Iterator[Figure]:
    task, metric = view.task, view.primary
    split, (first, *others) = task.splits[0], view.drawn(MAX_PANELS + 1)

    def values(model: str) -> np.ndarray:
        names = (slice_name(outcome=name) for name in task.tracks)
        found = (view.estimate(split, model, metric.name, name).value for name in names)
        return np.array(list(found), np.float64)

    if not task.tracks or np.isnan(own := values(first.name)).all():
        return
    pitch = WIDTH / max(len(others), 2)
    canvas = Canvas(pitch - 0.1)
    for index, other in enumerate(others or [None]):
        left = (WIDTH - max(len(others), 1) * pitch) / 2 + index * pitch + 0.6
        axes, colour = canvas.axes(left, 0.1, pitch - 0.75, pitch - 0.7), pens[first.name].colour
        if other is None:
            axes.hist(own[~np.isnan(own)], 20, color=colour)
            axes.set(xlabel=f"{metric.label}, {shorten(first.label, 22)}", ylabel="Outcomes")
            continue
        theirs = values(other.name)
        ends = [np.nanmin([own, theirs]), np.nanmax([own, theirs])]
        axes.plot(ends, ends, color=FAINT, linestyle="--", lw=0.7)
        axes.plot(
            theirs,
            own,
            "o",
            color=colour,
            markersize=2.5 if len(own) > 100 else 4,
            alpha=0.6 if len(own) > 100 else 0.9,
            mew=0,
            rasterized=len(own) > 2000,
        )
        axes.set(xlabel=shorten(other.label, 28), ylabel="" if index else shorten(first.label, 28))
    caption = (
        "Each point is one outcome. The dashed line marks equal performance."
        if others
        else "Bars show the number of outcomes."
    )
    yield Figure(
        view.file_name("outcomes"),
        view.titled(f"{metric.words} across outcomes", split),
        caption,
        canvas.picture(
            f"{caption} {the(metric.words, first=True)} of {first.label}, over "
            f"{len(own):,} outcomes."
        ),
    )
