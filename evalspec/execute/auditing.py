"""Gives the leakage checks a task's scores, and makes the further fits that they ask for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalspec.arrays import Floats
from evalspec.execute.fits import Fitter
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Settings
from evalspec.leakage.audit import Audit, Found
from evalspec.leakage.checks import run_checks
from evalspec.leakage.scores import Scoring
from evalspec.models.binding import bind_model
from evalspec.models.context import Context
from evalspec.models.estimators import built_in
from evalspec.plan.plan import TaskPlan
from evalspec.plan.summary import aggregation
from evalspec.seeds import derive_seed
from evalspec.spec.fitted import Kmers, OnFeatures
from evalspec.spec.models import Model
from evalspec.splits.folds import Folds

# No model's name has a space.
_SIMPLE = "feature baseline"


def audit_task(
    task: TaskPlan, held_out: Mapping[str, HeldOut], settings: Settings, said: list[str]
) -> Iterator[Found]:
    scores = {
        (split, name): outputs.views["score" if "score" in outputs.views else "call"]
        for split, rows in held_out.items()
        for name, outputs in rows.outputs.items()
    }
    scoring = Scoring(
        task.dataset,
        (task.unit.of_rows, *task.unit.crossed),
        task.splits,
        scores,
        {n: s for n, m in task.models.items() for s in reversed(task.splits) if m.covers(s)},
        {name for name, model in task.models.items() if model.fixed},
        settings.seed,
        settings.jobs,
    )
    for split in task.splits:
        trained = aggregation(task, split) == "within_folds"
        refits = _Refits(task, split, settings, said)
        yield from run_checks(
            Audit(
                task.name, split, task.context, task.evidence, task.groupings, trained, scoring,
                refits,
            )
        )  # fmt: skip


@dataclass(frozen=True)
class _Refits:
    task: TaskPlan
    split: str
    settings: Settings
    said: list[str]

    def on_features(self, columns: Sequence[str], folds: Folds) -> Floats:
        context, spec = self.task.context, self.task.spec
        model = built_in("linear", features=list(columns))
        spec = spec.model_copy(update={"baselines": spec.baselines | {_SIMPLE: model}})
        context = replace(context, task=spec, features={_SIMPLE: list(columns)})
        task = replace(self.task, spec=spec, splits={self.split: folds})
        return self._fit(task, _SIMPLE, model, context)

    def without(self, model: str, columns: Sequence[str]) -> Floats | None:
        context, entry = self.task.context, self.task.spec.entries[model]
        if not isinstance(entry, OnFeatures):
            return None
        address = context.dataset.sources.require
        barred = set(map(address, columns))
        plain = [column for column in context.features[model] if address(column) not in barred]
        built = [feature for feature in entry.features if not isinstance(feature, str)]
        kept = [
            f for f in built if address(f.kmer if isinstance(f, Kmers) else f.one_hot) not in barred
        ]
        if len(plain) + len(kept) == len(context.features[model]) + len(built):
            return None
        if not plain and not kept:
            return np.zeros((len(context.dataset), *context.dataset.score_shape))
        entry = entry.model_copy(update={"features": [*plain, *kept]})
        return self._fit(self.task, model, entry, replace(context, features={model: plain}))

    def shuffled(self, model: str, repeat: int) -> Floats:
        context = self.task.context
        random = np.random.default_rng(derive_seed(self.settings.seed, "shuffle", repeat))
        dataset = replace(context.dataset, y=random.permutation(context.dataset.y))
        entry = self.task.spec.entries[model]
        return self._fit(self.task, model, entry, replace(context, dataset=dataset))

    def _fit(self, task: TaskPlan, name: str, entry: Model, context: Context) -> Floats:
        bound = bind_model(name, entry, context)
        fitter = Fitter(
            task, self.split, name, replace(bound, seeds=bound.seeds[:1]), self.settings.seed
        )
        return fitter.run(self.settings.jobs, self.said).seeds[0].score
