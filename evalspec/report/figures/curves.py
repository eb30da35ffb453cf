"""ROC and precision-recall curves, and for a continuous outcome its trend."""

from collections.abc import Iterator, Mapping, Sequence

from matplotlib.axes import Axes

from evalspec.core.prose import listing
from evalspec.report import development, weights
from evalspec.report.exhibits import Figure, Picture
from evalspec.report.figures.canvas import FAINT, WIDTH, Canvas, Pen, sample_line, shorten, shown_of
from evalspec.report.view import TaskView
from evalspec.results.records import Curve

MAX_CURVES = 16
_SIDE = 2.65
_AXES = {
    "roc": ("1 − specificity", "Sensitivity"),
    "precision_recall": ("Recall (sensitivity)", "Precision (PPV)"),
    "trend": ("Quantile of the prediction", "Mean outcome"),
}


def curve_figures(view: TaskView, pens: Mapping[str, Pen]) -> Iterator[Figure]:
    for split in view.task.splits:
        curves = [c for c in view.curves if c.split == split.name and c.kind in _AXES]
        models = list(dict.fromkeys(curve.model for curve in curves))
        drawn = {model.name for model in view.drawn(MAX_CURVES)}
        shown = [curve for curve in curves if curve.model in drawn]
        if not shown:
            continue
        title = view.outcome.curves_title
        caption = view.outcome.curves_caption.format(observations=view.words.observations)
        if split.combines_fits:
            caption += " Cross-validation folds were combined as for the estimates."
        if view.on_different_rows(split):
            caption += f" Each curve uses the {view.words.observations} scored by that model."
        caption += weights.caption(view, weights.CURVES)
        caption += development.cross_validation_note(view, split)
        caption += shown_of(("model", drawn.intersection(models), models))
        picture = _draw(view, shown, pens)
        yield Figure(
            view.file_name(f"curves-{split.name}"), view.titled(title, split), caption, picture
        )


def _draw(view: TaskView, curves: Sequence[Curve], pens: Mapping[str, Pen]) -> Picture:
    labels = {curve.model: shorten(view.label(curve.model)) for curve in curves}
    kinds = [kind for kind in _AXES if any(curve.kind == kind for curve in curves)]
    legend = [(label, sample_line(pens[m].colour, pens[m].dashes)) for m, label in labels.items()]
    height = _SIDE * 0.85
    canvas = Canvas(height + 0.6, legend)
    for index, kind in enumerate(kinds):
        width = _SIDE if len(kinds) > 1 else 1.6 * _SIDE
        left = (index + 0.5) * WIDTH / len(kinds) - width / 2 + 0.2
        axes = canvas.axes(left, 0.08, width, height)
        for curve in reversed([curve for curve in curves if curve.kind == kind]):
            _trace(axes, curve, pens[curve.model])
        _frame(axes, kind, {curve.chance for curve in curves if curve.kind == kind})
    axes_of = listing(f"{_AXES[kind][1]} against {_AXES[kind][0].lower()}" for kind in kinds)
    return canvas.picture(f"{axes_of}, with a line for each of {listing(labels.values())}.")


def _trace(axes: Axes, curve: Curve, pen: Pen) -> None:
    start = [0.0] if curve.kind == "roc" else []
    axes.plot(
        start + curve.x,
        start + curve.y,
        color=pen.colour,
        linestyle=pen.dashes,
        lw=1.1,
        marker="o" if curve.kind == "trend" else "",
        markersize=2.5,
    )


def _frame(axes: Axes, kind: str, chances: set[float]) -> None:
    axes.set(xlabel=_AXES[kind][0], ylabel=_AXES[kind][1], xlim=(-0.01, 1.01))
    if kind == "trend":
        return
    # Models that score different rows have different chance levels.
    for chance in sorted({round(chance, 2): chance for chance in sorted(chances)}.values()):
        heights = [0, 1] if kind == "roc" else [chance, chance]
        axes.plot([0, 1], heights, color=FAINT, linestyle="--", lw=0.7, zorder=1)
    axes.set_ylim(-0.01, 1.01)
