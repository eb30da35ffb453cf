"""Tables about training: hyperparameters, seeds, regimes, and each of many outcomes."""

from collections import Counter

from evalspec.core.prose import count, listing
from evalspec.report import formats, wording
from evalspec.report.exhibits import MAX_COLUMNS, Cell, Table, value_cell
from evalspec.report.view import TaskView
from evalspec.results.records import slice_name

REGIMES = {
    "zero_shot": "Zero-shot",
    "probe": "Linear probe",
    "fine_tuned": "Fine-tuned",
    "scratch": "From scratch",
}
MAX_OUTCOMES = 40


def choices_table(view: TaskView) -> Table:
    split = view.task.splits[0]
    table = Table(
        view.titled("hyperparameters selected by inner cross-validation", split),
        "The number of outer folds that selected each value is in parentheses.",
        ["Model", "Hyperparameter", "Selected values"],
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
    split, metrics = view.task.splits[0], view.listed[:MAX_COLUMNS]
    table = Table(
        view.titled("variation between random seeds", split),
        "Values are means ± SD over seeds. Confidence intervals and tests elsewhere include the "
        "between-seed variance. Curves and counts are for the first seed.",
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
        view.titled("benefit of pretraining"),
        f"The gain is the paired difference from {view.name(scratch.name)}, trained from scratch."
        if scratch
        else "No model was trained from scratch, so the gain could not be estimated.",
        ["Training regime", "Model", metric.label, "Gain from pretraining"],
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


def outcomes_table(view: TaskView) -> Table:
    task, models = view.task, view.drawn(MAX_COLUMNS)
    table = Table(
        view.titled(f"{view.primary.words} for each outcome", task.splits[0]),
        wording.describe_methods(view, [view.primary])
        + f" {wording.ALL_ESTIMATES}" * (len(models) < len(task.models)),
        ["Outcome", view.words.heading, *(model.label for model in models)],
        stacked=len(models) > 3,
        max_rows=MAX_OUTCOMES,
    )
    for outcome in task.tracks:
        found = [
            view.estimate(task.splits[0], m.name, view.primary.name, slice_name(outcome=outcome))
            for m in models
        ]
        positives = "" if found[0].n_positive is None else count(found[0].n_positive, "event")
        table.add(outcome, Cell(f"{found[0].n:,}", positives), *map(value_cell, found))
    return table
