"""Predictions that were computed elsewhere, turned so that higher means more."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalspec.core.arrays import Floats, one_hot
from evalspec.core.errors import Key, error
from evalspec.core.prose import count, listing, quote
from evalspec.data.cells import Cells
from evalspec.data.clinvar import with_preset
from evalspec.data.dataset import Dataset, release_memory
from evalspec.data.identifiers import canonical_name
from evalspec.data.lists import reduced
from evalspec.data.numbers import LARGEST, read_numbers
from evalspec.data.outcome import MAX_CLASSES, read_outcome
from evalspec.outcomes import Outcome
from evalspec.spec.models import Scores

# Probabilities that were rounded for printing miss 1 by this much a class.
ROUNDING = 0.005
# Stands for an infinite score, so that it sorts beyond all others and sums stay finite.
INFINITE = 10 * LARGEST
_RISKS = ("probability", "percent")


@dataclass(frozen=True)
class ScoreReader:
    dataset: Dataset
    # The outcome's classes, then any that only a model names. Reading adds those.
    classes: list[str]

    @property
    def outcome(self) -> Outcome:
        return self.dataset.outcome

    def column(self, columns: Sequence[Cells], model: Scores) -> Floats:
        """Several columns are an ensemble."""
        cells = columns[0]
        if model.output == "label":
            return self._labels(cells) if self.outcome.score_names else self._binary_labels(cells)
        remedy = "Use `reduce` for a list of scores"
        if cells.table in self.dataset.sources.tables:
            remedy += ", `extract` to take the number out of the text"
        if model.output == "percent":
            columns = [_without_percent_signs(column) for column in columns]
            cells = columns[0]
        if model.reduce:
            scores = reduced(columns, model.reduce)
        else:
            scores = read_numbers(cells, remedy, infinite=not self.outcome.score_names)
        if len(columns) > 1 and model.reduce:
            self._warn_of_missing(columns, model.reduce)
        if model.output in _RISKS:
            scores = _probabilities(cells, scores, model.output == "percent")
        release_memory()
        scores = np.clip(scores, -INFINITE, INFINITE)
        return -scores if model.direction == "lower" else scores

    def columns(self, by_class: Mapping[str, Cells], model: Scores, key: Key) -> Floats:
        """A row that lacks one class's score has none."""
        numbers = [self._number(name, key) for name in by_class]
        if absent := [c for k, c in enumerate(self.outcome.score_names) if k not in numbers]:
            message = f"there is no column for the class {listing(map(quote, absent), 'or')}."
            raise error(f"{message} Give one for each class.", key)
        if len(set(numbers)) < len(numbers):
            raise error("two columns refer to the same class. Keep one of them.", key)
        first = next(iter(by_class.values()))
        scores = np.full((len(first), len(self.classes)), nothing(model.output))
        scores[:, numbers] = np.column_stack([self.column([c], model) for c in by_class.values()])
        scores[np.isnan(scores).any(axis=1)] = np.nan
        off = np.abs(scores.sum(axis=1) - 1) > ROUNDING * len(numbers) + 1e-9
        if model.output in _RISKS and off.any():
            remedy = "Correct them, or set `output: score`."
            raise first.refuse(off, "is among probabilities that do not sum to 1", remedy)
        return scores

    def _warn_of_missing(self, columns: Sequence[Cells], how: str) -> None:
        missing = np.isnan([reduced([cells], how) for cells in columns])
        if partial := int(np.sum(missing.any(axis=0) & ~missing.all(axis=0))):
            self.dataset.provenance.warnings.append(
                f"In {count(partial, 'row')}, some of "
                f"{listing([quote(cells.name) for cells in columns], most=5)} are missing, so the "
                f"{how} is taken over the others. Those rows are ranked correctly only if the "
                "columns are on the same scale."
            )

    def _number(self, name: str, key: Key) -> int:
        known = [canonical_name(other) for other in self.classes]
        if canonical_name(name) not in known:
            if len(known) >= MAX_CLASSES:
                message = f"this names over {MAX_CLASSES} classes. Spell them as the outcome does."
                raise error(message, key)
            self.classes.append(name)
            self.dataset.provenance.warnings.append(
                f"A model predicts the class {quote(name)}, which no row has. Check its spelling."
            )
        return [*known, canonical_name(name)].index(canonical_name(name))

    def _labels(self, cells: Cells) -> Floats:
        found = cells.categories()
        named = found.among(self.outcome.score_names)
        missing = found.among(self._abstentions(cells)) & ~named
        if (not named.any() or len(found.values) > MAX_CLASSES) and not (named | missing).all():
            remedy = f"Use {listing(map(quote, self.outcome.score_names), 'or', most=5)}."
            raise cells.refuse(
                ~(named | missing)[found.codes], "is not a class of the outcome", remedy
            )
        numbers = [
            -1 if g else self._number(v, ()) for v, g in zip(found.values, missing, strict=True)
        ]
        predicted = one_hot(np.array(numbers)[found.codes], len(self.classes))
        predicted[missing[found.codes]] = np.nan
        return predicted

    def _binary_labels(self, cells: Cells) -> Floats:
        """In the outcome's own words, or else as 0 and 1."""
        dataset, found = self.dataset, cells.categories()
        words = binary_labels(dataset, cells)
        missing = found.among(self._abstentions(cells))
        for negatives, positives in (words, (["0", "false"], ["1", "true"])):
            no, yes = found.among(negatives), found.among(positives)
            if (no | yes | missing).all():
                return np.select([yes, no], [1.0, 0.0], np.nan)[found.codes]
        unknown = ~(found.among(words[0] + words[1]) | missing)
        remedy = "Use the outcome's values, or 0 and 1."
        raise cells.refuse(unknown[found.codes], "is not a class of the outcome", remedy)

    def _abstentions(self, cells: Cells) -> list[str]:
        outcome = with_preset(cells, self.dataset.sources.data.outcome)
        return [*cells.missing_values, *outcome.exclude]


def _without_percent_signs(cells: Cells) -> Cells:
    is_text = pa.types.is_large_string(cells.stored.type)
    return replace(cells, stored=pc.utf8_rtrim(cells.stored, "% \xa0")) if is_text else cells


def _probabilities(cells: Cells, values: Floats, in_percent: bool) -> Floats:
    highest = 100 if in_percent else 1
    if (outside := (values < 0) | (values > highest)).any():
        remedy = "Correct it, or set `output: score` if these are not risks."
        if not ((values < 0) | (values > 100)).any():
            remedy = "If the risks are percentages, set `output: percent`. Otherwise correct it."
        what = "percentage" if in_percent else "probability"
        raise cells.refuse(outside, f"is not a {what} between 0 and {highest}", remedy)
    # Rounded, so that 1.1% equals a threshold of 0.011.
    scaled = values / highest
    return np.where(values > 1e-3, scaled.round(15), scaled) if in_percent else values


def binary_labels(dataset: Dataset, predicted: Cells | None = None) -> list[list[str]]:
    """How the outcome spells its negative class, and its positive class."""
    outcome = dataset.sources.data.outcome
    # The numbers of an outcome that is dichotomised are not names of classes.
    if outcome.positive_if:
        return [["0"], ["1"]]
    cells = dataset.cells(outcome.column or next(iter(dataset.outcome_columns.values())))
    held, y = cells.categories(), read_outcome(cells, outcome)[0].y
    if predicted is not None:
        outcome = with_preset(predicted, outcome)
    return [
        [*listed, *(held.values[code] for code in np.unique(held.codes[y == value]))]
        for value, listed in enumerate((outcome.negative, outcome.positive))
    ]


def nothing(output: str | None) -> float:
    """What a model gives to a class that it does not know."""
    return 0.0 if output in (*_RISKS, "label") else -np.inf


def widened(scores: Floats, n_classes: int, output: str | None) -> Floats:
    if scores.ndim == 1 or scores.shape[1] == n_classes:
        return scores
    extra = np.where(np.isnan(scores[:, :1]), np.nan, nothing(output))
    return np.hstack([scores, np.repeat(extra, n_classes - scores.shape[1], axis=1)])
