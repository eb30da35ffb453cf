"""Features that were recorded after the moment that the prediction is meant for."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from evalspec.checks import wording
from evalspec.checks.audit import Audit, Found, Marks, time_axis
from evalspec.checks.check import Check
from evalspec.checks.wording import count_of
from evalspec.core.errors import Key, Problems, error
from evalspec.core.messages import Message, advise
from evalspec.core.prose import quote
from evalspec.data.dates import Times, read_times
from evalspec.models.context import Context
from evalspec.spec.block import Text, Texts
from evalspec.spec.files import ColumnName
from evalspec.spec.leakage import CheckOptions
from evalspec.spec.study import Task


class FeatureDates(CheckOptions):
    kind: Literal["feature_dates"]
    dates: Texts = Field(min_length=1, description="Columns that say when features were known.")
    prediction_time: Text = Field(description="The column or time axis of the prediction's date.")

    @property
    def subjects(self) -> list[str]:
        return self.dates

    def needed_columns(self, task: Task) -> dict[Key, ColumnName]:
        needed: dict[Key, ColumnName] = {
            ("dates", index): name for index, name in enumerate(self.dates) if name not in task.axes
        }
        return needed | {("prediction_time",): task.column_of(self.prediction_time)}


def run(audit: Audit) -> Iterator[Found]:
    if not audit.evidence:
        yield from audit.lacking(
            Message(
                "The study does not state when the predictors were measured.",
                advise("Give this check `dates` and `prediction_time`."),
            ),
            applicable=time_axis(audit.context) is not None,
        )
    for column, marks in audit.evidence.items() if audit.primary else ():
        late, tested, model = marks.yes, audit.folds.tested, next(iter(audit.models), "")
        same_day = np.zeros_like(late) if marks.undecided is None else marks.undecided
        message = f"For {count_of(audit, late & tested)}, {column} is after the time of prediction."
        if others := int((late & ~tested).sum()):
            message = Message(message, f"This also holds for {others:,} outside the test set.")
        reasons = {
            f"{column} or the time of prediction is missing": ~(late | marks.no | same_day),
            f"{column} is on the day of prediction and one of the two has no time of day": same_day,
        }
        unchecked = [
            f"For {rows.sum():,} of {len(rows):,} {audit.noun} the order cannot be checked, "
            f"because {reason}."
            for reason, rows in reasons.items()
            if rows.any()
        ]
        if not late.any() and (same_day.any() or not marks.no.any()):
            yield audit.cannot(Message(*unchecked), axis=column)
            continue
        harm, fields = wording.exposure(audit, model, late, ~late, "without them")
        yield audit.found(
            bool(late.any()),
            Message(message, *unchecked, harm),
            "violation",
            late,
            axis=column,
            **fields,
        )


def prepare(context: Context) -> dict[str, Marks]:
    """By column of dates, the rows where it is after the time of prediction."""
    late, problems = dict[str, Marks](), Problems()
    for key, entry in context.task.check_entries(FeatureDates):
        with problems.gather():
            late |= _late(entry, context, (*key, "dates"))
    problems.raise_any()
    return late


def _late(entry: FeatureDates, context: Context, key: Key) -> dict[str, Marks]:
    def times_of(name: str) -> Times:
        own = context.axes[name].times if name in context.axes else None
        return own or read_times(context.dataset.cells(context.task.column_of(name)), None)

    now, late = times_of(entry.prediction_time), {}
    for index, name in enumerate(entry.dates):
        times = times_of(name)
        if times.are_dates != now.are_dates or times.are_years != now.are_years:
            raise error(
                f"this column and {quote(entry.prediction_time)} must both hold dates, years or "
                "numbers. Convert one of them.",
                (*key, index),
            )
        undecided = np.zeros(len(now.values), np.bool_)
        if now.are_dates:
            # A date with no time of day cannot be ordered against a time on the same day.
            same_day = np.floor(times.values) == np.floor(now.values)
            undecided = same_day & ((times.values % 1 > 0) != (now.values % 1 > 0))
        after, before = times.values > now.values, times.values <= now.values
        late[name] = Marks(after & ~undecided, before & ~undecided, undecided=undecided)
    return late


CHECK = Check(
    title="Timing of predictors",
    leakage="temporal",
    problem="a predictor was measured after the time of prediction",
    advice="These values would not be available when the model is used.",
    sides=("Whole test set", "Without late measurements"),
    reads_outcome=False,
    prepare=prepare,
    options=FeatureDates,
    run=run,
)
