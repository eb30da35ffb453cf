"""Histograms of each test sequence's nearest training identity."""

from collections.abc import Iterator, Mapping

import numpy as np

from evalspec.report.exhibits import Figure
from evalspec.report.figures.canvas import FAINT, INK, WIDTH, Canvas, Pen, shorten, shown_of
from evalspec.report.view import TaskView

MAX_PANELS = 3


def identity_figures(view: TaskView, pens: Mapping[str, Pen]) -> Iterator[Figure]:
    for axis in view.task.axes:
        splits = [split for split in view.task.splits if axis.name in split.nearest]
        if not splits or axis.threshold is None:
            continue
        shown = splits[: 2 * MAX_PANELS]
        columns = min(len(shown), MAX_PANELS)
        canvas, pitch = Canvas(2.15 * -(-len(shown) // columns)), WIDTH / max(columns, 1.5)
        tallest = max(max(split.nearest[axis.name].histogram) for split in shown)
        for index, split in enumerate(shown):
            found, (line, column) = split.nearest[axis.name], divmod(index, columns)
            left = (WIDTH - columns * pitch) / 2 + column * pitch + 0.55
            axes = canvas.axes(left, 0.38 + 2.15 * line, pitch - 0.7, 1.3)
            edges = np.linspace(0, 100, len(found.histogram) + 1)
            colours = np.where(edges[:-1] >= 100 * axis.threshold - 1e-9, INK, FAINT).tolist()
            axes.bar(edges[:-1], found.histogram, 0.9 * edges[1], align="edge", color=colours)
            axes.axvline(100 * axis.threshold, color=INK, linestyle="--", lw=0.7)
            axes.set(
                xlim=(0, 100),
                ylim=(0, 1.05 * max(tallest, 1)),
                xlabel="Highest identity to training set (%)",
            )
            axes.set_ylabel("" if column else f"Test {view.words.observations}")
            axes.set_title(shorten(split.label, 28), y=1, pad=15)
            none = f"No alignment found: {found.none_found:,}"
            axes.text(0.5, 1.04, none, transform=axes.transAxes, ha="center", color=FAINT)
        caption = (
            "The dashed line marks the identity threshold, and dark bars lie above it. Weaker "
            "homologs can remain below the threshold, and the search detects only some of them, so "
            "a split by homology limits similarity but does not remove it."
        ) + shown_of(("split", shown, splits))
        alt = "Histograms of the highest identity of each test sequence to a training sequence."
        title = view.titled(f"identity of test sequences to the training set, by {axis.label}")
        yield Figure(view.file_name(f"identity-{axis.name}"), title, caption, canvas.picture(alt))
