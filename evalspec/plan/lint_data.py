"""Warnings about a design that only its data reveal."""

from collections.abc import Iterator

import numpy as np

from evalspec.axes.clustering import DescribedClustering
from evalspec.core.messages import Message, advise
from evalspec.core.prose import count, listing
from evalspec.core.weights import mean
from evalspec.data.dataset import Dataset
from evalspec.inference.support import MIN_CLUSTERS, RELIABLE_CLUSTERS
from evalspec.metrics.folds import in_varying_folds
from evalspec.plan.plan import TaskPlan
from evalspec.spec.fitted import EstimatorModel, OnFeatures
from evalspec.spec.models import Model
from evalspec.splits.folds import TRAIN, VALIDATION, Folds

RARE = 0.1


def lint_folds(split: str, folds: Folds, dataset: Dataset) -> Iterator[str]:
    if folds.excluded:
        excluded = listing(f"{count(n, 'row')} {reason}" for reason, n in folds.excluded.items())
        yield f"Split {split} excludes {excluded}."
    if not dataset.sources.data.outcome.is_given:
        return
    mixed = in_varying_folds(dataset.y, folds.test_fold + 1, folds.tested)
    lacking = folds.n_folds - len(np.unique(folds.test_fold[mixed]))
    if lacking and not dataset.outcome_columns:
        where = f"{lacking} of its {folds.n_folds} folds" if folds.n_folds > 1 else "its test set"
        remedy = advise(
            "To evaluate a trained model's discrimination, use larger folds: `folds: 5`."
        )
        yield Message(
            f"In split {split}, the outcome is constant in {where}.",
            "Most metrics are undefined there.",
            remedy if lacking == folds.n_folds > 1 else None,
        )
    for role in (TRAIN, VALIDATION) if not dataset.outcome_columns else ():
        sides = (dataset.y[folds.rows(fold, role)] for fold in range(folds.n_folds))
        if any(len(y) and np.ptp(y) == 0 for y in sides):
            side = "training" if role == TRAIN else "validation"
            yield f"In split {split}, the outcome is constant in at least one {side} set."
    sizes = np.bincount(folds.test_fold[folds.tested])
    if not folds.names and sizes.max() > 3 * sizes.min():
        yield (
            f"The folds of split {split} are uneven: their test sets hold {sizes.min():,} to "
            f"{sizes.max():,} observations."
        )


def lint_rare(task: TaskPlan) -> Iterator[str]:
    outcome = task.dataset.outcome
    binary = outcome.classes and outcome.n_positive is not None
    if not binary or not task.metrics or (prevalence := mean(outcome.y, outcome.weight)) >= RARE:
        return
    if task.metrics[0].among == "rows" or all(
        metric.concordance or metric.among == "rows" for metric in task.metrics
    ):
        yield Message(
            f"The prevalence is only {prevalence:.2%}.",
            "Classifying every observation as negative has an accuracy of "
            f"{1 - prevalence:.2%}, and even with a high auROC most positive classifications "
            "can be false.",
            advise("List `auprc` or `ppv` first under `metrics`."),
        )


def lint_seeds(task: TaskPlan) -> Iterator[str]:
    once = [
        name
        for name, model in task.models.items()
        if task.spec.entries[name].regime in ("fine_tuned", "scratch")
        and max(map(len, model.scores.values()), default=len(model.seeds)) == 1
    ]
    entries = task.spec.entries
    for names, remedy in (
        (
            [n for n in once if not entries[n].fitted],
            "Train with at least 3 seeds, and identify them in a column `seed`.",
        ),
        ([n for n in once if _takes_seeds(entries[n])], "Set `seeds` to at least 3."),
    ):
        if names:
            yield Message(
                f"Only one seed was trained for {listing(names)}, so confidence intervals and "
                "tests do not include the variation between training runs.",
                advise(remedy),
            )


def _takes_seeds(model: Model) -> bool:
    """A linear fit is the same under every seed."""
    is_linear = isinstance(model, EstimatorModel) and model.estimator in ("linear", "glm", "cox")
    return isinstance(model, OnFeatures) and not is_linear


def lint_clustering(clustering: DescribedClustering) -> Iterator[str]:
    summary = clustering.summary
    if not summary.axes:
        return
    clusters = f"{count(summary.n_units, 'cluster')} by {listing(summary.axes)}"
    if summary.n_units < MIN_CLUSTERS:
        yield Message(
            f"The observations form only {clusters}, too few for a confidence interval.",
            advise(
                "If these are populations to report on rather than a source of dependence, "
                "declare the axis with `role: stratum`."
            ),
        )
    elif summary.n_effective < RELIABLE_CLUSTERS:
        yield (
            f"The observations form {clusters} (effective number {summary.n_effective:.1f}), so "
            "confidence intervals are approximate."
        )
