"""The limitations that follow from the design and the results."""

from collections.abc import Callable, Iterator

from evalspec.core.messages import Message
from evalspec.core.prose import listing
from evalspec.report import comparators, development, follow_up, formats, reruns, weights
from evalspec.report.blocks import Paragraph
from evalspec.report.study import StudyView
from evalspec.report.view import TaskView
from evalspec.results.records import StudyWarning, unscored, warning_lines

Limit = Callable[[TaskView], Iterator[str]]


def design_limits(study: StudyView, gravest: bool) -> Iterator[Paragraph]:
    """The gravest are also on the first page."""
    limits: list[Limit] = [_missing_predictions, _small_sample, _independence]
    if not gravest:
        limits = [_power, _not_assessed, reruns.limitations, _scope_of_intervals]
    found = [
        StudyWarning(task=view.task.label, message=message)
        for limit in limits
        for view in study.views
        for message in limit(view)
    ]
    yield from map(Paragraph, warning_lines(found, [view.task.label for view in study.views]))


def _independence(view: TaskView) -> Iterator[str]:
    if not view.task.unit.axes:
        yield (
            f"The {view.words.observations} were assumed to be independent. If they are "
            "clustered, for example by centre, family or gene, the confidence intervals are too "
            "narrow."
        )


def _small_sample(view: TaskView) -> Iterator[str]:
    found = view.primary_estimate(view.leads[0])
    if found.value is not None and found.note and (found.small or found.low is None):
        fault = "has no" if found.low is None else "rests on too few data for a reliable"
        yield Message(
            f"The primary estimate {fault} confidence interval.", None if view.named else found.note
        )


def _missing_predictions(view: TaskView) -> Iterator[str]:
    found = (view.primary_estimate(m) for m in view.task.models)
    partial = sorted(filter(unscored, found), key=unscored, reverse=True)
    if not partial:
        return
    some = listing(
        (f"{view.name(e.model)} ({formats.percent(unscored(e))})" for e in partial), most=4
    )
    yield (
        f"Some predictions were missing for {'one or more models' if view.named else some}. The "
        f"estimates may be biased if the {view.words.observations} without a prediction differ "
        "from the rest."
    )


def _power(view: TaskView) -> Iterator[str]:
    closest = comparators.strongest(view, view.leads[0].name)
    if closest and closest.significant is False and closest.detectable:
        size = formats.number(closest.detectable, formats.decimals(closest))
        detectable = (
            f" The main comparison had less than 80% power to detect a difference in "
            f"{view.primary.words} below {size}."
        )
        yield (
            "A non-significant difference does not establish "
            f"equivalence.{detectable * (not view.named)}"
        )


def _not_assessed(view: TaskView) -> Iterator[str]:
    task = view.task
    if task.follow_up:
        yield from follow_up.limitation(view, task.follow_up)
    yield from weights.limitation(view)
    if view.outcome.has_risks and not view.on_topic("calibration"):
        yield (
            "Calibration was not assessed, so these results do not show that the predictions can "
            "be used as risks."
        )
    if not any(split.subgroups for split in task.splits):
        yield "Performance was not examined in subgroups, and may differ between populations."
    if any(part.n_withheld for split in task.splits for part in split.subgroups):
        yield "Results for some subgroups were suppressed because of small numbers."


def _scope_of_intervals(view: TaskView) -> Iterator[str]:
    ways = view.training_variances
    if development.bootstrap_splits(view):
        yield (
            "Bootstrap validation describes the final model in the population that was sampled, "
            "and performance in another setting may lie outside its confidence intervals. It does "
            "not correct for choices made before the analysis, such as the selection of predictors."
        )
        if all(split.bootstrap for split in view.task.splits):
            return
    training = " and, for models fitted in several folds, in the training data"
    yield (
        "Confidence intervals reflect sampling variation in the test data"
        f"{training * bool(ways & {'refits', 'inflated'})}. Performance in another population or "
        "setting may lie outside them."
    )
    if "conditional" in ways or (not ways and any(model.fitted for model in view.task.models)):
        some = "For a single hold-out set, or temporal folds trained elsewhere, the"
        which = some if ways - {"conditional"} else "The"
        yield (
            f"{which} confidence intervals describe the models as they were fitted here, and do "
            "not include the variation that different training data would bring."
        )
