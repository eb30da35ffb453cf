"""Test rows whose numeric predictors are almost those of a training row."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from evalspec.axes.interpolated import NEIGHBOURS, beyond_chance
from evalspec.axes.near import find_near
from evalspec.checks.audit import Audit, Found
from evalspec.checks.check import Check
from evalspec.checks.overlap import counts_by_class
from evalspec.checks.predictors import IMPRECISE, OnPredictors, measurements, predictors_of, some_of
from evalspec.core.messages import Message, advise
from evalspec.splits.folds import TRAIN


class SimilarRows(OnPredictors):
    kind: Literal["similar_rows"]


def run(audit: Audit) -> Iterator[Found]:
    if not any(audit.spec.check_entries(SimilarRows)):
        message = Message(
            "Near copies are sought on request.", advise("List this check under `leakage`.")
        )
        yield from audit.lacking(message, applicable=False)
    elif audit.folds.n_folds > 1 or not len(audit.folds.rows(0, TRAIN)):
        yield audit.cannot(
            Message("This split has no single training set.", advise("Use a hold-out `test`."))
        )
    else:
        yield _examine(audit)


def _examine(audit: Audit) -> Found:
    values, rows = measurements(audit, predictors_of(audit, SimilarRows))
    train = np.flatnonzero(audit.folds.roles(0)[rows] == TRAIN)
    asked = some_of(np.flatnonzero(audit.tested[rows]), len(train))
    if len(train) <= NEIGHBOURS or not len(asked):
        return audit.cannot(IMPRECISE)
    found, assessable = find_near(values, asked, train)
    n = int(found.sum())
    if not (flagged := beyond_chance(found)) and assessable.mean() < 0.5:
        return audit.cannot(IMPRECISE)
    examined, near = np.zeros((2, len(audit.dataset)), np.bool_)
    examined[rows[asked]], near[rows[asked[found]]] = True, True
    return audit.found(
        flagged,
        Message(
            f"Of {len(asked):,} test {audit.noun} that were examined, {'at least ' * flagged}{n:,} "
            "had "
            f"an exact or near copy in the training set, judged by {values.shape[1]:,} numeric "
            "predictors.",
            "That is within chance." * bool(n and not flagged),
        ),
        rows=near,
        value=n / len(asked),
        n=n,
        n_by_class=counts_by_class(audit.dataset.outcome, near, examined) if flagged else None,
    )


CHECK = Check(
    title="Near copies",
    leakage="benchmark",
    problem="test data are near copies of training data",
    advice="Such pairs can come from repeated measurements of one source, or from copies with "
    "added noise.",
    reads_outcome=False,
    options=SimilarRows,
    run=run,
)
