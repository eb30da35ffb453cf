"""What a check is given, and what it gives back."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalspec.arrays import Ints, Mask
from evalspec.axes.axis import BoundAxis
from evalspec.axes.copies import Copies
from evalspec.axes.subgroups import Grouping
from evalspec.checks.overlap import Overlap
from evalspec.checks.scores import Refits, Scoring
from evalspec.data.dataset import Dataset
from evalspec.models.context import Context
from evalspec.models.evidence import Evidence
from evalspec.results.checks import CATALOGUE
from evalspec.results.records import Finding, Severity
from evalspec.spec.fitted import ProbeModel
from evalspec.spec.leakage import Check
from evalspec.spec.study import Task
from evalspec.splits.folds import TRAIN, VALIDATION, Folds


@dataclass(frozen=True)
class Found:
    finding: Finding
    # The rows behind it.
    rows: Ints | None = None


@dataclass(frozen=True)
class Audit:
    """One split of one task."""

    task: str
    split: str
    context: Context
    evidence: Evidence
    groupings: Sequence[Grouping]
    # Some model was trained on this split, by evalspec or elsewhere.
    trained: bool
    scoring: Scoring
    refits: Refits
    copies: Copies | None
    # The check that is running, whose findings these will be.
    check: str = ""

    @property
    def spec(self) -> Task:
        return self.context.task

    @property
    def dataset(self) -> Dataset:
        return self.context.dataset

    @property
    def axes(self) -> Mapping[str, BoundAxis]:
        return self.context.axes

    @property
    def folds(self) -> Folds:
        return self.context.splits[self.split]

    @property
    def models(self) -> list[str]:
        """Each model is examined once, on the first split that it has scores for."""
        return [name for name, split in self.scoring.first_split.items() if split == self.split]

    @property
    def tests_new_rows(self) -> bool:
        earlier = self.spec.split_names[: self.spec.split_names.index(self.split)]
        tested = (self.context.splits[split].tested for split in earlier)
        return all((self.folds.tested & ~rows).any() for rows in tested)

    def label(self, model: str) -> str:
        return self.spec.label_of(model)

    def axis_label(self, name: str) -> str:
        axis = self.spec.all_axes().get(name)
        return (axis and axis.label) or name

    @property
    def noun(self) -> str:
        return self.scoring.noun

    def is_external(self, model: str) -> bool:
        """Some of its training took place outside this study."""
        entry = self.spec.entries[model]
        return not entry.fitted or isinstance(entry, ProbeModel) or bool(entry.uses)

    @property
    def has_external_model(self) -> bool:
        return any(map(self.is_external, self.spec.entries))

    def entries(self, axis: str | None, model: str | None) -> list[Check]:
        """Those under `leakage` that are about such a finding."""
        return [
            entry
            for entry in self.spec.leakage
            if entry.kind == self.check
            and entry.split in (None, self.split)
            and getattr(entry, "model", None) in (None, model)
            and (not entry.subjects or axis in entry.subjects)
        ]

    def margin(self, default: float, axis: str | None = None, model: str | None = None) -> float:
        """Where entries disagree, the smallest."""
        given = (getattr(entry, "margin", None) for entry in self.entries(axis, model))
        return min((margin for margin in given if margin is not None), default=default)

    def undeclared(self, declared: Collection[str], what: str, key: str) -> Iterator[Found]:
        """So that a check of some models does not pass for a check of all."""
        for model in self.models if declared else ():
            if model not in declared and not self.spec.entries[model].fitted:
                yield self.cannot(f"The model's {what} not stated. Set `{key}`.", model=model)

    def found(
        self,
        flagged: bool,
        message: str,
        severity: Severity = "warning",
        rows: Mask | None = None,
        **fields: Any,
    ) -> Found:
        advice = CATALOGUE[self.check].advice if flagged else ""
        reasons = (
            entry.accepted for entry in self.entries(fields.get("axis"), fields.get("model"))
        )
        finding = Finding(
            task=self.task,
            split=self.split,
            check=self.check,
            status="flagged" if flagged else "not_flagged",
            severity=severity if flagged else "info",
            message=f"{message} {advice}".strip(),
            accepted=next(filter(None, reasons), None) if flagged else None,
            **{key: v for key, v in fields.items() if not (isinstance(v, float) and np.isnan(v))},
        )
        unnamed = rows is None or finding.severity == "info"
        return Found(finding, None if unnamed else np.flatnonzero(np.asarray(rows)))

    def cannot(self, reason: str, **fields: Any) -> Found:
        finding = self.found(False, reason, **fields).finding
        return Found(finding.model_copy(update={"status": "not_assessable"}))

    def lacking(self, what: str, applicable: bool) -> Iterator[Found]:
        """Says once for each task why the check cannot run, and whether that could matter."""
        if self.primary:
            yield self.cannot(what, applicable=applicable)

    @property
    def primary(self) -> bool:
        return self.split == self.spec.split_names[0]

    @property
    def by(self) -> list[str]:
        """The axes that the split promises to keep apart."""
        return self.spec.splits[self.split].by if self.spec.splits else []

    @property
    def has_training_rows(self) -> bool:
        folds = range(self.folds.n_folds)
        return any(np.isin(self.folds.roles(fold), (TRAIN, VALIDATION)).any() for fold in folds)

    @property
    def random(self) -> bool:
        split = self.spec.splits.get(self.split)
        return split is not None and split.random

    def harm(self, model: str, clean: Mask, which: str) -> tuple[str, dict[str, Any]]:
        """A sentence and a finding's fields: the model on all test rows, and on the clean ones."""
        scoring, label = self.scoring, self.label(model)
        if (self.split, model) not in scoring.scores:
            return "", {}
        scored = scoring.of(self.split, model)
        if not (scored.rows & ~clean).any():
            return f" {label} has no prediction for any of them.", {}
        n, held = (np.count_nonzero(rows & ~clean) for rows in (scored.rows, scored.tested))
        part = f" {label} has a prediction for {n:,} of them." if n < held else ""
        whole, rest = scored.whole, scored.skill(clean)
        sentence = (
            f"The {scoring.metric} of {label} was {scoring.show(whole)} in the whole test set, and "
            f"{scoring.show(rest)} {which}."
            if rest.known
            else f"Too few {self.noun} remain to estimate the {scoring.metric} of {label} {which}."
        )
        return f"{part} {sentence}", scoring.sides(whole, rest)

    def tally(self, rows: Mask) -> str:
        """How many of the test rows these are, and for a binary outcome of each class."""
        tested, y = self.folds.tested, self.dataset.y
        text = f"{rows.sum():,} of {tested.sum():,} test {self.noun}"
        if self.dataset.binary and rows.any():
            events, others = (f"{rows[y == k].sum():,} of {tested[y == k].sum():,}" for k in (1, 0))
            text += f" ({events} with the outcome, {others} without)"
        return text

    def unchecked(self, rows: Mask, reason: str) -> str:
        return f"The check could not be made for {rows.sum():,} test {self.noun}, because {reason}."

    def overlapping(self, overlap: Overlap, match: str) -> str:
        """`match` completes "the training set has one with"."""
        text = f"For {self.tally(overlap.training)}, the training set has one with {match}."
        if overlap.validation.any():
            text += (
                f" For {self.tally(overlap.validation)}, only the validation set has one, which "
                "can bias model selection but not fitting."
            )
        return text
