"""The diagram of how many rows were read, left out, trained on and tested."""

import textwrap
from collections.abc import Iterator, Mapping

from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from evalspec.prose import count, printable
from evalspec.report import formats
from evalspec.report.exhibits import Figure
from evalspec.report.figures.canvas import BAND, FAINT, WIDTH, Canvas, Pen, letters, shorten
from evalspec.report.view import TaskView
from evalspec.results.summaries import SplitSummary, TaskSummary

MAX_SPLITS = 4
MAX_REASONS = 8
_LINE, _PAD, _GAP = 0.145, 0.07, 0.2
_LETTERS_AN_INCH = 16
# Its left edge, top and width in inches, and its lines, of which the first is bold.
Frame = tuple[float, float, float, list[str]]


def flow_figures(view: TaskView, pens: Mapping[str, Pen]) -> Iterator[Figure]:
    task, middle = view.task, WIDTH / 2 - 0.9 * bool(view.task.excluded)
    frames: list[Frame] = []
    links: list[tuple[list[float], list[float]]] = []

    def add(centre: float, top: float, width: float, lines: list[str]) -> float:
        frames.append((centre - width / 2, top, width, _wrapped(lines, width)))
        return top + _height(frames[-1])

    joins = [f"{j.n_unmatched:,} with no match in {shorten(j.file)}" for j in task.joins]
    read = add(middle, 0.02, 2.9, [f"{count(task.n_read, 'row')} read", *joins])
    top = read + _GAP
    if task.excluded:
        several = len(task.excluded) > 1
        reasons = [f"{out.n:,}: " * several + shorten(out.reason, 120) for out in task.excluded]
        lines = [f"{task.n_read - task.n:,} left out", *reasons[:MAX_REASONS]]
        lines += [f"and {count(len(reasons[MAX_REASONS:]), 'other reason')}"] * bool(
            reasons[MAX_REASONS:]
        )
        top = add(middle + 2.2, read + _GAP / 2, 3.4, lines) + _GAP / 2
        links.append(([middle, middle + 0.5], [(read + top) / 2] * 2))
    kept = add(middle, top, 2.9, [f"{count(task.n, 'row')} evaluated", _outcome(task)])
    links.append(([middle, middle], [read, top]))
    splits = task.splits[:MAX_SPLITS] if view.is_split else []
    pitch = min(WIDTH / max(len(splits), 1), 2.6)
    first = min(max(middle - pitch * (len(splits) - 1) / 2, pitch / 2), WIDTH / 2)
    for index, split in enumerate(splits):
        centre, fork = first + index * pitch, kept + _GAP * 0.6
        add(centre, kept + 1.2 * _GAP, pitch - 0.14, _split(split))
        links.append(([middle, middle, centre, centre], [kept, fork, fork, kept + 1.2 * _GAP]))
    caption = "A row that is left out is counted once, under the first reason that applies."
    caption = caption if task.excluded else "No row was left out."
    if not view.is_split:
        caption += " There is no split, so every row is a test row."
    if len(splits) < len(task.splits) and splits:
        caption += f" The first {len(splits)} splits are drawn."
    alt = "Flow diagram. " + ". ".join(", ".join(lines) for *_, lines in frames) + "."
    picture = _draw(frames, links).picture(alt)
    yield Figure(view.file_name("flow"), view.titled("the flow of rows"), caption, picture)


def _outcome(task: TaskSummary) -> str:
    if task.tracks:
        return f"{count(len(task.tracks), 'outcome')}, each {task.outcome_kind}"
    if task.classes:
        return f"{len(task.classes)} classes of {shorten(task.outcome)}"
    if task.n_positive is None:
        mean = f"{task.outcome_mean:.3g}".replace("-", "−")
        return f"{shorten(task.outcome)}: mean {mean}, SD {task.outcome_sd:.3g}"
    share = formats.percent(task.n_positive / task.n)
    return f"{task.n_positive:,} positive ({share}), {task.n - task.n_positive:,} negative"


def _split(split: SplitSummary) -> list[str]:
    lines = [shorten(split.label, 50)]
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
