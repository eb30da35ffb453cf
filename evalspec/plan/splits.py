"""Checks that splits, and other uses of axes, suit the kinds of those axes."""

from collections.abc import Iterator

from evalspec.errors import Problem
from evalspec.prose import quote, suggest
from evalspec.spec.splits import Period, Split
from evalspec.spec.study import Task

_NAMED_GROUPS = ("group", "chromosome")


def check_splits(task: Task) -> Iterator[Problem]:
    axes = task.all_axes()
    for name, split in task.splits.items():
        for key, message in _faults(split, [axes[axis].kind for axis in split.by]):
            yield Problem(message, ("splits", name, key), relies_on=("axes",))


def _faults(split: Split, kinds: list[str]) -> Iterator[tuple[str, str]]:
    timed, periods = "time" in kinds, [k for k, p in split.parts.items() if isinstance(p, Period)]
    if kinds.count("time") > 1:
        yield "by", "a split can follow one order in time. Keep one time axis."
    elif timed and (not (split.assigned or periods or split.given) or split.train):
        yield (
            "by",
            "a split by time takes a number of `folds`, or `test` as a share or {from: DATE}.",
        )
    elif periods and not timed:
        yield periods[0], "a period needs an axis of `kind: time` in `by`. Declare one."
    elif split.folds == "each" and kinds[0] not in _NAMED_GROUPS:
        yield "folds", f"a {kinds[0]} axis has no named groups to leave out. Give a number."
    elif split.by_value and kinds[0] not in (*_NAMED_GROUPS, "position"):
        side = "test" if split.test else "train"
        yield side, f"a {kinds[0]} axis has no values to hold out. Give a share, such as 0.2."
    if split.gap is not None and (split.given or not timed):
        yield "gap", "this needs an axis of `kind: time` in `by`. A region has its own `buffer`."
    if split.ordered and not (isinstance(split.folds, int) and kinds in (["position"], ["region"])):
        yield "scheme", "this needs a number of `folds`, and one position or region axis in `by`."
    at_random = (split.assigned and not split.ordered) or isinstance(split.validation, float)
    if split.stratify and (timed or not at_random):
        yield "stratify", "this split is not random, so it cannot be stratified. Remove this."
    if split.drop and ((split.assigned and not timed) or not set(kinds) - {"time"}):
        yield "drop", "no rows are dropped for being related here. Remove this, or check `by`."


def check_axis_uses(task: Task) -> Iterator[Problem]:
    axes = task.all_axes()
    for name, key in task.axis_uses():
        if key[0] != "splits" and axes[name].kind == "time":
            yield Problem("time is an order, and has no groups. Name another axis.", key)
    for index, part in enumerate(task.subgroups):
        timed = part.column in task.axes and axes[part.name].kind == "time"
        if timed and not (part.cuts or part.quantiles):
            yield Problem("give the periods' `cuts` or `quantiles`.", ("subgroups", index))
        elif not timed and any(isinstance(cut, str) for cut in part.cuts or ()):
            message = "dates need an axis of `kind: time`. Declare one, and name it here."
            yield Problem(message, ("subgroups", index, "column"), relies_on=("axes",))
        elif not timed and part.column in task.axes and axes[part.name].kind not in _NAMED_GROUPS:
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
