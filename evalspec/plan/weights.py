"""What cannot take sampling weights, and the summary of those that a task has."""

from collections.abc import Iterator, Sequence
from pkgutil import resolve_name

import numpy as np

from evalspec.core import weights
from evalspec.core.errors import Problem
from evalspec.core.messages import Message, advise
from evalspec.data.dataset import Dataset
from evalspec.metrics.metric import Metric
from evalspec.models.sample_weights import cannot_be_weighted, weight_parameters
from evalspec.results.summaries import WeightSummary
from evalspec.spec.fitted import EstimatorModel
from evalspec.spec.study import Task

# With a larger design effect, a few weights are likely to be errors, or to decide every estimate.
MAX_DESIGN_EFFECT = 10


def check_weights(task: Task) -> Iterator[Problem]:
    if task.data.weight is None:
        return
    yield from unweightable([choice.metric for choice in task.metrics])
    if task.inference.method == "delong":
        yield Problem(NO_DELONG, ("inference", "method"))
    for name, model in task.entries.items():
        if isinstance(model, EstimatorModel) and model.estimator.startswith("sklearn."):
            found = resolve_name(model.estimator)
            if isinstance(found, type) and not weight_parameters(found):
                yield Problem(cannot_be_weighted(found), (*task.key_of(name), "estimator"))


NO_DELONG = "DeLong's variance does not allow for sampling weights. Use the jackknife."


def unweightable(metrics: Sequence[Metric]) -> Iterator[Problem]:
    for index, metric in enumerate(metrics):
        if reason := metric.why_unweightable:
            message = f"{metric.name} cannot take sampling weights, because {reason}"
            yield Problem(message, ("metrics", index))


def summarise_weights(task: Task, dataset: Dataset) -> WeightSummary | None:
    if task.data.weight is None:
        return None
    outcome, weight = dataset.outcome, weights.or_ones(dataset.outcome.weight, len(dataset))
    classes = {} if dataset.outcome_columns else outcome.class_rows()
    return WeightSummary(
        column=str(task.data.weight),
        n_effective=weights.effective_size(weight, len(dataset)),
        largest_ratio=float(weight.max() / weight.min()),
        n_effective_by_class={
            name: weights.effective_size(weight[rows], 0) for name, rows in classes.items()
        },
        proportions={
            name: float(np.average(rows, weights=weight)) for name, rows in classes.items()
        },
    )


def lint_weights(dataset: Dataset) -> Iterator[str]:
    size = weights.effective_size(dataset.outcome.weight, len(dataset))
    if size * MAX_DESIGN_EFFECT < len(dataset):
        yield Message(
            f"The sampling weights are very unequal, and reduce {len(dataset):,} observations "
            f"to an effective sample size of {size:,.0f}.",
            "Confidence intervals may be too narrow if the population has more people like "
            "those with the largest weights.",
            advise("Check the largest values in `data.weight`."),
        )
