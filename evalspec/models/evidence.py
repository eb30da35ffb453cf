"""What the spec declares about where labels and models came from, as marks on the rows.

It is read before any fit, so that a fault in it costs no time.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from evalspec.arrays import Floats, Ints, Mask
from evalspec.data.cells import Cells
from evalspec.data.dates import Times, read_moment, read_times
from evalspec.data.id_lists import listed_rows
from evalspec.data.tables import format_of, matching_files
from evalspec.errors import Key, Problems, error
from evalspec.models.context import Context
from evalspec.models.lineage import inherited
from evalspec.models.strata import strata_of
from evalspec.prose import listing, quote
from evalspec.spec.files import File
from evalspec.spec.leakage import FeatureDates, WithinGroup

_TRUE, _FALSE = ("1", "true", "yes", "y", "t"), ("0", "false", "no", "n", "f")


@dataclass(frozen=True)
class Marks:
    """The rows of which something is known to be true, and known to be false."""

    yes: Mask
    no: Mask
    # The files, or the cutoff, that say so.
    source: str = ""
    # Rows that were compared and could be either. They are in neither `yes` nor `no`.
    undecided: Mask | None = None


@dataclass
class Evidence:
    # By model: the rows in its training data, and those that are dated up to its cutoff.
    seen: dict[str, Marks] = field(default_factory=dict)
    early: dict[str, Marks] = field(default_factory=dict)
    # By column of dates: the rows where it is after the prediction.
    late: dict[str, Marks] = field(default_factory=dict)
    informed: Marks | None = None
    confounders: dict[str, Ints] = field(default_factory=dict)
    # By the number of their entry under `leakage`.
    suspects: Mapping[int, list[str]] = field(default_factory=dict)


def time_axis(context: Context) -> tuple[str, Times] | None:
    """The first that a split follows, or else the first."""
    followed = [axis for split in context.task.splits.values() for axis in split.by]
    times = ((name, context.axes[name].times) for name in (*followed, *context.axes))
    return next(((name, own) for name, own in times if own), None)


def gather_evidence(context: Context, suspects: Mapping[int, list[str]]) -> Evidence:
    task, dataset, problems = context.task, context.dataset, Problems()
    found = Evidence(suspects=suspects)
    for name in task.entries:
        with problems.gather():
            if files := _training_files(context, name):
                found.seen[name] = _seen(files, context)
            if early := _early(context, name):
                found.early[name] = early
    with problems.gather():
        if flag := task.data.outcome.informed_flag:
            found.informed = _flag(dataset.cells(flag))
    for number, entry in enumerate(task.leakage):
        with problems.gather():
            if isinstance(entry, WithinGroup):
                columns = (name for name in entry.by if name not in context.axes)
                found.confounders |= {name: strata_of(dataset.cells(name)) for name in columns}
            if isinstance(entry, FeatureDates):
                found.late |= _late(entry, context, ("leakage", number, "dates"))
    problems.raise_any()
    return found


def _training_files(context: Context, name: str) -> list[tuple[Key, File]]:
    """Its own, and those of the models that it uses."""
    task = context.task
    declared = {
        (*task.key_of(model), "trained_on", index): file
        for model, files in inherited(context, name, "trained_on").items()
        for index, file in enumerate(files)
    }
    return [
        (key, file.model_copy(update={"path": path}))
        for key, file in declared.items()
        for path in matching_files(context.folder, file.path, file, key)
    ]


def _early(context: Context, name: str) -> Marks | None:
    """By the latest of its own cutoff and those of the models that it uses."""
    if not (axis := time_axis(context)):
        return None
    task, parts = context.task, []
    for model, cutoff in inherited(context, name, "trained_until").items():
        marks = _until(cutoff, axis[1], (*task.key_of(model), "trained_until"))
        origin = f", from its use of {task.label_of(model)}" * (model != name)
        parts.append(replace(marks, source=cutoff + origin))
    return max(parts, key=lambda marks: int(marks.yes.sum()), default=None)


def _seen(files: list[tuple[Key, File]], context: Context) -> Marks:
    parts = [
        context.once(("trained_on", file.model_dump_json()), partial(_in_file, file, context, key))
        for key, file in files
    ]
    return Marks(
        np.logical_or.reduce([part.yes for part in parts]),
        np.logical_and.reduce([part.no for part in parts]),
        listing(dict.fromkeys(part.source for part in parts)),
    )


def _in_file(file: File, context: Context, key: Key) -> Marks:
    form = format_of(context.folder, file.path, file, key)
    if form not in ("fasta", "bed"):
        listed, held = listed_rows(context.dataset, context.folder, file, key)
        return Marks(listed, ~listed, f"{file.path} ({held})")
    kind = "region" if form == "bed" else "homology"
    for name, declared in context.task.axes.items():
        if declared.kind == kind and (search := context.axes[name].related_in):
            related = search(file, key)
            return Marks(related, ~related & context.axes[name].measured.has_key, file.path)
    needs = "a region axis" if kind == "region" else "a homology axis with sequences"
    raise error(f"to compare the rows with this file takes {needs}. Add one under `axes`.", key)


def _until(text: str, times: Times, key: Key) -> Marks:
    moment = read_moment(text, times.are_dates)
    if not times.are_dates:
        if not _is_on_scale(moment, times.values):
            raise error(
                f"{quote(text)} is not on the scale of the time axis, which holds plain numbers "
                f"from {np.nanmin(times.values):.15g} to {np.nanmax(times.values):.15g}. "
                "Write a number of that kind. If they are dates, write them like 2022-12-31, or "
                'give `date_format`, such as "%Y%m".',
                key,
            )
        return Marks(times.values <= moment, times.values > moment)
    if np.isnan(moment):
        raise error(f"{quote(text)} cannot be read. Write a date, like 2022-12-31.", key)
    # A year or a month counts to its end.
    unit = "YM"[len(text) > 4] if re.fullmatch(r"\d{4}([-/.]\d\d?)?", text) else "D"
    period = np.datetime64(int(np.floor(moment)), "D").astype(f"datetime64[{unit}]")
    end = float(
        (period + np.ones((), f"timedelta64[{unit}]")).astype("datetime64[D]").astype(np.int64)
    )
    return Marks(times.values < end, times.values >= end)


def _is_on_scale(moment: float, values: Floats) -> bool:
    """2020 is no cutoff for 201503, Excel's 43905 or milliseconds, but 0 is one for rounds."""
    is_like_date = re.fullmatch(r"(19|20)\d\d(\d\d){0,2}(\.\d+)?", f"{moment:.15g}")
    factor = 4 if is_like_date else 1000
    size, sizes = np.maximum(abs(moment), 1), np.maximum(np.abs(values), 1)
    return bool(np.any((sizes <= size * factor) & (size <= sizes * factor)))


def _flag(cells: Cells) -> Marks:
    found = cells.categories()
    yes, no, gap = (found.among(words)[found.codes] for words in (_TRUE, _FALSE, cells.gaps))
    if (other := ~(yes | no | gap)).any():
        raise cells.refuse(other, "is neither true nor false", "Write 1 or 0.")
    return Marks(yes, no)


def _late(entry: FeatureDates, context: Context, key: Key) -> dict[str, Marks]:
    def times_of(name: str) -> Times:
        own = context.axes[name].times if name in context.axes else None
        return own or read_times(context.dataset.cells(context.task.column_of(name)), None)

    now, late = times_of(entry.prediction_time), {}
    for index, name in enumerate(entry.dates):
        times = times_of(name)
        if times.are_dates != now.are_dates or times.are_years != now.are_years:
            message = f"this and {quote(entry.prediction_time)} must both be dates, years or"
            raise error(f"{message} numbers. Write them alike.", (*key, index))
        undecided = np.zeros(len(now.values), np.bool_)
        if now.are_dates:
            # A date with no time of day cannot be ordered against a time on the same day.
            same_day = np.floor(times.values) == np.floor(now.values)
            undecided = same_day & ((times.values % 1 > 0) != (now.values % 1 > 0))
        after, before = times.values > now.values, times.values <= now.values
        late[name] = Marks(after & ~undecided, before & ~undecided, undecided=undecided)
    return late
