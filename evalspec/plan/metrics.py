"""A task's metrics: those that it lists and those that follow, and which models they fit."""

from collections.abc import Iterator
from dataclasses import replace

from evalspec.errors import Problem
from evalspec.metrics.metric import Metric, View
from evalspec.metrics.names import example_name
from evalspec.metrics.table import DEFAULT_FOR_LABELS, DEFAULT_METRICS, METRICS
from evalspec.prose import listing
from evalspec.spec.metrics import MetricChoice, listed_metrics
from evalspec.spec.models import Model, Scores
from evalspec.spec.study import Task


def with_default_metrics(task: Task) -> Task:
    """A metric of pairs alone would leave the models without estimates."""
    if any(not choice.metric.paired for choice in task.metrics):
        return task
    names = DEFAULT_METRICS[task.data.outcome.kind]
    if task.entries and all(model.output == "label" for model in task.entries.values()):
        names = DEFAULT_FOR_LABELS
    defaults = [MetricChoice(name=name) for name in names]
    return task.model_copy(update={"metrics": task.metrics + defaults})


def task_metrics(task: Task) -> list[Metric]:
    """Each listed metric is followed by its other forms."""
    recalibrated = any(model.recalibrate for model in task.entries.values())
    metrics: list[Metric] = []
    for metric in listed_metrics(task.metrics):
        metrics.append(metric)
        if metric.kind == "nri":
            parts = (METRICS[kind] for kind in ("nri_events", "nri_nonevents"))
            metrics += [replace(p, cuts=metric.cuts, variant=metric.variant) for p in parts]
        if recalibrated and metric.topic == "calibration":
            metrics.append(replace(metric, uncalibrated=True))
        if task.deployment and metric.deployable and not metric.within:
            metrics.append(replace(metric, prevalence=task.deployment.prevalence))
    by_name: dict[str, Metric] = {}
    for metric in metrics:
        by_name.setdefault(metric.name, metric)
    return list(by_name.values())


def check_metrics(task: Task) -> Iterator[Problem]:
    kind = task.data.outcome.kind
    for index, choice in enumerate(task.metrics):
        metric, key = choice.metric, ("metrics", index)
        if not _suits(metric, kind):
            fitting = [example_name(other) for other in METRICS.values() if _suits(other, kind)]
            needed = "continuous" if metric.continuous else "binary"
            message = (
                f"{metric.name} needs a {needed} outcome, and this one is {kind}. "
                f"Choose {listing(fitting, 'or', most=8)}, or set the outcome's `kind`."
            )
            yield Problem(message, key, relies_on=("data", "outcome"))
            continue
        reasons = [why_no_view(task, name, metric.view) for name in task.entries]
        adjusted = any(model.adjust for model in task.entries.values())
        if metric.paired and len(task.entries) == 1 and not adjusted:
            message = "the NRI compares two models. Add a baseline, or covariates under `adjust`."
            yield Problem(message, key, relies_on=("baselines",))
        elif adjusted and metric.view in ("probability", "log_odds"):
            continue
        elif reasons and all(reasons) and metric.view != "value":
            cause = (
                ("threshold",)
                if metric.view == "call"
                else task.key_of(next(iter(task.entries)))[:1]
            )
            yield Problem(
                f"{metric.name} cannot be computed for any of the models. {reasons[0]}",
                key,
                relies_on=cause,
            )
    if task.inference.method == "delong" and all(c.metric.name != "auroc" for c in task.metrics):
        message = "DeLong's method is for auroc, which is not among the metrics. Use jackknife."
        yield Problem(message, ("inference", "method"), relies_on=("metrics",))


def _suits(metric: Metric, kind: str) -> bool:
    if kind == "multiclass" and (metric.within or metric.topic == "utility"):
        return False
    return metric.continuous == (kind == "continuous")


def why_no_view(task: Task, name: str, view: View, output: str | None = None) -> str | None:
    """`output` is what a fitted model turned out to give."""
    model: Model = task.entries[name]
    label = task.label_of(name)
    output = output or ("score" if model.kind == "pwm" else model.output) or "probability"
    if view == "value":
        against = isinstance(model, Scores) and model.direction == "lower"
        reason = f"{label} is inversely related to the outcome, so it has no prediction error."
        return reason if against else None
    if output == "label":
        return None if view == "call" else f"{label} gives only labels, not scores or risks."
    if view in ("score", "shape") or output != "score":
        return None
    if view in ("uncalibrated", "uncalibrated_log_odds"):
        return f"{label} gives no probabilities before it is recalibrated."
    if model.recalibrate:
        return None
    if view != "call":
        return (
            f"The scores of {label} are not probabilities. Set its `output: probability` if they "
            "are, or turn them into probabilities with `recalibrate: platt`."
        )
    if task.threshold_of(name) is None and task.data.outcome.kind == "binary":
        return f"{label} has no threshold. Set `threshold`, such as {{sensitivity: 0.9}}."
    return None
