"""Fills in where each claim is tested, and gives its task what the claim needs."""

from collections.abc import Collection, Mapping

from pydantic import TypeAdapter, ValidationError

from evalspec.core.errors import Key, Problems, error, require_name
from evalspec.core.prose import listing, quote
from evalspec.metrics.builtin import ADJUSTED_EFFECTS, OF_CALIBRATED_CLAIM
from evalspec.metrics.metric import Metric
from evalspec.plan.consistency import check_axis_uses
from evalspec.plan.metrics import check_metrics, task_metrics
from evalspec.spec.claims import Across, Calibrated, OfPair, OfValue, Reported, Testable
from evalspec.spec.document import Document
from evalspec.spec.metrics import MetricChoices
from evalspec.spec.printed import Printed, printed_parts, why_unfit, with_percent_sign
from evalspec.spec.study import Task
from evalspec.spec.subgroups import Subgroups


def resolve_claims(document: Document) -> None:
    """A refused part may be what a claim names, so claims wait until the rest is sound."""
    claims, problems = dict(document.study.claims), Problems()
    for name, claim in () if document.problems else claims.items():
        with problems.gather():
            if isinstance(claim, Reported):
                continue
            if claim.experiment:
                _check_experiment(claim, document, ("claims", name))
            else:
                claims[name] = _on_data(claim, document, ("claims", name))
    document.add("", problems)
    document.study = document.study.model_copy(update={"claims": claims})


def metric_named(metrics: list[Metric], name: str | None) -> Metric:
    return next(metric for metric in metrics if name in (None, metric.name))


def _check_experiment(claim: Testable, document: Document, key: Key) -> None:
    experiments = document.study.experiments
    require_name("experiment", str(claim.experiment), list(experiments), (*key, "experiment"))
    of_models = experiments[str(claim.experiment)].kind == "benchmark"
    if not (isinstance(claim, OfValue) or (isinstance(claim, OfPair) and of_models)):
        message = (
            "this kind of claim cannot be tested on this experiment. Use `value` or `at_least`, "
            "and name one of its terms."
        )
        raise error(message, (*key, "kind"))


def _on_data(claim: Testable, document: Document, key: Key) -> Testable:
    if not claim.task and len(document.tasks) != 1:
        names = listing([*document.tasks, *document.study.experiments], "or") or "`data`"
        raise error(
            "the claim could refer to several analyses. Set its `task` or `experiment`. It needs "
            f"{names}.",
            key,
        )
    name = claim.task or next(iter(document.tasks))
    require_name("task", name, list(document.tasks), (*key, "task"))
    task = document.tasks[name]
    for field, model in zip(("model", "than"), claim.models, strict=False):
        require_name("model", model, list(task.entries), (*key, field))
    split = claim.split or task.split_names[0]
    require_name("split", split, task.split_names, (*key, "split"))
    _check_outcome(claim, task, key)
    if isinstance(claim, OfValue) and claim.adjusted:
        _check_adjusted(claim, task, key)
        return claim.model_copy(update={"task": name, "split": split})
    if isinstance(claim, Across) and claim.kind == "generalises":
        others = [other for other in task.split_names if other != split]
        require_name("other split", claim.across, others, (*key, "across"))
    elif isinstance(claim, Across):
        task = _with_subgroups(task, claim.across, (*key, "across"))
    elif isinstance(claim, OfValue) and claim.subgroup:
        column, sign, _ = claim.subgroup.partition("=")
        if sign:
            task = _with_subgroups(task, column.strip(), (*key, "subgroup"))
        elif not task.subgroups:
            raise error("give its column too, as in `sex=F`.", (*key, "subgroup"))
    metrics = OF_CALIBRATED_CLAIM if isinstance(claim, Calibrated) else (claim.metric,)
    for needed in filter(None, metrics):
        task = _with_metric(task, needed, (*key, "metric"))
    document.tasks[name] = task
    if isinstance(claim, Calibrated):
        return claim.model_copy(update={"task": name, "split": split})
    metric = metric_named(task_metrics(task), claim.metric)
    _check_metric(claim, metric, key)
    if isinstance(claim, OfValue) and len(printed_parts(claim.value)) > 1:
        claim = claim.model_copy(update={"value": with_percent_sign(metric, claim.value)})
    field = "value" if isinstance(claim, OfValue) else "margin"
    if reason := why_unfit(metric, str(getattr(claim, field)), claim.kind):
        raise error(reason, (*key, field))
    return claim.model_copy(update={"task": name, "split": split, "metric": metric.name})


def _check_metric(claim: Testable, metric: Metric, key: Key) -> None:
    unsuited = claim.kind == "generalises" and metric.noise_floor
    if (
        unsuited
        or (metric.paired and not isinstance(claim, OfPair))
        or (isinstance(metric.best, float) and claim.kind != "value")
    ):
        message = f"{metric.name} cannot be used in this kind of claim. Choose another metric."
        raise error(
            f"{message} For the calibration slope or the O/E ratio, use `kind: calibrated`.",
            (*key, "metric"),
        )


def check_claimed_plugins(document: Document, task: str, metrics: list[Metric]) -> None:
    """Whether a user's metric has a direction is known only once its function is loaded."""
    plugins = {metric.name: metric for metric in metrics if metric.function}
    for name, claim in document.study.claims.items():
        if isinstance(claim, Reported | Calibrated) or claim.task != task:
            continue
        if claim.metric in plugins:
            _check_metric(claim, plugins[claim.metric], ("claims", name))


def _with_subgroups(task: Task, name: str, key: Key) -> Task:
    if any(part.name == name for part in task.subgroups):
        return task
    task = task.model_copy(update={"subgroups": [*task.subgroups, Subgroups(column=name)]})
    for problem in check_axis_uses(task):
        raise error(f"{problem.message} List it under `subgroups`.", key)
    return task


def _check_outcome(claim: Testable, task: Task, key: Key) -> None:
    if claim.horizon is not None and claim.horizon not in (task.data.outcome.horizon or ()):
        message = "this is not a horizon of the outcome. List it under the outcome's `horizon`."
        raise error(message, (*key, "horizon"))
    if not task.data.outcome.columns:
        if claim.outcome:
            raise error("this task has only one outcome. Remove this.", (*key, "outcome"))
    # Outcomes that are miscalibrated in opposite directions would average to a good slope.
    elif not claim.outcome and (isinstance(claim, Calibrated) or getattr(claim, "adjusted", False)):
        raise error("this claim cannot be made about a mean of outcomes. Name its `outcome`.", key)


def check_claimed_outcomes(document: Document, outcomes: Mapping[str, Collection[str]]) -> None:
    """`outcomes` are the names in each task, which are known once its header has been read."""
    problems = Problems()
    for name, claim in document.study.claims.items():
        if not isinstance(claim, Reported) and claim.outcome and outcomes.get(str(claim.task)):
            with problems.gather():
                known = list(outcomes[str(claim.task)])
                require_name("outcome", claim.outcome, known, ("claims", name, "outcome"))
    document.add("", problems)


def _check_adjusted(claim: OfValue, task: Task, key: Key) -> None:
    if not task.entries[claim.model].adjust:
        message = f"{claim.model} has no covariates. List them under its `adjust`."
        raise error(message, (*key, "adjusted"))
    effect = ADJUSTED_EFFECTS.get(task.data.outcome.kind)
    if effect and effect.link == "log" and Printed.of(claim.value).value <= 0:
        raise error(
            "a ratio must be positive. To claim any positive association, write 1.",
            (*key, "value"),
        )


def _with_metric(task: Task, name: str, key: Key) -> Task:
    if any(metric.name == name for metric in task_metrics(task)):
        return task
    unlisted = error(f"{quote(name)} is not among the metrics. List it under `metrics`.", key)
    try:
        [choice] = TypeAdapter(MetricChoices).validate_python(name)
    except ValidationError:
        raise unlisted from None
    if choice.metric.name != name:
        raise unlisted
    # A new axis would change the clusters of every interval.
    if choice.within and choice.within not in task.all_axes():
        raise unlisted
    for problem in check_metrics(task.model_copy(update={"metrics": [choice]})):
        if problem.key[0] == "metrics":
            raise error(problem.message, key)
    return task.model_copy(update={"metrics": [*task.metrics, choice]})
