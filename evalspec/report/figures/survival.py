"""Figures of a time to event: the observed risk in groups of predicted risk, and the AUC."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from evalspec.core.prose import listing
from evalspec.report import development
from evalspec.report.exhibits import Figure
from evalspec.report.figures.canvas import FAINT, WIDTH, Canvas, Pen, sample_line, shorten, shown_of
from evalspec.report.figures.curves import MAX_CURVES
from evalspec.report.follow_up import estimator
from evalspec.report.view import TaskView
from evalspec.results.records import Curve
from evalspec.results.summaries import FollowUp

# From the lowest risk to the highest, in an order that survives printing in grey.
_GROUP_COLOURS = ("#56B4E9", "#0072B2", "#D55E00", "#7A1F00")
# The numbers at risk are stored for every so many points of a curve.
_STEPS_PER_TICK = 10
_HEIGHT, _LINE = 2.0, 0.14


def incidence_figures(view: TaskView, pens: Mapping[str, Pen]) -> Iterator[Figure]:
    if (follow_up := view.task.follow_up) is None:
        return
    split, by_model = view.task.splits[0], dict[str, list[Curve]]()
    for curve in view.curves:
        if (curve.kind, curve.split) == ("incidence", split.name) and len(curve.x) > 1:
            by_model.setdefault(curve.model, []).append(curve)
    if not by_model:
        return
    columns = min(len(by_model), 2)
    pitch, width = _HEIGHT + 0.95 + _LINE * len(_GROUP_COLOURS), 2.4 if columns > 1 else 4.4
    canvas = Canvas(pitch * -(-len(by_model) // columns))
    top = 1.08 * max(max(curve.y) for curves in by_model.values() for curve in curves) or 1.0
    for index, (model, curves) in enumerate(by_model.items()):
        line, column = divmod(index, columns)
        left = (column + 0.5) * WIDTH / columns - width / 2 + 0.35
        axes = canvas.axes(left, 0.22 + line * pitch, width, _HEIGHT)
        _incidence(axes, curves, follow_up, width)
        axes.set_ylim(0, min(top, 1))
        axes.set_title(shorten(view.label(model)), pad=3, y=1)
    what = "cumulative incidence" if follow_up.competing else "Kaplan–Meier risk"
    caption = (
        f"{estimator(follow_up)} estimates of the risk of the event, in quarters of each model's "
        f"predictions{' within folds' * split.combines_fits}. Groups are merged where predictions "
        f"are tied or {view.words.observations} are few, and a curve ends when few remain at risk. "
        f"Shading shows pointwise {view.level} confidence intervals, and a "
        "dotted line marks each horizon."
    )
    names = listing(map(view.label, by_model))
    yield Figure(
        view.file_name("incidence"),
        view.titled(f"{what} by group of predicted risk", split),
        caption
        + development.cross_validation_note(view, split)
        + shown_of(("model", by_model, view.task.models)),
        canvas.picture(f"The {what} against time in each risk group, for {names}."),
    )


def _incidence(axes: Axes, curves: Sequence[Curve], follow_up: FollowUp, width: float) -> None:
    times = max((curve.x for curve in curves), key=len)
    ticks, places = times[::_STEPS_PER_TICK], np.linspace(0, len(_GROUP_COLOURS) - 1, len(curves))
    names = ["Lowest", *(f"Group {k}" for k in range(2, len(curves))), "Highest"]

    def write(x: float, line: float, text: str, **style: Any) -> None:
        y = -(0.52 + _LINE * line) / _HEIGHT
        axes.text(x, y, text, transform=axes.get_xaxis_transform(), fontsize=7, **style)

    margin = -0.85 * times[-1] / width
    write(margin, 0, "Number at risk", weight="bold")
    for number, curve in enumerate(curves):
        colour, line = _GROUP_COLOURS[round(places[number])], len(curves) - number
        _with_band(axes, curve, Pen(colour))
        write(margin, line, names[number], color=colour, weight="bold")
        for tick, at_risk in zip(ticks, curve.n, strict=False):
            write(tick, line, f"{at_risk:,}", color=colour, ha="center")
    _time_axis(axes, follow_up, times[-1])
    axes.set_xticks(ticks, [f"{tick:,.0f}" if ticks[-1] > 100 else f"{tick:g}" for tick in ticks])
    axes.set_ylabel("Observed risk")
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def auc_figures(view: TaskView, pens: Mapping[str, Pen]) -> Iterator[Figure]:
    split, drawn = view.task.splits[0], {model.name for model in view.drawn(MAX_CURVES)}
    every = [c for c in view.curves if (c.kind, c.split) == ("auc_over_time", split.name)]
    curves = [curve for curve in every if curve.model in drawn]
    if (follow_up := view.task.follow_up) is None or not curves:
        return
    labels = [shorten(view.label(curve.model)) for curve in curves]
    lines = [sample_line(pens[c.model].colour, pens[c.model].dashes, 1.2) for c in curves]
    canvas = Canvas(_HEIGHT + 0.6, list(zip(labels, lines, strict=True)))
    axes = canvas.axes(WIDTH / 2 - 2.0, 0.08, 4.4, _HEIGHT)
    for curve in curves:
        _with_band(axes, curve, pens[curve.model])
    axes.axhline(curves[0].chance, color=FAINT, linestyle="--", lw=0.7)
    _time_axis(axes, follow_up, 1.02 * max(curve.x[-1] for curve in curves))
    axes.set(ylabel="Time-dependent AUC", ylim=(min(0.47, *(min(c.y) - 0.03 for c in curves)), 1))
    caption = (
        f"The cumulative/dynamic AUC compares {view.words.those} had the event by each time with "
        "those who had not"
        f"{', using the predictions for the primary horizon' * (len(follow_up.horizons) > 1)}. "
        f"Shading shows pointwise {view.level} confidence intervals, and a "
        "dotted line marks each horizon. Times with few events are omitted."
    )
    yield Figure(
        view.file_name("auc-over-time"),
        view.titled("discrimination over time", split),
        caption
        + development.cross_validation_note(view, split)
        + shown_of(("model", curves, every)),
        canvas.picture(f"The time-dependent AUC against time, for {listing(labels)}."),
    )


def _with_band(axes: Axes, curve: Curve, pen: Pen) -> None:
    low, high = (np.array(limits, np.float64) for limits in (curve.low, curve.high))
    axes.fill_between(curve.x, low, high, color=pen.colour, alpha=0.13, lw=0)
    axes.plot(curve.x, curve.y, color=pen.colour, linestyle=pen.dashes, lw=1.2)


def _time_axis(axes: Axes, follow_up: FollowUp, end: float) -> None:
    for own in follow_up.horizons:
        axes.axvline(own.horizon or 0, color=FAINT, linestyle=":", lw=0.8)
    axes.set(xlim=(0, end), xlabel=f"Time, {follow_up.unit}" if follow_up.unit else "Time")
