"""One split's estimates, comparisons and curves, from its held-out scores."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from evalspec.arrays import Floats, Mask
from evalspec.axes.unit import Unit, find_unit
from evalspec.inference.analysis import Question, Scope, analyse
from evalspec.inference.intervals import join_notes
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Settings
from evalspec.metrics import curves
from evalspec.metrics.table import METRICS, Metric
from evalspec.plan.bind import TaskPlan, unit_axes
from evalspec.plan.family import Test, compared_pairs
from evalspec.plan.summary import aggregation
from evalspec.results.records import Comparison, Curve, Estimate
from evalspec.spec.models import Scores


@dataclass
class Evaluation:
    estimates: list[Estimate] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    curves: list[Curve] = field(default_factory=list)


@dataclass(frozen=True)
class SplitEvaluator:
    task: TaskPlan
    split: str
    scores: Mapping[str, Floats]
    settings: Settings

    def evaluate(self, into: Evaluation) -> None:
        task, folds = self.task, self.task.splits[self.split]
        scope, rows = Scope(task.name, self.split), folds.tested
        trained = aggregation(task, self.split) == "within_folds"
        fixed = [name for name, model in task.models.items() if model.fixed]
        if trained and fixed:
            pooled = self._held_out(rows, task.unit, within_folds=False)
            into.estimates += analyse(pooled, self._estimates(fixed), self.settings, scope)[0]

        held_out = self._held_out(rows, task.unit, within_folds=trained)
        questions = self._estimates(list(task.models)) + self._comparisons()
        estimates, comparisons = analyse(held_out, questions, self.settings, scope)
        into.estimates += estimates
        into.comparisons += comparisons
        into.curves += self._curves(held_out)
        into.estimates += self._each_group(trained)

    def _held_out(self, rows: Mask, unit: Unit, within_folds: bool) -> HeldOut:
        chosen: Mask | slice = slice(None) if rows.all() else rows
        dataset, fold = self.task.dataset, self.task.splits[self.split].test_fold
        scores = {name: score[chosen] for name, score in self.scores.items()}
        return HeldOut(
            dataset.y[chosen],
            dataset.binary,
            unit.of_rows[chosen],
            scores,
            fold[chosen] if within_folds else None,
            [groups[chosen] for groups in unit.crossed],
        )

    @property
    def _metrics(self) -> list[Metric]:
        return [METRICS[name] for name in self.task.spec.metrics]

    def _estimates(self, models: list[str]) -> list[Question]:
        return [
            Question(metric, model, refusal=self._refusal(metric, model))
            for model in models
            for metric in self._metrics
        ]

    def _comparisons(self) -> list[Question]:
        family = set(self.task.tests)
        return [
            Question(
                metric,
                *pair,
                in_family=Test(self.split, metric.name, *pair) in family,
                refusal=join_notes(*(self._refusal(metric, model) for model in pair)),
            )
            for metric in self._metrics
            for pair in compared_pairs(self.task.spec)
        ]

    def _refusal(self, metric: Metric, name: str) -> str | None:
        model = self.task.spec.entries[name]
        if name not in self.scores:
            return f"{name} has no predictions for this split."
        if metric.reads == "value" and isinstance(model, Scores) and model.direction == "lower":
            return f"{name} runs against the outcome (`direction: lower`), so it has no error."
        return None

    def _each_group(self, trained: bool) -> Iterator[Estimate]:
        """Within one group its own axis relates all rows alike, so the other axes give the unit."""
        task, folds = self.task, self.task.splits[self.split]
        if not folds.names:
            return
        axis = task.spec.splits[self.split].by[0]
        others = {name: task.relations[name] for name in unit_axes(task.spec) if name != axis}
        unit = find_unit(others, len(task.dataset))
        conditional = None
        if axis in unit_axes(task.spec):
            conditional = f"This describes this {axis} alone, and not a new one."
        questions = self._estimates(list(task.models))
        for fold, group in enumerate(folds.names):
            held_out = self._held_out(folds.test_fold == fold, unit, within_folds=trained)
            scope = Scope(task.name, self.split, f"{axis}={group}")
            for found in analyse(held_out, questions, self.settings, scope)[0]:
                note = join_notes(found.note, conditional if found.low is not None else None)
                yield found.model_copy(update={"note": note})

    def _curves(self, held_out: HeldOut) -> Iterator[Curve]:
        drawn = curves.BINARY_CURVES if held_out.binary else curves.CONTINUOUS_CURVES
        for model in self.scores:
            for kind, metric in drawn.items():
                rows = held_out.select(METRICS[metric], model).rows
                if not rows.mask(held_out).any():
                    continue
                sample, score = rows.sample(held_out), rows.score(held_out, model)
                if points := curves.trace(kind, sample.y, score, sample.fold):
                    x, y = ([float(f"{value:.6g}") for value in values] for values in points)
                    chance = METRICS[metric].chance(sample.y)
                    where = {"task": self.task.name, "split": self.split, "model": model}
                    yield Curve(**where, kind=kind, chance=chance, x=x, y=y)
