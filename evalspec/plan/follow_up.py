"""What a plan needs of the follow-up in a time-to-event outcome, and its summary."""

from collections.abc import Iterator

import numpy as np

from evalspec.core.errors import error
from evalspec.core.messages import Message, advise
from evalspec.core.prose import listing, quote
from evalspec.models.inverted import why_like_survival
from evalspec.outcomes import TimeToEvent
from evalspec.outcomes.time_to_event import CENSORED, COMPETING, EVENT
from evalspec.plan.plan import TaskPlan
from evalspec.results.summaries import FollowUp, StatusCounts
from evalspec.splits.folds import TRAIN


def check_follow_up(task: TaskPlan, split: str) -> None:
    """A model cannot learn the risk by a horizon that its training set does not reach."""
    folds, outcome = task.splits[split], task.dataset.outcome.follow_up
    if outcome is None:
        return
    for fold in range(folds.n_folds):
        training = outcome.censored_at(folds.known_follow_up(fold)).take(folds.rows(fold, TRAIN))
        for horizon in (h for h in task.horizons if not training.at(h).varies()):
            which = quote(folds.names[fold]) if folds.names else fold
            fault, remedy = _shortfall(training, horizon), "Use fewer folds, or another horizon."
            if folds.follow_up:
                fault = f"is censored at the start of the test period and {fault}"
                remedy = "Start the test period later, or use an earlier horizon."
            raise error(
                f"the follow-up of the training set of fold {which} {fault}, so no model "
                f"can be fitted. {remedy}",
                ("splits", split),
            )


def check_test_follow_up(task: TaskPlan, split: str) -> None:
    if (outcome := task.dataset.outcome.follow_up) is not None:
        tested = outcome.take(task.splits[split].tested)
        for horizon in (h for h in task.horizons if not tested.at(h).varies()):
            raise error(
                f"the follow-up of the test set {_shortfall(tested, horizon)}, so nothing can be "
                "estimated there. Choose another test set, or another horizon.",
                ("splits", split),
            )


def _shortfall(outcome: TimeToEvent, horizon: float) -> str:
    longest = outcome.time.max()
    fault = "has no event by" if longest > horizon else f"ends at {longest:g}, before"
    return f"{fault} the horizon {horizon:g}"


def lint_predictions(task: TaskPlan) -> Iterator[str]:
    """This also reads every horizon's predictions, so that a fault in them is found early."""
    for split, folds in task.splits.items():
        elsewhere = [n for n, m in task.models.items() if split in m.scores and not m.fixed]
        if folds.follow_up and elsewhere:
            yield Message(
                f"It could not be checked that the training of {listing(elsewhere)} in split "
                f"{split} used no follow-up from after the start of the test period.",
                advise(
                    "Censor each training row at the `censor_at` that `evalspec split` writes for "
                    "it."
                ),
            )
    for own in map(task.for_horizon, task.horizons):
        for name, model in own.models.items():
            if model.output != "score" and model.scores:
                risk = own.recipe(name).probabilities(next(iter(model.scores.values()))[0].score)
                if reason := why_like_survival(own.spec.label_of(name), own.dataset.outcome, risk):
                    yield _unless_declared(own, name, reason)


def _unless_declared(task: TaskPlan, name: str, reason: str) -> str:
    """A warning if the spec itself says that they are risks, and otherwise an error."""
    entry = task.spec.entries[name]
    if not hasattr(entry, "direction"):
        return f"{reason} They were evaluated as risks. Check the model's signs and constants."
    if task.recipe(name).lower:
        remedy = "Remove `direction: lower`, or to evaluate only their ranking, `output`."
    elif "direction" not in entry.model_fields_set:
        remedy = "If so, add `direction: lower`. If they are risks, add `direction: higher`."
    else:
        return f"{reason} They were evaluated as risks, as the spec declares."
    raise error(f"{reason[0].lower()}{reason[1:]} {remedy}", task.spec.key_of(name))


def summarise_follow_up(task: TaskPlan) -> FollowUp | None:
    if (outcome := task.dataset.outcome.follow_up) is None:
        return None
    spec, median = task.spec.data.outcome, outcome.median_follow_up()
    return FollowUp(
        column=str(spec.time),
        start=str(spec.start) if spec.start else None,
        unit=spec.unit_of_time,
        median=median if np.isfinite(median) else None,
        competing=(spec.competing or []) if outcome.has_competing_risks else [],
        overall=_counts(outcome, None, None),
        horizons=[_counts(outcome, h, outcome.at(h).observed_risk()) for h in task.horizons],
    )


def _counts(outcome: TimeToEvent, horizon: float | None, risk: float | None) -> StatusCounts:
    ended = np.bincount(outcome.status[outcome.time <= (horizon or np.inf)], minlength=3)
    return StatusCounts(
        horizon=horizon,
        events=ended[EVENT],
        competing=ended[COMPETING],
        censored=ended[CENSORED],
        at_risk=len(outcome) - ended.sum(),
        risk=risk,
    )
