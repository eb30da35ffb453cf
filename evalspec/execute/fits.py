"""Runs a model's fits, fold by fold."""

import warnings

import numpy as np
from threadpoolctl import ThreadpoolController

from evalspec.arrays import Floats
from evalspec.errors import error
from evalspec.plan.bind import TaskPlan
from evalspec.prose import quote
from evalspec.seeds import derive_seed
from evalspec.splits.folds import TEST, TRAIN
from evalspec.threads import thread_map


def fit_folds(
    task: TaskPlan, split: str, name: str, seed: int, jobs: int
) -> tuple[Floats, list[str]]:
    """The held-out scores, and what the estimator warned of."""
    folds, predict = task.splits[split], task.models[name].predict_fold
    assert predict is not None
    groups, scores = task.kept_together(split), np.full(len(task.dataset), np.nan)
    # Each fit keeps to one thread: folds run side by side, and sums keep their order.
    pools = ThreadpoolController()

    def fit(fold: int) -> None:
        train, test = folds.rows(fold, TRAIN), folds.rows(fold, TEST)
        try:
            with pools.limit(limits=1, user_api="openmp"):
                scores[test] = predict(train, test, groups, derive_seed(seed, "fit", split, fold))
            if not np.isfinite(scores[test]).all():
                raise ValueError("it predicted values that are not finite")
        # scikit-learn reports bad parameters and unfit data by any of these.
        except (ValueError, TypeError, ArithmeticError, LookupError, AttributeError) as cause:
            reason = " ".join(str(cause).split())
            raise error(
                f"the fit failed in fold {fold} of split {quote(split)}: {reason.rstrip('.')}. "
                "Check its `params` and `features`.",
                task.spec.key_of(name),
            ) from None

    with warnings.catch_warnings(record=True) as caught, pools.limit(limits=1, user_api="blas"):
        warnings.simplefilter("always")
        thread_map(fit, range(folds.n_folds), jobs if task.models[name].thread_safe else 1)
    said = sorted({str(warning.message).strip().splitlines()[0] for warning in caught})
    return scores, [f"Fitting {name} on split {split}: {message}" for message in said[:3]]
