"""Which test rows stand behind each estimate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalspec.axes.clustering import Clustering
from evalspec.core.arrays import Floats, Ints, Mask, renumber
from evalspec.core.messages import COUNT, counted, join_notes
from evalspec.core.prose import listing
from evalspec.core.sorting import column, subset
from evalspec.inference.multiway import ClusterJackknife
from evalspec.inference.notes import without_certain_risks
from evalspec.inference.outputs import Outputs
from evalspec.inference.sample import Sample
from evalspec.inference.training import Versions
from evalspec.metrics.folds import fold_rule, for_subgroups, in_varying_folds
from evalspec.metrics.metric import Metric, PredictionType
from evalspec.metrics.separation import moves
from evalspec.metrics.within import group_values, outcome_decides_definition
from evalspec.outcomes import Binary, Outcome
from evalspec.results.summaries import Aggregation

# Between a model's name and the number of a further seed or refit. No name has a space.
_VERSION = " version "
_RULE_NOTES = {
    "percentiles": "Scores were converted to percentiles within folds, and then pooled.",
    "placements": "Scores were ranked among the negatives of their fold, and then pooled.",
}


@dataclass(frozen=True)
class Rows:
    """A subset of the test rows. Equal subsets share their resamples."""

    bitmask: bytes
    # The axes of a mean over groups, from the inside out.
    levels: tuple[str, ...]
    # The covariates that the metric is adjusted for.
    adjusted_for: tuple[str, ...] = ()


@dataclass(frozen=True)
class Selection:
    rows: Rows
    note: str | None
    n: int
    # Left out although they have predictions, such as those of a group with one class.
    n_undefined: int


@dataclass(frozen=True)
class HeldOut:
    """Its arrays cover every row of the data, and `tested` lists those that are evaluated."""

    outcome: Outcome
    clustering: Clustering
    outputs: Mapping[str, Outputs]
    tested: Ints
    # Given where the scores of different folds come from different fits.
    fold: Ints | None = None
    # Each row's group, or -1, on the axes that metrics are taken within.
    groups: Mapping[str, Ints] = field(default_factory=dict)
    # Given once the folds' scores have been put on one scale: the outputs as they were before.
    unscaled: Mapping[str, Outputs] | None = None
    # Set to delete the same blocks of clusters as other analyses of these rows do.
    jackknife: ClusterJackknife | None = None
    # By model: the names of its covariates. By those names: the encoded covariates.
    adjusted_for: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    covariates: Mapping[tuple[str, ...], Floats] = field(default_factory=dict)
    _selections: dict[tuple[object, ...], Selection] = field(
        default_factory=dict, init=False, repr=False
    )
    # One copy of each subset, however many pairs of models share it.
    _subsets: dict[Rows, Rows] = field(default_factory=dict, init=False, repr=False)
    # The groups in which a metric of a model is defined on some rows, whichever pair asks.
    _defined: dict[tuple[Metric, str | bytes, bytes], Mask] = field(
        default_factory=dict, init=False, repr=False
    )

    @property
    def y(self) -> Floats:
        return self.outcome.y

    @property
    def aggregation(self) -> Aggregation:
        return "pooled" if self.fold is None else "within_folds"

    @property
    def rescaled(self) -> bool:
        return self.unscaled is not None

    @cached_property
    def pooled(self) -> "HeldOut":
        """The same observations with no folds, on which fixed scores are evaluated."""
        if self.fold is None:
            return self
        return replace(self, fold=None, outputs=self.unscaled or self.outputs, unscaled=None)

    @property
    def out_of_sample(self) -> "HeldOut":
        if not self.any_resampled(list(self.outputs)):
            return self
        return replace(self, outputs={n: own.out_of_sample for n, own in self.outputs.items()})

    def any_resampled(self, models: Sequence[str]) -> bool:
        return any(model in self.outputs and self.outputs[model].resampled for model in models)

    def all_fixed(self, models: Sequence[str]) -> bool:
        return all(model in self.outputs and self.outputs[model].fixed for model in models)

    def seeds_of(self, model: str) -> list[str]:
        """A name for each of its seeds, which `output` and `values` take."""
        return [model, *(f"{model}{_VERSION}{k}" for k in range(len(self.outputs[model].others)))]

    def versions(self, model: str, rows: Ints) -> Versions:
        """The names of the model's seeds and refit, for a result about these observations."""
        found, seeds = self.outputs[model], self.seeds_of(model)
        n_folds = max(found.n_folds, 1)
        if n_folds > 1 and self.fold is not None:
            n_folds = int(np.count_nonzero(np.bincount(self.fold[rows])))
        refit = f"{model}{_VERSION}{len(found.others)}" if found.refit else None
        return Versions(seeds, refit, n_folds, found.halved)

    def output(self, name: str) -> Outputs:
        if name in self.outputs:
            return self.outputs[name]
        model, _, number = name.rpartition(_VERSION)
        found = self.outputs[model]
        return [*found.others, found.refit or found][int(number)]

    def one_against_rest(self, number: int) -> "HeldOut":
        def own_column(found: Outputs) -> dict[PredictionType, Floats]:
            return {type_: column(values, number) for type_, values in found.by_type.items()}

        outputs = {name: found.changed(own_column) for name, found in self.outputs.items()}
        return replace(
            self,
            outcome=Binary(1.0 * (self.y == number), weight=self.outcome.weight),
            outputs=outputs,
        )

    def on_one_scale(self) -> "HeldOut":
        """For an outcome of classes."""
        outputs = {name: found.changed(self._rescaled) for name, found in self.outputs.items()}
        return replace(self, outputs=outputs, unscaled=self.outputs)

    def _rescaled(self, found: Outputs) -> Mapping[PredictionType, Floats]:
        assert self.fold is not None
        rows = self.tested[found.scored[self.tested]]
        if "score" not in found.by_type or not len(rows):
            return found.by_type
        shape = found.by_type["score"].shape
        score = found.by_type["score"].reshape(len(self.y), -1)
        ranks, standard = np.full((2, *score.shape), np.nan)
        for k, outcome in enumerate(self.outcome.take(rows).per_score()):
            own = np.nan_to_num(score[rows, k], neginf=-1e100)
            ranks[rows, k], standard[rows, k] = for_subgroups(
                outcome.y, own, self.fold[rows], outcome.weight
            )
        return {**found.by_type, "score": ranks.reshape(shape), "shape": standard.reshape(shape)}

    @property
    def scales(self) -> Ints | None:
        """Each row's fold, if scores cannot be compared across folds."""
        return None if self.rescaled else self.fold

    def select(self, metric: Metric, *models: str) -> Selection:
        """The rows that all `models` score, in the folds or groups where the metric is defined."""
        by_folds = self.scales is not None and metric.by_fold
        key = (
            metric
            if metric.within or by_folds or metric.on_log_odds or metric.takes_covariates
            else (metric.top_ranked, metric.by_fold),
            len(models),
            frozenset(self._what_selects(metric, model) for model in models),
        )
        if key not in self._selections:
            rows, notes = self._select(metric, models)
            names = self.adjusted_for.get(models[0], ()) if metric.takes_covariates else ()
            if names:
                notes.append(f"This is adjusted for {listing(names, most=6)}.")
            own = Rows(np.packbits(rows).tobytes(), metric.levels, names)
            own, note = self._subsets.setdefault(own, own), join_notes(*notes)
            n, usable = int(np.count_nonzero(rows)), self._scored(models) | metric.top_ranked
            self._selections[key] = Selection(own, note, n, int(np.count_nonzero(usable)) - n)
        return self._selections[key]

    def _what_selects(self, metric: Metric, model: str) -> str | bytes:
        """The model itself, or only which rows it scores, which many models have in common."""
        outputs = self.outputs[model]
        if (
            metric.takes_covariates
            or (metric.excludes_certain_risks and outputs.has_infinite_values)
            or (metric.within and not outcome_decides_definition(metric, self.outcome))
        ):
            return model
        return b"" if outputs.scores_all else outputs.scored_bitmask

    def positions(self, rows: Rows) -> Ints:
        bits = np.unpackbits(np.frombuffer(rows.bitmask, np.uint8), count=len(self.tested))
        return self.tested if bits.all() else self.tested.take(np.flatnonzero(bits.view(np.bool_)))

    def sample(self, positions: Ints, rows: Rows | None = None) -> Sample:
        """With the groups and covariates that `rows` name."""
        fold = None if self.scales is None else _at(self.scales, positions)
        cluster = renumber(_at(self.clustering.of_rows, positions))
        sample = Sample(self.outcome_at(positions), cluster, fold)
        if rows and rows.adjusted_for:
            sample = replace(sample, covariates=self.covariates[rows.adjusted_for][positions])
        if rows and rows.levels:
            group, *outer = (renumber(own[positions]) for own in self._nested(rows.levels))
            sample = replace(sample, group=group, outer=np.column_stack(outer) if outer else None)
        return sample

    def outcome_at(self, positions: Ints) -> Outcome:
        return self.outcome if len(positions) == len(self.y) else self.outcome.take(positions)

    def _nested(self, levels: tuple[str, ...]) -> list[Ints]:
        """Each level's groups, or -1. One that spans several of an outer level is divided."""
        found = [self.groups[levels[-1]]]
        for own in (self.groups[axis] for axis in reversed(levels[:-1])):
            crossed = np.unique(
                own.astype(np.int64) * (found[0].max() + 2) + found[0], return_inverse=True
            )[1]
            found.insert(0, np.where((own < 0) | (found[0] < 0), -1, crossed))
        return found

    def values(self, model: str, type_: PredictionType, positions: Ints) -> Floats:
        outputs = self.output(model)
        values = outputs.by_type[type_]
        values = values if len(positions) == len(values) else subset(values, positions)
        # Only metrics of the top rows keep those with no score, which they rank last.
        lacks_none = outputs.scores_all or not np.isnan(values).any()
        return values if lacks_none else np.fmax(values, -np.inf)

    def constant_in_folds(self, model: str) -> bool:
        assert self.fold is not None
        outputs = self.outputs[model]
        score = outputs.by_type["value"][self.tested].reshape(len(self.tested), -1)[:, 0]
        return not in_varying_folds(
            score, self.fold[self.tested], outputs.scored[self.tested]
        ).any()

    def moves(self, metric: Metric, models: Sequence[str], positions: Ints) -> Floats:
        new, old = (self.values(model, metric.prediction_type, positions) for model in models)
        return moves(new, old, metric.cuts)

    def _scored(self, models: tuple[str, ...]) -> Mask:
        each = [_at(self.outputs[model].scored, self.tested) for model in models]
        return np.asarray(np.logical_and.reduce(each))

    def _select(self, metric: Metric, models: tuple[str, ...]) -> tuple[Mask, list[str]]:
        rows = self._scored(models)
        notes = []
        if metric.top_ranked and not rows.all():
            rows, notes = np.ones_like(rows), ["Observations with no score were ranked last."]
        elif not rows.all():
            who = "a prediction" if len(models) == 1 else "predictions from both models"
            notes.append(f"Only observations with {who} were analysed.")
        if metric.excludes_certain_risks:
            by_type = [
                _at(self.outputs[model].by_type[metric.prediction_type], self.tested)
                for model in models
            ]
            rows, note = without_certain_risks(self.outcome_at(self.tested), by_type, rows)
            notes += note
        if metric.within:
            return self._in_defined_groups(metric, models, rows, notes)
        if self.rescaled and metric.by_fold:
            notes.append("Scores were standardised within whole folds, and then pooled.")
        if self.fold is None or self.rescaled or not metric.by_fold:
            return rows, notes
        y, fold = self.y[self.tested], self.fold[self.tested]
        rule = "mean" if self.outcome.score_names else fold_rule(metric, y[rows], fold[rows])
        if rule == "mean":
            usable = (
                in_varying_folds(y, fold, rows)
                if self.outcome.follow_up is None
                else self._in_followed_folds(metric, rows)
            )
            # With no usable fold the value is undefined, and the rows stay to show why.
            if usable.any() and usable.sum() < rows.sum():
                used, held = (len(np.unique(fold[mask])) for mask in (usable, rows))
                notes.append(
                    f"The metric is defined in only {used} of {held} folds, and the others were "
                    "left out."
                )
                rows = usable
        return rows, notes + ([_RULE_NOTES[rule]] if rule in _RULE_NOTES else [])

    def _in_followed_folds(self, metric: Metric, rows: Mask) -> Mask:
        """Those of `rows` whose fold has the events and follow-up that the metric needs."""
        usable, sample = rows.copy(), self.sample(self.tested[rows])
        if sample.fold is not None and rows.any():
            fold = renumber(sample.fold)
            constant = sample.scored(np.zeros(len(fold)), fold)
            usable[rows] = ~np.isnan(group_values(metric, constant, fold))[fold]
        return usable

    def _in_defined_groups(
        self, metric: Metric, models: tuple[str, ...], rows: Mask, notes: list[str]
    ) -> tuple[Mask, list[str]]:
        group = self._nested(metric.levels)[0][self.tested]
        sizes = np.bincount(group[group >= 0], rows[group >= 0], minlength=1)
        held = np.count_nonzero(np.bincount(group + 1)[1:])
        rows = rows & (group >= 0) & (sizes[group] >= metric.min_rows)
        if rows.any():
            positions, group = self.tested[rows], renumber(group[rows])
            defined, bitmask = np.ones(group.max() + 1, np.bool_), np.packbits(rows).tobytes()
            for model in models:
                key = metric, self._what_selects(metric, model), bitmask
                if key not in self._defined:
                    score = self.values(model, metric.prediction_type, positions)
                    data = self.sample(positions).scored(score, group)
                    self._defined[key] = ~np.isnan(group_values(metric, data, group))
                defined &= self._defined[key]
            rows[rows] = defined[group]
            notes.append(
                counted(
                    f"This is the mean over {COUNT} of {COUNT} groups.",
                    int(defined.sum()),
                    int(held),
                )
            )
        return rows, notes


def _at(values: NDArray[Any], positions: Ints) -> NDArray[Any]:
    """Positions are ascending and distinct, so as many as there are values need no copy."""
    return values if len(positions) == len(values) else values[positions]
