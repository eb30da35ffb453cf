"""Calibration plots: a smooth curve with its band, groups of risk and a histogram of risks."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from evalspec.core.prose import listing
from evalspec.report import development, weights
from evalspec.report.exhibits import Figure, Picture
from evalspec.report.figures.canvas import FAINT, WIDTH, Canvas, Pen, shorten, shown_of
from evalspec.report.tables.subgroups import short_name
from evalspec.report.view import TaskView
from evalspec.results.records import Curve

MAX_MODELS = 6
_HISTOGRAM_HEIGHT = 0.34
_BEFORE = ("reliability_before", "calibration_before")
_KINDS = ("reliability", "calibration", "risk_distribution")
# One model's curves, by their kind.
Plot = Mapping[str, Curve]
Panels = Sequence[tuple[str, Plot]]


def calibration_figures(view: TaskView, pens: Mapping[str, Pen]) -> Iterator[Figure]:
    for split in view.task.splits:
        plots = _plots(view, split.name, None)
        panels = [(m.label, plots[m.name]) for m in view.task.models if m.name in plots]
        if panels := panels[:MAX_MODELS]:
            columns = 2 if len(panels) == 4 else min(len(panels), 3)
            yield Figure(
                view.file_name(f"reliability-{split.name}"),
                view.titled(f"calibration plot{'s' * (len(panels) > 1)}", split),
                _caption(view, panels)
                + development.cross_validation_note(view, split)
                + shown_of(("model", panels, plots)),
                _draw(view, panels, pens, columns),
            )


def subgroup_figures(view: TaskView, pens: Mapping[str, Pen]) -> Iterator[Figure]:
    for number, (split, part, groups) in enumerate(view.subgroups(), start=1):
        plots = {group: _plots(view, split.name, group) for group in groups}
        with_risks = (m for m in view.task.models if any(m.name in own for own in plots.values()))
        if model := next(with_risks, None):
            panels = [
                (short_name(part, group), own[model.name])
                for group, own in plots.items()
                if model.name in own
            ]
            columns = min(max(len(panels), 2), 4 + (len(panels) > 16) * 2)
            yield Figure(
                view.file_name(f"subgroups-{number}-reliability"),
                view.titled(f"calibration of {model.label} by {part.label}", split),
                _caption(view, panels, part.name)
                + development.cross_validation_note(view, split) * model.fitted,
                _draw(view, panels, pens, columns),
            )


def _plots(view: TaskView, split: str, subgroup: str | None) -> dict[str, dict[str, Curve]]:
    plots: dict[str, dict[str, Curve]] = {}
    kinds = _KINDS if subgroup else _KINDS + _BEFORE
    for curve in view.curves:
        if (curve.split, curve.subgroup) == (split, subgroup) and curve.kind in kinds:
            plots.setdefault(curve.model, {})[curve.kind] = curve
    return plots


def _caption(view: TaskView, panels: Panels, by: str | None = None) -> str:
    level, noun = view.level, view.words.observations
    risk, limits = view.outcome.risk, view.outcome.group_intervals
    smooth = [(label, plot) for label, plot in panels if "calibration" in plot]
    binned = any("risk_distribution" in plot for _, plot in panels)
    unfitted = [
        f"{label}: {left_out:,}"
        for label, plot in smooth
        if (left_out := sum(plot["reliability"].n) - plot["calibration"].n[0]) > 0
    ]
    sentences = {
        "The dashed diagonal is perfect calibration.": True,
        f"The curve is {view.outcome.smoother}, with a pointwise {level} confidence band.": smooth,
        f"Points are groups of {noun} by {risk}, with {level} {limits}.": True,
        weights.CALIBRATION: view.task.weights,
        "Confidence limits account for clustering.": set(view.task.unit.axes) - {by},
        "Grey curves and open points show calibration before recalibration.": any(
            "reliability_before" in plot for _, plot in panels
        ),
        f"The histogram shows the distribution of {risk}; bars for very few {noun} are "
        "omitted.": binned,
        f"Bars show the number of {noun} in each group.": not binned,
        f"The curve omits {noun} with a predicted risk of exactly 0 or 1 "
        f"({'; '.join(unfitted)}).": unfitted,
        "No curve is drawn where there were too few events or distinct risks, or where the "
        "regression could not be fitted.": binned and len(smooth) < len(panels),
        "No band is drawn where there were too few clusters.": any(
            not plot["calibration"].low for _, plot in smooth
        ),
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _draw(view: TaskView, panels: Panels, pens: Mapping[str, Pen], columns: int) -> Picture:
    space = 0.55 if columns < 5 else 0.38
    side = min((WIDTH - 0.25) / columns - space, 3.0 if len(panels) == 1 else 2.5)
    height = side if len(panels) <= columns else 0.75 * side
    pitch, lines = height + _HISTOGRAM_HEIGHT + 0.5, -(-len(panels) // columns)
    canvas = Canvas(lines * pitch + 0.2)
    margin = (WIDTH - columns * (side + space)) / 2 + space + 0.05
    limit = _limit(panels)
    names = view.outcome.calibration_axes
    for index, (label, plot) in enumerate(panels):
        line, column = divmod(index, columns)
        left, top = margin + column * (side + space), 0.22 + line * pitch
        axes = canvas.axes(left, top, side, height)
        below = canvas.axes(left, top + height + 0.05, side, _HISTOGRAM_HEIGHT)
        colour = pens[plot["reliability"].model].colour
        _calibration(axes, plot, colour, limit)
        _distribution(below, plot, colour)
        ticks = MaxNLocator(5 if columns < 4 else 2, steps=[1, 2, 5, 10]).tick_values(0, limit)
        ticks, span = [tick for tick in ticks if tick <= limit], (-0.02 * limit, 1.02 * limit)
        axes.set(xlim=span, ylim=span, xticks=[], yticks=ticks)
        below.set(xlim=span, xticks=ticks)
        axes.set_title(
            shorten(label, int(side * 20)), pad=3, y=1, fontsize=min(8.5, 4 + 2.5 * side)
        )
        if not column:
            axes.set_ylabel(names[1])
        if index >= len(panels) - columns:
            below.set_xlabel(names[0])
    shown = listing(label for label, _ in panels)
    return canvas.picture(f"{names[1]} against {names[0].lower()}, with a panel for {shown}.")


def _limit(panels: Panels) -> float:
    """One scale for both axes of all panels."""
    ends = (
        max(curve.x if kind == "risk_distribution" else [1.05 * v for v in curve.x + curve.y])
        for _, plot in panels
        for kind, curve in plot.items()
    )
    return min(1.0, max(ends)) or 1.0


def _calibration(axes: Axes, plot: Plot, colour: str, limit: float) -> None:
    axes.plot([0, limit], [0, limit], color=FAINT, linestyle="--", lw=0.7)
    if before := plot.get("calibration_before"):
        axes.plot(before.x, before.y, color=FAINT, lw=0.9)
    if before := plot.get("reliability_before"):
        axes.plot(before.x, before.y, "o", color=FAINT, markersize=2.8, mfc="white", mew=0.6)
    if curve := plot.get("calibration"):
        if curve.low:
            band = np.array([curve.low, curve.high], np.float64)
            axes.fill_between(curve.x, band[0], band[1], color=colour, alpha=0.18, lw=0)
        axes.plot(curve.x, curve.y, color=colour, lw=1.3)
    groups = plot["reliability"]
    low, high = np.array([groups.low, groups.high], np.float64)
    axes.vlines(groups.x, low, high, color=colour, lw=0.7)
    axes.plot(groups.x, groups.y, "o", color=colour, markersize=2.6)


def _distribution(axes: Axes, plot: Plot, colour: str) -> None:
    if histogram := plot.get("risk_distribution"):
        tallest = round(max(histogram.y))
        # The outline keeps visible a bar that is tiny beside the tallest.
        counts = np.where(np.array(histogram.y) > 0, histogram.y, np.nan)
        if tallest:
            axes.stairs(counts, histogram.x, fill=True, fc=(colour, 0.5), ec=colour, lw=0.5)
    else:
        groups = plot["reliability"]
        tallest = max(groups.n)
        axes.vlines(groups.x, 0, groups.n, color=colour, lw=2, alpha=0.6)
    axes.set_ylim(-0.08 * (tallest or 1), 1.3 * (tallest or 1))
    axes.set_yticks([tallest], [f"{tallest:,}"], fontsize=6, color=FAINT)
