"""Tables about training: what inner folds chose, seeds, regimes, and results across outcomes."""

from collections import Counter
from collections.abc import Sequence

from evalspec.prose import listing
from evalspec.report import formats
from evalspec.report.estimate_tables import MOST_COLUMNS
from evalspec.report.exhibits import ESTIMATES_CSV, Cell, Table, value_cell
from evalspec.report.view import TaskView
from evalspec.results.records import Records, track_name

REGIMES = {
    "zero_shot": "Zero-shot",
    "probe": "Linear probe",
    "fine_tuned": "Fine-tuned",
    "scratch": "From scratch",
}
MOST_TRACKS = 40


def choices_table(view: TaskView) -> Table:
    split = view.task.splits[0]
    table = Table(
        view.titled("what inner folds chose", split),
        "Each value is followed by the number of folds that chose it. No test row had a part.",
        ["Model", "Setting", "Chosen"],
        text_columns=3,
    )
    for found in (found for found in view.choices if found.split == split.name):
        for setting in found.by_fold[0]:
            times = Counter(chosen[setting] for chosen in found.by_fold).most_common()
            table.add(
                view.label(found.model), setting, listing((f"{v} ({n})" for v, n in times), most=6)
            )
    return table


def seeds_table(view: TaskView) -> Table:
    split, metrics = view.task.splits[0], view.listed[:MOST_COLUMNS]
    table = Table(
        view.titled("variation between seeds", split),
        "Mean ± SD. These models' estimates are means over seeds, and their intervals and tests "
        "include the variance between seeds. Curves and counts are those of the first seed.",
        ["Model", "Seeds", *(metric.label for metric in metrics)],
    )
    for model in view.task.models:
        found = [view.estimate(split, model.name, metric.name) for metric in metrics]
        if (seeds := max(e.n_seeds for e in found)) > 1:
            cells = (
                f"{formats.point(e)} ± {formats.number(e.seed_sd, formats.decimals(e))}"
                for e in found
            )
            table.add(model.label, str(seeds), *cells)
    return table


def regimes_table(view: TaskView) -> Table:
    metric = view.primary
    scratch = next((model for model in view.task.models if model.regime == "scratch"), None)
    table = Table(
        view.titled("what pretraining adds"),
        f"The gain is the paired difference from {scratch.label}."
        if scratch
        else "No model was trained from scratch, so the gain is not known.",
        ["Regime", "Model", metric.label, "Gain from pretraining"],
        text_columns=2,
    )
    gains = {
        (c.split, c.model): c
        for c in view.comparisons
        if scratch and (c.metric, c.reference) == (metric.name, scratch.name)
    }
    used = [model for regime in REGIMES for model in view.task.models if model.regime == regime]
    for split in view.task.splits if used else ():
        if len(view.task.splits) > 1:
            table.add_heading(split.label)
        for model in used:
            found, gain = (
                view.estimate(split, model.name, metric.name),
                gains.get((split.name, model.name)),
            )
            table.add(REGIMES[str(model.regime)], model.label, value_cell(found), value_cell(gain))
    return table


def tracks_table(view: TaskView) -> Table:
    task, models = view.task, view.drawn(MOST_COLUMNS)
    table = Table(
        view.titled(f"the {view.primary.label} for each outcome", task.splits[0]),
        f"The first {MOST_TRACKS} are shown, and {ESTIMATES_CSV} has all."
        if len(task.tracks) > MOST_TRACKS
        else "",
        ["Outcome", "Rows", *(model.label for model in models)],
        stacked=len(models) > 3,
    )
    for track in task.tracks[:MOST_TRACKS]:
        found = [
            view.estimate(task.splits[0], m.name, view.primary.name, track_name(track))
            for m in models
        ]
        positives = "" if found[0].n_positive is None else f"{found[0].n_positive:,} positive"
        table.add(track, Cell(f"{found[0].n:,}", positives), *map(value_cell, found))
    return table


def tallies_table(records: Records, views: Sequence[TaskView]) -> Table:
    table = Table(
        "Wins, ties and losses",
        "A win or a loss is significant after the correction for all declared tests. A tie is not, "
        "and does not show that two models are alike. "
        "A task counts under each metric that it tests.",
        ["Across", "Model", "Reference", "Metric", "Wins", "Ties", "Losses", "Not testable", "Of"],
        text_columns=4,
    )
    labels = _labels(views)
    for found in records.tallies:
        where = listing(filter(None, (found.task if len(views) > 1 else None, found.split)))
        names = (labels[name] for name in (found.model, found.reference, found.metric))
        across = f"outcomes ({where})" if found.task else "tasks"
        counts = found.wins, found.ties, found.losses, found.untestable, found.total
        table.add(across, *names, *(f"{n:,}" for n in counts))
    return table


def averages_table(records: Records, views: Sequence[TaskView]) -> Table:
    labels, primary = _labels(views), {view.primary.name for view in views}
    table = Table(
        "The mean over tasks",
        "Each task counts equally, on its primary split. The limits are the means of the "
        "tasks' own, which is cautious, since tasks may share rows.",
        ["Model", "Metric", "Tasks", "Mean"],
        text_columns=2,
    )
    for found in records.averages:
        if found.metric in primary and found.model in labels:
            cell = Cell(formats.point(found), formats.limits(found))
            table.add(labels[found.model], labels[found.metric], str(found.n_tasks), cell)
    return table


def _labels(views: Sequence[TaskView]) -> dict[str, str]:
    metrics = {metric.name: metric.label for view in views for metric in view.task.metrics}
    return metrics | {model.name: model.label for view in views for model in view.task.models}
