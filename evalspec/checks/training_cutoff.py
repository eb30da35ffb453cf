"""Test labels that already existed when a model was trained."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from evalspec.checks import wording
from evalspec.checks.audit import Audit, Found, Marks, time_axis
from evalspec.checks.check import Check
from evalspec.checks.wording import count_of
from evalspec.core.arrays import Floats
from evalspec.core.errors import Key, Problems, error
from evalspec.core.messages import Message, advise
from evalspec.core.prose import quote
from evalspec.data.dates import Times, read_moment
from evalspec.models.context import Context
from evalspec.models.lineage import inherited
from evalspec.results.records import Severity
from evalspec.spec.leakage import OfModels


class TrainingCutoff(OfModels):
    kind: Literal["training_cutoff"]


def run(audit: Audit) -> Iterator[Found]:
    axis = time_axis(audit.context)
    if not audit.evidence:
        declared = any(model.trained_until for model in audit.spec.entries.values())
        yield from audit.lacking(
            Message(
                "The test dates could not be compared with the date up to which each model was "
                "trained.",
                advise("Set the model's `trained_until`, and declare an axis with `kind: time`."),
            ),
            applicable=declared or (audit.has_external_model and axis is not None),
        )
    yield from audit.undeclared(audit.evidence, "training cutoff is", "trained_until")
    for model, marks in audit.evidence.items() if axis and audit.tests_new_rows else ():
        assert axis is not None
        early = marks.yes & audit.folds.tested
        message = (
            f"For {count_of(audit, early)}, the date is no later than the training cutoff of "
            f"{audit.label(model)} ({marks.source})."
        )
        if (undated := audit.folds.tested & ~marks.yes & ~marks.no).any():
            message = Message(message, wording.unchecked(audit, undated, "the date is missing"))
        harm, fields = wording.exposure(audit, model, early, marks.no, "after the cutoff")
        # An earlier label need not have been seen, but it breaks a split by time.
        severity: Severity = "violation" if audit.primary and axis[0] in audit.by else "warning"
        fields |= {"model": model, "axis": axis[0]}
        yield audit.found(bool(early.any()), Message(message, harm), severity, early, **fields)


def prepare(context: Context) -> dict[str, Marks]:
    """By model, the rows dated up to the latest of its cutoff and those of the models it uses."""
    task, early, problems = context.task, dict[str, Marks](), Problems()
    if not (axis := time_axis(context)):
        return early
    for name in task.entries:
        for model, cutoff in inherited(context, name, "trained_until").items():
            with problems.gather():
                marks = _until(cutoff, axis[1], (*task.key_of(model), "trained_until"))
                if name not in early or marks.yes.sum() > early[name].yes.sum():
                    origin = f", from its use of {task.label_of(model)}" * (model != name)
                    early[name] = replace(marks, source=cutoff + origin)
    problems.raise_any()
    return early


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


CHECK = Check(
    title="Training cutoff",
    leakage="temporal",
    problem="test outcomes were known before a model was trained",
    advice="Outcomes from before the cutoff could have been used to develop the model.",
    sides=("Whole test set", "After the cutoff"),
    reads_outcome=False,
    prepare=prepare,
    marks_seen_rows=True,
    options=TrainingCutoff,
    run=run,
)
