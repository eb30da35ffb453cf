"""Runs a model's fits, for each seed and fold."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from evalspec.arrays import Floats, Ints, renumber
from evalspec.errors import EvalspecError, error
from evalspec.models.bound import BoundModel, Fit
from evalspec.models.held_out import ON_VALIDATION, HeldOutScores, Tuning
from evalspec.models.lessons import CROSS_FITS
from evalspec.plan.plan import TaskPlan
from evalspec.prose import quote
from evalspec.seeds import derive_seed
from evalspec.splits.folds import TEST, TRAIN, VALIDATION
from evalspec.splits.packing import deal_evenly
from evalspec.threads import thread_map


@cache
def _pools() -> ThreadpoolController:
    """Finding the libraries takes milliseconds. These imports load them all first."""
    import scipy.linalg  # noqa: F401
    import sklearn.base  # noqa: F401

    return ThreadpoolController()


@contextmanager
def fitting(said: list[str], what: str) -> Iterator[None]:
    """Keeps sums in one order, and adds to `said` what the estimators warn of."""
    with warnings.catch_warnings(record=True) as caught, _pools().limit(limits=1, user_api="blas"):
        warnings.simplefilter("always")
        yield
    messages = sorted({str(warning.message).strip().partition("\n")[0] for warning in caught})
    said += [f"{what}: {message}" for message in messages[:3]]


@dataclass(frozen=True)
class Fits:
    seeds: list[HeldOutScores]
    # Of the first seed: each fold's choices, and a probe's scores from each layer.
    chosen: list[dict[str, str]]
    layers: dict[str, Floats]


@dataclass(frozen=True)
class Fitter:
    task: TaskPlan
    split: str
    name: str
    model: BoundModel
    seed: int
    # Whether to predict rows for thresholds and recalibration too.
    tuning: bool = False
    # From a fold's training rows and its number, to those that it may use.
    thin: Callable[[Ints, int], Ints] = field(default=lambda train, fold: train)

    def run(self, jobs: int, said: list[str]) -> Fits:
        folds, dataset = self.task.splits[self.split], self.task.dataset
        work = [(seed, fold) for seed in self.model.seeds for fold in range(folds.n_folds)]
        with fitting(said, f"Fitting {self.name} on split {self.split}"):
            done = thread_map(
                lambda job: self._fold(*job), work, jobs if self.model.thread_safe else 1
            )
        tests = [folds.rows(fold, TEST) for fold in range(folds.n_folds)]

        def gathered(parts: list[Floats]) -> Floats:
            scores = np.full((len(dataset), *dataset.score_shape), np.nan)
            for rows, part in zip(tests, parts, strict=True):
                scores[rows] = part[: len(rows)]
            return scores

        by_seed = [
            done[first : first + folds.n_folds] for first in range(0, len(done), folds.n_folds)
        ]
        first = [fit for fit, _ in by_seed[0]]
        return Fits(
            [
                HeldOutScores(
                    gathered([fit.score for fit, _ in some]),
                    {k: t for k, (_, t) in enumerate(some) if t},
                )
                for some in by_seed
            ],
            [fit.chosen for fit in first],
            {
                layer: gathered([fit.layers.get(layer, fit.score) for fit in first])
                for layer in first[0].layers
            },
        )

    def _fold(self, seed: int, fold: int) -> tuple[Fit, Tuning | None]:
        folds, y = self.task.splits[self.split], self.task.dataset.y
        train, test = self.thin(folds.rows(fold, TRAIN), fold), folds.rows(fold, TEST)
        # One of many outcomes may be known in only some folds.
        if not len(test):
            return Fit(np.empty((0, *self.task.dataset.score_shape))), None
        spare = folds.rows(fold, VALIDATION) if self.tuning else test[:0]
        fit = self._checked(train, np.append(test, spare), seed, fold)
        if len(spare) and np.ptp(y[spare]) > 0:
            return fit, Tuning(spare, fit.score[len(test) :], ON_VALIDATION)
        return fit, self._inner_predictions(train, seed, fold) if self.tuning else None

    def _inner_predictions(self, train: Ints, seed: int, fold: int) -> Tuning:
        dataset, groups = self.task.dataset, renumber(self.task.kept_together(self.split)[train])
        y, inner_seed = dataset.y[train], derive_seed(self.seed, "inner", self.split, fold)
        part = deal_evenly(groups, y, dataset.categorical, CROSS_FITS, inner_seed)
        found, done = np.empty((len(train), *dataset.score_shape)), np.zeros(len(train), np.bool_)
        for number in np.unique(part):
            held = part == number
            if not held.all() and np.ptp(y[~held]) > 0:
                found[held], done[held] = (
                    self._checked(train[~held], train[held], seed, fold).score,
                    True,
                )
        return Tuning(train[done], found[done], "inner folds of the training rows")

    def _checked(self, train: Ints, test: Ints, seed: int, fold: int) -> Fit:
        assert self.model.predict_fold is not None
        own_seed = derive_seed(self.seed, "fit", self.split, fold, seed)
        try:
            # Each fit keeps to one thread, since folds run side by side.
            with _pools().limit(limits=1, user_api="openmp"):
                fit = self.model.predict_fold(
                    train, test, self.task.kept_together(self.split), own_seed
                )
            usable = fit.score < np.inf if fit.score.ndim == 2 else np.isfinite(fit.score)
            if not usable.all() or len(fit.score) != len(test):
                raise ValueError("it did not predict one finite value for each row")
        except EvalspecError:
            raise
        # An estimator may report bad parameters or unfit data by any exception.
        except Exception as cause:
            reason = " ".join(str(cause).split()) or type(cause).__name__
            raise error(
                f"the fit failed in fold {fold} of split {quote(self.split)}: "
                f"{reason.rstrip('.')}. Check its `params` and `features`.",
                self.task.spec.key_of(self.name),
            ) from None
        return fit


def fit_model(task: TaskPlan, split: str, name: str, seed: int, jobs: int, said: list[str]) -> Fits:
    return Fitter(task, split, name, task.models[name], seed, task.learns_more(name)).run(
        jobs, said
    )
