"""One split's estimates, comparisons and curves, from its models' outputs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evalspec.analyses import classification, curves
from evalspec.analyses.added_value import add_adjusted
from evalspec.analyses.evaluation import Evaluation
from evalspec.analyses.predictions import Prepared
from evalspec.analyses.subgroups import add_subgroups
from evalspec.inference.analysis import analyse
from evalspec.inference.questions import Question, Scope
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Settings
from evalspec.plan.family import Test, reported_pairs
from evalspec.plan.plan import TaskPlan
from evalspec.plan.summary import aggregation


@dataclass(frozen=True)
class SplitEvaluator:
    task: TaskPlan
    split: str
    models: Mapping[str, Prepared]
    settings: Settings

    def evaluate(self, into: Evaluation, warnings: list[str]) -> None:
        task, held_out, settings = self.task, self.held_out, self.settings
        scope = Scope(task.name, self.split)
        for rows, questions in self.rounds():
            into.add(analyse(rows, questions, settings, scope))
        for number, name in enumerate(task.dataset.outcome.score_names):
            asked = [question for question in questions if not question.reference]
            of_class = replace(scope, subgroup=f"class={name}")
            into.add(analyse(held_out.one_against_rest(number), asked, settings, of_class))

        into.curves += curves.trace_all(held_out, task.metrics, settings, scope, task.small_cells)
        confusions = list(classification.confusions(held_out, self.models, scope))
        into.confusions += confusions
        into.recalibrations += classification.recalibrations(self.models, scope)
        into.reclassifications += classification.reclassifications(held_out, questions, scope)
        warnings += classification.idle_thresholds(confusions, scope)
        add_subgroups(task, held_out, questions, settings, scope, into)
        for name, model in self.models.items():
            if model.off_scale and name not in task.covariates:
                warnings.append(model.off_scale)
            if name in task.covariates and model.outputs.others:
                warnings.append(
                    f"The added value of {name} was estimated from its first seed only."
                )
            if name in task.covariates:
                add_adjusted(task, name, model.teacher, held_out, settings, scope, into, warnings)

    def rounds(self) -> list[tuple[HeldOut, list[Question]]]:
        """Beside fitted models, fixed scores are first pooled. The last round has all questions."""
        models = self.task.models
        rounds = [(self.held_out, self._estimates(list(models)) + self._comparisons())]
        fixed = self._estimates([name for name, model in models.items() if model.fixed])
        return [(self.held_out.pooled, fixed)] * (self.held_out.fold is not None) + rounds

    @cached_property
    def held_out(self) -> HeldOut:
        task, folds = self.task, self.task.splits[self.split]
        axes = {metric.within for metric in task.metrics if metric.within}
        return HeldOut(
            task.dataset.outcome.with_score_names(task.classes),
            task.unit.of_rows,
            {name: model.outputs for name, model in self.models.items()},
            np.flatnonzero(folds.tested),
            folds.test_fold if aggregation(task, self.split) == "within_folds" else None,
            task.unit.crossed,
            {axis: task.relations[axis].group_of_rows() for axis in axes},
            partners=task.unit.partners,
        )

    def _estimates(self, models: list[str]) -> list[Question]:
        return [
            Question(metric, model)
            for model in models
            for metric in self.task.metrics
            if not metric.paired
            and (self.task.spec.entries[model].recalibrate or not metric.uncalibrated)
        ]

    def _comparisons(self) -> list[Question]:
        family = set(self.task.tests)
        return [
            Question(metric, *pair, in_family=Test(self.split, metric.name, *pair) in family)
            for metric in self.task.metrics
            if not metric.uncalibrated
            for pair in dict.fromkeys([*reported_pairs(self.task.spec), *self.task.claimed_pairs])
        ]
