"""The outcome of a released split: a column, the names of its files, or a FASTA header's field."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evalspec.core.arrays import Ints
from evalspec.core.errors import error
from evalspec.core.messages import Message, advise
from evalspec.core.prose import quote, suggest
from evalspec.data.identifiers import is_among
from evalspec.data.names import positions
from evalspec.draft import vocabulary
from evalspec.draft.columns import FEW_VALUES, Column, names
from evalspec.draft.outcome import OutcomeColumn, can_be_outcome, describe_outcome, name_evidence
from evalspec.draft.roles import holds_residues
from evalspec.draft.sets import Sets
from evalspec.draft.text import quoted

_NEGATIVE = rf"{vocabulary.NEGATIVE}|negatives|non.*|no .*|decoys?|random|shuffled?|background|bg"
_FIELD, _BETWEEN = r"[^|_:;, ]", r"[|_:;, ]"
_MEASURED = r"dd g|affinity|p ?(ic|ec) ?50|p ?k[di]|binder|binding|interaction|solubility"
MAX_FIELDS = 4


class Label(NamedTuple):
    outcome: OutcomeColumn | None
    # What was assumed or, with no outcome, why there is none.
    note: str
    # A column that is no predictor, even if it cannot be used as the outcome.
    column: Column | None = None


def find_label(sets: Sets, wanted: str | None) -> Label:
    fields = list(_header_fields(sets)) if sets.is_fasta else []
    if wanted is not None:
        offered = [*sets.columns, *fields, *filter(None, [sets.file_class])]
        if not (at := positions(wanted, names(offered))):
            remedy = suggest(wanted, names(offered))
            raise error(f"not every set has a column {quote(wanted)} for the outcome. {remedy}")
        if not can_be_outcome(column := offered[at[0]]):
            raise error(
                f"the column {quote(wanted)} is constant, or holds neither numbers nor a few "
                "classes. Name another as the outcome."
            )
        return _label(column, f"the column {quote(column.name)}", "is")
    named = [c for c in sets.columns if _evidence(c) and not holds_residues(c)]
    named = [
        c
        for c in named
        if can_be_outcome(c) and (c.numbers is not None or c.n_values <= FEW_VALUES)
    ]
    best = [c for c in named if _evidence(c) == max(map(_evidence, named))]
    in_header = (c for c in fields if _evidence(c) or _has_two_sides(c))
    if len(best) == 1:
        label = _label(best[0], f"the column {quote(best[0].name)}")
    elif sets.file_class:
        label = _label(sets.file_class, "the class in each file's name")
    elif field := next(in_header, None):
        label = _label(field, "a field of the FASTA headers")
    else:
        maybe = f": it may be {quoted(names(best or fields), 'or')}" if best or fields else ""
        return Label(
            None,
            Message(
                "No outcome was identified, so overlap was not counted by class and no baseline "
                "was fitted.",
                advise(f"Name it with `--outcome`{maybe}."),
            ),
        )
    assert label.outcome
    if lost := _n_filled(sets, np.flatnonzero(np.isnan(label.outcome.y))):
        # They would be excluded, and a guess must not hide their overlap.
        note = Message(
            f"The likely outcome, {quote(label.outcome.column.name)}, is missing or undecided in "
            f"{lost:,} rows, so it was not used and no baseline was fitted.",
            advise("To use it and exclude those rows, name it with `--outcome`."),
        )
        return Label(None, note, label.column)
    return label


def _n_filled(sets: Sets, rows: Ints) -> int:
    """Spreadsheets leave rows of separators alone, which cannot overlap with anything."""
    empty = [is_among(column.cells.take(rows).text(), ("",)) for column in sets.columns]
    return int(np.sum(~np.all(empty, axis=0)))


def _evidence(column: Column) -> int:
    return name_evidence(column) or 3 * column.is_called(_MEASURED)


def _label(column: Column, where: str, verb: str = "was taken to be") -> Label:
    outcome = describe_outcome(column)
    negative = [value for value in column.counts if _is_negative(value)]
    if column.n_values == 2 and len(negative) == 1 and "positive" in outcome.sides:
        positive = [value for value in column.counts if value not in negative]
        outcome = replace(outcome, sides={"positive": positive, "negative": negative})
    positive = outcome.sides.get("positive", [])
    sides = f", with {quoted(positive, 'or')} as the positive class" if positive else ""
    return Label(outcome, f"The outcome {verb} {where}{sides}.", column)


def _is_negative(value: str) -> bool:
    return bool(re.fullmatch(_NEGATIVE, value if value == "-1" else vocabulary.words(value)))


def _has_two_sides(column: Column) -> bool:
    return column.n_values == 2 and sum(map(_is_negative, column.counts)) == 1


def _header_fields(sets: Sets) -> Iterator[Column]:
    """Such as the 1 of >seq7|1, the pos of >pos_7 and the 0 of >seq7 label=0."""
    for source in (column for column in sets.columns if column.name != "sequence"):
        if not source.n_values:
            continue
        keys = re.findall(r"(\w+)=", source.examples[0], re.ASCII)
        patterns = {key: rf"\b{key}=([^;|,\s]+)" for key in keys}
        patterns[f"{source.name}_prefix"] = r"^([A-Za-z]+)"
        for k in range(MAX_FIELDS):
            skipped = rf"(?:{_FIELD}*{_BETWEEN}){{{k}}}"
            patterns[f"{source.name}_field_{k + 1}"] = rf"^{skipped}({_FIELD}+)"
        patterns[f"{source.name}_last_field"] = rf"{_BETWEEN}({_FIELD}+)$"
        for name, pattern in patterns.items():
            if source.looks_like(f"(?s).*?(?:{pattern}).*", 0.9):
                column = sets.cut(name, source.cells, pattern)
                codes = column.cells.categories().codes
                varies = all(np.ptp(codes[rows]) for rows in sets.rows.values())
                if varies and column.n_values <= FEW_VALUES:
                    yield column
