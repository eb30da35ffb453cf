"""The steps of a plan, with the fits that each takes, for `evalspec plan` and for progress."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from evalspec.checks.check import Workload
from evalspec.core.threads import Executor
from evalspec.models.cross_fitting import CROSS_FITS
from evalspec.models.lineage import features_without
from evalspec.plan.plan import Plan, TaskPlan
from evalspec.spec.experiments import FeatureFactorial
from evalspec.splits.folds import VALIDATION


@dataclass(frozen=True)
class Step:
    action: Literal["fit", "evaluate", "check", "experiment"]
    # An experiment on a table of runs has neither.
    task: str | None
    split: str | None
    model: str | None = None
    fits: int = 0
    # Of the leakage check or the experiment.
    name: str | None = None

    def __str__(self) -> str:
        what = " ".join(filter(None, [self.action, self.name, self.name and self.model and "of"]))
        doing = f"{what} {self.model}" if self.model else what
        return f"{self.task}, {self.split}: {doing}" if self.task else doing

    def ignore(self) -> None:
        """In place of a function that shows progress."""


def task_steps(task: TaskPlan) -> Iterator[Step]:
    for split in task.splits:
        yield from fit_steps(task, split)
        yield Step("evaluate", task.name, split)
    yield from _check_steps(task)


def fit_steps(task: TaskPlan, split: str) -> Iterator[Step]:
    folds = task.splits[split]
    for name, model in task.models.items():
        if model.fits_per_fold:
            inner = task.learns_more(name) and not len(folds.rows(0, VALIDATION))
            per_fold = 1 + inner * CROSS_FITS + len(task.curve_proportions(name, split))
            fits = folds.n_folds * per_fold * len(model.seeds) + folds.n_refits
            if resamples := task.spec.resamples_of(split):
                fits += (resamples + len(model.seeds)) * (1 + inner * CROSS_FITS)
            fits *= (
                model.fits_per_fold
                * task.n_outcomes
                * task.n_runs(split)
                * (len(task.horizons) or 1)
            )
            yield Step("fit", task.name, split, name, fits)


def _check_steps(task: TaskPlan) -> Iterator[Step]:
    waiting = dict(task.models)
    for split, folds in task.splits.items():
        # Each model is examined on the first split that it has scores for.
        examined = [name for name, model in waiting.items() if model.covers(split)]
        refits = {name: waiting.pop(name).fits_per_fold * folds.n_folds for name in examined}
        work = Workload(task.context, split, refits, task.clustering.of_rows)
        for name, check in task.checks.items():
            for model, fits in check.fits(work) if check.fits else ():
                total = fits * task.n_outcomes * task.n_runs(split)
                yield Step("check", task.name, split, model, total, name)


def has_long_fits(task: TaskPlan) -> bool:
    fitted = (step.model for step in task_steps(task) if step.fits)
    return any(name is None or not task.models[name].trivial for name in fitted)


def plan_steps(plan: Plan) -> list[Step]:
    experiments = (experiment_step(plan, name) for name in plan.document.study.experiments)
    return [*experiments, *(step for task in plan.tasks.values() for step in task_steps(task))]


def experiment_step(plan: Plan, name: str) -> Step:
    spec = plan.document.study.experiments[name]
    if not isinstance(spec, FeatureFactorial):
        return Step("experiment", None, None, name=name)
    task, groups = plan.tasks[plan.feature_groups[name][0]], plan.feature_groups[name][1]
    split, grouped = task.spec.split_names[0], [c for cs in groups.values() for c in cs]
    # With no feature left there is nothing to fit.
    subsets = 2 ** len(groups) - (not features_without(task.context, spec.model, grouped))
    fits = subsets * task.models[spec.model].fits_per_fold * task.splits[split].n_folds
    return Step("experiment", task.name, split, spec.model, fits * task.n_runs(split), name)


def progress(plan: Plan, executor: Executor) -> Callable[[Step], None]:
    """A function that shows a step, with the proportion of all steps that precede it."""
    steps = plan_steps(plan)
    done = {step: number / (len(steps) + 1) for number, step in enumerate(steps)}
    return lambda step: executor.show(str(step), done[step])
