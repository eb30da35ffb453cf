"""Checks that thresholds, recalibration and adjustment suit the outcome and the model."""

from collections.abc import Iterator

from evalspec.errors import Key, Problem
from evalspec.outcomes import KINDS, supports
from evalspec.prose import listing
from evalspec.spec.models import ColumnModel, Model, Scores
from evalspec.spec.study import Task

_OUTCOME: Key = ("data", "outcome")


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
        threshold = task.threshold_of(name)
        as_risk = model.recalibrate or model.output in ("logit", "percent")
        if isinstance(threshold, float) and as_risk and not 0 < threshold < 1:
            message = f"the threshold of {name} is compared with its probabilities. "
            own = task.key_of(name) if model.threshold is not None else ()
            yield Problem(f"{message}Give one between 0 and 1.", (*own, "threshold"))


def _check_many_outcomes(task: Task) -> Iterator[Problem]:
    for key, usual in (("method", "jackknife"), ("test", "t")):
        if getattr(task.inference, key) != usual:
            message = "a mean over many outcomes is estimated by the jackknife, with a t test."
            yield Problem(
                f"{message} Remove this, or make each outcome a task.", ("inference", key)
            )
    for index, subgroups in enumerate(task.subgroups):
        if subgroups.purity:
            message = "these subgroups would differ for each outcome. Remove `purity`."
            yield Problem(message, ("subgroups", index, "purity"))


def _only_binary(kind: str) -> str:
    return f"this needs a binary outcome, and this one is {kind}. Remove it."


def _faults(model: Model, kind: str, many: bool) -> Iterator[tuple[str, str]]:
    if model.output == "label":
        if not supports(kind, "classes"):
            yield "output", f"a {kind} outcome has no labels. Remove this."
        for key in ("threshold", "recalibrate", "adjust"):
            if getattr(model, key) not in (None, []):
                yield key, "this needs scores, and the model gives only labels. Remove it."
        if isinstance(model, Scores) and model.direction == "lower":
            yield "direction", "labels have no direction. Remove this."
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
        if supports(kind, "one_score") and not many and isinstance(model.column, dict):
            yield "column", "only a multiclass outcome has a column for each class. Name one."
