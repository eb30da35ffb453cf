"""Gives the leakage checks a task's scores, and makes the further fits that they ask for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evalspec.checks.audit import Audit, Found
from evalspec.checks.registry import BUILT_IN, run_checks
from evalspec.checks.scores import Scoring, scoring_threads
from evalspec.core.arrays import Floats
from evalspec.core.seeds import derive_seed
from evalspec.inference.discrimination import ALPHA
from evalspec.inference.rows import HeldOut
from evalspec.models.binding import bind_model
from evalspec.models.context import Context
from evalspec.models.estimators import built_in
from evalspec.models.lineage import features_without
from evalspec.models.out_of_fold import fit_folds
from evalspec.plan.plan import TaskPlan
from evalspec.plan.summary import aggregation
from evalspec.results.checks import Overlap
from evalspec.results.records import Estimate
from evalspec.spec.models import Model
from evalspec.splits.folds import Folds

# No model's name has a space.
_SIMPLE = "feature baseline"


def scoring_of(task: TaskPlan, held_out: Mapping[str, HeldOut]) -> Scoring:
    scores = {
        (split, name): outputs.by_type["score" if "score" in outputs.by_type else "class"]
        for split, rows in held_out.items()
        for name, outputs in rows.out_of_sample.outputs.items()
    }
    return Scoring(
        task.dataset,
        (*task.clustering.sides, *task.clustering.crossed),
        task.splits,
        scores,
        {n: s for n, m in task.models.items() for s in reversed(task.splits) if m.covers(s)},
        {name for name, model in task.models.items() if model.fixed},
        task.settings.seed,
        scoring_threads(len(task.dataset), task.settings.jobs),
        task.observations,
        # The Bonferroni correction keeps the chance of any false alarm that of a single outcome.
        alpha=ALPHA / (task.parent or task).n_outcomes,
    )


def audit_task(
    task: TaskPlan,
    held_out: Mapping[str, HeldOut],
    warnings: list[str],
    estimates: Sequence[Estimate] = (),
    only: Overlap | None = None,
) -> Iterator[Found]:
    overall = task.dataset.outcome.ranking_metric, None, None, 0.95
    level = task.settings.level
    quoted = [e for e in estimates if (e.metric, e.subgroup_by, e.outcome_class, level) == overall]
    scoring = replace(scoring_of(task, held_out), estimates=quoted)
    checks = {name: own for name, own in task.checks.items() if only in (None, own.overlap)}
    if task.dataset.outcome_columns:
        # Those that read the outcome are made for each, and the others once for all.
        checks = {n: c for n, c in checks.items() if c.reads_outcome != task.has_many_outcomes}
    if not task.spec.data.outcome.is_given:
        checks = {n: c for n, c in checks.items() if not (c.reads_outcome and n in BUILT_IN)}
    for split in task.new_splits:
        folds = task.splits[split]
        # The combined finding counts this outcome among those that could not be examined.
        if task.parent and not task.dataset.outcome.varies(folds.tested):
            continue
        # With no model, the split is examined for the sake of one that was trained on it.
        trained = not task.models or aggregation(task, split) == "within_folds"
        refits = Refitter(task, split, warnings)
        audit = Audit(
            task.name, split, task.context, task.groupings, trained, scoring, refits, task.copies
        )
        yield from run_checks(checks, task.evidence, audit)


@dataclass(frozen=True)
class Refitter:
    task: TaskPlan
    split: str
    warnings: list[str]

    def on_features(self, columns: Sequence[str], folds: Folds) -> Floats:
        context, spec = self.task.context, self.task.spec
        model = built_in("linear", features=list(columns))
        spec = spec.model_copy(update={"baselines": spec.baselines | {_SIMPLE: model}})
        context = replace(context, task=spec, features={_SIMPLE: list(columns)})
        task = replace(self.task, spec=spec, context=context, splits={self.split: folds})
        return self._fit(task, _SIMPLE, model, context)

    def without(self, model: str, columns: Sequence[str]) -> Floats | None:
        kept = partial(features_without, self.task.context, model)
        uses_some = kept(columns) != kept(())
        return self.with_features(model, columns) if uses_some else None

    def with_features(self, model: str, except_for: Sequence[str]) -> Floats:
        context = self.task.context
        features = features_without(context, model, except_for)
        if not features:
            return np.zeros((len(context.dataset), *context.dataset.outcome.score_shape))
        entry = self.task.spec.entries[model].model_copy(update={"features": features})
        plain = [feature for feature in features if isinstance(feature, str)]
        return self._fit(self.task, model, entry, replace(context, features={model: plain}))

    def shuffled(self, model: str, repeat: int) -> Floats:
        context = self.task.context
        random = np.random.default_rng(derive_seed(self.task.settings.seed, "shuffle", repeat))
        order, observed = np.arange(len(context.dataset)), context.dataset.observed
        order[observed] = random.permutation(order[observed])
        dataset = replace(context.dataset, outcome=context.dataset.outcome.take(order))
        entry = self.task.spec.entries[model]
        return self._fit(self.task, model, entry, replace(context, dataset=dataset))

    def _fit(self, task: TaskPlan, name: str, entry: Model, context: Context) -> Floats:
        bound = bind_model(name, entry, context)
        training = task.training(self.split)._replace(context=context)
        once = replace(bound, seeds=bound.seeds[:1])
        return fit_folds(training, name, once, self.warnings).seeds[0].score
