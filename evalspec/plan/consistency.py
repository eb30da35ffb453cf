"""Checks that the parts of a task fit each other. No file is opened."""

from collections.abc import Iterable, Iterator, Mapping

from evalspec.core.errors import Key, Problem
from evalspec.core.prose import listing, quote, suggest
from evalspec.outcomes import KINDS, supports
from evalspec.plan.metrics import check_metrics, task_metrics
from evalspec.plan.models import check_development, check_evidence
from evalspec.plan.splits import NAMED_GROUPS, check_splits
from evalspec.spec.models import ColumnModel, Model
from evalspec.spec.report import Report
from evalspec.spec.study import ROWS, Task

# Columns of the files under rows/, which stand beside the id's.
RESERVED_IDS = ("fold", "role", "split", "prediction", "finding", "seed")
_OUTCOME: Key = ("data", "outcome")


def check_data(task: Task) -> Iterator[Problem]:
    reserved = [*RESERVED_IDS, *["repeat"] * task.is_repeated]
    reserved += ["imputation"] * bool(task.data.imputation)
    for index, column in enumerate(task.data.id):
        if column.casefold() in reserved:
            message = (
                f"{quote(column)} is reserved for a column of the split files. Rename this column "
                "in the table."
            )
            yield Problem(message, ("data", "id", index))
    yield from check_splits(task)
    for block in ("splits", "models", "baselines"):
        yield from check_distinct_files(list(getattr(task, block)), (block,))


def check_distinct_files(names: list[str], key: Key) -> Iterator[Problem]:
    """Names become file names, and some file systems ignore letter case."""
    first: dict[str, str] = {}
    for name in names:
        if (other := first.setdefault(name.casefold(), name)) != name:
            message = f"{quote(name)} differs from {quote(other)} only in case. Rename one."
            yield Problem(message, (*key, name), on_name=True)


def check_report(report: Report, tasks: Mapping[str, Task]) -> Iterator[Problem]:
    axes = [
        name
        for task in tasks.values()
        for name, axis in task.all_axes().items()
        if axis.kind in ("group", "kinship")
    ]
    if report.people and report.people not in (ROWS, *axes):
        message = (
            f"there is no group axis {quote(report.people)}. Declare it under `axes`, or write "
            f"`{ROWS}` to count each row as a person. {suggest(report.people, axes)}"
        )
        yield Problem(message, ("report", "people"), relies_on=("axes",))
    for index, name in enumerate(report.tasks):
        if name not in tasks:
            yield _unknown("task", name, tasks, ("report", "tasks", index))


def _other_reduce(task: Task, model: ColumnModel) -> str | None:
    """That of the join by variant which names the model's column, if the two differ."""
    if not (model.reduce and isinstance(model.column, str)):
        return None
    joins = (join for join in task.data.join if join.variant and model.column in join.renamed)
    return next((join.reduce for join in joins if join.reduce != model.reduce), None)


def check_evaluation(task: Task) -> Iterator[Problem]:
    yield from check_metrics(task)
    yield from check_decisions(task)
    yield from check_development(task)
    yield from check_evidence(task)
    yield from check_axis_uses(task)
    yield from _check_comparisons(task)
    for name, model in task.entries.items():
        if isinstance(model, ColumnModel) and (earlier := _other_reduce(task, model)):
            message = (
                f"the join has already taken the {earlier} over each variant's transcripts, so "
                "this would have no effect. Remove `reduce` from the join, and give it to each "
                "model."
            )
            yield Problem(message, (*task.key_of(name), "reduce"))
        if isinstance(model, ColumnModel) and task.repeats_of(model.trained_in or "") > 1:
            message = (
                "this split is repeated, and one column cannot hold the predictions of several "
                "repeats. Use `kind: predictions`, with a column `repeat`."
            )
            yield Problem(message, (*task.key_of(name), "trained_in"))


def _check_comparisons(task: Task) -> Iterator[Problem]:
    declared = task.comparisons
    for index, pair in enumerate(declared.pairs if isinstance(declared.pairs, list) else []):
        for side, name in enumerate(pair):
            if name not in task.entries:
                yield _unknown("model", name, task.entries, ("comparisons", "pairs", index, side))
        if pair[0] == pair[1]:
            yield Problem("name two different models.", ("comparisons", "pairs", index))
    metrics = [metric.name for metric in task_metrics(task) if not metric.uncalibrated]
    for noun, known in (("metric", metrics), ("split", task.split_names)):
        listed = getattr(declared, f"{noun}s")
        for index, name in enumerate(listed if isinstance(listed, list) else []):
            if name not in known:
                yield _unknown(noun, name, known, ("comparisons", f"{noun}s", index))


def _unknown(noun: str, name: str, known: Iterable[str], key: Key) -> Problem:
    message = f"there is no {noun} {quote(name)} under `{noun}s`. {suggest(name, known)}"
    return Problem(message, key, relies_on=("metrics",) if noun == "metric" else (f"{noun}s", name))


def check_axis_uses(task: Task) -> Iterator[Problem]:
    axes = task.all_axes()
    for name, key in task.axis_uses():
        if key[0] != "splits" and axes[name].kind == "time":
            yield Problem("a time axis does not define groups. Name another axis.", key)
    for index, part in enumerate(task.subgroups):
        timed = part.column in task.axes and axes[part.name].kind == "time"
        if timed and not (part.cuts or part.quantiles):
            yield Problem(
                "subgroups by time need boundaries. Give `cuts` or `quantiles`.",
                ("subgroups", index),
            )
        elif not timed and any(isinstance(cut, str) for cut in part.cuts or ()):
            message = "dates need an axis of `kind: time`. Declare one, and name it here."
            yield Problem(message, ("subgroups", index, "column"), relies_on=("axes",))
        elif not timed and part.column in task.axes and axes[part.name].kind not in NAMED_GROUPS:
            message = f"a {axes[part.name].kind} axis has no named groups. Name a column."
            yield Problem(message, ("subgroups", index))
    for index, entry in enumerate(task.leakage):
        strata = [*axes, *getattr(entry, "by", ()), *(part.name for part in task.subgroups)]
        models = list(task.entries)
        names = {"split": task.split_names, "axis": strata, "model": models, "reference": models}
        for noun, known in names.items():
            if (name := getattr(entry, noun, "")) and name not in known:
                message = f"there is no {noun} {quote(name)}. {suggest(name, known)}"
                yield Problem(
                    message,
                    ("leakage", index, noun),
                    relies_on=({"split": "splits", "axis": "axes"}.get(noun, "models"),),
                )


def check_decisions(task: Task) -> Iterator[Problem]:
    kind = task.data.outcome.kind
    for key in ("threshold", "deployment"):
        if getattr(task, key) is not None and not supports(kind, "threshold"):
            yield Problem(_only_binary(kind), (key,), relies_on=_OUTCOME)
    if task.data.outcome.columns:
        yield from _check_many_outcomes(task)
    for index, subgroups in enumerate(task.subgroups):
        if subgroups.purity and not supports(kind, "classes"):
            message = "purity is defined only for an outcome of classes. Remove `purity`."
            yield Problem(message, ("subgroups", index, "purity"), relies_on=_OUTCOME)
        if any(other.name == subgroups.name for other in task.subgroups[:index]):
            yield Problem("these subgroups are already listed. Keep one.", ("subgroups", index))
    for name, model in task.entries.items():
        for key, message in _faults(model, kind, bool(task.data.outcome.columns)):
            yield Problem(message, (*task.key_of(name), key), relies_on=_OUTCOME)
        yield from _check_horizons(task, name)
        threshold = task.threshold_of(name)
        as_risk = model.recalibrate or model.output in ("logit", "percent")
        if isinstance(threshold, float) and as_risk and not 0 < threshold < 1:
            message = f"the threshold of {name} is compared with its probabilities. "
            own = task.key_of(name) if model.threshold is not None else ()
            yield Problem(f"{message}Give one between 0 and 1.", (*own, "threshold"))


def _check_horizons(task: Task, name: str) -> Iterator[Problem]:
    model, horizons = task.entries[name], task.data.outcome.horizon_names
    if not horizons[1:] or not isinstance(model, ColumnModel) or model.output in ("score", "label"):
        return
    if not (isinstance(model.column, dict) or "*" in str(model.column)):
        example = ", ".join(f"{horizon}: COLUMN" for horizon in horizons)
        yield Problem(
            "a risk applies to one horizon, and the outcome has several. Give a column for each, "
            f"as `column: {{{example}}}`, or set `output: score` to assess discrimination alone.",
            (*task.key_of(name), "column"),
            relies_on=_OUTCOME,
        )


def _check_many_outcomes(task: Task) -> Iterator[Problem]:
    for key, usual in (("method", "jackknife"), ("test", "t")):
        if getattr(task.inference, key) != usual:
            message = "a mean over many outcomes is estimated by the jackknife, with a t test."
            yield Problem(
                f"{message} Remove this, or make each outcome a task.", ("inference", key)
            )
    for index, subgroups in enumerate(task.subgroups):
        if subgroups.pool:
            message = "a meta-analysis is of one outcome. Make each outcome a task, or remove this."
            yield Problem(message, ("subgroups", index, "pool"))
        if subgroups.purity:
            message = "these subgroups would differ for each outcome. Remove `purity`."
            yield Problem(message, ("subgroups", index, "purity"))


def _only_binary(kind: str) -> str:
    return f"this needs a binary outcome, and this one is {kind}. Remove it."


def _faults(model: Model, kind: str, many: bool) -> Iterator[tuple[str, str]]:
    if model.output == "label":
        if not supports(kind, "classes"):
            yield "output", f"a {kind} outcome has no predicted classes. Remove this."
        for key in ("threshold", "recalibrate", "adjust"):
            if getattr(model, key) not in (None, []):
                yield (
                    key,
                    "this needs scores, and the model gives only predicted classes. Remove it.",
                )
        if model.is_inverse:
            yield "direction", "predicted classes have no direction. Remove this."
        return
    if not supports(kind, "threshold") and model.threshold is not None:
        yield "threshold", _only_binary(kind)
    methods = KINDS[kind].recalibrations
    if model.recalibrate and model.recalibrate not in methods:
        other = f" Or use {listing(methods, 'or')}." if methods else ""
        yield "recalibrate", _only_binary(kind) + other
    if model.recalibrate in ("temperature", "prevalence") and model.output == "score":
        yield "recalibrate", "this needs probabilities or logits. Set `output`, or use `platt`."
    if not supports(kind, "one_score") and model.adjust:
        yield "adjust", "this needs one score for each row, not one for each class. Remove it."
    if isinstance(model, ColumnModel):
        several = isinstance(model.column, dict) or (
            isinstance(model.column, str) and "*" in model.column
        )
        if not supports(kind, "one_score") and not several:
            yield (
                "column",
                (
                    'give a column for each class, as {class: column} or a pattern like "p_*". '
                    "For one column of predicted classes, set `output: label`."
                ),
            )
        by_name = many or supports(kind, "censoring") or not supports(kind, "one_score")
        if not by_name and isinstance(model.column, dict):
            yield "column", "only a multiclass outcome has a column for each class. Name one."
