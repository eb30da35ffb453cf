"""What a check is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from evalspec.axes.axis import BoundAxis
from evalspec.axes.copies import Copies
from evalspec.axes.subgroups import Grouping
from evalspec.core.arrays import Floats, Ints, Mask
from evalspec.core.messages import Message, advise
from evalspec.core.prose import quote
from evalspec.core.threads import thread_map
from evalspec.core.weights import or_ones
from evalspec.data.dataset import Dataset
from evalspec.data.dates import Times
from evalspec.data.numbers import parse_numbers
from evalspec.models.context import Context
from evalspec.results.records import Finding, Severity
from evalspec.spec.fitted import ProbeModel
from evalspec.spec.leakage import CheckOptions, UserCheck
from evalspec.spec.study import Task
from evalspec.splits.folds import TEST, TRAIN, VALIDATION, Folds

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from evalspec.checks.scores import Refits, Scoring

# For a check that fits its own model on a split with no training rows.
CROSS_FOLDS = 10


@dataclass(frozen=True)
class Marks:
    """The rows of which something is known to be true, and known to be false."""

    yes: Mask
    no: Mask
    # The files, or the cutoff, that say so.
    source: str = ""
    # Rows that were compared and could be either. They are in neither `yes` nor `no`.
    undecided: Mask | None = None
    # A sentence on why finding no row would prove nothing.
    doubt: str = ""


def time_axis(context: Context) -> tuple[str, Times] | None:
    """The first that a split follows, or else the first."""
    followed = [axis for split in context.task.splits.values() for axis in split.by]
    times = ((name, context.axes[name].times) for name in (*followed, *context.axes))
    return next(((name, own) for name, own in times if own), None)


@dataclass(frozen=True)
class Found:
    finding: Finding
    # The rows behind it.
    rows: Ints | None = None
    # Ranks the findings of many outcomes, where they have no `bound`.
    strength: float | None = None


@dataclass(frozen=True)
class Audit:
    """One split of one task, as a check sees it. Every array has one value for each row.

    A user's check can rely on `split`, `primary`, `noun`, `outcome`, `weight`, `tested`,
    `train_test`, `column`, `models`, `label`, `predictions`, `found` and `cannot`. The rest may
    change.

    Examples
    --------
    >>> def run(audit):
    ...     batch = audit.column("batch")
    ...     if not any(len(train) for train, _ in audit.train_test()):
    ...         yield audit.cannot("The split has no training set.")
    ...         return
    ...     shared = any(set(batch[train]) & set(batch[test]) for train, test in audit.train_test())
    ...     yield audit.found(shared, f"{'A' if shared else 'No'} batch is in both sets.")
    """

    task: str
    split: str
    context: Context
    groupings: Sequence[Grouping]
    # Some model was trained on this split, by evalspec or elsewhere.
    trained: bool
    scoring: Scoring
    refits: Refits
    copies: Copies | None
    # Of the check that is running: its name, its advice, and what its `prepare` gave.
    check: str = ""
    advice: str = ""
    evidence: Any = None

    @property
    def outcome(self) -> Floats:
        """Each row's value, 1 or 0, or the position of its class. NaN where it is missing.

        For a time to event, it is whether the event occurred by the horizon, or NaN if censored.
        """
        return np.where(self.dataset.observed, self.dataset.outcome.as_observed(), np.nan)

    @property
    def weight(self) -> Floats:
        """Each row's sampling weight, scaled so that the smallest is 1. All 1 if there are none."""
        return or_ones(self.dataset.outcome.weight, len(self.dataset)).copy()

    @property
    def tested(self) -> Mask:
        """Whether each row is in the test set of some fold."""
        return self.folds.tested

    def train_test(self) -> Iterator[tuple[Ints, Ints]]:
        """The folds of this split.

        Returns
        -------
        iterator of (array of int, array of int)
            For each fold, the positions of its training or validation rows, and of its test rows.
        """
        for roles in map(self.folds.roles, range(self.folds.n_folds)):
            yield np.flatnonzero(np.isin(roles, (TRAIN, VALIDATION))), np.flatnonzero(roles == TEST)

    def column(self, name: str) -> NDArray[Any]:
        """A column of the study's table.

        Parameters
        ----------
        name : str
            One of the `columns` of the check's entry in the spec.

        Returns
        -------
        array
            Numbers, with NaN for a missing value, or else text, with None.
        """
        entries = (entry for _, entry in self.spec.check_entries(UserCheck))
        if not any(entry.kind == self.check and name in entry.columns for entry in entries):
            raise ValueError(f"{quote(name)} is not among the `columns` of its entry")
        cells = self.dataset.cells(self.spec.column_of(name))
        numbers, is_text = parse_numbers(cells)
        if not is_text.any():
            return numbers.copy()
        found = cells.categories()
        levels = np.array(found.values, object)
        levels[found.among(cells.no_names)] = None
        return levels[found.codes]

    def predictions(self, model: str) -> Floats:
        """A model's held-out scores, from its first seed.

        Parameters
        ----------
        model : str
            One of `models`.

        Returns
        -------
        array of float
            NaN where the model has no score. Higher means a higher outcome.
        """
        if (self.split, model) not in self.scoring.scores:
            raise ValueError(f"{quote(model)} has no predictions here. Use one of `audit.models`")
        score = self.scoring.scores[self.split, model].astype(np.float64)
        score[~self.tested] = np.nan
        return score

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
        """A model's name in the report.

        Parameters
        ----------
        model : str
            Its name in the spec.

        Returns
        -------
        str
        """
        return self.spec.label_of(model)

    def axis_label(self, name: str) -> str:
        return self.spec.axis_label(name)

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

    def entries(self, axis: str | None, model: str | None) -> list[CheckOptions]:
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
                yield self.cannot(
                    Message(f"The model's {what} not stated.", advise(f"Set `{key}`.")), model=model
                )

    def found(
        self,
        flagged: bool,
        message: str,
        severity: Severity = "warning",
        rows: Mask | None = None,
        **fields: Any,
    ) -> Found:
        """A finding of this check.

        Parameters
        ----------
        flagged : bool
            Whether the check found the problem.
        message : str
            What was measured, in full sentences.
        severity : {"warning", "violation", "info"}
            How serious it is, if flagged. A violation fails `--strict`.
        rows : array of bool, optional
            The rows behind it, which are listed in `rows/leakage/flagged.csv`.
        **fields
            The `model` that it concerns, a `value`, and the number `n` of rows behind that.

        Returns
        -------
        Found
            For the check to yield.
        """
        self._require_sound(flagged, message, rows, fields)
        advice = self.advice if flagged else ""
        reasons = (
            entry.accepted for entry in self.entries(fields.get("axis"), fields.get("model"))
        )
        finding = Finding(
            task=self.task,
            split=self.split,
            check=self.check,
            status="flagged" if flagged else "not_flagged",
            severity=severity if flagged else "info",
            message=Message(message, advice),
            accepted=next(filter(None, reasons), None) if flagged else None,
            **{key: v for key, v in fields.items() if not (isinstance(v, float) and np.isnan(v))},
        )
        unnamed = rows is None or finding.severity == "info"
        return Found(finding, None if unnamed else np.flatnonzero(np.asarray(rows)))

    def _require_sound(
        self, flagged: object, message: object, rows: Mask | None, fields: Mapping[str, Any]
    ) -> None:
        """None and comparisons with NaN are false, and must not be taken for a pass."""
        if not isinstance(flagged, bool | np.bool_):
            raise TypeError(f"`flagged` is a {type(flagged).__name__}, and not True or False")
        if not (isinstance(message, str) and message.strip()):
            raise ValueError("a finding needs a `message` that says what was measured")
        if (value := fields.get("value")) is not None and not np.isfinite(value):
            raise ValueError(f"`value` is {value}. Use `audit.cannot` where there is no result")
        marks = self.tested if rows is None else np.asarray(rows)
        if marks.dtype != bool or marks.shape != self.tested.shape:
            raise ValueError("`rows` must hold True or False for each row")
        if (model := fields.get("model")) is not None and model not in self.spec.entries:
            raise ValueError(f"there is no model {quote(model)}")
        if unknown := sorted(fields.keys() - Finding.model_fields.keys()):
            raise TypeError(f"a finding has no field {quote(unknown[0])}")

    def cannot(self, reason: str, **fields: Any) -> Found:
        """A finding that the check could not be made.

        Parameters
        ----------
        reason : str
            What was lacking, in full sentences. The report lists it.
        **fields
            As for `found`.

        Returns
        -------
        Found
            For the check to yield.
        """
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
        return self.spec.promised_axes(self.spec.splits[self.split]) if self.spec.splits else []

    @property
    def has_training_rows(self) -> bool:
        folds = range(self.folds.n_folds)
        return any(np.isin(self.folds.roles(fold), (TRAIN, VALIDATION)).any() for fold in folds)

    @property
    def random(self) -> bool:
        split = self.spec.splits.get(self.split)
        return split is not None and split.random

    def for_each_model(self, examine: Callable[[str], list[Found]]) -> list[Found]:
        parts = thread_map(examine, self.models, self.scoring.jobs)
        return [found for part in parts for found in part]


def figure(value: float) -> str:
    return f"{round(value, 3) + 0:.3f}".replace("-", "−")
