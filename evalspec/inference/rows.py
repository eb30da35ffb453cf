"""Which test rows stand behind each estimate, and how its folds are combined."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from evalspec.arrays import Floats, Ints, Mask, renumber
from evalspec.inference.sample import Sample
from evalspec.metrics.folds import fold_rule, in_varying_folds, mean_runs_high, percentiles_within
from evalspec.metrics.table import FoldRule, Metric
from evalspec.results.records import Aggregation


@dataclass(frozen=True)
class HeldOut:
    """Test rows and the models' scores for them: NaN where there is none."""

    y: Floats
    binary: bool
    unit: Ints
    scores: dict[str, Floats]
    # Given where the scores of different folds come from different fits.
    fold: Ints | None = None
    # Further units, from axes that cross the first.
    crossed: Sequence[Ints] = ()
    _selections: dict[tuple[object, ...], "Selection"] = field(
        default_factory=dict, init=False, repr=False
    )
    # One copy of each subset, however many pairs of models share it.
    _subsets: dict["Rows", "Rows"] = field(default_factory=dict, init=False, repr=False)

    @property
    def aggregation(self) -> Aggregation:
        return "pooled" if self.fold is None else "within_folds"

    @cached_property
    def scored(self) -> dict[str, Mask]:
        return {model: ~np.isnan(score) for model, score in self.scores.items()}

    def select(self, metric: Metric, *models: str) -> "Selection":
        """The rows that all `models` score, in the folds where the metric is defined for all."""
        key = (metric.name, *models)
        if key not in self._selections:
            self._selections[key] = self._select(metric, models)
        return self._selections[key]

    def _select(self, metric: Metric, models: tuple[str, ...]) -> "Selection":
        scored = np.logical_and.reduce([self.scored[model] for model in models])
        rows, notes = scored, []
        if not scored.all():
            who = "the model scores" if len(models) == 1 else "both models score"
            notes.append(f"Only the test rows that {who} are used.")
        rule = "pool" if self.fold is None else fold_rule(metric, self.y[rows], self.fold[rows])
        if rule == "mean" and self.fold is not None:
            usable = in_varying_folds(self.y, self.fold, scored)
            # With no usable fold the value is undefined, and the rows stay to show why.
            if usable.any() and usable.sum() < scored.sum():
                rows = usable
                used, held = (len(np.unique(self.fold[mask])) for mask in (usable, scored))
                notes.append(f"Defined in only {used} of {held} folds; the rest are left out.")
            if usable.any() and mean_runs_high(metric, self.y[rows], self.fold[rows]):
                notes.append("Positives are rare and unevenly spread: the folds' mean runs high.")
        if rule == "ranks":
            notes.append("Positives are rare, so percentiles within folds are pooled.")
        subset = Rows(np.packbits(rows).tobytes(), rule)
        return Selection(self._subsets.setdefault(subset, subset), " ".join(notes) or None)


@dataclass(frozen=True)
class Rows:
    """A subset of the test rows. Equal subsets share their resamples."""

    packed: bytes
    rule: FoldRule

    def mask(self, held_out: HeldOut) -> Mask:
        bits = np.unpackbits(np.frombuffer(self.packed, np.uint8), count=len(held_out.y))
        return bits.view(np.bool_)

    def sample(self, held_out: HeldOut) -> Sample:
        rows = self.mask(held_out)
        fold = held_out.fold[rows] if self.rule == "mean" and held_out.fold is not None else None
        return Sample(held_out.y[rows], held_out.binary, renumber(held_out.unit[rows]), fold)

    def score(self, held_out: HeldOut, model: str) -> Floats:
        rows = self.mask(held_out)
        score = held_out.scores[model] if rows.all() else held_out.scores[model][rows]
        if self.rule == "ranks" and held_out.fold is not None:
            return percentiles_within(score, held_out.fold[rows])
        return score


@dataclass(frozen=True)
class Selection:
    rows: Rows
    note: str | None
