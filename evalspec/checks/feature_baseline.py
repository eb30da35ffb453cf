"""A simple model of suspect features that has most of a model's discrimination."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from evalspec.checks.audit import CROSS_FOLDS, Audit, Found
from evalspec.checks.check import Check, Workload
from evalspec.checks.suspects import NONE_SUSPECTED, SuspectFeatures, declared, judged
from evalspec.core.arrays import Floats, has_value, percentiles
from evalspec.models.lineage import ignores
from evalspec.splits.folds import TRAIN, VALIDATION

PROPORTION = 0.8
# In fewer observations, even a strong correlation can be missed.
MIN_UNRELATED = 100


class FeatureBaseline(SuspectFeatures):
    kind: Literal["feature_baseline"]


def run(audit: Audit) -> Iterator[Found]:
    scoring, folds = audit.scoring, audit.folds
    if not (entries := list(declared(audit, PROPORTION))):
        yield from audit.lacking(NONE_SUSPECTED, applicable=False)
    for name, columns, proportion in entries if audit.models else ():
        if not audit.has_training_rows:
            folds = scoring.cross_folds(audit.folds.tested, scoring.clusters[0])
        simple = scoring.ranked(score := audit.refits.on_features(columns, folds), folds)
        for model in audit.models:
            if ignores(audit.context, model, columns) and not _may_follow(audit, model, score):
                message = (
                    f"The predictors of {audit.spec.label_of(model)} do not include {name}, and "
                    "given the outcome, its predictions showed no relation to those of a linear "
                    f"model of {name}."
                )
                yield audit.found(False, message, model=model, axis=name)
                continue
            scored = scoring.of(audit.split, model)
            own, alone = scored.measure(simple.rows), simple.measure(scored.rows)
            where = f"for a linear model of {name} alone"
            yield judged(audit, model, name, own, alone, alone - own * proportion, where)


def _may_follow(audit: Audit, model: str, suspect: Floats) -> bool:
    """Whether the two are correlated given the outcome, as a k-mer model is with GC content."""
    sides = audit.dataset.outcome.as_scores(), audit.predictions(model), suspect
    rows = np.logical_and.reduce([has_value(side) for side in sides])
    if (n := np.count_nonzero(rows)) < MIN_UNRELATED:
        return True
    y, *scores = (np.apply_along_axis(percentiles, 0, side[rows].reshape(n, -1)) for side in sides)
    design = np.column_stack([np.ones(n), y])
    a, b = (own - design @ np.linalg.lstsq(design, own, rcond=None)[0] for own in scores)
    return bool(np.sum(a * b) >= 2 * np.sqrt(np.sum(a * a) * np.sum(b * b) / n))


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
