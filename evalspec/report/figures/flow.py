"""The flow diagram: how many observations were excluded, split and analysed."""

import textwrap
from collections.abc import Iterator, Mapping

from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from evalspec.core.prose import count, listing, printable, the
from evalspec.report import follow_up, formats, weights
from evalspec.report.analysed import Analysed, analysed
from evalspec.report.exhibits import Figure
from evalspec.report.figures.canvas import (
    BAND,
    FAINT,
    WIDTH,
    Canvas,
    Pen,
    letters,
    shorten,
    shown_of,
)
from evalspec.report.view import TaskView
from evalspec.results.summaries import SplitSummary, TaskSummary

MAX_SPLITS = 4
MAX_REASONS = 8
MAX_ANALYSED = 4
_LINE, _PAD, _SPACE = 0.145, 0.07, 0.2
_LETTERS_AN_INCH = 16
# Its left edge, top and width in inches, and its lines, of which the first is bold.
Frame = tuple[float, float, float, list[str]]


def flow_figures(view: TaskView, pens: Mapping[str, Pen]) -> Iterator[Figure]:
    task, words = view.task, view.words
    middle = WIDTH / 2 - 0.9 * bool(task.excluded)
    frames: list[Frame] = []
    links: list[tuple[list[float], list[float]]] = []

    def add(centre: float, top: float, width: float, lines: list[str]) -> float:
        frames.append((centre - width / 2, top, width, _wrapped(lines, width)))
        return top + _height(frames[-1])

    def fork(start: float, top: float, boxes: list[list[str]]) -> list[tuple[float, float]]:
        """Boxes side by side under one point. Returns the middle of each one's lower edge."""
        pitch = min(WIDTH / len(boxes), 3.04)
        span, ends = pitch * (len(boxes) - 1), []
        first = min(max(start - span / 2, pitch / 2), WIDTH - span - pitch / 2)
        for index, lines in enumerate(boxes):
            centre, turn, head = first + index * pitch, top + 0.6 * _SPACE, top + 1.2 * _SPACE
            ends.append((centre, add(centre, head, pitch - 0.14, lines)))
            links.append(([start, start, centre, centre], [top, turn, turn, head]))
        return ends

    joins = [
        f"{join.n_unmatched:,} had no match in {shorten(join.file)}"
        for join in task.joins
        if join.n_unmatched and join.matched_by == "key"
    ]
    top, included = 0.02, [f"{words.count(task.n)} included", *_outcome(view).split("\n")]
    included += weights.flow_lines(view)
    if task.excluded:
        read = add(middle, top, 2.9, [f"{words.count(task.n_read)} in the data", *joins])
        top = add(middle + 2.2, read + _SPACE / 2, 3.4, _exclusions(task)) + _SPACE / 2
        links += [([middle, middle + 0.5], [(read + top) / 2] * 2), ([middle] * 2, [read, top])]
    else:
        included += joins
    bottom = add(middle, top, 2.9, included)
    splits = task.splits[:MAX_SPLITS] if view.is_split else []
    ends = fork(middle, bottom, list(map(_split, splits))) if splits else [(middle, bottom)]
    caption = f"No {words.observation} was excluded."
    if task.excluded:
        caption = "Each exclusion is counted once, under the first reason that applies."
    groups = _analysed_groups(view)
    if any(own.n_lost for own in groups):
        shown = list(groups.items())[:MAX_ANALYSED]
        middle, bottom = ends[0][0], max(lower for _, lower in ends)
        links.append(([middle] * 2, [ends[0][1], bottom]))
        fork(middle, bottom, [_analysed(*group, follow_up.by_horizon(view)) for group in shown])
        caption = caption * bool(task.excluded)
        caption += f" The last row gives the numbers analysed for {the(view.primary.words)}"
        caption += f" on {task.splits[0].label}." if len(task.splits) > 1 else "."
        caption += shown_of(("model", [m for _, models in shown for m in models], task.models))
    elif groups:
        caption += (
            f" Every model was evaluated in all {'test ' * view.is_split}{words.observations}"
        )
        caption += f" of {task.splits[0].label}." if len(task.splits) > 1 else "."
    caption += shown_of(("split", splits or task.splits, task.splits))
    alt = "Flow diagram. " + ". ".join(", ".join(lines) for *_, lines in frames) + "."
    title = view.titled(f"flow of {words.observations} through the study")
    caption += weights.caption(view, "Counts and their percentages are unweighted.")
    yield Figure(view.file_name("flow"), title, caption.strip(), _draw(frames, links).picture(alt))


def _exclusions(task: TaskSummary) -> list[str]:
    several = len(task.excluded) > 1
    reasons = [f"{out.n:,}: " * several + shorten(out.reason, 120) for out in task.excluded]
    others = len(reasons[MAX_REASONS:])
    return [
        f"{task.n_read - task.n:,} excluded",
        *reasons[:MAX_REASONS],
        *[f"and {count(others, 'other reason')}"] * bool(others),
    ]


def _analysed_groups(view: TaskView) -> dict[Analysed, list[str]]:
    """Models with the same counts have one box."""
    groups: dict[Analysed, list[str]] = {}
    for model, own in analysed(view, view.task.splits[0]).items():
        groups.setdefault(own, []).append(shorten(view.label(model), 28))
    return groups


def _analysed(own: Analysed, models: list[str], by: str) -> list[str]:
    lines = [f"{own.n:,} analysed", listing(models, most=3)]
    lines += [] if own.events is None else [count(own.events, "event") + by]
    if own.n_lost:
        events = "" if own.events_lost is None else f" ({count(own.events_lost, 'event')})"
        lines.append(f"{own.n_lost:,}{events} not analysed: {own.reason}")
    return lines


def _outcome(view: TaskView) -> str:
    task = view.task
    if task.follow_up:
        followed = follow_up.median(task.follow_up)
        median = [f"Median follow-up {followed}"] * bool(followed)
        return "\n".join([*follow_up.ends(view, task.follow_up), *median])
    if task.tracks:
        return f"{count(len(task.tracks), 'outcome')}, each {task.outcome_kind}"
    if task.classes:
        return f"{len(task.classes)} classes of {shorten(task.outcome)}"
    if task.n_positive is None:
        mean = f"{task.outcome_mean:.3g}".replace("-", "−")
        what = "weighted mean" if task.weights else "mean"
        return f"{shorten(task.outcome)}: {what} {mean}, SD {task.outcome_sd:.3g}"
    percentage, others = formats.percent(task.n_positive / task.n), task.n - task.n_positive
    event = view.words.event
    rest = "were not" if event.startswith("were ") else "without the outcome"
    return f"{task.n_positive:,} ({percentage}) {event}\n{others:,} {rest}"


def _split(split: SplitSummary) -> list[str]:
    lines = [shorten(split.label, 50)]
    if split.bootstrap:
        n = sum(fold.n_test for fold in split.folds)
        return [*lines, f"Final model fitted to {n:,}", f"{split.bootstrap:,} bootstrap resamples"]
    if len(split.folds) > 1:
        lines.append(f"In each of {len(split.folds)} folds:")
    for role, key in formats.ROLES.items():
        if any(sizes := [getattr(fold, key) for fold in split.folds]):
            lines.append(f"{formats.span(sizes)} {role.lower()}")
    return lines


def _wrapped(lines: list[str], width: float) -> list[str]:
    def fitting(line: str) -> int:
        return int(width * _LETTERS_AN_INCH * len(line) / max(letters(line), 1))

    return [part for line in map(printable, lines) for part in textwrap.wrap(line, fitting(line))]


def _height(frame: Frame) -> float:
    return len(frame[3]) * _LINE + 2 * _PAD


def _draw(frames: list[Frame], links: list[tuple[list[float], list[float]]]) -> Canvas:
    canvas = Canvas(max(frame[1] + _height(frame) for frame in frames) + 0.02)
    figure, inches = canvas.figure, canvas.figure.dpi_scale_trans
    for xs, ys in links:
        heights = [canvas.height - y for y in ys]
        figure.add_artist(Line2D(xs, heights, color=FAINT, lw=0.8, transform=inches))
    for frame in frames:
        left, top, width, lines = frame
        corner = left, canvas.height - top - _height(frame)
        figure.add_artist(
            Rectangle(corner, width, _height(frame), fc=BAND, ec=FAINT, lw=0.6, transform=inches)
        )
        for number, line in enumerate(lines):
            y = canvas.height - top - _PAD - (number + 0.76) * _LINE
            weight = "normal" if number else "bold"
            figure.text(left + width / 2, y, line, ha="center", weight=weight, transform=inches)
    return canvas
