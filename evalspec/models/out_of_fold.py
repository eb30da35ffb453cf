"""Fits a model for each seed and fold, and gathers its out-of-fold predictions."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from threading import Lock
from typing import NamedTuple

import numpy as np

from evalspec.core.arrays import Floats, Ints
from evalspec.core.errors import EvalspecError, Key, error
from evalspec.core.processes import Processes
from evalspec.core.prose import quote
from evalspec.core.seeds import derive_seed
from evalspec.core.threads import Arrays, Executor
from evalspec.models.bound import (
    ON_VALIDATION,
    BoundModel,
    Fit,
    FoldPredictor,
    HeldOutScores,
    Tuning,
)
from evalspec.models.context import Context
from evalspec.models.cross_fitting import CROSS_FITS
from evalspec.models.single_threaded import fit_warnings, in_validation, single_threaded
from evalspec.outcomes import Outcome
from evalspec.splits.folds import TEST, TRAIN, VALIDATION, Folds
from evalspec.splits.inner import InnerFolds

# From a fold's training rows and its number, to those that it may use.
Thin = Callable[[Ints, int], Ints]
# For estimators that share a random generator, where a worker has several threads.
ONE_AT_A_TIME = Lock()


@dataclass(frozen=True)
class Fits:
    seeds: list[HeldOutScores]
    # Of the first seed: each fold's choices, and a probe's scores from each layer.
    chosen: list[dict[str, str]]
    layers: dict[str, Floats]
    # False for one of many outcomes that could not be fitted, whose scores are all missing.
    succeeded: bool = True


class Training(NamedTuple):
    """What the fits of all models on one split have in common."""

    context: Context
    split: str
    folds: Folds
    inner: InnerFolds
    executor: Executor


class Fold(NamedTuple):
    train: Ints
    test: Ints
    validation: Ints
    seed: int
    inner_seed: int
    # See `Folds.refit_rows`.
    refit: bool = False
    # See `Folds.known_follow_up`.
    follow_up: Floats | None = None


@dataclass(frozen=True)
class Learning:
    """With a Fold, this is all that a fit sees, so the two make its key in the cache."""

    predict_fold: FoldPredictor
    outcome: Outcome
    inner: InnerFolds
    # Whether to predict rows for thresholds and recalibration too.
    tuning: bool

    def fit(self, fold: Fold) -> tuple[Fit, Tuning | None]:
        if fold.follow_up is not None:
            outcome, inner = self.outcome.censored_at(fold.follow_up), self.inner
            known = replace(self, outcome=outcome, inner=replace(inner, follow_up=fold.follow_up))
            return known.fit(fold._replace(follow_up=None))
        # One of many outcomes may be known in only some folds.
        if not len(fold.test):
            return Fit(np.empty((0, *self.outcome.score_shape))), None
        if fold.refit:
            return self._checked(fold.train, fold.test, fold.seed), None
        spare = fold.validation if self.tuning else fold.test[:0]
        fit = self._checked(fold.train, np.append(fold.test, spare), fold.seed)
        if self.outcome.varies(spare):
            return fit, Tuning(spare, fit.score[len(fold.test) :], ON_VALIDATION)
        return fit, self._inner_predictions(fold) if self.tuning else None

    def _inner_predictions(self, fold: Fold) -> Tuning:
        found, done = (
            np.empty((len(self.outcome), *self.outcome.score_shape)),
            np.zeros(len(self.outcome), np.bool_),
        )
        folds = self.inner.of(fold.train, self.outcome, CROSS_FITS, fold.inner_seed)
        for train, held in folds:
            found[held], done[held] = self._checked(train, held, fold.seed).score, True
        rows = fold.train[done[fold.train]]
        return Tuning(rows, found[rows], "inner folds of the training set")

    def _checked(self, train: Ints, test: Ints, seed: int) -> Fit:
        fit = self.predict_fold(train, test, self.inner, seed)
        usable = fit.score < np.inf if fit.score.ndim == 2 else np.isfinite(fit.score)
        if not usable.all() or len(fit.score) != len(test):
            raise ValueError("it did not predict one finite value for each row")
        return fit


@dataclass(frozen=True)
class _Fitter:
    """Takes a model's seed and a fold's number. It holds no more than a worker needs.

    Numbers beyond the last fold stand for the refits.
    """

    learning: Learning
    folds: Folds
    thin: Thin
    split: str
    seed: int
    key: Key
    threaded: bool

    def fold(self, job: tuple[int, int]) -> Fold:
        seed, (refit, number) = job[0], divmod(job[1], self.folds.n_folds)
        folds = self.folds
        usual = folds.rows(number, TRAIN), folds.rows(number, TEST)
        train, test = folds.refit_rows(number, self.learning.inner.groups) if refit else usual
        return Fold(
            self.thin(train, number),
            test,
            folds.rows(number, VALIDATION),
            derive_seed(self.seed, "fit", self.split, number, seed),
            derive_seed(self.seed, "inner", self.split, number),
            bool(refit),
            folds.known_follow_up(number),
        )

    def __call__(self, job: tuple[int, int]) -> Arrays:
        try:
            with nullcontext() if self.threaded else ONE_AT_A_TIME, single_threaded() as warned:
                fit, tuning = self.learning.fit(self.fold(job))
        # An estimator may report bad parameters or unfit data by any exception.
        except (Exception, SystemExit) as cause:
            # A refit has fewer observations, which may hold one class. The variance is then
            # inflated instead.
            if job[1] >= self.folds.n_folds:
                return packed(Fit(np.empty(0)), None, set())
            if isinstance(cause, EvalspecError):
                raise
            reason = " ".join(str(cause).split()) or type(cause).__name__
            raise error(
                f"the fit failed in fold {job[1]} of split {quote(self.split)}: "
                f"{reason.rstrip('.')}. Check its `params` and `features`.",
                self.key,
            ) from None
        return packed(fit, tuning, warned)


def packed(fit: Fit, tuning: Tuning | None, warned: set[str]) -> Arrays:
    return {
        "score": fit.score,
        "chosen": np.array(list(fit.chosen.items()), str),
        "layers": np.array(list(fit.layers), str),
        "layer_scores": np.array(list(fit.layers.values())),
        "warned": np.array(sorted(warned), str),
    } | {f"tuning_{k}": np.asarray(v) for k, v in (vars(tuning) if tuning else {}).items()}


def unpacked(arrays: Arrays) -> tuple[Fit, Tuning | None]:
    layers = dict(zip(arrays["layers"].tolist(), arrays["layer_scores"], strict=True))
    fit = Fit(arrays["score"], dict(arrays["chosen"].tolist()), layers)
    if "tuning_rows" not in arrays:
        return fit, None
    return fit, Tuning(arrays["tuning_rows"], arrays["tuning_score"], str(arrays["tuning_source"]))


def executor_for(model: BoundModel, executor: Executor) -> Executor:
    cluster = None if model.trivial else executor.cluster
    if model.threaded:
        return replace(executor, cluster=cluster)
    # Other fits may depend on the state of this process.
    processes = Processes(executor.jobs) if model.self_contained else None
    return replace(executor, jobs=1, cluster=cluster or processes)


def _all_rows(train: Ints, fold: int) -> Ints:
    return train


def fit_folds(
    training: Training,
    name: str,
    model: BoundModel,
    warnings: list[str],
    tuning: bool = False,
    thin: Thin = _all_rows,
    refit: bool = False,
) -> Fits:
    assert model.predict_fold is not None
    context, split, folds, inner, executor = training
    dataset = context.dataset
    learning = Learning(model.predict_fold, dataset.outcome, inner, tuning)
    key, seed = context.task.key_of(name), context.seed
    fitter = _Fitter(learning, folds, thin, split, seed, key, model.threaded)
    jobs = [(seed, fold) for seed in model.seeds for fold in range(folds.n_folds)]
    refits = [(model.seeds[0], folds.n_folds + k) for k in range(folds.n_refits if refit else 0)]
    try:
        found = executor_for(model, executor).map(
            fitter,
            jobs + refits,
            shared=learning if model.self_contained else None,
            own=fitter.fold,
        )
    except EvalspecError as failure:
        trains = (folds.rows(fold, TRAIN) for fold in range(folds.n_folds))
        if context.outcome_name is not None and not all(map(dataset.outcome.varies, trains)):
            warnings.append(
                f"{name} could not be fitted on split {split}, because the outcome is constant "
                "or missing in the training set of some fold."
            )
            missing = HeldOutScores(np.full(len(dataset), np.nan))
            return Fits([missing] * len(model.seeds), [{}], {}, succeeded=False)
        # A cluster's own errors do not know the model.
        raise EvalspecError(replace(p, key=p.key or key) for p in failure.problems) from None
    found, refitted = found[: len(jobs)], [arrays["score"] for arrays in found[len(jobs) :]]
    warned = {message for arrays in found for message in arrays["warned"].tolist()}
    warnings += fit_warnings(in_validation(context.task.label_of(name)), warned)
    fits = _joined(list(map(unpacked, found)), folds, (len(dataset), *dataset.outcome.score_shape))
    first, *others = fits.seeds
    first = replace(first, refit=refit_scores(refitted, first.score, folds))
    return replace(fits, seeds=[first, *others])


def refit_scores(refitted: list[Floats], usual: Floats, folds: Folds) -> Floats | None:
    """The test observations' scores from the refits, or None if there are none or one failed."""
    scores = usual.copy()
    for number, part in enumerate(refitted):
        if len(rows := folds.refit_test_rows(number)) != len(part):
            return None
        scores[rows] = part
    return scores if refitted else None


def _joined(done: list[tuple[Fit, Tuning | None]], folds: Folds, shape: tuple[int, ...]) -> Fits:
    tests = [folds.rows(fold, TEST) for fold in range(folds.n_folds)]

    def gathered(parts: list[Floats]) -> Floats:
        scores = np.full(shape, np.nan)
        for rows, part in zip(tests, parts, strict=True):
            scores[rows] = part[: len(rows)]
        return scores

    by_seed = [done[first : first + folds.n_folds] for first in range(0, len(done), folds.n_folds)]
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
