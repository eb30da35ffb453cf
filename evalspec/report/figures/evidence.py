"""A score's local likelihood ratio, against the ratios that the ACMG/AMP strengths require."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.axes import Axes

from evalspec.report.evidence import ModelBands, model_bands, strength_label
from evalspec.report.exhibits import Figure
from evalspec.report.figures.canvas import FAINT, INK, WIDTH, Canvas, Pen, shorten
from evalspec.report.view import TaskView
from evalspec.results.records import Curve

MAX_FIGURES = 12


def evidence_figures(view: TaskView, pens: Mapping[str, Pen]) -> Iterator[Figure]:
    curves = {(c.split, c.model): c for c in view.curves if c.kind == "likelihood_ratio"}
    for number, bands in enumerate(list(model_bands(view))[:MAX_FIGURES], start=1):
        if (curve := curves.get((bands.split.name, bands.model))) is None:
            continue
        canvas = Canvas(3.4)
        axes = canvas.axes(0.75, 0.1, WIDTH - 2.0, 2.8)
        _draw(axes, curve, bands, pens[bands.model].colour)
        axes.set(xlabel=shorten(view.label(bands.model), 60), ylabel="Local likelihood ratio")
        where = " of the training set" * (bands.overall[0].source == "training")
        caption = (
            f"The curve is the likelihood ratio in a sliding window of the scores{where}, and the "
            f"shading lies between its one-sided {view.level} confidence "
            "bounds. Dashed lines mark the ratio that each strength requires, and dotted lines "
            "its threshold. Ratios beyond the axis are drawn at its edge."
        )
        yield Figure(
            view.file_name(f"evidence-{number}"),
            view.titled(f"local likelihood ratio of {view.name(bands.model)}", bands.split),
            caption,
            canvas.picture("The local likelihood ratio against the score, on a logarithmic scale."),
        )


def _draw(axes: Axes, curve: Curve, bands: ModelBands, colour: str) -> None:
    required = [own.required_lr for own in bands.overall if own.required_lr]
    most = 3 * max([100 / 3, *required, *(1 / ratio for ratio in required)])
    low, ratio, high = np.array([curve.low, curve.y, curve.high], float).clip(1 / most, most)
    axes.fill_between(curve.x, low, high, color=colour, alpha=0.2, lw=0)
    axes.plot(curve.x, ratio, color=colour, lw=1.1, clip_on=False)
    axes.axhline(1, color=FAINT, lw=0.6)
    for own in bands.overall:
        if own.required_lr and own.threshold is not None:
            axes.axhline(own.required_lr, color=FAINT, linestyle="--", lw=0.7)
            axes.vlines(own.threshold, 1 / most, own.required_lr, color=INK, linestyle=":", lw=0.8)
            beside = axes.get_yaxis_transform()
            axes.text(1.01, own.required_lr, strength_label(own), transform=beside, va="center")
    axes.set(yscale="log", ylim=(1 / most, most))
    ticks = [10.0**power for power in range(-9, 10) if 1 / most <= 10.0**power <= most]
    axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.minorticks_off()
