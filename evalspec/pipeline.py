"""The order of the steps in a run: bind the spec, analyse each outcome of each task, combine."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from evalspec.analyses.auditing import audit_task
from evalspec.analyses.centres import meta_analyses
from evalspec.analyses.claims.task import judge_claims
from evalspec.analyses.evaluation import Analysis, TaskResults
from evalspec.analyses.experiments.results import analyse_experiments
from evalspec.analyses.final_models import add_final_models, fit_regressions
from evalspec.analyses.many_outcomes import OnStep, combine_outcomes, for_each_outcome
from evalspec.analyses.performance import evaluate_split, fit_models
from evalspec.analyses.reruns import Run, borrow_splits, pool_analyses
from evalspec.analyses.row_files import RowFiles
from evalspec.analyses.strictness import compare_splits
from evalspec.analyses.study import assemble_records
from evalspec.checks.audit import Found
from evalspec.core.threads import Executor
from evalspec.plan.bind import bind
from evalspec.plan.plan import TaskPlan
from evalspec.plan.steps import Step, has_long_fits, progress, task_steps
from evalspec.plan.validate import Validated
from evalspec.results.records import Records
from evalspec.spec.document import Document


def execute(validated: Validated, executor: Executor) -> tuple[Records, list[RowFiles]]:
    plan = bind(validated, executor)
    on_step = progress(plan, executor)
    experiments = analyse_experiments(plan, on_step)
    tasks = _run_tasks(plan.document, list(plan.tasks.values()), executor, on_step)
    return assemble_records(plan, experiments, tasks), [task.files for task in tasks.values()]


def _run_task(document: Document, task: TaskPlan, on_step: OnStep = Step.ignore) -> TaskResults:
    with document.locating(task.name):
        runs: list[Run] = []
        for own in task.runs:
            first_repeat = runs[-own.context.repeat].each if own.context.repeat else ()
            runs.append(_analyse_run(own, first_repeat, on_step))
        analysis = pool_analyses(task, [run.whole for run in runs])
        claims = list(judge_claims(document.study, task, analysis, [run.each for run in runs]))
    pooled = list(meta_analyses(task, analysis.records.centres))
    records = replace(analysis.records, centres=[], meta_analyses=pooled)
    predictions = zip(task.runs, (run.whole.predictions for run in runs), strict=True)
    files = RowFiles.of(task, document).including(predictions, analysis.checks)
    return TaskResults(records, analysis.warnings, claims, files)


def _analyse_run(task: TaskPlan, first_repeat: Sequence[Analysis], on_step: OnStep) -> Run:
    """One imputation, with one repeat of the folds."""
    # With many outcomes, the checks that do not read the outcome are made once for all.
    shared = list(audit_task(task, {}, [])) if task.has_many_outcomes else []
    each = for_each_outcome(task, partial(_analyse_outcome, shared, first_repeat), on_step)
    return Run(combine_outcomes(task, shared, each), each)


def _analyse_outcome(
    shared: Sequence[Found], first_repeat: Sequence[Analysis], task: TaskPlan, on_step: OnStep
) -> Analysis:
    analysis = Analysis(task)
    borrow_splits(analysis, first_repeat)
    regressions = cache(partial(fit_regressions, task))
    # A final model is one long fit, which would leave the other cores idle if it came last.
    is_long = any(model.regression and model.threaded for model in task.models.values())
    for split in task.new_splits if task.models else ():
        fit = partial(fit_models, analysis, split, on_step)
        fits = task.executor.beside(fit, regressions) if is_long else fit()
        on_step(Step("evaluate", task.name, split))
        evaluate_split(analysis, split, fits)
    for step in [step for step in task_steps(task) if step.action == "check"][:1]:
        on_step(step)
    if task.horizon not in task.horizons[1:]:
        own = audit_task(task, analysis.held_out, analysis.warnings, analysis.records.estimates)
        analysis.add_checks([*shared, *own])
    else:
        # The order of the splits depends on what the checks found at the primary horizon.
        analysis.add_checks(list(audit_task(task, {}, [], only="relative")))
    compare_splits(analysis)
    add_final_models(analysis, regressions())
    return analysis


def _run_tasks(
    document: Document, tasks: Sequence[TaskPlan], executor: Executor, on_step: OnStep
) -> dict[str, TaskResults]:
    """A task with long fits is led from here, where the cache is. Others go to a cluster whole."""
    run, may_send = partial(_run_task, document), executor.cluster and len(tasks) > 1
    sent = [task for task in tasks if may_send and not has_long_fits(task)]
    done = dict(zip((task.name for task in sent), executor.map(run, sent), strict=True))
    led = [task for task in tasks if task.name not in done]
    results = executor.overlap(partial(run, on_step=on_step), led)
    done |= zip((task.name for task in led), results, strict=True)
    return {task.name: done[task.name] for task in tasks}
