"""Test rows that were interpolated between other rows, as by oversampling before the split."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from evalspec.axes.interpolated import beyond_chance, find_interpolated
from evalspec.checks.audit import Audit, Found
from evalspec.checks.check import Check
from evalspec.checks.overlap import counts_by_class
from evalspec.checks.predictors import IMPRECISE, OnPredictors, measurements, predictors_of, some_of
from evalspec.core.messages import Message, advise

# Unless the spec names this check, fewer rows are examined, and none of a larger table.
THRIFT, MAX_ROWS = 8, 50_000
# A smaller class could lack interpolated rows by chance.
MIN_CLASS = 20


class SyntheticRows(OnPredictors):
    kind: Literal["synthetic_rows"]


def run(audit: Audit) -> Iterator[Found]:
    requested = any(audit.spec.check_entries(SyntheticRows))
    if not (names := predictors_of(audit, SyntheticRows)):
        message = Message(
            "No predictors are declared.", advise("Name any in this check's `features`.")
        )
        yield from audit.lacking(message, applicable=requested)
    elif len(audit.dataset) > MAX_ROWS and not requested:
        message = Message(
            "A table this large is searched on request.", advise("List this check under `leakage`.")
        )
        yield from audit.lacking(message, applicable=False)
    elif audit.tests_new_rows:
        yield _examine(audit, names, requested)


def _examine(audit: Audit, names: list[str], requested: bool) -> Found:
    values, rows = measurements(audit, names)
    tested = np.flatnonzero(audit.tested[rows])
    if not len(asked := some_of(tested, len(rows) * (1 if requested else THRIFT))):
        return audit.cannot(IMPRECISE, applicable=requested)
    outcome = audit.dataset.outcome
    classes = (outcome.strata() * bool(outcome.classes))[rows]
    found, assessable = find_interpolated(values, asked, classes)
    n, flagged = int(found.sum()), beyond_chance(found)
    if not flagged and assessable.mean() < 0.5:
        return audit.cannot(IMPRECISE, applicable=requested)
    examined, synthetic = np.zeros((2, len(audit.dataset)), np.bool_)
    examined[rows[asked]], synthetic[rows[asked[found]]] = True, True
    message = (
        f"Of {len(asked):,} test {audit.noun} that were examined, {n:,} lay on the straight line "
        f"between two others in {values.shape[1]:,} numeric predictors."
    )
    by_class = counts_by_class(outcome, synthetic, examined) or {}
    # Oversampling leaves the largest class alone, where interpolation in time would not.
    spares_a_class = any(not some and size >= MIN_CLASS for some, size in by_class.values())
    return audit.found(
        flagged,
        Message(message, "That is within chance." * bool(n and not flagged)),
        "violation" if spares_a_class and audit.primary else "warning",
        synthetic,
        value=n / len(asked),
        n=n,
        n_by_class=by_class if flagged and by_class else None,
    )


CHECK = Check(
    title="Synthetic test data",
    leakage="benchmark",
    problem="test data were interpolated from other records",
    advice="This is what oversampling by SMOTE or a similar method leaves when it precedes the "
    "split, and performance on such records can far exceed that on real ones.",
    reads_outcome=False,
    question="were derived from the original records",
    options=SyntheticRows,
    run=run,
)
