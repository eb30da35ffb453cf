"""Figures of effects, interactions, sweeps, learning curves and leaderboards."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from evalspec.core.prose import listing
from evalspec.report.exhibits import Figure, Picture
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
from evalspec.report.figures.forest import Mark, draw_forest
from evalspec.results.experiments import Effect, ExperimentSummary

MAX_ROWS, MAX_PANELS, MAX_LINES, MAX_TICKS = 30, 3, 8, 6
# Colours are kept for models.
_FIRST, _SECOND = INK, FAINT
Pens = Mapping[str, Pen]


def draw(experiment: ExperimentSummary, effects: Sequence[Effect], pens: Pens) -> list[Figure]:
    drawn = {
        "factorial": [_effects, _interactions],
        "benchmark": [_differences],
        "sensitivity": [_sweep],
        "learning_curve": [_curves],
    }[experiment.kind]
    return [
        Figure(
            f"experiment-{experiment.name}-{title.replace(' ', '-')}",
            f"{experiment.label}: {title}",
            caption,
            picture,
        )
        for drawing in drawn
        for title, caption, picture in drawing(experiment, effects, pens)
    ]


Drawn = Iterator[tuple[str, str, Picture]]


def _forest(effects: Sequence[Effect], label: str) -> Picture:
    marks = [Mark(row, 0, e, _FIRST, bool(e.significant)) for row, e in enumerate(effects)]
    return draw_forest([effect.term for effect in effects], [], {shorten(label, 70): marks})


def _effects(experiment: ExperimentSummary, effects: Sequence[Effect], pens: Pens) -> Drawn:
    known = sorted((e for e in effects if e.value is not None), key=lambda e: -abs(e.value or 0))
    if known:
        caption = (
            "Effects are ordered by size. Bars are confidence intervals, where these could be "
            "estimated, and filled points are statistically significant."
        )
        changes = {n: f"{n}: {' → '.join(levels)}" for n, levels in experiment.factors.items()}
        known = [e.model_copy(update={"term": changes.get(e.term, e.term)}) for e in known]
        yield "effects", caption, _forest(known[:MAX_ROWS], f"Effect on {experiment.response}")


def _differences(experiment: ExperimentSummary, effects: Sequence[Effect], pens: Pens) -> Drawn:
    differences = [
        e.model_copy(update={"value": e.gap or 0.0, "low": e.gap_low, "high": e.gap_high})
        for e in effects[:MAX_ROWS]
        if e.rank and (e.gap is not None or e.term == experiment.against)
    ]
    caption = (
        f"The {len(differences)} highest-ranked models are shown, with confidence intervals. "
        "Filled points are statistically significant after adjustment for multiple comparisons."
    )
    yield (
        "paired differences",
        caption,
        _forest(differences, f"Difference from {experiment.against}"),
    )


def _panels(canvas: Canvas, n: int, response: str) -> list[Axes]:
    pitch, panels = WIDTH / max(n, 2), list[Axes]()
    for index in range(n):
        left = (WIDTH - n * pitch) / 2 + index * pitch + 0.6
        panels.append(canvas.axes(left, 0.1, pitch - 0.7, 1.7))
    panels[0].set_ylabel(shorten(response))
    for axes in panels[1:]:
        axes.sharey(panels[0])
    return panels


def _interactions(experiment: ExperimentSummary, effects: Sequence[Effect], pens: Pens) -> Drawn:
    names, levels = list(experiment.factors), experiment.factors
    pairs = {f"{a}:{b}": (a, b) for i, a in enumerate(names) for b in names[i + 1 :]}
    clear = (e for e in effects if e.term in pairs and e.value is not None and not e.aliases)
    if not (largest := sorted(clear, key=lambda e: -abs(e.value or 0))[:MAX_PANELS]):
        return
    canvas = Canvas(2.3)
    for axes, effect in zip(
        _panels(canvas, len(largest), experiment.response), largest, strict=True
    ):
        a, b = pairs[effect.term]
        cells: dict[tuple[str, str], list[float]] = {}
        for setting in experiment.settings:
            key = setting.levels[names.index(a)], setting.levels[names.index(b)]
            cells.setdefault(key, []).append(setting.mean)
        for level, colour in zip(levels[b], (_FIRST, _SECOND), strict=True):
            means = [np.mean(cells.get((x, level), np.nan)) for x in levels[a]]
            label = f" {shorten(b, 14)}: {shorten(level, 10)}"
            axes.plot(means, "o-", color=colour, lw=1.1, markersize=3, label=label)
        axes.set_xticks([0, 1], [shorten(level, 12) for level in levels[a]])
        axes.set(xlabel=shorten(a, 28), xlim=(-0.25, 1.25))
        axes.legend(fontsize=7, handlelength=1)
    caption = (
        "The largest two-factor interactions that are not aliased with another effect. Points are "
        "means over the other factors, and parallel lines indicate no interaction."
    )
    alt = f"The mean {experiment.response} at each level of {listing(e.term for e in largest)}."
    yield "interactions", caption, canvas.picture(alt)


def _sweep(experiment: ExperimentSummary, effects: Sequence[Effect], pens: Pens) -> Drawn:
    factors, canvas = list(experiment.factors.items())[:MAX_PANELS], Canvas(2.3)
    means = [setting.mean for setting in experiment.settings]
    for index, axes in enumerate(_panels(canvas, len(factors), experiment.response)):
        name, levels = factors[index]
        place = {level: number for number, level in enumerate(levels)}
        x = [place[setting.levels[index]] for setting in experiment.settings]
        axes.axhline(float(np.median(means)), color=FAINT, linestyle="--", lw=0.7)
        axes.plot(x, means, "o", color=_SECOND, markersize=3, mew=0, rasterized=len(x) > 2000)
        axes.plot(x[0], means[0], "o", color=_FIRST, markersize=5)
        ticks = range(0, len(levels), -(-len(levels) // (MAX_TICKS - 2)))
        axes.set_xticks(ticks, [shorten(levels[k], 8) for k in ticks])
        axes.set(xlabel=shorten(name, 28), xlim=(-0.5, len(levels) - 0.5))
    caption = (
        "Each point is one combination of hyperparameters. The large point is the best "
        "combination, and the dashed line marks the median."
    ) + shown_of(("hyperparameter", factors, experiment.factors))
    alt = f"The {experiment.response} of each setting, against {listing(n for n, _ in factors)}."
    yield "settings", caption, canvas.picture(alt)


def _curves(experiment: ExperimentSummary, effects: Sequence[Effect], pens: Pens) -> Drawn:
    models = {model: pens[model] for model in experiment.factors["Model"][:MAX_LINES]}
    canvas = Canvas(2.75, [(shorten(m), sample_line(pen.colour)) for m, pen in models.items()])
    axes = canvas.axes(1.2, 0.1, WIDTH - 2.2, 2.1)
    for model, pen in models.items():
        own = (s for s in experiment.settings if s.levels[0] == model)
        x, mean, sd = np.array([(float(s.levels[1]), s.mean, s.sd or 0) for s in own]).T
        axes.errorbar(x, mean, sd, marker="o", color=pen.colour, lw=1.1, markersize=3)
    sizes = [float(size) for size in experiment.factors["Labels"]]
    ticks = sizes[:: -(-len(sizes) // MAX_TICKS)]
    axes.set(xscale="log", xlabel="Training set size", ylabel=shorten(experiment.response))
    axes.set_xticks(ticks, [f"{size:,.12g}" for size in ticks])
    axes.minorticks_off()
    alt = f"The {experiment.response} against the size of the training set, for {listing(models)}."
    caption = "Points are means over runs, and bars show one standard deviation between runs."
    yield "learning curves", caption, canvas.picture(alt)
