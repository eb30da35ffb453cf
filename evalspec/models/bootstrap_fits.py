"""Develops a model on all the data and in each bootstrap resample, with every step repeated."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evalspec.core.arrays import Ints
from evalspec.core.errors import EvalspecError, error
from evalspec.core.messages import Message, advise
from evalspec.core.seeds import derive_seed
from evalspec.core.threads import Arrays
from evalspec.metrics.counts import Counts
from evalspec.models.bound import BoundModel, HeldOutScores
from evalspec.models.out_of_fold import (
    ONE_AT_A_TIME,
    Fold,
    Learning,
    Training,
    executor_for,
    packed,
    unpacked,
)
from evalspec.models.single_threaded import fit_warnings, in_validation, single_threaded

# Quick fits are sent to a worker together, since a round trip takes longer than one does.
QUICK_FITS = 10


class Developed(NamedTuple):
    # For all observations, those of the training set included. None if the fit failed.
    scores: HeldOutScores | None
    chosen: dict[str, str]
    failure: str = ""


class _Sample(NamedTuple):
    # How often each cluster is in it.
    counts: Counts
    seed: int
    inner_seed: int


@dataclass(frozen=True)
class _Developer:
    learning: Learning
    # Each row's cluster, or -1 if it is not used.
    cluster: Ints
    threaded: bool

    def __call__(self, samples: list[_Sample]) -> Arrays:
        with nullcontext() if self.threaded else ONE_AT_A_TIME, single_threaded() as warned:
            each = [self._develop(sample) for sample in samples]
        found = {f"{k} {name}": a for k, own in enumerate(each) for name, a in own.items()}
        return found | {"warned": np.array(sorted(warned), str)}

    def _develop(self, sample: _Sample) -> Arrays:
        rows = np.flatnonzero(self.cluster >= 0)
        # The copies of a row have one cluster, so inner folds keep them together.
        train = np.repeat(rows, sample.counts[self.cluster[rows]])
        try:
            if not self.learning.outcome.varies(train):
                raise ValueError("the outcome is constant")
            fold = Fold(train, rows, rows[:0], sample.seed, sample.inner_seed)
            return packed(*self.learning.fit(fold), set())
        except EvalspecError:
            raise
        # An estimator may report unfit data by any exception.
        except (Exception, SystemExit) as cause:
            return {"failure": np.array(" ".join(str(cause).split()) or type(cause).__name__)}


def develop(
    training: Training,
    name: str,
    model: BoundModel,
    cluster: Ints,
    resamples: Counts | None,
    tuning: bool,
    warnings: list[str],
) -> list[Developed]:
    """One for each resample, or with none for each seed on all the data."""
    assert model.predict_fold is not None
    context, split, _, inner, executor = training
    seeds, seed = model.seeds, context.seed
    if resamples is None:
        everyone, inner_seed = np.ones(cluster.max() + 1, np.uint8), derive_seed(seed, "final")
        samples = [_Sample(everyone, derive_seed(seed, "final", k), inner_seed) for k in seeds]
    else:
        own_seeds = (derive_seed(seed, "resample", split, k) for k in range(len(resamples)))
        samples = [_Sample(c, own, own) for c, own in zip(resamples, own_seeds, strict=True)]
    learning = Learning(model.predict_fold, context.dataset.outcome, inner, tuning)
    developer = _Developer(learning, cluster, model.threaded)
    size = QUICK_FITS if model.fits_per_fold == 1 else 1
    batches = [samples[first : first + size] for first in range(0, len(samples), size)]
    found = executor_for(model, executor).map(
        developer, batches, shared=developer if model.self_contained else None
    )
    where = "to all the data" if resamples is None else "to the bootstrap resamples"
    warned = {message for arrays in found for message in arrays["warned"].tolist()}
    label = context.task.label_of(name)
    what = f"In the final fit of “{label}”" if resamples is None else in_validation(label)
    warnings += fit_warnings(what, warned)
    done = [
        _developed(arrays, k, cluster)
        for arrays, batch in zip(found, batches, strict=True)
        for k in range(len(batch))
    ]
    failures = [own.failure.rstrip(".") for own in done if own.scores is None]
    if failures and (resamples is None or 2 * len(failures) > len(done)):
        message = Message(
            f"fitting this model {where} failed: {failures[0]}.", advise("Check its `params`.")
        )
        raise error(message, context.task.key_of(name))
    return done


def _developed(arrays: Arrays, number: int, cluster: Ints) -> Developed:
    prefix = f"{number} "
    own = {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}
    if "failure" in own:
        return Developed(None, {}, str(own["failure"]))
    fit, tuning = unpacked(own)
    score = fit.score
    if len(score) < len(cluster):
        score = np.full((len(cluster), *score.shape[1:]), np.nan)
        score[cluster >= 0] = fit.score
    return Developed(HeldOutScores(score, {0: tuning} if tuning else {}), fit.chosen)
