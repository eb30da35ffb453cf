"""A task's metrics: those that it lists and those that follow, and which models they fit."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from evalspec.core.errors import Key, Problem, Problems
from evalspec.core.messages import Message, advise
from evalspec.core.plugins import NEEDS_PERMISSION
from evalspec.core.prose import listing
from evalspec.metrics.builtin import DEFAULT_FOR_LABELS
from evalspec.metrics.metric import Metric, OutcomeKind, PredictionType
from evalspec.metrics.registry import METRICS, example_name
from evalspec.outcomes import KINDS, supports
from evalspec.spec.metrics import MetricChoice, listed_metrics
from evalspec.spec.models import Model
from evalspec.spec.study import Task


def with_default_metrics(task: Task) -> Task:
    """A metric of pairs alone would leave the models without estimates."""
    if any(not choice.metric.paired for choice in task.metrics) or (
        task.splits and not task.entries
    ):
        return task
    names = KINDS[task.data.outcome.kind].default_metrics
    if task.entries and all(model.output == "label" for model in task.entries.values()):
        names = DEFAULT_FOR_LABELS
    defaults = [MetricChoice(name=name) for name in names]
    return task.model_copy(update={"metrics": task.metrics + defaults})


def task_metrics(task: Task) -> list[Metric]:
    """Each listed metric is followed by its other forms."""
    recalibrated = any(model.recalibrate for model in task.entries.values())
    metrics: list[Metric] = []
    for listed in listed_metrics(task.metrics):
        metric = listed.for_outcome(task.data.outcome.kind)
        if metric.needs_population_prevalence and task.deployment:
            metric = replace(metric, population_prevalence=task.deployment.prevalence)
        metrics.append(metric)
        metrics += [
            replace(METRICS[part], cuts=metric.cuts, variant=metric.variant)
            for part in metric.parts
        ]
        if recalibrated and metric.topic == "calibration":
            metrics.append(replace(metric, uncalibrated=True))
        if task.deployment and metric.deployable and not metric.within:
            metrics.append(replace(metric, prevalence=task.deployment.prevalence))
    by_name: dict[str, Metric] = {}
    for metric in metrics:
        by_name.setdefault(metric.name, metric)
    return list(by_name.values())


def check_functions(task: Task, allow_code: bool) -> Iterator[Problem]:
    for index, choice in enumerate(task.metrics):
        if choice.file and not allow_code:
            yield Problem(NEEDS_PERMISSION, ("metrics", index, "function"))


def bind_metrics(task: Task, n_classes: int, folder: Path) -> list[Metric]:
    """The task's metrics with their plug-ins loaded, which shows what each of those reads."""
    from evalspec.metrics.function import bind

    converted = any(
        model.recalibrate or model.output == "logit" or model.is_inverse
        for model in task.entries.values()
    )
    metrics = [
        bind(metric, n_classes, folder, converted, bool(task.data.weight))
        for metric in task_metrics(task)
    ]
    for metric in (metric for metric in metrics if metric.function):
        Problems(_check_models(task, metric, metric.function.key)).raise_any()
    return metrics


def check_metrics(task: Task) -> Iterator[Problem]:
    kind = task.data.outcome.kind
    for index, choice in enumerate(task.metrics):
        metric, key = choice.metric, ("metrics", index)
        if not _suits(metric, kind):
            fitting = [example_name(other) for other in METRICS.values() if _suits(other, kind)]
            needed = metric.outcomes[0]
            message = (
                f"{metric.name} needs a {needed} outcome, and this one is {kind}. "
                f"Choose one such as {listing(fitting[:4], 'or')}, or set the outcome's `kind`."
            )
            if metric.function and supports(kind, "censoring"):
                message = (
                    f"{metric.name} is a function of the outcome and the score alone, so it cannot "
                    f"allow for censoring. Choose {listing(fitting, 'or', most=9)}."
                )
            yield Problem(message, key, relies_on=("data", "outcome"))
            continue
        if metric.needs_population_prevalence and not task.deployment:
            message = (
                f"{metric.name} needs the prevalence in the population. Add it, as in "
                "`deployment: {prevalence: 0.01}`."
            )
            yield Problem(message, key, relies_on=("deployment",))
        if metric.micro_averaged and task.data.outcome.columns:
            message = f"{metric.name} is not available for many outcomes. `f1` gives their mean."
            yield Problem(message, key)
        yield from _check_models(task, metric.for_outcome(kind), key)
    if task.inference.method == "delong" and not any(
        choice.metric.for_outcome(kind).has_delong_variance for choice in task.metrics
    ):
        message = (
            "DeLong's method is for the auroc of an uncensored outcome, which is not among the "
            "metrics. Use jackknife."
        )
        yield Problem(message, ("inference", "method"), relies_on=("metrics",))


def _check_models(task: Task, metric: Metric, key: Key) -> Iterator[Problem]:
    reasons = [why_no_prediction(task, name, metric.prediction_type) for name in task.entries]
    adjusted = any(model.adjust for model in task.entries.values())
    if metric.paired and len(task.entries) == 1 and not adjusted:
        message = "the NRI compares two models. Add a baseline, or covariates under `adjust`."
        yield Problem(message, key, relies_on=("baselines",))
    elif adjusted and metric.prediction_type in ("probability", "log_odds"):
        return
    elif reasons and all(reasons) and metric.prediction_type != "value":
        first = task.key_of(next(iter(task.entries)))[:1]
        cause = ("threshold",) if metric.prediction_type == "class" else first
        yield Problem(
            f"{metric.name} cannot be computed for any of the models. {reasons[0]}",
            key,
            relies_on=cause,
        )


def _suits(metric: Metric, kind: OutcomeKind) -> bool:
    return kind in metric.outcomes and (
        not metric.within or "one_score" in KINDS[kind].capabilities
    )


def why_no_prediction(
    task: Task, name: str, type_: PredictionType, output: str | None = None
) -> str | None:
    """`output` is what a fitted model turned out to give."""
    model: Model = task.entries[name]
    label = task.label_of(name)
    output = output or ("score" if model.kind == "pwm" else model.output) or "probability"
    if type_ == "value":
        reason = f"{label} is inversely related to the outcome, so it has no prediction error."
        return reason if model.is_inverse else None
    if output == "label":
        return None if type_ == "class" else f"{label} gives only labels, not scores or risks."
    if type_ in ("score", "shape") or output != "score":
        return None
    if type_ in ("uncalibrated", "uncalibrated_log_odds"):
        return f"{label} gives no probabilities before it is recalibrated."
    if model.recalibrate:
        return None
    if type_ != "class":
        return Message(
            f"The scores of {label} are not probabilities.",
            advise(
                "Set its `output: probability` if they are, or turn them into probabilities with "
                "`recalibrate: platt`."
            ),
        )
    if task.threshold_of(name) is None and supports(task.data.outcome.kind, "threshold"):
        return Message(
            f"{label} has no threshold.", advise("Set `threshold`, such as {sensitivity: 0.9}.")
        )
    return None
