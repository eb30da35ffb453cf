"""Test rows that have a related training or validation row, on each axis."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

import numpy as np

from evalspec.axes.axis import BoundAxis
from evalspec.axes.relation import connected_groups, distinct, partners_touching
from evalspec.checks import wording
from evalspec.checks.audit import Audit, Found
from evalspec.checks.check import Check
from evalspec.checks.overlap import Overlap
from evalspec.checks.wording import count_of
from evalspec.core.arrays import Mask
from evalspec.core.messages import Message, advise
from evalspec.results.records import Severity
from evalspec.spec.leakage import OnAxis


class RelatedRows(OnAxis):
    kind: Literal["related_rows"]


def run(audit: Audit) -> Iterator[Found]:
    if not audit.axes:
        yield audit.cannot(
            Message(
                f"The study declares no grouping of its {audit.noun}, such as by patient, centre "
                "or gene.",
                advise("Declare any under `axes`."),
            ),
            applicable=audit.has_training_rows,
        )
    for name, axis in audit.axes.items():
        label = audit.axis_label(name)
        if axis.homology and not axis.similarity and name in audit.by:
            yield audit.cannot(Message(f"The split follows {label}.", axis.note), axis=name)
            continue
        if not audit.has_training_rows:
            message = Message(
                "The training set is not among the data.",
                advise("If it is known, add it with `given`."),
            )
            yield audit.cannot(message, axis=name, applicable=audit.has_external_model)
            continue
        overlap = Overlap.of(audit.folds, partial(_related_to, axis))
        text = wording.overlapping(audit, overlap, _relation(audit, name))
        if name in (sides := _pair_axes(audit)) and audit.spec.splits[audit.split].unseen == "one":
            overlap = Overlap.of(audit.folds, partial(_both_seen, [audit.axes[n] for n in sides]))
            text = f"For {count_of(audit, overlap.training)}, the training set has both partners."
        severity, sentences = overlap.graded(_severity(audit, name)), [text]
        if (blank := audit.folds.tested & ~axis.relation.has_key).any():
            sentences.append(wording.unchecked(audit, blank, f"{label} is missing"))
        if overlap.training.any():
            sentences.append(_consequence(audit, name, severity))
        yield audit.found(
            bool(overlap.rows.any()),
            Message(*sentences),
            severity,
            overlap.rows,
            axis=name,
            **overlap.fields(audit.folds.tested, audit.dataset.outcome),
        )


def _related_to(axis: BoundAxis, seen: Mask) -> Mask:
    if axis.times is None:
        return axis.measured.touching(seen)
    return axis.times.values <= float(np.fmax.reduce(axis.times.values[seen], initial=-np.inf))


def _pair_axes(audit: Audit) -> list[str]:
    """The two sides, if the split declares which of them is new."""
    split = audit.spec.splits.get(audit.split)
    return audit.spec.pair_axes(split) if split and split.unseen else []


def _both_seen(axes: list[BoundAxis], seen: Mask) -> Mask:
    return np.asarray(partners_touching((axis.measured for axis in axes), seen).all(axis=0))


def _relation(audit: Audit, name: str) -> str:
    """It completes "the training set has one with"."""
    label = audit.axis_label(name)
    return {
        "time": f"the same or a later {label}",
        "group": f"the same {label}",
        "homology": f"a similar sequence ({label})",
        "kinship": f"a close genetic relationship ({label})",
        "region": f"an overlapping or nearby region ({label})",
    }.get(audit.spec.all_axes()[name].kind, f"the same or a linked {label}")


def _severity(audit: Audit, axis: str) -> Severity:
    if axis in audit.by:
        return "violation"
    if audit.spec.all_axes()[axis].role == "stratum" or axis in _pair_axes(audit):
        return "info"
    if audit.primary and audit.trained:
        return "violation"
    return "warning" if audit.spec.splits[audit.split].given else "info"


def _consequence(audit: Audit, name: str, severity: Severity) -> str:
    axis = audit.axes[name]
    if severity == "info":
        unseen = f"later {audit.noun}" if axis.times else f"a new {audit.axis_label(name)}"
        return f"This split therefore does not estimate performance for {unseen}."
    if axis.times:
        return "The test set is therefore not strictly later than the training set."
    if name in audit.by and axis.measured is not axis.relation:
        return Message(
            "The supplied clusters or pairs miss these homologs.",
            advise("To split by alignment, remove `clusters` or `pairs`."),
        )
    return Message(
        f"Performance on them can overstate performance for a new {audit.axis_label(name)}.",
        None if name in audit.by else advise(_remedy(audit, name)),
    )


def _remedy(audit: Audit, name: str) -> str:
    sides = audit.spec.pair_axes(audit.spec.splits[audit.split])
    relations = [audit.axes[side].relation for side in sides]
    if name in sides and sum(len(relation.sides) for relation in distinct(relations)) == 2:
        # Pairs that link most rows into one group cannot be split by whole groups.
        groups = connected_groups(relations, len(audit.dataset))
        if np.bincount(groups).max() > len(groups) / 2:
            return (
                f"For pairs, split `by: [{', '.join(sides)}]` with `unseen: both`, or state with "
                "`unseen` that only one partner is meant to be new."
            )
    return f"Add {name} to the split's `by`."


CHECK = Check(
    title="Related training and test data",
    leakage="benchmark",
    problem="test data are related to the data used for development",
    reads_outcome=False,
    overlap="relative",
    options=RelatedRows,
    run=run,
)
