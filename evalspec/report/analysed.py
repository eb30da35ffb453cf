"""How many of a split's test observations stand behind each model's primary estimate."""

from dataclasses import dataclass

from evalspec.report.view import TaskView
from evalspec.results.summaries import SplitSummary


@dataclass(frozen=True)
class Analysed:
    n: int
    n_lost: int
    # None unless the outcome is binary, or if the count is suppressed.
    events: int | None
    events_lost: int | None
    # Why observations were lost.
    reason: str


def analysed(view: TaskView, split: SplitSummary) -> dict[str, Analysed]:
    """By model. Empty with many outcomes, since each has its own observations."""
    task, tested, found = view.task, split.n_tested, {}
    events = task.n_positive if tested == task.n else split.n_tested_events
    for model in () if task.tracks else task.models:
        estimate = view.estimate(split, model.name, view.primary.name)
        reason = "no prediction"
        if estimate.n_groups is not None:
            reason += ", or the metric is not defined in their group"
        elif split.combines_fits and not all(
            0 < (f.n_test_positive or 0) < f.n_test for f in split.folds
        ):
            reason += ", or the metric is not defined in their fold"
        kept = estimate.n_positive
        lost = None if events is None or kept is None else events - kept
        found[model.name] = Analysed(estimate.n, tested - estimate.n, kept, lost, reason)
    return found
