"""A simple model of suspect features that has most of a model's discrimination."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from evalspec.checks.audit import CROSS_FOLDS, Audit, Found
from evalspec.checks.check import Check, Workload
from evalspec.checks.suspects import NONE_SUSPECTED, SuspectFeatures, declared, judged
from evalspec.models.lineage import ignores
from evalspec.splits.folds import TRAIN, VALIDATION

PROPORTION = 0.8


class FeatureBaseline(SuspectFeatures):
    kind: Literal["feature_baseline"]


def run(audit: Audit) -> Iterator[Found]:
    scoring, folds = audit.scoring, audit.folds
    if not (entries := list(declared(audit, PROPORTION))):
        yield from audit.lacking(NONE_SUSPECTED, applicable=False)
    for name, columns, proportion in entries if audit.models else ():
        if not audit.has_training_rows:
            folds = scoring.cross_folds(audit.folds.tested, scoring.clusters[0])
        simple = scoring.ranked(audit.refits.on_features(columns, folds), folds)
        for model in audit.models:
            if ignores(audit.context, model, columns):
                message = f"The predictors of {audit.spec.label_of(model)} do not include {name}."
                yield audit.found(False, message, model=model, axis=name)
                continue
            scored = scoring.of(audit.split, model)
            own, alone = scored.measure(simple.rows), simple.measure(scored.rows)
            where = f"for a linear model of {name} alone"
            yield judged(audit, model, name, own, alone, alone - own * proportion, where)


def fits(work: Workload) -> Iterator[tuple[None, int]]:
    from evalspec.models.estimators import built_in, candidates
    from evalspec.models.fitting import INNER_FOLDS

    context, folds = work.context, work.context.splits[work.split]
    for _ in context.task.check_entries(FeatureBaseline) if work.models else ():
        n_clusters = len(np.unique(work.cluster[folds.tested]))
        trains = np.isin(folds.otherwise, (TRAIN, VALIDATION)).any()
        n_folds = folds.n_folds if trains else min(CROSS_FOLDS, n_clusters)
        tried = candidates(built_in("linear"), context.dataset.outcome)
        yield None, n_folds * (1 + INNER_FOLDS * len(tried))


CHECK = Check(
    title="Suspect predictors alone",
    leakage="feature",
    problem="suspect predictors alone perform almost as well as a model",
    advice="Most of the model's performance could therefore come from these predictors.",
    sides=("Model", "Suspect predictors alone"),
    fits=fits,
    options=FeatureBaseline,
    run=run,
)
