"""The further fits that leakage checks and experiments ask for."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from evalspec.axes.unit import Unit
from evalspec.models.bound import BoundModel
from evalspec.models.context import Context
from evalspec.models.estimators import built_in, candidates
from evalspec.models.evidence import Evidence
from evalspec.models.fitting import INNER_FOLDS
from evalspec.spec.fitted import Feature, OnFeatures
from evalspec.spec.leakage import CROSS_FOLDS, SHUFFLES
from evalspec.splits.folds import TRAIN, VALIDATION


def features_without(context: Context, model: str, columns: Sequence[str]) -> list[Feature]:
    entry = context.task.entries[model]
    if not isinstance(entry, OnFeatures):
        return []
    built = dict.fromkeys(f for f in entry.features if not isinstance(f, str))
    address = context.dataset.sources.require
    barred = set(map(address, columns))
    plain = [column for column in context.features[model] if address(column) not in barred]
    return [*plain, *(f for f in built if address(f.column) not in barred)]


def refits_of_checks(
    context: Context, models: Mapping[str, BoundModel], evidence: Evidence, unit: Unit
) -> Iterator[tuple[str, str, str | None, int]]:
    """The split, the check, the model and the number of fits."""
    checks, waiting = context.task.leakage, dict(models)
    for split, folds in context.splits.items():
        # Each model is examined on the first split that it has scores for.
        examined = {n: waiting.pop(n) for n, model in list(waiting.items()) if model.covers(split)}
        refit = {name: model.fits_per_fold * folds.n_folds for name, model in examined.items()}
        for number, check in enumerate(checks if examined else ()):
            if check.kind == "feature_baseline":
                trains = np.isin(folds.otherwise, (TRAIN, VALIDATION)).any()
                n_units = len(np.unique(unit.of_rows[folds.tested]))
                n_folds = folds.n_folds if trains else min(CROSS_FOLDS, n_units)
                tried = candidates(built_in("linear"), context.dataset.outcome)
                yield split, check.kind, None, n_folds * (1 + INNER_FOLDS * len(tried))
            for name in examined if check.kind == "feature_ablation" else ():
                left = features_without(context, name, evidence.suspects[number])
                if left and left != features_without(context, name, ()):
                    yield split, check.kind, name, refit[name]
        if any(check.kind == "shuffled_labels" for check in checks):
            for name in filter(refit.get, examined):
                yield split, "shuffled_labels", name, SHUFFLES * refit[name]
