"""Warnings about a design that is valid but weak."""

from collections.abc import Iterator

from evalspec.core.messages import Message, advise
from evalspec.core.prose import listing
from evalspec.outcomes import supports
from evalspec.plan.family import declared_tests
from evalspec.plan.models import lint_comparators
from evalspec.results.records import StudyWarning
from evalspec.spec.document import Document
from evalspec.spec.models import ColumnModel
from evalspec.spec.study import ROWS, Task


def dependence_axes(task: Task) -> list[str]:
    return [name for name, axis in task.all_axes().items() if axis.role == "dependence"]


def lint_design(document: Document) -> list[StudyWarning]:
    policy = document.study.multiple_testing
    n_tests = sum(len(declared_tests(task)) for task in document.tasks.values())
    warnings = []
    for name, task in document.tasks.items():
        messages = list(_lint_task(task))
        smallest_p = 1 / (task.inference.resamples + 1)
        corrected = n_tests if policy.method != "none" else min(n_tests, 1)
        if task.inference.test == "permutation" and smallest_p * corrected > policy.alpha:
            messages.append(
                Message(
                    f"With {task.inference.resamples:,} permutations, even the smallest p-value "
                    f"may not be significant after adjustment for {n_tests:,} tests.",
                    advise("Raise `inference.resamples`."),
                )
            )
        messages += lint_comparators(task)
        warnings += [StudyWarning(task=name, message=message) for message in messages]
    if policy.method == "none" and n_tests > 1:
        message = (
            f"The {n_tests:,} tests were not corrected for multiple testing, which raises the "
            "probability of a type I error."
        )
        warnings.append(StudyWarning(task=None, message=message))
    return warnings


def _lint_task(task: Task) -> Iterator[str]:
    risks = [
        name
        for name, model in task.models.items()
        if model.output in ("probability", "percent", "logit") or model.recalibrate
    ]
    calibration = any(choice.metric.topic == "calibration" for choice in task.metrics)
    kind = task.data.outcome.kind
    if risks and not calibration and (supports(kind, "classes") or supports(kind, "censoring")):
        yield Message(
            f"The calibration of the predicted risks of {listing(risks)} was not assessed.",
            advise("Add `calibration_slope` and `oe_ratio` to `metrics`."),
        )
    dependence = dependence_axes(task)
    if dependence and task.inference.method == "delong":
        yield Message(
            "DeLong's method assumes independent observations, but these are clustered by "
            f"{listing(dependence)}, so its confidence intervals are too narrow and its "
            "p-values too small.",
            advise("Remove `inference.method` to use the cluster jackknife."),
        )
    if dependence and task.inference.cluster == ROWS:
        yield Message(
            f"Confidence intervals ignore clustering by {listing(dependence)}, so they are "
            "likely to be too narrow.",
            advise("Remove `inference.cluster`."),
        )
    if not task.splits:
        return
    name, primary = next(iter(task.splits.items()))
    sides = task.pair_axes(primary) if primary.unseen else []
    trained = any(
        model.trained_in == name
        if isinstance(model, ColumnModel)
        else model.fitted or model.kind == "predictions"
        for model in task.entries.values()
    )
    if (
        trained
        and not (primary.given or primary.bootstrap)
        and (ignored := [a for a in dependence if a not in (*primary.by, *sides)])
    ):
        yield Message(
            f"The primary split, {name}, does not keep {listing(ignored)} together, so fitted "
            "models may have been tested on observations related to their training data.",
            advise("Add it to the split's `by`."),
        )
