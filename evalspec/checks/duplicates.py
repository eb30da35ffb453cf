"""The same id, variant, sequence or record more than once."""

from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from evalspec.axes.axis import BoundAxis
from evalspec.axes.copies import Copies
from evalspec.axes.group import exact_groups
from evalspec.axes.relation import Relation, connected_groups, same_in_all
from evalspec.axes.respelled import respelled, same_text
from evalspec.checks import wording
from evalspec.checks.audit import Audit, Found
from evalspec.checks.check import Check
from evalspec.checks.overlap import Overlap
from evalspec.checks.predictors import OnPredictors, listed_predictors
from evalspec.core.arrays import Floats, Ints, Mask
from evalspec.core.errors import Key
from evalspec.core.messages import Message, advise
from evalspec.core.prose import listing
from evalspec.data.cells import Cells
from evalspec.metrics.folds import in_varying_folds
from evalspec.results.records import Severity
from evalspec.spec.block import Texts
from evalspec.spec.files import ColumnName
from evalspec.spec.study import Task
from evalspec.splits.folds import VALIDATION

# Where fewer of the rows are distinct, a sequence is that of their protein, and not of the row.
IDENTIFYING = 0.5
# With this proportion of surplus rows, the sample size and the estimates are not those of the data.
MAX_SURPLUS = 0.1
_GRADES: tuple[Severity, ...] = ("info", "warning", "violation")


class Duplicates(OnPredictors):
    kind: Literal["duplicates"]
    column: Texts = Field([], description="Further columns that each identify a row.")
    together: list[Annotated[Texts, Field(min_length=1)]] | None = Field(
        None, description="Lists of columns whose exact text together identifies a row."
    )

    def needed_columns(self, task: Task) -> dict[Key, ColumnName]:
        keys: dict[Key, ColumnName] = {("column", i): name for i, name in enumerate(self.column)}
        for number, names in enumerate(self.together or ()):
            keys |= {("together", number, i): name for i, name in enumerate(names)}
        return keys


def run(audit: Audit) -> Iterator[Found]:
    identities, copies, n = _identities(audit), audit.copies, len(audit.dataset)
    relations = (axis.relation for axis in audit.axes.values())
    respellings = list(respelled(audit.dataset, relations)) if audit.has_training_rows else []
    identities |= {found.what: found.same for found in respellings if found.sure}
    undecided = copies and copies.n_coincident and _n_equal_across(audit) != 0
    if not identities and not (copies and (copies.n_surplus or not undecided)):
        yield audit.cannot(
            Message(
                _coincidence(audit) or f"The {audit.noun} have no identifier.",
                "Duplicates could therefore not be ruled out.",
                advise("Set `data.id`, or this check's `column`."),
            )
        )
        return
    conflicting = np.zeros(n, np.bool_)
    overlap, matched = Overlap(conflicting.copy(), conflicting.copy()), list[str]()
    for what, same in identities.items():
        if same.max() + 1 < np.count_nonzero(same >= 0):
            found = Overlap.of(audit.folds, Relation.unnamed(same).touching)
            overlap, matched = overlap | found, matched + [what] * bool(found.rows.any())
            conflicting |= in_varying_folds(audit.dataset.outcome.identity, same + 1, same >= 0)
    crossing: Severity = "violation" if audit.primary or not audit.random else "info"
    grades: list[Severity] = [overlap.graded(crossing), "warning" if conflicting.any() else "info"]
    for what, same, _ in (found for found in respellings if not found.sure):
        found = Overlap.of(audit.folds, Relation.unnamed(same).touching)
        grades.append(found.graded(min(crossing, "warning", key=_GRADES.index)))
        overlap, matched = overlap | found, matched + [what] * bool(found.rows.any())
    sentences, copied = [], np.zeros(n, np.bool_)
    if copies and copies.n_surplus:
        found = Overlap.of(audit.folds, Relation.unnamed(copies.of_rows).touching)
        # Equal scores are weaker evidence than equal predictors: a model may give them to a group.
        worst: Severity = "warning" if copies.by_scores and copies.stacked == 1 else "violation"
        grades.append(found.graded(min(crossing, worst, key=_GRADES.index)))
        matched += [_record(audit, copies)] * bool(found.rows.any())
        overlap |= found
        if audit.primary and (copied := _undeclared(audit, copies)).any():
            sentences.append(_describe_copies(audit, copies))
            if (copied & audit.tested).any():
                grades.append(worst if copies.n_surplus >= MAX_SURPLUS * n else "warning")
            else:
                # As after oversampling of the training set alone, which is sound.
                sentences.append("None of the copies is in the test set.")
    if overlap.rows.any():
        sentences.append(wording.overlapping(audit, overlap, f"the same {listing(matched, 'or')}"))
    if overlap.training.any():
        sentences.append("A model trained on this split has already seen their outcomes.")
    if conflicting.any():
        sentences.append(
            f"For {conflicting.sum():,} of {n:,} {audit.noun}, another with the same "
            f"{listing(identities, 'or')} has a different outcome."
        )
    flagged = bool(sentences)
    yield audit.found(
        flagged,
        Message(*(sentences or [_nothing_found(audit, identities)]), *_scope(audit)),
        max(grades, key=_GRADES.index),
        overlap.rows | conflicting | copied,
        **overlap.fields(audit.folds.tested, audit.dataset.outcome),
    )


def _names_proteins(axis: BoundAxis, y: Floats) -> bool:
    """Variants of a protein differ in outcome, where mere copies do not."""
    if not axis.homology or (same := axis.identity) is None:
        return axis.homology
    return _recurs_by_design(same, y)


def _recurs_by_design(same: Ints, y: Floats) -> bool:
    few = same.max() + 1 < IDENTIFYING * np.sum(same >= 0)
    return bool(few and in_varying_folds(y, same + 1, same >= 0).any())


def _same_sequences(audit: Audit) -> dict[str, Ints]:
    """A row with several sequences, such as a receptor's two chains, is a copy if all agree."""
    axes = [axis for axis in audit.axes.values() if axis.homology]
    keys = [axis.identity for axis in axes if axis.identity is not None]
    y, known = audit.dataset.outcome.identity, np.zeros(len(audit.dataset), np.bool_)
    for axis in axes:
        if axis.identity is not None and not _names_proteins(axis, y):
            known |= axis.identity >= 0
    if not known.any():
        return {}
    differ = any(not np.array_equal(keys[0], own) for own in keys[1:])
    # Two rows that both lack one of their sequences can still be copies.
    same = same_in_all(np.where(known, np.array(keys) + 1, -1)) if differ else keys[0]
    either = any(axis.similarity and axis.similarity.both_strands for axis in axes)
    return {
        "combination of " * differ + "sequence" + "s" * differ + " on either strand" * either: same
    }


def _identities(audit: Audit) -> dict[str, Ints]:
    found = {} if (ids := audit.dataset.similar_id) is None else {"identifier": ids}
    found |= _same_sequences(audit)
    for name, axis in audit.axes.items():
        what, same = "variant", None if axis.homology else axis.identity
        if (partners := axis.relation.partners) is not None and len(partners) == 2:
            what, same = "pair", same_in_all(partners)
            # A pair that is measured under many conditions does not identify a row.
            if _recurs_by_design(same, audit.dataset.outcome.identity):
                continue
        if same is not None and same.max() >= 0:
            found[f"{what} ({audit.axis_label(name)})" if what in found else what] = same
    cells = audit.dataset.cells
    for _, entry in audit.spec.check_entries(Duplicates):
        found |= {c: same_text(cells(c), audit.spec.data.similar_names) for c in entry.column}
        for own in entry.together or ():
            found[f"combination of {listing(own)}"] = _same_cells([*map(cells, own)])
    return found


def _same_cells(columns: list[Cells]) -> Ints:
    """One number for the rows that are equal in every column, and -1 if any is missing."""
    return same_in_all(np.array([exact_groups(cells).key_of_rows() for cells in columns]))


def _undeclared(audit: Audit, copies: Copies) -> Mask:
    """Copies within a declared cluster, such as a patient's visits, are part of the design."""
    copied, roles = copies.of_rows >= 0, audit.spec.all_axes()
    if copies.stacked > 1:
        return copied
    declared = [
        axis.relation
        for name, axis in audit.axes.items()
        if (roles[name].kind, roles[name].role) == ("group", "dependence")
    ]
    cluster = connected_groups(declared, len(copied))
    return in_varying_folds(cluster.astype(np.float64), copies.of_rows + 1, copied)


def _compared(copies: Copies) -> str:
    values = "model scores" if copies.by_scores else "predictor values"
    return f"rounded {values}" if copies.rounded else values


def _record(audit: Audit, copies: Copies) -> str:
    return _compared(copies) + " and outcome" * audit.spec.data.outcome.is_given


def _describe_copies(audit: Audit, copies: Copies) -> str:
    n, only = len(audit.dataset), "at most" if copies.n_coincident else "only"
    cause = (
        f"Every record occurs {copies.stacked} times, as if a file had been included repeatedly."
        if copies.stacked > 1
        else "So many matches cannot be explained by chance."
    )
    return Message(
        f"Of {n:,} {audit.noun}, {only} {n - copies.n_surplus:,} are distinct records: the others "
        f"repeat the {_record(audit, copies)} of one of these.",
        cause,
    )


def _n_equal_across(audit: Audit) -> int | None:
    """The test rows that equal a training or validation row in the entry's own `features`."""
    equal = audit.copies.equal if audit.copies else None
    if equal is None or not (
        audit.has_training_rows and listed_predictors(audit.context, Duplicates)
    ):
        return None
    return int(Overlap.of(audit.folds, Relation.unnamed(equal).touching).rows.sum())


def _coincidence(audit: Audit) -> str:
    if not (copies := audit.copies) or not copies.n_coincident:
        return ""
    chance = "Such matches can arise by chance or within groups."
    if (n := _n_equal_across(audit)) is not None:
        validates = any(VALIDATION in audit.folds.roles(k) for k in range(audit.folds.n_folds))
        return Message(
            f"For {n:,} of {audit.tested.sum():,} test {audit.noun}, the training "
            f"{'or validation ' * validates}set has one with the same {_compared(copies)}.",
            chance * bool(n),
        )
    return Message(
        f"For {copies.n_coincident:,} of {len(audit.dataset):,} {audit.noun}, another has the same "
        f"{_compared(copies)}, counting missing values as equal.",
        chance,
    )


def _nothing_found(audit: Audit, identities: dict[str, Ints]) -> str:
    sentences = []
    if identities:
        faults = ["occurs in both the training and test sets"] * audit.has_training_rows
        faults += ["recurs with a different outcome"] * audit.spec.data.outcome.is_given
        sentences.append(
            f"No {listing(identities, 'or')} {', or '.join(faults) or 'was compared'}."
        )
    if (copies := audit.copies) and copies.n_surplus:
        apart = ", and no test record is also a training record" * audit.has_training_rows
        where = "Identical records occur only within clusters" if audit.primary else "Records recur"
        sentences.append(f"{where}{apart}.")
    elif copies and not copies.n_coincident:
        sentences.append(f"No two {audit.noun} have the same {_compared(copies)}.")
    if coincidence := _coincidence(audit):
        possible = "Copies under different identifiers remain possible."
        sentences += [coincidence, possible * (_n_equal_across(audit) != 0)]
    return Message(*sentences)


def _scope(audit: Audit) -> Iterator[str]:
    if any(_names_proteins(axis, audit.dataset.outcome.identity) for axis in audit.axes.values()):
        yield (
            f"Most {audit.noun} have a sequence in common with others, so equal sequences were "
            "counted as related and not as duplicates."
        )


CHECK = Check(
    title="Duplicate records",
    leakage="benchmark",
    problem="records are duplicated",
    reads_outcome=False,
    overlap="copy",
    bears_on_any_split=True,
    options=Duplicates,
    run=run,
)
