"""Runs a model's fits, fold by fold."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from threadpoolctl import ThreadpoolController

from evalspec.arrays import Floats, Ints, renumber
from evalspec.errors import error
from evalspec.models.held_out import ON_VALIDATION, HeldOutScores, Tuning
from evalspec.models.lessons import CROSS_FITS
from evalspec.plan.plan import TaskPlan
from evalspec.prose import quote
from evalspec.seeds import derive_seed
from evalspec.splits.folds import TEST, TRAIN, VALIDATION
from evalspec.splits.packing import deal_evenly
from evalspec.threads import thread_map


@contextmanager
def fitting(said: list[str], what: str) -> Iterator[ThreadpoolController]:
    """Keeps sums in one order, and adds to `said` what the estimators warn of."""
    pools = ThreadpoolController()
    with warnings.catch_warnings(record=True) as caught, pools.limit(limits=1, user_api="blas"):
        warnings.simplefilter("always")
        yield pools
    messages = sorted({str(warning.message).strip().splitlines()[0] for warning in caught})
    said += [f"{what}: {message}" for message in messages[:3]]


def fit_folds(
    task: TaskPlan, split: str, name: str, seed: int, jobs: int, said: list[str]
) -> HeldOutScores:
    folds, predict, dataset = task.splits[split], task.models[name].predict_fold, task.dataset
    assert predict is not None
    groups, tuning = task.kept_together(split), {}
    scores = np.full((len(dataset), *dataset.score_shape), np.nan)

    def checked(train: Ints, test: Ints, fold: int) -> Floats:
        try:
            # Each fit keeps to one thread, since folds run side by side.
            with pools.limit(limits=1, user_api="openmp"):
                found = predict(train, test, groups, derive_seed(seed, "fit", split, fold))
            if not (found < np.inf).all() or (found.ndim == 1 and not np.isfinite(found).all()):
                raise ValueError("it predicted values that are not finite")
        # scikit-learn reports bad parameters and unfit data by any of these.
        except (ValueError, TypeError, ArithmeticError, LookupError, AttributeError) as cause:
            reason = " ".join(str(cause).split())
            raise error(
                f"the fit failed in fold {fold} of split {quote(split)}: {reason.rstrip('.')}. "
                "Check its `params` and `features`.",
                task.spec.key_of(name),
            ) from None
        return found

    def inner_predictions(train: Ints, fold: int) -> Tuning:
        y, inner_seed = dataset.y[train], derive_seed(seed, "inner", split, fold)
        part = deal_evenly(renumber(groups[train]), y, dataset.categorical, CROSS_FITS, inner_seed)
        found, done = np.empty(scores[train].shape), np.zeros(len(train), np.bool_)
        for number in np.unique(part):
            held = part == number
            if not held.all() and np.ptp(y[~held]) > 0:
                found[held], done[held] = checked(train[~held], train[held], fold), True
        return Tuning(train[done], found[done], "inner folds of the training rows")

    def fit(fold: int) -> None:
        train, test = folds.rows(fold, TRAIN), folds.rows(fold, TEST)
        spare = folds.rows(fold, VALIDATION) if task.learns_more(name) else test[:0]
        found = checked(train, np.append(test, spare), fold)
        scores[test] = found[: len(test)]
        if len(spare) and np.ptp(dataset.y[spare]) > 0:
            tuning[fold] = Tuning(spare, found[len(test) :], ON_VALIDATION)
        elif task.learns_more(name):
            tuning[fold] = inner_predictions(train, fold)

    with fitting(said, f"Fitting {name} on split {split}") as pools:
        thread_map(fit, range(folds.n_folds), jobs if task.models[name].thread_safe else 1)
    return HeldOutScores(scores, tuning)
