"""What a bootstrap split needs once its models are bound to their data."""

from math import prod

from evalspec.core.errors import error
from evalspec.core.prose import quote
from evalspec.plan.plan import TaskPlan
from evalspec.splits.bootstrap import bootstrap_folds
from evalspec.splits.request import Request

# Each resample's predictions for all observations are kept, for subgroups and claims.
MAX_PREDICTIONS = 250_000_000


def bind_bootstrap(task: TaskPlan) -> None:
    for split in filter(task.spec.resamples_of, task.splits):
        for name, model in task.models.items():
            if split in model.scores and not model.fixed:
                raise error(
                    f"these predictions are for the bootstrap split {quote(split)}, which must "
                    "refit each model. Give them for a split with folds.",
                    task.spec.key_of(name),
                )
        fitted = sum(model.predict_fold is not None for model in task.models.values())
        each = max(fitted, 1) * len(task.dataset) * prod(task.dataset.outcome.score_shape)
        if (total := each * task.spec.resamples_of(split)) > MAX_PREDICTIONS:
            raise error(
                f"the resamples would hold {total:,} predictions, and the limit is "
                f"{MAX_PREDICTIONS:,}. Use at most {MAX_PREDICTIONS // each:,} resamples, or "
                "cross-validation, which is as precise with so many observations.",
                ("splits", split, "bootstrap"),
            )
        if task.copies and task.copies.n_surplus:
            # Copies of one record are known only now, and are resampled together.
            spec = task.spec.splits[split]
            request = Request(split, spec, task.dataset, task.axes, [], task.context.seed)
            task.splits[split] = bootstrap_folds(request, task.clustering)
