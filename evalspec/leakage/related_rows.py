"""Test rows that have a related training row, on each axis."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from evalspec.arrays import Mask
from evalspec.axes.axis import BoundAxis
from evalspec.leakage.audit import Audit, Found
from evalspec.results.records import Severity


def check(audit: Audit) -> Iterator[Found]:
    if not audit.axes:
        yield audit.cannot("No axis says how rows are related. Declare one under `axes`.")
    for name, axis in audit.axes.items():
        unchecked = axis.homology and not axis.likeness and name in audit.by
        if unchecked or not audit.has_training_rows:
            message = "The training rows are not known. Give the split with `given`."
            message = f"The split follows axis {name}. {axis.note}" if unchecked else message
            yield audit.cannot(message, axis=name)
            continue
        rows = audit.exposed(partial(_reach, axis))
        severity = _severity(audit, name) if rows.any() else "info"
        fact = (
            f"are no later than some training row, by {name}"
            if axis.times
            else f"have a training row related by {name}"
        )
        consequence = _consequence(audit, name, severity) if rows.any() else ""
        if blank := np.count_nonzero(audit.folds.tested & ~axis.relation.has_key):
            consequence += f" {blank:,} have no {name}, and could not be checked."
        yield audit.found(
            bool(rows.any()),
            f"{audit.tally(rows)} {fact}.{consequence}",
            severity,
            rows,
            axis=name,
            value=float(rows[audit.folds.tested].mean()),
            n=int(rows.sum()),
        )


def _reach(axis: BoundAxis, seen: Mask) -> Mask:
    if axis.times is None:
        return axis.measured.touching(seen)
    return axis.times.values <= float(np.fmax.reduce(axis.times.values[seen], initial=-np.inf))


def _severity(audit: Audit, axis: str) -> Severity:
    if axis in audit.by:
        return "violation"
    if audit.spec.all_axes()[axis].role == "stratum":
        return "info"
    if audit.primary and audit.trained:
        return "violation"
    return "warning" if audit.spec.splits[audit.split].given else "info"


def _consequence(audit: Audit, axis: str, severity: Severity) -> str:
    if severity == "info":
        unseen = "later rows" if audit.axes[axis].times else f"a new {axis}"
        return f" This split says little about {unseen}."
    if audit.axes[axis].times:
        return " The split is not forward in time, as it was declared to be."
    if axis in audit.by:
        return " The ready-made links miss these homologs. Remove the file, to split by the search."
    return (
        f" A trained model can score them from memory, which overstates its skill on a new {axis}. "
        f"Split with {axis} in `by`."
    )
