"""The sentences and findings that several built-in checks have in common."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from evalspec.checks.audit import Audit, Found
from evalspec.checks.overlap import Overlap
from evalspec.core.arrays import Mask
from evalspec.core.messages import Message

if TYPE_CHECKING:
    from evalspec.inference.discrimination import Discrimination


TOO_FEW = "There are too few observations, events or independent clusters for this check."


def exposure(
    audit: Audit, model: str, exposed: Mask, clean: Mask, which: str
) -> tuple[str, dict[str, Any]]:
    """A sentence and a finding's fields, for the test rows that a leak reaches."""
    exposed = exposed[audit.tested]
    sentence, sides = _harm(audit, model, clean, which) if exposed.any() else ("", {})
    return sentence, {"value": float(exposed.mean()), "n": int(exposed.sum()), **sides}


def _harm(audit: Audit, model: str, clean: Mask, which: str) -> tuple[str, dict[str, Any]]:
    """A sentence and a finding's fields: the model on all test rows, and on the clean ones."""
    scoring, label = audit.scoring, audit.label(model)
    if (audit.split, model) not in scoring.scores:
        return "", {}
    scored = scoring.of(audit.split, model)
    if not (scored.rows & ~clean).any():
        return f"{label} has no prediction for any of them.", {}
    n, held = (np.count_nonzero(rows & ~clean) for rows in (scored.rows, scored.tested))
    part = f"{label} has a prediction for {n:,} of them." if n < held else ""
    whole, rest = scored.whole, scored.measure(clean)
    sentence = (
        f"The {scoring.metric} of {label} was {scoring.show(whole)} in the whole test set, and "
        f"{scoring.show(rest)} {which}."
        if rest.known
        else f"Too few {audit.noun} remain to estimate the {scoring.metric} of {label} {which}."
    )
    return Message(part, sentence), scoring.sides(whole, rest)


def contrast(
    audit: Audit,
    model: str,
    before: Discrimination,
    after: Discrimination,
    margin: float,
    where: tuple[str, str],
    **fields: Any,
) -> Found:
    """Flags a decrease from `before` to `after` whose confidence bound exceeds the margin."""
    if not (difference := before - after).known:
        return audit.cannot(TOO_FEW, model=model, **fields)
    return audit.found(
        before.lower > 0 and difference.lower > audit.margin(margin, fields.get("axis"), model),
        describe(audit, model, where, before, after),
        model=model,
        value=difference.value,
        bound=difference.lower,
        **audit.scoring.sides(before, after),
        **fields,
    )


def describe(
    audit: Audit, model: str, where: tuple[str, str], before: Discrimination, after: Discrimination
) -> str:
    """`where` has the words that follow each estimate."""
    first = f"{audit.scoring.show(before)} {where[0]}".strip()
    second = f"{audit.scoring.show(after)} {where[1]}"
    return f"The {audit.scoring.metric} of {audit.label(model)} was {first}, and {second}."


def count_of(audit: Audit, rows: Mask) -> str:
    """How many of the test rows these are, and for a binary outcome of each class."""
    tested, y = audit.folds.tested, audit.outcome
    text = f"{rows.sum():,} of {tested.sum():,} test {audit.noun}"
    if audit.dataset.outcome.n_positive is not None and rows.any():
        events, others = (f"{rows[y == k].sum():,} of {tested[y == k].sum():,}" for k in (1, 0))
        when = audit.dataset.outcome.wording.by_when
        text += f" ({events} with the outcome{when}, {others} without)"
    return text


def unchecked(audit: Audit, rows: Mask, reason: str) -> str:
    return f"The check could not be made for {rows.sum():,} test {audit.noun}, because {reason}."


def overlapping(audit: Audit, overlap: Overlap, match: str) -> str:
    """`match` completes "the training set has one with"."""
    if overlap.validation.any() and not overlap.training.any():
        return Message(
            f"For {count_of(audit, overlap.validation)}, the validation set has one with {match}, "
            "which can bias model selection but not fitting.",
            f"None of the test {audit.noun} has such a match in the training set.",
        )
    text = f"For {count_of(audit, overlap.training)}, the training set has one with {match}."
    if overlap.validation.any():
        return Message(
            text,
            f"For {count_of(audit, overlap.validation)}, only the validation set has one, which "
            "can bias model selection but not fitting.",
        )
    return text
