"""Decision curves."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from evalspec.core.prose import listing
from evalspec.report import development, weights
from evalspec.report.exhibits import Figure
from evalspec.report.figures.canvas import (
    FAINT,
    INK,
    WIDTH,
    Canvas,
    Pen,
    sample_line,
    shorten,
    shown_of,
)
from evalspec.report.view import TaskView
from evalspec.results.records import Curve

MAX_DECISION_CURVES = 6


def decision_figures(view: TaskView, pens: Mapping[str, Pen]) -> Iterator[Figure]:
    titles = {
        "decision": "At the observed prevalence",
        "decision_at_deployment": "At the target prevalence",
    }
    for split in view.task.splits:
        curves = [c for c in view.curves if c.split == split.name and c.kind in titles]
        held = list(dict.fromkeys(curve.model for curve in curves))
        labels = {model: shorten(view.label(model)) for model in held[:MAX_DECISION_CURVES]}
        kinds = list(dict.fromkeys(curve.kind for curve in curves))
        if not kinds:
            continue
        legend = [(label, sample_line(pens[m].colour)) for m, label in labels.items()]
        legend.append(("Treat all", sample_line(FAINT, "--", 1)))
        legend.append(("Treat none", sample_line(INK, width=0.8)))
        canvas, width = Canvas(3.0, legend), 2.6 if len(kinds) > 1 else 4.4
        for index, kind in enumerate(kinds):
            left = (index + 0.5) * WIDTH / len(kinds) - width / 2 + 0.3
            axes = canvas.axes(left, 0.22, width, 2.25)
            _decision(axes, [c for c in curves if c.kind == kind and c.model in labels], pens)
            axes.set_title(titles[kind] if len(kinds) > 1 else "", y=1)
        caption = (
            "A model is clinically useful at the thresholds where its net benefit exceeds that of "
            "both treating all and treating none. Shading shows pointwise "
            f"{view.level} confidence intervals."
        )
        if len({curve.chance for curve in curves if curve.kind == "decision"}) > 1:
            caption += (
                f" The models were evaluated in different {view.words.observations}, so each has "
                "its own line for treating all."
            )
        caption += weights.caption(view, weights.CURVES)
        caption += development.cross_validation_note(view, split)
        caption += shown_of(("model", labels, held))
        alt = f"Net benefit against the risk threshold, for {listing(labels.values())}."
        name = view.file_name(f"decision-{split.name}")
        yield Figure(name, view.titled("decision curves", split), caption, canvas.picture(alt))


def _decision(axes: Axes, curves: Sequence[Curve], pens: Mapping[str, Pen]) -> None:
    risks = np.array(curves[0].x)
    for prevalence in sorted({curve.chance for curve in curves}):
        everyone = prevalence - (1 - prevalence) * risks / (1 - risks)
        axes.plot(risks, everyone, color=FAINT, linestyle="--", lw=1)
    axes.axhline(0, color=INK, lw=0.8)
    for curve in reversed(curves):
        low, high = (np.array(limits, np.float64) for limits in (curve.low, curve.high))
        axes.fill_between(risks, low, high, color=pens[curve.model].colour, alpha=0.15, lw=0)
        axes.plot(risks, curve.y, color=pens[curve.model].colour, lw=1.2)
    top = max(curve.chance for curve in curves) or 1.0
    # Room for harm, down to as much as the greatest benefit.
    lowest = max(min(min(curve.y) for curve in curves), -top)
    axes.set(xlim=(0, risks[-1]), ylim=(min(-0.2 * top, 1.05 * lowest), 1.15 * top))
    axes.set(xlabel="Risk threshold", ylabel="Net benefit")
