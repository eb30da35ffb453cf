"""More rows, or more events, than the cohort that the data are said to come from."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from evalspec.checks.audit import Audit, Found
from evalspec.checks.check import Check
from evalspec.core.arrays import Ints
from evalspec.core.messages import Message, advise
from evalspec.spec.leakage import OnAxis


class SourceCohort(OnAxis):
    kind: Literal["source_cohort"]
    n: int = Field(ge=1, description="The number of records in the source, or of `axis` groups.")
    events: int | None = Field(None, ge=0, description="How many of them had a binary outcome.")


def run(audit: Audit) -> Iterator[Found]:
    entries = [entry for _, entry in audit.spec.check_entries(SourceCohort)]
    if not entries:
        message = Message(
            "The size of the source cohort was not stated.", advise("Give it as this check's `n`.")
        )
        yield from audit.lacking(message, applicable=False)
    first = audit.spec.split_names[0]
    yield from (
        _compare(audit, entry) for entry in entries if audit.split == (entry.split or first)
    )


def _compare(audit: Audit, entry: SourceCohort) -> Found:
    outcome, noun = audit.dataset.outcome, audit.noun
    record: Ints = np.arange(len(audit.dataset))
    if entry.axis:
        if entry.axis not in audit.axes or audit.axes[entry.axis].times:
            return audit.cannot(
                Message(f"{entry.axis} has no groups to count.", advise("Name a group `axis`."))
            )
        noun = f"groups of {audit.axis_label(entry.axis)}"
        record = audit.axes[entry.axis].relation.group_of_rows()
    if entry.events is not None and outcome.n_positive is None:
        return audit.cannot(
            Message("The outcome has no events to count.", advise("Remove `events`."))
        )

    sizes = [(noun, entry.n, record >= 0)]
    if entry.events is not None:
        sizes.append((f"{noun} with the outcome", entry.events, (record >= 0) & outcome.is_high()))
    sentences, surplus, tested_surplus = [], 0, 0
    for what, declared, rows in sizes:
        held, tested = (len(np.unique(record[own])) for own in (rows, rows & audit.tested))
        sentences.append(f"The data hold {held:,} {what}, and the source cohort {declared:,}.")
        surplus, tested_surplus = (
            max(surplus, held - declared),
            max(tested_surplus, tested - declared),
        )
    if tested_surplus:
        sentences.append(
            f"At least {tested_surplus:,} of those tested are therefore copies or synthetic, as "
            "happens when data are oversampled before they are split."
        )
    elif surplus:
        sentences.append(
            f"At least {surplus:,} are therefore copies or synthetic. That is sound only if they "
            "were made from the training set alone, after the split."
        )
    return audit.found(
        surplus > 0,
        Message(*sentences),
        "violation" if tested_surplus else "warning",
        axis=entry.axis,
        value=len(np.unique(record[record >= 0])) / entry.n,
        n=surplus,
    )


CHECK = Check(
    title="Size of the source cohort",
    leakage="benchmark",
    problem="the data hold more records than their source",
    reads_outcome=False,
    question="were derived from the original records",
    options=SourceCohort,
    run=run,
)
