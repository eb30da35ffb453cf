"""Checks of the splits that need no data."""

from collections.abc import Iterator, Sequence

from evalspec.core.errors import Key, Problem
from evalspec.core.prose import listing, quote
from evalspec.spec.splits import Period, Split
from evalspec.spec.study import Task

NAMED_GROUPS = ("group", "chromosome")


def _check_pairs(task: Task) -> Iterator[Problem]:
    for name, split in task.splits.items():
        if split.unseen and (fault := _pair_fault(task, split)):
            yield Problem(fault, ("splits", name, "unseen"), relies_on=("axes",))
    for index, part in enumerate(task.subgroups):
        key = ("subgroups", index, "seen")
        if part.seen and not task.splits:
            yield Problem("this needs a training set. Add a split under `splits`.", key)
        if part.seen and _n_columns(task, part.seen) > 2:
            yield Problem("name one axis of pairs, or the two axes of a pair.", key)


def _n_columns(task: Task, names: Sequence[str]) -> int:
    columns = (getattr(task.all_axes()[name], "column", None) for name in names)
    return sum(len(column) if isinstance(column, list) else 1 for column in columns)


def _pair_fault(task: Task, split: Split) -> str | None:
    sides = task.pair_axes(split)
    if _n_columns(task, sides) != 2:
        return (
            "this needs the two partners of a pair. List their two axes in `by`, or one axis with "
            "`column: [first, second]`."
        )
    choices = ["both", "one", *sides]
    if split.unseen not in choices:
        return f"found {quote(split.unseen)}. Write {listing(choices, 'or')}."
    timed = any(task.all_axes()[name].kind == "time" for name in split.by)
    if split.unseen == "one" and not (split.assigned and not timed) and split.by:
        return "`one` needs a number of `folds` or a proportion as `test`, or `given` without `by`."
    if split.folds == "each" and len(sides) == 1:
        return "pairs cannot be left out one name at a time. Give a number of `folds`."
    missing = [name for name in task.promised_axes(split) if name not in split.by]
    if missing and (split.by or split.assigned):
        return f"the split does not follow {listing(missing)}. Add it to `by`."
    return None


def _check_pair_axes(task: Task) -> Iterator[Problem]:
    """Subgroups and strata need one value for each row."""
    uses: dict[Key, str | None] = {
        ("subgroups", index): part.column for index, part in enumerate(task.subgroups)
    }
    for name, split in task.splits.items():
        uses |= {("splits", name, "stratify", i): c for i, c in enumerate(split.stratify)}
    for key, used in uses.items():
        if used in task.axes and isinstance(getattr(task.axes[used], "column", None), list):
            other = f", or write `seen: {used}`" * (key[0] == "subgroups")
            yield Problem(
                f"the axis {quote(used)} has several columns. Name one of them{other}.", key
            )


def check_splits(task: Task) -> Iterator[Problem]:
    axes = task.all_axes()
    for name, split in task.splits.items():
        for key, message in _split_faults(split, [axes[axis].kind for axis in split.by]):
            yield Problem(message, ("splits", name, key), relies_on=("axes",))
    yield from _check_pair_axes(task)
    yield from _check_pairs(task)


def _split_faults(split: Split, kinds: list[str]) -> Iterator[tuple[str, str]]:
    timed, periods = "time" in kinds, [k for k, p in split.parts.items() if isinstance(p, Period)]
    if kinds.count("time") > 1:
        yield "by", "a split can use only one time axis. Remove the others from `by`."
    elif timed and (not (split.assigned or periods or split.given) or split.train):
        yield (
            "by",
            "a split by time takes a number of `folds`, or `test` as a proportion or {from: DATE}.",
        )
    elif periods and not timed:
        yield periods[0], "a period needs an axis of `kind: time` in `by`. Declare one."
    elif split.folds == "each" and kinds[0] not in NAMED_GROUPS:
        yield "folds", f"a {kinds[0]} axis has no named groups to leave out. Give a number."
    elif split.by_value and kinds[0] not in (*NAMED_GROUPS, "position"):
        side = "test" if split.test else "train"
        yield side, f"a {kinds[0]} axis has no values to hold out. Give a proportion, such as 0.2."
    if split.repeats and timed:
        yield "repeats", "folds that run forward in time are the same in every repeat. Remove this."
    if split.gap is not None and (split.given or not timed):
        yield "gap", "this needs an axis of `kind: time` in `by`. A region has its own `buffer`."
    if split.ordered and not (isinstance(split.folds, int) and kinds in (["position"], ["region"])):
        yield "scheme", "this needs a number of `folds`, and one position or region axis in `by`."
    at_random = (split.assigned and not split.ordered) or isinstance(split.validation, float)
    if split.stratify and (timed or not at_random):
        yield "stratify", "this split is not random, so it cannot be stratified. Remove this."
    if split.drop and ((split.assigned and not timed) or not set(kinds) - {"time"}):
        yield (
            "drop",
            "this split excludes no observations for being related. Remove this, or check `by`.",
        )
